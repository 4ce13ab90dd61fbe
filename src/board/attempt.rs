//! A write on its way to the remote. Readers never take one for a claim.
//!
//! Its ref keeps the commit, and a locked file is its token: the lock says that its process lives, and
//! whoever removes the file reports the result. A ref alone will not do, since `git pack-refs` can bring
//! back one that is just being deleted.

use std::path::PathBuf;

use super::names::ATTEMPTS;
use super::{Board, JournalId, Result};
use crate::base::id::{Nonce, PlanKey};
use crate::base::{fault, fs};
use crate::board::claim::{Record, State};
use crate::git::{Oid, Repo};

const TOKENS: &str = "attempts";

#[derive(Debug)]
pub struct Attempt {
    pub journal_id: JournalId,
    pub commit: Oid,
    pub record: Record,
    token: fs::Lock,
}

fn ref_name(journal_id: JournalId, nonce: Nonce) -> String {
    format!("{}-{nonce}", journal_id.under(ATTEMPTS))
}

fn token_path(repo: &Repo, journal_id: JournalId, nonce: Nonce) -> PathBuf {
    repo.sidecar(TOKENS)
        .join(format!("{}-{}-{nonce}", journal_id.key, journal_id.slot.name()))
}

/// The attempt that a token's name, or a ref's name below the prefix, stands for.
fn parse(name: &str) -> Option<(JournalId, Nonce)> {
    let (journal_id, nonce) = name.rsplit_once('-')?;
    Some((journal_id.replacen('-', "/", 1).parse().ok()?, nonce.parse().ok()?))
}

impl Attempt {
    pub fn begin(repo: &Repo, journal_id: JournalId, commit: Oid, record: &Record) -> Result<Self> {
        let lock = repo.lock_refs()?;
        let path = token_path(repo, journal_id, record.mark.nonce);
        let _ = repo.make_folder(&repo.sidecar(TOKENS));
        let token = fs::Lock::wait(repo.context(), &path)?;
        if let Err(error) = lock.set(&ref_name(journal_id, record.mark.nonce), commit) {
            let _ = token.remove();
            return Err(error.into());
        }
        Ok(Self {
            journal_id,
            commit,
            record: record.clone(),
            token,
        })
    }

    /// Takes over the attempts that `is_wanted` and whose processes are gone, oldest first.
    pub fn dead(board: &Board<'_>, key: Option<PlanKey>, is_wanted: impl Fn(&Record) -> bool) -> Result<Vec<Self>> {
        let mut dead = Vec::new();
        for (journal_id, commit, record) in board
            .attempts(key)?
            .into_iter()
            .filter(|(_, _, record)| is_wanted(record))
        {
            let token = fs::Lock::inherit(&token_path(board.repo, journal_id, record.mark.nonce));
            dead.extend(token.map(|token| Self {
                journal_id,
                commit,
                record,
                token,
            }));
        }
        dead.sort_by_key(|attempt| attempt.record.mark.time);
        Ok(dead)
    }

    pub fn end(self, repo: &Repo) -> Result<()> {
        self.token.remove()?;
        fault::point("attempt-ended");
        // The result stands whatever happens to the ref, which `sweep` would remove.
        let _ = repo
            .lock_refs()
            .and_then(|lock| lock.delete(&ref_name(self.journal_id, self.record.mark.nonce)));
        Ok(())
    }

    /// Removes the halves that kills left: refs with no token, and tokens with no readable ref.
    pub fn sweep(board: &Board<'_>) -> Result<()> {
        let repo = board.repo;
        let lock = repo.lock_refs()?;
        let whole: Vec<_> = board
            .attempts(None)?
            .iter()
            .map(|(journal_id, _, record)| (*journal_id, record.mark.nonce))
            .collect();
        let refs = repo.list_refs(ATTEMPTS)?;
        for (journal_id, nonce) in refs.keys().filter_map(|name| parse(name)).chain(tokens(repo)?) {
            if !whole.contains(&(journal_id, nonce)) {
                fs::remove(&token_path(repo, journal_id, nonce))?;
                lock.delete(&ref_name(journal_id, nonce))?;
            }
        }
        Ok(())
    }
}

fn tokens(repo: &Repo) -> Result<Vec<(JournalId, Nonce)>> {
    let path = repo.sidecar(TOKENS);
    let entries = std::fs::read_dir(&path).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    match entries {
        Ok(entries) => Ok(entries
            .iter()
            .filter_map(|entry| parse(entry.file_name().to_str()?))
            .collect()),
        Err(error) if fs::is_absent(&error) => Ok(Vec::new()),
        Err(source) => Err(fs::Error::Read { path, source }.into()),
    }
}

impl Board<'_> {
    /// The writes that are on their way, or whose fate is not known.
    pub fn unsettled(&self, key: Option<PlanKey>) -> Result<Vec<Record>> {
        Ok(self.attempts(key)?.into_iter().map(|(_, _, record)| record).collect())
    }

    fn attempts(&self, key: Option<PlanKey>) -> Result<Vec<(JournalId, Oid, Record)>> {
        let mut found = Vec::new();
        for (journal_id, nonce) in tokens(self.repo)? {
            if key.is_some_and(|key| key != journal_id.key) {
                continue;
            }
            let commit = self.repo.read_ref(&ref_name(journal_id, nonce))?;
            if let Some((commit, State::At(record))) = self.chain(journal_id, commit).states().next() {
                found.push((journal_id, commit, record));
            }
        }
        Ok(found)
    }
}
