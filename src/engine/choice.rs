//! Engines as the user names them.

use std::fmt;
use std::str::FromStr;

use super::{Engine, Error, ErrorKind};
use crate::base::error::Code;
use crate::base::hint::{Command, hint};
use crate::base::text;

impl FromStr for Engine {
    type Err = Error;
    fn from_str(name: &str) -> Result<Self, Error> {
        let lower = name.to_ascii_lowercase();
        let name = match lower.as_str() {
            "claude-code" => "claude",
            "cursor" => "cursor-agent",
            other => other,
        };
        let found = Self::ALL.iter().copied().find(|engine| engine.name() == name);
        found.ok_or_else(|| {
            let known = text::list(Self::ALL, usize::MAX);
            Error::new(
                ErrorKind::BadRequest,
                format!("{:?} is not one of {known}", text::bounded(name, 40)),
                hint![Command::new("host").word("list"), " shows the engines"],
            )
        })
    }
}

/// `claude`, `claude:haiku`, or the name of an engine in the user's git config.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EngineChoice {
    pub name: String,
    pub model: Option<String>,
}

impl EngineChoice {
    /// The same choice, with this model unless it names one itself.
    pub fn or_model(self, model: Option<&str>) -> Self {
        Self {
            model: self.model.or(model.map(str::to_owned)),
            ..self
        }
    }
}

impl FromStr for EngineChoice {
    type Err = Error;
    fn from_str(given: &str) -> Result<Self, Error> {
        let (name, model) = match given.split_once(':') {
            Some((name, model)) => (name, Some(model)),
            None => (given, None),
        };
        let is_part = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if !(1..=40).contains(&name.len()) || !name.chars().all(is_part) || model == Some("") {
            let message = format!("{:?} is not ENGINE or ENGINE:MODEL", text::bounded(given, 60));
            let hint = "give one such as claude or claude:haiku";
            return Err(Error::new(ErrorKind::BadRequest, message, hint).coded(Code::BadEngine));
        }
        Ok(Self {
            name: name.to_owned(),
            model: model.map(str::to_owned),
        })
    }
}

impl fmt::Display for EngineChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.model {
            Some(model) => write!(f, "{}:{model}", self.name),
            None => f.write_str(&self.name),
        }
    }
}
