//! A seat's folder, which `throw --worktree` makes and binds to the seat and the row.

use std::path::PathBuf;

use super::seats::{Binding, RowFolder};
use super::{EarlierWork, Error, Holder, Workspace, clear_merged, for_job, state_subfolder};
use crate::base::error::Result;
use crate::base::id::{RowId, Seat};
use crate::base::{fault, fs};
use crate::board::Board;
use crate::config::Settings;
use crate::git::{Oid, Repo};
use crate::plan::Row;
use crate::project::Project;
use crate::run_log;

/// The folder that has the seats' worktrees of every clone. An agent in a conversation must be allowed to write there.
pub fn seats_folder(repo: &Repo) -> PathBuf {
    run_log::state_folder(repo).join("seats")
}

/// Makes this clone's part of [`seats_folder`], and gives it.
fn make_seats_folder(repo: &Repo) -> Result<PathBuf> {
    let name = repo.main_root().file_name().unwrap_or_default().to_string_lossy();
    let clone = Board::of(repo).clone_id().to_string();
    Ok(state_subfolder(
        seats_folder(repo).join(format!("{name:.40}-{clone:.6}")),
    )?)
}

/// The branch that a row's worktree starts from, and that its work is merged into.
#[derive(Clone, Debug)]
pub struct Target {
    /// The worktree that has the branch checked out.
    pub home: Project,
    pub branch: String,
    pub tip: Oid,
}

impl Target {
    /// The branch that is checked out here, or from a row's worktree, in the one that it was made from.
    /// The plan's text comes from the same commit, so the worktree has the work of every row that it shows as done.
    pub fn with_plan(project: &Project) -> Result<(Self, String)> {
        let home = match Binding::of(&project.repo)? {
            Some(binding) => project.in_worktree(&binding.home)?,
            None => project.clone(),
        };
        let branch = home.repo.branch_to("merge the work into")?;
        let Some((tip, text)) = home.served()? else {
            home.read()?;
            return Err(Error::Uncommitted { plan: home.plan }.into());
        };
        Ok((Self { home, branch, tip }, text))
    }

    /// Where the row's worktree is or will be, bound to `seat`. It is not made yet.
    pub fn folder_for(&self, row: RowId, seat: &Seat) -> Result<RowFolder> {
        let Project { repo, plan } = &self.home;
        let branch = Holder::Seat.branch(plan, row);
        let root = match RowFolder::of_row(repo, plan, row)? {
            Some(existing) => existing.root,
            None => {
                let name = branch.rsplit('/').next().unwrap_or_default();
                make_seats_folder(repo)?.join(format!("row-{name}"))
            }
        };
        let binding = Binding {
            seat: seat.clone(),
            plan: plan.clone(),
            row,
            branch,
            target: self.branch.clone(),
            home: repo.root().to_owned(),
        };
        Ok(RowFolder { root, binding })
    }

    /// Makes the worktree, or takes over the one that an earlier owner left in this clone.
    /// `earlier` is asked once what a killed run left has been committed. Gives its branch, if the worktree could not
    /// start from it.
    pub fn open(
        &self,
        folder: &RowFolder,
        settings: &Settings,
        row: &Row<'_>,
        earlier: impl FnOnce() -> Result<Option<EarlierWork>>,
    ) -> Result<Option<String>> {
        let (home, context) = (&self.home, self.home.context());
        clear_merged(home, &folder.binding.seat);
        // A job that has lost the row to this seat may still be at work, and then keeps its folder and branch.
        let from_run = fs::Lock::try_take(&for_job::row_lock(home, row.id))?;
        if from_run.is_some()
            && let Err(failure) = for_job::take_over(home, settings, row)
        {
            context.warn(failure.message);
        }
        let workspace = Workspace::at(home, settings, row.id, Holder::Seat, folder.root.clone());
        let apart = workspace.open(self.tip, earlier()?)?;
        fault::point("seat-worktree-added");
        folder.binding.save(&Repo::at(context, &folder.root)?)?;
        if let Some(lock) = from_run {
            if let Err(failure) = self.retire_runs_branch(&workspace) {
                context.warn(failure.message);
            }
            lock.remove()?;
        }
        if let Err(failure) = workspace.set_up(&home.repo.take_job_number()?) {
            context.warn(format!("the worktree is made, but not set up: {failure}"));
        }
        Ok(apart)
    }

    /// Deletes the branch that a run kept, once the seat's has all of it.
    fn retire_runs_branch(&self, workspace: &Workspace<'_>) -> Result<()> {
        let (repo, branch) = (&self.home.repo, Holder::Run.branch(&self.home.plan, workspace.row));
        match repo.branch_tip(&branch)? {
            Some(kept) if repo.contains(workspace.worktree.tip()?, kept) => Ok(repo.delete_branch(&branch)?),
            _ => Ok(()),
        }
    }
}
