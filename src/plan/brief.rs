//! The values under Brief.

use std::borrow::Cow;
use std::fmt;

use super::glob::{self, Glob};
use super::grammar::Setting;
use super::words;
use crate::base::id::Priority;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Explore,
    Ship,
}

impl Mode {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Explore => "explore",
            Self::Ship => "ship",
        }
    }

    pub(super) fn named(word: &str) -> Option<Self> {
        [Self::Explore, Self::Ship]
            .into_iter()
            .find(|mode| word.eq_ignore_ascii_case(mode.as_str()))
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// Of a key that is given twice, the first counts.
#[derive(Clone, Debug, Default)]
pub struct Brief<'a> {
    values: [Option<(&'a str, usize)>; 5],
}

impl<'a> Brief<'a> {
    pub(super) fn set(&mut self, key: Setting, value: &'a str, line: usize) {
        self.values[key as usize].get_or_insert((value, line));
    }

    /// The value as written, and its line.
    pub(super) fn written(&self, key: Setting) -> Option<(&'a str, usize)> {
        self.values[key as usize]
    }

    fn value(&self, key: Setting) -> Option<&'a str> {
        self.written(key)
            .map(|(value, _)| value)
            .filter(|value| !value.is_empty())
    }

    pub fn project(&self) -> Option<Cow<'a, str>> {
        self.value(Setting::Project).map(words::spaced)
    }

    /// `None` when it is absent or illegal.
    pub fn mode(&self) -> Option<Mode> {
        Mode::named(self.value(Setting::Mode)?)
    }

    /// The default when it is absent or out of range.
    pub fn priority(&self) -> Priority {
        self.value(Setting::Priority)
            .and_then(|value| value.parse().ok())
            .unwrap_or_default()
    }

    /// The command that an agent runs to work on the project, if it has one.
    pub fn loop_command(&self) -> Option<Cow<'a, str>> {
        self.value(Setting::Loop).map(words::spaced)
    }

    /// The globs that name further plans, from the repository's root.
    pub fn plans(&self) -> Vec<Glob> {
        self.value(Setting::Plans).map(glob::list).unwrap_or_default()
    }
}
