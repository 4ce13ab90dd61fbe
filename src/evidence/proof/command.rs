//! Runs one set-up or proof in a folder that is ready for it.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::bound::{Bound, Usage};
use super::install::Install;
use super::ran::{Interrupted, Outcome, Ran, Step};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::event::Event;
use crate::base::id::RowId;
use crate::base::process::{self, Child, Ended, Group, VariableChanges};
use crate::base::time::Span;
use crate::base::{fault, fs, text};
use crate::config::Settings;
use crate::engine::{Confinement, Sandbox, sanitize};
use crate::evidence::results::Listener;
use crate::git::LOCATION_VARS;

/// What is kept of a command's output: its end, where the failures are summed up.
const TAIL_BYTES: usize = 12 << 10;

/// How set-up and proofs run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conditions {
    /// The user's own. See [`Conditions::setup_command`].
    pub setup: Option<Vec<String>>,
    pub install: Install,
    /// For each command.
    pub timeout: Span,
    /// Stops a proof or a suite sooner.
    pub bound: Option<Bound>,
    /// Ignored files to copy into the checkout.
    pub copy: Vec<String>,
    /// Ignored folders that stay in the checkout.
    pub keep: Vec<String>,
    /// `None` gives commands the user's rights.
    pub confinement: Option<Confinement>,
}

impl Conditions {
    pub fn of(context: &Context, settings: &Settings) -> Self {
        let owned = |paths: Vec<&str>| paths.into_iter().map(str::to_owned).collect();
        Self {
            setup: settings.accept_setup().map(<[String]>::to_vec),
            install: Install::of(settings),
            timeout: settings.accept_timeout(),
            bound: None,
            copy: owned(settings.accept_copy()),
            keep: owned(settings.accept_keep()),
            confinement: Confinement::of(context, settings, []),
        }
    }

    /// `None` keeps the settings' timeout.
    pub fn with_timeout(self, timeout: Option<Span>) -> Self {
        Self {
            timeout: timeout.unwrap_or(self.timeout),
            ..self
        }
    }
}

/// Whether a command's output is sent as events while it runs. Its end is kept in either case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Shown,
    Hidden,
}

/// A checkout or worktree in which commands run.
#[derive(Clone, Copy, Debug)]
pub struct Site<'a> {
    pub context: &'a Context,
    pub root: &'a Path,
    /// The repository's own git folder, which a confined command can only read.
    pub git_dir: &'a Path,
    pub conditions: &'a Conditions,
    /// For `SHADOW_ROW`.
    pub row: RowId,
    /// For `SHADOW_JOB`.
    pub job: usize,
    pub output: Output,
}

/// What a prover has at hand, and a command would otherwise have to make or find.
#[derive(Default)]
pub(super) struct Reused<'a> {
    /// Where PATH finds the command's program. Starting it by that path spares a copy of this whole process.
    pub program: Option<PathBuf>,
    pub variables: VariableChanges,
    pub group: Option<Arc<Group>>,
    /// `None` for a command that runs no tests.
    pub listener: Option<&'a mut Listener>,
}

impl Site<'_> {
    /// Runs a command in `folder`, which is given from the root. Every process in its group ends with it.
    pub fn run(&self, step: Step, argv: &[String], folder: &str) -> Result<Ran> {
        let listener = (step != Step::Setup).then(|| Listener::new(self.context, self.root));
        let mut listener = listener.transpose()?;
        let reused = Reused {
            listener: listener.as_mut(),
            variables: self.variables(step, folder),
            ..Reused::default()
        };
        self.run_with(reused, step, argv, folder)
    }

    pub(super) fn run_with(&self, reused: Reused<'_>, step: Step, argv: &[String], folder: &str) -> Result<Ran> {
        if self.context.is_cancelled() {
            return Err(Interrupted { step }.into());
        }
        let mut listener = reused.listener;
        // A sandbox may hide that program, and so has its own look along PATH.
        let found = reused.program.filter(|_| self.conditions.confinement.is_none());
        let mut child = self.child(reused.variables, found, argv, folder);
        let mut confinement = self.conditions.confinement.clone();
        if let Some(listener) = &mut listener {
            child = listener.attach(self.context, child);
            if let Some(confinement) = &mut confinement {
                confinement.writable.push(listener.folder().to_owned());
            }
        }
        let mut sandbox = self.sandbox(confinement.as_ref(), step)?;
        let is_missing = sandbox.is_some() && self.is_missing(&child);
        if let Some(sandbox) = &mut sandbox {
            child = sandbox.wrap(child)?;
        }
        let mut tail = Vec::new();
        let mut usage = Usage::start();
        let bound = self.conditions.bound.filter(|_| step != Step::Setup);
        let ended = child.in_group(reused.group).stream(|stream, bytes| {
            if !bytes.is_empty() {
                self.show(bytes);
                if let Some(listener) = &mut listener {
                    listener.read(stream, bytes);
                }
                tail.extend_from_slice(bytes);
                tail.drain(..tail.len().saturating_sub(TAIL_BYTES));
            }
            usage.look();
            if bound.is_some_and(|bound| usage.is_past(bound)) {
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        });
        let seconds = usage.started.elapsed().as_secs_f64();
        if tail.last().is_some_and(|&last| last != b'\n') {
            self.show(b"\n");
        }
        let outcome = match ended {
            Err(error) if fs::is_absent(&error.source) => Outcome::NotFound,
            Err(error) => Outcome::NotStarted(error.source.to_string()),
            Ok(Ended::Code(0)) => Outcome::Passed,
            // The sandbox's own program has only an exit code with which to say that.
            Ok(Ended::Code(_)) if is_missing => Outcome::NotFound,
            Ok(Ended::Code(code)) => Outcome::Code(code),
            Ok(Ended::Signal(signal)) => Outcome::Signal(signal),
            Ok(Ended::TimedOut) => Outcome::TimedOut(self.conditions.timeout),
            Ok(Ended::Stopped) => Outcome::Outgrew,
            Ok(Ended::Interrupted) => return Err(Interrupted { step }.into()),
        };
        if outcome == Outcome::Passed {
            fault::point("proof-ran");
        }
        let failed_in = sandbox.filter(|_| outcome != Outcome::Passed);
        let tests = listener.map(Listener::finish).unwrap_or_default();
        Ok(Ran {
            step,
            command: shown_command(argv),
            ran_no_test: tests.ran_no_test(outcome == Outcome::Passed),
            tests: Arc::new(tests.cleaned(sanitize)),
            peak_bytes: usage.peak_bytes,
            outcome,
            seconds,
            obstacle: failed_in.and_then(|sandbox| sandbox.obstacle(&text::from_bytes(&tail))),
            output: readable(&tail),
        })
    }

    pub(super) fn variables(&self, step: Step, folder: &str) -> VariableChanges {
        (self.conditions.install).variables(self.context, self.root, folder, Some(step))
    }

    /// `None` if commands have the user's rights.
    fn sandbox<'s>(&'s self, confinement: Option<&'s Confinement>, step: Step) -> Result<Option<Sandbox<'s>>> {
        let Some(confinement) = confinement else {
            return Ok(None);
        };
        let sandbox = Sandbox::new(self.context, confinement, self.root, self.git_dir)?;
        Ok(Some(if step == Step::Setup {
            sandbox.with_network()
        } else {
            sandbox
        }))
    }

    /// A variable that is set here reaches a confined command too.
    fn child(&self, own: VariableChanges, found: Option<PathBuf>, argv: &[String], folder: &str) -> Child {
        let folder: PathBuf = self.root.join(folder).components().collect();
        let name = argv.first().map_or("", String::as_str);
        let child = match found {
            Some(program) => Child::new(self.context, program).named(name),
            None if name.contains('/') => Child::new(self.context, folder.join(name)),
            None => Child::new(self.context, name),
        };
        child
            .changing_env(own)
            .args(argv.iter().skip(1))
            .dir(&folder)
            .env("PWD", &folder)
            .env("SHADOW_ROW", self.row.bare())
            .env("SHADOW_JOB", self.job.to_string())
            .without_env(LOCATION_VARS)
            .timeout(self.conditions.timeout.duration())
    }

    fn is_missing(&self, child: &Child) -> bool {
        let own_path = child.variables().find(|(name, _)| *name == "PATH");
        let context = own_path.map_or(self.context.clone(), |(_, path)| self.context.with_var("PATH", path));
        let program = Path::new(child.program());
        !(program.is_absolute() && program.exists()) && process::find(&context, program).is_none()
    }

    fn show(&self, bytes: &[u8]) {
        if self.output == Output::Shown {
            self.context.emit(Event::Output(bytes.to_vec()));
        }
    }
}

pub(super) fn shown_command(argv: &[String]) -> String {
    text::bounded(&shell_words::join(argv), 200)
}

fn readable(output: &[u8]) -> String {
    if output.is_empty() {
        return String::new();
    }
    sanitize(&text::from_bytes(output)).trim().to_owned()
}
