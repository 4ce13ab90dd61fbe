//! `add`: writes a new row, making the plan if there is none.

use std::cell::OnceCell;

use serde::Serialize;

use super::edit::{Editor, edit_or_create, is_run_going, suite_as_proof, warn_of_spaces};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::id::{PlanPath, RowId};
use crate::base::person;
use crate::import::read_proof;
use crate::plan::Doubt;
use crate::plan::Plan;
use crate::plan::edit::{self, NewRow};
use crate::project::Project;
use crate::project::commit_message::CommitMessage;
use crate::project::files::{committed_text, new_ids};

#[derive(Debug, Default)]
pub struct Add {
    /// With an empty proof, it gets the project's suite, or else a `read` proof.
    pub row: NewRow,
    /// Who changes the needs of the rows that the new one blocks.
    pub editor: Editor,
    pub commit: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Added {
    /// The new row's id.
    pub row: RowId,
    /// The plan's path.
    pub plan: PlanPath,
    /// Whether there was no plan.
    pub created: bool,
    /// The row's proof, with its class.
    pub proof: String,
    /// The heading that the row stands under.
    pub milestone: Option<String>,
    /// Whether the row started that milestone.
    pub new_milestone: bool,
    /// Whether the row is its milestone's DoD row.
    pub dod: bool,
    /// The row that was the DoD row until now.
    pub former_dod: Option<RowId>,
    /// Whether the change is in a commit.
    pub committed: bool,
}

pub fn add(
    context: &Context,
    Add {
        mut row,
        editor,
        commit,
    }: Add,
) -> Result<Added> {
    let project = Project::open(context)?;
    if !row.allow.is_empty() {
        person::require(context, "mark a chore")?;
    }
    if row.proof.is_empty() {
        let suite = suite_as_proof(&project)?;
        row.allow.extend(Doubt::expected(false, suite.is_some()));
        row.proof = suite.unwrap_or_else(read_proof);
    }
    let commit = commit || row.is_first && is_run_going(&project);
    let text = project.try_read()?.unwrap_or_default();
    for blocked in &row.blocks {
        editor.ensure_may_change(&project, *blocked)?;
    }
    let unfinished = if commit {
        uncommitted_twin(&project, &text, &row)?
    } else {
        None
    };
    let id = match unfinished {
        Some(id) => id,
        None => new_ids(&project, &text, 1)?[0],
    };
    let first = OnceCell::new();
    let message = CommitMessage::plan(format!("Add {id}: {}", row.text)).row(id);
    let created = edit_or_create(&project, commit.then_some(&message), |text| {
        // A new plan is written with the row in it, and a command that was killed may have written the row.
        if row.twins(&Plan::parse(text)).any(|twin| twin == id) {
            return Ok(text.to_owned());
        }
        let mut added = edit::add(text, id, &row)?;
        let text = std::mem::take(&mut added.text);
        first.get_or_init(|| added);
        Ok(text)
    })?;
    warn_of_spaces(context, &row.paths);
    let added = first.into_inner().unwrap_or_default();
    Ok(Added {
        row: id,
        plan: project.plan.clone(),
        created,
        proof: row.proof,
        milestone: added.milestone,
        new_milestone: added.is_new_milestone,
        dod: added.is_dod,
        former_dod: added.former_dod,
        committed: commit,
    })
}

/// The same row, if the file has it and HEAD does not. A command that was killed before its commit finishes with it.
fn uncommitted_twin(project: &Project, text: &str, row: &NewRow) -> Result<Option<RowId>> {
    let committed = committed_text(project)?;
    let committed = Plan::parse(&committed);
    Ok(row.twins(&Plan::parse(text)).find(|id| committed.row(*id).is_none()))
}
