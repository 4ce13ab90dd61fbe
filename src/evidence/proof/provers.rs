//! The checkouts that threads share, and the memory of what has run on which tree.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::command::{Conditions, Output, Reused, Site, shown_command};
use super::prover::Prover;
use super::ran::{Interrupted, Ran, Step};
use super::setup::set_up;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::event::ProofEvent;
use crate::base::id::RowId;
use crate::base::process::VariableChanges;
use crate::evidence::results::Listener;
use crate::git::trees::ContentId;
use crate::git::{Oid, Repo};
use crate::project::{PlanFiles, Project};

/// How often a wait for a prover looks at the cancel token.
const TICK: Duration = Duration::from_millis(25);

/// A commit, and what a proof can tell of it.
#[derive(Clone, Copy, Debug)]
pub struct Tree {
    pub commit: Oid,
    /// The same for commits that differ only in plans.
    pub content: ContentId,
}

/// Why a command is run, which decides what may stand in for the run and what is shown of it.
#[derive(Clone, Copy, Debug)]
pub enum Purpose<'a> {
    /// To complete the row. It gets a clean checkout, and only this row's own result is reused.
    Proof,
    /// `accept.suite` on the work. It gets a clean checkout.
    Suite,
    /// To answer this question about the evidence. It gets a clean checkout.
    Weigh(&'a str),
    /// One of many proofs on a tree, which may follow each other in one checkout.
    Sweep,
    /// To see whether a failure is flaky. It gets a clean checkout, and always runs.
    Repeat(&'a str),
}

/// One command to run on one tree.
#[derive(Clone, Copy, Debug)]
pub struct Trial<'a> {
    pub argv: &'a [String],
    /// Where it runs, from the checkout's root.
    pub folder: &'a str,
    pub tree: Tree,
    pub row: RowId,
    pub conditions: &'a Conditions,
    pub purpose: Purpose<'a>,
}

/// A tree and the set-up that has run on it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Prepared {
    content: ContentId,
    setup: Option<Vec<String>>,
}

/// Runs with the same key are taken to have the same result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Key {
    prepared: Prepared,
    folder: String,
    argv: Vec<String>,
}

#[derive(Debug)]
struct Remembered {
    ran: Ran,
    /// The row for which it ran in a clean checkout. `None` if other proofs may have run there first.
    clean_for: Option<RowId>,
}

/// A prover, and what it is ready for.
struct Slot {
    /// For the commands that run here until the checkout is made clean again. It is dropped first, since after a kill
    /// its folder is found only by the checkout's name.
    listener: Listener,
    prover: Prover,
    prepared: Option<Prepared>,
    /// What commands get in each folder, found once the set-up has run.
    variables: HashMap<String, VariableChanges>,
}

#[derive(Default)]
struct State {
    idle: Vec<Slot>,
    /// One key for each prover at work.
    running: HashSet<Key>,
    results: HashMap<Key, Remembered>,
    failed_setups: HashMap<Prepared, Ran>,
}

/// Checkouts are made when first needed, and removed when this is dropped.
pub struct Provers {
    context: Context,
    root: PathBuf,
    git_dir: PathBuf,
    plans: PlanFiles,
    count: usize,
    state: Mutex<State>,
    freed: Condvar,
}

/// The right to run one key. Dropping it hands the prover back, after an error or a panic too.
struct Reservation<'a> {
    provers: &'a Provers,
    key: Key,
    slot: Option<Slot>,
}

enum Next<'a> {
    Known(Ran),
    Run(Box<Reservation<'a>>),
}

impl Provers {
    /// At most `count` commands will run at once.
    pub fn new(project: &Project, count: usize) -> Result<Self> {
        Ok(Self {
            context: project.context().clone(),
            root: project.repo.root().to_owned(),
            git_dir: project.repo.common_dir().to_owned(),
            plans: PlanFiles::of(project)?,
            count: count.max(1),
            state: Mutex::default(),
            freed: Condvar::new(),
        })
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn tree(&self, project: &Project, commit: Oid) -> Result<Tree> {
        let content = project.repo.content_id(commit, &self.plans.names())?;
        Ok(Tree { commit, content })
    }

    /// Whether the file is a plan, or a page of a plan's archive.
    pub fn is_plan(&self, file: &str) -> bool {
        self.plans.has(file)
    }

    /// Waits for a free prover and runs the command there, unless its result is known.
    /// `context` gets the events, and cancels this run alone. A run that is cancelled is not remembered.
    pub fn run(&self, context: &Context, trial: &Trial<'_>) -> Result<Ran> {
        let mut reserved = match self.reserve(context, trial)? {
            Next::Known(ran) => return Ok(trial.label(ran)),
            Next::Run(reserved) => reserved,
        };
        let prepared = reserved.key.prepared.clone();
        let is_ready = |slot: &Slot| trial.may_follow_others() && slot.prepared.as_ref() == Some(&prepared);
        let slot = match reserved.slot.take() {
            Some(slot) if is_ready(&slot) => slot,
            other => self.check_out(other, trial)?,
        };
        let slot = reserved.slot.insert(slot);
        let root = slot.prover.checkout.root().to_owned();
        let site = Site {
            context: &slot.prover.checkout.trusted(context),
            root: &root,
            git_dir: &self.git_dir,
            conditions: &slot.prover.fit(trial.conditions),
            row: trial.row,
            job: slot.prover.job.get(),
            output: trial.output(),
        };
        let is_clean = slot.prepared.is_none();
        if is_clean && !slot.prover.is_set_up() {
            if let Some(setup) = site.conditions.setup_command() {
                trial.announce(context, Step::Setup, &setup);
            }
            if let Some(failed) = set_up(&site)?.filter(|ran| !ran.passed()) {
                self.state.lock().failed_setups.insert(prepared, failed.clone());
                return Ok(failed);
            }
            self.state.lock().failed_setups.remove(&prepared);
            slot.prover.note_set_up(site.conditions)?;
        }
        slot.prepared = Some(prepared);
        let variables = slot.variables.entry(trial.folder.to_owned());
        let variables = variables
            .or_insert_with(|| site.variables(trial.step(), trial.folder))
            .clone();
        let program = site.program_of(trial.argv, trial.folder, &variables)?;
        trial.announce(context, trial.step(), trial.argv);
        let reused = Reused {
            program,
            variables,
            group: slot.prover.checkout.group(),
            listener: Some(&mut slot.listener),
        };
        let ran = site.run_with(reused, trial.step(), trial.argv, trial.folder)?;
        let remembered = Remembered {
            ran: ran.clone(),
            clean_for: is_clean.then_some(trial.row),
        };
        self.state.lock().results.insert(reserved.key.clone(), remembered);
        Ok(ran)
    }

    fn reserve(&self, context: &Context, trial: &Trial<'_>) -> Result<Next<'_>> {
        let key = trial.key();
        let mut state = self.state.lock();
        loop {
            if context.is_cancelled() {
                return Err(Interrupted { step: trial.step() }.into());
            }
            if let Some(ran) = state.known(&key, trial) {
                return Ok(Next::Known(ran.clone()));
            }
            if state.running.len() < self.count && state.running.insert(key.clone()) {
                let has_tree = |slot: &Slot| slot.prepared.as_ref() == Some(&key.prepared);
                let slot = match state.idle.iter().position(has_tree) {
                    Some(at) => Some(state.idle.swap_remove(at)),
                    None => state.idle.pop(),
                };
                return Ok(Next::Run(Box::new(Reservation {
                    provers: self,
                    key,
                    slot,
                })));
            }
            self.freed.wait_for(&mut state, TICK);
        }
    }

    /// Makes a prover's checkout exactly the trial's commit, or makes a new prover.
    fn check_out(&self, slot: Option<Slot>, trial: &Trial<'_>) -> Result<Slot> {
        let repo = Repo::at(&self.context, &self.root)?;
        let Tree { commit, content } = trial.tree;
        let prover = Prover::holding(slot.map(|slot| slot.prover), &repo, commit, content, trial.conditions)?;
        Ok(Slot {
            listener: Listener::new(&self.context, prover.checkout.root())?,
            prover,
            prepared: None,
            variables: HashMap::new(),
        })
    }
}

impl State {
    fn known(&self, key: &Key, trial: &Trial<'_>) -> Option<&Ran> {
        let result = self.results.get(key);
        let result = match trial.purpose {
            Purpose::Repeat(_) => return None,
            // A row's own proof or set-up that failed is tried again, since it may be flaky.
            Purpose::Proof => {
                let own = result.filter(|result| result.clean_for == Some(trial.row))?;
                return own.ran.passed().then_some(&own.ran);
            }
            Purpose::Suite | Purpose::Weigh(_) => result.filter(|result| result.clean_for.is_some()),
            Purpose::Sweep => result,
        };
        result
            .map(|result| &result.ran)
            .or(self.failed_setups.get(&key.prepared))
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut state = self.provers.state.lock();
        state.running.remove(&self.key);
        state.idle.extend(self.slot.take());
        self.provers.freed.notify_all();
    }
}

impl Trial<'_> {
    fn key(&self) -> Key {
        Key {
            prepared: Prepared {
                content: self.tree.content,
                setup: self.conditions.setup.clone(),
            },
            folder: self.folder.trim_end_matches('/').to_owned(),
            argv: self.argv.to_vec(),
        }
    }

    fn may_follow_others(&self) -> bool {
        matches!(self.purpose, Purpose::Sweep)
    }

    fn step(&self) -> Step {
        match self.purpose {
            Purpose::Suite => Step::Suite,
            _ => Step::Proof,
        }
    }

    /// A remembered run, named as this trial's step. A suite and a proof may be the same command.
    fn label(&self, ran: Ran) -> Ran {
        match ran.step {
            Step::Setup => ran,
            Step::Proof | Step::Suite => Ran {
                step: self.step(),
                ..ran
            },
        }
    }

    fn output(&self) -> Output {
        match self.purpose {
            Purpose::Proof | Purpose::Suite => Output::Shown,
            Purpose::Weigh(_) | Purpose::Sweep | Purpose::Repeat(_) => Output::Hidden,
        }
    }

    fn announce(&self, context: &Context, step: Step, argv: &[String]) {
        match (self.purpose, step) {
            (Purpose::Weigh(_) | Purpose::Repeat(_), Step::Setup) | (Purpose::Sweep, Step::Proof) => {}
            (Purpose::Weigh(question) | Purpose::Repeat(question), _) => context.emit(ProofEvent::Weighing {
                question: question.to_owned(),
                command: shown_command(argv),
            }),
            (Purpose::Proof | Purpose::Suite | Purpose::Sweep, _) => context.emit(ProofEvent::Started {
                step: step.to_string(),
                commit: self.tree.commit.short(),
                command: shown_command(argv),
            }),
        }
    }
}
