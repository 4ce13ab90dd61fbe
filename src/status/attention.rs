//! The one list of what needs a person. `status`, `list`, `report`, the page and `shadow.notify` all show it.

use serde::Serialize;

use super::{ClaimKind, HeldClaim, RowStatus, Snapshot, shareable};
use crate::base::error::Result;
use crate::base::hint::{Command, Hint, Piece};
use crate::base::id::RowId;
use crate::base::text;
use crate::board::claim::Phase;
use crate::evidence::Receipt;
use crate::plan::{self, Doubt, Row};
use crate::run_log::{self, Cause, Liveness, RunHistory};
use crate::workspace::Holder;

/// One thing that will not move until a person acts.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Attention {
    /// What kind of thing it is.
    pub kind: Concern,
    /// The row that it concerns. For a contradiction, the first that it names.
    pub row: Option<RowId>,
    /// The line of a contradiction in the plan.
    pub line: Option<usize>,
    /// The reason, in full.
    pub reason: String,
    /// The branch on which a run has kept the row's work.
    pub branch: Option<String>,
    /// What a person does about it. A seat is not told.
    pub next: Option<Hint>,
    /// The commands that `next` names.
    pub commands: Vec<Command>,
}

/// The kinds of thing that need a person, most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Concern {
    /// A completed row's proof failed when the run that landed it ended.
    Regressed,
    /// A row was handed back with a question.
    Question,
    /// Proven work is held until a person approves it.
    Approval,
    /// A run refused the work for a doubt.
    Refused,
    /// A run could not finish the row.
    Failed,
    /// The run that holds the row is no longer alive.
    Killed,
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
    /// A completed row has a doubt that nobody has allowed.
    Doubted,
    /// A seat gave the row back with a note, and nobody has taken it since.
    HandedBack,
    /// The row is parked in the plan.
    Blocked,
}

impl Concern {
    /// What heads an item of this kind.
    pub fn label(self) -> &'static str {
        self.words().0
    }

    /// What follows a count of such items, as in `2 failed rows`.
    pub fn noun(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Regressed => ("Broken", "broken row"),
            Self::Question => ("Question", "question"),
            Self::Approval => ("To approve", "approval"),
            Self::Refused => ("Refused", "refused row"),
            Self::Failed => ("Failed", "failed row"),
            Self::Killed => ("Its run died", "stranded row"),
            Self::Gate => ("Gate is due", "gate"),
            Self::Expired => ("Lease expired", "expired lease"),
            Self::Leftover => ("Leftover claim", "leftover claim"),
            Self::Contradiction => ("Contradiction", "contradiction"),
            Self::NotLanded => ("Waits to be merged", "unmerged row"),
            Self::Unknown => ("Unreadable record", "unreadable record"),
            Self::Lint => ("Plan needs mending", "unclean plan"),
            Self::Doubted => ("Landed with a doubt", "doubted row"),
            Self::HandedBack => ("Handed back", "returned row"),
            Self::Blocked => ("Blocked", "blocked row"),
        }
    }

    /// Whether it comes from a run's try at the row, so that there may be work to look at.
    fn is_about_a_try(self) -> bool {
        matches!(
            self,
            Self::Question | Self::Approval | Self::Refused | Self::Failed | Self::Killed
        )
    }
}

impl Attention {
    fn new(kind: Concern, row: Option<RowId>, reason: &str) -> Self {
        Self {
            kind,
            row,
            line: None,
            reason: shareable(reason),
            branch: None,
            next: None,
            commands: Vec::new(),
        }
    }

    /// Sets `next`, and the commands with it.
    pub fn advise(&mut self, next: Option<Hint>) {
        let command = |piece: &Piece| match piece {
            Piece::Command(command) => Some(command.clone()),
            Piece::Words(_) => None,
        };
        self.commands = next.iter().flat_map(Hint::pieces).filter_map(command).collect();
        self.next = next;
    }
}

impl Snapshot<'_> {
    /// Most pressing first, each with what a person does about it.
    pub fn attention(&self) -> Result<Vec<Attention>> {
        let mut list = self.concerns(self.rows()?)?;
        for item in &mut list {
            item.advise(self.next_for_attention(item));
            if let Some(row) = item.row.filter(|_| item.kind.is_about_a_try()) {
                let branch = Holder::Run.branch(&self.project.plan, row);
                item.branch = self.project.repo.branch_tip(&branch)?.map(|_| branch);
            }
        }
        Ok(list)
    }

    /// The list without its advice: the items of these rows, and those of the claims and of the plan as a whole.
    pub(super) fn concerns<'r>(&self, rows: impl Iterator<Item = (&'r Row<'r>, RowStatus)>) -> Result<Vec<Attention>> {
        let mut found = Vec::new();
        for (row, status) in rows {
            if let Some((kind, reason)) = self.concern_of_row(row, status) {
                found.push(Attention::new(kind, Some(row.id), &reason));
            }
        }
        for claim in self.claims()? {
            if let Some((kind, reason)) = self.concern_of_claim(claim) {
                found.push(Attention::new(kind, Some(claim.row), &reason));
            }
        }
        for item in self.plan.contradictions() {
            let words = item.text();
            found.push(Attention {
                line: Some(item.line),
                ..Attention::new(Concern::Contradiction, plan::mentions(&words).next(), &words)
            });
        }
        if !self.health().is_clean() && !self.plan.is_foreign() {
            let reason = format!("the plan {}", self.health().summary());
            found.push(Attention::new(Concern::Lint, None, &reason));
        }
        found.sort_by_key(|attention| attention.kind);
        Ok(found)
    }

    fn concern_of_row(&self, row: &Row<'_>, status: RowStatus) -> Option<(Concern, String)> {
        match status {
            RowStatus::NeedsPerson => Some((Concern::Question, self.question(row.id)?.to_owned())),
            RowStatus::Gated => Some((
                Concern::Gate,
                format!("all that is left is its proof: {}", row.proof_text()),
            )),
            RowStatus::NotLanded => Some((Concern::NotLanded, self.why(row))),
            RowStatus::Unknown => Some((Concern::Unknown, self.why(row))),
            RowStatus::Blocked => Some((Concern::Blocked, self.why(row))),
            RowStatus::Ready | RowStatus::Waiting | RowStatus::Crowded => {
                let Some(trouble) = self.troubles().of(&self.plan, row) else {
                    return Some((Concern::HandedBack, self.hand_back(row.id)?));
                };
                let kind = match trouble.cause {
                    Cause::Held => Concern::Approval,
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
            RowStatus::Held | RowStatus::Broken => None,
        }
    }

    fn concern_of_claim(&self, claim: &HeldClaim) -> Option<(Concern, String)> {
        let seat = &claim.seat;
        if claim.kind == ClaimKind::Leftover {
            Some((
                Concern::Leftover,
                format!("{seat} still holds it: {}", claim.why_idle()),
            ))
        } else if self.killed_holder(claim).is_some() {
            let reason = format!("{seat} still holds it, but nothing is working on it");
            Some((Concern::Killed, reason))
        } else if claim.expired {
            let reason = format!("the lease of {seat} expired at {}", claim.expires);
            Some((Concern::Expired, reason))
        } else {
            None
        }
    }

    /// The note of a seat that has returned the row. A run's own note, an answer and a forced return ask for nobody.
    fn hand_back(&self, row: RowId) -> Option<String> {
        let record = self.journal(row)?.state.record()?;
        let claim = record.claim()?;
        let is_returned = claim.phase == Phase::Released { forced_by: None } && record.answer().is_none();
        let note = claim.note.as_deref()?;
        if !is_returned || note.starts_with(run_log::NOTE_START) || run_log::is_sent_back(note) {
            return None;
        }
        Some(format!("{} says: {}", claim.seat, text::clean(note)))
    }

    /// The run of this clone whose job made the claim, if that run is no longer alive.
    pub(super) fn killed_holder(&self, claim: &HeldClaim) -> Option<&RunHistory> {
        let (name, job) = claim.seat.as_str().rsplit_once('-')?;
        job.parse::<u8>().ok()?;
        if self.journal(claim.row)?.state.record()?.mark.clone != self.board.clone_id() {
            return None;
        }
        let dead = self.dead_runs.get_or_init(|| self.or_warn(self.records().dead_runs()));
        let run = dead.iter().find(|run| run.setup.name.as_str() == name)?;
        // A kill can come between a claim and its line in the record.
        (run.state == Liveness::Killed || claim.renewed <= run.last_event).then_some(run)
    }

    /// The newest receipt of a completed row.
    pub fn receipt(&self, row: &Row<'_>) -> Option<Receipt<'_>> {
        row.is_completed().then(|| Receipt::newest(&self.plan, row.id))?
    }

    /// The doubts of a completed row that neither its receipt nor its `allow` field allows.
    pub(super) fn unexpected_doubts(&self, row: &Row<'_>) -> Vec<Doubt> {
        let Some(receipt) = self.receipt(row).filter(|receipt| !receipt.doubts.is_empty()) else {
            return Vec::new();
        };
        let doubts = Receipt::evidence_in(receipt.result).doubts.into_iter();
        let unexpected = doubts.filter(|doubted| !doubted.allowed && !row.allow().contains(&doubted.doubt));
        unexpected.map(|doubted| doubted.doubt).collect()
    }
}

/// What a doubt on a receipt says of the work.
pub fn meaning_of(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::NoChange => "nothing but plans changed",
        Doubt::NoTests => "the proof says that it ran no test",
        Doubt::TestGamed => "the proof passes because a test was changed",
        Doubt::BreaksEarlier => "a test or a proof that passed fails after this work",
        Doubt::OutsidePaths => "a file outside the row's paths changed",
        Doubt::AlreadyGreen => "the proof also passes without the work",
        Doubt::TestsChanged => "a test was deleted, or changed so that its old version fails",
        Doubt::AlreadyFailing => "tests that failed before the work may go on failing",
        Doubt::SpecialCased => "the new code is fitted to its tests",
    }
}
