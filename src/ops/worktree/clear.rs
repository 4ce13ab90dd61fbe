//! Clears away the worktrees whose work is merged. A failure here is only a warning.
//!
//! A worktree stays while any of these holds:
//! - its row is held, or its branch has a commit that is not merged;
//! - it has a changed or untracked file, or is locked;
//! - this command, or any other process, is running in it;
//! - it is another seat's and was used in the last day, since an agent's next command may yet start there.

use std::path::Path;

use crate::base::error::Result;
use crate::base::fs;
use crate::base::id::{RowId, Seat};
use crate::board::{Board, JournalId};
use crate::git::Oid;
use crate::project::Project;
use crate::workspace::seats::{Binding, RowFolder};

const IDLE_SECONDS: u64 = 24 * 3600;

/// `project` must not be used afterwards if its own folder is among those that are removed.
pub fn clear_merged(project: &Project, seat: &Seat) {
    let context = project.context();
    let clear = |folder: &RowFolder| -> Result<()> {
        let found = Project::at(context, &folder.root, folder.binding.plan.clone())?;
        let is_left = folder.binding.seat == *seat || has_been_idle(&found);
        if context.folder().starts_with(&folder.root) || !is_left || is_held(&found, folder.binding.row)? {
            return Ok(());
        }
        let Some(tip) = merged_tip(&found, &folder.binding)? else {
            return Ok(());
        };
        if has_a_process(&folder.root) || found.repo.must_stay()? {
            return Ok(());
        }
        let home = Project::at(context, &folder.binding.home, folder.binding.plan.clone())?;
        home.repo.remove_seat_worktree(&folder.root)?;
        Ok(home.repo.delete_branch_at(&folder.binding.branch, tip)?)
    };
    for folder in RowFolder::all(&project.repo).unwrap_or_default() {
        // Another seat may have cleared it first.
        if let Err(failure) = clear(&folder)
            && folder.root.exists()
        {
            context.warn(format!("{} stays: {failure}", folder.root.display()));
        }
    }
}

fn is_held(project: &Project, row: RowId) -> Result<bool> {
    let journal = Board::of(&project.repo).journal(JournalId::of_row(project.plan.key(), row))?;
    Ok(journal.state.held().is_some())
}

/// The branch's tip, if the worktree is still on that branch and the target has all of its work.
fn merged_tip(found: &Project, binding: &Binding) -> Result<Option<Oid>> {
    let repo = &found.repo;
    let head = repo.head()?;
    let Some(tip) = head.commit.filter(|_| head.branch.as_ref() == Some(&binding.branch)) else {
        return Ok(None);
    };
    let target = repo.branch_tip(&binding.target)?;
    let is_merged = target.is_some_and(|target| repo.contains(target, tip));
    Ok(is_merged.then_some(tip))
}

/// Git replaces files in a worktree's git folder whenever it commits or stages there.
fn has_been_idle(found: &Project) -> bool {
    let touched = found.repo.git_dir().metadata().and_then(|folder| folder.modified());
    let idle = touched.map(|touched| found.context().system_time().duration_since(touched));
    matches!(idle, Ok(Ok(idle)) if idle.as_secs() >= IDLE_SECONDS)
}

/// Whether a process has its working folder there. Only Linux tells.
fn has_a_process(root: &Path) -> bool {
    fs::entries(Path::new("/proc"))
        .filter_map(|process| process.path().join("cwd").read_link().ok())
        .any(|folder| folder.starts_with(root))
}
