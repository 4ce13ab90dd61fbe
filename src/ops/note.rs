//! `note`: appends a stamped line to the plan's Progress.

use std::cell::LazyCell;

use serde::Serialize;

use super::edit::uncommitted_stamp;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::id::PlanPath;
use crate::base::time::Stamp;
use crate::plan::edit;
use crate::project::Project;
use crate::project::commit_message::CommitMessage;

#[derive(Debug)]
pub struct Note {
    pub text: String,
    /// Whether the next packets should show it.
    pub is_lesson: bool,
    pub commit: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Noted {
    /// The plan's path.
    pub plan: PlanPath,
    /// The stamp that starts the line.
    pub stamp: Stamp,
    /// Whether the change is in a commit.
    pub committed: bool,
}

pub fn note(context: &Context, request: Note) -> Result<Noted> {
    let Note {
        text,
        is_lesson,
        commit,
    } = request;
    let project = Project::open(context)?;
    let unfinished = if commit {
        uncommitted_stamp(&project, |plan| edit::last_noted(plan, is_lesson, &text))?
    } else {
        None
    };
    // Read under the lock, so that stamps are in order however many writers wait.
    let stamp = LazyCell::new(|| unfinished.unwrap_or_else(|| context.now()));
    let message = CommitMessage::plan(format!("{}: {text}", if is_lesson { "Note a lesson" } else { "Note" }));
    project.edit(commit.then_some(&message), |plan| {
        Ok(edit::note(plan, *stamp, is_lesson, &text)?)
    })?;
    Ok(Noted {
        plan: project.plan.clone(),
        stamp: *stamp,
        committed: commit,
    })
}
