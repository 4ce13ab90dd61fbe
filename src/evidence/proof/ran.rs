//! What came of running a command, and the error for one that had to pass.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use snafu::Snafu;

use crate::base::error::{Advice, Advise, Code, Failure};
use crate::base::text;
use crate::base::time::Span;
use crate::evidence::results::TestResults;
use crate::git::Oid;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, schemars(rename = "CommandKind"))]
pub enum Step {
    /// `accept.setup`.
    Setup,
    /// A row's proof.
    Proof,
    /// `accept.suite`.
    Suite,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    NotFound,
    NotStarted(String),
    Code(i32),
    Signal(i32),
    TimedOut(Span),
    /// It went past its [`Bound`](super::Bound).
    Outgrew,
}

crate::base::id::serialize_as_text!(Outcome);

/// One command that ran to its end.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(rename = "CommandResult"))]
pub struct Ran {
    /// Which command it was. It is `setup` when that failed, so that nothing else ran.
    pub step: Step,
    /// The command, as a shell would take it.
    pub command: String,
    /// `passed`, or how it failed.
    pub outcome: Outcome,
    /// How long it took.
    pub seconds: f64,
    /// Whether a test runner said that it ran no test, or that it lacks the one that was named.
    pub ran_no_test: bool,
    /// The end of its output, with secrets taken out.
    pub output: String,
    /// Each test that it ran, where its runner names them.
    #[serde(skip)]
    pub tests: Arc<TestResults>,
    /// The most memory that it was seen to hold.
    #[serde(skip)]
    pub peak_bytes: u64,
    /// What it seems to have needed, if it failed in confinement, and how a person can allow that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<String>,
}

impl Ran {
    pub fn passed(&self) -> bool {
        self.outcome == Outcome::Passed
    }

    /// Whether it failed by itself, and names the tests that did.
    pub fn has_failing_tests(&self) -> bool {
        matches!(self.outcome, Outcome::Code(_)) && self.tests.red().next().is_some()
    }

    pub fn last_lines(&self, most: usize) -> String {
        text::last_lines(&self.output, most, 200)
    }

    /// [`Ran::obstacle`] after a line break, or nothing.
    pub fn obstacle_line(&self) -> String {
        self.obstacle.iter().map(|obstacle| format!("\n{obstacle}")).collect()
    }

    /// The error for a run on `commit` that had to pass.
    pub fn failure(&self, commit: Oid) -> Failed {
        Failed {
            step: self.step,
            outcome: self.outcome.clone(),
            command: self.command.clone(),
            commit,
            uncommitted: Vec::new(),
            ignored: Vec::new(),
            detected_setup: None,
            output: String::new(),
            obstacle: self.obstacle_line(),
        }
    }

    /// [`Ran::failure`] for a run whose output was not shown.
    pub fn failure_with_output(&self, commit: Oid) -> Failure {
        self.failure(commit).with_lines(self.last_lines(10).lines()).into()
    }
}

#[derive(Clone, Debug, Snafu)]
#[snafu(display("{step} {outcome} on a clean checkout of {}: {command}{output}{obstacle}{}", commit.short(), left_out(uncommitted)))]
pub struct Failed {
    step: Step,
    outcome: Outcome,
    command: String,
    commit: Oid,
    /// Lines to quote, each after a line break.
    output: String,
    obstacle: String,
    /// Files of the user's worktree that the checkout lacks or has otherwise.
    pub uncommitted: Vec<String>,
    /// Ignored files of the user's worktree that the checkout lacks.
    pub ignored: Vec<String>,
    /// What would make some of those, if a setting did not take its place.
    pub detected_setup: Option<String>,
}

#[derive(Debug, Snafu)]
#[snafu(display("{step} was interrupted"))]
pub struct Interrupted {
    pub(super) step: Step,
}

impl Failed {
    /// With these lines below its first.
    pub fn with_lines(self, lines: impl Iterator<Item = impl fmt::Display>) -> Self {
        let output = lines.map(|line| format!("\n{line}")).collect();
        Self { output, ..self }
    }
}

fn left_out(files: &[String]) -> String {
    if files.is_empty() {
        return String::new();
    }
    format!(
        "\nnot committed, and so not in that checkout: {}",
        text::files(files, 10)
    )
}

impl Advise for Failed {
    fn advice(&self) -> Advice {
        let (code, fix) = match (self.step, &self.outcome) {
            (_, Outcome::TimedOut(_)) => (
                Code::ProofTimeout,
                "allow more with `--timeout-seconds N` or `accept.timeout`",
            ),
            (Step::Setup, _) => (
                Code::SetupFailed,
                "mend what it needs, or set another `accept.setup` in shadow.yaml",
            ),
            (Step::Suite, _) => (Code::SuiteFailed, "fix what the work broke and commit it"),
            (Step::Proof, Outcome::NotFound | Outcome::NotStarted(_)) => (
                Code::ProofNotFound,
                "install or commit the program, or add `accept.setup`",
            ),
            (Step::Proof, _) if self.uncommitted.is_empty() => (Code::ProofFailed, "fix the work and commit it"),
            (Step::Proof, _) => (Code::ProofFailed, "commit what the proof needs"),
        };
        let mut hint = format!("{fix}, then run the same command again; nothing was changed");
        if !self.ignored.is_empty() {
            hint += &format!(
                ". The checkout lacks these ignored files: {}. If it needs one, list it in `accept.copy` or make it \
                 with `accept.setup`, in shadow.yaml",
                text::files(&self.ignored, 10)
            );
        }
        if let Some(setup) = &self.detected_setup {
            hint += &format!(". This project is installed with `{setup}`");
        }
        code.advise(hint)
    }
}

impl Advise for Interrupted {
    fn advice(&self) -> Advice {
        Code::Interrupted.advise("run the same command again")
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Setup => "accept.setup",
            Self::Proof => "the proof",
            Self::Suite => "accept.suite",
        })
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passed => write!(f, "passed"),
            Self::NotFound => write!(f, "was not found"),
            Self::NotStarted(why) => write!(f, "could not be started ({why})"),
            Self::Code(code) => write!(f, "failed with exit code {code}"),
            Self::Signal(signal) => write!(f, "was killed by signal {signal}"),
            Self::TimedOut(timeout) => write!(f, "timed out after {timeout}"),
            Self::Outgrew => write!(f, "was stopped, as it needed far more time or memory than on the work"),
        }
    }
}
