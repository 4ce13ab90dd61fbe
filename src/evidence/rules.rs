//! The settings that judge a row's work. The work may change `shadow.yaml`, but never so that it is judged less.

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::time::Span;
use crate::base::yaml;
use crate::config::{self, Settings, Strictness};
use crate::engine::Confinement;
use crate::evidence::proof::Conditions;
use crate::git::{Oid, Repo};
use crate::plan::Glob;
use crate::project::stack::{self, Command, Stack};

/// Several copies of the settings, of which the strictest always counts.
#[derive(Clone, Debug)]
pub struct Rules {
    /// The first is the one in use.
    copies: Vec<Settings>,
    /// As the base has it.
    stack: Stack,
    suites: Vec<Command>,
}

impl Rules {
    /// The settings in use, and those of each of `commits` that has any. What they leave open is detected on
    /// the first of the commits, which is the base.
    pub fn new(repo: &Repo, in_use: &Settings, commits: impl IntoIterator<Item = Oid>) -> Result<Self> {
        let mut copies = vec![in_use.clone()];
        let mut has_none = false;
        let commits: Vec<_> = commits.into_iter().collect();
        for &commit in &commits {
            match settings_at(repo, commit)? {
                Some(settings) => copies.push(settings),
                None => has_none = true,
            }
        }
        // A file that no commit has is the user's own, and judges alone. One that the work adds does not.
        if has_none && copies.len() > 1 {
            copies.push(Settings::default());
        }
        let stack = commits.first().map(|&base| Stack::at(repo, base)).transpose()?;
        let stack = stack.unwrap_or_default();
        let mut suites: Vec<_> = copies
            .iter()
            .flat_map(|settings| stack.suites_under(settings))
            .collect();
        suites.sort_unstable();
        suites.dedup();
        Ok(Self { copies, stack, suites })
    }

    pub fn strictness(&self) -> Strictness {
        self.copies
            .iter()
            .map(Settings::accept_strict)
            .max()
            .unwrap_or_default()
    }

    /// Each distinct suite, set or detected.
    pub fn suites(&self) -> Vec<&[String]> {
        self.suites.iter().map(Vec::as_slice).collect()
    }

    /// [`Rules::suites`] as one command.
    pub fn suite(&self) -> Option<Command> {
        stack::in_turn(self.suites.iter().cloned())
    }

    /// How commands run under the settings in use. They are confined as strictly as any copy asks.
    pub fn conditions(&self, context: &Context) -> Conditions {
        // A file that no commit has may be the calling agent's own work.
        let defaults = (context.serves_agent() && self.copies.len() == 1).then(Settings::default);
        Conditions {
            confinement: Confinement::of(context, &self.copies[0], self.copies[1..].iter().chain(&defaults)),
            ..Conditions::of(context, &self.copies[0])
        }
    }

    pub(super) fn is_shared_path(&self, file: &str) -> bool {
        let shares = |settings: &Settings| {
            let shared = self.stack.shared_paths_under(settings);
            shared.iter().any(|glob| glob.matches(file))
        };
        self.copies.iter().all(shares)
    }

    /// Each copy's `accept.tests`.
    pub(super) fn test_globs(&self) -> impl Iterator<Item = Option<&[Glob]>> {
        self.copies.iter().map(Settings::accept_tests)
    }

    /// A run that times out leaves its question open, so the work must not shorten the time for one.
    pub(super) fn longest_timeout(&self) -> Span {
        let in_use = self.copies[0].accept_timeout();
        self.copies.iter().map(Settings::accept_timeout).fold(in_use, Span::max)
    }

    /// Whether any copy leaves `accept.tests` to its default.
    pub(super) fn has_usual_tests(&self) -> bool {
        self.copies.iter().any(|settings| settings.accept_tests().is_none())
    }
}

/// A set-up can make any proof pass, so one that the commit does not show goes into the receipt.
pub fn is_setup_uncommitted(repo: &Repo, commit: Oid, in_use: &Settings) -> Result<bool> {
    let committed = settings_at(repo, commit)?.unwrap_or_default();
    Ok(in_use.accept_setup().is_some() && in_use.accept_setup() != committed.accept_setup())
}

/// A file that does not parse sets nothing, since the work may be what mends it.
pub(super) fn settings_at(repo: &Repo, commit: Oid) -> Result<Option<Settings>> {
    let bytes = repo.file_at(commit, config::FILE_NAME, yaml::MAX_BYTES as u64)?;
    Ok(bytes.map(|bytes| Settings::parse(&bytes).unwrap_or_default()))
}
