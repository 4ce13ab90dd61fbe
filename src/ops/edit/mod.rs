//! `edit`: changes what a row says, and which milestone it is in. The other commands that edit a row share its parts.

mod applied;
mod create;
mod editor;

use std::collections::BTreeSet;

use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::hint::{Command, hint};
use crate::base::id::{PlanPath, RowId};
use crate::base::person;
use crate::plan::edit::{self, RowChange};
use crate::plan::{Doubt, Glob, Plan, Row};
use crate::project::Project;
use crate::project::commit_message::CommitMessage;
use crate::run_log::{Liveness, Records};
pub use applied::{Applied, SideEffects, uncommitted_stamp};
pub use create::{edit_or_create, suite_as_proof};
pub use editor::{Editor, Error as EditorError, holder};

#[derive(Debug)]
pub struct Edit {
    pub row: RowId,
    pub change: RowChange,
    pub editor: Editor,
    pub commit: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Edited {
    /// The row that was edited.
    pub row: RowId,
    /// The plan's path.
    pub plan: PlanPath,
    /// False if the row was already as asked.
    pub changed: bool,
    /// The heading that the row now stands under.
    pub milestone: Option<String>,
    #[serde(flatten)]
    pub side_effects: SideEffects,
    /// Whether the change is in a commit.
    pub committed: bool,
}

pub fn edit(context: &Context, request: Edit) -> Result<Edited> {
    let Edit {
        row,
        change,
        editor,
        commit,
    } = request;
    let project = Project::open(context)?;
    let commit = commit || change.is_first && is_run_going(&project);
    editor.ensure_may_change(&project, row)?;
    let message = CommitMessage::plan(format!("Edit {row}")).row(row);
    let applied = Applied::to(&project, commit.then_some(&message), |text| {
        let changed = edit::change(text, row, &change)?;
        if allowed_in(&changed, row)
            .difference(&allowed_in(text, row))
            .next()
            .is_some()
        {
            person::require(context, "allow a doubt")?;
        }
        Ok(changed)
    })?;

    let before = Plan::parse(&applied.before);
    let after = Plan::parse(&applied.after);
    let old = edit::find(&before, row)?;
    let new = edit::find(&after, row)?;
    warn_of_spaces(context, change.paths.as_deref().unwrap_or_default());
    if new.is_completed() && new.proof_hash() != old.proof_hash() {
        let verify = Command::new("verify").row(row);
        context.warn(hint![
            format!("{row} was completed on its old proof; "),
            verify,
            " runs the new one"
        ]);
    }
    Ok(Edited {
        row,
        plan: project.plan.clone(),
        changed: applied.before != applied.after,
        milestone: after
            .milestone_of(new)
            .map(|milestone| milestone.heading().into_owned()),
        side_effects: SideEffects::between(&before, &after, row),
        committed: commit,
    })
}

/// A run reads only the committed plan, so a row that is put first for one that is going must be committed.
pub fn is_run_going(project: &Project) -> bool {
    let runs = Records::of(&project.repo, &project.plan).runs();
    runs.is_ok_and(|runs| runs.iter().any(|run| run.state == Liveness::Running))
}

fn allowed_in(text: &str, row: RowId) -> BTreeSet<Doubt> {
    Plan::parse(text).row(row).into_iter().flat_map(Row::allow).collect()
}

/// A space in a glob is more often a forgotten comma than a part of a name.
pub fn warn_of_spaces(context: &Context, paths: &[Glob]) {
    for glob in paths.iter().filter(|glob| glob.to_string().contains(' ')) {
        context.warn(format!("`{glob}` is one glob; put a comma between globs"));
    }
}
