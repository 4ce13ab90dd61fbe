//! The variables with which a command tests its own checkout: never the user's, and never a cache's memory of a pass.

use std::env::{join_paths, split_paths};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::install::Install;
use super::python::BORROWED;
use super::ran::Step;
use crate::base::context::Context;
use crate::base::fs;
use crate::base::process::VariableChanges;
use crate::project::stack::{Language, PYTHON_ENVIRONMENT};

/// turbo and nx share their caches among worktrees. Each of these makes one run its task.
const NO_REPLAY: [(&str, &str); 4] = [
    ("TURBO_FORCE", "true"),
    ("NX_SKIP_NX_CACHE", "true"),
    ("NX_DAEMON", "false"),
    ("GRADLE_OPTS", "-Dorg.gradle.caching=false"),
];
/// An install would otherwise write the hooks and the config of the user's repository.
const NO_HOOKS: [(&str, &str); 3] = [
    ("HUSKY", "0"),
    ("SKIP_INSTALL_SIMPLE_GIT_HOOKS", "1"),
    ("LEFTHOOK", "0"),
];
/// Each would send an install to the user's environment.
const PYTHON_TARGETS: &str = "VIRTUAL_ENV CONDA_PREFIX CONDA_DEFAULT_ENV UV_PROJECT_ENVIRONMENT UV_SYSTEM_PYTHON \
    UV_PROJECT PIP_TARGET PIP_PREFIX PIP_PYTHON PIP_USER PYTHONPYCACHEPREFIX";
const POETRY_IN_PROJECT: [&str; 2] = ["POETRY_VIRTUALENVS_IN_PROJECT", "POETRY_VIRTUALENVS_CREATE"];
/// These may name the user's worktree, and mean just that. PATH is put together apart.
const NOT_SEARCHED: [&str; 6] = ["PATH", "PWD", "OLDPWD", "TMPDIR", "HOME", "_"];

impl Install {
    /// What a command that runs in `folder` of the checkout at `root` gets in place of the context's variables.
    /// `step` is `None` for an engine.
    pub fn variables(&self, context: &Context, root: &Path, folder: &str, step: Option<Step>) -> VariableChanges {
        let mut changes = self.redirected(context, root);
        let mut set = |name: &str, value: Option<OsString>| drop(changes.insert(name.into(), value));
        let added_to =
            |old: Option<String>, value: &str| Some(format!("{} {value}", old.unwrap_or_default()).trim().into());

        set("PATH", Some(self.path(context, root, folder)));
        for (name, value) in NO_REPLAY {
            set(
                name,
                added_to(context.var(name).filter(|_| value.starts_with('-')), value),
            );
        }
        if self.stack.of(Language::Go).next().is_some() {
            set("GOFLAGS", added_to(go_flags(context), "-count=1"));
        }
        if let Some(target) = self.cargo_target(context, root, folder) {
            for name in ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
                set(name, Some(target.clone().into()));
            }
        }
        if self.stack.of(Language::Python).next().is_some() || root.join(BORROWED).exists() {
            PYTHON_TARGETS.split_whitespace().for_each(|name| set(name, None));
            for name in POETRY_IN_PROJECT {
                set(name, Some("true".into()));
            }
        }
        if step == Some(Step::Setup) {
            for (name, value) in NO_HOOKS {
                set(name, Some(value.into()));
            }
        }
        changes
    }

    /// The programs that the set-up installed come first, and of those the nearest to `folder`.
    fn path(&self, context: &Context, root: &Path, folder: &str) -> OsString {
        let mut installs: Vec<_> = self.installs.iter().map(Path::new).collect();
        let holds_folder = |install: &Path| install.parent().is_some_and(|it| Path::new(folder).starts_with(it));
        let is_python = |install: &Path| install.ends_with(PYTHON_ENVIRONMENT);
        installs.retain(|install| holds_folder(install) || is_python(install));
        installs.sort_by_key(|install| std::cmp::Reverse(holds_folder(install).then(|| install.iter().count())));
        let programs = |install: &&Path| root.join(install).join(if is_python(install) { "bin" } else { ".bin" });

        let mut folders: Vec<_> = installs.iter().map(programs).collect();
        folders.extend(Some(root.join(BORROWED).join("bin")).filter(|borrowed| self.may_borrow && borrowed.is_dir()));
        let users = context.raw_var("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
        folders.extend(split_paths(&users).map(|entry| self.own_copy(entry, root)));
        join_paths(folders).unwrap_or(users)
    }

    /// Each variable that names a place in the user's worktree, with that place in the checkout instead.
    fn redirected(&self, context: &Context, root: &Path) -> VariableChanges {
        let mut changes = VariableChanges::new();
        for (name, value) in context.vars() {
            let label = name.to_string_lossy();
            if NOT_SEARCHED.contains(&&*label) || label.starts_with("GIT_") || label.starts_with("SHADOW_") {
                continue;
            }
            let own = if label.ends_with("PATH") || label.ends_with("LIB") {
                join_paths(split_paths(&value).map(|entry| self.own_copy(entry, root))).ok()
            } else {
                // An ignored file, such as a database or a cache, has no copy here.
                let own = self.own_copy(PathBuf::from(&value), root);
                own.exists().then(|| own.into_os_string())
            };
            if own.as_deref().is_some_and(|own: &OsStr| own != value) {
                changes.insert(name, own);
            }
        }
        changes
    }

    fn own_copy(&self, path: PathBuf, root: &Path) -> PathBuf {
        match self.in_users_worktree(&path, root) {
            Some(inner) => root.join(inner).components().collect(),
            None => path,
        }
    }

    /// Set for any Rust project, since cargo's own settings may name a folder that checkouts share.
    fn cargo_target(&self, context: &Context, root: &Path, folder: &str) -> Option<PathBuf> {
        let holds_folder = |build: &&String| {
            Path::new(build)
                .parent()
                .is_some_and(|it| Path::new(folder).starts_with(it))
        };
        let nearest = self.builds.iter().rfind(holds_folder).or(self.builds.first());
        let own = match nearest {
            Some(build) => root.join(build),
            None => context.var_os("CARGO_TARGET_DIR").map(|_| root.join("target"))?,
        };
        Some(self.cargo_target.clone().unwrap_or(own))
    }
}

/// The variable takes the place of what `go env -w` has stored.
fn go_flags(context: &Context) -> Option<String> {
    if let Some(flags) = context.var("GOFLAGS") {
        return Some(flags);
    }
    let usual = if cfg!(target_os = "macos") {
        "Library/Application Support"
    } else {
        ".config"
    };
    let settings = context.var_os("XDG_CONFIG_HOME").map(PathBuf::from);
    let settings = settings.or_else(|| Some(context.home()?.join(usual)))?;
    let file = context.var_os("GOENV").map_or(settings.join("go/env"), PathBuf::from);
    let stored = fs::read_text(&file, 1 << 20).ok()?;
    stored
        .lines()
        .find_map(|line| line.strip_prefix("GOFLAGS="))
        .map(str::to_owned)
}
