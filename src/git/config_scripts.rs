//! The project's own files that git's config starts, such as a filter that strips notebooks. Git runs them with the
//! user's rights, from whichever checkout it is in.

use std::collections::BTreeSet;
use std::path::Path;

use super::Repo;
use super::config_hooks::with_setting;
use crate::base::context::Context;
use crate::base::text;

const FILTER_KEYS: [&str; 3] = ["clean", "smudge", "process"];
/// The keys that hold a command, by section.
const COMMAND_KEYS: [(&str, &[&str]); 8] = [
    ("filter", &FILTER_KEYS),
    ("merge", &["driver"]),
    ("diff", &["textconv", "command", "external"]),
    ("hook", &["command"]),
    ("core", &["fsmonitor", "sshCommand"]),
    ("credential", &["helper"]),
    ("gpg", &["program"]),
    ("shadow", &["notify"]),
];
/// Tells a filter where the user's own files are. In the command itself, git would read a `%` of that path.
const USERS_ROOT_VAR: &str = "SHADOW_USERS_ROOT";

impl Repo {
    /// Our context, for a git that works on an engine's files. It runs no hook of the config, and a filter whose script
    /// differs there from the user's runs in the user's worktree.
    pub(super) fn wary_context(&self) -> Context {
        let mut context = self.without_config_hooks();
        for (key, command) in self.commands("filter", &FILTER_KEYS) {
            let is_same = |script| format!(r#"cmp -s ./{script} "${USERS_ROOT_VAR}/{script}""#);
            // By its whole path, it is the user's copy that runs anyway.
            let is_relative = |script: &&str| !command.contains(&*self.main_root().join(script).to_string_lossy());
            let checks: Vec<_> = self.files_named_in(&command).filter(is_relative).map(is_same).collect();
            if !checks.is_empty() {
                let leave = format!(r#"cd "${USERS_ROOT_VAR}" || exit; unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE"#);
                let guarded = format!("{} || {{ {leave}; }}; {command}", checks.join(" && "));
                context = with_setting(&context, &key, &guarded).with_var(USERS_ROOT_VAR, self.main_root());
            }
        }
        context
    }

    /// Those that a command names, and those that are included as config, each from the root.
    pub fn config_scripts(&self) -> BTreeSet<String> {
        let mut scripts = BTreeSet::new();
        for (section, keys) in COMMAND_KEYS {
            for (_, command) in self.commands(section, keys) {
                scripts.extend(self.files_named_in(&command).map(str::to_owned));
            }
        }
        let config = self.gix.config_snapshot();
        let files = config
            .plumbing()
            .sections()
            .filter_map(|section| section.meta().path.as_ref()?.canonicalize().ok());
        let from_root = |file: &Path| Some(file.strip_prefix(self.main_root()).ok()?.to_str()?.to_owned());
        scripts.extend(files.filter_map(|file| from_root(&file)));
        scripts
    }

    /// Each of these keys that is set, in full and with its last value.
    fn commands(&self, section: &str, keys: &[&str]) -> Vec<(String, String)> {
        let config = self.gix.config_snapshot();
        let sections = config.plumbing().sections_by_name(section).into_iter().flatten();
        let names: BTreeSet<_> = sections
            .map(|found| match found.header().subsection_name() {
                Some(name) => format!("{section}.{}", text::from_bytes(name)),
                None => section.to_owned(),
            })
            .collect();
        let keys = names
            .iter()
            .flat_map(|name| keys.iter().map(move |key| format!("{name}.{key}")));
        keys.filter_map(|key| self.config(&key).map(|command| (key, command)))
            .collect()
    }

    /// The words of a command that are files of the user's worktree, be they after `./`, the root's path or a
    /// substitution that gives it. None has a character that a shell would read. Markdown is only ever read.
    pub fn files_named_in<'a>(&'a self, command: &'a str) -> impl Iterator<Item = &'a str> {
        let root = self.main_root();
        let words = command.split(|letter: char| !letter.is_alphanumeric() && !"/._-+@".contains(letter));
        words
            .map(move |word| word.strip_prefix(root.to_str().unwrap_or_default()).unwrap_or(word))
            .map(|word| word.trim_start_matches('/').trim_start_matches("./"))
            .filter(move |word| !word.starts_with(".git/") && !word.ends_with(".md") && root.join(word).is_file())
    }
}
