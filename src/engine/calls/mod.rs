//! What every workflow that calls a model shares. What a model says is only ever text: none of it adds or flips a row.

mod clean;
pub mod copy;
mod ending;
mod error;
pub mod review;
pub mod task;

use std::path::Path;
use std::time::Duration;

use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::{Code, Failure, Result};
use crate::base::hint::Hint;
pub(crate) use crate::engine::Usage;
use crate::engine::{Engine, Limits, Purpose, Request, Runner};
pub use clean::CleanCheckout;
pub use ending::Ending;
pub use error::Error;

/// In characters. Nobody has to paste this packet, so nothing need drop from it.
pub const PACKET_BUDGET: usize = 32_000;

/// What the user said about a call.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    pub engine: Option<Engine>,
    pub model: Option<String>,
    pub timeout: Option<Duration>,
    pub max_usd: Option<f64>,
    pub network: bool,
    pub unconfined: bool,
}

impl Choices {
    /// A request with these choices, whose prompt is yet to come: see [`Request::asking`].
    pub fn request(&self, purpose: Purpose) -> Request {
        let mut request = Request::new(purpose, "-");
        if let Some(model) = &self.model {
            request = request.model(model);
        }
        if let Some(timeout) = self.timeout {
            request = request.timeout(timeout);
        }
        if let Some(dollars) = self.max_usd {
            request = request.max_usd(dollars);
        }
        if self.network {
            request = request.network();
        }
        if self.unconfined {
            request = request.unconfined();
        }
        request
    }

    /// The limits of a learning execution: its defaults, but for what the user chose.
    pub fn learning_limits(&self) -> Limits {
        let mut limits = Limits::default();
        if let Some(time) = self.timeout {
            limits = limits.time(time);
        }
        if let Some(dollars) = self.max_usd {
            limits = limits.usd(dollars);
        }
        limits
    }

    /// The named engine or the first that is ready, known to be fit for the request.
    pub fn runner(&self, request: &Request, context: &Context) -> Result<Runner> {
        let runner = match self.engine {
            Some(engine) => request.check_for(engine).and_then(|()| Runner::find(context, engine))?,
            None => Runner::first_ready(context, request)?,
        };
        let engine = runner.engine();
        if self.max_usd.is_some() && !engine.capabilities().dollar_limit {
            context.warn(format!(
                "{engine} has no dollar limit, so --max-usd cannot stop a call of it"
            ));
        }
        Ok(runner)
    }
}

/// A failure inside a report, in the shape that `--json` gives every error.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ReportedFailure {
    /// The kind of failure.
    pub code: Code,
    /// What happened.
    pub message: String,
    /// What to do next.
    pub hint: Hint,
}

impl ReportedFailure {
    pub fn of(failure: impl Into<Failure>) -> Self {
        let Failure {
            code, message, hint, ..
        } = failure.into();
        Self { code, message, hint }
    }
}

/// The path of a skill's instructions in a worktree. Engines load no skills by themselves, because a skill can
/// bring hooks and permissions. So only one that an engine can read there as a file is of use to it.
pub fn skill_file(worktree: &Path, name: &str) -> Option<String> {
    if name.contains('/') || name.starts_with('.') {
        return None;
    }
    let files = [".claude", ".agents", ".cursor"].map(|folder| format!("{folder}/skills/{name}/SKILL.md"));
    files.into_iter().find(|file| worktree.join(file).is_file())
}
