//! Finds runs among the records. Each search reads no more of them than it must.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::entry::{FILE_NAME, Line};
use super::history::{is_running, number_and_start};
use super::{Entry, Liveness, Records, Result, RunHistory};
use crate::base::id::{RowId, Seat};
use crate::base::time::{Span, Stamp};

/// A run goes on from one that was cut short at most this long ago.
const CONTINUED_WITHIN: Span = Span::seconds(86_400);

/// The run that a report is about.
pub struct Night {
    pub run: RunHistory,
    /// The runs since then, each of which was told to try some of its rows again.
    pub retries: Vec<RunHistory>,
}

impl Records {
    /// Every run that is still on record, the oldest first.
    pub fn runs(&self) -> Result<Vec<RunHistory>> {
        let folders = self.run_folders();
        let runs = folders.iter().filter_map(|folder| RunHistory::read(folder).transpose());
        runs.collect()
    }

    /// The runs that took this row, the oldest first. Each has no other row.
    pub fn runs_of(&self, row: RowId) -> Result<Vec<RunHistory>> {
        let mut runs = self.runs()?;
        for run in &mut runs {
            run.rows.retain(|history| history.row == row);
        }
        runs.retain(|run| !run.rows.is_empty());
        Ok(runs)
    }

    pub fn run_numbered(&self, wanted: u32) -> Result<Option<RunHistory>> {
        let has_number = |folder: &&PathBuf| number_and_start(folder).is_some_and(|(number, _)| number == wanted);
        match self.run_folders().iter().find(has_number) {
            Some(folder) => RunHistory::read(folder),
            None => Ok(None),
        }
    }

    /// The last run that did more than try again some rows of the one before.
    pub fn last_night(&self) -> Result<Option<Night>> {
        let mut newest_first = Vec::new();
        for folder in self.run_folders().iter().rev() {
            let Some(run) = RunHistory::read(folder)? else { continue };
            let is_aimed = !run.setup.named.is_empty();
            newest_first.push(run);
            if !is_aimed {
                break;
            }
        }
        let mut night: Option<Night> = None;
        for run in newest_first.into_iter().rev() {
            match &mut night {
                Some(night) if run.retries_part_of(&night.run) => night.retries.push(run),
                _ => {
                    night = Some(Night {
                        run,
                        retries: Vec::new(),
                    })
                }
            }
        }
        Ok(night)
    }

    /// The runs that are going and have taken a row.
    pub fn running(&self) -> Result<Vec<RunHistory>> {
        let folders = self.run_folders();
        let going = folders.iter().filter(|folder| is_running(folder));
        going
            .filter_map(|folder| RunHistory::read(folder).transpose())
            .collect()
    }

    /// The last run of each name, unless it is still going.
    pub fn dead_runs(&self) -> Result<Vec<RunHistory>> {
        let mut dead = Vec::new();
        for (_, folder) in self.last_of_each_name() {
            if !is_running(&folder) {
                dead.extend(RunHistory::read(&folder)?);
            }
        }
        Ok(dead)
    }

    /// The run in whose record the next run of this name goes on.
    pub fn killed_run(&self, name: &Seat, now: Stamp) -> Option<RunHistory> {
        self.cut_short(name, now).filter(|run| run.state == Liveness::Killed)
    }

    /// The last run of this name, if it was killed or interrupted a short while ago.
    pub fn cut_short(&self, name: &Seat, now: Stamp) -> Option<RunHistory> {
        let (_, folder) = self.last_of_each_name().find(|(known, _)| known == name)?;
        let last = RunHistory::read(&folder).ok()??;
        let is_unfinished = last.state == Liveness::Killed || last.end.as_ref().is_some_and(|end| end.interrupted);
        let is_recent = now.since(last.last_event) <= CONTINUED_WITHIN;
        (is_unfinished && is_recent).then_some(last)
    }

    /// Each name that a run has had, with the folder of the last such run.
    fn last_of_each_name(&self) -> impl Iterator<Item = (Seat, PathBuf)> {
        let mut seen = HashSet::new();
        let newest_first = self.run_folders().into_iter().rev();
        let named = newest_first.filter_map(|folder| Some((name_in(&folder)?, folder)));
        named.filter(move |(name, _)| seen.insert(name.clone()))
    }
}

/// Reads only the record's first line.
fn name_in(folder: &Path) -> Option<Seat> {
    let events = BufReader::new(File::open(folder.join(FILE_NAME)).ok()?);
    match serde_json::from_str::<Line>(&events.lines().next()?.ok()?).ok()?.entry {
        Entry::Started { setup, .. } => Some(setup.name),
        _ => None,
    }
}

impl RunHistory {
    fn retries_part_of(&self, earlier: &Self) -> bool {
        let named = &self.setup.named;
        let was_taken = |row: &RowId| earlier.rows.iter().any(|history| history.row == *row);
        (1..earlier.rows.len()).contains(&named.len()) && named.iter().all(was_taken)
    }
}
