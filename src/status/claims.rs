//! The claims that are held, each set beside its row in this plan.

use serde::Serialize;

use super::{Journals, Snapshot, shareable};
use crate::base::error::Result;
use crate::base::id::{Nonce, RowId, Seat};
use crate::base::text;
use crate::base::time::Stamp;
use crate::board::Journal;
use crate::plan::State;
use crate::workspace::seats::Origin;

/// A claim that a seat holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct HeldClaim {
    /// The row that is claimed.
    pub row: RowId,
    /// Who holds it.
    pub seat: Seat,
    /// When the claim began.
    pub since: Stamp,
    /// When its lease began: the claim, or its last renewal.
    pub renewed: Stamp,
    /// When its lease ends.
    pub expires: Stamp,
    /// Whether the lease has ended.
    pub expired: bool,
    /// False until the remote has confirmed it.
    pub confirmed: bool,
    /// Stamped by a clock that is far ahead of ours.
    pub future: bool,
    /// Its row or plan is not on this branch.
    pub orphan: bool,
    /// Whether it is work in this plan, work on another branch, or only left over.
    pub kind: ClaimKind,
    /// The branch that has the work, if the claim names one.
    pub branch: Option<String>,
    /// Whether it was made from this worktree.
    pub here: bool,
    /// The row's state in the plan.
    pub state: Option<State>,
    /// The start of the row's text.
    pub text: Option<String>,
    /// The globs that it keeps other rows from.
    pub paths: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ClaimKind {
    /// Its row is open in this plan.
    Work,
    /// This plan lacks the row or has closed it, but the claim is live on a branch whose plan may differ.
    Elsewhere,
    /// Its row is gone or closed, so all that remains is to return it.
    Leftover,
}

impl HeldClaim {
    pub fn is_workable(&self) -> bool {
        self.kind == ClaimKind::Work
    }

    /// Why a claim that is not workable has no work in this plan.
    pub fn why_idle(&self) -> String {
        let in_plan = self.state.map(|state| format!("{state} in the plan"));
        if self.kind == ClaimKind::Leftover {
            return in_plan.unwrap_or_else(|| "orphan, not on this branch".to_owned());
        }
        let branch = self.branch.as_deref().unwrap_or("another branch");
        format!(
            "held on {branch}, {} here",
            in_plan.as_deref().unwrap_or("not in the plan")
        )
    }
}

impl Snapshot<'_> {
    /// Those made from this worktree, then the others, each oldest first.
    pub fn claims(&self) -> Result<&[HeldClaim]> {
        let state = self.board_state()?;
        Ok(state.claims.get_or_init(|| self.claims_in(&state.journals)))
    }

    fn claims_in(&self, journals: &Journals) -> Vec<HeldClaim> {
        let journals = journals.values();
        let mut held: Vec<_> = journals.filter(|journal| journal.state.held().is_some()).collect();
        held.sort_by_key(|journal| journal.state.held().map(|claim| (claim.since, claim.id)));
        let mut claims: Vec<_> = held
            .into_iter()
            .filter_map(|journal| self.held_claim(journal))
            .collect();
        claims.sort_by_key(|claim| !claim.here);
        claims
    }

    fn made_here(&self) -> &[Nonce] {
        self.made_here.get_or_init(|| {
            let origins = self.or_warn(Origin::here(&self.project.repo));
            origins.iter().map(|origin| origin.claim).collect()
        })
    }

    /// The claim on a row, if it is held.
    pub fn claim_on(&self, row: RowId) -> Option<HeldClaim> {
        self.held_claim(self.journal(row)?)
    }

    /// The claim that a journal shows as held, whether or not this plan has its row.
    pub fn held_claim(&self, journal: &Journal) -> Option<HeldClaim> {
        let record = journal.state.record()?;
        let claim = record.claim()?;
        let expires = claim.expires()?;
        let expired = expires <= self.now;
        let row = self.plan.row(claim.row);
        let branch = claim.work.branch.as_deref();
        let is_our_branch = || branch.is_some_and(|branch| self.is_on(branch));
        let kind = match row.map(|row| row.state) {
            Some(State::Pending | State::InProgress) => ClaimKind::Work,
            _ if expired => ClaimKind::Leftover,
            Some(_) if branch.is_none() || is_our_branch() => ClaimKind::Leftover,
            // Another clone may have added the row to its own copy of this branch.
            None if is_our_branch() && record.mark.clone == self.board.clone_id() => ClaimKind::Leftover,
            Some(_) | None => ClaimKind::Elsewhere,
        };
        Some(HeldClaim {
            row: claim.row,
            seat: claim.seat.clone(),
            since: claim.since,
            renewed: record.mark.time,
            expires,
            expired,
            confirmed: journal.is_confirmed(),
            future: record.is_from_the_future(self.now),
            orphan: row.is_none(),
            kind,
            here: self.made_here().contains(&claim.id),
            branch: branch.map(|branch| text::bounded(branch, 200)),
            state: row.map(|row| row.state),
            text: row.map(|row| text::bounded(&shareable(&row.text()), 200)),
            paths: claim.paths.iter().map(|glob| shareable(&glob.to_string())).collect(),
        })
    }
}
