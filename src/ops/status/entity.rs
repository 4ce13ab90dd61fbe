//! What `status` reports of one plan.

use serde::Serialize;

use crate::base::error::Result;
use crate::base::hint::Hint;
use crate::base::id::{Priority, RowId, Seat};
use crate::base::text;
use crate::board::claim::{self, Event, Proven};
use crate::git::Remote;
use crate::plan::Row;
use crate::status::{Attention, ClaimKind, Expired, HeldClaim, Location, Next, Snapshot, Tally};

/// More ready rows than any screen shows.
const MOST_TITLES: usize = 24;

/// One plan and its board.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct EntityStatus {
    #[serde(flatten)]
    pub location: Location,
    /// The project's name.
    pub project: String,
    /// The remote that decides who holds what; null for a local board.
    pub remote: Option<Remote>,
    /// From 1, the highest, to 5.
    pub priority: Priority,
    /// Whether the plan has no blocking finding.
    pub clean: bool,
    /// The same in words.
    pub health: String,
    /// Whether the file is someone else's document, with no row of ours.
    pub foreign: bool,
    /// Those made from this worktree, then the others, each oldest first.
    pub claims: Vec<HeldClaim>,
    /// The rows that can be claimed, best first.
    pub ready: Vec<RowId>,
    /// The rows that are completed on the board and open in this plan.
    pub not_landed: Vec<Unlanded>,
    /// The rows whose records cannot be read.
    pub unknown: Vec<Unknown>,
    /// How many writes the remote has not confirmed.
    pub unconfirmed: usize,
    /// How many rows have each status.
    pub counts: Tally,
    /// How many completed rows have a receipt that names a doubt.
    pub doubted: usize,
    /// How many completed rows were never proven, such as those that were imported as ticked.
    pub unproven: usize,
    /// What needs a person, most pressing first.
    pub attention: Vec<Attention>,
    /// The text of the first ready rows.
    #[serde(skip)]
    pub titles: Vec<String>,
    /// How many claims were left out as other seats'.
    #[serde(skip)]
    pub hidden: usize,
    /// How to return each claim that is left over.
    #[serde(skip)]
    pub returns: Vec<(RowId, Hint)>,
    /// The branch that this worktree is on, if a claim names it.
    #[serde(skip)]
    pub own_branch: Option<String>,
    #[serde(skip)]
    pub next: Next,
}

/// A row whose work is proven, and has yet to reach this branch.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Unlanded {
    /// Its id.
    pub row: RowId,
    /// Who proved it.
    pub seat: Seat,
    #[serde(flatten)]
    pub proven: Proven,
    /// The start of its text.
    pub text: String,
}

/// A row whose record cannot be read.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Unknown {
    /// Its id.
    pub row: RowId,
    /// Why not.
    pub reason: String,
}

impl EntityStatus {
    /// With a seat, only that seat's claims are listed.
    pub(super) fn of(snapshot: &Snapshot<'_>, seat: Option<&Seat>) -> Result<Self> {
        let mut claims = snapshot.claims()?.to_vec();
        let hidden = claims
            .extract_if(.., |claim| seat.is_some_and(|seat| claim.seat != *seat))
            .count();
        let leftovers = claims.iter().filter(|claim| claim.kind == ClaimKind::Leftover);
        let returns = leftovers.filter_map(|claim| Some((claim.row, snapshot.next_for_claim(claim, seat)?)));
        let mut branches = claims.iter().filter_map(|claim| claim.branch.as_deref());
        let ready = snapshot.claimable(Expired::Leave)?;
        let receipts: Vec<_> = snapshot
            .plan
            .rows()
            .iter()
            .filter_map(|row| snapshot.receipt(row))
            .collect();
        Ok(Self {
            location: Location::of(snapshot),
            project: snapshot.project.name(Some(&snapshot.plan)),
            remote: snapshot.board.remote_of(snapshot.project.plan.key()).cloned(),
            priority: snapshot.priority()?,
            clean: snapshot.health().is_clean(),
            health: snapshot.health().summary(),
            foreign: snapshot.plan.is_foreign(),
            titles: ready.iter().take(MOST_TITLES).map(|row| title(row)).collect(),
            ready: ready.iter().map(|row| row.id).collect(),
            not_landed: not_landed(snapshot)?,
            unknown: unknown(snapshot)?,
            unconfirmed: unconfirmed(snapshot)?,
            counts: snapshot.tally()?,
            doubted: receipts.iter().filter(|receipt| !receipt.doubts.is_empty()).count(),
            unproven: receipts.iter().filter(|receipt| !receipt.is_proven).count(),
            attention: snapshot.attention()?,
            hidden,
            returns: returns.collect(),
            own_branch: branches.find(|branch| snapshot.is_on(branch)).map(str::to_owned),
            next: snapshot.next_for_seat(seat)?,
            claims,
        })
    }

    /// The hint, with its commands led to this entity if they would not find it alone.
    pub fn aimed(&self, hint: Hint, is_wide: bool) -> Hint {
        hint.map_commands(|command| match (is_wide, self.location.present) {
            (true, _) => self.location.aim(command),
            (false, true) => command,
            (false, false) => command.flag("plan").word(&self.location.plan),
        })
    }
}

fn title(row: &Row<'_>) -> String {
    text::bounded(&row.text(), 200)
}

fn not_landed(snapshot: &Snapshot<'_>) -> Result<Vec<Unlanded>> {
    let journals = snapshot.journals()?;
    let unlanded = |row: &Row<'_>| {
        let claim = snapshot.unlanded(row, journals.get(&row.id)?)?.claim()?;
        Some(Unlanded {
            row: row.id,
            seat: claim.seat.clone(),
            proven: claim.proven()?.clone(),
            text: title(row),
        })
    };
    Ok(snapshot.plan.rows().iter().filter_map(unlanded).collect())
}

fn unknown(snapshot: &Snapshot<'_>) -> Result<Vec<Unknown>> {
    let mut found = Vec::new();
    for (&row, journal) in snapshot.journals()? {
        if let claim::State::Unknown(why) = &journal.state {
            let reason = why.to_string();
            found.push(Unknown { row, reason });
        }
    }
    Ok(found)
}

/// The writes that wait for the remote, and those whose push got no answer.
fn unconfirmed(snapshot: &Snapshot<'_>) -> Result<usize> {
    let journals = snapshot.journals()?.values();
    let waiting: usize = journals
        .map(|journal| journal.unconfirmed.len() + journal.lost.len())
        .sum();
    let unsettled = snapshot.board.unsettled(Some(snapshot.key))?;
    Ok(waiting + unsettled.iter().filter(|record| record.event != Event::Lanes).count())
}
