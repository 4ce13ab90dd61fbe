//! A worktree and a branch for one row's work. When it may be reset or removed is for `workspace` to say.

mod commit;
mod hooks;
mod status;

use std::path::{Path, PathBuf};

use super::submodules::{empty_submodules, use_real_remotes};
use super::untracked::as_pattern;
use super::{PLAIN, add_submodules, tidy};
use crate::base::context::Context;
use crate::base::{fault, fs};
use crate::git::commit::WORKTREE_LOCK;
use crate::git::error::Doing;
use crate::git::{Error, Git, Oid, Repo, Result};
pub use status::{Difference, Uncommitted};

/// Where a worktree's git folder has the patterns of a sparse checkout.
const SPARSE_PATTERNS: &str = "info/sparse-checkout";

#[derive(Debug)]
pub struct RowWorktree<'a> {
    repo: &'a Repo,
    root: PathBuf,
    /// Without `refs/heads/`.
    branch: String,
}

impl Repo {
    /// Names a worktree; nothing is made yet. No folder above `root` may be a link.
    pub fn worktree(&self, root: PathBuf, branch: String) -> RowWorktree<'_> {
        RowWorktree {
            repo: self,
            root,
            branch,
        }
    }

    /// Git refuses while a worktree has the branch checked out. Absence is success.
    pub fn delete_branch(&self, branch: &str) -> Result<()> {
        if self.branch_tip(branch)?.is_none() {
            return Ok(());
        }
        let lock = self.lock_worktree_list()?;
        let delete = self.git(PLAIN).args(["branch", "--quiet", "-D", branch]);
        let deleted = delete.locking(Some(&lock)).run();
        deleted.map(drop).map_err(|why| Error::BranchStays {
            branch: branch.to_owned(),
            why: why.to_string(),
        })
    }
}

impl RowWorktree<'_> {
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn branch(&self) -> &str {
        &self.branch
    }

    fn reference(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }

    /// The worktree's own git folder. Git names it after the worktree, and adds a number if that name is taken.
    pub fn record(&self) -> PathBuf {
        let linked = self.repo.linked_worktrees().find(|linked| linked.root == self.root);
        linked.map_or_else(|| self.repo.worktree_record(&self.root), |linked| linked.git_dir)
    }

    /// Whether the folder is there, and git lists it.
    pub fn exists(&self) -> bool {
        self.root.is_dir() && self.repo.linked_worktrees().any(|linked| linked.root == self.root)
    }

    /// The engine can write to the worktree's `.git` file, so that is not asked where the repository is.
    fn git(&self, args: &[&str]) -> Git {
        let git = Git::in_checkout(&self.repo.wary_context(), &self.root, &self.record());
        if !self.is_sparse() {
            return git.args(args);
        }
        git.args(["-c", "core.sparseCheckout=true"]).args(args)
    }

    fn is_sparse(&self) -> bool {
        self.record().join(SPARSE_PATTERNS).exists()
    }

    /// Runs a git that writes a ref.
    fn write_ref(&self, args: &[&str]) -> Result<()> {
        let lock = fs::Lock::wait(self.repo.context(), &self.record().join(WORKTREE_LOCK))?;
        self.git(args).locking(Some(&lock)).run().map(drop)
    }

    pub fn tip(&self) -> Result<Oid> {
        self.repo
            .branch_tip(&self.branch)?
            .ok_or("it is gone")
            .reading(format_args!("the branch {}", self.branch))
    }

    /// Adds the worktree, with no files in it yet, and the branch at `start` if there is none.
    pub fn add(&self, start: Oid) -> Result<()> {
        let lock = self.repo.lock_worktree_list()?;
        // With this set, git gives the new worktree the user's sparse patterns.
        let sparseness = format!("core.sparseCheckout={}", self.repo.config_flag("core.sparseCheckout"));
        let add = self.repo.git(PLAIN).args(["-c", &sparseness]);
        let add = add.args(["worktree", "add", "--quiet", "--no-checkout"]);
        // Git goes on listing a folder that someone has deleted, and only force passes that.
        let add = match self.repo.branch_tip(&self.branch)? {
            Some(_) if self.is_checked_out()? => add.arg(&self.root).arg(&self.branch),
            Some(_) => add.arg("--force").arg(&self.root).arg(&self.branch),
            None => add
                .args(["--force", "--no-track", "-b", &self.branch])
                .arg(&self.root)
                .arg(start.to_string()),
        };
        add.locking(Some(&lock)).run()?;
        drop(lock);
        fault::point("worktree-made");
        Ok(())
    }

    fn is_checked_out(&self) -> Result<bool> {
        let all = self.repo.checked_out_branches()?;
        Ok(all.iter().any(|(root, name)| *name == self.branch && root.exists()))
    }

    /// Writes the files, through the clone's filters. A worktree that has been filled is left alone.
    pub fn fill(&self) -> Result<()> {
        if self.record().join("index").exists() {
            return Ok(());
        }
        self.repo.lend_keys(&self.record())?;
        self.git(&["read-tree", "--reset", "-u", "HEAD"]).run()?;
        self.update_submodules()?;
        use_real_remotes(&self.repo.wary_context(), self.repo.root(), &self.root)
    }

    /// For the gits that look after submodules, which find this worktree by its folder.
    fn submodule_context(&self) -> Context {
        self.repo.trusting(&self.repo.wary_context(), &self.root)
    }

    fn update_submodules(&self) -> Result<()> {
        add_submodules(&self.submodule_context(), self.repo.root(), &self.root)
    }

    /// Lets go of the branch and keeps the files, so that [`RowWorktree::switch`] can bring in another row's.
    pub fn detach(&self) -> Result<()> {
        self.write_ref(&["update-ref", "--no-deref", "HEAD", "HEAD"])
    }

    /// Checks the branch out over what a detached worktree holds, making it at `start` if there is none. Only the
    /// files that differ are written, and ignored ones stay. After a failure the folder is of no use.
    pub fn switch(&self, start: Oid) -> Result<()> {
        let (from, tip) = (
            self.git(&["rev-parse", "HEAD"]).oid()?,
            self.repo.branch_tip(&self.branch)?,
        );
        let changed = self.repo.changed_files(from, tip.unwrap_or(start))?;
        // Git would leave files as the old filters and line endings made them, and submodules with their old remotes.
        let is_rules = |file: &String| file.ends_with(".gitattributes") || file == ".gitmodules";
        if changed.iter().any(is_rules) {
            return Err("the rules for writing its files have changed").writing(self.root.display());
        }
        let start = start.to_string();
        let to: &[&str] = match tip {
            Some(_) => &["--no-guess", &self.branch],
            None => &["--no-track", "--create", &self.branch, &start],
        };
        // Git reads the record of every worktree, and dies on a half-made one.
        let lock = self.repo.lock_worktree_list()?;
        let switch = self.git(&["switch", "--quiet", "--discard-changes"]).args(to);
        switch.locking(Some(&lock)).run()?;
        drop(lock);
        self.tidy()?;
        self.update_submodules()
    }

    /// Takes out all that is neither committed nor ignored.
    pub fn tidy(&self) -> Result<()> {
        tidy(&self.repo.wary_context(), &self.root, &self.record())
    }

    /// Takes out the ignored files but those under `keep`, and all that was made in submodules.
    pub fn remove_ignored(&self, keep: &[String]) -> Result<()> {
        empty_submodules(&self.submodule_context(), &self.root, &self.record())?;
        let kept = keep.iter().map(|path| format!("--exclude={}", as_pattern(path)));
        let clean = self.git(&["clean", "--quiet", "--force", "--force", "-d", "-x"]);
        clean.args(kept).run()?;
        self.update_submodules()
    }

    /// Points the branch and the worktree at another commit. The old tip stays in the reflog.
    pub fn move_to(&self, commit: Oid) -> Result<()> {
        self.write_ref(&["reset", "--quiet", "--hard", &commit.to_string()])?;
        self.update_submodules()
    }

    /// Puts one file back as `commit` has it.
    pub fn restore(&self, commit: Oid, path: &str) -> Result<()> {
        let checkout = self.git(&["--literal-pathspecs", "checkout", "--quiet"]);
        checkout.args([&commit.to_string(), "--", path]).run().map(drop)
    }

    /// Undoes what a kill or an engine did to git's own files: locks that were left, and the `.git` file. It waits for
    /// any git that outlived an earlier run. Nobody else may be using this worktree or branch.
    pub fn mend(&self) -> Result<()> {
        drop(self.repo.lock_worktree_list()?);
        let record = self.record();
        if self.exists() {
            drop(fs::Lock::wait(self.repo.context(), &record.join(WORKTREE_LOCK))?);
            super::link_to_record(&self.root, &record)?;
        }
        let branch = self.repo.common_dir().join(self.reference());
        for locked in [record.join("index"), record.join("HEAD"), branch] {
            fs::remove(&locked.with_added_extension("lock"))?;
        }
        Ok(())
    }

    /// Removes the worktree with all that is in it. The branch stays.
    pub fn remove(&self) -> Result<()> {
        self.repo.worktree_list().remove_with(&self.root, &self.record())
    }

    /// For each file that differs between two commits, the lines added and removed. A binary file has none.
    pub fn changed_lines(&self, from: Oid, to: Oid) -> Result<Vec<(usize, usize)>> {
        let diff = self.repo.git(["diff-tree", "-r", "--numstat", "--no-renames", "-z"]);
        let files = diff.args([from.to_string(), to.to_string()]).items()?;
        let counts = |file: &String| {
            let mut numbers = file.split('\t').map(|number| number.parse().unwrap_or_default());
            (numbers.next().unwrap_or_default(), numbers.next().unwrap_or_default())
        };
        Ok(files.iter().map(counts).collect())
    }
}
