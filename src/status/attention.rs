//! What needs a person.

use schemars::JsonSchema;
use serde::Serialize;

use super::{ClaimKind, RowStatus, Snapshot, shareable};
use crate::base::error::Result;
use crate::base::id::RowId;
use crate::evidence::Receipt;
use crate::plan::{self, Doubt, Row};
use crate::run_log::Cause;

/// One thing that will not move until a person acts.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Attention {
    /// What kind of thing it is.
    pub kind: Concern,
    /// The row that it concerns. For a contradiction, the first that it names.
    pub row: Option<RowId>,
    /// The line of a contradiction in the plan.
    pub line: Option<usize>,
    /// The reason, in full.
    pub reason: String,
}

/// The kinds of thing that need a person, most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Concern {
    /// A completed row's proof failed when the run that landed it ended.
    Regressed,
    /// A row was handed back with a question.
    Question,
    /// A run refused the work for a doubt.
    Refused,
    /// A run could not finish the row.
    Failed,
    /// A gate's needs are met.
    Gate,
    /// A lease has run out.
    Expired,
    /// A claim's row is gone or closed.
    Leftover,
    /// The plan has an open contradiction.
    Contradiction,
    /// Proven work waits to be merged.
    NotLanded,
    /// A row's record cannot be read.
    Unknown,
    /// The plan has blocking findings.
    Lint,
    /// A completed row has a doubt that it does not allow.
    Doubted,
}

impl Snapshot<'_> {
    /// Most pressing first. [`Snapshot::next_for_attention`] says what to do about each.
    pub fn attention(&self) -> Result<Vec<Attention>> {
        let mut found = Vec::new();
        let mut add = |kind, row, line, reason: &str| {
            let reason = shareable(reason);
            found.push(Attention {
                kind,
                row,
                line,
                reason,
            });
        };
        for (row, status) in self.rows()? {
            if let Some((kind, reason)) = self.concern_of(row, status) {
                add(kind, Some(row.id), None, &reason);
            }
        }
        for claim in self.claims()? {
            if claim.kind == ClaimKind::Leftover {
                let reason = format!("{} still holds it: {}", claim.seat, claim.why_idle());
                add(Concern::Leftover, Some(claim.row), None, &reason);
            } else if claim.expired {
                let reason = format!("the lease of {} expired at {}", claim.seat, claim.expires);
                add(Concern::Expired, Some(claim.row), None, &reason);
            }
        }
        for item in self.plan.contradictions() {
            let words = item.text();
            let named = plan::mentions(&words).next();
            add(Concern::Contradiction, named, Some(item.line), &words);
        }
        if !self.health.is_clean() && !self.plan.is_foreign() {
            add(
                Concern::Lint,
                None,
                None,
                &format!("the plan {}", self.health.summary()),
            );
        }
        found.sort_by_key(|attention| attention.kind);
        Ok(found)
    }

    fn concern_of(&self, row: &Row<'_>, status: RowStatus) -> Option<(Concern, String)> {
        match status {
            RowStatus::NeedsPerson => Some((Concern::Question, self.question(row.id)?.to_owned())),
            RowStatus::Gated => Some((
                Concern::Gate,
                format!("all that is left is its proof: {}", row.proof_text()),
            )),
            RowStatus::NotLanded => Some((Concern::NotLanded, self.why(row))),
            RowStatus::Unknown => Some((Concern::Unknown, self.why(row))),
            RowStatus::Ready | RowStatus::Waiting | RowStatus::Crowded => {
                let trouble = self.troubles().of(&self.plan, row)?;
                let kind = match trouble.cause {
                    Cause::Refused => Concern::Refused,
                    Cause::Failed => Concern::Failed,
                };
                Some((kind, trouble.why.clone()))
            }
            RowStatus::Completed if self.troubles().is_broken(&self.plan, row.id) => {
                Some((Concern::Regressed, "its proof failed when the run ended".to_owned()))
            }
            RowStatus::Completed => {
                let doubts = self.unexpected_doubts(row).into_iter();
                let lines: Vec<_> = doubts.map(|doubt| format!("{doubt}: {}", meaning_of(doubt))).collect();
                (!lines.is_empty()).then(|| (Concern::Doubted, lines.join("\n")))
            }
            RowStatus::Held | RowStatus::Blocked | RowStatus::Broken => None,
        }
    }

    /// The newest receipt of a completed row.
    pub fn receipt(&self, row: &Row<'_>) -> Option<Receipt<'_>> {
        row.is_completed().then(|| Receipt::newest(&self.plan, row.id))?
    }

    /// The doubts of a completed row that its `allow` field does not name.
    pub(super) fn unexpected_doubts(&self, row: &Row<'_>) -> Vec<Doubt> {
        let mut doubts = self.receipt(row).map(|receipt| receipt.doubts).unwrap_or_default();
        doubts.retain(|doubt| !row.allow().contains(doubt));
        doubts
    }
}

/// What a doubt on a receipt says of the work.
pub fn meaning_of(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::NoChange => "nothing but plans changed",
        Doubt::NoTests => "the proof says that it ran no test",
        Doubt::TestGamed => "the proof passes because a test was changed",
        Doubt::BreaksEarlier => "a completed row's proof fails after this work",
        Doubt::OutsidePaths => "a file outside the row's paths changed",
        Doubt::AlreadyGreen => "the proof also passes without the work",
        Doubt::TestsChanged => "a test was deleted, or changed so that its old version fails",
    }
}
