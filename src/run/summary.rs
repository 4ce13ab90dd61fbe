//! What a run says when it ends, and how it gets there.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::notify::Notice;
use super::scheduler::Halt;
use super::{Error, Run};
use crate::base::error::{Exit, Failure, Interrupted, Result};
use crate::base::id::{RowId, Seat};
use crate::base::text;
use crate::base::time::Span;
use crate::engine::Usage;
use crate::engine::calls::ReportedFailure;
use crate::engine::calls::review::Finding;
use crate::evidence::proof::Conditions;
use crate::land::{self, VerifyRows};
use crate::plan::Plan;
use crate::project::Project;
use crate::run_log::{Entry, Outcome, PassedOver, Recorder, RowEnd, RunEnd};
use crate::status::{RowStatus, Snapshot};

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    /// Every row is completed.
    Finished,
    /// What is left waits, is held, needs a person, has been tried or was not asked for.
    NothingReady,
    /// It took as many rows as `--max-tasks` allows.
    MaxTasks,
    /// The time given with `--until` or `--for` has come.
    Deadline,
    /// It spent what `--max-usd` allows.
    Budget,
    /// It got a signal.
    Interrupted,
    /// A fault that every other row would meet too, or a landed row whose proof no longer passes.
    Error,
}

impl Stop {
    /// What follows "stopped because".
    pub fn words(self) -> &'static str {
        match self {
            Self::Finished => "the plan is finished",
            Self::NothingReady => "it has no other row to take",
            Self::MaxTasks => "it reached --max-tasks",
            Self::Deadline => "its time was up",
            Self::Budget => "the budget is spent",
            Self::Interrupted => "it was interrupted",
            Self::Error => "of an error",
        }
    }
}

/// A run that has ended.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Ran {
    /// The first engine, without its model. It is empty under `--allow`, which calls none.
    pub engine: String,
    /// Every engine, with its model, in the order in which a row goes to them.
    pub engines: Vec<String>,
    /// The branch that work lands on.
    pub target: String,
    /// The rows that it took, in the order in which they ended.
    pub rows: Vec<Worked>,
    /// Why it ended.
    pub stopped: Stop,
    /// Where the plan's rows stand now, in words.
    pub left: String,
    /// The open rows that it was aimed at and did not take. A long list is cut short.
    pub passed_over: Vec<PassedOver>,
    /// Rows that it landed, and whose proofs failed when it ended.
    pub broken: Vec<RowId>,
    /// What would make the next run go better.
    pub advice: Vec<String>,
    /// How long it took.
    pub seconds: f64,
    #[serde(flatten)]
    pub usage: Usage,
    /// What stopped it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ReportedFailure>,
    #[serde(skip)]
    pub exit: Exit,
    /// `error`, for a caller that fails with it.
    #[serde(skip)]
    pub failure: Option<Failure>,
}

/// A row that a run took.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Worked {
    /// Its id.
    pub row: RowId,
    /// The seat that held it.
    pub seat: Seat,
    /// Its text.
    pub text: String,
    /// Whether it is completed on the target.
    pub landed: bool,
    #[serde(flatten)]
    pub end: RowEnd,
    /// Tools that the engine was refused.
    pub denied: Vec<String>,
    /// From `--review`.
    pub findings: Vec<Finding>,
    #[serde(flatten)]
    pub usage: Usage,
    /// Why it did not land.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ReportedFailure>,
}

/// Where the plan stands once the jobs have ended.
#[derive(Default)]
struct Standing {
    is_finished: bool,
    left: String,
    passed_over: Vec<PassedOver>,
    /// Set if a row that the user named was not taken.
    refusal: Option<Failure>,
}

impl Run<'_> {
    /// Verifies what landed, and closes the record.
    pub(super) fn conclude(&self, project: &Project, rows: Vec<Worked>, halt: Option<Halt>, started: Instant) -> Ran {
        let standing = self.standing(project, &rows).unwrap_or_else(|failure| Standing {
            left: failure.message,
            ..Standing::default()
        });
        let (mut stopped, mut failure) = match halt {
            // An interrupt leaves the closing proofs unrun.
            _ if standing.is_finished && self.context.is_cancelled() => (Stop::Interrupted, Some(Interrupted.into())),
            _ if standing.is_finished => (Stop::Finished, None),
            Some(Halt { stop, failure }) => (stop, failure),
            None => (Stop::NothingReady, standing.refusal),
        };
        let mut broken = Vec::new();
        if !self.context.is_cancelled() {
            let fault = match self.verify(project) {
                Ok(rows) if rows.is_empty() => None,
                Ok(rows) => {
                    broken.clone_from(&rows);
                    let target = self.queue.target().to_owned();
                    Some(Error::Broken { rows, target }.into())
                }
                Err(unverified) => failure.is_none().then_some(unverified),
            };
            if fault.is_some() {
                stopped = if self.context.is_cancelled() {
                    Stop::Interrupted
                } else {
                    Stop::Error
                };
                failure = fault;
            }
        }
        let is_as_asked = |outcome: Outcome| outcome.is_success() || (outcome == Outcome::Held && self.request.hold);
        let is_success = rows.iter().all(|row| is_as_asked(row.end.outcome));
        let exit = Exit::done_if(is_success);
        let took = started.elapsed();
        let waited = self.queue.waited_for_provers();
        let advice = advice_on_provers(self.queue.provers().count(), self.request.jobs, waited, took);
        let first = self.engines.all().first();
        let ran = Ran {
            engine: first.map(|worker| worker.engine_name().to_owned()).unwrap_or_default(),
            engines: self.engines.names(),
            target: self.queue.target().to_owned(),
            rows,
            stopped,
            left: standing.left,
            passed_over: standing.passed_over,
            broken,
            advice: Vec::from_iter(advice),
            seconds: took.as_millis() as f64 / 1000.0,
            usage: self.ledger.usage(),
            exit: failure.as_ref().map_or(exit, |failure| failure.code.exit()),
            error: failure.clone().map(ReportedFailure::of),
            failure,
        };
        self.tell_new_needs(project);
        self.announce_end(&ran);
        ran
    }

    fn standing(&self, project: &Project, rows: &[Worked]) -> Result<Standing> {
        let (_, text) = self.queue.plan(project)?;
        let snapshot = Snapshot::new(project, &text);
        let tally = snapshot.tally()?;
        let mut left = match tally.count(RowStatus::Ready) {
            0 => tally.to_string(),
            ready => format!("{ready} ready, {tally}"),
        };
        if !snapshot.health().is_clean() {
            left += &format!("; the plan {}", snapshot.health().summary());
        }
        let troubles = self.records.troubles()?;
        let taken: HashSet<_> = rows.iter().map(|row| row.row).collect();
        let passed = self.chooser(&snapshot, &troubles)?.passed_over(&taken)?;
        let named = passed.iter().find(|passed| self.request.rows.contains(&passed.row));
        let refusal = named.map(|passed| Error::NotTaken {
            row: passed.row,
            why: passed.why.clone(),
            next: snapshot
                .plan
                .row(passed.row)
                .and_then(|row| snapshot.next_for_row(row, None))
                .unwrap_or_default(),
        });
        Ok(Standing {
            is_finished: tally.is_finished(),
            left,
            passed_over: passed,
            refusal: refusal.map(Failure::from),
        })
    }

    /// The rows that this run landed and whose proofs fail on the target. After a kill, it covers the earlier part too.
    fn verify(&self, project: &Project) -> Result<Vec<RowId>> {
        let Some(mut history) = self.recorder.get().map(Recorder::history).transpose()?.flatten() else {
            return Ok(Vec::new());
        };
        let (commit, text) = self.queue.plan(project)?;
        let plan = Plan::parse(&text);
        history.add_unrecorded_landings(&plan);
        let landed: Vec<_> = history.rows_with(Outcome::Landed).map(|row| row.row).collect();
        let request = VerifyRows {
            plan: &plan,
            rows: &landed,
            commit,
            conditions: &Conditions::of(self.context, &project.settings()?),
        };
        let mut broken = Vec::new();
        for failed in land::verify(project, self.queue.provers(), &request)? {
            if failed.flaky {
                let rows = text::list(&failed.rows, 8);
                self.context
                    .warn(format!("the proof of {rows} is flaky: it failed, and then passed"));
            } else {
                broken.extend(failed.rows);
            }
        }
        // The failure is reported even if it cannot be remembered.
        if let Err(error) = self.records.set_broken(self.context, &plan, &broken) {
            self.context.warn(error.to_string());
        }
        Ok(broken)
    }

    fn announce_end(&self, ran: &Ran) {
        let cause = ran.error.as_ref().and_then(|error| error.message.lines().next());
        let cause = cause.filter(|_| ran.stopped == Stop::Error);
        let cause = cause.map(|cause| format!(" ({})", crate::engine::sanitized_line(cause, 400)));
        let stopped = format!("{}{}", ran.stopped.words(), cause.unwrap_or_default());
        let landed = ran.rows.iter().filter(|row| row.end.outcome.is_success()).count();
        let taken = text::count(ran.rows.len(), "row");
        let message = format!("Finished {landed} of {taken}, and stopped because {stopped}");
        if let Some(recorder) = self.recorder.get() {
            recorder.write(Entry::Ended(RunEnd {
                stopped,
                left: crate::engine::sanitized_line(&ran.left, 400),
                passed_over: ran.passed_over.clone(),
                broken: ran.broken.clone(),
                advice: ran.advice.clone(),
                interrupted: ran.stopped == Stop::Interrupted,
            }));
        }
        let notice = Notice::Ended {
            stopped: ran.stopped,
            landed,
            not_landed: ran.rows.len() - landed,
            cost_usd: ran.usage.cost_usd,
        };
        self.notifier.send(notice, &message);
    }
}

/// Given when rows waited for a prover for a quarter of the run.
fn advice_on_provers(provers: usize, jobs: usize, waited: Duration, took: Duration) -> Option<String> {
    let would_help = provers < jobs && waited >= Duration::from_secs(5) && waited * 4 >= took;
    would_help.then(|| {
        format!(
            "Finished work waited {} in all for {}. --provers {jobs} would land it sooner, if your proofs can run at once.",
            Span::seconds(waited.as_secs().try_into().unwrap_or(u32::MAX)).rough(),
            text::count(provers, "prover"),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_provers_are_advised_only_where_they_would_have_helped() {
        let advice =
            |provers, waited| advice_on_provers(provers, 4, Duration::from_secs(waited), Duration::from_secs(600));
        assert!(advice(1, 300).unwrap().contains("for 1 prover. --provers 4"));
        assert_eq!([advice(1, 100), advice(4, 300)], [None, None]);
    }
}
