//! Writes that this clone decides, under its lock: with no remote, or offline.

use super::attempt::Attempt;
use super::lanes::Sight;
use super::names::BOARD;
use super::writer::ROUNDS;
use super::{Error, JournalId, LOCAL_MARKER, OFFLINE_MARKER, Result, Writer};
use crate::base::fs;
use crate::board::claim::{self, Action, Decided, Mark, Record};

impl Writer<'_> {
    pub(super) fn write_here(&self, journal_id: JournalId, action: &Action, mut mark: Mark) -> Result<Record> {
        let board = self.board;
        let repo = board.repo;
        // An unanswered push of this same command may yet land. This write takes its nonce, so a sync sees them as one.
        let is_ours = |record: &Record| record.mark.decided == Decided::Remote && action.can_reuse(record);
        let attempt = match mark.decided {
            Decided::Offline => Attempt::dead(board, Some(journal_id.key), is_ours)?.pop(),
            Decided::Local | Decided::Remote => None,
        };
        if let Some(attempt) = &attempt {
            mark = Mark {
                decided: mark.decided,
                ..attempt.record.mark.clone()
            };
        }
        let lock = repo.lock_refs()?;
        for _ in 0..ROUNDS {
            let journal = board.journal(journal_id)?;
            if !journal.lost.is_empty() {
                self.give_up(&lock, &journal, &journal.unconfirmed)?;
                journal.lost.iter().for_each(|lost| {
                    self.context
                        .warn(super::SyncProblem::lost(lost, &journal.state).message)
                });
                continue;
            }
            let record = claim::decide(&journal.state, action, mark.clone())?;
            let begins = record.begins_a_claim();
            let lanes = if begins {
                board.lanes_for(journal_id, &record, Sight::Own)?
            } else {
                None
            };
            let marker = if mark.decided == Decided::Local {
                LOCAL_MARKER
            } else {
                OFFLINE_MARKER
            };
            if !board.has_marker(marker) {
                fs::replace(&repo.sidecar(marker), b"")?;
            }
            let parent = if journal.is_waiting() {
                journal.own
            } else {
                journal.parent(repo)
            };
            let commit = self.store(parent, &record)?;
            // `lanes` moves first: an entry whose claim never began does no harm, and the reverse would.
            if let Some((lanes, listing)) = lanes.filter(|_| mark.decided == Decided::Local)
                && !lock.swap(
                    &lanes.journal_id.under(BOARD),
                    lanes.own,
                    self.store(lanes.parent(repo), &listing)?,
                )?
            {
                continue;
            }
            if lock.swap(&journal_id.under(BOARD), journal.own, commit)? {
                drop(lock);
                attempt.map(|attempt| attempt.end(repo)).transpose()?;
                self.suggest_init();
                return Ok(record);
            }
        }
        Err(Error::Contended { slot: journal_id.slot })
    }
}
