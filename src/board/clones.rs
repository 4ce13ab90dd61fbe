//! One board as several clones on this computer have seen it.

use std::collections::BTreeMap;

use super::{Board, Journal, JournalId, Result};
use crate::base::id::{PlanKey, Priority, RowId};
use crate::board::claim::{Body, Record, Slot, State};

/// A clone's board and those of the other clones of its origin. Each journal is read where it is newest.
pub struct Clones<'a> {
    pub own: &'a Board<'a>,
    pub others: &'a [Board<'a>],
}

/// One clone's copy of a journal.
pub struct JournalCopy<'a> {
    pub board: &'a Board<'a>,
    pub journal: Journal,
}

impl<'a> Clones<'a> {
    /// The journals that these rows have.
    pub fn rows(&self, key: PlanKey, rows: &[RowId]) -> Result<BTreeMap<RowId, JournalCopy<'a>>> {
        let mut newest = BTreeMap::new();
        for board in std::iter::once(self.own).chain(self.others) {
            for (row, journal) in board.rows(key, rows)? {
                let copy = JournalCopy { board, journal };
                if newest.get(&row).is_none_or(|known| copy.is_ahead_of(known)) {
                    newest.insert(row, copy);
                }
            }
        }
        Ok(newest)
    }

    /// The board's priority for a plan, which overrides its Brief.
    pub fn priority(&self, key: PlanKey) -> Result<Option<Priority>> {
        let read = |board| {
            Board::journal(
                board,
                JournalId {
                    key,
                    slot: Slot::Priority,
                },
            )
            .map(|journal| JournalCopy { board, journal })
        };
        let mut newest = read(self.own)?;
        for board in self.others {
            let copy = read(board)?;
            if copy.is_ahead_of(&newest) {
                newest = copy;
            }
        }
        Ok(match newest.journal.state {
            State::At(Record {
                body: Body::Priority(priority),
                ..
            }) => Some(priority),
            _ => None,
        })
    }
}

impl JournalCopy<'_> {
    /// Clocks differ, so they decide only between copies that share no line of history.
    fn is_ahead_of(&self, other: &Self) -> bool {
        if self.journal.base == other.journal.base {
            return other.journal.is_confirmed() && !self.journal.is_confirmed();
        }
        let written = |of: &Self| {
            of.journal
                .confirmed
                .record()
                .map(|last| (last.mark.time, last.mark.nonce))
        };
        self.follows(other) || (!other.follows(self) && written(self) > written(other))
    }

    /// Not `Chain::relation`, which needs both chains in one repository and takes a missing tip for a shallow cut.
    fn follows(&self, earlier: &Self) -> bool {
        let chain = self.board.chain(self.journal.journal_id, self.journal.base);
        earlier.journal.base.is_none_or(|base| chain.has(base, None))
    }
}
