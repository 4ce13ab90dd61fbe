//! `cancel`: takes a row out of the plan, and says why in Progress.

use std::cell::LazyCell;

use serde::Serialize;

use super::edit::{Applied, Editor, SideEffects, holder, uncommitted_stamp};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::hint::{Command, hint};
use crate::base::id::{PlanPath, RowId};
use crate::plan::{Plan, edit};
use crate::project::Project;
use crate::project::commit_message::CommitMessage;

#[derive(Debug)]
pub struct Cancel {
    pub row: RowId,
    pub why: String,
    pub editor: Editor,
    pub commit: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Cancelled {
    /// The row that is gone. Its id is never used again.
    pub row: RowId,
    /// The plan's path.
    pub plan: PlanPath,
    #[serde(flatten)]
    pub side_effects: SideEffects,
    /// Whether the change is in a commit.
    pub committed: bool,
}

pub fn cancel(context: &Context, request: Cancel) -> Result<Cancelled> {
    let Cancel {
        row,
        why,
        editor,
        commit,
    } = request;
    let project = Project::open(context)?;
    editor.ensure_may_change(&project, row)?;
    let cancelled_at = |text: &str| edit::cancelled_at(&Plan::parse(text), row);
    let unfinished = if commit {
        uncommitted_stamp(&project, cancelled_at)?
    } else {
        None
    };
    let stamp = LazyCell::new(|| unfinished.unwrap_or_else(|| context.now()));
    let message = CommitMessage::plan(format!("Cancel {row}")).row(row).paragraph(&why);
    let (_, committed) = project.served()?.unzip();
    let committed = committed.unwrap_or_default();
    let applied = Applied::to(&project, commit.then_some(&message), |text| {
        if unfinished.is_some() && cancelled_at(text) == unfinished {
            return Ok(text.to_owned());
        }
        Ok(edit::cancel(text, &committed, row, *stamp, &why)?)
    })?;
    // The row is gone by now, so a record that cannot be read is no reason to fail.
    if let Ok(Some(seat)) = holder(&project, row) {
        let give_back = Command::new("return").row(row).by(&seat);
        context.note(hint![
            format!("{seat} still has a claim on {row}, and ends it with "),
            give_back
        ]);
    }
    Ok(Cancelled {
        row,
        plan: project.plan.clone(),
        side_effects: SideEffects::between(&Plan::parse(&applied.before), &Plan::parse(&applied.after), row),
        committed: commit,
    })
}
