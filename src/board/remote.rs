//! Writes that the remote decides.

use super::attempt::Attempt;
use super::exchange::{Move, Sent};
use super::writer::ROUNDS;
use super::{Error, Journal, JournalId, Result, Writer};
use crate::base::id::{Nonce, PlanKey, PlanPath, RowId, Seat};
use crate::base::time::Stamp;
use crate::board::claim::{self, Action, Mark, Record};
use crate::git::{self, Oid, Remote, Update};

/// A record that follows what the remote was last seen to hold, and the moves that would publish it.
pub(super) struct Decision {
    pub record: Record,
    pub main: Move,
    lanes: Option<Move>,
}

/// A completion for the caller to push, together with the work itself.
#[derive(Debug)]
pub struct Prepared {
    pub update: Update,
    moved: Move,
}

impl Writer<'_> {
    pub(super) fn write_at(
        &self,
        remote: &Remote,
        journal_id: JournalId,
        action: &Action,
        mark: &Mark,
    ) -> Result<Record> {
        let is_ours = |record: &Record| record.slot() == journal_id.slot && record.actor() == action.seat();
        let mut won = None;
        for attempt in Attempt::dead(self.board, Some(journal_id.key), is_ours)? {
            won = self.settle(remote, attempt)?.filter(|record| action.can_reuse(record));
        }
        if let Some(record) = won
            && self.still_stands(journal_id, &record)?
        {
            return Ok(record);
        }
        for round in 0..ROUNDS {
            let Some(Decision { record, main, lanes }) = self.decide_at(remote, journal_id, action, mark)? else {
                continue;
            };
            let attempt = Attempt::begin(self.board.repo, journal_id, main.new, &record)?;
            let sent = self.send(remote, main, lanes);
            if self.close(attempt, sent)? == Sent::Overtaken {
                git::pause(round.min(4));
            } else if self.still_stands(journal_id, &record)? {
                return Ok(record);
            } else {
                // It landed, and was ended by another seat before we heard so.
                let row = record.claim().map(|claim| (claim.row, &claim.seat));
                let state = self.board.journal(journal_id)?.state;
                row.map(|(row, seat)| state.owned_by(row, seat).map(drop)).transpose()?;
            }
        }
        Err(Error::Contended { slot: journal_id.slot })
    }

    /// `None` if it first had to publish or fetch something, and must be asked again.
    pub(super) fn decide_at(
        &self,
        remote: &Remote,
        journal_id: JournalId,
        action: &Action,
        mark: &Mark,
    ) -> Result<Option<Decision>> {
        self.follow(journal_id)?;
        let journal = self.board.journal(journal_id)?;
        if journal.is_waiting() {
            let (_, problems) = self.publish(remote, journal_id)?;
            problems
                .iter()
                .for_each(|problem| self.context.warn(problem.message.as_str()));
            return Ok(None);
        }
        let mark = Mark {
            nonce: Nonce::ordered(self.context.system_time()),
            ..mark.clone()
        };
        let decided = claim::decide(&journal.state, action, mark).map_err(Error::from);
        let decided = decided.and_then(|record| Ok((self.lanes_to_begin(journal_id, &record)?, record)));
        let Some((lanes, record)) = self.unless_stale(journal_id, decided)? else {
            return Ok(None);
        };
        let main = Move {
            journal_id,
            old: journal.lease(),
            new: self.store(journal.parent(self.board.repo), &record)?,
        };
        Ok(Some(Decision { record, main, lanes }))
    }

    /// Decides a completion and stores its commit, but moves no ref. After a push that was accepted, call
    /// [`Writer::confirm`]. After any other, fetch and prepare again.
    pub fn prepare(
        &self,
        remote: &Remote,
        plan: &PlanPath,
        accept: claim::action::Accept,
        time: Stamp,
    ) -> Result<Prepared> {
        let journal_id = JournalId::of_row(plan.key(), accept.row);
        self.settle_for(journal_id, &accept.seat)?;
        self.locate(remote)?;
        self.gather(remote)?;
        let action = Action::Accept(accept);
        for _ in 0..ROUNDS {
            if let Some(Decision { main, .. }) = self.decide_at(remote, journal_id, &action, &self.mark(plan, time))? {
                return Ok(Prepared {
                    update: main.under(&self.prefix(remote)?),
                    moved: main,
                });
            }
        }
        Err(Error::Contended { slot: journal_id.slot })
    }

    /// Moves our refs to what the remote has accepted.
    pub fn confirm(&self, pushed: &[Prepared]) -> Result<()> {
        pushed.iter().try_for_each(|prepared| self.take_in(prepared.moved))
    }

    /// The rows that `seat` was claiming when it got no answer. Throwing one again settles it.
    pub fn unsettled_throws(&self, key: PlanKey, seat: &Seat) -> Result<Vec<RowId>> {
        let is_ours = |record: &Record| record.begins_a_claim() && record.actor() == Some(seat);
        Ok(Attempt::dead(self.board, Some(key), is_ours)?
            .iter()
            .filter_map(|attempt| attempt.journal_id.row())
            .collect())
    }

    /// Settles this seat's dead attempts on a row, so that what is read next is the truth.
    pub fn settle_for(&self, journal_id: JournalId, seat: &Seat) -> Result<()> {
        let Some(remote) = self.remote() else { return Ok(()) };
        let is_ours = |record: &Record| record.slot() == journal_id.slot && record.actor() == Some(seat);
        Attempt::dead(self.board, Some(journal_id.key), is_ours)?
            .into_iter()
            .try_for_each(|dead| self.settle(remote, dead).map(drop))
    }

    /// A refusal that rests on what was last seen is not given before one fetch: `None` says decide again.
    pub fn unless_stale<T>(&self, journal_id: JournalId, decided: Result<T>) -> Result<Option<T>> {
        match decided {
            Err(Error::Refused { source: refusal }) => match self.refresh(journal_id.key) {
                Ok(true) => Ok(None),
                Ok(false) => Err(Error::Refused { source: refusal }),
                Err(Error::NoAnswer { remote, why, .. }) => Err(Error::Unverified { refusal, remote, why }),
                Err(error) => Err(error),
            },
            decided => decided.map(Some),
        }
    }

    fn lanes_to_begin(&self, journal_id: JournalId, record: &Record) -> Result<Option<Move>> {
        if record.begins_a_claim() {
            self.lanes_move(journal_id, record)
        } else {
            Ok(None)
        }
    }

    /// Whether a record that landed is still true. Only a held claim can stop being so.
    pub(super) fn still_stands(&self, journal_id: JournalId, record: &Record) -> Result<bool> {
        let Some(ours) = record.claim().filter(|claim| claim.expires().is_some()) else {
            return Ok(true);
        };
        let journal = self.board.journal(journal_id)?;
        Ok(journal.state.held().is_some_and(|held| held.id == ours.id))
    }

    /// Ends the attempt, unless its push may still land or has landed unrecorded.
    fn close(&self, attempt: Attempt, sent: Result<Sent>) -> Result<Sent> {
        if matches!(
            sent,
            Ok(_)
                | Err(Error::Rejected { .. } | Error::NoAtomic { .. } | Error::Vanished { .. } | Error::Refused { .. })
        ) {
            attempt.end(self.board.repo)?;
        }
        sent
    }

    /// Pushes a dead attempt's commit again. Gives its record if it won, now or before.
    pub(super) fn settle(&self, remote: &Remote, attempt: Attempt) -> Result<Option<Record>> {
        let record = attempt.record.clone();
        let sent = self.send_again(remote, attempt.journal_id, attempt.commit, &record);
        match self.close(attempt, sent) {
            Ok(Sent::Won) => Ok(Some(record)),
            Ok(Sent::Overtaken) | Err(Error::Refused { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn send_again(&self, remote: &Remote, journal_id: JournalId, commit: Oid, record: &Record) -> Result<Sent> {
        let repo = self.board.repo;
        let parent = self.board.chain(journal_id, Some(commit)).parent();
        let has_landed = |journal: &Journal| {
            let mut newer = self.board.chain(journal_id, journal.base).records_above(parent);
            newer.any(|landed| landed.mark.nonce == record.mark.nonce)
        };
        for _ in 0..ROUNDS {
            let journal = self.board.journal(journal_id)?;
            if has_landed(&journal) {
                return self.follow(journal_id).map(|()| Sent::Won);
            }
            if journal.parent(repo) != parent {
                return Ok(Sent::Overtaken);
            }
            let Some(lanes) = self.unless_stale(journal_id, self.lanes_to_begin(journal_id, record))? else {
                continue;
            };
            if self.send(
                remote,
                Move {
                    journal_id,
                    old: journal.lease(),
                    new: commit,
                },
                lanes,
            )? == Sent::Won
            {
                return Ok(Sent::Won);
            }
        }
        Err(Error::Contended { slot: journal_id.slot })
    }
}
