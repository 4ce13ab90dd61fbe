//! Keeps the user's hooks from running with their rights once an engine may have written what they run.
//!
//! In a [confining](crate::base::context::Context::confining) operation git gets another hooks folder:
//!
//! | Hook | There |
//! |---|---|
//! | [`JUDGES`] | Starts our program, which runs the user's hook confined |
//! | [`PLUMBING`] | Starts the user's hook, unless that is in a worktree, where work can change it |
//! | Any other | Is missing. A `post-merge` that installs packages would run their scripts as the user |

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use super::Repo;
use crate::base::fs;

/// The first argument with which the guard starts our program.
pub const GUARD_VERB: &str = "confined-hook";
const JUDGES: [&str; 3] = ["prepare-commit-msg", "commit-msg", "pre-push"];
/// A recent git also takes hooks from its config, where these are switched off by name.
const SKIPPED: [&str; 3] = ["pre-commit", "post-commit", "post-merge"];
const PLUMBING: [&str; 2] = ["reference-transaction", "post-index-change"];

impl Repo {
    /// Where git looks for this worktree's hooks.
    pub fn hooks_folder(&self) -> PathBuf {
        let named = self.hooks_path();
        self.root()
            .join(named.unwrap_or_else(|| self.common_dir().join("hooks")))
    }

    /// The hook of this name, if git would run one.
    pub fn hook(&self, name: &str) -> Option<PathBuf> {
        let is_executable = |found: std::fs::Metadata| found.is_file() && found.permissions().mode() & 0o111 != 0;
        Some(self.hooks_folder().join(name)).filter(|hook| hook.metadata().is_ok_and(is_executable))
    }

    /// Whether the clone's config defines a `pre-commit` or `commit-msg` hook.
    pub fn has_commit_hook_in_config(&self) -> bool {
        let query = [
            "config",
            "--local",
            "--get-regexp",
            r"^hook\..*\.event$",
            "^(pre-commit|commit-msg)$",
        ];
        self.git(query).ask().is_ok_and(|found| found.is_some())
    }

    /// The arguments that go before any git command in this worktree.
    pub(super) fn hook_guard(&self) -> Vec<OsString> {
        if !self.context().is_confining() {
            return Vec::new();
        }
        let mut setting = OsString::from("core.hooksPath=");
        setting.push(self.guard_folder().unwrap_or_else(|| "/dev/null".into()));
        let in_config = SKIPPED.map(|name| format!("hook.{name}.enabled=false").into());
        let settings = [setting].into_iter().chain(in_config);
        settings.flat_map(|setting| ["-c".into(), setting]).collect()
    }

    /// It is named after its scripts, so it is written once.
    fn guard_folder(&self) -> Option<PathBuf> {
        let scripts = self.guard_scripts();
        if scripts.is_empty() {
            return None;
        }
        let name = blake3::hash(format!("{scripts:?}").as_bytes()).to_hex();
        let folder = self.sidecar("hooks").join(&name[..12]);
        for (name, script) in scripts.iter().filter(|(name, _)| !folder.join(name).exists()) {
            if let Err(error) = fs::replace_executable(&folder.join(name), script.as_bytes()) {
                self.context().warn(format!("your {name} hook is skipped: {error}"));
            }
        }
        Some(folder)
    }

    fn guard_scripts(&self) -> Vec<(&'static str, String)> {
        // With that variable the hook would take this folder for the user's.
        let script = |words: &[&str]| {
            format!(
                "#!/bin/sh\nunset GIT_CONFIG_PARAMETERS\nexec {} \"$@\"\n",
                shell_words::join(words)
            )
        };
        let mut scripts = Vec::new();
        for name in JUDGES.into_iter().filter(|name| self.hook(name).is_some()) {
            let program = std::env::current_exe().map_or("git-shadow".into(), |own| own.with_file_name("git-shadow"));
            let caller = if self.context().serves_agent() {
                "agent"
            } else {
                "person"
            };
            let (program, root) = (program.to_string_lossy(), self.root().to_string_lossy());
            scripts.push((name, script(&[&program, GUARD_VERB, caller, &root, name])));
        }
        for name in PLUMBING {
            if let Some(hook) = self.hook(name).and_then(|hook| hook.canonicalize().ok())
                && (hook.starts_with(self.common_dir()) || !hook.starts_with(self.root()))
            {
                scripts.push((name, script(&[&hook.to_string_lossy()])));
            }
        }
        scripts
    }
}
