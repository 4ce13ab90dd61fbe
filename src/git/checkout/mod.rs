//! Working trees of ours, outside the user's tree so that nothing uncommitted is found above them.

mod copy;
mod isolated;
mod job_number;
pub mod row_worktree;
mod submodules;
mod untracked;
mod warm;

pub use isolated::IsolatedCheckout;
pub use job_number::JobNumber;
pub use row_worktree::RowWorktree;
pub(in crate::git) use submodules::add_submodules;
pub(in crate::git) use untracked::{ignored_links, tidy};
pub use warm::Checkout;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::base::context::Context;
use crate::base::process::Scope;
use crate::base::{fault, fs};
use crate::git::commit::WORKTREE_LOCK;
use crate::git::config_hooks::with_setting;
use crate::git::error::Doing;
use crate::git::{Git, Repo, Result};

/// A checkout is whole, and none of the user's hooks has a say in it, be it a file or defined in config. Where an
/// engine's files lie, [`Repo::wary_context`] does the same for git 2.54.
pub(in crate::git) const PLAIN: [&str; 14] = [
    "-c",
    "core.hooksPath=/dev/null",
    "-c",
    "hook.post-checkout.enabled=false",
    "-c",
    "hook.post-index-change.enabled=false",
    "-c",
    "hook.reference-transaction.enabled=false",
    "-c",
    "core.sparseCheckout=false",
    "-c",
    "core.fsmonitor=false",
    "-c",
    "submodule.recurse=false",
];

/// Where git-crypt keeps its keys. It looks only in the git folder of the worktree at hand.
const CRYPT_KEYS: &str = "git-crypt";

#[derive(Clone, Debug)]
pub struct LinkedWorktree {
    pub root: PathBuf,
    pub git_dir: PathBuf,
}

impl LinkedWorktree {
    /// Whether the folder names another git folder that exists. A copy of a repository lists the original's worktrees.
    pub fn is_another_repositorys(&self) -> bool {
        let owner = path_in(&self.root, ".git", b"gitdir: ").and_then(|owner| owner.canonicalize().ok());
        owner.is_some_and(|owner| owner != self.git_dir)
    }
}

/// Reads one of the two files by which a worktree and its git folder name each other.
fn path_in(folder: &Path, file: &str, prefix: &[u8]) -> Option<PathBuf> {
    let file = Some(folder.join(file)).filter(|file| file.is_file())?;
    let bytes = fs::read(&file, 64 << 10).ok()??;
    Some(folder.join(OsStr::from_bytes(bytes.trim_ascii_end().strip_prefix(prefix)?)))
}

/// Writes a worktree's `.git` file, over whatever is there.
fn link_to_record(root: &Path, record: &Path) -> Result<()> {
    let pointer = root.join(".git");
    fs::remove(&pointer)?;
    let line = [b"gitdir: ", record.as_os_str().as_bytes(), b"\n"].concat();
    std::fs::write(&pointer, line).writing(pointer.display())
}

impl Repo {
    /// Held while a worktree is added or removed: git dies on another's half-made one.
    pub fn lock_worktree_list(&self) -> Result<fs::Lock> {
        self.worktree_list().lock()
    }

    /// Runs a rehearsal of a commit or a checkout, and then removes the files that it made only to lock them.
    pub fn leaving_no_lock_files<T>(&self, rehearse: impl FnOnce() -> T) -> T {
        let mut new = vec![self.git_dir().join(WORKTREE_LOCK), self.worktree_list().lock];
        new.retain(|path| !path.exists());
        let outcome = rehearse();
        for lock in new.iter().filter_map(|path| fs::Lock::inherit(path)) {
            let _ = lock.remove();
        }
        outcome
    }

    fn worktree_list(&self) -> WorktreeList {
        WorktreeList {
            context: self.context().clone(),
            folder: self.common_dir().join("worktrees"),
            lock: self.sidecar("worktrees.lock"),
        }
    }

    /// Git's own record of a worktree, which it names after the folder.
    pub(in crate::git) fn worktree_record(&self, root: &Path) -> PathBuf {
        self.worktree_list().record(root)
    }

    /// The worktrees other than the clone's first that git lists, be their folders there or not. It starts no process.
    pub fn linked_worktrees(&self) -> impl Iterator<Item = LinkedWorktree> + use<> {
        fs::entries(&self.common_dir().join("worktrees")).filter_map(|entry| {
            let git_dir = entry.path();
            let link = path_in(&git_dir, "gitdir", b"")?;
            let root = link.parent()?;
            let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
            Some(LinkedWorktree { root, git_dir })
        })
    }

    /// Lets the filters of another git folder use the keys that this clone was unlocked with.
    pub(in crate::git) fn lend_keys(&self, git_dir: &Path) -> Result<()> {
        let mut places = [self.git_dir(), self.common_dir()].into_iter();
        let Some(keys) = places.find_map(|folder| folder.join(CRYPT_KEYS).canonicalize().ok()) else {
            return Ok(());
        };
        let link = git_dir.join(CRYPT_KEYS);
        fs::remove(&link)?;
        std::os::unix::fs::symlink(keys, &link).writing(link.display())
    }

    /// A context whose children may run git in the worktree at `root`. In another user's repository git refuses
    /// every folder that `safe.directory` does not name.
    pub fn trusting(&self, context: &Context, root: &Path) -> Context {
        if self.is_another_users() {
            with_safe_directory(context, root)
        } else {
            context.clone()
        }
    }

    fn is_another_users(&self) -> bool {
        let owner = self.common_dir().metadata().map(|found| found.uid());
        owner.is_ok_and(|owner| owner != rustix::process::geteuid().as_raw())
    }
}

fn with_safe_directory(context: &Context, root: &Path) -> Context {
    with_setting(context, "safe.directory", &root.to_string_lossy())
}

/// Git's records of a clone's worktrees. Unlike a [`Repo`], it can go from thread to thread.
#[derive(Clone, Debug)]
struct WorktreeList {
    context: Context,
    folder: PathBuf,
    lock: PathBuf,
}

impl WorktreeList {
    fn lock(&self) -> Result<fs::Lock> {
        Ok(fs::Lock::wait(&self.context, &self.lock)?)
    }

    fn record(&self, root: &Path) -> PathBuf {
        self.folder.join(root.file_name().unwrap_or_default())
    }

    fn remove(&self, root: &Path) -> Result<()> {
        self.remove_with(root, &self.record(root))
    }

    /// `git worktree prune` would also forget the user's worktrees on a disk that is not mounted.
    fn remove_with(&self, root: &Path, record: &Path) -> Result<()> {
        let lock = self.lock()?;
        // Without this file git passes over the rest.
        fs::remove(&record.join("gitdir"))?;
        fs::remove(record)?;
        drop(lock);
        fault::point("worktree-forgotten");
        Ok(fs::remove(root)?)
    }
}

impl Git {
    /// `git` in a checkout of ours, whatever its `.git` file says.
    pub(in crate::git) fn in_checkout(context: &Context, root: &Path, git_dir: &Path) -> Self {
        Self::in_folder(context, root, PLAIN)
            .on_files(root, git_dir)
            .scope(Scope::Group)
    }
}
