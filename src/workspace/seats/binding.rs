//! A worktree that `throw --worktree` made, and the seat and row that it is for.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Error, read_json};
use crate::base::error::Result;
use crate::base::fs;
use crate::base::id::{PlanPath, RowId, Seat};
use crate::git::Repo;
use crate::project::Project;

/// In the worktree's own git folder, so that git removes it with the worktree.
const FILE: &str = "shadow-seat.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Binding {
    pub seat: Seat,
    pub plan: PlanPath,
    pub row: RowId,
    /// The branch that was made for the row.
    pub branch: String,
    /// The branch that the work is to be merged into.
    pub target: String,
    /// The worktree that had `target` checked out when the row was claimed.
    pub home: PathBuf,
}

/// A bound worktree, as seen from any worktree of the clone.
#[derive(Clone, Debug)]
pub struct RowFolder {
    pub root: PathBuf,
    pub binding: Binding,
}

impl Binding {
    /// This worktree's binding. In a clone's first worktree it reads nothing.
    pub fn of(repo: &Repo) -> Result<Option<Self>, Error> {
        if repo.git_dir() == repo.common_dir() {
            return Ok(None);
        }
        read_json(repo.git_dir().join(FILE))
    }

    /// Binds `repo`'s worktree.
    pub fn save(&self, repo: &Repo) -> Result<(), Error> {
        Ok(fs::replace_json(&repo.git_dir().join(FILE), self)?)
    }

    /// The row that this worktree was made for, while `seat` holds it.
    pub fn held_row(project: &Project, seat: &Seat) -> Result<Option<RowId>> {
        let Some(binding) = Self::of(&project.repo)?.filter(|binding| binding.plan == project.plan) else {
            return Ok(None);
        };
        let journal = project.journal(binding.row)?;
        let is_held = journal.state.held().is_some_and(|claim| claim.seat == *seat);
        Ok(is_held.then_some(binding.row))
    }

    pub fn is_for(&self, plan: &PlanPath, row: RowId) -> bool {
        self.plan == *plan && self.row == row
    }
}

impl RowFolder {
    /// The clone's bound worktrees whose folders exist.
    pub fn all(repo: &Repo) -> Result<Vec<Self>, Error> {
        let mut folders = Vec::new();
        for linked in repo
            .linked_worktrees()
            .filter(|linked| linked.root.join(".git").exists())
        {
            if let Some(binding) = read_json(linked.git_dir.join(FILE))? {
                folders.push(Self {
                    root: linked.root,
                    binding,
                });
            }
        }
        Ok(folders)
    }

    /// The worktree that was made for a row, whichever seat it is bound to.
    pub fn of_row(repo: &Repo, plan: &PlanPath, row: RowId) -> Result<Option<Self>, Error> {
        Ok(Self::all(repo)?
            .into_iter()
            .find(|folder| folder.binding.is_for(plan, row)))
    }
}
