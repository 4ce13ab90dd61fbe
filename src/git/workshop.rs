//! A worktree and a branch for one row's work. The branch is what lasts: the worktree can be made
//! again from it, and is removed only when all that is in it has been committed.

use std::path::{Path, PathBuf};

use super::checkout::{PLAIN, add_submodules};
use super::error::Doing;
use super::program::said;
use super::{Error, Git, Oid, Repo, Result, pause};
use crate::process::{Ended, Scope};
use crate::{fault, fs};

#[derive(Debug)]
pub struct Workshop<'a> {
    repo: &'a Repo,
    root: PathBuf,
    /// Without `refs/heads/`.
    branch: String,
}

/// Two lines of work merged, in the object store only.
#[derive(Debug)]
pub struct Merged {
    pub tree: Oid,
    pub conflicts: Vec<String>,
}

impl Repo {
    /// Names a workshop; nothing is made yet. The caller must be the only one to use this folder and branch.
    pub fn workshop(&self, root: PathBuf, branch: String) -> Workshop<'_> {
        Workshop { repo: self, root, branch }
    }

    pub fn branch_tip(&self, branch: &str) -> Result<Option<Oid>> {
        self.read_ref(&format!("refs/heads/{branch}"))
    }

    /// A commit by the user, signed if their commits are. No hook runs and no ref moves.
    pub fn commit_tree(&self, tree: Oid, parent: Oid, message: &str) -> Result<Oid> {
        let is_signed = self.gix.config_snapshot().boolean("commit.gpgSign") == Some(true);
        let git =
            self.git(["commit-tree", &tree.to_string(), "-p", &parent.to_string()]).args(is_signed.then_some("-S"));
        git.stdin(format!("{message}\n")).oid()
    }

    pub fn tree_of(&self, commit: Oid) -> Result<Oid> {
        Ok(Oid(self.gix.find_commit(commit.0).reading(commit)?.tree_id().reading(commit)?.detach()))
    }

    /// A conflict is left in the tree between markers that name the two commits.
    pub fn merge_trees(&self, ours: Oid, theirs: Oid) -> Result<Merged> {
        if self.contains(theirs, ours) {
            return Ok(Merged { tree: self.tree_of(theirs)?, conflicts: Vec::new() });
        }
        let merge = self.git(["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"]);
        let output = merge.args([ours.to_string(), theirs.to_string()]).output()?;
        let listed = String::from_utf8_lossy(&output.stdout);
        let mut listed = listed.split('\0').filter(|item| !item.is_empty());
        match (output.ended, listed.next().and_then(|tree| tree.parse().ok())) {
            (Ended::Code(0 | 1), Some(tree)) => Ok(Merged { tree, conflicts: listed.map(str::to_owned).collect() }),
            _ => Err(Error::Failed { command: "merge-tree".into(), said: said(&output) }),
        }
    }

    /// The files in which `to` has another number of [`Repo::merge_trees`]'s markers than `from`.
    pub fn marked_files(&self, from: Oid, to: Oid) -> Result<Vec<String>> {
        let search = ["diff-tree", "-r", "--name-only", "-z", "--pickaxe-regex", "-S^(<{7,}|>{7,}) [0-9a-f]{40}"];
        self.git(search).args([from.to_string(), to.to_string()]).items()
    }

    /// Those of `files` that have uncommitted changes here, or that `from` lacks and that are in the way.
    pub fn endangered(&self, from: Oid, files: &[String]) -> Result<Vec<String>> {
        let is_within = |inner: &str, outer: &str| Path::new(inner).starts_with(outer);
        let mut endangered = self.uncommitted_files()?;
        endangered.retain(|dirty| files.iter().any(|file| is_within(dirty, file) || is_within(file, dirty)));
        for file in files {
            // An ignored file is the user's too.
            let is_there = self.root().join(file).symlink_metadata().is_ok_and(|found| !found.is_dir());
            if is_there
                && !endangered.contains(file)
                && self.blob_at(from, file)?.is_none()
                && !self.is_listed(from, file)?
            {
                endangered.push(file.clone());
            }
        }
        Ok(endangered)
    }

    fn is_listed(&self, commit: Oid, path: &str) -> Result<bool> {
        Ok(self.git(["cat-file", "-e", &format!("{commit}:{path}")]).ask()?.is_some())
    }

    /// Moves the checked-out branch and its files ahead. Git refuses if that would overwrite any file
    /// that is not committed. It finishes even if we are interrupted or killed.
    pub fn fast_forward(&self, to: Oid) -> Result<()> {
        let merge = ["merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore"];
        let mut round = 0;
        loop {
            let git = self.git(["-c", "maintenance.auto=false"]).args(merge).arg(to.to_string());
            match git.scope(Scope::Apart).run() {
                // An editor's `git status` holds the index for a moment.
                Err(Error::Failed { said, .. }) if round < 10 && said.contains(".lock': File exists") => round += 1,
                merged => return merged.map(drop),
            }
            pause(round);
        }
    }
}

impl Workshop<'_> {
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn branch(&self) -> &str {
        &self.branch
    }

    fn reference(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }

    /// Git's own record of the worktree, which it names after the folder.
    fn record(&self) -> PathBuf {
        self.repo.common_dir().join("worktrees").join(self.root.file_name().unwrap_or_default())
    }

    /// Exists while the worktree may hold work that the branch does not.
    fn unsaved_mark(&self) -> PathBuf {
        self.root.with_added_extension("unsaved")
    }

    /// The engine can write to the worktree's `.git` file, so that is not asked where the repository is.
    fn git(&self, args: &[&str]) -> Git {
        let git = Git::in_folder(&self.root, PLAIN).env("GIT_DIR", self.record()).env("GIT_WORK_TREE", &self.root);
        git.args(args).scope(Scope::Group)
    }

    pub fn tip(&self) -> Result<Oid> {
        self.repo.branch_tip(&self.branch)?.ok_or("it is gone").reading(format_args!("the branch {}", self.branch))
    }

    pub fn has_unsaved_work(&self) -> bool {
        self.unsaved_mark().exists() && self.root.is_dir()
    }

    /// Makes the worktree afresh, and the branch at `start` if there is none. Unsaved work must be saved first.
    pub fn open(&self, start: Oid) -> Result<()> {
        self.close()?;
        let turn = self.repo.lock_worktrees()?;
        let add = self.repo.git(PLAIN).args(["worktree", "add", "--quiet"]);
        let add = match self.repo.branch_tip(&self.branch)? {
            Some(_) => add.arg(&self.root).arg(&self.branch),
            None => add.args(["--no-track", "-b", &self.branch]).arg(&self.root).arg(start.to_string()),
        };
        add.scope(Scope::Group).run()?;
        drop(turn);
        fault::point("workshop-made");
        add_submodules(self.repo.root(), &self.root)
    }

    /// Takes out all that is neither committed nor ignored.
    pub fn tidy(&self) -> Result<()> {
        self.git(&["reset", "--quiet", "--hard"]).run()?;
        self.git(&["clean", "--quiet", "--force", "-d"]).run().map(drop)
    }

    /// From now until [`Workshop::save`], the worktree is not removed, even by a later process.
    pub fn begin_work(&self) -> Result<()> {
        Ok(fs::replace(&self.unsaved_mark(), b"")?)
    }

    /// Commits whatever the worktree holds, if that is not what the branch has. Gives the tip.
    pub fn save(&self, message: &str) -> Result<Oid> {
        self.clear_locks()?;
        let pointer = self.root.join(".git");
        fs::remove(&pointer)?;
        std::fs::write(&pointer, [b"gitdir: ", self.record().as_os_str().as_encoded_bytes(), b"\n"].concat())
            .writing(pointer.display())?;
        let added = self.git(&["add", "--all"]).output()?;
        let is_nested = String::from_utf8_lossy(&added.stderr).contains("adding embedded git repository");
        if !added.ended.is_success() || is_nested {
            // Unstaged again, so that the next try meets the same warning.
            self.git(&["read-tree", &self.reference()]).run()?;
            return Err(Error::Failed { command: "add".into(), said: said(&added) });
        }
        let (tree, tip) = (self.git(&["write-tree"]).oid()?, self.tip()?);
        let saved = if tree == self.repo.tree_of(tip)? { tip } else { self.repo.commit_tree(tree, tip, message)? };
        fault::point("work-committed");
        if saved != tip {
            self.git(&["update-ref", "-m", "save", &self.reference(), &saved.to_string(), &tip.to_string()]).run()?;
        }
        self.git(&["symbolic-ref", "HEAD", &self.reference()]).run()?;
        self.check_submodules(tip, saved)?;
        fault::point("work-saved");
        fs::remove(&self.unsaved_mark())?;
        Ok(saved)
    }

    /// A submodule's changes and commits are kept in this worktree alone, so it must stay.
    fn check_submodules(&self, before: Oid, saved: Oid) -> Result<()> {
        if !self.root.join(".gitmodules").exists() {
            return Ok(());
        }
        let status = self.git(&["status", "--porcelain", "--ignore-submodules=none"]).run()?;
        let raw = self.git(&["diff-tree", "-r", &before.to_string(), &saved.to_string()]).run()?;
        if status.is_empty() && !raw.lines().any(|line| line.split(' ').nth(1) == Some("160000")) {
            return Ok(());
        }
        self.git(&["update-ref", &self.reference(), &before.to_string()]).run()?;
        Err("the work changes a submodule").writing("a commit")
    }

    /// Points the branch and the worktree at another commit. The old tip stays in the reflog.
    pub fn move_to(&self, commit: Oid) -> Result<()> {
        self.git(&["reset", "--quiet", "--hard", &commit.to_string()]).run().map(drop)
    }

    /// Puts one file back as `commit` has it.
    pub fn restore(&self, commit: Oid, path: &str) -> Result<()> {
        self.git(&["checkout", "--quiet", &commit.to_string(), "--", &format!(":(top,literal){path}")]).run().map(drop)
    }

    /// What a killed git left. Nobody else uses this worktree or branch.
    fn clear_locks(&self) -> Result<()> {
        let branch = self.repo.common_dir().join(self.reference());
        for locked in [self.record().join("index"), self.record().join("HEAD"), branch] {
            fs::remove(&locked.with_added_extension("lock"))?;
        }
        Ok(())
    }

    /// Removes the worktree and keeps the branch.
    pub fn close(&self) -> Result<()> {
        if self.has_unsaved_work() {
            return Err("it holds work that is not committed").writing(self.root.display());
        }
        self.clear_locks()?;
        let turn = self.repo.lock_worktrees()?;
        // Without its `gitdir` file, git passes over the rest of the record.
        [self.record().join("gitdir"), self.record()].iter().try_for_each(|part| fs::remove(part))?;
        drop(turn);
        fault::point("workshop-forgotten");
        fs::remove(&self.root)?;
        Ok(fs::remove(&self.unsaved_mark())?)
    }

    /// Removes the worktree, and the branch too if `target` has all that is on it. Says whether the branch stays.
    pub fn close_into(&self, target: Oid) -> Result<bool> {
        self.close()?;
        let Some(tip) = self.repo.branch_tip(&self.branch)? else { return Ok(false) };
        if !self.repo.contains(target, tip) {
            return Ok(true);
        }
        // `git branch` refuses while a worktree of the user's has it checked out.
        let _turn = self.repo.lock_worktrees()?;
        let delete = self.repo.git(PLAIN).args(["branch", "--quiet", "-D", &self.branch]);
        Ok(delete.scope(Scope::Apart).ask()?.is_none())
    }
}
