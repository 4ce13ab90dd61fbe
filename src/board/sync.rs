//! Brings the whole board, of every plan, into agreement with the remote.

use serde::Serialize;

use super::attempt::Attempt;
use super::exchange::{Atomicity, Move, News};
use super::replay::restoring;
use super::{Error, Journal, LOCAL_MARKER, OFFLINE_MARKER, Result, SyncProblem, Writer};
use crate::base::fs;
use crate::board::claim::{Event, Slot, State};
use crate::git::{Pushed, Remote};

/// Journals in one push. Hosted servers count pushes, and a command line has a length.
const BATCH: usize = 100;

/// What a fetch, a push or both did.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Synced {
    /// Journals that had news.
    pub fetched: usize,
    /// Writes that the remote confirmed.
    pub published: usize,
    /// Journals that were put back.
    pub restored: usize,
    /// Records of ours that lost, and journals that the remote lost.
    pub problems: Vec<SyncProblem>,
}

/// What a fetch does about a journal that the remote has lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfVanished {
    Report,
    Restore,
}

/// What a push sends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Publish {
    Unconfirmed,
    /// Also the writes whose commands got no answer, or were killed.
    UnconfirmedAndAttempts,
}

impl Writer<'_> {
    /// Fetches every journal and fast-forwards ours.
    pub fn fetch_all(&self, if_vanished: IfVanished, done: &mut Synced) -> Result<()> {
        let Some(remote) = self.remote() else { return Ok(()) };
        let board = self.board;
        let repo = board.repo;
        // The fetch prunes, so what an earlier plain `git fetch` brought is taken in first.
        let known = board.list(None)?;
        for (&journal_id, _) in known
            .iter()
            .filter(|(_, tips)| tips.seen.is_some() && tips.own != tips.seen)
        {
            self.advance(&repo.lock_refs()?, journal_id, News::Old)?;
        }
        let before = board.list(None)?;
        self.fetch(remote, None, self.timeout())?;
        let mut vanished = Vec::new();
        for (journal_id, tips) in board.list(None)?.into_iter().filter(|(_, tips)| tips.own != tips.seen) {
            let earlier = before.get(&journal_id).copied().unwrap_or_default();
            done.fetched +=
                usize::from(tips.seen.is_some() && tips.seen != earlier.seen && journal_id.slot != Slot::Lanes);
            done.problems
                .extend(self.advance(&repo.lock_refs()?, journal_id, News::FirstHand)?);
            let journal = board.journal(journal_id)?;
            // A write that was confirmed during the fetch is newer than the fetch, not lost.
            // Nor is a journal that may only be waiting under a former prefix.
            let was_published = journal.own == earlier.own && !board.is_private(journal_id.key);
            if restoring(&journal).is_some() && was_published && !self.has_ungathered() {
                vanished.push(journal);
            }
        }
        if if_vanished == IfVanished::Report {
            done.problems.extend(
                vanished
                    .iter()
                    .map(|journal| SyncProblem::vanished(remote, journal.journal_id.slot)),
            );
            return Ok(());
        }
        let plain = vanished.iter().filter(|journal| !needs_lanes(&journal.confirmed));
        self.push_in_batches(remote, &plain.filter_map(restoring).collect::<Vec<_>>())?;
        for journal in vanished {
            match self.restore(remote, journal.journal_id)? {
                Some(problem) => done.problems.push(problem),
                None => done.restored += 1,
            }
        }
        Ok(())
    }

    /// Replays every unconfirmed write.
    pub fn push_all(&self, publish: Publish, done: &mut Synced) -> Result<()> {
        let Some(remote) = self.remote() else { return Ok(()) };
        if self.board.may_have_unconfirmed() {
            self.confirm_location(remote)?;
        }
        // Claims that ended go first, since they may free the paths of those that are held.
        let (crowded, plain): (Vec<_>, Vec<_>) = self
            .waiting()?
            .into_iter()
            .partition(|journal| needs_lanes(&journal.state));
        let batch = plain
            .iter()
            .filter(|journal| plain.len() > 1 && journal.lost.is_empty());
        let moves: Vec<_> = batch
            .filter_map(|journal| self.replayed(journal).transpose())
            .collect::<Result<_>>()?;
        self.push_in_batches(remote, &moves)?;
        for journal in plain.iter().chain(&crowded) {
            let batched = moves.iter().find(|moved| moved.journal_id == journal.journal_id);
            if batched.map(|moved| self.has(*moved)).transpose()? == Some(true) {
                done.published += journal.unconfirmed.len();
            }
            let published = self.publish(remote, journal.journal_id);
            let (count, lost) = note_vanished(published, done)?.unwrap_or_default();
            done.published += count;
            done.problems.extend(lost);
        }
        for attempt in Attempt::dead(self.board, None, |_| publish == Publish::UnconfirmedAndAttempts)? {
            let journal_id = attempt.journal_id;
            let record = attempt.record.clone();
            match note_vanished(self.settle(remote, attempt), done)? {
                Some(Some(_)) => done.published += 1,
                Some(None) => {
                    let state = self.board.journal(journal_id)?.state;
                    // A renewal that a later one of the same claim overtook has lost nothing.
                    let is_held = state.held().map(|claim| claim.id) == record.claim().map(|claim| claim.id);
                    if !(record.event == Event::Renew && is_held) {
                        done.problems.push(SyncProblem::lost(&record, &state));
                    }
                }
                None => {}
            }
        }
        Attempt::sweep(self.board)?;
        let _lock = self.board.repo.lock_refs()?;
        if self.waiting()?.is_empty() && self.board.private.borrow().is_empty() {
            [OFFLINE_MARKER, LOCAL_MARKER]
                .iter()
                .try_for_each(|name| fs::remove(&self.board.repo.sidecar(name)))?;
        }
        Ok(())
    }

    fn waiting(&self) -> Result<Vec<Journal>> {
        let mut tips = self.board.list(None)?;
        tips.retain(|_, tips| tips.own.is_some() && tips.own != tips.seen);
        Ok(self.board.read_all(tips).filter(Journal::is_waiting).collect())
    }

    /// A first try at many journals at once. Whatever it leaves is then done one by one.
    pub(super) fn push_in_batches(&self, remote: &Remote, moves: &[Move]) -> Result<()> {
        for batch in moves.chunks(BATCH) {
            match self.push(remote, batch, Atomicity::EachAlone, self.timeout())? {
                Pushed::Accepted => {}
                Pushed::Rejected(_) => self.fetch(remote, None, self.timeout())?,
                Pushed::Unanswered(why) => return Err(Error::silent(remote, why)),
            }
        }
        Ok(())
    }
}

pub(super) fn needs_lanes(state: &State) -> bool {
    state.held().is_some_and(|claim| !claim.paths.is_empty())
}

/// One vanished journal does not keep the others from being published.
fn note_vanished<T>(result: Result<T>, done: &mut Synced) -> Result<Option<T>> {
    match result {
        Err(Error::Vanished { remote, slot }) => {
            let problem = SyncProblem::vanished(&remote, slot);
            if !done.problems.iter().any(|known| known.message == problem.message) {
                done.problems.push(problem);
            }
            Ok(None)
        }
        result => result.map(Some),
    }
}
