//! What one commit's checkout needs installed, and when an install that was made for another commit will do.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::python::BORROWED;
use crate::base::error::Result;
use crate::config::{Detectable, Settings};
use crate::git::trees::Version;
use crate::git::{Oid, Repo};
use crate::plan::Glob;
use crate::project::stack::{Command, Files, Stack, detect};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Install {
    /// False for `accept.setup: none`.
    may_detect_setup: bool,
    pub(super) detects_keep: bool,
    /// `accept.setup-inputs`.
    own_inputs: Vec<Glob>,
    /// The rest is empty until [`Install::at`] names a commit.
    pub(super) stack: Arc<Stack>,
    /// The stack's install folders, less those in which the commit has files.
    pub(super) installs: Vec<String>,
    /// The same for its build folders.
    pub(super) builds: Vec<String>,
    /// Whether the commit leaves room for a stand-in for the user's Python.
    pub(super) may_borrow: bool,
    /// A hash of the set-up and of all that it reads. `None` if that is not known.
    pub(super) fingerprint: Option<String>,
    /// The worktrees in which the user works, the innermost first.
    users: Vec<PathBuf>,
    /// Where cargo builds, if not inside the checkout.
    pub(super) cargo_target: Option<PathBuf>,
}

impl Install {
    pub fn of(settings: &Settings) -> Self {
        Self {
            may_detect_setup: settings.detects(Detectable::Setup) || settings.accept_setup().is_some(),
            detects_keep: settings.detects(Detectable::Keep),
            own_inputs: settings.accept_setup_inputs().to_vec(),
            ..Self::default()
        }
    }

    /// Each commit gets the set-up that its own manifests ask for, so that work can add a dependency or a package.
    pub(super) fn at(&self, repo: &Repo, commit: Oid, own_setup: Option<&Command>) -> Result<Self> {
        let files = repo.files_at(commit)?;
        let stack = detect(&Files::read(repo, &files)?);
        let is_free = |folder: &&String| !files.iter().any(|(path, _)| is_within(path, folder));
        let mut users = vec![repo.root().to_owned(), repo.main_root().to_owned()];
        // A repository of dotfiles holds every toolchain.
        users.retain(|root| repo.context().home().is_none_or(|home| !home.starts_with(root)));
        users.dedup();
        let mut install = Self {
            installs: stack.installs().filter(is_free).cloned().collect(),
            builds: stack.builds().filter(is_free).cloned().collect(),
            may_borrow: is_free(&&BORROWED.to_owned()),
            stack: Arc::new(stack),
            users,
            ..self.clone()
        };
        install.fingerprint = install.fingerprint_of(&files, own_setup);
        Ok(install)
    }

    pub(super) fn detected_setup(&self) -> Option<Command> {
        self.stack.setup().filter(|_| self.may_detect_setup)
    }

    fn fingerprint_of(&self, files: &[(String, Version)], own_setup: Option<&Command>) -> Option<String> {
        if own_setup.is_some() && self.own_inputs.is_empty() {
            return None;
        }
        let mut detected_inputs = HashSet::new();
        if own_setup.is_none() && self.may_detect_setup {
            for package in self.stack.packages() {
                if package.reads_sources && self.own_inputs.is_empty() {
                    return None;
                }
                detected_inputs.extend(&package.inputs);
            }
        }
        let mut hasher = blake3::Hasher::new();
        let setup = own_setup.cloned().or_else(|| self.detected_setup());
        hasher.update(format!("{setup:?} {:?}", self.installs).as_bytes());
        for (path, Version { mode, id }) in files {
            if detected_inputs.contains(path) || self.own_inputs.iter().any(|glob| glob.matches(path)) {
                hasher.update(format!("{path}\0{mode} {id}\0").as_bytes());
            }
        }
        Some(hasher.finalize().to_string())
    }

    pub(super) fn users(&self) -> &[PathBuf] {
        &self.users
    }

    /// Where a path lies in the user's worktree, from its root. `None` for a path elsewhere, or in the checkout at
    /// `root`, which may itself be inside that worktree.
    pub(super) fn in_users_worktree(&self, path: &Path, root: &Path) -> Option<PathBuf> {
        if !path.is_absolute() {
            return None;
        }
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let inner = self.users.iter().find_map(|user| real.strip_prefix(user).ok())?;
        (!real.starts_with(root) && !inner.starts_with(".git")).then(|| inner.to_owned())
    }
}

/// Whether a path is the folder, or is inside it. Both are from the root.
pub(super) fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
