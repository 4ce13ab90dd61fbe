//! One journal as a reader sees it: our ref and the tracking ref combined, without writing.

use std::collections::HashSet;

use super::chain::{Chain, Relation};
use super::{Board, JournalId};
use crate::base::id::Nonce;
use crate::board::claim::{self, Action, Decided, Record, Slot, State};
use crate::git::{Oid, Repo};

#[derive(Clone, Debug)]
pub struct Journal {
    pub journal_id: JournalId,
    /// With the unconfirmed records applied.
    pub state: State,
    /// Records that the remote has not seen and that still apply, oldest first.
    pub unconfirmed: Vec<Record>,
    /// Those that no longer apply.
    pub lost: Vec<Record>,
    /// The state at `base`.
    pub(super) confirmed: State,
    pub(super) own: Option<Oid>,
    pub(super) seen: Option<Oid>,
    /// The newest confirmed commit.
    pub(super) base: Option<Oid>,
    pub(super) relation: Relation,
}

/// Who has the last word on this clone's records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Decider {
    ThisClone,
    Remote,
}

impl Journal {
    /// Combines our ref, `ours`, with the tracking ref, `seen`.
    ///
    /// Our ref is a confirmed part, with any records that wait for the remote on top. The confirmed state is then:
    ///
    /// | The tracking ref is | Relation | `base` |
    /// |---|---|---|
    /// | our confirmed part, or newer | `Current` | the tracking ref |
    /// | absent, older, or a commit that is gone | `Behind` | our confirmed part |
    /// | on another line of history | `Restarted` | the tracking ref |
    ///
    /// Each waiting record is put to that state again. It is dropped if the remote has it already, is `unconfirmed`
    /// if it still applies, and is `lost` if not.
    pub(super) fn read(ours: Chain<'_>, seen: Option<Oid>, decider: Decider) -> Self {
        let (mut kept, mut kept_state) = (None, State::Empty);
        let mut waiting = Vec::new();
        for (id, state) in ours.states() {
            match state {
                State::At(record)
                    if decider == Decider::Remote && record.mark.decided != Decided::Remote && Some(id) != seen =>
                {
                    waiting.push(record);
                }
                state => {
                    (kept, kept_state) = (Some(id), state);
                    break;
                }
            }
        }
        let relation = ours.at(kept).relation(seen);
        let base = if relation == Relation::Behind { kept } else { seen };
        let confirmed = if base == kept {
            kept_state.clone()
        } else {
            ours.at(base).state()
        };
        let mut journal = Self {
            journal_id: ours.journal_id,
            state: confirmed.clone(),
            unconfirmed: Vec::new(),
            lost: Vec::new(),
            confirmed,
            own: ours.tip,
            seen,
            base,
            relation,
        };
        // `lanes` is never replayed: it is worked out again for each claim.
        if !waiting.is_empty() && journal.journal_id.slot != Slot::Lanes {
            let published = ours.at(base).records_above(kept).map(|record| record.mark.nonce);
            journal.replay(kept_state, waiting, &published.collect());
        }
        journal
    }

    /// Applies our records, which are given newest first and began from the state `before`.
    fn replay(&mut self, mut before: State, waiting: Vec<Record>, published: &HashSet<Nonce>) {
        for record in waiting.into_iter().rev() {
            if !published.contains(&record.mark.nonce) {
                let action = Action::behind(&record, &before, &self.state);
                match action.map(|action| claim::decide(&self.state, &action, record.mark.clone())) {
                    Some(Ok(again)) => {
                        self.state = State::At(again.clone());
                        self.unconfirmed.push(again);
                    }
                    _ => self.lost.push(record.clone()),
                }
            }
            before = State::At(record);
        }
    }

    pub fn is_confirmed(&self) -> bool {
        self.unconfirmed.is_empty()
    }

    /// Whether a sync has something to publish or to give up.
    pub(super) fn is_waiting(&self) -> bool {
        !self.unconfirmed.is_empty() || !self.lost.is_empty()
    }

    /// What a push expects the remote to hold. An unreadable tip of ours was never the remote's.
    pub(super) fn lease(&self) -> Option<Oid> {
        if matches!(self.confirmed, State::Unknown(_)) {
            self.seen
        } else {
            self.base
        }
    }

    /// What a new record is built on: `base`, unless that is no commit of a journal.
    pub(super) fn parent(&self, repo: &Repo) -> Option<Oid> {
        self.base
            .filter(|&base| self.confirmed.record().is_some() || repo.is_commit(base))
    }

    /// Each state that it has been in, newest first, and whether that is confirmed.
    pub fn history<'a>(&'a self, board: &'a Board<'_>) -> impl Iterator<Item = (State, bool)> + 'a {
        let unconfirmed = self
            .unconfirmed
            .iter()
            .rev()
            .map(|record| (State::At(record.clone()), false));
        unconfirmed.chain(
            board
                .chain(self.journal_id, self.base)
                .states()
                .map(|(_, state)| (state, true)),
        )
    }
}

#[cfg(test)]
mod tests;
