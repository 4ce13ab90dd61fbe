//! The plan shows the row as completed, with its receipt.

use super::check::Checked;
use super::error::Error;
use crate::base::error::Result;
use crate::base::id::{ProofHash, RowId, Seat};
use crate::base::text;
use crate::base::time::Stamp;
use crate::board::claim::{Proven, Record};
use crate::plan::{self, Plan};
use crate::project::commit_message::CommitMessage;

/// A completion as a plan shows it. Whoever makes it from the same record writes the same line.
#[derive(Clone, Debug)]
pub struct Completion {
    pub row: RowId,
    pub seat: Seat,
    pub time: Stamp,
    proof: ProofHash,
    pub proven: Proven,
}

impl Completion {
    pub fn new(row: &Checked, proven: Proven, time: Stamp) -> Self {
        Self {
            row: row.row,
            seat: row.seat.clone(),
            time,
            proof: row.proof,
            proven,
        }
    }

    /// `None` unless the record completes a row.
    pub fn of(record: &Record) -> Option<Self> {
        let claim = record.claim()?;
        Some(Self {
            row: claim.row,
            seat: claim.seat.clone(),
            time: record.mark.time,
            proof: claim.proof,
            proven: claim.proven()?.clone(),
        })
    }

    /// The plan's text with the row flipped and the receipt added.
    pub fn apply(&self, text: &str) -> Result<String> {
        let plan = Plan::parse(text);
        let row = plan::edit::find(&plan, self.row)?;
        if row.proof_hash() != self.proof {
            return Err(Error::ProofEdited {
                row: self.row,
                seat: self.seat.clone(),
            }
            .into());
        }
        let receipt = format!("{} -> {}", row.check(), self.proven.receipt);
        Ok(plan::edit::complete(text, self.row, self.time, &receipt)?)
    }

    /// `evidence` finds where a row was completed by this subject.
    pub fn message(&self, row_text: &str) -> CommitMessage {
        CommitMessage::plan(format!("Accept {}: {}", self.row, text::bounded(row_text, 56))).row(self.row)
    }
}
