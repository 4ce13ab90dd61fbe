//! `redo` and `reject`: a person sends a row's work back, to be mended or dropped.

use std::fmt::Display;

use serde::Serialize;

use super::approve::{Night, one_decision_at_a_time};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::id::RowId;
use crate::base::{person, text};
use crate::evidence::proof::Provers;
use crate::git::Oid;
use crate::land::queue::{Destination, Queue};
use crate::land::target::PullRequest;
use crate::land::{Decision, Reached, SendBack};
use crate::plan::Row;
use crate::project::Project;
use crate::status::Snapshot;

/// A row whose work has been sent back.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SentBack {
    /// Its id.
    pub row: RowId,
    /// Whether its work was dropped. If not, the next engine goes on from it.
    pub rejected: bool,
    /// False if it had been sent back with these words already.
    pub changed: bool,
    /// The branch that work lands on.
    pub target: String,
    /// For work that had landed: the target's tip, which has the row open again, and the revert if it was rejected.
    pub commit: Option<Oid>,
    /// The pull request that has that commit, where the target takes no other.
    pub request: Option<PullRequest>,
    /// The ref that keeps rejected work which had not landed.
    pub kept_as: Option<String>,
    /// The rows that need this one, and are completed or have work that waits.
    pub built_on_it: Vec<RowId>,
}

impl SentBack {
    /// What happened, in one line. `row` is its id as it is to be shown.
    pub fn headline(&self, row: impl Display) -> String {
        let target = text::clean(&self.target);
        match (self.changed, self.rejected, self.commit) {
            (false, ..) => format!("{row} has been sent back already"),
            (true, true, Some(commit)) => format!("rejected {row}; {} reverts its work on {target}", commit.short()),
            (true, true, None) => format!("rejected {row}"),
            (true, false, Some(_)) => format!("sent {row} back; its work stays on {target}, and the row is open again"),
            (true, false, None) => format!("sent {row} back"),
        }
    }
}

pub fn send_back(context: &Context, request: SendBack) -> Result<SentBack> {
    person::require(context, "send work back")?;
    let project = &Project::open(context)?;
    let _lock = one_decision_at_a_time(project)?;
    let night = Night::of(project, request.row)?;
    let destination = Destination::choose(night.flags.syncs(), night.flags.opens_requests(), &project.settings()?);
    let queue = Queue::new(project, destination, Provers::new(project, 1)?)?;
    queue.catch_up(project)?;
    let built_on_it = built_on(&Snapshot::new(project, &queue.plan(project)?.1), request.row)?;
    let sent = queue.send_back(project, &request)?;
    let mut report = SentBack {
        row: request.row,
        rejected: request.decision == Decision::Reject,
        changed: sent.changed,
        target: queue.target().to_owned(),
        commit: None,
        request: None,
        kept_as: sent.kept_as,
        built_on_it,
    };
    match sent.reached {
        Some(Reached::Target(tip)) => report.commit = Some(tip),
        Some(Reached::Request(request)) => report.request = Some(request),
        Some(Reached::Nowhere | Reached::Board) | None => {}
    }
    Ok(report)
}

/// Follows `needs` through any number of rows.
fn built_on(snapshot: &Snapshot<'_>, row: RowId) -> Result<Vec<RowId>> {
    let troubles = snapshot.records().troubles()?;
    let has_work = |row: &Row<'_>| {
        let trouble = troubles.of(&snapshot.plan, row);
        row.is_completed() || trouble.is_some_and(|trouble| trouble.kept.is_some())
    };
    let mut left: Vec<_> = snapshot
        .plan
        .rows()
        .iter()
        .filter(|other| other.id != row && has_work(other))
        .collect();
    let mut found = vec![row];
    let mut next = 0;
    while let Some(&needed) = found.get(next) {
        next += 1;
        let built = left.extract_if(.., |other| other.needs().any(|need| need == needed));
        found.extend(built.map(|other| other.id));
    }
    Ok(found.split_off(1))
}
