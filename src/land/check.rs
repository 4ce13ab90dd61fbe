//! All that the plan and the board can say before a proof runs. It does not look at HEAD.

use super::error::Error;
use super::request::{Request, Work};
use crate::base::error::Result;
use crate::base::id::{Nonce, ProofHash, RowId, Seat};
use crate::base::{person, text};
use crate::board::claim::{Claim, Proven, Record, action};
use crate::board::{Journal, Writer};
use crate::evidence::{Origin, ReceiptNote, RowKind, Subject};
use crate::plan::{Doubt, Proof, Row};
use crate::status::{Snapshot, checked_words};

/// A row that its seat may complete, once it is proven.
#[derive(Clone, Debug)]
pub struct Checked {
    pub row: RowId,
    pub seat: Seat,
    /// `None` for a gate, which nobody holds.
    pub claim: Option<Nonce>,
    pub proof: ProofHash,
    /// The seat's own completion, if the board has one that the plan does not show yet.
    pub recorded: Option<Record>,
    pub(super) subject: Subject,
    pub(super) allow: Vec<Doubt>,
    pub(super) origin: Origin,
    pub(super) notes: Vec<ReceiptNote>,
    pub(super) observed: Option<String>,
}

impl Checked {
    /// What completes the row on the board.
    pub fn action(&self, proven: Proven) -> action::Accept {
        action::Accept {
            row: self.row,
            seat: self.seat.clone(),
            claim: self.claim,
            proof: self.proof,
            proven,
        }
    }
}

pub fn check(snapshot: &Snapshot<'_>, request: &Request) -> Result<Checked> {
    let writer = Writer::new(&snapshot.board, &snapshot.project.settings()?, request.mode)?;
    let seat = &request.seat;
    let (journal, recorded) = own_journal(snapshot, &writer, request.row, seat)?;
    let claim = match recorded {
        Some(_) => journal.state.claim(),
        None => journal.state.held().filter(|held| held.seat == *seat),
    };
    let is_gate = snapshot.plan.row(request.row).is_some_and(Row::is_gate);
    if !is_gate && recorded.is_none() {
        check_still_open(snapshot, request.row, seat)?;
    }
    let row = snapshot.row(request.row)?;
    check_plan(snapshot, row, seat, &writer)?;

    // Turning one's own row into a gate with one's own name on it is a change of proof like any other.
    if claim.is_some_and(|claim| claim.proof != row.proof_hash()) {
        if recorded.is_some() {
            return Err(Error::ProofEdited {
                row: row.id,
                seat: seat.clone(),
            }
            .into());
        }
        if !request.proof_changed {
            return Err(Error::ProofChanged { row: row.id }.into());
        }
    }
    if request
        .claim
        .is_some_and(|made| claim.is_none_or(|claim| claim.id != made))
    {
        return Err(Error::ClaimReplaced { row: row.id }.into());
    }
    if request.observed.is_some() && row.is_gate() {
        person::require(snapshot.project.context(), "sign a gate")?;
    }
    let has_arrived = matches!(request.work, Work::Arrived { .. });
    if has_arrived && recorded.is_none() {
        return Err(Error::NotProven { row: row.id }.into());
    }
    let pinned = claim.filter(|_| !request.proof_changed);
    // A completion's record has no paths.
    let mut paths = match pinned {
        Some(claim) if recorded.is_none() => claim.paths.clone(),
        _ => row.paths(),
    };
    if !paths.is_empty() {
        paths.extend(request.examiners_files.iter().filter_map(|file| file.parse().ok()));
    }
    let (kind, command) = match row.proof() {
        Some(Proof::Cmd(argv)) if row.is_dod && !row.is_imported() => (RowKind::Milestone, Some(argv)),
        Some(Proof::Cmd(argv)) => (RowKind::Task, Some(argv)),
        _ => (RowKind::Observed, None),
    };
    let has_same_proof =
        |other: &Row<'_>| other.id != row.id && other.is_completed() && other.proof_text() == row.proof_text();
    Ok(Checked {
        row: row.id,
        seat: seat.clone(),
        claim: claim.filter(|_| !is_gate).map(|claim| claim.id),
        proof: row.proof_hash(),
        subject: Subject {
            row: row.id,
            kind,
            command,
            paths,
            shares_proof: snapshot.plan.rows().iter().any(has_same_proof),
        },
        allow: pinned.map_or_else(|| row.allow(), |claim| claim.allow.clone()),
        origin: claim
            .map(|claim| Origin::of(&snapshot.board, &journal, claim))
            .unwrap_or_default(),
        // Work that has arrived keeps the notes and the observation of its recorded receipt.
        notes: match claim {
            Some(claim) if !has_arrived => changes_since(claim, row),
            _ => Vec::new(),
        },
        observed: if has_arrived { None } else { observation(row, request)? },
        recorded,
    })
}

/// The seat's own completion of the row, unless the plan has reopened the row since.
/// Without one, this fails unless the seat holds the row or the row is a gate.
pub fn recorded_by(snapshot: &Snapshot<'_>, writer: &Writer<'_>, row: RowId, seat: &Seat) -> Result<Option<Record>> {
    Ok(own_journal(snapshot, writer, row, seat)?.1)
}

fn own_journal(
    snapshot: &Snapshot<'_>,
    writer: &Writer<'_>,
    id: RowId,
    seat: &Seat,
) -> Result<(Journal, Option<Record>)> {
    let journal_id = snapshot.journal_id(id);
    let row = snapshot.plan.row(id);
    loop {
        let journal = snapshot.board.journal(journal_id)?;
        let is_own = journal
            .state
            .claim()
            .is_some_and(|claim| claim.seat == *seat && claim.proven().is_some());
        if is_own && row.is_none_or(|row| row.is_completed() || snapshot.unlanded(row, &journal).is_some()) {
            let recorded = journal.state.record().cloned();
            return Ok((journal, recorded));
        }
        if row.is_some_and(Row::is_gate) {
            return Ok((journal, None));
        }
        let owned = journal.state.owned_by(id, seat).map(drop);
        // A refusal that rests on old news of the remote gives `None`, once the news has been fetched.
        if writer.unless_stale(journal_id, owned.map_err(Into::into))?.is_some() {
            return Ok((journal, None));
        }
    }
}

/// Fails if the plan has completed, blocked or dropped a row that the seat holds.
fn check_still_open(snapshot: &Snapshot<'_>, row: RowId, seat: &Seat) -> Result<(), Error> {
    snapshot.open_row(row).map(drop).map_err(|what| Error::NotOpen {
        seat: seat.clone(),
        row,
        what,
        plan: snapshot.project.plan.clone(),
    })
}

fn check_plan(snapshot: &Snapshot<'_>, row: &Row<'_>, seat: &Seat, writer: &Writer<'_>) -> Result<()> {
    snapshot.check_open(row, seat)?;
    snapshot.check_needs(row, seat, writer, snapshot.project.context())?;
    match snapshot.plan.contradiction_for(row) {
        Some((named, item)) => Err(Error::Contradicted {
            row: row.id,
            named,
            line: item.line,
        }
        .into()),
        None => Ok(()),
    }
}

fn observation(row: &Row<'_>, Request { seat, observed, .. }: &Request) -> Result<Option<String>> {
    let refusal = match (row.proof(), observed) {
        (Some(Proof::Gate { person }), _) if person.to_lowercase() != seat.as_str().to_lowercase() => Error::Gate {
            row: row.id,
            person: text::bounded(&person, 60),
            seat: seat.clone(),
        },
        (Some(Proof::Cmd(_)), None) => return Ok(None),
        (Some(Proof::Cmd(_)), Some(_)) => Error::Observed { row: row.id },
        (_, Some(observed)) => return Ok(Some(checked_words(observed, "observation")?)),
        (_, None) => Error::NotObserved {
            row: row.id,
            seat: seat.clone(),
        },
    };
    Err(refusal.into())
}

/// How the row differs from what it was at its first claim. A return and a new claim hide nothing.
fn changes_since(claim: &Claim, row: &Row<'_>) -> Vec<ReceiptNote> {
    let proof = row.proof_hash();
    let mut notes = Vec::new();
    if claim.proof != proof || claim.work.first_proof.is_some_and(|first| first != proof) {
        notes.push(ReceiptNote::ProofChanged);
    }
    if claim.work.first_scope.is_some_and(|first| first != row.scope_hash()) {
        notes.push(ReceiptNote::ScopeChanged);
    }
    notes
}
