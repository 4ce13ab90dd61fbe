//! A worktree and a branch for one row's work. The branch is what lasts: the worktree can be made
//! again from it, and is removed only when all that is in it has been committed.

mod hooks;
mod ignored;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use super::{PLAIN, ignored_links, tidy};
use crate::base::{fault, fs, text};
use crate::git::commit::WORKTREE_LOCK;
use crate::git::error::Doing;
use crate::git::program::said;
use crate::git::{Error, Git, Oid, Repo, Result};
pub use hooks::HookRefusal;

/// Where a worktree's git folder has the patterns of a sparse checkout.
const SPARSE_PATTERNS: &str = "info/sparse-checkout";

#[derive(Debug)]
pub struct RowWorktree<'a> {
    repo: &'a Repo,
    root: PathBuf,
    /// Without `refs/heads/`.
    branch: String,
    /// Paths that are never committed, whatever the work does to the ignore rules.
    private: Vec<String>,
}

impl Repo {
    /// Names a worktree; nothing is made yet. The caller must be the only one to use this folder and branch.
    pub fn worktree(&self, root: PathBuf, branch: String) -> RowWorktree<'_> {
        RowWorktree {
            repo: self,
            root,
            branch,
            private: Vec::new(),
        }
    }
}

impl RowWorktree<'_> {
    /// Keeps these files and folders out of every commit.
    pub fn never_committing(self, paths: &[&str]) -> Self {
        Self {
            private: paths.iter().map(|path| (*path).to_owned()).collect(),
            ..self
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn branch(&self) -> &str {
        &self.branch
    }

    fn reference(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }

    fn record(&self) -> PathBuf {
        self.repo.worktree_record(&self.root)
    }

    /// The engine can write to the worktree's `.git` file, so that is not asked where the repository is.
    fn git(&self, args: &[&str]) -> Git {
        let git = Git::in_checkout(self.repo.context(), &self.root, &self.record());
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

    pub fn has_unsaved_work(&self) -> bool {
        unsaved_mark(&self.root).exists() && self.root.is_dir()
    }

    /// Brings back the folder that this worktree had before the repository was moved or renamed.
    pub fn follow_move(&self) -> Result<()> {
        let link = self.record().join("gitdir");
        let Some(former) = path_in(&link, b"")? else {
            return Ok(());
        };
        let Some(former) = former.parent().filter(|former| former.is_dir() && !self.root.exists()) else {
            return Ok(());
        };
        // A copy of a repository has its records too, but the worktrees still belong to the original.
        if path_in(&former.join(".git"), b"gitdir: ")?.is_some_and(|owner| former.join(owner).exists()) {
            return Ok(());
        }
        let moved = (|| {
            std::fs::create_dir_all(self.root.parent().unwrap_or(&self.root))?;
            if unsaved_mark(former).exists() {
                std::fs::write(unsaved_mark(&self.root), "")?;
            }
            std::fs::rename(former, &self.root)?;
            std::fs::write(&link, line(b"", &self.root.join(".git")))
        })();
        moved.writing(format_args!("the work in {} to its new place", former.display()))?;
        Ok(fs::remove(&unsaved_mark(former))?)
    }

    /// Makes the worktree afresh, and the branch at `start` if there is none. Unsaved work must be saved first.
    pub fn open(&self, start: Oid) -> Result<()> {
        self.close()?;
        let lock = self.repo.lock_worktree_list()?;
        // With this set, git gives the new worktree the user's sparse patterns.
        let is_sparse = self.repo.config_flag("core.sparseCheckout");
        let add = self
            .repo
            .git(PLAIN)
            .args(["-c", &format!("core.sparseCheckout={is_sparse}")]);
        let add = add.args(["worktree", "add", "--quiet", "--no-checkout"]);
        let add = match self.repo.branch_tip(&self.branch)? {
            Some(_) => add.arg(&self.root).arg(&self.branch),
            None => add
                .args(["--no-track", "-b", &self.branch])
                .arg(&self.root)
                .arg(start.to_string()),
        };
        add.locking(Some(&lock)).run()?;
        drop(lock);
        fault::point("worktree-made");
        if self.is_sparse() {
            self.repo.fill_sparse_worktree(&self.root)
        } else {
            self.repo.fill_worktree(&self.root)
        }
    }

    /// Takes out what a set-up left that is neither committed nor ignored.
    pub fn tidy(&self) -> Result<()> {
        tidy(self.repo.context(), &self.root, &self.record())
    }

    /// From now until [`RowWorktree::save`], the worktree is not removed, even by a later process. Gives the tip.
    pub fn begin_work(&self) -> Result<Oid> {
        fs::replace(&unsaved_mark(&self.root), b"")?;
        self.tip()
    }

    /// Makes whatever the worktree holds one commit on `parent`, unless that has it already. Gives the branch's new tip.
    /// Commits that were made in the worktree since `parent` become part of it.
    pub fn save(&self, parent: Oid, message: &str) -> Result<Oid> {
        self.clear_locks()?;
        let pointer = self.root.join(".git");
        fs::remove(&pointer)?;
        std::fs::write(&pointer, line(b"gitdir: ", &self.record())).writing(pointer.display())?;
        let tree = self.stage_all(parent)?;
        let saved = if tree == self.repo.tree_of(parent)? {
            parent
        } else {
            self.repo.commit_tree(tree, parent, message)?
        };
        fault::point("work-committed");
        if self.repo.branch_tip(&self.branch)? != Some(saved) {
            self.write_ref(&["update-ref", "-m", "save", &self.reference(), &saved.to_string()])?;
        }
        self.write_ref(&["symbolic-ref", "HEAD", &self.reference()])?;
        self.check_submodules(parent, saved)?;
        fault::point("work-saved");
        fs::remove(&unsaved_mark(&self.root))?;
        Ok(saved)
    }

    /// Gives the tree of all that may be committed.
    fn stage_all(&self, parent: Oid) -> Result<Oid> {
        let links = ignored_links(self.repo.context(), &self.root, &self.record())?;
        let add = self.git(&["add", "--all"]).args(self.is_sparse().then_some("--sparse"));
        let added = add.output()?;
        let is_nested = text::from_bytes(&added.stderr).contains("adding embedded git repository");
        if !added.ended.is_success() || is_nested {
            // Unstaged again, so that the next try meets the same warning.
            self.git(&["reset", "--quiet", &parent.to_string(), "--", "."]).run()?;
            return Err(Error::Failed {
                command: "add".into(),
                said: said(&added),
            });
        }
        let left_out: Vec<_> = self.private.iter().chain(&links).collect();
        if !left_out.is_empty() {
            self.git(&["--literal-pathspecs", "reset", "--quiet", &parent.to_string(), "--"])
                .args(left_out)
                .run()?;
        }
        self.git(&["write-tree"]).oid()
    }

    /// A submodule's changes and commits are kept in this worktree alone, so it must stay.
    fn check_submodules(&self, before: Oid, saved: Oid) -> Result<()> {
        if !self.root.join(".gitmodules").exists() {
            return Ok(());
        }
        let status = self.git(&["status", "--porcelain", "--ignore-submodules=none"]).run()?;
        let raw = self
            .git(&[
                "diff-tree",
                "-r",
                "--ignore-submodules=none",
                &before.to_string(),
                &saved.to_string(),
            ])
            .run()?;
        if status.is_empty() && !raw.lines().any(|line| line.split(' ').nth(1) == Some("160000")) {
            return Ok(());
        }
        self.write_ref(&["update-ref", &self.reference(), &before.to_string()])?;
        Err("the work changes a submodule").writing("a commit")
    }

    /// Points the branch and the worktree at another commit. The old tip stays in the reflog.
    pub fn move_to(&self, commit: Oid) -> Result<()> {
        self.write_ref(&["reset", "--quiet", "--hard", &commit.to_string()])
    }

    /// Puts one file back as `commit` has it.
    pub fn restore(&self, commit: Oid, path: &str) -> Result<()> {
        self.git(&[
            "checkout",
            "--quiet",
            &commit.to_string(),
            "--",
            &format!(":(top,literal){path}"),
        ])
        .run()
        .map(drop)
    }

    /// Waits for any git that outlived an earlier run, and removes what a killed one left.
    /// Nobody else uses this worktree or branch.
    fn clear_locks(&self) -> Result<()> {
        drop(self.repo.lock_worktree_list()?);
        let lock = self.record().join(WORKTREE_LOCK);
        drop(
            lock.exists()
                .then(|| fs::Lock::wait(self.repo.context(), &lock))
                .transpose()?,
        );
        let branch = self.repo.common_dir().join(self.reference());
        for locked in [self.record().join("index"), self.record().join("HEAD"), branch] {
            fs::remove(&locked.with_added_extension("lock"))?;
        }
        Ok(())
    }

    /// Removes the worktree. The branch stays, and so do the ignored files that the work made.
    pub fn close(&self) -> Result<()> {
        if self.has_unsaved_work() {
            return Err("it holds work that is not committed").writing(self.root.display());
        }
        self.clear_locks()?;
        self.set_ignored_aside()?;
        self.repo.remove_worktree(&self.root)?;
        Ok(fs::remove(&unsaved_mark(&self.root))?)
    }

    /// Removes the worktree, its ignored files and the branch, once the work has landed.
    pub fn discard(&self) -> Result<()> {
        self.forget_ignored()?;
        self.close()?;
        self.delete_branch()
    }

    /// The worktree must be closed.
    pub fn delete_branch(&self) -> Result<()> {
        if self.repo.branch_tip(&self.branch)?.is_none() {
            return Ok(());
        }
        // `git branch` refuses while a worktree of the user's has it checked out.
        let lock = self.repo.lock_worktree_list()?;
        let delete = self
            .repo
            .git(PLAIN)
            .args(["branch", "--quiet", "-D", &self.branch])
            .locking(Some(&lock));
        delete.run().map(drop).map_err(|why| Error::BranchStays {
            branch: self.branch.clone(),
            why: why.to_string(),
        })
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

/// Exists while the worktree at `root` may hold work that its branch does not.
fn unsaved_mark(root: &Path) -> PathBuf {
    root.with_added_extension("unsaved")
}

/// The line by which a worktree and its git folder name each other.
fn line(prefix: &[u8], path: &Path) -> Vec<u8> {
    [prefix, path.as_os_str().as_encoded_bytes(), b"\n"].concat()
}

/// Reads a file that holds such a [`line`].
fn path_in(file: &Path, prefix: &[u8]) -> Result<Option<PathBuf>> {
    if !file.is_file() {
        return Ok(None);
    }
    let bytes = fs::read(file, 64 << 10)?.unwrap_or_default();
    let path = bytes.trim_ascii_end().strip_prefix(prefix);
    Ok(path.map(|path| OsString::from_vec(path.to_vec()).into()))
}
