//! Commits that carry a message and nothing else.

use std::fmt;
use std::fs::File;
use std::path::Path;

use gix::objs::{CommitRefIter, Kind, Write as _, commit::ref_iter::Token};

use super::error::Doing;
use super::fast::{SmallCommits, loose_path};
use super::{Oid, Repo, Result};
use crate::base::time::Stamp;
use crate::base::{fault, fs, parallel};

/// Fixed, so that a machine with no `user.name` can write, and no address is published.
pub(super) const AUTHOR: &str = "git shadow <shadow@localhost>";
/// Room for a commit's headers beside the longest message that a caller allows.
const HEADER_BYTES: usize = 1024;
/// Fewer commits than this are read sooner than a thread starts.
const LEAST_FOR_A_THREAD: usize = 512;

/// One commit of a journal.
#[derive(Clone, Debug)]
pub struct Entry {
    pub parent: Option<Oid>,
    pub message: Result<String, Flaw>,
}

/// Why an object is not a journal's commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    Missing,
    /// Reading it failed.
    Damaged,
    TooLarge,
    Foreign,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Missing | Self::Damaged => "its commit is missing or damaged",
            Self::TooLarge => "it is too large",
            Self::Foreign => "it is not a text commit over the empty tree with at most one parent",
        })
    }
}

fn flawed(flaw: Flaw) -> Entry {
    Entry {
        parent: None,
        message: Err(flaw),
    }
}

fn entry_of(id: Oid, commit: &[u8]) -> Entry {
    let (mut entry, mut is_plain) = (flawed(Flaw::Foreign), true);
    for token in CommitRefIter::from_bytes(commit, id.0.kind()).map_while(Result::ok) {
        match token {
            Token::Tree { id } => is_plain &= id.is_empty_tree(),
            Token::Parent { id } if entry.parent.is_none() => entry.parent = Some(Oid(id)),
            Token::Parent { .. } => is_plain = false,
            Token::Message(text) if is_plain => {
                entry.message = String::from_utf8(text.to_vec()).map_err(|_| Flaw::Foreign);
            }
            _ => {}
        }
    }
    entry
}

impl Repo {
    /// The commit at `id`, which may come from anyone. One above `most` bytes is not even inflated.
    pub fn read_entry(&self, id: Oid, most: usize) -> Entry {
        if let Some(entry) = self
            .small
            .with(self.objects_folder(), id, |commit| entry_of(id, commit))
        {
            return entry;
        }
        match self.gix.try_find_header(id.0) {
            Ok(Some(header)) if header.kind() != Kind::Commit => flawed(Flaw::Foreign),
            Ok(Some(header)) if header.size() > (most + HEADER_BYTES) as u64 => flawed(Flaw::TooLarge),
            Ok(Some(_)) => self
                .gix
                .find_object(id.0)
                .map_or(flawed(Flaw::Damaged), |found| entry_of(id, &found.data)),
            Ok(None) => flawed(Flaw::Missing),
            Err(_) => flawed(Flaw::Damaged),
        }
    }

    /// Whether each has a message that passes `test`. Inflating is most of the cost, so threads share it.
    pub fn test_entries(&self, ids: &[Oid], most: usize, test: fn(&str) -> bool) -> Vec<bool> {
        let objects = self.objects_folder();
        let passes = |entry: Entry| entry.message.is_ok_and(|message| test(&message));
        let answers = parallel::shares(ids, LEAST_FOR_A_THREAD, &|share| {
            let small = SmallCommits::default();
            share
                .iter()
                .map(|&id| small.with(objects, id, |commit| passes(entry_of(id, commit))))
                .collect()
        });
        let settle = |(answer, &id): (Option<bool>, _)| answer.unwrap_or_else(|| passes(self.read_entry(id, most)));
        answers.into_iter().zip(ids).map(settle).collect()
    }

    pub(super) fn objects_folder(&self) -> &Path {
        self.gix.objects.store_ref().path()
    }

    pub fn is_commit(&self, id: Oid) -> bool {
        self.gix
            .try_find_header(id.0)
            .is_ok_and(|header| header.is_some_and(|header| header.kind() == Kind::Commit))
    }

    /// Whether the board's commits are made with the user's name and address: `shadow.identity` is `user`.
    pub fn board_has_user_identity(&self) -> bool {
        self.signs_board()
            || self
                .config("shadow.identity")
                .is_some_and(|who| who.eq_ignore_ascii_case("user"))
    }

    /// Whether the board's commits are signed with the user's key: `shadow.sign`.
    pub fn signs_board(&self) -> bool {
        self.config_flag("shadow.sign")
    }

    /// Writes a commit over the empty tree, durably. Unless it is signed, the same arguments always give the same id.
    pub fn write_entry(&self, parent: Option<Oid>, time: Stamp, message: &str) -> Result<Oid> {
        // Git imagines the empty tree, but `git fsck` and a push want it to be there.
        let tree = self.write_durably(Kind::Tree, b"")?;
        if self.board_has_user_identity() {
            return self.write_entry_as_user(tree, parent, time, message);
        }
        let parent = parent.map(|parent| format!("parent {parent}\n")).unwrap_or_default();
        let who = format!("{AUTHOR} {} +0000", time.unix());
        let commit = format!("tree {tree}\n{parent}author {who}\ncommitter {who}\n\n{message}");
        let id = self.write_durably(Kind::Commit, commit.as_bytes())?;
        fault::point("object-written");
        Ok(id)
    }

    fn write_entry_as_user(&self, tree: Oid, parent: Option<Oid>, time: Stamp, message: &str) -> Result<Oid> {
        let date = format!("@{} +0000", time.unix());
        let commit = self
            .git([
                "-c",
                "core.fsync=loose-object",
                "-c",
                "i18n.commitEncoding=UTF-8",
                "commit-tree",
            ])
            .arg(if self.signs_board() {
                "--gpg-sign"
            } else {
                "--no-gpg-sign"
            })
            .args(parent.iter().flat_map(|parent| ["-p".to_owned(), parent.to_string()]))
            .arg(tree.to_string())
            .env("GIT_AUTHOR_DATE", &date)
            .env("GIT_COMMITTER_DATE", &date)
            .stdin(message);
        let commit = if self.signs_board() {
            commit.signing(self)
        } else {
            commit
        };
        commit.run()?.parse().writing("a commit")
    }

    /// gix never syncs what it writes, and a ref that outlives its object breaks the repository.
    pub(super) fn write_durably(&self, kind: Kind, bytes: &[u8]) -> Result<Oid> {
        let hash = self.gix.object_hash();
        let id = gix::objs::compute_hash(hash, kind, bytes).writing("an object")?;
        let path = loose_path(self.objects_folder(), Oid(id));
        if bytes.is_empty() && path.metadata().is_ok_and(|file| file.len() > 0) {
            return Ok(Oid(id));
        }
        let folder = path.parent().unwrap_or(&path);
        let write = || {
            self.make_folder(folder).writing(folder.display())?;
            self.gix.objects.write_buf(kind, bytes).writing(path.display())?;
            File::open(&path)
                .and_then(|file| file.sync_all())
                .writing(path.display())
        };
        // `git gc` removes empty object folders at any moment.
        write().or_else(|_| write()).or_else(|_| write())?;
        fs::sync_folder(folder);
        Ok(Oid(id))
    }
}
