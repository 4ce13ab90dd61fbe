//! Publishes what the remote lacks: unconfirmed records, and journals that it lost.

use super::chain::Relation;
use super::exchange::{Move, News, Sent, keep};
use super::names::BOARD;
use super::writer::ROUNDS;
use super::{Error, Journal, JournalId, Result, SyncProblem, Writer};
use crate::board::claim::{Decided, Record, Refusal};
use crate::git::{self, RefLock, Remote};

impl Writer<'_> {
    /// Replays a journal's unconfirmed records on the remote's tip. Gives how many were confirmed, and those that lost.
    pub(super) fn publish(&self, remote: &Remote, journal_id: JournalId) -> Result<(usize, Vec<SyncProblem>)> {
        let mut problems = Vec::new();
        for round in 0..ROUNDS {
            let journal = self.board.journal(journal_id)?;
            if !journal.lost.is_empty() {
                if !self.refresh(journal_id.key)?
                    && self.give_up(&self.board.repo.lock_refs()?, &journal, &journal.unconfirmed)?
                {
                    problems.extend(journal.lost.iter().map(|lost| SyncProblem::lost(lost, &journal.state)));
                }
                continue;
            }
            let (Some(main), Some(last)) = (self.replayed(&journal)?, journal.unconfirmed.last()) else {
                return self.follow(journal_id).map(|()| (0, problems));
            };
            match self.unless_stale(journal_id, self.lanes_move(journal_id, &confirmed(last))) {
                Ok(None) => {}
                Ok(Some(lanes)) if self.send(remote, main, lanes)? == Sent::Won => {
                    return Ok((journal.unconfirmed.len(), problems));
                }
                Ok(Some(_)) => git::pause(round.min(4)),
                Err(Error::Refused { source }) if matches!(*source, Refusal::Overlap { .. }) => {
                    let id = |record: &Record| record.claim().map(|claim| claim.id);
                    let others: Vec<_> = journal
                        .unconfirmed
                        .iter()
                        .filter(|record| id(record) != id(last))
                        .cloned()
                        .collect();
                    if self.give_up(&self.board.repo.lock_refs()?, &journal, &others)? {
                        problems.push(SyncProblem::crowded_out(last, &source));
                    }
                }
                Err(error) => return Err(error),
            }
        }
        Err(Error::Contended { slot: journal_id.slot })
    }

    /// The move that confirms a journal's records. Nonces and times are kept, so doing it twice gives one commit.
    pub(super) fn replayed(&self, journal: &Journal) -> Result<Option<Move>> {
        let records: Vec<_> = journal.unconfirmed.iter().map(confirmed).collect();
        let new = self
            .store_all(journal.parent(self.board.repo), &records)?
            .filter(|_| !records.is_empty());
        Ok(new.map(|new| Move {
            journal_id: journal.journal_id,
            old: journal.lease(),
            new,
        }))
    }

    /// Keeps our side under `lost/`, and leaves the remote's journal with `survivors` on top. False if it moved meanwhile.
    pub(super) fn give_up(&self, lock: &RefLock<'_>, journal: &Journal, survivors: &[Record]) -> Result<bool> {
        let name = journal.journal_id.under(BOARD);
        if self.board.repo.read_ref(&name)? != journal.own {
            return Ok(false);
        }
        keep(lock, journal)?;
        let base = journal
            .base
            .filter(|_| journal.confirmed.record().is_some() || !survivors.is_empty());
        match self.store_all(base, survivors)? {
            Some(tip) => Ok(lock.swap(&name, journal.own, tip)?),
            None => Ok(lock.delete(&name).map(|()| true)?),
        }
    }

    /// Puts a journal back at the remote, by creating or fast-forwarding only. `Some` if ours had to give way.
    pub(super) fn restore(&self, remote: &Remote, journal_id: JournalId) -> Result<Option<SyncProblem>> {
        for _ in 0..ROUNDS {
            let journal = self.board.journal(journal_id)?;
            let (Some(main), Some(record)) = (restoring(&journal), journal.confirmed.record()) else {
                return self.advance(&self.board.repo.lock_refs()?, journal_id, News::FirstHand);
            };
            match self.lanes_move(journal_id, record) {
                Ok(lanes) if self.send(remote, main, lanes)? == Sent::Won => return Ok(None),
                Ok(_) => {}
                Err(Error::Refused { source }) if matches!(*source, Refusal::Overlap { .. }) => {
                    let remote_side = Journal {
                        base: journal.seen,
                        ..journal.clone()
                    };
                    self.give_up(&self.board.repo.lock_refs()?, &remote_side, &[])?;
                    return Ok(Some(SyncProblem::crowded_out(record, &source)));
                }
                Err(error) => return Err(error),
            }
        }
        Err(Error::Contended { slot: journal_id.slot })
    }
}

/// The move that brings the remote up to the confirmed part of our journal, if it lacks that.
pub(super) fn restoring(journal: &Journal) -> Option<Move> {
    let new = journal
        .base
        .filter(|_| journal.relation == Relation::Behind && journal.confirmed.record().is_some())?;
    Some(Move {
        journal_id: journal.journal_id,
        old: journal.seen,
        new,
    })
}

fn confirmed(record: &Record) -> Record {
    let mut record = record.clone();
    record.mark.decided = Decided::Remote;
    record
}
