//! Finding an engine and asking it about itself. Nothing here calls a model.

use std::time::Duration;

use serde::Serialize;

use super::settings::{Login, UserSettings};
use super::{Engine, Error, ErrorKind, Purpose, Request, Runner, redact};
use crate::base::context::Context;
use crate::base::hint::{Command, hint, then_again};
use crate::base::process::{Child, Ended, Output};
use crate::base::text;

const PATIENCE: Duration = Duration::from_secs(20);

/// What an installed engine says about itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Probe {
    /// The first line of its `--version`, if that worked.
    pub version: Option<String>,
    /// It has a login or a key. Only a call can show whether the provider accepts it.
    pub logged_in: bool,
}

impl Runner {
    /// The first engine of [`Engine::ALL`] that is fit for the request, installed and logged in.
    pub fn detect(request: &Request) -> Result<Self, Error> {
        Self::first_ready(&Context::of_process(), request)
    }

    /// [`Runner::detect`], with the context's variables and cancel token.
    pub(crate) fn first_ready(context: &Context, request: &Request) -> Result<Self, Error> {
        request.check()?;
        let mut passed_over = Vec::new();
        for &engine in Engine::ALL.iter().filter(|engine| engine.capabilities().runner) {
            match request
                .check_for(engine)
                .and_then(|()| Self::find(context, engine))
                .and_then(Self::logged_in)
            {
                Ok(runner) => return Ok(runner),
                // Another engine would take the code to a provider that the user did not choose.
                Err(error) if error.is_about_settings() => return Err(error),
                Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
                Err(error) => passed_over.push(error),
            }
        }
        let reasons: Vec<_> = passed_over.iter().map(Error::to_string).collect();
        let message = format!("no engine is ready for {}: {}", request.purpose, reasons.join("; "));
        let is_installed = passed_over.iter().any(|error| error.kind() == ErrorKind::LoggedOut);
        let kind = if is_installed {
            ErrorKind::LoggedOut
        } else {
            ErrorKind::Missing
        };
        Err(Error::new(
            kind,
            message,
            hint![
                "install one and log in; ",
                Command::new("host").word("probe"),
                " says how"
            ],
        ))
    }

    /// Asks the program for its version and its login state.
    pub fn probe(&self) -> Probe {
        Probe {
            version: self.version(),
            logged_in: self.login().is_ok(),
        }
    }

    /// The first line of its `--version`, if that works.
    pub(crate) fn version(&self) -> Option<String> {
        let output = self.query(&UserSettings::default(), &["--version"]).ok()??;
        let printed = text::from_bytes(&output.stdout);
        Some(text::bounded(&redact(printed.lines().next()?.trim()), 80))
    }

    pub(crate) fn logged_in(self) -> Result<Self, Error> {
        self.login().map(|_| self)
    }

    /// Which login pays and where requests go, in words: `the key in ANTHROPIC_API_KEY, at gateway.example`.
    pub(crate) fn login(&self) -> Result<String, Error> {
        let settings = self.settings(None)?;
        let login = match &settings.login {
            Login::Given(words) => words.clone(),
            Login::Stored => self.stored_login(&settings)?,
            Login::MissingKey(name) => {
                let error = Error::of(
                    self.engine(),
                    ErrorKind::LoggedOut,
                    &format!("its provider needs {name}"),
                );
                return Err(error.hinting(format!("set {}", text::clean(name))));
            }
        };
        let words = match &settings.endpoint {
            Some(endpoint) => format!("{login}, at {endpoint}"),
            None => login,
        };
        Ok(text::bounded(&words, 200))
    }

    fn stored_login(&self, settings: &UserSettings) -> Result<String, Error> {
        let output = self.query(settings, self.adapter.facts().login_query)?;
        let output = output
            .filter(|output| self.adapter.is_logged_in(&text::from_bytes(&output.stdout)))
            .ok_or_else(|| Error::of(self.engine(), ErrorKind::LoggedOut, ""))?;
        let said = [output.stdout, output.stderr].concat();
        Ok(self.adapter.name_login(&text::from_bytes(&said)).to_owned())
    }

    /// What the program prints for these arguments; `None` if it fails. It runs as a call would, away from any project.
    pub(super) fn query(&self, settings: &UserSettings, args: &[&str]) -> Result<Option<Output>, Error> {
        let home = self.own_home(Purpose::Work, settings)?;
        let child = Child::new(&self.context, self.program())
            .args(args)
            .only_env(self.vars(settings, home.as_ref())?)
            .dir("/")
            .timeout(PATIENCE);
        let output = child.capture().ok();
        match output.as_ref().map(|output| output.ended) {
            Some(Ended::Interrupted) => Err(Error::of(self.engine(), ErrorKind::Interrupted, "")),
            Some(Ended::TimedOut) => {
                let error = Error::of(self.engine(), ErrorKind::TimedOut, &format!("on `{}`", args.join(" ")));
                Err(error.hinting(then_again("check that the program starts")))
            }
            _ => Ok(output.filter(|output| output.ended.is_success())),
        }
    }
}
