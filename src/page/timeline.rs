//! A run as the page draws it: what each job did with each row, and when.

use serde::Serialize;

use super::{Aim, Next};
use crate::base::hint::{Command, hint};
use crate::base::id::{RowId, Seat};
use crate::base::time::Stamp;
use crate::run_log::{Action, Liveness, Outcome, Pause, RowHistory, RunHistory, Step};

/// Times with `from` and `to` in their names are seconds since the run began. An open end is null.
#[derive(Debug, Serialize)]
pub struct Timeline {
    number: u32,
    name: Seat,
    target: String,
    engines: Vec<String>,
    jobs: usize,
    state: Liveness,
    started: Stamp,
    to: Option<f64>,
    cost_usd: Option<f64>,
    /// How many finished calls reported no cost.
    unpriced_calls: usize,
    /// Why it stopped, in words.
    stopped: Option<String>,
    /// Rows that it landed, and whose proofs failed when it ended.
    broken: Vec<RowId>,
    rows: Vec<TakenRow>,
    pauses: Vec<Stretch>,
    next: Option<Next>,
}

#[derive(Debug, Serialize)]
struct TakenRow {
    row: RowId,
    text: String,
    /// From 1.
    job: usize,
    from: f64,
    to: Option<f64>,
    outcome: Option<Outcome>,
    cost_usd: Option<f64>,
    stretches: Vec<Stretch>,
}

/// A time in which a job did one thing.
#[derive(Debug, Serialize)]
struct Stretch {
    activity: Activity,
    from: f64,
    to: Option<f64>,
    /// The engine that was called, or the reason for a pause.
    about: Option<String>,
    problem: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
enum Activity {
    Working,
    Reviewing,
    Queued,
    Proving,
    /// Waiting for a usage limit to reset, or for the remote.
    Limited,
}

impl Timeline {
    pub fn of(run: &RunHistory, aim: &Aim) -> Self {
        let next = match run.state {
            Liveness::Running => Some(hint![Command::new("stop"), " ends it, and keeps its work"]),
            Liveness::Killed => Some(hint![
                "it died before its end; ",
                run.setup.command(),
                " goes on with it"
            ]),
            Liveness::Ended => None,
        };
        let is_unpriced =
            |step: &&Step| step.action.engine().is_some() && step.result.is_some() && step.cost_usd().is_none();
        Self {
            number: run.number,
            next: next.map(|next| aim.next(next)),
            name: run.setup.name.clone(),
            target: run.setup.target.clone(),
            engines: run.setup.engines.clone(),
            jobs: run.setup.jobs,
            state: run.state,
            started: run.started,
            to: end_of(run),
            cost_usd: run.cost_usd(),
            unpriced_calls: run.steps().filter(is_unpriced).count(),
            stopped: run.end.as_ref().map(|end| end.stopped.clone()),
            broken: run.end.iter().flat_map(|end| end.broken.clone()).collect(),
            rows: run.rows.iter().map(|row| TakenRow::of(run, row)).collect(),
            pauses: run.pauses.iter().map(|pause| Stretch::of_pause(run, pause)).collect(),
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = RowId> {
        self.rows.iter().map(|taken| taken.row)
    }
}

fn offset(run: &RunHistory, time: Stamp) -> f64 {
    time.since(run.started).duration().as_secs_f64()
}

fn end_of(run: &RunHistory) -> Option<f64> {
    (run.state != Liveness::Running).then(|| offset(run, run.last_event))
}

impl TakenRow {
    fn of(run: &RunHistory, row: &RowHistory) -> Self {
        let to = row.ended.map(|ended| offset(run, ended)).or(end_of(run));
        let mut stretches = Vec::new();
        for (at, step) in row.steps.iter().enumerate() {
            let next = row.steps.get(at + 1).map(|next| offset(run, next.started));
            stretches.extend(Stretch::of_step(run, step, next.or(to)));
        }
        Self {
            row: row.row,
            text: row.text.clone(),
            job: row.job,
            from: offset(run, row.started),
            to,
            outcome: row.end.as_ref().map(|end| end.outcome),
            cost_usd: row.cost_usd(),
            stretches,
        }
    }
}

impl Stretch {
    /// A call is one stretch. A proof is the wait for its turn and then, if that came, the proving.
    ///
    /// `latest` is when the row's next step began or the row ended. A step that a kill cut short ends then.
    fn of_step(run: &RunHistory, step: &Step, latest: Option<f64>) -> Vec<Self> {
        let from = offset(run, step.started);
        let finished = step.result.as_ref().map(|result| from + result.seconds);
        // Stamps are whole seconds, so a length can reach a little past the next stamp.
        let to = finished.into_iter().chain(latest).reduce(f64::min);
        let whole = |activity| Self {
            activity,
            from,
            to,
            about: step.action.engine().map(str::to_owned),
            problem: step.result.as_ref().and_then(|result| result.problem.clone()),
        };
        match (&step.action, step.proving_from) {
            (Action::Work { .. }, _) => vec![whole(Activity::Working)],
            (Action::Review { .. } | Action::Examine { .. }, _) => vec![whole(Activity::Reviewing)],
            (Action::Proof { .. }, None) => vec![whole(Activity::Queued)],
            (Action::Proof { .. }, Some(turn)) => {
                let turn = offset(run, turn).min(to.unwrap_or(f64::INFINITY));
                let queued = Self {
                    to: Some(turn),
                    problem: None,
                    ..whole(Activity::Queued)
                };
                let proving = Self {
                    from: turn,
                    ..whole(Activity::Proving)
                };
                vec![queued, proving]
            }
        }
    }

    fn of_pause(run: &RunHistory, pause: &Pause) -> Self {
        let until = offset(run, pause.until);
        Self {
            activity: Activity::Limited,
            from: offset(run, pause.from),
            to: Some(until.min(end_of(run).unwrap_or(until))),
            about: Some(pause.why.clone()),
            problem: None,
        }
    }
}
