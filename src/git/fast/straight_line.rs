//! Reads a history that has no merge, commit by commit. Starting `git log` costs as much as reading a hundred.

use crate::base::text;
use crate::base::time::Stamp;
use crate::git::history::Commit;
use crate::git::{Oid, Repo};

/// A longer line is left to git.
const MOST_COMMITS: usize = 200;

impl Repo {
    /// `None` unless this clone has the commit, and it has one parent.
    pub fn plain_commit(&self, id: Oid) -> Option<Commit> {
        let read = |bytes: &[u8]| {
            let commit = gix::objs::CommitRef::from_bytes(bytes, id.0.kind()).ok()?;
            let [parent] = commit.parents().collect::<Vec<_>>()[..] else {
                return None;
            };
            let committer = commit.committer().ok()?;
            Some(Commit {
                id,
                parent: Some(Oid(parent)),
                merged: Vec::new(),
                time: Stamp::from_unix(committer.seconds()),
                authored: Stamp::from_unix(commit.author().ok()?.seconds()),
                committer: text::from_bytes(committer.email).into_owned(),
                message: text::from_bytes(commit.message).trim().to_owned(),
            })
        };
        let small = self.small.with(self.objects_folder(), id, read);
        small.unwrap_or_else(|| read(&self.gix.find_commit(id.0).ok()?.data))
    }

    /// The commits from `tip` back to `below`, without that one. `None` unless a short line leads there.
    pub(in crate::git) fn straight_line(&self, below: Oid, mut tip: Oid, most: usize) -> Option<Vec<Commit>> {
        let mut line = Vec::new();
        while tip != below {
            if line.len() == most.min(MOST_COMMITS) {
                return None;
            }
            let commit = self.plain_commit(tip)?;
            tip = commit.parent?;
            line.push(commit);
        }
        Some(line)
    }
}
