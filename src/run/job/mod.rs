//! One row, from its claim to its landing or its return.
//!
//! | File | Job |
//! |---|---|
//! | `mod` | Passes the row from engine to engine until it lands |
//! | `call` | Gets an answer from one engine, whatever faults its provider has |
//! | `review` | Has finished work reviewed |
//! | `examine` | Has work that passed examined, and holds the worker to the tests |
//! | `land` | Hands finished work to the queue |
//! | `end` | Clears up, gives the claim back, and records what became of the row |

mod call;
mod end;
mod examine;
mod land;
mod review;
mod setback;

use std::sync::mpsc;
use std::time::Instant;

use super::choice::title;
use super::claims::Lease;
use super::engines::NextEngine;
use super::prompt::Briefing;
use super::{Error, Run, Worked};
use crate::base::error::{Failure, Interrupted, Result};
use crate::base::event::{JobStep, RunEvent};
use crate::base::fs;
use crate::base::id::ProofHash;
use crate::base::time::Stamp;
use crate::board::claim::Claim;
use crate::engine::calls::review::Finding;
use crate::engine::{self, Usage};
use crate::evidence::exam::Catch;
use crate::git::Oid;
use crate::land::target;
use crate::plan::{self, Plan, Row};
use crate::project::Project;
use crate::run_log::{Action, Entry, ExamFile, Recorder, RowEnd, StepResult};
use crate::workspace::{self, Branch, EarlierWork, JobFolder, Progress, Workspace};
use call::Called;
use setback::{Kind, Setback};

/// How much of a wait passes between looks at the clock, which goes on while a computer sleeps.
const PAUSE_SLICE: std::time::Duration = std::time::Duration::from_secs(300);

pub struct Assignment {
    pub claim: Claim,
    /// The plan that the row was claimed from.
    pub plan: String,
    /// An earlier run made the claim.
    pub is_resumed: bool,
}

pub struct Ending {
    pub worked: Worked,
    pub failure: Option<Failure>,
    /// The next row would meet the same fault, so the run should not go on.
    pub is_lasting: bool,
    pub did_call_fail: bool,
}

pub struct Job<'a> {
    run: &'a Run<'a>,
    recorder: &'a Recorder,
    /// The user's worktree.
    project: &'a Project,
    /// From 0.
    number: usize,
    claim: &'a Claim,
    lease: &'a Lease,
    plan: &'a Plan<'a>,
    row: &'a Row<'a>,
    folder: &'a JobFolder,
    workspace: Workspace<'a>,
    /// Made when an engine is first called, once the workspace is set up.
    briefing: Option<Briefing>,
    story: Story,
}

/// What is known of the row's tries.
#[derive(Default)]
struct Story {
    /// The engine that worked on it last.
    engine: Option<String>,
    summary: Option<String>,
    /// Why an earlier run did not land it.
    earlier_failure: Option<String>,
    /// The hash of the row's notes when an engine was last called for it.
    notes_read: Option<ProofHash>,
    follow_ups: Vec<String>,
    ignored: Vec<String>,
    denied: Vec<String>,
    /// `None` until a review has been made.
    findings: Option<Vec<Finding>>,
    usage: Usage,
    /// What examiners have found, in this run or an earlier one.
    exam: Option<ExamFile>,
    /// Whose work was examined each time.
    exams: Vec<Option<usize>>,
    /// The examiner's tests that failed when they last ran.
    failing: Vec<Catch>,
    /// Why a run that has an examiner leaves this row out.
    not_examined: Option<&'static str>,
    /// How many reviews have found grave faults.
    grave_reviews: usize,
    /// Whether the screen has stopped the work as it is now, so that a person who approves it has seen why.
    was_screened: bool,
    /// No engine can work, on this row or on the next.
    is_out_of_engines: bool,
}

impl Story {
    /// Takes what an engine said of a call that was made for `reason`. Resolving a conflict is not what the work is about.
    fn summarize(&mut self, summary: String, reason: Option<&str>) {
        let is_aside = self.summary.is_some() && reason == Some(Kind::Conflict.reason());
        if !summary.is_empty() && !is_aside {
            self.summary = Some(summary);
        }
    }
}

/// How a try at a row ends, short of an error. The last try's is the row's.
enum Finish {
    /// It landed, or is in a pull request.
    Done(Box<RowEnd>),
    Asked(String),
    Back(Box<Setback>),
    /// No engine is to try again until a person has decided. The failure says what about.
    Waits(Box<RowEnd>, Failure),
}

/// A call or a proof that is under way.
struct OpenStep {
    number: u32,
    started: Instant,
}

impl<'a> Job<'a> {
    pub fn work(run: &Run<'_>, project: &Project, number: usize, assignment: &Assignment) -> Result<Ending> {
        let free = run.free_folders.lock().pop();
        let folder = free.map_or_else(|| JobFolder::new(&project.repo), Ok)?;
        let ending = Job::work_in(&folder, run, project, number, assignment);
        if folder.is_free() {
            run.free_folders.lock().push(folder);
        }
        ending
    }

    fn work_in(
        folder: &JobFolder,
        run: &Run<'_>,
        project: &Project,
        number: usize,
        assignment: &Assignment,
    ) -> Result<Ending> {
        let claim = &assignment.claim;
        let plan = Plan::parse(&assignment.plan);
        let lease = Lease::new(run, claim.row);
        // So that `stop` also ends this job's set-up and proof.
        let context = project.context().with_cancel(lease.cancel.clone());
        let project = &project.within(&context);
        let mut job = Job {
            run,
            recorder: run.prepare(project)?,
            project,
            number,
            claim,
            lease: &lease,
            plan: &plan,
            row: plan::edit::find(&plan, claim.row)?,
            folder,
            workspace: folder.workspace(project, &run.settings, claim.row),
            briefing: None,
            story: Story::default(),
        };
        job.begin(assignment.is_resumed);
        let lock = match fs::Lock::wait(run.context, &workspace::row_lock(project, claim.row)) {
            Ok(lock) => lock,
            Err(error) => return Ok(job.end(Err(error.into()), None)),
        };
        if let Err(failure) = folder.enter(&job.workspace, job.row) {
            let kept = job.kept_branch();
            return Ok(job.end(Err(failure), kept));
        }
        let finish = std::thread::scope(|scope| {
            let (_working, ended) = mpsc::channel();
            let lease = &lease;
            scope.spawn(move || lease.keep(run, claim, &ended));
            job.carry_out()
        });
        let finish = finish.map_err(|failure| lease.check().err().unwrap_or(failure));
        let kept = job.close(&finish);
        // A lock's file that stays is only reused by the next run.
        let _ = lock.remove();
        Ok(job.end(finish, kept))
    }

    fn begin(&self, is_resumed: bool) {
        let text = title(self.row);
        self.recorder.write(Entry::RowTaken {
            row: self.row.id,
            text: text.clone(),
            job: self.number + 1,
            seat: self.claim.seat.clone(),
        });
        self.say(JobStep::Began { text, is_resumed });
    }

    fn carry_out(&mut self) -> Result<Finish> {
        let kept = self.open()?;
        if let Some(shown) = self.run.request.shown(self.row.id) {
            if self.workspace.worktree.tip()? != shown.commit {
                return Err(Error::Changed { row: self.row.id }.into());
            }
            self.story.was_screened = shown.was_screened;
        }
        self.story.exam = self.run.records.exam(self.row.id)?.filter(|_| kept.is_some());
        let only_proves = self.claim.proven().is_some() || !self.run.request.calls_engines();
        // Whether kept work was reviewed is not recorded, and the review must not be skipped.
        let is_ready = kept == Some(Progress::Finished) && !self.run.request.review && !self.has_unread_notes();
        if !only_proves && !is_ready {
            return self.pass_among_engines(None);
        }
        // What the proof finds in work from an earlier run uses up none of an engine's chances.
        match self.judge(None)? {
            Finish::Back(setback) if !only_proves => self.pass_among_engines(Some(setback)),
            finish => Ok(finish),
        }
    }

    /// Each engine works until the row lands or it has had its chances, and then the next one goes on from there.
    fn pass_among_engines(&mut self, mut setback: Option<Box<Setback>>) -> Result<Finish> {
        let mut tried = Vec::new();
        let mut setbacks: Vec<(usize, Kind)> = Vec::new();
        loop {
            let engine = match (self.wait_for_engine(&self.run.engines.untried(&tried))?, setback.take()) {
                (NextEngine::Ready(engine), last) => {
                    setback = last;
                    engine
                }
                (_, Some(last)) if !tried.is_empty() => return Ok(Finish::Back(last)),
                (NextEngine::Absent(_, absence), _) => {
                    self.story.is_out_of_engines = true;
                    return Err(absence.failure);
                }
                (NextEngine::Nobody, _) => return Err(Interrupted.into()),
            };
            let next = match self.call(engine, setback.as_deref())? {
                Called::Absent => continue,
                Called::Asked(question) => return Ok(self.dispute(&question).unwrap_or(Finish::Asked(question))),
                Called::Failed(failure) => Box::new(Setback::of_call(failure)),
                Called::Done => match self.judge(Some(engine))? {
                    Finish::Back(setback) => setback,
                    finish => return Ok(finish),
                },
            };
            setbacks.push((engine, next.kind));
            if setbacks.iter().filter(|met| **met == (engine, next.kind)).count() > next.kind.chances() {
                tried.push(engine);
            }
            setback = Some(next);
        }
    }

    /// Takes finished work through all that may stop it. `engine` is `None` for work that an earlier run left.
    fn judge(&mut self, engine: Option<usize>) -> Result<Finish> {
        if let Some(finish) = self.check_catches()? {
            return Ok(finish);
        }
        if let Some(engine) = engine.filter(|_| self.wants_review())
            && let Some(finish) = self.review(engine)?
        {
            return Ok(finish);
        }
        if self.wants_exam(engine)? {
            let work = match self.submit(true)? {
                Finish::Waits(end, _) if let Some(work) = end.commit => work,
                finish => return Ok(finish),
            };
            if let Some(finish) = self.examine(engine, work)? {
                return Ok(finish);
            }
        }
        self.submit(self.run.request.hold)
    }

    /// The first of `among` that can work. Under `--wait`, a limit that ends before the run's deadline is waited out.
    fn wait_for_engine(&self, among: &[usize]) -> Result<NextEngine> {
        let Run { request, engines, .. } = self.run;
        loop {
            let next = engines.next(among, self.run.context.now());
            let NextEngine::Absent(engine, absence) = &next else {
                return Ok(next);
            };
            let until = absence
                .until
                .filter(|until| request.wait && !request.is_past_deadline(*until));
            let Some(until) = until else {
                return Ok(next);
            };
            let why = format!("{} cannot work ({})", engines.get(*engine).name(), absence.failure.code);
            if engines.is_new_pause(until) {
                let why = why.clone();
                self.recorder.write(Entry::Paused { until, why });
            }
            self.pause(until, why)?;
        }
    }

    /// Waits for the one engine that can do a step.
    fn require_engine(&mut self, engine: usize) -> Result<()> {
        let NextEngine::Absent(_, absence) = self.wait_for_engine(&[engine])? else {
            return Ok(());
        };
        self.story.is_out_of_engines = true;
        Err(absence.failure)
    }

    fn pause(&self, until: Stamp, why: String) -> Result<()> {
        self.say(JobStep::Paused { until, why });
        let context = self.run.context.with_cancel(self.lease.cancel.clone());
        while context.now() < until && !context.is_cancelled() {
            context.sleep(until.since(context.now()).duration().min(PAUSE_SLICE));
        }
        self.lease.check()?;
        if context.is_cancelled() {
            return Err(Interrupted.into());
        }
        Ok(())
    }

    /// Opens the workspace, with whatever an earlier run or a seat left. Says how far that work had got.
    fn open(&mut self) -> Result<Option<Progress>> {
        let (run, project) = (self.run, self.project);
        run.queue.take_up_branch(project, self.workspace.worktree.branch())?;
        let target = run.queue.tip(project)?;
        let seats = EarlierWork::of_a_seat(project, self.claim, target)?;
        let seats_tip = seats.as_ref().and_then(|work| work.tip);
        if let Some(apart) = self.workspace.open(target, seats)? {
            let warning = format!(
                "{} goes on without {apart}, which has parted from its kept work",
                self.row.id
            );
            run.context.warn(warning);
        }
        let branch = self.branch()?;
        if branch.progress.is_some() || self.claim.note.is_some() {
            self.recall()?;
        }
        let Some(progress) = branch.progress else {
            if branch.tip != target {
                self.workspace.worktree.move_to(target)?;
            }
            return Ok(None);
        };
        // A seat that had finished would not have given the row back.
        if seats_tip == Some(branch.tip) {
            return Ok(Some(Progress::Unfinished));
        }
        // An engine's change to the plan kept the work from landing, and needs no call to undo.
        let plan = project.plan.as_str();
        if branch.engines_files(project)?.iter().any(|file| file == plan) {
            self.workspace.worktree.restore(branch.engines_base(), plan)?;
            self.save(branch.tip, progress)?;
        }
        Ok(Some(progress))
    }

    /// Takes what the record has of the row's earlier tries.
    fn recall(&mut self) -> Result<()> {
        let runs = self.run.records.runs_of(self.row.id)?;
        for row in runs.iter().flat_map(|run| &run.rows) {
            for step in &row.steps {
                let Action::Work { engine, reason, notes } = &step.action else {
                    continue;
                };
                self.story.notes_read = *notes;
                if let Some(summary) = step.result.as_ref().and_then(|result| result.summary.clone()) {
                    self.story.engine = Some(engine.clone());
                    self.story.summarize(summary, reason.as_deref());
                }
            }
            if let Some(end) = &row.end {
                self.story.earlier_failure = end.why.clone().filter(|_| end.outcome.is_trouble());
            }
        }
        Ok(())
    }

    /// Covers the notes under the row, and the one that a person left on the board. `None` if there are none.
    fn notes_hash(&self) -> Option<ProofHash> {
        let (in_plan, on_board) = (self.plan.notes(self.row), self.persons_note().unwrap_or_default());
        let has_any = !in_plan.is_empty() || !on_board.is_empty();
        has_any.then(|| ProofHash::of(&[in_plan.as_bytes(), on_board.as_bytes()]))
    }

    /// Kept work may pass its proof, and still not do what a later note asks.
    fn has_unread_notes(&self) -> bool {
        self.notes_hash().is_some_and(|now| self.story.notes_read != Some(now))
    }

    fn branch(&self) -> Result<Branch> {
        let (queue, tip) = (&self.run.queue, self.workspace.worktree.tip()?);
        let branch = Branch::read(self.project, &queue.trunk(self.project)?, self.row.id, tip)?;
        Ok(branch.ok_or_else(|| target::Error::Unrelated {
            target: queue.target().to_owned(),
        })?)
    }

    /// Commits what the workspace holds, on `parent`.
    fn save(&self, parent: Oid, progress: Progress) -> Result<Oid> {
        let message = progress.message(self.row).worded(&self.run.settings);
        self.workspace.save(parent, &message)
    }

    fn say(&self, step: JobStep) {
        self.run.context.emit(RunEvent::Job {
            job: self.number,
            row: self.row.id,
            step,
        });
    }

    fn begin_step(&self, action: Action) -> OpenStep {
        let number = self.recorder.next_step();
        self.recorder.write(Entry::StepBegan {
            row: self.row.id,
            step: number,
            action,
        });
        OpenStep {
            number,
            started: Instant::now(),
        }
    }

    /// Records a step's end. Its length is filled in here.
    fn end_step(&self, step: &OpenStep, result: StepResult) {
        self.recorder.write(Entry::StepEnded {
            row: self.row.id,
            step: step.number,
            result: StepResult {
                seconds: step.started.elapsed().as_millis() as f64 / 1000.0,
                problem: result.problem.map(|problem| engine::sanitized_line(&problem, 500)),
                ..result
            },
        });
    }
}
