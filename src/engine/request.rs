//! One call's prompt, purpose and options, and the checks that come before it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Confinement, Engine, Error, ErrorKind, Purpose, Schema, StructuredOutput, redact, sandbox};
use crate::base::hint::{Command, hint};
use crate::base::process::VariableChanges;
use crate::base::text;

/// Opens every prompt: claude takes one that starts with `/` for a command.
const HEADER: &str = "This request comes from a program; nobody can answer questions.";

/// One call. There is no way to name tools, a permission mode or a system prompt: the purpose decides them.
#[derive(Clone, Debug)]
#[must_use]
pub struct Request {
    pub(super) purpose: Purpose,
    prompt: String,
    pub(super) dir: Option<PathBuf>,
    model: Option<String>,
    pub(super) fast: bool,
    pub(super) schema: Option<Schema>,
    pub(super) network: bool,
    pub(super) timeout: Duration,
    pub(super) max_usd: Option<f64>,
    pub(super) hidden: Vec<PathBuf>,
    pub(super) unconfined: bool,
    /// An answer that does not fit the schema is then a success without `structured`.
    pub(super) allows_prose: bool,
    pub(super) stall: Option<Duration>,
    pub(super) hosts: Vec<String>,
    pub(super) reach: Confinement,
    pub(super) vars: Vec<(String, OsString)>,
    pub(super) for_commands: VariableChanges,
    pub(super) origin: Option<PathBuf>,
}

impl Request {
    pub(crate) const MAX_PROMPT_BYTES: usize = 4 << 20;

    /// A request with the purpose's deadline: 5 minutes for learning, 15 for review, 30 for the others.
    pub fn new(purpose: Purpose, prompt: impl Into<String>) -> Self {
        let minutes = match purpose {
            Purpose::Learning => 5,
            Purpose::Review => 15,
            Purpose::Evaluation | Purpose::Work => 30,
        };
        Self {
            purpose,
            prompt: prompt.into(),
            dir: None,
            model: None,
            fast: false,
            schema: None,
            network: false,
            timeout: Duration::from_secs(minutes * 60),
            max_usd: None,
            hidden: Vec::new(),
            unconfined: false,
            allows_prose: false,
            stall: None,
            hosts: Vec::new(),
            reach: Confinement {
                shows_home: true,
                ..Confinement::default()
            },
            vars: Vec::new(),
            for_commands: VariableChanges::new(),
            origin: None,
        }
    }

    /// The folder to read or write. Every purpose needs one, but for learning, which runs in an empty folder.
    pub fn dir(self, dir: impl Into<PathBuf>) -> Self {
        Self {
            dir: Some(dir.into()),
            ..self
        }
    }

    /// The model, as the engine names it.
    pub fn model(self, model: impl Into<String>) -> Self {
        Self {
            model: Some(model.into()),
            ..self
        }
    }

    /// The fast tier: low effort, and the engine's small model unless [`Request::model`] names another.
    pub fn fast(self) -> Self {
        Self { fast: true, ..self }
    }

    /// Asks for JSON that fits this schema. Any other answer is an error.
    pub fn schema(self, schema: Schema) -> Self {
        Self {
            schema: Some(schema),
            ..self
        }
    }

    /// Adds the engine's web tools. Learning refuses them.
    pub fn network(self) -> Self {
        Self { network: true, ..self }
    }

    /// At the deadline the engine's process group gets SIGTERM, and SIGKILL two seconds later.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// A dollar limit, which applies only to an engine that [has one](super::Capabilities::dollar_limit).
    /// The engine checks it between requests, so the last one can overshoot.
    pub fn max_usd(self, dollars: f64) -> Self {
        Self {
            max_usd: Some(dollars),
            ..self
        }
    }

    /// Hides a file or folder from an evaluation.
    pub fn hide(mut self, path: impl Into<PathBuf>) -> Self {
        self.hidden.push(path.into());
        self
    }

    /// Lets an engine that has no sandbox do work. An engine that has one still uses it.
    pub fn unconfined(self) -> Self {
        Self {
            unconfined: true,
            ..self
        }
    }

    /// Asks for JSON that fits this schema, and also takes an answer in prose.
    pub(crate) fn schema_or_prose(self, schema: Schema) -> Self {
        Self {
            allows_prose: true,
            ..self.schema(schema)
        }
    }

    /// Ends an engine that prints nothing for this long.
    pub(crate) fn stall(self, silence: Duration) -> Self {
        Self {
            stall: Some(silence),
            ..self
        }
    }

    /// The hosts that the engine's commands may reach during work.
    pub(crate) fn hosts(self, hosts: &[&str]) -> Self {
        Self {
            hosts: hosts.iter().map(|&host| host.to_owned()).collect(),
            ..self
        }
    }

    /// What the user has opened to work, as to proofs. Missing folders that it may write are made.
    pub(crate) fn reaching(self, reach: Confinement) -> Self {
        Self { reach, ..self }
    }

    /// Sets a variable for the engine and its commands.
    pub(crate) fn var(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.vars.push((name.to_owned(), value.into()));
        self
    }

    /// Changes variables for the engine's commands alone. An engine that starts programs outside its sandbox must not
    /// find them on a PATH that leads into the worktree.
    pub(crate) fn for_commands(self, for_commands: VariableChanges) -> Self {
        Self { for_commands, ..self }
    }

    /// Names the checkout that the folder is a copy of, so that its deny rules apply.
    /// A linked worktree needs no such help.
    pub(crate) fn copy_of(self, checkout: impl Into<PathBuf>) -> Self {
        Self {
            origin: Some(checkout.into()),
            ..self
        }
    }

    /// The same options with another prompt.
    pub(crate) fn asking(&self, prompt: impl Into<String>) -> Self {
        Self {
            prompt: prompt.into(),
            ..self.clone()
        }
    }

    pub(crate) fn hidden_paths(&self) -> &[PathBuf] {
        &self.hidden
    }

    /// The folder that the model may see. Learning has none.
    pub(super) fn folder(&self) -> Option<&Path> {
        self.dir.as_deref().filter(|_| self.purpose != Purpose::Learning)
    }

    pub(super) fn named_model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    pub(super) fn model_for(&self, engine: Engine) -> Option<&str> {
        self.model
            .as_deref()
            .or(engine.capabilities().fast_model.filter(|_| self.fast))
    }

    /// Whether any engine could serve this.
    pub(super) fn check(&self) -> Result<(), Error> {
        let refuse = |message: &str, hint: &str| Err(Error::new(ErrorKind::BadRequest, message, hint));
        let is_name = |name: &str| !name.is_empty() && !name.starts_with('-') && text::is_clean(name);
        if self.prompt.trim().is_empty() {
            return refuse("the prompt is empty", "give the prompt on stdin");
        }
        if self.prompt.len() > Self::MAX_PROMPT_BYTES {
            return refuse("the prompt is larger than 4 MiB", "shorten the prompt");
        }
        if !self.model.as_deref().is_none_or(is_name) {
            return refuse("that is not a model's name", "give --model as the engine names it");
        }
        if !self.max_usd.is_none_or(is_amount) {
            return refuse(
                "the dollar limit is not a positive number",
                "give one such as --max-usd 2",
            );
        }
        if self.network && self.purpose == Purpose::Learning {
            return refuse(
                "learning allows no tools, so it has no web tools",
                "leave out --network",
            );
        }
        if !self.hidden.is_empty() && self.purpose != Purpose::Evaluation {
            return refuse("only an evaluation can hide paths", "leave out --hide");
        }
        if self.purpose != Purpose::Learning && !self.dir.as_ref().is_some_and(|dir| dir.is_dir()) {
            return refuse(
                &format!("{} needs a folder that exists", self.purpose),
                "run it inside a repository",
            );
        }
        Ok(())
    }

    /// Whether this engine can meet the contract.
    pub(crate) fn check_for(&self, engine: Engine) -> Result<(), Error> {
        self.check()?;
        let can = engine.capabilities();
        let unfit = |why: &str| {
            let list = Command::new("host").word("list");
            Error::new(
                ErrorKind::Unfit,
                format!("{engine} is unfit for {}: {why}", self.purpose),
                hint!["pick another with --engine; ", list, " shows what each can do"],
            )
        };
        let can_waive = self.purpose == Purpose::Work && can.runner;
        match engine.obstacle(self.purpose) {
            Some(_) if can_waive && self.unconfined => {}
            Some(why) if can_waive => {
                let hint = "pick another with --engine, or add --unconfined to let it read and write anywhere you can";
                return Err(unfit(why).hinting(hint));
            }
            Some(why) => return Err(unfit(why)),
            None => {}
        }
        if self.network && !can.web {
            Err(unfit("it has no web tools"))
        } else {
            Ok(())
        }
    }

    /// What goes on the engine's stdin. `preface` is ours, and is not redacted.
    pub(super) fn stdin(&self, output: Option<StructuredOutput>, preface: &str) -> String {
        let prompt = if self.purpose.writes() {
            sandbox::without_remedies(&self.prompt)
        } else {
            redact(&self.prompt)
        };
        let mut stdin = format!("{HEADER}{preface}\n\n{}\n", prompt.trim_end());
        let is_prompted = output == Some(StructuredOutput::Prompted);
        if let Some(schema) = self.schema.as_ref().filter(|_| is_prompted) {
            let ask = if self.allows_prose {
                "When you have finished, answer"
            } else {
                "Answer"
            };
            stdin += &format!(
                "\n{ask} with one JSON value that fits this JSON Schema, and nothing else:\n{}\n",
                schema.text()
            );
        }
        stdin
    }
}

fn is_amount(dollars: f64) -> bool {
    dollars.is_finite() && dollars > 0.0
}
