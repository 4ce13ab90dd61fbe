//! Why a call did not start, or did not succeed.

use std::fmt;
use std::path::Path;

use super::{Answer, Engine, redact};
use crate::base::context::Context;
use crate::base::error::{Advice, Advise, Code, with_causes};
use crate::base::hint::{Command, Hint, hint, then_again};
use crate::base::text;
use crate::base::time::Stamp;

/// The most that is repeated of an engine's own complaint.
const COMPLAINT_CHARS: usize = 600;

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No engine could serve the request: an empty prompt, say, or a schema that is not one.
    BadRequest,
    /// The engine cannot meet the purpose's contract.
    Unfit,
    /// The program is not installed, or cannot be started.
    Missing,
    /// The engine has no login, or the provider refused it.
    LoggedOut,
    /// The provider refused for a rate or usage limit.
    RateLimited,
    /// The provider failed, or could not be reached.
    Unavailable,
    /// The dollar limit was reached.
    OverBudget,
    /// A learning execution has made all its calls.
    CallLimit,
    /// The deadline passed.
    TimedOut,
    /// The call was ended on request.
    Interrupted,
    /// The sandbox is missing or does not work.
    Sandbox,
    /// The answer does not fit the schema.
    Schema,
    /// The answer was cut short by the model's own limit.
    Truncated,
    /// The engine wrote more than is read.
    Flooded,
    /// The stream ended without a result that could be read.
    Incomplete,
    /// The engine failed in another way.
    Failed,
}

impl ErrorKind {
    /// How the command line reports it.
    pub(crate) fn code(self) -> Code {
        match self {
            Self::BadRequest => Code::BadRequest,
            Self::Unfit => Code::EngineUnfit,
            Self::Missing => Code::EngineMissing,
            Self::LoggedOut => Code::LoggedOut,
            Self::RateLimited => Code::RateLimited,
            Self::Unavailable => Code::ProviderUnavailable,
            Self::OverBudget => Code::OverBudget,
            Self::CallLimit => Code::CallLimit,
            Self::TimedOut => Code::TimedOut,
            Self::Interrupted => Code::Interrupted,
            Self::Sandbox => Code::NoSandbox,
            Self::Schema => Code::SchemaMismatch,
            Self::Truncated => Code::Truncated,
            Self::Flooded => Code::Flooded,
            Self::Incomplete => Code::NoResult,
            Self::Failed => Code::EngineFailed,
        }
    }

    /// Whether a call with another prompt would fail in the same way.
    pub(crate) fn is_lasting(self) -> bool {
        !matches!(
            self,
            Self::BadRequest
                | Self::TimedOut
                | Self::Schema
                | Self::Truncated
                | Self::Flooded
                | Self::Incomplete
                | Self::Failed
        )
    }
}

/// What could make a failed call succeed if it is made again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Recovery {
    /// A short wait: the provider failed, was overloaded, or dropped the connection.
    Passing,
    /// The end of a rate or usage limit. Not every engine says when that is.
    Limited {
        resets: Option<Stamp>,
    },
    /// A fresh start: the engine printed nothing for too long.
    Stalled,
    /// A login, which takes a person.
    LoggedOut,
    None,
}

/// A call that did not start or did not succeed. Its message is one redacted line.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    /// Usually the kind's own. A stall and unreadable settings have one that says more.
    code: Code,
    message: String,
    hint: Hint,
    resets: Option<Stamp>,
    partial: Option<Box<Answer>>,
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What had been read when the call failed, cost included. `None` if the engine never started.
    pub fn partial(&self) -> Option<&Answer> {
        self.partial.as_deref()
    }

    pub(crate) fn recovery(&self) -> Recovery {
        match self.kind {
            ErrorKind::Unavailable => Recovery::Passing,
            ErrorKind::RateLimited => Recovery::Limited { resets: self.resets },
            ErrorKind::TimedOut if self.code == Code::Stalled => Recovery::Stalled,
            ErrorKind::LoggedOut => Recovery::LoggedOut,
            _ => Recovery::None,
        }
    }

    pub(super) fn new(kind: ErrorKind, message: impl Into<String>, hint: impl Into<Hint>) -> Self {
        Self {
            kind,
            code: kind.code(),
            message: message.into(),
            hint: hint.into(),
            resets: None,
            partial: None,
        }
    }

    /// An engine's failure, with the usual next step. `detail` may be the engine's own words.
    pub(super) fn of(engine: Engine, kind: ErrorKind, detail: &str) -> Self {
        let error = Self::named(engine.name(), kind, detail);
        match kind {
            ErrorKind::Missing => error.hinting(engine.install_hint()),
            ErrorKind::LoggedOut => error.hinting(then_again(engine.login_hint())),
            ErrorKind::Flooded | ErrorKind::Incomplete | ErrorKind::Failed => {
                let probe = Command::new("host").word("probe").word(engine);
                error.hinting(hint!["check it with ", probe, ", or pick another with --engine"])
            }
            _ => error,
        }
    }

    /// [`Error::of`] for an engine of which only the name is known.
    pub(super) fn named(name: &str, kind: ErrorKind, detail: &str) -> Self {
        let (what, hint) = wording(kind);
        let detail = text::bounded(&redact(detail.trim()), COMPLAINT_CHARS);
        let colon = if detail.is_empty() { "" } else { ": " };
        Self::new(kind, format!("{name} {what}{colon}{detail}"), hint)
    }

    /// A fault of ours on the way to starting an engine.
    pub(super) fn setup(error: impl std::error::Error) -> Self {
        let hint = "check that TMPDIR and XDG_STATE_HOME (by default ~/.local/state) can be written to";
        Self::new(
            ErrorKind::Missing,
            format!("cannot prepare the call: {}", with_causes(&error)),
            hint,
        )
    }

    /// An engine's settings file cannot be read. A call without it could go to the wrong endpoint.
    pub(super) fn settings(file: &Path, why: impl fmt::Display) -> Self {
        let why = text::bounded(&redact(&why.to_string()), 200);
        let message = format!("cannot read the settings in {}: {why}", file.display());
        Self::new(ErrorKind::Unfit, message, then_again("mend that file")).coded(Code::BadSettings)
    }

    pub(crate) fn is_about_settings(&self) -> bool {
        self.code == Code::BadSettings
    }

    /// For a trial of the sandbox that did not pass, which is also how an interrupt ends it.
    pub(super) fn unless_interrupted(self, context: &Context) -> Self {
        if context.is_cancelled() {
            return Self::named("the sandbox", ErrorKind::Interrupted, "");
        }
        self
    }

    pub(super) fn coded(self, code: Code) -> Self {
        Self { code, ..self }
    }

    pub(super) fn resetting(self, resets: Option<Stamp>) -> Self {
        Self { resets, ..self }
    }

    pub(super) fn hinting(self, hint: impl Into<Hint>) -> Self {
        Self {
            hint: hint.into(),
            ..self
        }
    }

    pub(super) fn after(self, partial: Answer) -> Self {
        Self {
            partial: Some(Box::new(partial)),
            ..self
        }
    }
}

/// What follows the engine's name in a message, and the next step.
fn wording(kind: ErrorKind) -> (&'static str, Hint) {
    let check = "check its command by hand, or pick another with --engine";
    let (what, hint) = match kind {
        ErrorKind::BadRequest | ErrorKind::Unfit => {
            let list = Command::new("host").word("list");
            let hint = hint!["pick another with --engine; ", list, " shows what each can do"];
            return ("cannot do this", hint);
        }
        ErrorKind::Missing => ("cannot be run", then_again("install it")),
        ErrorKind::LoggedOut => ("is not logged in", then_again("log in to it")),
        ErrorKind::RateLimited => ("is rate-limited", then_again("wait for the limit to reset")),
        ErrorKind::Unavailable => ("got no answer from its provider", then_again("check the network")),
        ErrorKind::OverBudget => ("is over budget", "raise --max-usd to go on".into()),
        ErrorKind::CallLimit => (
            "has made all its calls",
            "run the same command again, or raise --max-calls".into(),
        ),
        ErrorKind::TimedOut => ("timed out", "allow more time with --timeout".into()),
        ErrorKind::Interrupted => ("was interrupted", "run the same command again".into()),
        ErrorKind::Sandbox => (
            "has no working sandbox",
            then_again("install bubblewrap and socat (`apt install bubblewrap socat`) and allow user namespaces"),
        ),
        ErrorKind::Schema => (
            "gave an answer that does not fit the schema",
            "try again, or pick another --model".into(),
        ),
        ErrorKind::Truncated => (
            "was cut short by the model's output limit",
            "ask for less at a time".into(),
        ),
        ErrorKind::Flooded => ("flooded its output", check.into()),
        ErrorKind::Incomplete => ("ended without a result", check.into()),
        ErrorKind::Failed => ("failed", check.into()),
    };
    (what, hint.into())
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl Advise for Error {
    fn advice(&self) -> Advice {
        self.code.advise(self.hint.clone())
    }
}
