//! Keeps claims with overlapping paths apart.

use std::collections::BTreeMap;

use super::{Board, Journal, JournalId, Result};
use crate::base::id::{Nonce, PlanKey, RowId};
use crate::board::claim::{Body, Claim, Event, GRACE, Lane, Mark, Record, Refusal, Slot, State, Unreadable};

/// How much is known when an entry is judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sight {
    /// This clone's word is enough, unconfirmed records included.
    Own,
    /// Only what the remote confirmed counts, as last seen.
    Confirmed,
    /// The same, and it has just been fetched.
    Fresh,
}

impl Board<'_> {
    /// The claims of a plan whose paths are taken.
    pub fn lanes(&self, key: PlanKey) -> Result<Vec<Lane>> {
        self.lanes_given(key, &BTreeMap::new())
    }

    /// [`Board::lanes`] for a caller that has read some of the rows' journals already.
    pub fn lanes_given(&self, key: PlanKey, known: &BTreeMap<RowId, Journal>) -> Result<Vec<Lane>> {
        let mut lanes = self.listed(&self.journal(JournalId { key, slot: Slot::Lanes })?, Sight::Own, known)?;
        lanes.extend(self.unlisted(key)?);
        Ok(lanes)
    }

    /// The move of `lanes` that must go with `record`: none if its claim has no paths or is listed already.
    pub(super) fn lanes_for(
        &self,
        journal_id: JournalId,
        record: &Record,
        sight: Sight,
    ) -> Result<Option<(Journal, Record)>> {
        let Some(lane) = record.claim().and_then(|claim| claim.lane(self.repo.context().now())) else {
            return Ok(None);
        };
        let journal = self.journal(journal_id.lanes())?;
        // Rebuilding the list from the journals is sound only when none of them can be stale.
        if let State::Unknown(why) = &journal.confirmed
            && (sight == Sight::Confirmed || matches!(why, Unreadable::Newer(_)))
        {
            return Err(Refusal::Unknown {
                slot: Slot::Lanes,
                why: why.clone(),
            }
            .into());
        }
        let mut listed = self.listed(&journal, sight, &BTreeMap::new())?;
        if journal.confirmed.record().is_some() && listed.iter().any(|other| other.claim == lane.claim) {
            return Ok(None);
        }
        // A claim that is being published outranks those that are still waiting.
        let unlisted =
            if record.mark.decided == crate::board::claim::Decided::Remote && self.is_replay(journal_id, &lane)? {
                Vec::new()
            } else {
                self.unlisted(journal_id.key)?
            };
        if let Some(rival) = listed
            .iter()
            .chain(&unlisted)
            .find(|other| other.is_in_the_way_of(lane.row, &lane.paths))
        {
            return Err(Refusal::Overlap {
                row: lane.row,
                lane: rival.clone(),
                asker: lane.seat,
            }
            .into());
        }
        listed.retain(|other| other.row != lane.row);
        listed.push(lane);
        let mark = Mark {
            nonce: Nonce::random(),
            ..record.mark.clone()
        };
        Ok(Some((
            journal,
            Record {
                event: Event::Lanes,
                mark,
                body: Body::Lanes(listed),
            },
        )))
    }

    fn is_replay(&self, journal_id: JournalId, lane: &Lane) -> Result<bool> {
        Ok(self.may_have_unconfirmed()
            && self
                .journal(journal_id)?
                .state
                .held()
                .is_some_and(|held| held.id == lane.claim))
    }

    /// The entries that still count.
    fn listed(&self, lanes: &Journal, sight: Sight, known: &BTreeMap<RowId, Journal>) -> Result<Vec<Lane>> {
        let key = lanes.journal_id.key;
        let entries = match &lanes.confirmed {
            State::At(Record {
                body: Body::Lanes(entries),
                ..
            }) => entries,
            State::Unknown(_) => return self.held(key, |journal| journal.confirmed.held()),
            _ => return Ok(Vec::new()),
        };
        let unread = entries
            .iter()
            .map(|lane| lane.row)
            .filter(|row| !known.contains_key(row));
        let journals = self.rows(key, &unread.collect::<Vec<_>>())?;
        Ok(entries
            .iter()
            .filter(|lane| self.counts(lane, known.get(&lane.row).or(journals.get(&lane.row)), sight))
            .cloned()
            .collect())
    }

    /// An entry counts until its journal shows that the claim is over or never began.
    fn counts(&self, lane: &Lane, journal: Option<&Journal>, sight: Sight) -> bool {
        let state = journal.map(|journal| {
            if sight == Sight::Own {
                &journal.state
            } else {
                &journal.confirmed
            }
        });
        let is_it = |claim: &Claim| claim.id == lane.claim;
        match state {
            Some(State::Unknown(_)) => true,
            Some(state) if state.claim().is_some_and(is_it) => state.held().is_some(),
            // Locally both refs move under one lock, so a claim that is not in its journal was killed half way.
            _ if self.is_local() => false,
            _ => {
                let past = journal.map(|journal| self.chain(journal.journal_id, journal.base));
                let is_over = past.is_some_and(|past| past.has_had(lane.claim));
                // A fetch can catch a server between the two refs of one atomic push.
                let never_began = sight == Sight::Fresh && lane.listed.plus(GRACE) < self.repo.context().now();
                !is_over && !never_began
            }
        }
    }

    /// This clone's claims that the remote has not confirmed, and that `lanes` therefore lacks.
    fn unlisted(&self, key: PlanKey) -> Result<Vec<Lane>> {
        if !self.may_have_unconfirmed() {
            return Ok(Vec::new());
        }
        self.held(key, |journal| journal.state.held())
    }

    fn held(&self, key: PlanKey, claim: fn(&Journal) -> Option<&Claim>) -> Result<Vec<Lane>> {
        let journals = self.live(Some(key), |_| false)?;
        Ok(journals
            .iter()
            .filter_map(claim)
            .filter_map(|claim| claim.lane(claim.since))
            .collect())
    }
}
