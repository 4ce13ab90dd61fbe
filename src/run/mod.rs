//! Drains a plan: claim a row, let an engine work on it in a worktree, prove it, land it, and again.
//!
//! The board says which rows a run's seats hold or have proven, and each row's branch has the work, so the same
//! command resumes after a kill at any point. The record only tells what happened.
//!
//! | File | Job |
//! |---|---|
//! | `choice` | Which rows to take, and why not the others |
//! | `scheduler` | Hands them to jobs, and decides when the run is over |
//! | `claims`, `shared_push` | Make, keep and give back claims |
//! | `engines`, `budget` | Which engine can work now, and for how much |
//! | `job` | One row, from its claim to its end |
//! | `stops` | Ends a job or the run when a person asks |
//! | `prompt` | What an engine is told |
//! | `sweep` | Clears away what earlier runs left |
//! | `summary`, `preview`, `notify` | What the user is told |

mod budget;
mod choice;
mod claims;
mod engines;
mod error;
mod job;
mod notify;
mod preview;
mod prompt;
mod request;
mod scheduler;
mod shared_push;
mod stops;
mod summary;
mod sweep;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Instant;

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::event::{Event, Sink};
use crate::base::fs;
use crate::base::hint::hint;
use crate::base::id::PlanPath;
use crate::base::parallel::side_by_side;
use crate::base::time::{Span, Stamp};
use crate::config::Settings;
use crate::engine::calls::Ending;
use crate::engine::{self, Backend, Confinement, Ledger, Purpose};
use crate::evidence::proof::Provers;
use crate::install;
use crate::install::hooks;
use crate::land::queue::{Destination, Queue};
use crate::project::Project;
use crate::project::computer;
use crate::project::stack::Stack;
use crate::run_log::{Recorder, Records, Setup, Troubles};
use crate::status::Snapshot;
use crate::workspace::{self, JobFolder};
use budget::SpentBefore;
use choice::Chooser;
use claims::Identity;
use engines::Engines;
pub use error::Error;
use notify::Notifier;
use parking_lot::Mutex;
pub use preview::{Preview, preview};
pub use request::{Approval, Request, Shown};
use scheduler::Scheduler;
use stops::Stops;
pub use summary::{Ran, Stop, Worked};

/// The longest lease under `--sync` unless one is named, since other machines wait that long for one that vanishes.
const SYNC_LEASE: Span = Span::seconds(15 * 60);

/// What all jobs share.
struct Run<'a> {
    request: &'a Request,
    context: &'a Context,
    began: Stamp,
    /// The user's worktree.
    root: PathBuf,
    plan: PlanPath,
    settings: Settings,
    identity: Identity,
    lease: Span,
    /// The folders that are between two rows.
    free_folders: Mutex<Vec<JobFolder>>,
    queue: Queue,
    engines: Engines,
    /// What every call for work asks, but for its prompt and folder.
    work: engine::Request,
    ledger: Ledger,
    spent: SpentBefore,
    records: Records,
    /// Set when the first row is taken, so that a run which takes nothing does not hide the last one's report.
    recorder: OnceLock<Recorder>,
    notifier: Notifier,
    stops: Stops,
}

pub fn run(context: &Context, request: &Request) -> Result<Ran> {
    let started = Instant::now();
    if !request.allow.is_empty() {
        crate::base::person::require(context, "allow a doubt")?;
    }
    let mut context = context.with_sink(WithoutProofs(context.clone()));
    if !request.choices.unconfined {
        context = context.confining();
    }
    let project = Project::open(&context)?;
    let name = blake3::hash(request.name.as_str().as_bytes()).to_hex();
    let only_run = project
        .repo
        .sidecar(&format!("run/{}-{name:.12}.lock", project.plan.key()));
    let only_run = fs::Lock::try_take(&only_run)?.ok_or_else(|| Error::AlreadyRunning {
        name: request.name.clone(),
    })?;
    let run = Run::new(&context, &project, request)?;
    let seats = (0..request.jobs).map(|job| Ok((job, run.identity.seat(job)?)));
    let seats = seats.collect::<Result<Vec<_>>>()?;
    run.queue.catch_up(&project)?;
    run.sweep(&project)?;
    // Even with no row left to take, a killed run still owes its closing proofs and the end of its record.
    // One whose budget was spent before it was interrupted must record that, or no later run would get a new one.
    if run.records.killed_run(&request.name, context.now()).is_some() || run.spent.is_any() {
        run.prepare(&project)?;
    }

    run.note_known_needs(&project);

    let presence = run.records.announce_run(&context)?;
    std::thread::scope(|scope| {
        let (_going, ended) = std::sync::mpsc::channel();
        let run = &run;
        scope.spawn(move || run.stops.heed(presence, run.context, &ended));

        let scheduler = Scheduler::new(run);
        side_by_side(&seats, seats.len(), |(job, seat)| scheduler.serve(*job, seat));
        run.free_folders.lock().clear();
        workspace::sweep(&project, &run.settings);
        workspace::clear_merged(&project, &request.name);
        let (rows, halt) = scheduler.finish();
        let ran = run.conclude(&project, rows, halt, started);
        only_run.remove()?;
        Ok(ran)
    })
}

/// Fails unless work can land, and the plan has what the request names.
fn open_queue(project: &Project, request: &Request, settings: &Settings) -> Result<Queue> {
    project.read()?;
    let destination = Destination::choose(request.sync, request.pr, settings);
    let provers = Provers::new(project, request.provers.unwrap_or(settings.run_provers()))?;
    let queue = Queue::new(project, destination, provers)?;
    let (head, text) = (project.repo.head()?.commit, project.read()?);
    // A row that was added just before, and not committed, would be left out without a word.
    let plan = project.plan.clone();
    if !project.is_committed(head, &text)? {
        let killed = Records::of(&project.repo, &plan).killed_run(&request.name, project.context().now());
        let uncommitted = Error::PlanUncommitted { plan };
        // The killed run would have gone on beside these edits.
        match killed {
            Some(_) => project.context().warn(uncommitted.to_string()),
            None => return Err(uncommitted.into()),
        }
    }
    choice::check_aim(&Snapshot::new(project, &queue.plan(project)?.1), request)?;
    Ok(queue)
}

impl<'a> Run<'a> {
    fn new(context: &'a Context, project: &Project, request: &'a Request) -> Result<Self> {
        let (repo, began) = (&project.repo, context.now());
        let settings = project.settings()?;
        let identity = Identity::of(project, &request.name)?;
        identity.seat(request.jobs - 1)?;
        let queue = open_queue(project, request, &settings)?;
        if Confinement::of(context, &settings, []).is_some() {
            Backend::require(context)?;
        }
        let work = request
            .choices
            .request(Purpose::Work)
            .dir(repo.root())
            .stall(request.stall);
        let work = work.hosts(&settings.run_hosts());
        let work = Ending::ask(work.reaching(Confinement::of_engine(context, &settings)))?;
        let usual_lease = match queue.destination() {
            Destination::Sync => settings.lease().min(SYNC_LEASE),
            Destination::Local | Destination::PullRequest => settings.lease(),
        };
        let records = Records::of(repo, &project.plan);
        let spent = SpentBefore::of(&records, request, context);
        Ok(Self {
            request,
            context,
            began,
            root: repo.root().to_owned(),
            plan: project.plan.clone(),
            identity,
            lease: request.lease.unwrap_or(usual_lease),
            free_folders: Mutex::default(),
            queue,
            engines: Engines::find(repo, request, &work)?,
            work,
            ledger: spent.ledger(request),
            spent,
            records,
            recorder: OnceLock::new(),
            notifier: Notifier::of(project, &request.name)?,
            stops: Stops::default(),
            settings,
        })
    }

    /// The user's worktree, opened for one thread.
    fn project(&self) -> Result<Project> {
        Project::at(self.context, &self.root, self.plan.clone())
    }

    fn chooser<'s>(&'s self, snapshot: &'s Snapshot<'s>, troubles: &'s Troubles) -> Result<Chooser<'s>> {
        Chooser::new(
            snapshot,
            self.request,
            &self.identity,
            troubles,
            self.queue.destination(),
        )
    }

    /// Before the first claim: finds the faults that every row would meet, says what the user should know, and begins
    /// the record. Later it only gives the recorder.
    fn prepare(&self, project: &Project) -> Result<&Recorder> {
        if let Some(recorder) = self.recorder.get() {
            return Ok(recorder);
        }
        install::preflight::check(project)?;
        Identity::remember_place(project)?;
        computer::remember(&project.repo, &project.plan);
        if self.request.calls_engines() {
            self.introduce(project);
            self.rehearse(project)?;
        }
        let setup = Setup {
            name: self.request.name.clone(),
            target: self.queue.target().to_owned(),
            engines: self.engines.names(),
            jobs: self.request.jobs,
            named: self.request.rows.clone(),
            flags: self.request.flags(),
            extent: self.request.extent(),
            max_usd: self.request.choices.max_usd,
            spent_before: self.spent.in_other_records,
        };
        let recorder = self.records.begin(self.context, self.began, setup)?;
        Ok(self.recorder.get_or_init(|| recorder))
    }

    /// Sets the project up and runs its suite, so that no engine is paid for work that could not be proven.
    fn rehearse(&self, project: &Project) -> Result<()> {
        let (tip, text) = self.queue.plan(project)?;
        let snapshot = Snapshot::new(project, &text);
        let troubles = self.records.troubles()?;
        let mut rows = self.chooser(&snapshot, &troubles)?.foresee()?;
        rows.truncate(self.request.max_tasks.unwrap_or(usize::MAX));
        if rows.is_empty() {
            return Ok(());
        }
        let stack = Stack::at(&project.repo, tip)?;
        self.context.note(stack.describe(&self.settings));
        let rehearsed = install::preflight::rehearse(project, self.queue.provers(), tip, &rows)?;
        rehearsed.warnings().for_each(|warning| self.context.warn(warning));
        Ok(())
    }

    fn introduce(&self, project: &Project) {
        for line in self.engines.introductions() {
            self.context.note(line);
        }
        if Confinement::of(self.context, &self.settings, []).is_none() {
            self.context
                .note("proofs run an engine's code unconfined, with your rights");
        }
        if !self.settings.commit_hooks() && hooks::confined::has_commit_hooks(&project.repo) {
            self.context.note(hint![
                "your commit hooks are skipped for an engine's work; `commit.hooks: true` runs them"
            ]);
        }
    }
}

/// Keeps proofs off the screen that all jobs share. Their output goes to the engine and the record.
struct WithoutProofs(Context);

impl Sink for WithoutProofs {
    fn receive(&self, event: &Event) {
        if !matches!(event, Event::Output(_) | Event::Proof(_)) {
            self.0.receive(event);
        }
    }
}
