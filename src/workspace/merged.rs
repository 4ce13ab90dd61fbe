//! Clears away the seats' worktrees whose work is merged. A failure here is only a warning.
//!
//! A worktree stays while any of these holds:
//! - its row is held, or its branch has a commit that is not merged;
//! - it has work that is not committed, or another worktree in it, or is locked;
//! - it has ignored files that cannot be made again, and its row is still open;
//! - this command, or any other process, is running in it;
//! - it is another seat's and was used in the last day, since an agent's next command may yet start there.

use std::path::Path;

use super::seats::{Binding, RowFolder};
use super::{Holder, Workspace};
use crate::base::error::Result;
use crate::base::id::Seat;
use crate::base::{fs, text};
use crate::project::Project;

const IDLE_SECONDS: u64 = 24 * 3600;

/// `project` must not be used afterwards if its own folder is among those that are removed.
pub fn clear_merged(project: &Project, seat: &Seat) {
    let context = project.context();
    for folder in RowFolder::all(&project.repo).unwrap_or_default() {
        // Another seat may have cleared it first.
        if let Err(failure) = clear(project, &folder, seat)
            && folder.root.exists()
        {
            context.warn(format!("{} stays: {failure}", folder.root.display()));
        }
    }
}

fn clear(project: &Project, folder: &RowFolder, seat: &Seat) -> Result<()> {
    let (context, RowFolder { root, binding }) = (project.context(), folder);
    let found = Project::at(context, root, binding.plan.clone())?;
    let journal = found.journal(binding.row)?;
    let is_left = journal.state.held().is_none() && (binding.seat == *seat || has_been_idle(&found));
    if !is_left || !is_merged(&found, binding)? || context.folder().starts_with(root) || has_a_process(root) {
        return Ok(());
    }
    let home = found.in_worktree(&binding.home)?;
    let settings = home.settings()?;
    let workspace = Workspace::at(&home, &settings, binding.row, Holder::Seat, root.clone());
    let ignored = workspace.new_ignored()?;
    let is_open = journal.state.claim().is_none_or(|claim| claim.proven().is_none());
    if (is_open && !ignored.is_empty()) || !workspace.clear()? {
        return Ok(());
    }
    if !ignored.is_empty() {
        let (row, kept) = (binding.row, workspace.ignored_folder());
        let files = text::bounded(&text::list(&ignored, 8), 300);
        context.note(format!(
            "git ignored {files} in the worktree of {row}; kept in {}",
            kept.display()
        ));
    }
    Ok(home.repo.delete_branch(&binding.branch)?)
}

/// Whether the worktree is still on its branch, and the target has all of that branch's work.
fn is_merged(found: &Project, binding: &Binding) -> Result<bool> {
    let head = found.repo.head()?;
    let tip = head.commit.filter(|_| head.branch.as_ref() == Some(&binding.branch));
    let tips = found.repo.branch_tip(&binding.target)?.zip(tip);
    Ok(tips.is_some_and(|(target, tip)| found.repo.contains(target, tip)))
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
