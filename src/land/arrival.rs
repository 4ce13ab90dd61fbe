//! Which rows that were proven elsewhere have had their work merged into a branch.

use super::completion::Completion;
use super::request::Work;
use crate::base::error::Result;
use crate::base::id::RowId;
use crate::board::claim::{Claim, GRACE, Record};
use crate::evidence;
use crate::git::history::Commit;
use crate::git::{Oid, Repo};
use crate::project::Project;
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
    /// The work was merged, and none of it is left.
    Reverted,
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
        // The subject of a revert quotes that of the commit which it undoes.
        .filter(|commit| {
            !commit.subject().starts_with("Revert \"") || commit.subject().starts_with("Revert \"Revert \"")
        })
        .map(|commit| (commit, evidence::closed_by(&commit.message)))
        .collect();

    let mut proven = Vec::new();
    for (record, claim) in records.into_iter().filter_map(|record| Some((record, record.claim()?))) {
        let closes =
            |(commit, rows): &&(&Commit, Vec<RowId>)| rows.contains(&claim.row) && is_since(repo, commit, claim);
        let closing: Vec<_> = closings.iter().filter(closes).map(|(commit, _)| *commit).collect();
        let merged = claim
            .proven()
            .map(|proven| proven.commit)
            .filter(|&proven| repo.contains(head, proven));
        let is_here = merged.is_some() || !closing.is_empty();
        let has_history = || !repo.has_cut_history() || claim.work.base.is_some_and(|base| repo.contains(head, base));
        let arrival = match is_here {
            true if evidence::was_taken_back(snapshot.project, head, record)? => Arrival::TakenBack,
            true if is_reverted(snapshot, claim.row, &closing, merged, head)? => Arrival::Reverted,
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

impl ProvenRow {
    pub fn work(&self) -> Work {
        Work::Arrived {
            is_found: matches!(self.arrival, Arrival::Here | Arrival::Reverted),
            is_reverted: self.arrival == Arrival::Reverted,
        }
    }
}

/// The plan as it will be once the merged rows have their receipts.
pub fn with_merged_rows(project: &Project, text: &str, tip: Oid) -> Result<String> {
    let mut merged = text.to_owned();
    let rows = proven_rows(&Snapshot::new(project, text), tip)?;
    for row in rows.iter().filter(|row| row.arrival == Arrival::Here) {
        // A row whose proof was edited since it passed stays open.
        if let Some(Ok(completed)) = Completion::of(&row.record).map(|done| done.apply(&merged)) {
            merged = completed;
        }
    }
    Ok(merged)
}

/// Whether the work came with changes, and `head` has none of them any more. The work is in the commits that close
/// the row, and in the proven commit if that was `merged` as it is.
fn is_reverted(
    snapshot: &Snapshot<'_>,
    row: RowId,
    closing: &[&Commit],
    merged: Option<Oid>,
    head: Oid,
) -> Result<bool> {
    let repo = &snapshot.project.repo;
    let mut pieces: Vec<_> = closing
        .iter()
        .filter_map(|commit| Some((commit.parent?, commit.id)))
        .collect();
    if merged.is_some_and(|merged| merged != head) {
        let work = evidence::work_of(snapshot.project, &snapshot.plan, row)?;
        pieces.extend(work.map(|work| (work.base, work.tip)));
    }
    let mut had_changes = false;
    for (before, after) in pieces {
        if repo.tree_of(before)? == repo.tree_of(after)? {
            continue;
        }
        had_changes = true;
        let undone = repo.undo(before, after, head)?;
        if !undone.conflicts.is_empty() || undone.tree != repo.tree_of(head)? {
            return Ok(false);
        }
    }
    Ok(had_changes)
}

fn is_since(repo: &Repo, commit: &Commit, claim: &Claim) -> bool {
    commit.time.plus(GRACE) >= claim.since && claim.work.base.is_none_or(|base| !repo.contains(base, commit.id))
}
