//! What is checked out, the files of commits, and their ancestry.

use std::path::Path;

use gix::bstr::ByteSlice;
use gix::filter::plumbing::pipeline::convert::ToGitOutcome;
use gix::index::entry::{Flags, Stage};
use gix::objs::Kind;

use super::error::Doing;
use super::{Error, Oid, Repo, Result};
use crate::base::text;

#[derive(Clone, Debug)]
pub struct Head {
    /// Without `refs/heads/`; `None` when detached.
    pub branch: Option<String>,
    /// `None` on an unborn branch.
    pub commit: Option<Oid>,
}

impl Repo {
    pub fn head(&self) -> Result<Head> {
        let name = self.symbolic_ref("HEAD")?;
        let commit = match &name {
            _ if self.is_reftable => self
                .git(["rev-parse", "-q", "--verify", "HEAD"])
                .find()?
                .and_then(|id| id.parse().ok()),
            // A name that is not UTF-8 cannot be looked up as text.
            Some(name) if !name.contains(char::REPLACEMENT_CHARACTER) => self.resolve(name)?,
            _ => self.gix.head().reading("HEAD")?.id().map(|id| Oid(id.detach())),
        };
        let branch = name.map(|name| name.strip_prefix("refs/heads/").unwrap_or(&name).to_owned());
        Ok(Head { branch, commit })
    }

    /// The checked-out branch, for a caller that will name it to git. A name that is not UTF-8 is an error.
    pub fn movable_branch(&self) -> Result<Option<String>> {
        match self.head()?.branch {
            Some(name) if name.contains(char::REPLACEMENT_CHARACTER) => Err(Error::BranchName { name }),
            branch => Ok(branch),
        }
    }

    /// [`Repo::movable_branch`], for a caller that must have one in order `to` do something.
    pub fn branch_to(&self, to: &'static str) -> Result<String> {
        self.movable_branch()?.ok_or_else(|| self.detached(to))
    }

    pub fn detached(&self, to: &'static str) -> Error {
        let root = self.root().to_owned();
        Error::Detached { root, to }
    }

    /// The ref that a symbolic ref names.
    pub fn symbolic_ref(&self, name: &str) -> Result<Option<String>> {
        if self.is_reftable {
            return self.git(["symbolic-ref", "-q", name]).find();
        }
        let found = self.gix.refs.try_find_loose(name).reading(name)?;
        Ok(found.and_then(|found| found.target.try_name().map(|target| target.as_bstr().to_string())))
    }

    /// The object that a ref names, through one symbolic ref if need be.
    pub fn resolve(&self, name: &str) -> Result<Option<Oid>> {
        match self.read_ref(name)? {
            Some(id) if id.0.is_null() => self
                .symbolic_ref(name)?
                .map_or(Ok(None), |target| self.read_ref(&target)),
            found => Ok(found),
        }
    }

    /// The id and mode of the file at `path` in a commit.
    pub(super) fn blob_at(&self, commit: Oid, path: &str) -> Result<Option<(Oid, u16)>> {
        let what = || format!("{path} in commit {}", commit.short());
        let tree = self
            .gix
            .find_commit(commit.0)
            .and_then(|commit| commit.tree())
            .reading(what())?;
        let entry = tree.lookup_entry(path.split('/').map(str::as_bytes)).reading(what())?;
        Ok(entry
            .filter(|entry| entry.mode().is_blob())
            .map(|entry| (Oid(entry.object_id()), entry.mode().value())))
    }

    /// A file's bytes in a commit, as stored; `None` if it is not there or is above `most` bytes.
    pub fn file_at(&self, commit: Oid, path: &str, most: u64) -> Result<Option<Vec<u8>>> {
        self.blob_at(commit, path)?
            .map_or(Ok(None), |(id, _)| self.blob(id, most))
    }

    /// [`Repo::file_at`] as text. It is empty where that gives `None`.
    pub fn text_at(&self, commit: Oid, path: &str, most: u64) -> Result<String> {
        Ok(text::from_bytes(&self.file_at(commit, path, most)?.unwrap_or_default()).into_owned())
    }

    pub fn blob(&self, id: Oid, most: u64) -> Result<Option<Vec<u8>>> {
        match self.gix.try_find_header(id.0).reading(id)? {
            Some(header) if header.size() > most => Ok(None),
            Some(_) => Ok(Some(self.gix.find_object(id.0).reading(id)?.detach().data)),
            // A partial clone has git fetch it.
            None => self.git(["cat-file", "blob", &id.to_string()]).bytes().map(Some),
        }
    }

    /// Whether both `bytes`, read from the worktree, and the index entry for `path` are what `commit` serves.
    pub fn is_committed(&self, commit: Option<Oid>, path: &str, bytes: &[u8]) -> Result<bool> {
        let Some((served, _)) = commit.map_or(Ok(None), |commit| self.blob_at(commit, path))? else {
            return Ok(false);
        };
        let is_served =
            |bytes: &[u8]| gix::objs::compute_hash(served.0.kind(), Kind::Blob, bytes).is_ok_and(|id| id == served.0);
        let is_same = is_served(bytes);
        if is_same && self.peek_index(path) == Some(served) {
            return Ok(true);
        }
        let index = self.gix.index_or_empty().reading("the index")?;
        let is_staged = match index
            .entry_range(path.into())
            .and_then(|range| index.entries().get(range))
        {
            Some([entry]) => {
                entry.id == served.0
                    && entry.stage() == Stage::Unconflicted
                    && !entry.flags.contains(Flags::INTENT_TO_ADD)
            }
            Some(_) => false,
            // A sparse index stands for a whole folder with one entry.
            None => index
                .entries()
                .iter()
                .any(|entry| entry.mode.is_sparse() && path.as_bytes().starts_with(entry.path(&index))),
        };
        if !is_staged || is_same {
            return Ok(is_staged);
        }
        let (mut filters, _) = self.gix.filter_pipeline(None).reading("the attributes")?;
        Ok(
            match filters.convert_to_git(bytes, Path::new(path), &index).reading(path)? {
                ToGitOutcome::Unchanged(_) => false,
                ToGitOutcome::Buffer(stored) => is_served(stored),
                ToGitOutcome::Process(mut stream) => {
                    let mut stored = Vec::new();
                    std::io::Read::read_to_end(&mut stream, &mut stored).is_ok() && is_served(&stored)
                }
            },
        )
    }

    /// Whether `ancestor` is `commit` or in its history. A commit that this clone lacks is in none.
    pub fn contains(&self, commit: Oid, ancestor: Oid) -> bool {
        commit == ancestor
            || (ancestor.0.kind() == commit.0.kind()
                && self.is_commit(ancestor)
                && self.gix.is_ancestor(ancestor.0, commit.0).unwrap_or(false))
    }

    /// Whether `newer` descends from `older` by a short line of first parents that all have the same file at `path`.
    /// False if that cannot be shown.
    pub fn is_unchanged_since(&self, older: Oid, newer: Oid, path: &str) -> bool {
        const MOST_COMMITS: usize = 500;
        let Ok(first) = self.blob_at(older, path) else {
            return false;
        };
        let parent = |id: &Oid| Some(Oid(self.gix.find_commit(id.0).ok()?.parent_ids().next()?.detach()));
        std::iter::successors(Some(newer), parent)
            .take(MOST_COMMITS)
            .take_while(|&id| self.blob_at(id, path).is_ok_and(|blob| blob == first))
            .any(|id| id == older)
    }

    /// The paths in the index that `is_wanted`.
    pub fn tracked(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let index = self.gix.index_or_empty().reading("the index")?;
        let paths = index
            .entries()
            .iter()
            .filter_map(|entry| entry.path(&index).to_str().ok());
        Ok(paths.filter(|path| is_wanted(path)).map(str::to_owned).collect())
    }

    /// The paths that differ from HEAD or are untracked, as `git status` sees them.
    pub fn uncommitted_files(&self) -> Result<Vec<String>> {
        let status = [
            "--no-optional-locks",
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=all",
        ];
        Ok(self
            .git(status)
            .run()?
            .split('\0')
            .filter_map(|line| line.get(3..))
            .map(str::to_owned)
            .collect())
    }
}
