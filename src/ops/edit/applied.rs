//! Makes an edit, and tells what it did.

use std::cell::OnceCell;
use std::collections::HashSet;

use serde::Serialize;

use crate::base::error::Result;
use crate::base::id::RowId;
use crate::base::time::Stamp;
use crate::plan::Plan;
use crate::project::Project;
use crate::project::commit_message::CommitMessage;
use crate::project::files::committed_text;

/// The plan's file on either side of one edit, with no other writer's change between.
#[derive(Debug, Default)]
pub struct Applied {
    pub before: String,
    pub after: String,
}

impl Applied {
    /// Runs [`Project::edit`].
    pub fn to(
        project: &Project,
        commit: Option<&CommitMessage>,
        change: impl Fn(&str) -> Result<String>,
    ) -> Result<Self> {
        // The file's own text comes first. For a commit, the index's and HEAD's may follow.
        let first = OnceCell::new();
        project.edit(commit, |text| {
            let after = change(text)?;
            first.get_or_init(|| Self {
                before: text.to_owned(),
                after: after.clone(),
            });
            Ok(after)
        })?;
        Ok(first.into_inner().unwrap_or_default())
    }
}

/// The stamp of a line that the file has and HEAD lacks. A command that was killed before its commit finishes with it.
pub fn uncommitted_stamp(project: &Project, stamp_in: impl Fn(&str) -> Option<Stamp>) -> Result<Option<Stamp>> {
    let committed = stamp_in(&committed_text(project)?);
    Ok(stamp_in(&project.read()?).filter(|stamp| Some(*stamp) != committed))
}

/// What an edit changed to keep the rest of the plan true.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SideEffects {
    /// The other rows whose needs changed.
    pub rewired: Vec<Rewired>,
    /// Always empty: only `add --dod` makes a DoD row.
    pub new_dods: Vec<RowId>,
    /// The headings of the milestones that were left empty, and so removed.
    pub removed_milestones: Vec<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Rewired {
    /// The row whose needs changed.
    pub row: RowId,
    /// What it needs now.
    pub needs: Vec<RowId>,
}

impl SideEffects {
    pub fn between(before: &Plan<'_>, after: &Plan<'_>, edited: RowId) -> Self {
        let mut rewired = Vec::new();
        for row in after.rows() {
            let Some(old) = before.row(row.id) else { continue };
            if row.id != edited && !row.needs().eq(old.needs()) {
                rewired.push(Rewired {
                    row: row.id,
                    needs: row.needs().collect(),
                });
            }
        }
        let standing: HashSet<_> = after.milestones().iter().map(|milestone| milestone.heading()).collect();
        let headings = before.milestones().iter().map(|milestone| milestone.heading());
        let removed_milestones = headings
            .filter(|heading| !standing.contains(heading))
            .map(String::from)
            .collect();
        Self {
            rewired,
            new_dods: Vec::new(),
            removed_milestones,
        }
    }
}
