//! Finds a row's work in the history, for those who want to look at it.

use super::base::{Origin, base_of_work};
use super::commits::{closed_by, completed_by, row_commits, rows_named_by};
use super::receipt::Receipt;
use super::rules::Rules;
use super::test_files::{Named, Role, TestFiles};
use crate::base::error::Result;
use crate::base::id::RowId;
use crate::board::claim::{GRACE, Record};
use crate::board::{Board, JournalId};
use crate::git::history::Commit;
use crate::git::{Oid, Repo};
use crate::plan::{Plan, Proof, Row};
use crate::project::Project;

/// How many commits are read in looking for one row's.
const MOST_COMMITS: usize = 500;
/// How many commits after one are read in looking for the row that it belongs to.
const MOST_LATER_COMMITS: usize = 50_000;
/// One rebase commits all that it copies within this many seconds, unless it stops for a conflict.
const REBASE_SECONDS: i64 = 600;

/// A row's work is what changed from `base` to `tip`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Work {
    /// This may be a commit that we put together, which no branch has.
    pub base: Oid,
    pub tip: Oid,
}

/// The work of a row that is held here or completed, even after a rebase or a squash. `None` if it cannot be found.
pub fn work_of(project: &Project, plan: &Plan<'_>, row: RowId) -> Result<Option<Work>> {
    let repo = &project.repo;
    let Some(head) = repo.head()?.commit else {
        return Ok(None);
    };
    let board = Board::of(repo);
    let journal = board.journal(JournalId::of_row(project.plan.key(), row))?;
    let claim = journal.state.claim();
    let origin = claim
        .map(|claim| Origin::of(&board, &journal, claim))
        .unwrap_or_default();
    if plan.row(row).is_none_or(|row| row.is_completed()) {
        return completed_work(repo, plan, row, &origin, head);
    }
    let proven = claim.and_then(|claim| claim.proven()).map(|proven| proven.commit);
    if let Some(tip) = proven.filter(|&proven| repo.is_commit(proven)) {
        return work_ending_at(repo, row, &origin, tip, None);
    }
    let base = base_of_work(repo, row, &origin, head, &|file| file == project.plan.as_str())?;
    Ok(base.map(|base| Work {
        base: base.commit,
        tip: head,
    }))
}

fn completed_work(repo: &Repo, plan: &Plan<'_>, row: RowId, origin: &Origin, head: Oid) -> Result<Option<Work>> {
    let mentions = repo.commits_saying_below(head, &row.to_string(), MOST_COMMITS)?;
    let completion = mentions.iter().find(|commit| completed_by(commit) == Some(row));
    let is_new = |commit: &&Commit| origin.base.is_none_or(|base| !repo.contains(base, commit.id));
    let mut closings = mentions.iter().filter(is_new);
    if let Some(closing) = closings.find(|commit| closed_by(&commit.message).contains(&row)) {
        return Ok(closing.parent.map(|base| Work { base, tip: closing.id }));
    }
    let receipts = plan.receipts(row).map(|entry| Receipt::read(entry.text));
    let named = receipts
        .filter(|receipt| receipt.seat.is_some())
        .last()
        .and_then(|receipt| receipt.commit);
    let named = named.map(|digits| repo.find_commit(digits)).transpose()?.flatten();
    match (named.filter(|&named| repo.contains(head, named)), completion) {
        (Some(tip), _) => work_ending_at(repo, row, origin, tip, None),
        (None, Some(rebased @ Commit { parent: Some(tip), .. })) => {
            work_ending_at(repo, row, origin, *tip, Some(rebased))
        }
        (None, _) => Ok(None),
    }
}

/// Goes back from `tip` for as long as the commits can be this row's. `rebased` is the row's own commit of the plan,
/// if a rebase has copied that together with the work.
fn work_ending_at(
    repo: &Repo,
    row: RowId,
    origin: &Origin,
    tip: Oid,
    rebased: Option<&Commit>,
) -> Result<Option<Work>> {
    let below = origin.base.filter(|&base| repo.is_commit(base));
    let line = repo.line(tip, below, MOST_COMMITS)?;
    let committer = rebased.or(line.first()).map(|commit| &commit.committer);
    let is_own = |commit: &&Commit| {
        Some(&commit.committer) == committer
            && rows_named_by(commit).all(|named| named == row)
            && origin
                .since
                .is_none_or(|since| below.is_some() || commit.authored.plus(GRACE) >= since)
            && rebased.is_none_or(|rebased| rebased.time.unix() - commit.time.unix() <= REBASE_SECONDS)
    };
    // With no record of the claim, only the last commit is known to be the row's.
    let most = if origin.since.is_some() { MOST_COMMITS } else { 1 };
    let oldest = line.iter().take(most).take_while(is_own).last();
    Ok(oldest
        .map_or(Some(tip), |oldest| oldest.parent)
        .map(|base| Work { base, tip }))
}

/// Tells whether a file of this row's work is a test, as the verdict would, for those who show the two apart.
pub fn test_finder(project: &Project, row: &Row<'_>) -> Result<impl Fn(&str) -> bool + use<>> {
    let rules = Rules::new(&project.repo, &project.settings()?, [])?;
    let scripts = match row.proof() {
        Some(Proof::Cmd(argv)) => Named::of(&argv, project.plan.folder()).scripts,
        _ => Vec::new(),
    };
    Ok(move |file: &str| {
        let tests = TestFiles {
            rules: &rules,
            paths: &[],
            scripts: &scripts,
        };
        tests.role(file) != Role::Work
    })
}

/// The row whose work `commit` is, or brings in as a merge. `head` contains it.
pub fn row_of_commit(project: &Project, plan: &Plan<'_>, head: Oid, commit: &Commit) -> Result<Option<RowId>> {
    let repo = &project.repo;
    let brought = repo.commits_between(commit.parent, commit.id, MOST_COMMITS)?;
    if let Some(row) = brought.iter().flat_map(rows_named_by).next() {
        return Ok(Some(row));
    }
    let mut rows = row_commits(&repo.commits_between(commit.parent, head, MOST_LATER_COMMITS)?);
    for row in rows.remove(&commit.id).unwrap_or_default() {
        let has_it = |work: Work| {
            brought
                .iter()
                .any(|one| repo.contains(work.tip, one.id) && !repo.contains(work.base, one.id))
        };
        if work_of(project, plan, row)?.is_some_and(has_it) {
            return Ok(Some(row));
        }
    }
    Ok(None)
}

/// Whether one commit in the history of `head` added the receipt of this completion, another took it out, and the
/// row is open again. A receipt that a merge lost is not taken back. This starts a process.
pub fn was_taken_back(project: &Project, head: Oid, completion: &Record) -> Result<bool> {
    let Some(claim) = completion.claim() else {
        return Ok(false);
    };
    let repo = &project.repo;
    let path = project.plan.as_str();
    let known = [claim.proven().map(|proven| proven.commit), claim.work.base];
    let below = known.into_iter().flatten().find(|&commit| repo.contains(head, commit));
    let receipt = format!("{} {} PROOF", completion.mark.time, claim.row);
    if repo.commits_changing_text(below, head, path, &receipt)?.len() < 2 {
        return Ok(false);
    }
    let text = project.plan_at(head)?.unwrap_or_default();
    Ok(Plan::parse(&text).row(claim.row).is_some_and(|row| !row.is_completed()))
}
