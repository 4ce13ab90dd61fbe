//! Worktrees that people and interactive agents work in. Unlike a checkout of ours, one is never removed by force.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::checkout::{PLAIN, add_submodules};
use super::{Git, Oid, Remote, Repo, Result};
use crate::base::fs;

/// A worktree other than the clone's first.
#[derive(Clone, Debug)]
pub struct LinkedWorktree {
    pub root: PathBuf,
    pub git_dir: PathBuf,
}

impl Repo {
    /// The linked worktrees that exist, and have a file of this name in their git folder. It starts no process.
    pub fn linked_worktrees_with(&self, file: &str) -> Vec<LinkedWorktree> {
        let locate = |git_dir: PathBuf| {
            let pointer = std::fs::read(git_dir.join("gitdir")).ok()?;
            let pointer = git_dir.join(OsStr::from_bytes(pointer.trim_ascii_end()));
            let root = pointer.canonicalize().ok()?.parent()?.to_owned();
            Some(LinkedWorktree { root, git_dir })
        };
        fs::entries(&self.common_dir().join("worktrees"))
            .map(|entry| entry.path())
            .filter(|git_dir| git_dir.join(file).exists())
            .filter_map(locate)
            .collect()
    }

    /// Adds a worktree on `branch`, with no files in it yet. A new branch begins at `start`.
    pub fn add_seat_worktree(&self, root: &Path, branch: &str, start: Oid) -> Result<()> {
        let lock = self.lock_worktree_list()?;
        let mut add = self.git(PLAIN).args(["worktree", "add", "--quiet", "--no-checkout"]);
        if self.is_deleted_worktree(root) {
            add = add.arg("--force");
        }
        let add = match self.branch_tip(branch)? {
            Some(_) => add.arg(root).arg(branch),
            None => add.args(["--no-track", "-b", branch]).arg(root).arg(start.to_string()),
        };
        add.locking(Some(&lock)).run().map(drop)
    }

    /// Writes the files of a worktree that has never had any. One that has been filled is left alone.
    pub fn fill_seat_worktree(&self, worktree: &Self) -> Result<()> {
        if worktree.git_dir().join("index").exists() {
            return Ok(());
        }
        self.lend_keys(worktree.git_dir())?;
        let fill = Git::in_checkout(self.context(), worktree.root(), worktree.git_dir());
        fill.args(["read-tree", "--reset", "-u", "HEAD"]).run()?;
        add_submodules(self.context(), self.root(), worktree.root())
    }

    /// Whether git still lists a worktree at `root`, though someone has deleted the folder.
    fn is_deleted_worktree(&self, root: &Path) -> bool {
        let pointer = root.join(".git");
        let names_it = |entry: std::fs::DirEntry| {
            std::fs::read(entry.path().join("gitdir"))
                .is_ok_and(|found| found.trim_ascii_end() == pointer.as_os_str().as_bytes())
        };
        !root.exists() && fs::entries(&self.common_dir().join("worktrees")).any(names_it)
    }

    /// Whether this worktree is locked, or has what its branch does not: a changed file, an untracked one, or a
    /// submodule, whose commits may be nowhere else.
    pub fn must_stay(&self) -> Result<bool> {
        let is_marked = ["locked", "modules"]
            .iter()
            .any(|name| self.git_dir().join(name).exists());
        Ok(is_marked || !self.uncommitted_files()?.is_empty())
    }

    /// Git refuses if the worktree is locked, or has a changed file, an untracked file or a submodule.
    pub fn remove_seat_worktree(&self, root: &Path) -> Result<()> {
        let lock = self.lock_worktree_list()?;
        // With `status.showUntrackedFiles=no`, git would delete untracked files.
        let remove = self.git(["-c", "status.showUntrackedFiles=normal", "worktree", "remove"]);
        remove.arg(root).locking(Some(&lock)).run().map(drop)
    }

    /// Deletes a branch, unless it has moved from `tip`.
    pub fn delete_branch_at(&self, branch: &str, tip: Oid) -> Result<()> {
        let name = format!("refs/heads/{branch}");
        let delete = self.git(["update-ref", "-d", &name, &tip.to_string()]);
        delete.locking(None).run().map(drop)
    }

    /// The newest tip that this clone has of a branch, its own or the remote's. The name may come from another clone.
    pub fn known_tip(&self, branch: &str) -> Result<Option<Oid>> {
        if !is_branch_name(branch) {
            return Ok(None);
        }
        let own = self.branch_tip(branch)?;
        let fetched = match self.board_remote().remote() {
            Some(remote) => self.resolve(&format!("refs/remotes/{}/{branch}", remote.as_str()))?,
            None => None,
        };
        Ok(match (own, fetched) {
            (Some(own), Some(fetched)) if self.contains(fetched, own) => Some(fetched),
            _ => own.or(fetched),
        })
    }

    /// Brings the remote's copy of a branch, if it has one and answers.
    pub fn try_fetch_work(&self, remote: &Remote, branch: &str) -> Result<()> {
        if !is_branch_name(branch) {
            return Ok(());
        }
        let refspec = format!("+refs/heads/{branch}:refs/remotes/{}/{branch}", remote.as_str());
        self.fetch_refs(remote, &refspec, self.network_timeout().duration())
            .map(drop)
    }

    /// The tip of a branch's upstream, as the last fetch saw it.
    pub fn upstream_tip(&self, branch: &str) -> Result<Option<Oid>> {
        let Ok(name) = gix::refs::FullName::try_from(format!("refs/heads/{branch}")) else {
            return Ok(None);
        };
        let direction = gix::remote::Direction::Fetch;
        match self.gix.branch_remote_tracking_ref_name(name.as_ref(), direction) {
            Some(Ok(upstream)) => self.resolve(&upstream.as_bstr().to_string()),
            Some(Err(_)) | None => Ok(None),
        }
    }
}

fn is_branch_name(name: &str) -> bool {
    gix::refs::FullName::try_from(format!("refs/heads/{name}")).is_ok()
}
