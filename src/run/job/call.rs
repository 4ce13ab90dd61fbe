//! Gets an answer from one engine. A provider's fault uses up none of the engine's chances.

use std::ops::ControlFlow;
use std::path::Path;

use super::setback::Setback;
use super::{Job, OpenStep};
use crate::base::error::{Failure, Interrupted, Result};
use crate::base::event::{JobStep, RunEvent};
use crate::base::fault;
use crate::base::text;
use crate::base::time::Span;
use crate::engine::calls::Ending;
use crate::engine::{self, Answer, ErrorKind, Recovery, Usage, Worker};
use crate::git;
use crate::run::engines::Absence;
use crate::run::prompt::{Briefing, Situation, Sources};
use crate::run_log::{Action, StepResult};
use crate::workspace::Progress;

/// The waits, in seconds, before each new call after a passing fault. They add up to 25 minutes.
const BACK_OFF: [u32; 10] = [5, 10, 20, 40, 80, 160, 300, 300, 300, 300];
/// How often an engine that stalls is started again.
const MOST_STALLS: usize = 2;
/// How long an engine is left alone when it does not say when its limit resets.
const UNKNOWN_RESET: Span = Span::seconds(300);
/// The least such time, in case the provider's clock is ahead of ours.
const LEAST_RESET: Span = Span::seconds(5);
const MOST_IGNORED: usize = 20;
const MOST_FOLLOW_UPS: usize = 10;

pub enum Called {
    Done,
    Asked(String),
    /// The engine is limited or logged out, and has been marked so.
    Absent,
    Failed(Failure),
}

/// The faults that one request has met.
#[derive(Default)]
pub struct Faults {
    passing: usize,
    stalls: usize,
}

/// What follows a call that failed.
pub enum Retry {
    /// With the reason.
    Again(&'static str),
    Absent,
    Never,
}

impl Job<'_> {
    /// Lets the engine work, and commits what it leaves, however it ends.
    pub(super) fn call(&mut self, engine: usize, setback: Option<&Setback>) -> Result<Called> {
        let mut reason = setback.map(|setback| setback.kind.reason());
        let mut faults = Faults::default();
        self.story.was_screened = false;
        loop {
            let request = self.request(engine, setback)?;
            if self.lease.is_stopped(self.run) {
                return Err(Interrupted.into());
            }
            let error = match self.call_once(self.run.engines.get(engine), request, reason)? {
                Attempt::Answered(None) => return Ok(Called::Done),
                Attempt::Answered(Some(question)) => return Ok(Called::Asked(question)),
                Attempt::ShareSpent => continue,
                Attempt::Failed(error) => error,
            };
            match self.after_fault(engine, &error, &mut faults)? {
                Retry::Again(why) => reason = Some(why),
                Retry::Absent => return Ok(Called::Absent),
                Retry::Never => return Ok(Called::Failed((*error).into())),
            }
        }
    }

    /// Waits as long as the fault asks for, or marks the engine as absent.
    pub(super) fn after_fault(&self, engine: usize, error: &engine::Error, faults: &mut Faults) -> Result<Retry> {
        let context = self.project.context();
        if context.is_cancelled() {
            return Err(Interrupted.into());
        }
        let now = context.now();
        let until = match error.recovery() {
            Recovery::Passing if faults.passing < BACK_OFF.len() => {
                let wait = Span::seconds(BACK_OFF[faults.passing]);
                faults.passing += 1;
                self.pause(now.plus(wait), text::bounded(&error.to_string(), 200))?;
                return Ok(Retry::Again("the provider failed"));
            }
            Recovery::Stalled if faults.stalls < MOST_STALLS => {
                faults.stalls += 1;
                return Ok(Retry::Again("the engine stalled"));
            }
            Recovery::Limited { resets: Some(resets) } => Some(resets.max(now.plus(LEAST_RESET))),
            Recovery::Limited { resets: None } | Recovery::Passing => Some(now.plus(UNKNOWN_RESET)),
            Recovery::LoggedOut => None,
            Recovery::None if error.kind().is_lasting() => None,
            Recovery::None | Recovery::Stalled => return Ok(Retry::Never),
        };
        let failure = error.clone().into();
        if self.run.engines.all().len() > 1 {
            context.warn(format!("passing over {}: {error}", self.run.engines.get(engine).name()));
        }
        self.run.engines.set_absent(engine, Absence { until, failure });
        Ok(Retry::Absent)
    }

    fn request(&mut self, engine: usize, setback: Option<&Setback>) -> Result<engine::Request> {
        let briefing = match self.briefing.take() {
            Some(briefing) => briefing,
            None => self.prepare()?,
        };
        let complaint = setback.map(|setback| setback.complaint.as_str());
        let prompt = briefing.prompt(&Situation {
            engine: self.run.engines.get(engine).engine_name(),
            has_work: self.branch()?.progress.is_some(),
            complaint: complaint.or(self.story.earlier_failure.as_deref()),
            summary: self.story.summary.as_deref(),
            ignored: &self.story.ignored,
        });
        self.briefing = Some(briefing);
        let request = self.request_in(self.workspace.root(), prompt);
        Ok(request.for_commands(self.workspace.variables()?))
    }

    pub(super) fn request_in(&self, root: &Path, prompt: String) -> engine::Request {
        let mut request = self.run.work.asking(prompt).dir(root);
        request = request.var("SHADOW_ROW", self.row.id.bare());
        request = request.var("SHADOW_JOB", self.folder.number.get().to_string());
        let trusting = self.project.repo.trusting(self.run.context, root);
        if let Some(trust) = trusting.variables().added.get(std::ffi::OsStr::new(git::SETTINGS_VAR)) {
            request = request.var(git::SETTINGS_VAR, trust);
        }
        request
    }

    fn prepare(&mut self) -> Result<Briefing> {
        let run = self.run;
        self.workspace.set_up(&self.folder.number)?;
        let briefing = Briefing::of(&Sources {
            project: self.project,
            settings: &run.settings,
            plan: self.plan,
            row: self.row,
            claim: self.claim,
            target: run.queue.tip(self.project)?,
            worktree: self.workspace.root(),
        })?;
        self.note_ignored()?;
        Ok(briefing)
    }

    fn call_once(&mut self, worker: &Worker, request: engine::Request, reason: Option<&str>) -> Result<Attempt> {
        let parent = self.workspace.begin_work()?;
        let action = Action::Work {
            engine: worker.name(),
            reason: reason.map(str::to_owned),
            notes: self.notes_hash(),
        };
        let result = self.metered_call(worker, request, action);
        let ending = match &result {
            Ok(Some(Ok(answer))) => Some(Ending::of(answer)),
            _ => None,
        };
        let progress = match &ending {
            Some(Ending { question: None, .. }) => Progress::Finished,
            _ => Progress::Unfinished,
        };
        self.save(parent, progress)?;
        let result = result?;
        self.lease.check()?;
        self.note_ignored()?;
        Ok(match result {
            Some(Ok(answer)) => {
                self.note_denied(worker, answer);
                Attempt::Answered(self.note_ending(ending.unwrap_or_default(), reason))
            }
            Some(Err(error)) => Attempt::Failed(Box::new(error)),
            None => Attempt::ShareSpent,
        })
    }

    /// Makes one call on the run's budget, and records it. `None` if it used up its share, though the run may have more.
    pub(super) fn metered_call(
        &mut self,
        worker: &Worker,
        mut request: engine::Request,
        action: Action,
    ) -> Result<Option<Result<Answer, engine::Error>>> {
        let ledger = &self.run.ledger;
        let share = ledger.reserve(worker.metering())?;
        if let Some(limit) = share.limit() {
            request = request.max_usd(limit);
        }
        if let Action::Work { engine, reason, .. } = action.clone() {
            self.story.engine = Some(engine.clone());
            self.say(JobStep::Working { engine, reason });
        }
        let step = self.begin_step(action);
        let result = self.watch(worker, &request, &step);

        let used = Usage::of(&result);
        let is_over_limit = result
            .as_ref()
            .is_err_and(|error| error.kind() == ErrorKind::OverBudget);
        let is_share_spent = is_over_limit && share.limit().is_some();
        let total = if is_share_spent {
            ledger.settle_exhausted(share, used)
        } else {
            ledger.settle(share, used)
        };
        let said = StepResult {
            problem: result.as_ref().err().map(ToString::to_string),
            summary: result.as_ref().ok().map(|answer| Ending::of(answer).summary),
            ..StepResult::default()
        };
        self.book(&step, used, total, said);
        fault::point("engine-ended");
        Ok(Some(result).filter(|_| !is_share_spent))
    }

    /// Makes the call, recording its transcript. It is ended if the claim is lost, or a person stops the job.
    fn watch(&self, worker: &Worker, request: &engine::Request, step: &OpenStep) -> Result<Answer, engine::Error> {
        let mut transcript = self.recorder.text_file(step.number);
        worker.work(request, &mut |progress| {
            match progress {
                engine::Progress::Tick => {}
                engine::Progress::Tool(tool) => self.say(JobStep::Using(tool.to_owned())),
                engine::Progress::Transcript(lines) => transcript.add(lines),
            }
            if self.lease.is_stopped(self.run) || self.lease.check().is_err() {
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        })
    }

    /// Records the end of a call with what it `used`, and shows the run's new `total`.
    pub(super) fn book(&mut self, step: &OpenStep, used: Usage, total: Usage, said: StepResult) {
        let tokens = |usage: Usage| usage.tokens.input.saturating_add(usage.tokens.output);
        self.story.usage.add(used);
        let result = StepResult {
            cost_usd: used.cost_usd,
            tokens: tokens(used),
            summary: said.summary.filter(|summary| !summary.is_empty()),
            ..said
        };
        self.end_step(step, result);
        self.run.context.emit(RunEvent::Spent {
            calls: total.calls,
            tokens: tokens(total),
            cost_usd: total.cost_usd,
        });
    }

    /// Gives the engine's question, if it has one.
    fn note_ending(&mut self, ending: Ending, reason: Option<&str>) -> Option<String> {
        let story = &mut self.story;
        story.summarize(ending.summary, reason);
        for follow_up in ending.follow_ups {
            if story.follow_ups.len() < MOST_FOLLOW_UPS && !story.follow_ups.contains(&follow_up) {
                story.follow_ups.push(follow_up);
            }
        }
        ending.question
    }

    fn note_ignored(&mut self) -> Result<()> {
        let ignored = self.workspace.new_ignored()?;
        let shown = ignored.iter().take(MOST_IGNORED);
        self.story.ignored = shown.map(|path| engine::sanitized_line(path, 200)).collect();
        Ok(())
    }

    fn note_denied(&mut self, worker: &Worker, answer: Answer) {
        let mut denied = answer.denied;
        denied.retain(|tool| !self.story.denied.contains(tool));
        if !denied.is_empty() {
            self.run.context.warn(format!(
                "{}: {} was refused a tool: {}; the proof decides",
                self.row.id,
                worker.name(),
                text::list(&denied, 8)
            ));
        }
        self.story.denied.append(&mut denied);
    }
}

/// How one call ended.
enum Attempt {
    /// With the engine's question, if it has one.
    Answered(Option<String>),
    /// It used up its part of the budget. The run may have more.
    ShareSpent,
    Failed(Box<engine::Error>),
}
