//! The proofs of completed rows, and which of them a piece of work may have broken.

use std::collections::{BTreeMap, BTreeSet};

use super::commits::{row_commits, rows_named_by};
use super::receipt::{Receipt, ReceiptKind};
use super::test_files::Named;
use crate::base::error::Result;
use crate::base::id::RowId;
use crate::git::trees::Change;
use crate::git::{Oid, Repo};
use crate::plan::{Glob, Plan, Proof, Row};

/// How far back the history is read to find whose work a file is.
const MOST_COMMITS: usize = 5000;
/// Work that changes more files than this is taken to touch every row's.
const MOST_FILES: usize = 200;

/// One command, and the completed rows that it proves.
#[derive(Clone, Debug)]
pub struct SharedProof {
    pub argv: Vec<String>,
    /// Never empty.
    pub rows: Vec<RowId>,
    /// The paths of all those rows.
    paths: Vec<Glob>,
}

impl SharedProof {
    /// The row that the command is told it runs for.
    pub fn first_row(&self) -> RowId {
        self.rows[0]
    }
}

/// Each distinct `cmd` proof of these rows, in the plan's order.
pub fn shared_proofs<'r, 'a: 'r>(rows: impl IntoIterator<Item = &'r Row<'a>>) -> Vec<SharedProof> {
    let mut proofs: Vec<SharedProof> = Vec::new();
    let mut places = BTreeMap::new();
    for row in rows {
        let Some(Proof::Cmd(argv)) = row.proof() else {
            continue;
        };
        let at = *places.entry(argv.clone()).or_insert(proofs.len());
        if at == proofs.len() {
            proofs.push(SharedProof {
                argv,
                rows: Vec::new(),
                paths: Vec::new(),
            });
        }
        proofs[at].rows.push(row.id);
        proofs[at].paths.extend(row.paths());
    }
    proofs
}

/// The completed rows whose proofs should still pass: all but the retired.
pub fn standing_rows<'r, 'a>(plan: &'r Plan<'a>) -> impl Iterator<Item = &'r Row<'a>> {
    plan.rows()
        .iter()
        .filter(|row| row.is_completed() && !is_retired(plan, row.id))
}

pub fn is_retired(plan: &Plan<'_>, row: RowId) -> bool {
    Receipt::newest(plan, row).is_some_and(|newest| newest.kind == ReceiptKind::Retired)
}

/// The files that a piece of work changes.
pub struct Touched {
    base: Oid,
    files: Vec<String>,
    /// Those of `files` that the base has.
    existing: Vec<String>,
}

impl Touched {
    pub fn by(base: Oid, changes: &[Change]) -> Self {
        let existing = changes.iter().filter(|change| change.old.is_some());
        Self {
            base,
            files: changes.iter().map(|change| change.path.text()).collect(),
            existing: existing.map(|change| change.path.text()).collect(),
        }
    }

    /// The rows whose own work changed one of the existing files, and those of which a whole history shows no
    /// work.
    pub fn rows_by_history(&self, repo: &Repo, completed: impl Iterator<Item = RowId>) -> Result<BTreeSet<RowId>> {
        let mut rows: BTreeSet<_> = completed.collect();
        if self.existing.is_empty() || rows.is_empty() {
            return Ok(BTreeSet::new());
        }
        if self.existing.len() > MOST_FILES {
            return Ok(rows);
        }
        let history = repo.commits_between(None, self.base, MOST_COMMITS)?;
        if history.len() >= MOST_COMMITS {
            rows.clear();
        }
        for row in history.iter().flat_map(rows_named_by) {
            rows.remove(&row);
        }
        let rows_of = row_commits(&history);
        for commit in repo.commits_touching(self.base, &self.existing, MOST_COMMITS)? {
            rows.extend(rows_of.get(&commit.id).into_iter().flatten());
            rows.extend(rows_named_by(&commit));
        }
        Ok(rows)
    }

    /// Whether the proof's command or its rows' paths name one of the files.
    pub fn is_named(&self, proof: &SharedProof, named: &Named) -> bool {
        let is_in_command = |file: &String| named.has(file) || named.runs(file);
        let is_in_paths = |file: &String| proof.paths.iter().any(|glob| glob.matches(file));
        self.files.iter().any(is_in_command) || self.existing.iter().any(is_in_paths)
    }
}
