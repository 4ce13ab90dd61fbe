//! What happened to rows before now, from their journals and from the records of runs.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::Serialize;

use super::{Snapshot, shareable};
use crate::base::error::Result;
use crate::base::id::{RowId, Seat};
use crate::base::text;
use crate::base::time::Stamp;
use crate::board::claim::{Event, Record};
use crate::board::{Journal, JournalCopy};
use crate::plan::Row;
use crate::run_log::{Action, RowEnd, Step};

/// How far back one journal is read. `log` has the rest.
const MOST_RECORDS: usize = 200;
const MOST_HAPPENINGS: usize = 40;
const MOST_OUTPUT_LINES: usize = 30;

/// What happened to one row.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Past {
    /// The notes that it was handed back with, oldest first.
    pub hand_backs: Vec<HandBack>,
    /// The calls and proofs that this clone's runs spent on it, oldest first.
    pub tries: Vec<Step>,
    /// What became of it in the last run that finished with it.
    pub last_run: Option<RowEnd>,
    /// The end of what its proof last printed in a run.
    pub proof_output: Option<String>,
    /// What engines said that its calls cost.
    pub cost_usd: Option<f64>,
}

/// A note that a seat left when it returned a row.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct HandBack {
    /// When it was left.
    pub time: Stamp,
    /// Who left it.
    pub seat: Seat,
    /// What it says.
    pub note: String,
}

/// One event on the board, as a line of recent history.
#[derive(Debug, Serialize)]
pub struct Happening {
    pub time: Stamp,
    /// `None` for an answer that was given without a name.
    pub seat: Option<Seat>,
    /// A verb in the past tense.
    pub what: &'static str,
    pub row: RowId,
    pub note: Option<String>,
}

impl Snapshot<'_> {
    /// The journal and the past of each of these rows that has either.
    pub(super) fn pasts(&self, rows: &[&Row<'_>]) -> Result<HashMap<RowId, (Option<Journal>, Past)>> {
        let ids: Vec<_> = rows.iter().map(|row| row.id).collect();
        let mut pasts: HashMap<_, (Option<Journal>, Past)> = ids.iter().map(|&id| (id, Default::default())).collect();
        for (row, copy) in self.clones().rows(self.key, &ids)? {
            let entry = pasts.entry(row).or_default();
            entry.1.hand_backs = hand_backs(&copy);
            entry.0 = Some(copy.journal);
        }
        let runs = self.or_warn(self.records().runs());
        let mut last_proofs = HashMap::new();
        for run in &runs {
            for history in &run.rows {
                let Some((_, past)) = pasts.get_mut(&history.row) else {
                    continue;
                };
                past.tries.extend(history.steps.iter().cloned());
                past.cost_usd = Step::total_cost(&past.tries);
                past.last_run = history.end.clone().or(past.last_run.take());
                let is_finished_proof =
                    |step: &&Step| matches!(step.action, Action::Proof { .. }) && step.result.is_some();
                last_proofs.extend(
                    history
                        .steps
                        .iter()
                        .rfind(is_finished_proof)
                        .map(|step| (history.row, (run, step))),
                );
            }
        }
        for (row, (run, step)) in last_proofs {
            let output = text::last_lines(&self.or_warn(run.text_of(step)), MOST_OUTPUT_LINES, text::OUTPUT_WIDTH);
            pasts.entry(row).or_default().1.proof_output = Some(output).filter(|output| !output.is_empty());
        }
        Ok(pasts)
    }

    /// The newest events of the rows that moved last, newest first. Renewals would crowd out the rest, and are left out.
    ///
    /// The open journals and the receipts say which rows those are, so the cost does not grow with the board.
    pub fn recent_history(&self) -> Result<Vec<Happening>> {
        let mut last_moved = HashMap::new();
        for row in self.plan.rows().iter().filter(|row| row.is_completed()) {
            last_moved.extend(self.newest_receipt(row.id).map(|time| (row.id, time)));
        }
        for (&row, journal) in self.journals()? {
            last_moved.extend(journal.state.record().map(|record| (row, record.mark.time)));
        }
        let mut rows: Vec<_> = last_moved.keys().copied().collect();
        rows.sort_by_cached_key(|row| (Reverse(last_moved[row]), *row));
        rows.truncate(MOST_HAPPENINGS);

        let mut happenings = Vec::new();
        for JournalCopy { board, journal } in self.clones().rows(self.key, &rows)?.values() {
            let states = journal.history(board).take(MOST_HAPPENINGS);
            happenings.extend(states.filter_map(|(state, _)| Happening::of(state.record()?)));
        }
        happenings.sort_by_key(|happening| Reverse(happening.time));
        happenings.truncate(MOST_HAPPENINGS);
        Ok(happenings)
    }
}

impl Happening {
    fn of(record: &Record) -> Option<Self> {
        let claim = record.claim()?;
        let actor = record.actor();
        let (what, seat, note) = match (record.event, record.answer(), claim.open_question()) {
            (_, Some(answer), _) => ("answered", answer.by.as_ref(), Some(answer.text.as_str())),
            (Event::Return, _, Some(question)) => ("asked about", actor, Some(question)),
            (Event::Return, ..) => ("returned", actor, claim.note.as_deref()),
            (Event::Throw, ..) => ("claimed", actor, None),
            (Event::Adopt, ..) => ("adopted", actor, None),
            (Event::Accept, ..) => ("proved", actor, None),
            (Event::Renew | Event::Priority | Event::Lanes, ..) => return None,
        };
        Some(Self {
            time: record.mark.time,
            seat: seat.cloned(),
            what,
            row: claim.row,
            note: note.map(shareable),
        })
    }
}

fn hand_backs(JournalCopy { board, journal }: &JournalCopy<'_>) -> Vec<HandBack> {
    let hand_back = |record: &Record| {
        let is_return = record.event == Event::Return && record.answer().is_none();
        Some(HandBack {
            time: record.mark.time,
            seat: record.actor().filter(|_| is_return)?.clone(),
            note: shareable(record.claim()?.note.as_deref()?),
        })
    };
    let states = journal.history(board).take(MOST_RECORDS);
    let mut found: Vec<_> = states.filter_map(|(state, _)| hand_back(state.record()?)).collect();
    found.reverse();
    // A return without a note of its own carries the last one on.
    found.dedup_by(|later, earlier| later.note == earlier.note);
    found
}
