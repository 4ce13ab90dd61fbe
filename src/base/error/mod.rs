//! What every error becomes on its way out: a code, a message, a next step and its cause.

mod code;

use std::fmt;
use std::sync::Arc;

use crate::base::hint::{Command, Hint, hint};
use crate::base::id;
pub use code::{Code, Exit};

/// Which kind of failure an error is, and what to do about it.
#[derive(Clone, Debug)]
pub struct Advice {
    pub code: Code,
    pub hint: Hint,
}

/// Implemented beside each error enum, without a wildcard arm, so that a new variant must choose.
pub trait Advise: std::error::Error + Send + Sync + 'static {
    fn advice(&self) -> Advice;
}

/// Any module's error, ready for a front end. `?` makes one from everything that implements [`Advise`].
#[derive(Clone, Debug)]
pub struct Failure {
    pub code: Code,
    /// The error and its causes, joined by `: `.
    pub message: String,
    pub hint: Hint,
    cause: Arc<dyn std::error::Error + Send + Sync>,
}

/// The result of an operation, which may fail for any module's reasons.
pub type Result<T, E = Failure> = std::result::Result<T, E>;

impl Failure {
    /// The error that this was made from, if it has this type.
    pub fn cause<E: Advise>(&self) -> Option<&E> {
        self.cause.downcast_ref()
    }

    /// The same failure, with the name of what it concerns before its message.
    pub fn about(self, subject: impl fmt::Display) -> Self {
        Self {
            message: format!("{subject}: {}", self.message),
            ..self
        }
    }

    /// The same failure, with another next step.
    pub fn with_hint(self, hint: impl Into<Hint>) -> Self {
        Self {
            hint: hint.into(),
            ..self
        }
    }
}

impl<E: Advise> From<E> for Failure {
    fn from(error: E) -> Self {
        let Advice { code, hint } = error.advice();
        Self {
            code,
            message: with_causes(&error),
            hint,
            cause: Arc::new(error),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// The operation was cancelled, between two of its steps.
#[derive(Debug, snafu::Snafu)]
#[snafu(display("interrupted"))]
pub struct Interrupted;

impl Advise for Interrupted {
    fn advice(&self) -> Advice {
        Code::Interrupted.advise("the same command resumes")
    }
}

// Hints are made of ids, so `id` cannot import this module and classify its own errors.
impl Advise for id::Error {
    fn advice(&self) -> Advice {
        Code::Usage.advise(match self {
            Self::Row { .. } | Self::Hex { .. } => hint![Command::new("status"), " lists the ids"],
            Self::Seat { .. } => hint!["name the seat with `--by NAME`"],
            Self::Path { .. } => hint!["name the plan with `--plan PATH`"],
            Self::Priority { .. } => hint!["run ", Command::new("priority").word("3")],
        })
    }
}

/// An error's message followed by each cause that it does not already quote.
pub fn with_causes(error: &dyn std::error::Error) -> String {
    let mut message = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()) {
        let cause = cause.to_string();
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    message
}
