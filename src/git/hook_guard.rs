//! Keeps the user's hooks from running with their rights once an engine may have written what they run.
//!
//! In a [confining](crate::base::context::Context::confining) operation the hooks of git's config are switched
//! off, and git gets another hooks folder:
//!
//! | Hook | There |
//! |---|---|
//! | [`JUDGES`] | Starts our program, which runs the user's hooks confined, those of the config too |
//! | [`PLUMBING`] | Starts the user's hook, unless that is in a worktree, where work can change it |
//! | Any other | Is missing. A `post-merge` that installs packages would run their scripts as the user |

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::{Git, Repo, SETTINGS_VAR};
use crate::base::fs;

/// The first argument with which the guard starts our program.
pub const GUARD_VERB: &str = "confined-hook";
const JUDGES: [&str; 3] = ["prepare-commit-msg", "commit-msg", "pre-push"];
/// From 2.55 git can switch these off by event. That also reaches the config in its own prefix, which gix does not read.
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

    /// `git` in a folder of this clone, with the guard if the operation is confining.
    pub(super) fn guarded_git(&self, folder: &Path) -> Git {
        if !self.context().is_confining() {
            return Git::in_folder(self.context(), folder, [""; 0]);
        }
        let mut setting = OsString::from("core.hooksPath=");
        setting.push(self.guard_folder().unwrap_or_else(|| "/dev/null".into()));
        let skipped = SKIPPED.map(|event| format!("hook.{event}.enabled=false").into());
        let settings = [setting].into_iter().chain(skipped);
        let args = settings.flat_map(|setting| ["-c".into(), setting]);
        Git::in_folder(&self.wary_context(), folder, args)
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
                "#!/bin/sh\nunset {SETTINGS_VAR}\nexec {} \"$@\"\n",
                shell_words::join(words)
            )
        };
        let mut scripts = Vec::new();
        let is_wanted = |name: &&str| self.hook(name).is_some() || self.names_config_hook(name);
        for name in JUDGES.into_iter().filter(is_wanted) {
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
