//! Commits that carry a message and nothing else.

use std::fmt;

use gix::objs::{CommitRefIter, Kind, Write as _, commit::ref_iter::Token};

use super::error::Doing;
use super::{Oid, Repo, Result};
use crate::time::Stamp;
use crate::{fault, fs};

/// Fixed, so that a machine with no `user.name` can write, and no address is published.
const AUTHOR: &str = "git shadow <shadow@localhost>";
/// Room for a commit's headers beside the longest message that a caller allows.
const HEADER_BYTES: usize = 1024;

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
    TooLarge,
    Foreign,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Missing => "its commit is missing or damaged",
            Self::TooLarge => "it is too large",
            Self::Foreign => "it is not a text commit over the empty tree with at most one parent",
        })
    }
}

impl Repo {
    /// The commit at `id`, which may come from anyone. One above `most` bytes is not even inflated.
    pub fn read_entry(&self, id: Oid, most: usize) -> Entry {
        let flawed = |flaw| Entry { parent: None, message: Err(flaw) };
        match self.gix.try_find_header(id.0) {
            Ok(Some(header)) if header.kind() != Kind::Commit => return flawed(Flaw::Foreign),
            Ok(Some(header)) if header.size() > (most + HEADER_BYTES) as u64 => return flawed(Flaw::TooLarge),
            Ok(Some(_)) => {}
            Ok(None) | Err(_) => return flawed(Flaw::Missing),
        }
        let Ok(object) = self.gix.find_object(id.0) else { return flawed(Flaw::Missing) };
        let (mut entry, mut is_plain) = (flawed(Flaw::Foreign), true);
        for token in CommitRefIter::from_bytes(&object.data, self.gix.object_hash()).map_while(Result::ok) {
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

    pub fn is_commit(&self, id: Oid) -> bool {
        self.gix.try_find_header(id.0).is_ok_and(|header| header.is_some_and(|header| header.kind() == Kind::Commit))
    }

    /// Writes a commit over the empty tree, durably. The same arguments always give the same id.
    pub fn write_entry(&self, parent: Option<Oid>, time: Stamp, message: &str) -> Result<Oid> {
        // Git imagines the empty tree, but `git fsck` and a push want it to be there.
        let tree = self.write_durably(Kind::Tree, b"")?;
        let parent = parent.map(|parent| format!("parent {parent}\n")).unwrap_or_default();
        let who = format!("{AUTHOR} {} +0000", time.unix());
        let commit = format!("tree {tree}\n{parent}author {who}\ncommitter {who}\n\n{message}");
        let id = self.write_durably(Kind::Commit, commit.as_bytes())?;
        fault::point("object-written");
        Ok(id)
    }

    /// gix never syncs what it writes, and a ref that outlives its object breaks the repository.
    pub(super) fn write_durably(&self, kind: Kind, bytes: &[u8]) -> Result<Oid> {
        let hash = self.gix.object_hash();
        let id = gix::objs::compute_hash(hash, kind, bytes).writing("an object")?;
        let path = gix::odb::loose::Store::at(self.gix.objects.store_ref().path(), hash).object_path(&id);
        if bytes.is_empty() && path.metadata().is_ok_and(|file| file.len() > 0) {
            return Ok(Oid(id));
        }
        let folder = path.parent().unwrap_or(&path);
        let write = || {
            self.make_folder(folder).writing(folder.display())?;
            self.gix.objects.write_buf(kind, bytes).writing(path.display())?;
            std::fs::File::open(&path).and_then(|file| file.sync_all()).writing(path.display())
        };
        // `git gc` removes empty object folders at any moment.
        write().or_else(|_| write()).or_else(|_| write())?;
        fs::sync_folder(folder);
        Ok(Oid(id))
    }
}
