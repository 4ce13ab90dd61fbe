//! Reads a run's record, whether the run is going, has ended or was killed.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::entry::{FILE_NAME, Line};
use super::{Action, Entry, Error, Outcome, Result, RowEnd, RunEnd, Setup, StepResult, VERSION};
use crate::base::fs;
use crate::base::id::{RowId, Seat};
use crate::base::time::Stamp;
use crate::engine::sanitized_line;
use crate::evidence::Receipt;
use crate::plan::Plan;

/// More than the writer ever puts in one file.
const MOST_BYTES: u64 = 128 << 20;

/// Whether a run is still going.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Liveness {
    /// It is going.
    Running,
    /// It ended by itself, or on a signal that it could handle.
    Ended,
    /// Its process is gone, and it recorded no end.
    Killed,
}

/// One run.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RunHistory {
    /// Its number among this clone's runs of the plan, as `report --run` takes it.
    pub number: u32,
    #[serde(flatten)]
    pub setup: Setup,
    /// Whether it is still going.
    pub state: Liveness,
    /// When it began.
    pub started: Stamp,
    /// When it last recorded anything.
    pub last_event: Stamp,
    /// How often it was killed and went on.
    pub restarts: usize,
    /// In the order in which they were first taken.
    pub rows: Vec<RowHistory>,
    /// Its waits for a usage limit.
    pub pauses: Vec<Pause>,
    /// How it ended, if it did.
    pub end: Option<RunEnd>,
    /// Where its record is.
    pub folder: PathBuf,
}

/// What one run did with one row.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RowHistory {
    /// Its id.
    pub row: RowId,
    /// Its text.
    pub text: String,
    /// The job that had it last, from 1.
    pub job: usize,
    /// That job's seat.
    pub seat: Seat,
    /// When it was first taken.
    pub started: Stamp,
    /// When the run finished with it.
    pub ended: Option<Stamp>,
    /// Its calls and proofs, in order.
    pub steps: Vec<Step>,
    /// What became of it; null while it is under way, and if the run was killed.
    pub end: Option<RowEnd>,
}

/// One call of an engine, or one proof.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(rename = "Try"))]
pub struct Step {
    /// Its number in the run.
    pub step: u32,
    /// When it began.
    pub started: Stamp,
    /// When a proof stopped waiting for its turn.
    pub proving_from: Option<Stamp>,
    #[serde(flatten)]
    pub action: Action,
    /// Null while it is under way, and if the run was killed.
    pub result: Option<StepResult>,
}

/// A wait for a usage limit to reset.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Pause {
    /// When it began.
    pub from: Stamp,
    /// When it was to end.
    pub until: Stamp,
    /// Which engine was limited.
    pub why: String,
}

impl RunHistory {
    /// `None` for a run that was killed before its first line.
    pub(super) fn read(folder: &Path) -> Result<Option<Self>> {
        // Asked first, so that a run which ends during the read is not taken for a killed one.
        let state = if is_running(folder) {
            Liveness::Running
        } else {
            Liveness::Killed
        };
        let bytes = fs::read(&folder.join(FILE_NAME), MOST_BYTES)?.unwrap_or_default();
        Self::parse(&bytes, folder, state)
    }

    /// `state` holds unless the events include the run's end.
    pub fn parse(bytes: &[u8], folder: &Path, state: Liveness) -> Result<Option<Self>> {
        // A line that does not parse was cut short by a kill, or is an event of a later version.
        let mut lines = bytes
            .split(|byte| *byte == b'\n')
            .filter_map(|line| serde_json::from_slice::<Line>(line).ok());
        let Some(Line {
            at,
            entry: Entry::Started { version, setup },
        }) = lines.next()
        else {
            return Ok(None);
        };
        if version > VERSION {
            let path = folder.join(FILE_NAME);
            return Err(Error::Newer { path, version });
        }
        let mut run = Self {
            number: number_and_start(folder).map_or(0, |(number, _)| number),
            setup,
            state,
            started: at,
            last_event: at,
            restarts: 0,
            rows: Vec::new(),
            pauses: Vec::new(),
            end: None,
            folder: folder.to_owned(),
        };
        let mut places = HashMap::new();
        lines.for_each(|line| run.apply(line, &mut places));
        Ok(Some(run))
    }

    /// `places` says where in `self.rows` each row is.
    fn apply(&mut self, Line { at, entry }: Line, places: &mut HashMap<RowId, usize>) {
        self.last_event = self.last_event.max(at);
        match entry {
            Entry::Started { setup, .. } => {
                self.setup = setup;
                self.restarts += 1;
            }
            Entry::RowTaken { row, text, job, seat } => {
                let taken = RowHistory {
                    row,
                    text,
                    job,
                    seat,
                    started: at,
                    ended: None,
                    steps: Vec::new(),
                    end: None,
                };
                let place = *places.entry(row).or_insert(self.rows.len());
                match self.rows.get_mut(place) {
                    Some(earlier) => {
                        *earlier = RowHistory {
                            started: earlier.started,
                            steps: std::mem::take(&mut earlier.steps),
                            ..taken
                        }
                    }
                    None => self.rows.push(taken),
                }
            }
            Entry::StepBegan { row, step, action } => {
                if let Some(&place) = places.get(&row) {
                    self.rows[place].steps.push(Step {
                        step,
                        started: at,
                        proving_from: None,
                        action,
                        result: None,
                    });
                }
            }
            Entry::ProofBegan { row, step } => {
                if let Some(step) = self.step_mut(places.get(&row), step) {
                    step.proving_from.get_or_insert(at);
                }
            }
            Entry::StepEnded { row, step, result } => {
                if let Some(step) = self.step_mut(places.get(&row), step) {
                    step.result = Some(result);
                }
            }
            Entry::Paused { until, why } => self.pauses.push(Pause { from: at, until, why }),
            Entry::RowEnded { row, end } => {
                if let Some(&place) = places.get(&row) {
                    self.rows[place].ended = Some(at);
                    self.rows[place].end = Some(*end);
                }
            }
            Entry::Ended(end) => {
                self.state = Liveness::Ended;
                self.end = Some(end);
            }
        }
    }

    fn step_mut(&mut self, place: Option<&usize>, number: u32) -> Option<&mut Step> {
        self.rows
            .get_mut(*place?)?
            .steps
            .iter_mut()
            .rfind(|step| step.step == number)
    }

    /// A kill can come between a landing and its record. The plan then has a receipt of the job's seat.
    pub fn add_unrecorded_landings(&mut self, plan: &Plan<'_>) {
        for history in self.rows.iter_mut().filter(|history| history.end.is_none()) {
            let is_its_own = |text| Receipt::read(text).seat == Some(history.seat.as_str());
            let mut receipts = plan.receipts(history.row);
            let Some(entry) = receipts.find(|entry| entry.stamp >= self.started && is_its_own(entry.text)) else {
                continue;
            };
            let receipt = Receipt::read(entry.text);
            let mut results = history.steps.iter().rev().filter_map(|step| step.result.as_ref());
            history.end = Some(RowEnd {
                evidence: Some(sanitized_line(receipt.result, 500)),
                doubts: receipt.doubts,
                summary: results.find_map(|result| result.summary.clone()),
                ..RowEnd::new(Outcome::Landed)
            });
            history.ended = Some(entry.stamp);
        }
    }

    pub fn rows_with(&self, outcome: Outcome) -> impl Iterator<Item = &RowHistory> {
        let has_it = move |row: &&RowHistory| row.end.as_ref().is_some_and(|end| end.outcome == outcome);
        self.rows.iter().filter(has_it)
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.rows.iter().flat_map(|row| &row.steps)
    }

    /// The sum of the costs that engines reported, if any did.
    pub fn cost_usd(&self) -> Option<f64> {
        Step::total_cost(self.steps())
    }

    /// A call's transcript, or a proof's output. It is empty if there was none.
    pub fn text_of(&self, step: &Step) -> Result<String> {
        Ok(fs::read_text(&text_file(&self.folder, step.step), MOST_BYTES)?)
    }
}

impl RowHistory {
    /// The sum of the costs that engines reported, if any did.
    pub fn cost_usd(&self) -> Option<f64> {
        Step::total_cost(&self.steps)
    }
}

impl Step {
    pub fn cost_usd(&self) -> Option<f64> {
        self.result.as_ref()?.cost_usd
    }

    pub fn total_cost<'a>(steps: impl IntoIterator<Item = &'a Self>) -> Option<f64> {
        steps
            .into_iter()
            .filter_map(Self::cost_usd)
            .reduce(|sum, cost| sum + cost)
    }
}

/// A folder's name is the run's number, which orders runs whatever the clock does, and its start in Unix time.
pub(super) fn number_and_start(folder: &Path) -> Option<(u32, Stamp)> {
    let (number, start) = folder.file_name()?.to_str()?.split_once('-')?;
    Some((number.parse().ok()?, Stamp::from_unix(start.parse().ok()?)))
}

pub(super) fn text_file(folder: &Path, step: u32) -> PathBuf {
    folder.join(format!("{step}.txt"))
}

/// A run holds the lock on its events for as long as it lives.
pub(super) fn is_running(folder: &Path) -> bool {
    File::open(folder.join(FILE_NAME)).is_ok_and(|file| file.try_lock_shared().is_err())
}
