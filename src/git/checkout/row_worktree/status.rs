//! What a row's worktree holds that its branch does not.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::RowWorktree;
use crate::git::checkout::PLAIN;
use crate::git::checkout::submodules::{filled_submodules, has_commits_of_its_own};
use crate::git::{Git, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
    Ignored,
    Untracked,
    Changed,
}

/// A file, or a folder that stands for all that is in it.
#[derive(Debug)]
pub struct Uncommitted {
    /// From the worktree's root, with a `/` after a folder.
    pub path: PathBuf,
    pub difference: Difference,
    /// True also for a submodule itself that is at another commit.
    pub is_in_submodule: bool,
}

impl RowWorktree<'_> {
    /// All that git would list, here and in each submodule, whatever the user has told it to leave out.
    pub fn uncommitted(&self) -> Result<Vec<Uncommitted>> {
        let submodules = self.submodules()?;
        let mut found = status(self.git(&[]), Path::new(""), &submodules)?;
        for folder in &submodules {
            let git = Git::in_folder(&self.repo.wary_context(), &self.root.join(folder), PLAIN);
            found.extend(status(git, folder, &submodules)?);
        }
        Ok(found)
    }

    fn submodules(&self) -> Result<Vec<PathBuf>> {
        filled_submodules(&self.submodule_context(), &self.root)
    }

    /// The files here that git has been told not to look at, by `assume-unchanged` or `skip-worktree`.
    pub(super) fn unwatched_files(&self) -> Result<Vec<String>> {
        unwatched(self.git(&[]), &self.root)
    }

    /// Whether it is locked, or may have work that [`RowWorktree::uncommitted`] cannot list: in a file that git does not
    /// look at, or in commits that only its own copy of a submodule has.
    pub fn may_hide_work(&self) -> Result<bool> {
        if self.record().join("locked").exists() || !self.unwatched_files()?.is_empty() {
            return Ok(true);
        }
        let context = &self.repo.wary_context();
        for path in self.submodules()? {
            let folder = self.root.join(&path);
            if !unwatched(Git::in_folder(context, &folder, PLAIN), &folder)?.is_empty()
                || has_commits_of_its_own(context, &folder, &self.repo.root().join(path))?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Another worktree of this clone that lies inside this one.
    pub fn nested_worktree(&self) -> Option<PathBuf> {
        let mut roots = self.repo.linked_worktrees().map(|linked| linked.root);
        roots.find(|root| *root != self.root && root.starts_with(&self.root) && root.exists())
    }
}

/// `git` runs in `folder`, which is given from the worktree's root.
fn status(git: Git, folder: &Path, submodules: &[PathBuf]) -> Result<Vec<Uncommitted>> {
    let status = git
        .args(["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames"])
        .args([
            "--ignore-submodules=dirty",
            "--ignored=matching",
            "--untracked-files=normal",
        ]);
    let read = |line: &[u8]| {
        let (state, name) = line.split_at_checked(3)?;
        let path = folder.join(OsStr::from_bytes(name));
        Some(Uncommitted {
            difference: match state {
                b"!! " => Difference::Ignored,
                b"?? " => Difference::Untracked,
                _ => Difference::Changed,
            },
            is_in_submodule: submodules.iter().any(|submodule| path.starts_with(submodule)),
            path,
        })
    };
    Ok(status.bytes()?.split(|&byte| byte == 0).filter_map(read).collect())
}

fn unwatched(git: Git, root: &Path) -> Result<Vec<String>> {
    let listed = git.args(["ls-files", "-v", "-z"]).items()?;
    let flagged = listed.iter().filter_map(|line| {
        let path = line.strip_prefix(['h', 's', 'S'])?.strip_prefix(' ')?;
        Some(path.to_owned())
    });
    // What a sparse checkout leaves out is flagged too, and is not there.
    Ok(flagged.filter(|path| root.join(path).is_file()).collect())
}
