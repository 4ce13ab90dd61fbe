//! `stop`: ends one job, or every run of this plan in this clone. The work is kept.

use std::time::{Duration, Instant};

use serde::Serialize;
use snafu::Snafu;

use crate::base::context::Context;
use crate::base::error::{Advice, Advise, Code, Result};
use crate::base::fault;
use crate::base::hint::{Command, hint};
use crate::base::id::RowId;
use crate::project::Project;
use crate::run_log::{LiveRun, Outcome, Records, RowHistory, StopRequest};
use crate::status::Snapshot;

/// How long a run has to save its work and give its claims back.
const PATIENCE: Duration = Duration::from_secs(120);
const TICK: Duration = Duration::from_millis(50);

#[derive(Debug, Snafu)]
#[snafu(display("the run has been asked to stop, and is still at work"))]
struct StillGoing;

impl Advise for StillGoing {
    fn advice(&self) -> Advice {
        Code::TimedOut.advise(hint![Command::new("report"), " shows what it is doing"])
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Stop {
    /// `None` for whole runs.
    pub row: Option<RowId>,
}

/// What has ended. With nothing to stop, it is empty.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Stopped {
    /// How many runs have ended.
    pub runs: usize,
    /// The rows whose jobs have ended.
    pub rows: Vec<StoppedRow>,
}

/// A row whose job has ended.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct StoppedRow {
    /// Its id.
    pub row: RowId,
    /// `stopped`, unless the job came to another end first. Null if the run died.
    pub outcome: Option<Outcome>,
    /// The branch that keeps its work.
    pub branch: Option<String>,
}

/// Returns once the work is saved.
pub fn stop(context: &Context, Stop { row }: Stop) -> Result<Stopped> {
    let project = Project::open(context)?;
    let records = Records::of(&project.repo, &project.plan);
    let runs = records.live_runs();
    let wanted = || -> Result<Vec<RowId>> {
        let rows = records.running()?.into_iter().flat_map(|run| run.rows);
        let is_wanted = |history: &RowHistory| history.end.is_none() && row.is_none_or(|row| row == history.row);
        Ok(rows.filter(is_wanted).map(|history| history.row).collect())
    };
    let jobs = wanted()?;
    if let Some(row) = row.filter(|_| jobs.is_empty()) {
        Snapshot::new(&project, &project.read()?).row(row)?;
    }
    let request = row.map_or(StopRequest::Run, StopRequest::Job);
    runs.iter().try_for_each(|run| run.ask(request))?;

    fault::point("stop-asked");
    let asked = Instant::now();
    let is_going = || match request {
        StopRequest::Run => Ok(runs.iter().any(LiveRun::is_alive)),
        StopRequest::Job(_) => wanted().map(|jobs| !jobs.is_empty()),
    };
    while is_going()? {
        if asked.elapsed() > PATIENCE || context.is_cancelled() {
            return Err(StillGoing.into());
        }
        std::thread::sleep(TICK);
    }
    let ended = |row| {
        let last = records.runs_of(row)?.pop();
        let end = last.and_then(|mut run| run.rows.pop()?.end);
        Ok(StoppedRow {
            row,
            outcome: end.as_ref().map(|end| end.outcome),
            branch: end.and_then(|end| end.branch),
        })
    };
    Ok(Stopped {
        runs: if row.is_none() { runs.len() } else { 0 },
        rows: jobs.into_iter().map(ended).collect::<Result<_>>()?,
    })
}

impl Stopped {
    /// What happened, a line for each thing.
    pub fn lines(&self) -> Vec<String> {
        let line = |StoppedRow { row, outcome, branch }: &StoppedRow| match (outcome, branch) {
            (Some(outcome), _) if outcome.is_success() => format!("{row} was finished before it could be stopped"),
            (_, Some(branch)) => format!("Stopped {row}; its work is kept on {branch}"),
            (_, None) => format!("Stopped {row}, which had no work yet"),
        };
        let mut lines: Vec<_> = self.rows.iter().map(line).collect();
        if self.runs > 0 {
            lines.push(format!("Stopped {}", crate::base::text::count(self.runs, "run")));
        }
        if lines.is_empty() {
            lines.push("Nothing to stop: no run in this clone is working on that".to_owned());
        }
        lines
    }
}
