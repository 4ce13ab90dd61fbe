//! The rows of a plan that match a filter.

use serde::Serialize;
use snafu::{OptionExt, Snafu};

use crate::base::context::Context;
use crate::base::error::{Advice, Advise, Code, Result};
use crate::base::hint::{Command, hint};
use crate::base::id::Seat;
use crate::base::text;
use crate::plan::{Row, edit};
use crate::project::Project;
use crate::status::{Depth, RowDetail, RowStatus, Snapshot};

/// A row is listed when it passes every filter that is given.
#[derive(Clone, Debug, Default)]
pub struct List {
    /// Any of these. Empty for all.
    pub statuses: Vec<RowStatus>,
    /// A milestone's heading, or the start of it.
    pub milestone: Option<String>,
    /// The seat that holds the row, or that proved it.
    pub seat: Option<Seat>,
    /// Words that must all be in the row's id, text, notes, proof, paths or status, in any letter case.
    pub text: Option<String>,
    pub depth: Depth,
}

/// The rows that matched.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Listed {
    /// In plan order, each as `show` gives it.
    pub rows: Vec<RowDetail>,
    /// How many rows the plan has.
    pub total: usize,
}

#[derive(Debug, Snafu)]
#[snafu(display("no milestone is called {name:?}; the plan has {}", if known.is_empty() { "none".to_owned() } else { text::list(known, 8) }))]
struct NoMilestone {
    name: String,
    known: Vec<String>,
}

impl Advise for NoMilestone {
    fn advice(&self) -> Advice {
        Code::NoMilestone.advise(hint![Command::new("list"), " lists the rows of every milestone"])
    }
}

pub fn list(context: &Context, request: List) -> Result<Listed> {
    let project = Project::open(context)?;
    let text = project.read()?;
    let snapshot = Snapshot::new(&project, &text);
    snapshot.warn_if_unclean(context);
    let plan = &snapshot.plan;

    let milestone = request
        .milestone
        .as_deref()
        .map(|name| milestone_line(&snapshot, name))
        .transpose()?;
    let wanted_text = request.text.unwrap_or_default().to_lowercase();
    let words: Vec<_> = wanted_text.split_whitespace().collect();
    let is_wanted = |(row, status): &(&Row<'_>, RowStatus)| {
        (request.statuses.is_empty() || request.statuses.contains(status))
            && (milestone.is_none() || milestone == plan.milestone_of(row).map(|milestone| milestone.line))
            && has_words(&snapshot, row, &words)
    };
    let rows: Vec<_> = snapshot.rows()?.filter(is_wanted).map(|(row, _)| row).collect();

    // Only its journal says who proved a completed row.
    let depth = if request.seat.is_some() {
        Depth::Past
    } else {
        request.depth
    };
    let mut rows = snapshot.details(&rows, None, depth)?;
    rows.retain(|row| request.seat.is_none() || row.owner == request.seat);
    Ok(Listed {
        rows,
        total: plan.rows().len(),
    })
}

fn milestone_line(snapshot: &Snapshot<'_>, name: &str) -> Result<usize> {
    let headings = snapshot
        .plan
        .milestones()
        .iter()
        .map(|known| text::bounded(&known.heading(), 60));
    let found = edit::find_milestone(&snapshot.plan, name)?.context(NoMilestoneSnafu {
        name: text::bounded(name, 60),
        known: headings.collect::<Vec<_>>(),
    })?;
    Ok(found.line)
}

fn has_words(snapshot: &Snapshot<'_>, row: &Row<'_>, words: &[&str]) -> bool {
    if words.is_empty() {
        return true;
    }
    let searched = format!(
        "{} {} {} {} {} {}",
        row.id,
        row.text(),
        snapshot.plan.notes(row),
        row.proof_text(),
        text::list(&row.paths(), usize::MAX),
        snapshot.why(row)
    );
    let searched = searched.to_lowercase();
    words.iter().all(|word| searched.contains(word))
}
