//! The settings and the stack together: a setting wins over what was detected.

use super::{Command, Stack, in_turn};
use crate::config::{Detectable, FILE_NAME, Settings};
use crate::plan::Glob;

impl Stack {
    /// The commands that guard every row, each to run at the root.
    pub fn suites_under(&self, settings: &Settings) -> Vec<Command> {
        if settings.detects(Detectable::Suite) {
            return self.suites();
        }
        Vec::from_iter(settings.accept_suite().map(<[String]>::to_vec))
    }

    /// [`Stack::suites_under`] as one command.
    pub fn suite_under(&self, settings: &Settings) -> Option<Command> {
        in_turn(self.suites_under(settings))
    }

    /// The files that any row may change.
    pub fn shared_paths_under(&self, settings: &Settings) -> Vec<Glob> {
        if settings.detects(Detectable::SharedPaths) {
            return self.locks().filter_map(|lock| lock.parse().ok()).collect();
        }
        settings.accept_shared_paths().to_vec()
    }

    /// What was detected for a setting, as a user would write it.
    pub fn value_of(&self, setting: Detectable) -> Option<String> {
        let listed = |paths: Vec<&String>| {
            let paths: Vec<_> = paths.into_iter().map(String::as_str).collect();
            Some(paths.join(", ")).filter(|list| !list.is_empty())
        };
        match setting {
            Detectable::Setup => self.setup().map(shell_words::join),
            Detectable::Suite => in_turn(self.suites()).map(shell_words::join),
            Detectable::SharedPaths => listed(self.locks().collect()),
            Detectable::Keep => listed(self.installs().chain(self.builds()).collect()),
        }
    }

    /// One line that says how the project is set up and tested and why, or what to set.
    pub fn describe(&self, settings: &Settings) -> String {
        let part = |setting: Detectable, own: Option<&[String]>, noun: &str| match own {
            Some(own) => format!("{noun} `{}` ({FILE_NAME})", shell_words::join(own)),
            None if !settings.detects(setting) => format!("no {noun} ({FILE_NAME})"),
            None => match self.value_of(setting) {
                Some(found) => format!("{noun} `{found}`"),
                None if setting == Detectable::Setup && self.packages().next().is_some() => format!("no {noun}"),
                None => format!("no {noun} (set `{}` in {FILE_NAME})", setting.key()),
            },
        };
        let setup = part(Detectable::Setup, settings.accept_setup(), "set-up");
        let suite = part(Detectable::Suite, settings.accept_suite(), "suite");
        match self.packages().next() {
            Some(_) => format!("{}: {setup}, {suite}", self.origin()),
            None => format!("no known manifest is committed: {setup}, {suite}"),
        }
    }
}
