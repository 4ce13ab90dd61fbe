//! Sets a checkout or a worktree up: with the user's own command, or with the one that was detected.

use std::env::{join_paths, split_paths};
use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};

use snafu::Snafu;

use super::command::{Conditions, Site};
use super::installed::Installed;
use super::python::{self, UsersPython};
use super::ran::{Ran, Step};
use crate::base::error::{Advice, Advise, Code, Result};
use crate::base::process::VariableChanges;
use crate::base::{fs, process};
use crate::evidence::results::PYTHON_HOOK;
use crate::git::{Oid, Repo};
use crate::project::stack::{Command, Language, PYTHON_ENVIRONMENT};

/// A way in which a proof would test the user's worktree, and not the commit.
#[derive(Debug, Snafu)]
enum Leak {
    #[snafu(display("{folder} in the checkout leads to {}, so a proof would not test the commit", to.display()))]
    Environment { folder: String, to: PathBuf },
    #[snafu(display("the program {name} is a link to {}, so a proof would not test the commit", to.display()))]
    Program { name: String, to: PathBuf },
}

impl Advise for Leak {
    fn advice(&self) -> Advice {
        Code::SetupFailed.advise(match self {
            Self::Environment { .. } => {
                "take its link out of `accept.setup`, or its name out of `accept.copy`; each checkout gets its own"
            }
            Self::Program { .. } => "name the program by its path in the repository",
        })
    }
}

impl Conditions {
    /// The same conditions, for a folder that holds `commit`. Until then nothing is detected.
    pub fn at(self, repo: &Repo, commit: Oid) -> Result<Self> {
        let install = self.install.at(repo, commit, self.setup.as_ref())?;
        Ok(Self { install, ..self })
    }

    /// The user's own set-up, else the detected one.
    pub fn setup_command(&self) -> Option<Command> {
        self.setup.clone().or_else(|| self.install.detected_setup())
    }

    /// Equal for two commits if a set-up that was made for one serves the other. `None` if that cannot be known.
    pub fn setup_fingerprint(&self) -> Option<String> {
        self.install.fingerprint.clone().filter(|_| !self.keeps_nothing())
    }

    /// `accept.keep: none`.
    pub(super) fn keeps_nothing(&self) -> bool {
        self.keep.is_empty() && !self.install.detects_keep
    }

    /// The ignored folders that stay even when the set-up runs again.
    pub fn build_folders(&self) -> Vec<String> {
        if self.install.detects_keep {
            return self.install.builds.clone();
        }
        self.keep.clone()
    }

    /// [`Conditions::build_folders`], and those that the set-up fills.
    pub fn kept_folders(&self) -> Vec<String> {
        [self.build_folders(), self.install.installs.clone()].concat()
    }

    /// What a set-up has just left at `root`: the folders that it fills, and the other files that it `made`.
    /// `None` if it cannot serve twice.
    pub fn installed(&self, root: &Path, made: &[String]) -> Option<Installed> {
        Some(Installed::new(
            self.setup_fingerprint()?,
            root,
            [made, &self.install.installs].concat(),
        ))
    }

    fn is_setup_detected(&self) -> bool {
        self.setup.is_none() && self.install.detected_setup().is_some()
    }
}

/// Runs the set-up at the site's root. `None` if there is no command to run.
pub fn set_up(site: &Site<'_>) -> Result<Option<Ran>> {
    let Site { root, conditions, .. } = *site;
    let install = &conditions.install;
    if conditions.is_setup_detected() {
        // One that was copied in, or made for other manifests, would not give what a fresh install gives.
        for folder in install.installs.iter().filter_map(|folder| inside(root, folder)) {
            fs::remove(&folder)?;
        }
    }
    site.borrow_users_python()?;
    let command = conditions.setup_command();
    let ran = command.map(|argv| site.run(Step::Setup, &argv, "")).transpose()?;
    if !conditions.is_setup_detected() {
        site.refuse_users_environments()?;
    }
    for folder in install.builds.iter().filter_map(|folder| inside(root, folder)) {
        let _ = std::fs::create_dir(folder);
    }
    let environments = install.installs.iter().map(String::as_str).chain([python::BORROWED]);
    for site in environments.flat_map(|folder| python::sites_of(&root.join(folder))) {
        // What the set-up made may be a link that leads out of the checkout.
        if let Some(file) = inside(root, site.join(PYTHON_HOOK.0)) {
            let _ = std::fs::File::create_new(file).and_then(|mut file| file.write_all(PYTHON_HOOK.1.as_bytes()));
        }
    }
    let made = install.installs.iter().chain(&install.builds);
    for folder in made.filter_map(|folder| inside(root, folder)) {
        hide_from_git(&folder);
    }
    Ok(ran)
}

/// A path from the root, unless a link on the way to it leads elsewhere.
fn inside(root: &Path, path: impl AsRef<Path>) -> Option<PathBuf> {
    let path = root.join(path);
    let parent = path.parent()?.canonicalize().ok()?;
    parent.starts_with(root.canonicalize().ok()?).then_some(path)
}

/// So that it is never taken for work, in a project that does not ignore it.
fn hide_from_git(folder: &Path) {
    let rules = folder.join(".gitignore");
    if !folder.is_symlink() && rules.symlink_metadata().is_err() {
        let _ = std::fs::write(rules, "*\n");
    }
}

impl Site<'_> {
    /// Puts a stand-in before the user's Python, if a command could install into that or import the user's worktree.
    fn borrow_users_python(&self) -> Result<()> {
        let install = &self.conditions.install;
        let mut own_words = self
            .conditions
            .setup
            .iter()
            .flatten()
            .flat_map(|word| word.split([' ', '/']));
        let is_python = install.stack.of(Language::Python).next().is_some()
            || own_words.any(|word| ["pip", "pip3"].contains(&word));
        if !is_python || !install.may_borrow {
            return Ok(());
        }
        let Some(python) = UsersPython::find(self.context, install.users()) else {
            return Ok(());
        };
        if !self.conditions.is_setup_detected() || python.sees_worktree() {
            hide_from_git(&python.lend_to(self.root)?);
        }
        Ok(())
    }

    /// Fails if the user's own set-up, or `accept.copy`, has brought in packages that lead back to the user's worktree.
    fn refuse_users_environments(&self) -> Result<()> {
        let install = &self.conditions.install;
        for name in install.stack.installs() {
            let folder = self.root.join(name);
            let leak = if !name.ends_with(PYTHON_ENVIRONMENT) {
                self.linked_package(&folder)
            } else if folder.is_symlink() {
                // `uv run` would also point that environment at this checkout.
                folder.canonicalize().ok().filter(|real| !real.starts_with(self.root))
            } else {
                python::editable_worktree(&folder, install.users(), self.root)
            };
            if let Some(to) = leak {
                let folder = name.clone();
                return Err(Leak::Environment { folder, to }.into());
            }
        }
        Ok(())
    }

    /// A package in `node_modules` that is a link to sources in the user's worktree.
    fn linked_package(&self, modules: &Path) -> Option<PathBuf> {
        let packages = fs::entries(modules).flat_map(|entry| match entry.file_name().as_encoded_bytes() {
            [b'@', ..] => fs::entries(&entry.path()).collect(),
            _ => vec![entry],
        });
        let mut links = packages.map(|entry| entry.path()).filter(|path| path.is_symlink());
        let is_source = |link: &PathBuf| {
            let inner = self.conditions.install.in_users_worktree(link, self.root);
            inner.is_some_and(|inner| inner.iter().all(|name| name != "node_modules"))
        };
        links.find(is_source)?.canonicalize().ok()
    }

    /// Where a command that runs in `folder` finds a program.
    pub fn find(&self, name: &str, folder: &str) -> Option<PathBuf> {
        self.find_with(&self.variables(Step::Proof, folder), name, folder)
    }

    fn find_with(&self, variables: &VariableChanges, name: &str, folder: &str) -> Option<PathBuf> {
        let path = variables.get(OsStr::new("PATH"))?.clone()?;
        let folder = self.root.join(folder);
        let absolute = join_paths(split_paths(&path).map(|entry| folder.join(entry)));
        process::find(&self.context.with_var("PATH", absolute.unwrap_or(path)), name)
    }

    /// What PATH finds for the command. It fails for a link to the user's worktree, as `npm link` makes.
    pub(super) fn program_of(
        &self,
        argv: &[String],
        folder: &str,
        variables: &VariableChanges,
    ) -> Result<Option<PathBuf>> {
        let Some(name) = argv.first().filter(|name| !name.contains('/')) else {
            return Ok(None);
        };
        let Some(program) = self.find_with(variables, name, folder) else {
            return Ok(None);
        };
        match self.conditions.install.in_users_worktree(&program, self.root) {
            // The links that we made ourselves, to the programs of the user's Python, start in the checkout.
            Some(_) if !program.starts_with(self.root) => {
                let (name, to) = (name.clone(), program.canonicalize().unwrap_or(program));
                Err(Leak::Program { name, to }.into())
            }
            _ => Ok(Some(program)),
        }
    }
}
