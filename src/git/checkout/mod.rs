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

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::base::context::Context;
use crate::base::process::Scope;
use crate::base::{fault, fs};
use crate::git::commit::WORKTREE_LOCK;
use crate::git::error::Doing;
use crate::git::{Git, Repo, Result};

/// A checkout is whole, and none of the user's hooks has a say in it, be it a file or defined in config.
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

    pub(in crate::git) fn remove_worktree(&self, root: &Path) -> Result<()> {
        self.worktree_list().remove(root)
    }

    /// Writes the files of a worktree that was added with `--no-checkout`, through the clone's filters.
    pub fn fill_worktree(&self, root: &Path) -> Result<()> {
        self.fill(root, "core.sparseCheckout=false")
    }

    /// [`Repo::fill_worktree`] for only the files that the worktree's sparse-checkout patterns name.
    pub fn fill_sparse_worktree(&self, root: &Path) -> Result<()> {
        self.fill(root, "core.sparseCheckout=true")
    }

    fn fill(&self, root: &Path, sparseness: &str) -> Result<()> {
        let record = self.worktree_record(root);
        self.lend_keys(&record)?;
        Git::in_checkout(self.context(), root, &record)
            .args(["-c", sparseness, "read-tree", "--reset", "-u", "HEAD"])
            .run()?;
        add_submodules(&self.trusting(self.context(), root), self.root(), root)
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

/// Adds to the list in which `git -c` hands its settings down.
fn with_safe_directory(context: &Context, root: &Path) -> Context {
    const NAME: &str = "GIT_CONFIG_PARAMETERS";
    let ours = format!("'safe.directory={}'", root.to_string_lossy().replace('\'', r"'\''"));
    let all: Vec<_> = context.var(NAME).into_iter().chain([ours]).collect();
    context.with_var(NAME, all.join(" "))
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

    /// `git worktree prune` would also forget the user's worktrees on a disk that is not mounted.
    fn remove(&self, root: &Path) -> Result<()> {
        let record = self.record(root);
        let lock = self.lock()?;
        // Without this file git passes over the rest.
        fs::remove(&record.join("gitdir"))?;
        fs::remove(&record)?;
        drop(lock);
        fault::point("worktree-forgotten");
        Ok(fs::remove(root)?)
    }
}

impl Git {
    /// `git` in a checkout of ours, whatever its `.git` file says.
    pub(in crate::git) fn in_checkout(context: &Context, root: &Path, git_dir: &Path) -> Self {
        Self::in_folder(context, root, PLAIN)
            .env("GIT_DIR", git_dir)
            .env("GIT_WORK_TREE", root)
            .scope(Scope::Group)
    }
}
