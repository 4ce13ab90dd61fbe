//! The fourth step: the plan shows the row as completed, with its receipt.

use super::check::Checked;
use super::error::Error;
use crate::base::error::{Code, Failure, Result};
use crate::base::id::{ProofHash, RowId, Seat};
use crate::base::text;
use crate::base::time::Stamp;
use crate::board::claim::{Proven, Record};
use crate::git::Oid;
use crate::plan::{self, Plan};
use crate::project::Project;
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

    /// Commits the flip in the project's worktree. False if the plan showed it already.
    pub fn commit(&self, project: &Project, message: &CommitMessage) -> Result<bool> {
        project.edit(Some(message), |text| self.apply(text)).map_err(|failure| {
            let not_committed = Failure::from(Error::NotCommitted {
                row: self.row,
                why: failure.message.clone(),
            });
            match failure.code {
                Code::GitFailed | Code::WriteFailed => not_committed,
                Code::MessageRefused => not_committed.with_hint(failure.hint),
                _ => failure,
            }
        })
    }
}

/// The plan as HEAD has it, or as the file has it if HEAD has none.
#[derive(Clone, Debug)]
pub struct ServedPlan {
    pub text: String,
    pub head: Option<Oid>,
    /// Whether the worktree and the index agree with HEAD.
    pub is_committed: bool,
}

impl ServedPlan {
    /// Another accept is never seen half done.
    pub fn read(project: &Project) -> Result<Self> {
        let _lock = project.lock()?;
        let text = project.read()?;
        let head = project.repo.head()?.commit;
        let is_committed = project
            .repo
            .is_committed(head, project.plan.as_str(), text.as_bytes())?;
        let served = if is_committed { None } else { project.served()? };
        let (head, text) = served.map_or((head, text), |(head, served)| (Some(head), served));
        Ok(Self {
            text,
            head,
            is_committed,
        })
    }

    /// HEAD, provided that the plan has no uncommitted change.
    pub fn clean_head(&self, project: &Project) -> Result<Oid, Error> {
        self.head
            .filter(|_| self.is_committed)
            .ok_or_else(|| Error::Uncommitted {
                plan: project.plan.clone(),
            })
    }
}

/// A commit that is killed after it has moved the branch leaves the old plan in the index, where the next commit
/// would undo the row. Any edit of the plan mends that first, even one that changes nothing.
pub fn restage_plan(project: &Project) -> Result<()> {
    project.edit(None, |text| Ok(text.to_owned())).map(drop)
}
