//! Finds the rows that a commit completes although no `accept` did.

use crate::base::error::Result;
use crate::base::id::PlanPath;
use crate::base::yaml;
use crate::board::Board;
use crate::config::{self, Settings, Strictness};
use crate::git::Repo;
use crate::git::staged::Staged;
use crate::import;
use crate::plan::{Code, Finding, Plan, Row, Severity};

/// Warnings, or blocking findings under `accept.strict`. Our own commits, merges, rebases and imports have none.
pub fn findings(
    repo: &Repo,
    staged: &Staged<'_>,
    path: &PlanPath,
    old: &Plan<'_>,
    new: &Plan<'_>,
) -> Result<Vec<Finding>> {
    let is_new_completion = |row: &&Row<'_>| match old.row(row.id) {
        Some(before) => !before.is_completed(),
        None => {
            !(row.is_imported()
                && new
                    .receipts(row.id)
                    .any(|receipt| receipt.text.ends_with(import::UNPROVEN)))
        }
    };
    // A completed row with no receipt at all already has a blocking finding.
    let completed = new
        .rows()
        .iter()
        .filter(|row| row.is_completed() && new.receipts(row.id).next().is_some());
    let mut rows: Vec<_> = completed.filter(is_new_completion).collect();
    if rows.is_empty() || repo.is_our_commit() || repo.is_taking_other_commits()? {
        return Ok(Vec::new());
    }

    let ids: Vec<_> = rows.iter().map(|row| row.id).collect();
    let journals = Board::of(repo).rows(path.key(), &ids)?;
    // If HEAD has the receipt for the board's completion, the row has been reopened since.
    let was_accepted = |row: &Row<'_>| {
        let record = journals.get(&row.id).and_then(|journal| journal.state.record());
        let record = record.filter(|record| record.claim().is_some_and(|claim| claim.proven().is_some()));
        record.is_some_and(|record| old.receipts(row.id).all(|receipt| receipt.stamp < record.mark.time))
    };
    rows.retain(|row| !was_accepted(row));

    let severity = if is_strict(repo, staged)? {
        Severity::Blocking
    } else {
        Severity::Warning
    };
    let finding = |row: &&Row<'_>| {
        let message = format!(
            "this commit completes {}, but the board knows of no `accept` for it",
            row.id
        );
        Finding {
            severity,
            ..Finding::new(row.line, Code::CompletedByHand, message)
        }
    };
    Ok(rows.iter().map(finding).collect())
}

/// Whether the settings of HEAD, the commit or the worktree are strict, so that a commit cannot loosen what judges it.
fn is_strict(repo: &Repo, staged: &Staged<'_>) -> Result<bool> {
    let most = yaml::MAX_BYTES as u64;
    let mut files = Vec::new();
    if let Some(head) = repo.head()?.commit {
        files.extend(repo.file_at(head, config::FILE_NAME, most)?);
    }
    if let Some(blob) = staged.file(config::FILE_NAME) {
        files.extend(repo.blob(blob, most)?);
    }
    let versions = files
        .iter()
        .map(|bytes| Settings::parse(bytes))
        .chain([Settings::load(repo.root())]);
    Ok(versions
        .flatten()
        .any(|settings| settings.accept_strict() != Strictness::Off))
}
