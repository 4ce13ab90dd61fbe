//! The rows that were put first. Such a row has a field like `first: 2`, and the highest number is taken first.

use std::cmp::Reverse;
use std::collections::HashMap;

use memchr::memmem;

use super::{Plan, Row};
use crate::base::id::RowId;

/// Only this many of the highest rows count, which keeps the time linear.
const MOST: usize = 100;

/// Orders rows by their `first` fields.
#[derive(Debug, Default)]
pub struct Ranks(HashMap<RowId, u32>);

impl Ranks {
    /// The least is taken first.
    pub fn sort_key(&self, row: RowId) -> Reverse<u32> {
        Reverse(self.0.get(&row).copied().unwrap_or_default())
    }
}

impl Row<'_> {
    fn rank(&self) -> Option<u32> {
        self.field("first")?.value.parse().ok()
    }
}

impl Plan<'_> {
    /// A row that is put first takes along all that it waits for.
    pub fn ranks(&self) -> Ranks {
        let mut ranks = Ranks::default();
        for (rank, row) in self.ranked().into_iter().take(MOST) {
            for reached in self.reached_from([row]) {
                ranks.0.entry(reached).or_insert(rank);
            }
        }
        ranks
    }

    /// The value of `first` that puts this row above all others.
    pub(super) fn top_rank(&self, row: RowId) -> u32 {
        let highest_other = self.ranked().into_iter().find(|(_, other)| *other != row);
        highest_other.map_or(1, |(rank, _)| rank.saturating_add(1))
    }

    /// The open rows that have a rank, the highest first.
    fn ranked(&self) -> Vec<(u32, RowId)> {
        // Nearly no plan has one, and rows are read by the thousand.
        if memmem::find(self.text.as_bytes(), b"first: ").is_none() {
            return Vec::new();
        }
        let open = self.rows.iter().filter(|row| !row.is_completed());
        let mut ranked: Vec<_> = open.filter_map(|row| Some((row.rank()?, row.id))).collect();
        ranked.sort_by_key(|(rank, _)| Reverse(*rank));
        ranked
    }
}
