//! Joins lines of work in the object store, and moves the checked-out branch onto the result.

use std::path::Path;

use super::error::Doing;
use super::program::{patiently, said};
use super::{Error, Git, Oid, Repo, Result, WorktreeLock};
use crate::base::process::{Ended, Scope};

/// Two lines of work merged, in the object store only.
#[derive(Debug)]
pub struct Merged {
    pub tree: Oid,
    pub conflicts: Vec<String>,
}

impl Repo {
    pub fn branch_tip(&self, branch: &str) -> Result<Option<Oid>> {
        self.read_ref(&format!("refs/heads/{branch}"))
    }

    /// A commit by the user, signed if their commits are. No hook runs and no ref moves.
    pub fn commit_tree(&self, tree: Oid, parent: Oid, message: &str) -> Result<Oid> {
        self.git_commit_tree(tree, &[parent])
            .stdin(format!("{message}\n"))
            .oid()
    }

    /// [`Repo::commit_tree`] for a commit that only keeps work. It goes unsigned rather than unmade.
    pub fn commit_draft(&self, tree: Oid, parent: Oid, message: &str) -> Result<Oid> {
        match self.commit_tree(tree, parent, message) {
            Err(Error::Signing { .. }) => {
                let git = self.git_commit_tree_unsigned(tree, &[parent]);
                git.stdin(format!("{message}\n")).oid()
            }
            made => made,
        }
    }

    pub(super) fn git_commit_tree(&self, tree: Oid, parents: &[Oid]) -> Git {
        let git = self.git_commit_tree_unsigned(tree, parents);
        if self.config_flag("commit.gpgSign") {
            git.arg("-S").signing(self)
        } else {
            git
        }
    }

    fn git_commit_tree_unsigned(&self, tree: Oid, parents: &[Oid]) -> Git {
        self.git(["commit-tree", &tree.to_string()])
            .args(parents.iter().flat_map(|parent| ["-p".to_owned(), parent.to_string()]))
    }

    pub fn tree_of(&self, commit: Oid) -> Result<Oid> {
        Ok(Oid(self
            .gix
            .find_commit(commit.0)
            .reading(commit)?
            .tree_id()
            .reading(commit)?
            .detach()))
    }

    /// A conflict is left in the tree between markers that name the two commits.
    pub fn merge_trees(&self, ours: Oid, theirs: Oid) -> Result<Merged> {
        if self.contains(theirs, ours) {
            return Ok(Merged {
                tree: self.tree_of(theirs)?,
                conflicts: Vec::new(),
            });
        }
        let merge = self.git(["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"]);
        let output = merge.args([ours.to_string(), theirs.to_string()]).output()?;
        let listed = crate::base::text::from_bytes(&output.stdout);
        let mut listed = listed.split('\0').filter(|item| !item.is_empty());
        match (output.ended, listed.next().and_then(|tree| tree.parse().ok())) {
            (Ended::Code(0 | 1), Some(tree)) => Ok(Merged {
                tree,
                conflicts: listed.map(str::to_owned).collect(),
            }),
            _ => Err(Error::Failed {
                command: "merge-tree".into(),
                said: said(&output),
            }),
        }
    }

    /// The files in which `to` has another number of [`Repo::merge_trees`]'s markers than `from`.
    pub fn marked_files(&self, from: Oid, to: Oid) -> Result<Vec<String>> {
        let search = [
            "diff-tree",
            "-r",
            "--name-only",
            "-z",
            "--pickaxe-regex",
            "-S^(<{7,}|>{7,}) [0-9a-f]{40}",
        ];
        self.git(search).args([from.to_string(), to.to_string()]).items()
    }

    /// Those of `files` that have uncommitted changes here, or that `from` lacks and that are in the way.
    pub fn endangered(&self, from: Oid, files: &[String]) -> Result<Vec<String>> {
        let is_within = |inner: &str, outer: &str| Path::new(inner).starts_with(outer);
        let mut endangered = self.uncommitted_files()?;
        endangered.retain(|dirty| {
            files
                .iter()
                .any(|file| is_within(dirty, file) || is_within(file, dirty))
        });
        for file in files {
            // An ignored file is the user's too.
            let is_there = self
                .root()
                .join(file)
                .symlink_metadata()
                .is_ok_and(|found| !found.is_dir());
            if is_there && !endangered.contains(file) && !self.has_path(from, file)? {
                endangered.push(file.clone());
            }
        }
        Ok(endangered)
    }
}

impl WorktreeLock<'_> {
    /// Moves the checked-out branch and its files ahead. Git refuses if that would overwrite any file
    /// that is not committed. It finishes even if we are interrupted or killed.
    pub fn fast_forward(&self, to: Oid) -> Result<()> {
        let merge = [
            "merge",
            "--quiet",
            "--ff-only",
            "--no-squash",
            "--no-autostash",
            "--no-overwrite-ignore",
            // These are the user's own commits, which `git commit` would not ask to be signed either.
            "--no-verify-signatures",
        ];
        patiently(|| {
            self.git(&["-c", "maintenance.auto=false"])
                .args(merge)
                .arg(to.to_string())
                .scope(Scope::Apart)
        })
    }
}
