//! The hooks that git's config defines, as it can from 2.54. Another `core.hooksPath` does not stop them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Error, Git, Repo, Result};
use crate::base::context::Context;
use crate::base::text;

/// The list in which `git -c` hands its settings down.
pub const SETTINGS_VAR: &str = "GIT_CONFIG_PARAMETERS";

/// A context whose gits have this setting, as if from `git -c`.
pub(super) fn with_setting(context: &Context, key: &str, value: &str) -> Context {
    let [key, value] = [key, value].map(|word| word.replace('\'', r"'\''"));
    let ours = format!("'{key}'='{value}'");
    let all: Vec<_> = context.var(SETTINGS_VAR).into_iter().chain([ours]).collect();
    context.with_var(SETTINGS_VAR, all.join(" "))
}

/// One command, for one event.
pub struct ConfigHook {
    name: String,
    event: String,
    /// For a shell. A program in the home folder has its whole path, since a sandbox has another HOME.
    command: String,
}

impl ConfigHook {
    /// The program that it starts, if it names one by its whole path.
    pub fn program(&self) -> Option<PathBuf> {
        let words = shell_words::split(&self.command).ok()?;
        words.first().map(PathBuf::from).filter(|path| path.is_absolute())
    }

    /// A context whose gits have this hook, even where the user's global config is hidden.
    pub fn defined_in(&self, context: &Context) -> Context {
        let context = with_setting(context, &format!("hook.{}.event", self.name), &self.event);
        with_setting(&context, &format!("hook.{}.command", self.name), &self.command)
    }
}

impl Repo {
    /// Our context, with each of these hooks switched off. Git 2.54 can do that only by the hook's own name.
    pub(super) fn without_config_hooks(&self) -> Context {
        let switch_off = |context, name| with_setting(&context, &format!("hook.{name}.enabled"), "false");
        self.config_hook_names().iter().fold(self.context().clone(), switch_off)
    }

    /// Whether the config names one for this event, be it switched off or unknown to this git. It starts no process.
    pub(super) fn names_config_hook(&self, event: &str) -> bool {
        let mut events = self
            .config_hook_names()
            .into_iter()
            .flat_map(|name| self.config_all(&format!("hook.{name}.event")));
        events.any(|named| named == event)
    }

    /// Those that git would run for this event, in its order.
    pub fn config_hooks(&self, event: &str) -> Result<Vec<ConfigHook>> {
        if !self.names_config_hook(event) {
            return Ok(Vec::new());
        }
        let listed = match Git::in_folder(self.context(), self.root(), ["hook", "list", event]).find() {
            // An older git runs none.
            Err(Error::Failed { said, .. }) if said.contains("unknown subcommand") => None,
            listed => listed?,
        };
        // A hook that is switched off is listed with a further word, and so has no command.
        let hook = |name: &str| {
            Some(ConfigHook {
                name: name.to_owned(),
                event: event.to_owned(),
                command: self.with_whole_home(self.config(&format!("hook.{name}.command"))?),
            })
        };
        Ok(listed.unwrap_or_default().lines().filter_map(hook).collect())
    }

    fn with_whole_home(&self, command: String) -> String {
        let in_home = command.strip_prefix("~/").or(command.strip_prefix("$HOME/"));
        match in_home.zip(self.context().home()) {
            Some((rest, home)) => format!("{}/{rest}", shell_words::quote(&home.to_string_lossy())),
            None => command,
        }
    }

    fn config_hook_names(&self) -> BTreeSet<String> {
        let config = self.gix.config_snapshot();
        let sections = config.plumbing().sections_by_name("hook").into_iter().flatten();
        sections
            .filter(|section| section.contains_value_name("event"))
            .filter_map(|section| Some(text::from_bytes(section.header().subsection_name()?).into_owned()))
            .collect()
    }
}
