//! `reopen`: makes a completed row pending again.

use std::cell::LazyCell;

use serde::Serialize;

use super::edit::{Applied, uncommitted_stamp};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::id::{PlanPath, RowId};
use crate::plan::{Plan, State, edit};
use crate::project::Project;
use crate::project::commit_message::CommitMessage;

#[derive(Debug)]
pub struct Reopen {
    pub row: RowId,
    pub commit: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Reopened {
    /// The row that is pending again.
    pub row: RowId,
    /// The plan's path.
    pub plan: PlanPath,
    /// Its milestone's DoD row, if that had to be reopened with it.
    pub dod: Option<RowId>,
    /// Whether the change is in a commit.
    pub committed: bool,
}

pub fn reopen(context: &Context, Reopen { row, commit }: Reopen) -> Result<Reopened> {
    let project = Project::open(context)?;
    let state = edit::find(&Plan::parse(&project.read()?), row)?.state;
    let mut unfinished = None;
    if state != State::Completed {
        if commit {
            unfinished = uncommitted_stamp(&project, |text| edit::reopened_at(&Plan::parse(text), row))?;
        }
        if unfinished.is_none() {
            return Err(edit::Error::WrongState {
                id: row,
                state,
                wanted: "completed",
            }
            .into());
        }
    }
    let stamp = LazyCell::new(|| unfinished.unwrap_or_else(|| context.now()));
    let message = CommitMessage::plan(format!("Reopen {row}")).row(row);
    let applied = Applied::to(&project, commit.then_some(&message), |text| {
        Ok(edit::reopen(text, row, *stamp)?)
    })?;

    let before = Plan::parse(&applied.before);
    let dod = before.row(row).and_then(|row| before.dod_of(before.milestone_of(row)?));
    Ok(Reopened {
        row,
        plan: project.plan.clone(),
        dod: dod.filter(|dod| dod.id != row && dod.is_completed()).map(|dod| dod.id),
        committed: commit,
    })
}
