//! Checks that a row may be claimed, and writes the claim to the board.

use crate::base::error::Result;
use crate::base::id::Seat;
use crate::base::text;
use crate::board::claim::{Claim, action};
use crate::board::{self, Writer};
use crate::land;
use crate::plan::{Proof, Row};
use crate::project::computer;
use crate::status::Snapshot;

/// What the plan alone can refuse.
pub(super) fn check(snapshot: &Snapshot<'_>, writer: &Writer<'_>, row: &Row<'_>, seat: &Seat) -> Result<()> {
    snapshot.check_open(row, seat)?;
    if let Some(Proof::Gate { person }) = row.proof() {
        let gate = land::Error::Gate {
            row: row.id,
            person: text::bounded(&person, 60),
            seat: seat.clone(),
        };
        return Err(gate.into());
    }
    snapshot.check_needs(row, seat, writer, snapshot.project.context())
}

pub(super) fn write(snapshot: &Snapshot<'_>, writer: &Writer<'_>, throw: action::Throw) -> board::Result<Claim> {
    let project = snapshot.project;
    let mut renew = action::Renew::new(throw.row, throw.seat.clone(), throw.lease);
    let mut record = writer.write(&project.plan, throw, project.context().now())?;
    // An old attempt that was settled just now may have outlived its lease.
    if let Some(stale) = record.claim().filter(|claim| claim.expires() <= Some(snapshot.now)) {
        renew.claim = Some(stale.id);
        record = writer.write(&project.plan, renew, project.context().now())?;
    }
    computer::remember(&project.repo, &project.plan);
    let slot = record.slot();
    record.claim().cloned().ok_or(board::Error::Contended { slot })
}
