//! Which rows that were proven elsewhere have had their work merged into a branch.

use super::check::check_plan;
use super::completion::Completion;
use super::error::Error;
use super::prove::prove_arrived;
use crate::base::error::Result;
use crate::base::id::RowId;
use crate::base::time::Span;
use crate::board::Writer;
use crate::board::claim::{Claim, GRACE, Record};
use crate::evidence::proof::Provers;
use crate::evidence::{self, Receipt, ReceiptNote};
use crate::git::history::Commit;
use crate::git::{Oid, Repo};
use crate::plan::Proof;
use crate::status::Snapshot;

/// How many of the newest commits that say `Closes` are read.
const MOST_COMMITS: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    /// The branch has the proven commit, or a commit made since the claim that closes the row.
    Here,
    NotHere,
    /// The clone's history is cut off where the answer would be.
    Unknown,
    /// The row was completed on the branch, and that was reverted.
    TakenBack,
}

/// A row that the board has completed and the plan has not.
#[derive(Clone, Debug)]
pub struct ProvenRow {
    pub row: RowId,
    pub record: Record,
    pub arrival: Arrival,
}

/// In the order in which they were proven, so each comes after all that it needs.
pub fn proven_rows(snapshot: &Snapshot<'_>, head: Oid) -> Result<Vec<ProvenRow>> {
    let repo = &snapshot.project.repo;
    let journals = snapshot.open_journals()?;
    let rows = snapshot.plan.rows().iter();
    let mut records: Vec<_> = rows
        .filter_map(|row| snapshot.unlanded(row, journals.get(&row.id)?))
        .collect();
    if records.is_empty() {
        return Ok(Vec::new());
    }
    records.sort_by_key(|record| (record.mark.time, record.mark.nonce));
    let closings = repo.commits_saying_below(head, "closes", MOST_COMMITS)?;
    let closings: Vec<_> = closings
        .iter()
        .map(|commit| (commit, evidence::closed_by(&commit.message)))
        .collect();

    let mut proven = Vec::new();
    for (record, claim) in records.into_iter().filter_map(|record| Some((record, record.claim()?))) {
        let closes =
            |(commit, rows): &(&Commit, Vec<RowId>)| rows.contains(&claim.row) && is_since(repo, commit, claim);
        let is_here =
            claim.proven().is_some_and(|proven| repo.contains(head, proven.commit)) || closings.iter().any(closes);
        let has_history = || !repo.has_cut_history() || claim.work.base.is_some_and(|base| repo.contains(head, base));
        let arrival = match is_here {
            true if evidence::was_taken_back(snapshot.project, head, record)? => Arrival::TakenBack,
            true => Arrival::Here,
            false if has_history() => Arrival::NotHere,
            false => Arrival::Unknown,
        };
        proven.push(ProvenRow {
            row: claim.row,
            record: record.clone(),
            arrival,
        });
    }
    Ok(proven)
}

/// The rows of [`proven_rows`] whose work is in `head`.
pub fn arrived(snapshot: &Snapshot<'_>, head: Oid) -> Result<Vec<ProvenRow>> {
    let mut rows = proven_rows(snapshot, head)?;
    rows.retain(|row| row.arrival == Arrival::Here);
    Ok(rows)
}

/// Proves a row again on `commit`, whose plan the snapshot shows, and gives the completion for that plan.
pub fn complete_arrived(
    snapshot: &Snapshot<'_>,
    provers: &Provers,
    writer: &Writer<'_>,
    proven: &ProvenRow,
    commit: Oid,
    timeout: Option<Span>,
) -> Result<Completion> {
    let project = snapshot.project;
    let row = snapshot.row(proven.row)?;
    let recorded = Completion::of(&proven.record).zip(proven.record.claim());
    let (mut done, claim) = recorded.ok_or(Error::NotProven { row: row.id })?;
    check_plan(snapshot, row, &done.seat, writer)?;
    done.apply(snapshot.text)?;
    let mut notes = prove_arrived(project, provers, row, claim, commit, timeout)?;
    if proven.arrival != Arrival::Here && !matches!(row.proof(), Some(Proof::Cmd(_))) {
        notes.push(ReceiptNote::WorkNotFound);
    }
    for note in notes {
        project
            .context()
            .warn(format!("the receipt of {} will say: {note}", row.id));
        done.proven.receipt = Receipt::with_note(&done.proven.receipt, note);
    }
    Ok(done)
}

fn is_since(repo: &Repo, commit: &Commit, claim: &Claim) -> bool {
    commit.time.plus(GRACE) >= claim.since && claim.work.base.is_none_or(|base| !repo.contains(base, commit.id))
}
