//! `block`: parks a row that nobody holds.

use serde::Serialize;

use super::edit::{EditorError, holder};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::id::{PlanPath, RowId};
use crate::plan::edit;
use crate::project::Project;
use crate::project::commit_message::CommitMessage;

#[derive(Debug)]
pub struct Block {
    pub row: RowId,
    /// What will bring the row back.
    pub wake: String,
    pub commit: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Blocked {
    /// The row that is blocked.
    pub row: RowId,
    /// The plan's path.
    pub plan: PlanPath,
    /// Whether the change is in a commit.
    pub committed: bool,
}

pub fn block(context: &Context, Block { row, wake, commit }: Block) -> Result<Blocked> {
    let project = Project::open(context)?;
    if let Some(holder) = holder(&project, row)? {
        return Err(EditorError::Held { row, holder }.into());
    }
    let message = CommitMessage::plan(format!("Block {row}"))
        .row(row)
        .paragraph(format!("It wakes when: {wake}"));
    project.edit(commit.then_some(&message), |text| {
        Ok(edit::block(text, row, None, &wake)?)
    })?;
    Ok(Blocked {
        row,
        plan: project.plan.clone(),
        committed: commit,
    })
}
