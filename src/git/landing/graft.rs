//! Moves changes onto another commit, in the object store only.

use gix::objs::tree::{Entry, EntryKind};
use gix::objs::{Kind, WriteTo as _};

use crate::git::error::Doing;
use crate::git::merge::Merged;
use crate::git::objects::AUTHOR;
use crate::git::{Oid, Repo, Result};

/// A commit of someone's own, and the one parent that it has.
#[derive(Clone, Copy, Debug)]
pub struct LinearCommit {
    pub commit: Oid,
    pub parent: Oid,
}

impl Repo {
    /// The tree of `onto` with the changes from `base` to `work`. `onto` need not descend from `base`.
    pub fn graft(&self, base: Oid, work: Oid, onto: Oid) -> Result<Merged> {
        if onto == base {
            return self.merge_trees(base, work);
        }
        // `merge-tree` takes a base only from git 2.40 on, so it is given a commit that leads it to ours.
        self.merge_trees(self.scratch_commit(self.tree_of(onto)?, base)?, work)
    }

    /// The tree of `onto` without the changes from `base` to `work`.
    pub fn undo(&self, base: Oid, work: Oid, onto: Oid) -> Result<Merged> {
        self.graft(work, self.scratch_commit(self.tree_of(base)?, work)?, onto)
    }

    /// An unsigned commit with no message, which must never come to be on a branch. Its time is fixed, so the same
    /// tree and parent give the same commit.
    pub fn scratch_commit(&self, tree: Oid, parent: Oid) -> Result<Oid> {
        let who = format!("{AUTHOR} 0 +0000");
        let text = format!("tree {tree}\nparent {parent}\nauthor {who}\ncommitter {who}\n\n");
        self.write_durably(Kind::Commit, text.as_bytes())
    }

    /// The tree with these bytes as the file at `path`.
    pub fn tree_with(&self, tree: Oid, path: &str, bytes: &[u8]) -> Result<Oid> {
        let (name, rest) = path.split_once('/').unwrap_or((path, ""));
        let found = self.gix.find_tree(tree.0).reading(tree)?;
        let mut listing: gix::objs::Tree = found.decode().reading(tree)?.into();
        let entry = listing.entries.iter_mut().find(|entry| entry.filename == name);
        let entry: &mut Entry = entry.ok_or("it is not there").reading(name)?;
        entry.oid = match entry.mode.kind() {
            EntryKind::Tree if !rest.is_empty() => self.tree_with(Oid(entry.oid), rest, bytes)?.0,
            EntryKind::Blob | EntryKind::BlobExecutable if rest.is_empty() => self.write_durably(Kind::Blob, bytes)?.0,
            _ => return Err("it is not a plain file").reading(name),
        };
        let mut written = Vec::new();
        listing.write_to(&mut written).writing("a tree")?;
        self.write_durably(Kind::Tree, &written)
    }

    /// The commits after `base` up to `tip`, oldest first. `None` if one of them is a merge.
    pub fn linear_commits_since(&self, base: Oid, tip: Oid) -> Result<Option<Vec<LinearCommit>>> {
        let listed = self.git(["rev-list", "--reverse", "--parents", &format!("{base}..{tip}"), "--"]);
        let change = |line: &str| {
            let (commit, parent) = line.split_once(' ')?;
            Some(LinearCommit {
                commit: commit.parse().ok()?,
                parent: parent.parse().ok()?,
            })
        };
        Ok(listed.run()?.lines().map(change).collect())
    }

    /// A commit with the author and the message of `original`, as a rebase makes it.
    pub fn copy_commit(&self, original: Oid, tree: Oid, parent: Oid) -> Result<Oid> {
        use std::os::unix::ffi::OsStrExt;
        let found = self.gix.find_commit(original.0).reading(original)?;
        let author = found.author().reading(original)?;
        self.git_commit_tree(tree, &[parent])
            .env("GIT_AUTHOR_NAME", std::ffi::OsStr::from_bytes(author.name))
            .env("GIT_AUTHOR_EMAIL", std::ffi::OsStr::from_bytes(author.email))
            .env("GIT_AUTHOR_DATE", format!("@{}", author.time))
            .stdin(found.message_raw().reading(original)?.to_vec())
            .oid()
    }

    /// [`Repo::commit_tree`] with two parents.
    pub fn commit_merge(&self, tree: Oid, parents: [Oid; 2], message: &str) -> Result<Oid> {
        self.git_commit_tree(tree, &parents).stdin(format!("{message}\n")).oid()
    }
}
