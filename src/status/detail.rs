//! Everything about one row, as `show`, `list` and the page give it.

use std::collections::HashMap;

use serde::Serialize;

use super::past::Past;
use super::{Concern, HeldClaim, RowStatus, Snapshot, shareable};
use crate::base::error::Result;
use crate::base::hint::Hint;
use crate::base::id::{RowId, Seat};
use crate::base::time::Stamp;
use crate::board::Journal;
use crate::board::claim::{Claim, Phase};
use crate::evidence::Receipt;
use crate::plan::{self, Doubt, Row, State};
use crate::run_log::Trouble;

/// Everything about one row. A text that holds a secret is withheld.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RowDetail {
    /// Its id.
    pub row: RowId,
    /// What is true once it is done.
    pub text: String,
    /// Where it stands, by the plan and the board together.
    pub status: RowStatus,
    /// The status with its reason, in words.
    pub why: String,
    /// The kinds of thing for which it needs a person, most pressing first.
    pub concerns: Vec<Concern>,
    /// Its state in the plan alone.
    pub state: State,
    /// Its line in the plan.
    pub line: usize,
    /// The heading that it stands under.
    pub milestone: Option<String>,
    /// Whether it is the row that proves its milestone.
    pub dod: bool,
    /// The indented lines below it; empty if there are none.
    pub notes: String,
    /// The file that it was imported from.
    pub source: Option<String>,
    /// Its proof, starting with `cmd`, `read` or `gate`.
    pub proof: String,
    /// The rows that its `needs` names.
    pub needs: Vec<RowId>,
    /// The open rows that it waits for: its needs and, for a DoD row, the rest of its milestone.
    pub waits_for: Vec<RowId>,
    /// The rows whose `needs` name it.
    pub dependents: Vec<RowId>,
    /// The globs of the files that it may change.
    pub paths: Vec<String>,
    /// The doubts that it expects.
    pub allow: Vec<Doubt>,
    /// The open contradictions that name it, or else one that names a row it depends on.
    pub contradictions: Vec<Contradiction>,
    /// The seat that holds it, or that proved it.
    pub owner: Option<Seat>,
    /// The branch that has its work.
    pub branch: Option<String>,
    /// The claim, while it is held.
    pub claim: Option<HeldClaim>,
    /// The note of its owner's last renewal.
    pub checkpoint: Option<String>,
    /// What it was last handed back asking.
    pub question: Option<String>,
    /// A person's answer to that.
    pub answer: Option<String>,
    /// Its newest receipt, from the plan or, until it lands, from the board.
    pub receipt: Option<ReceiptLine>,
    /// The doubts that the receipt names.
    pub doubts: Vec<Doubt>,
    /// Why the last run that tried it could not land it.
    pub trouble: Option<Trouble>,
    #[serde(flatten)]
    pub past: Past,
    /// What moves it on; null when nothing is left to do.
    pub next: Option<Hint>,
}

/// An open item under Contradictions.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Contradiction {
    /// Its line in the plan.
    pub line: usize,
    /// All that it says.
    pub text: String,
}

/// The record of a proof.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ReceiptLine {
    /// When the proof passed.
    pub time: Stamp,
    /// `CHECK -> RESULT`.
    pub text: String,
    /// False where no proof or observation stands behind it, as for a row that was imported as ticked.
    pub proven: bool,
    /// Whether the proof was seen to fail without the work.
    pub failed_without_work: bool,
}

impl ReceiptLine {
    fn new(time: Stamp, text: &str) -> Self {
        let receipt = Receipt::read(text);
        Self {
            time,
            text: shareable(text),
            proven: receipt.is_proven,
            failed_without_work: receipt.failed_without_work,
        }
    }
}

/// How much is read for each row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Depth {
    /// Only what the snapshot has. [`RowDetail::past`] is empty, and a completed row has no owner or branch.
    Present,
    /// Also each row's journal, and the records of runs.
    #[default]
    Past,
}

impl Snapshot<'_> {
    /// The details of these rows, with next steps as advice to `seat`, or to a person when there is none.
    pub fn details(&self, rows: &[&Row<'_>], seat: Option<&Seat>, depth: Depth) -> Result<Vec<RowDetail>> {
        self.journals()?;
        let mut pasts = match depth {
            Depth::Present => HashMap::new(),
            Depth::Past => self.pasts(rows)?,
        };
        let dependents = self.plan.dependents();
        let contradictions = self.contradictions_by_row();
        let mut concerns = HashMap::<_, Vec<_>>::new();
        for item in self.concerns(rows.iter().map(|&row| (row, self.status(row))))? {
            concerns.entry(item.row).or_default().push(item.kind);
        }
        let detail = |row: &&Row<'_>| {
            let (journal, past) = pasts.remove(&row.id).unwrap_or_default();
            let mut detail = RowDetail {
                dependents: dependents.get(&row.id).cloned().unwrap_or_default(),
                contradictions: contradictions.get(&row.id).cloned().unwrap_or_default(),
                concerns: concerns.remove(&Some(row.id)).unwrap_or_default(),
                next: self.next_for_row(row, seat),
                past,
                ..self.detail_from_plan(row)
            };
            if let Some(journal) = self.journal(row.id).or(journal.as_ref()) {
                self.add_board_facts(&mut detail, row, journal);
            }
            detail
        };
        Ok(rows.iter().map(detail).collect())
    }

    fn detail_from_plan(&self, row: &Row<'_>) -> RowDetail {
        let receipt = self
            .plan
            .receipts(row.id)
            .max_by_key(|receipt| (receipt.stamp, receipt.line));
        let milestone = self.plan.milestone_of(row);
        RowDetail {
            row: row.id,
            text: shareable(&row.text()),
            status: self.status(row),
            why: shareable(&self.why(row)),
            concerns: Vec::new(),
            state: row.state,
            line: row.line,
            milestone: milestone.map(|milestone| shareable(&milestone.heading())),
            dod: row.is_dod,
            notes: shareable(&self.plan.notes(row)),
            source: self.plan.source_of(row).as_deref().map(shareable),
            proof: shareable(&row.proof_text()),
            needs: row.needs().collect(),
            waits_for: if row.is_completed() {
                Vec::new()
            } else {
                self.plan.waits_for(row)
            },
            dependents: Vec::new(),
            paths: row.paths().iter().map(|glob| shareable(&glob.to_string())).collect(),
            allow: row.allow(),
            contradictions: Vec::new(),
            owner: None,
            branch: None,
            claim: self.claim_on(row.id),
            checkpoint: None,
            question: None,
            answer: None,
            receipt: receipt.map(|receipt| ReceiptLine::new(receipt.stamp, receipt.text)),
            doubts: self.receipt(row).map(|receipt| receipt.doubts).unwrap_or_default(),
            trouble: self.troubles().of(&self.plan, row).cloned(),
            past: Past::default(),
            next: None,
        }
    }

    fn add_board_facts(&self, detail: &mut RowDetail, row: &Row<'_>, journal: &Journal) {
        let Some(claim) = journal.state.claim() else { return };
        let unlanded = self.unlanded(row, journal);
        let is_reopened = claim.proven().is_some() && unlanded.is_none() && !row.is_completed();
        if is_reopened {
            return;
        }
        if !matches!(claim.phase, Phase::Released { .. }) {
            detail.owner = Some(claim.seat.clone());
        }
        detail.branch = branch_of(claim).map(shareable);
        detail.checkpoint = claim.checkpoint().map(shareable);
        detail.question = claim.question.as_deref().map(shareable);
        detail.answer = claim.answer.as_ref().map(|answer| shareable(&answer.text));
        if let Some((record, proven)) = unlanded.zip(claim.proven()) {
            let text = format!("{} -> {}", row.check(), proven.receipt);
            detail.doubts = Receipt::read(&text).doubts;
            detail.receipt = Some(ReceiptLine::new(record.mark.time, &text));
        }
    }

    fn contradictions_by_row(&self) -> HashMap<RowId, Vec<Contradiction>> {
        let whole = |item: &plan::Item<'_>| Contradiction {
            line: item.line,
            text: shareable(&item.text()),
        };
        let mut by_row: HashMap<RowId, Vec<Contradiction>> = HashMap::new();
        for item in self.plan.contradictions() {
            for named in plan::mentions(&item.text()) {
                let known = by_row.entry(named).or_default();
                if known.last().is_none_or(|last| last.line != item.line) {
                    known.push(whole(item));
                }
            }
        }
        for (row, (_, item)) in self.plan.contradicted() {
            if self.plan.row(row).is_some_and(|row| !row.is_completed()) {
                by_row.entry(row).or_insert_with(|| vec![whole(item)]);
            }
        }
        by_row
    }
}

fn branch_of(claim: &Claim) -> Option<&str> {
    let proven_on = claim.proven().and_then(|proven| proven.branch.as_deref());
    proven_on.or(claim.work.branch.as_deref())
}
