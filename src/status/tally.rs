//! How many rows have each status.

use std::collections::BTreeMap;
use std::fmt;

use clap::ValueEnum;
use serde::Serialize;

use super::{RowStatus, Snapshot};
use crate::base::error::Result;

/// How many rows have each status. A status that no row has is left out.
///
/// It displays as the rows that are not ready, in words.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct Tally {
    counts: BTreeMap<RowStatus, usize>,
    /// A plan that does not read clean may have rows that were not counted.
    #[serde(skip)]
    is_whole: bool,
}

impl Snapshot<'_> {
    pub fn tally(&self) -> Result<Tally> {
        let mut counts = BTreeMap::new();
        for (_, status) in self.rows()? {
            *counts.entry(status).or_default() += 1;
        }
        Ok(Tally {
            counts,
            is_whole: self.health().is_clean(),
        })
    }
}

impl Tally {
    pub fn count(&self, status: RowStatus) -> usize {
        self.counts.get(&status).copied().unwrap_or_default()
    }

    pub fn total(&self) -> usize {
        self.counts.values().sum()
    }

    /// Never true of a plan that does not read clean.
    pub fn is_finished(&self) -> bool {
        self.is_whole && self.count(RowStatus::Completed) == self.total()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use RowStatus::{Blocked, Completed, Gated, Ready, Waiting};
        let total = self.total();
        if self.is_finished() {
            return match total {
                0 => f.write_str("the plan has no rows"),
                _ => write!(f, "every task is complete ({total})"),
            };
        }
        for &status in RowStatus::value_variants() {
            let is_named = match status {
                Ready | Completed => false,
                Waiting | Gated | Blocked => true,
                _ => self.count(status) > 0,
            };
            if is_named {
                write!(f, "{} {}, ", self.count(status), status.words())?;
            }
        }
        write!(f, "{}", self.count(Completed))?;
        if self.is_whole {
            write!(f, " of {total}")?;
        }
        f.write_str(" completed")
    }
}
