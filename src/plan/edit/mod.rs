//! Edits: text in, text out. Each changes its own bytes only, and refuses to add a blocking finding.

mod add;
mod archive;
mod cancel;
mod change;
mod dod;
mod draft;
mod note;
mod rows;
mod spell;
mod state;

pub use add::{NewRow, add, add_milestone};
pub(super) use archive::POINTER;
pub use archive::{Archive, FOLDER as ARCHIVE_FOLDER, Page, archive};
pub use cancel::{cancel, cancelled_at, cancelled_imports};
pub use change::{RowChange, change};
pub use draft::Draft;
pub use note::{last_noted, note};
use snafu::{OptionExt, Snafu, ensure};
pub use spell::{note_line, proof_fault, without_fields};
pub use state::{add_receipt, block, complete, reopen, reopened_at, unblock};

use super::finding::quote;
use super::{Finding, Milestone, Plan, Row, State, words};
use crate::base::error::{Advice, Advise, Code};
use crate::base::hint::{Command, Hint, hint};
use crate::base::id::RowId;
use crate::base::text;

#[derive(Debug, Snafu)]
pub enum Error {
    #[snafu(display("the plan has no row {id}"))]
    NoRow { id: RowId, nearest: Option<RowId> },
    #[snafu(display("{id} is {state}, not {wanted}"))]
    WrongState {
        id: RowId,
        state: State,
        wanted: &'static str,
    },
    #[snafu(display("the {what} is empty"))]
    Empty { what: &'static str },
    #[snafu(display("the {what} would not read back as given: it has a line break, a ` | key: ` or a comment"))]
    NotOneValue { what: &'static str },
    #[snafu(display("a note cannot be a receipt"))]
    Receipt,
    #[snafu(display("the plan has no milestone {}", quote(name)))]
    NoMilestone { name: String, known: Vec<String> },
    #[snafu(display("{} could mean several milestones: {}", quote(name), text::list(known, 5)))]
    SeveralMilestones { name: String, known: Vec<String> },
    #[snafu(display("milestone {} is finished: its DoD row is completed", quote(heading)))]
    Finished { heading: String },
    #[snafu(display("milestone {} cannot be archived: {why}", quote(heading)))]
    Unfinished { heading: String, why: String },
    #[snafu(display("the row would depend on {dod}, the DoD row, which would wait for it"))]
    Deadlock { dod: RowId },
    #[snafu(display("{id} would wait for itself, through a DoD row, which waits for the rest of its milestone"))]
    WaitsForItself { id: RowId },
    #[snafu(display("{id} was cancelled"))]
    Cancelled { id: RowId },
    #[snafu(display("this file is someone else's list, not a plan: it has checkboxes, and no row"))]
    Foreign,
    #[snafu(display("the plan cannot be edited: {finding}"))]
    Unreadable { finding: Finding },
    #[snafu(display("the edit was not made, since it would add {}: {}", finding.code, finding.message))]
    WouldBreak { finding: Finding },
    #[snafu(display("the edit was not made, since the plan would be larger than 16 MiB or 300,000 lines"))]
    TooLarge,
}

fn new_milestone() -> Hint {
    hint!["`--milestone 'M9 - its outcome'` starts a new one"]
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::NoRow { nearest: Some(id), .. } => Code::NoRow.advise(format!("did you mean {id}?")),
            Self::NoRow { .. } | Self::Cancelled { .. } => {
                Code::NoRow.advise(hint![Command::new("status"), " lists the ids"])
            }
            Self::WrongState { id, .. } => Code::WrongState.advise(hint!["run ", Command::new("show").row(*id)]),
            Self::Empty { what } => Code::Usage.advise(format!("give the {what} in words")),
            Self::NotOneValue { .. } => Code::Usage.advise("reword it, or put the command in a script"),
            Self::Receipt => Code::EditRefused.advise(hint!["close the row with ", Command::new("accept")]),
            Self::NoMilestone { known, .. } if known.is_empty() => Code::NoMilestone.advise(new_milestone()),
            Self::NoMilestone { known, .. } => {
                Code::NoMilestone.advise(hint![format!("it has {}; ", text::list(known, 5)), new_milestone()])
            }
            Self::SeveralMilestones { .. } => Code::NoMilestone.advise("give the whole heading"),
            Self::Finished { .. } | Self::Deadlock { .. } => Code::EditRefused.advise(hint![
                Command::new("add").flag("dod"),
                " gives a milestone a new DoD row, and ",
                new_milestone()
            ]),
            Self::WaitsForItself { .. } => {
                Code::EditRefused.advise("leave that need out, or put the row in a later milestone")
            }
            Self::Foreign => Code::ForeignPlan.advise(hint![
                "rename it to TODO.md, then run ",
                Command::new("import").word("TODO.md")
            ]),
            Self::Unfinished { .. } => Code::Unfinished.advise(hint![
                Command::new("status"),
                " and ",
                Command::new("lint"),
                " show what is left"
            ]),
            Self::Unreadable { finding } => {
                Code::PlanUnclean.advise(hint![finding.code.fix(), ", then run ", Command::new("lint")])
            }
            Self::WouldBreak { finding } => Code::EditRefused.advise(finding.code.fix()),
            Self::TooLarge => Code::TooLarge.advise(hint!["make room with ", Command::new("archive")]),
        }
    }
}

type Result<T, E = Error> = std::result::Result<T, E>;

/// Fails as any edit of this plan would.
pub fn ensure_editable(plan: &Plan<'_>) -> Result<()> {
    Draft::new(plan).map(drop)
}

pub fn find<'p, 'a>(plan: &'p Plan<'a>, id: RowId) -> Result<&'p Row<'a>> {
    ensure!(
        plan.row(id).is_some() || cancelled_at(plan, id).is_none(),
        CancelledSnafu { id }
    );
    plan.row(id).with_context(|| {
        let nearest = text::nearest(id.bare(), plan.rows.iter().map(|row| row.id.bare()));
        NoRowSnafu {
            id,
            nearest: nearest.and_then(|id| id.parse::<RowId>().ok()),
        }
    })
}

/// [`find`] for a row that must not be completed.
fn find_open<'p, 'a>(plan: &'p Plan<'a>, id: RowId) -> Result<&'p Row<'a>> {
    let row = find(plan, id)?;
    let (state, wanted) = (row.state, "open");
    ensure!(!row.is_completed(), WrongStateSnafu { id, state, wanted });
    Ok(row)
}

/// The milestone whose heading or outcome is `name`, else the one whose heading starts with its words.
pub fn find_milestone<'p, 'a>(plan: &'p Plan<'a>, name: &str) -> Result<Option<&'p Milestone<'a>>> {
    let key = |text: &str| {
        text.to_lowercase()
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(|word| format!("{word} "))
            .collect::<String>()
    };
    let wanted = key(name);
    let having = |fits: &dyn Fn(&Milestone<'_>) -> bool| {
        Some(plan.milestones.iter().filter(|each| fits(each)).collect::<Vec<_>>()).filter(|found| !found.is_empty())
    };
    let found = having(&|each| each.heading() == name)
        .or_else(|| having(&|each| key(&each.heading()) == wanted || key(&each.outcome()) == wanted))
        .or_else(|| having(&|each| !wanted.is_empty() && key(&each.heading()).starts_with(&wanted)));
    match found.unwrap_or_default()[..] {
        [] => Ok(None),
        [only] => Ok(Some(only)),
        ref several => SeveralMilestonesSnafu {
            name,
            known: several.iter().map(|each| quote(each.title)).collect::<Vec<_>>(),
        }
        .fail(),
    }
}

fn headings(plan: &Plan<'_>) -> Vec<String> {
    plan.milestones.iter().map(|milestone| quote(milestone.title)).collect()
}

/// Given text as one line of single-spaced words.
fn one_line(given: &str, what: &'static str) -> Result<String> {
    let line = words::spaced(&text::clean(&words::spaced(given))).into_owned();
    ensure!(!line.is_empty(), EmptySnafu { what });
    Ok(line)
}

/// Refuses an edit that has made the row wait for itself in a way that `lint` would not call a cycle.
fn ensure_can_finish(before: &Plan<'_>, after: &str, id: RowId) -> Result<()> {
    ensure!(
        !Plan::parse(after).waits_for_itself(id) || before.waits_for_itself(id),
        WaitsForItselfSnafu { id }
    );
    Ok(())
}
