//! The rows that runs could not land, or found broken. They are in one small file, since `status` reads it every time.
//!
//! An engine's question is not here: it is on the board, where every machine sees it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Error, Flags, Records, Result, VERSION, writer};
use crate::base::context::Context;
use crate::base::fs;
use crate::base::id::{ProofHash, RowId};
use crate::base::time::Stamp;
use crate::git::Oid;
use crate::plan::{Doubt, Plan, Row};

/// A row that has failed in this many runs is passed over.
pub const MOST_FAILED_RUNS: u32 = 3;
const MOST_BYTES: u64 = 64 << 20;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Troubles {
    version: u32,
    rows: BTreeMap<RowId, Trouble>,
    /// Landed rows whose proofs failed when a run ended, each with how many receipts it had then.
    #[serde(default)]
    broken: BTreeMap<RowId, usize>,
}

/// Why a row did not land in the last run that tried it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Trouble {
    /// The kind of trouble.
    pub cause: Cause,
    /// What went wrong, on one line.
    pub why: String,
    /// The doubts for which the work was refused.
    #[serde(default)]
    pub doubts: Vec<Doubt>,
    /// In how many runs the row has failed since it last changed.
    pub failed_runs: u32,
    /// When it last failed.
    pub at: Stamp,
    /// The tip of the branch that keeps its work.
    pub kept: Option<Oid>,
    /// A hash of the row and its notes at that time.
    pub row_hash: ProofHash,
    /// The flags of that run which another try needs too.
    #[serde(default)]
    pub flags: Flags,
    /// Whether the work was stopped for a secret, or for a file that runs by itself.
    #[serde(default)]
    pub screened: bool,
}

/// A kind of trouble.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// The work is proven, and waits for a person's approval.
    Held,
    /// The proof passed, but the work was refused for a doubt.
    Refused,
    /// The work did not pass, or could not be made or landed.
    Failed,
}

impl Trouble {
    /// Changes when anything that an engine is told about the row does.
    pub fn hash_of(plan: &Plan<'_>, row: &Row<'_>) -> ProofHash {
        let parts = [
            row.text().into_owned(),
            row.proof_hash().to_string(),
            row.scope_hash().to_string(),
            plan.notes(row),
        ];
        ProofHash::of(&parts.each_ref().map(String::as_bytes))
    }

    /// Whether runs leave the row alone until it changes or is named.
    pub fn is_passed_over(&self) -> bool {
        self.cause != Cause::Failed || self.failed_runs >= MOST_FAILED_RUNS
    }
}

impl Troubles {
    /// The row's trouble, unless the row has been closed or changed since.
    pub fn of(&self, plan: &Plan<'_>, row: &Row<'_>) -> Option<&Trouble> {
        let trouble = self.rows.get(&row.id)?;
        (!row.is_completed() && trouble.row_hash == Trouble::hash_of(plan, row)).then_some(trouble)
    }

    /// Whether a run found a completed row broken, and it has not been proven again or retired since.
    pub fn is_broken(&self, plan: &Plan<'_>, row: RowId) -> bool {
        let is_current = |&receipts| receipts == plan.receipts(row).count();
        self.broken.get(&row).is_some_and(is_current)
    }
}

impl Records {
    fn troubles_file(&self) -> PathBuf {
        self.folder.join("troubles.json")
    }

    pub fn troubles(&self) -> Result<Troubles> {
        let path = self.troubles_file();
        let Some(bytes) = fs::read(&path, MOST_BYTES)? else {
            return Ok(Troubles::default());
        };
        match serde_json::from_slice::<Troubles>(&bytes) {
            Ok(Troubles { version, .. }) if version > VERSION => Err(Error::Newer { path, version }),
            Ok(troubles) => Ok(troubles),
            Err(error) => Err(Error::Damaged {
                path,
                why: error.to_string(),
            }),
        }
    }

    pub fn set_trouble(&self, context: &Context, row: RowId, trouble: Trouble) -> Result<()> {
        self.change_troubles(context, |troubles| drop(troubles.rows.insert(row, trouble)))
    }

    pub fn forget_trouble(&self, context: &Context, row: RowId) -> Result<()> {
        if !self.troubles()?.rows.contains_key(&row) {
            return Ok(());
        }
        self.change_troubles(context, |troubles| drop(troubles.rows.remove(&row)))
    }

    pub fn set_broken(&self, context: &Context, plan: &Plan<'_>, rows: &[RowId]) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let with_receipts = rows.iter().map(|&row| (row, plan.receipts(row).count()));
        self.change_troubles(context, |troubles| troubles.broken.extend(with_receipts))
    }

    pub fn forget_broken(&self, context: &Context, rows: &[RowId]) -> Result<()> {
        if !self.troubles()?.broken.keys().any(|row| rows.contains(row)) {
            return Ok(());
        }
        self.change_troubles(context, |troubles| troubles.broken.retain(|row, _| !rows.contains(row)))
    }

    /// Changes the troubles beside other runs. With none left, there is no file.
    fn change_troubles(&self, context: &Context, change: impl FnOnce(&mut Troubles)) -> Result<()> {
        writer::make_private_folder(&self.folder)?;
        let _lock = fs::Lock::wait(context, &self.folder.join("troubles.lock"))?;
        let mut troubles = self.troubles()?;
        troubles.version = VERSION;
        change(&mut troubles);
        if troubles.rows.is_empty() && troubles.broken.is_empty() {
            return Ok(fs::remove(&self.troubles_file())?);
        }
        Ok(fs::replace_json(&self.troubles_file(), &troubles)?)
    }
}
