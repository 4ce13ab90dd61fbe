//! Whether a row that the board has completed is open again.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::Snapshot;
use crate::base::error::Result;
use crate::base::id::{Nonce, RowId};
use crate::board::claim::{Record, Reopen};
use crate::evidence;

/// For each completion that has been looked up, whether it was reverted. Finding that out may start a process.
#[derive(Default)]
pub(super) struct Reverted(Mutex<HashMap<Nonce, bool>>);

impl Snapshot<'_> {
    /// Which completions of the row this plan has undone, by reopening the row or by a revert.
    pub fn reopen(&self, row: RowId) -> Reopen {
        // A journal that cannot be read stops the claim anyway.
        let journal = self.board.journal(self.journal_id(row)).ok();
        match journal.as_ref().and_then(|journal| journal.state.record()) {
            Some(record) if self.is_undone(row, record) => Reopen::IfLandedBy(record.mark.time),
            _ => self.newest_receipt(row).map_or(Reopen::Never, Reopen::IfLandedBy),
        }
    }

    /// Whether the record is a completion that this plan, which has the row open, has had.
    pub(super) fn is_undone(&self, row: RowId, record: &Record) -> bool {
        if record.claim().is_none_or(|claim| claim.proven().is_none()) {
            return false;
        }
        if self
            .newest_receipt(row)
            .is_some_and(|receipt| receipt >= record.mark.time)
        {
            return true;
        }
        let mut known = self.reverted.0.lock();
        *known
            .entry(record.mark.nonce)
            .or_insert_with(|| self.or_warn(self.was_reverted(record)))
    }

    /// The history is searched only if HEAD has the proven commit, and has changed the plan since.
    fn was_reverted(&self, completion: &Record) -> Result<bool> {
        let repo = &self.project.repo;
        let proven = completion.claim().and_then(|claim| Some(claim.proven()?.commit));
        let Some((proven, head)) = proven.zip(repo.head()?.commit) else {
            return Ok(false);
        };
        if !repo.contains(head, proven) || repo.is_unchanged_since(proven, head, self.project.plan.as_str()) {
            return Ok(false);
        }
        evidence::was_taken_back(self.project, head, completion)
    }
}
