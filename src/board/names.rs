//! The names of the board's refs.

use std::str::FromStr;

use crate::base::id::{PlanKey, RowId};
use crate::board::claim::Slot;

pub const BOARD: &str = "refs/shadow/board";
pub const REMOTES: &str = "refs/shadow/remotes";
pub const ATTEMPTS: &str = "refs/shadow/attempts";
/// What else was fetched from the remote: its default branch, and journals under a former prefix.
pub const SEEN: &str = "refs/shadow/seen";
pub const LOST: &str = "refs/shadow/lost";

/// One journal of one plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct JournalId {
    pub key: PlanKey,
    pub slot: Slot,
}

impl JournalId {
    pub fn of_row(key: PlanKey, row: RowId) -> Self {
        Self {
            key,
            slot: Slot::Row(row),
        }
    }

    pub fn row(&self) -> Option<RowId> {
        match self.slot {
            Slot::Row(row) => Some(row),
            Slot::Lanes | Slot::Priority => None,
        }
    }

    /// The `lanes` of the same plan.
    pub(super) fn lanes(self) -> Self {
        Self {
            slot: Slot::Lanes,
            ..self
        }
    }

    /// Its ref below a prefix.
    pub(super) fn under(&self, prefix: &(impl std::fmt::Display + ?Sized)) -> String {
        format!("{prefix}/{}/{}", self.key, self.slot.name())
    }
}

impl FromStr for JournalId {
    type Err = ();
    fn from_str(name: &str) -> Result<Self, ()> {
        let (key, slot) = name.split_once('/').ok_or(())?;
        Ok(Self {
            key: key.parse().map_err(drop)?,
            slot: slot.parse()?,
        })
    }
}
