//! The settings as a list, for `config` and the manual.

use serde_json::Value;

use super::Settings;
use super::setting::{Setting, Typed};

/// One setting as `config` shows it.
#[derive(Debug)]
pub struct Entry {
    pub key: &'static str,
    pub value: Option<String>,
    /// Whether the file gives the value; otherwise it is the default.
    pub is_set: bool,
    pub about: String,
}

impl Settings {
    /// The JSON Schema of `shadow.yaml`.
    pub fn schema() -> Value {
        schemars::schema_for!(Self).to_value()
    }

    /// Every setting, in the order of the manual.
    pub fn entries(&self) -> Vec<Entry> {
        let Self {
            accept, commit, run, ..
        } = self;
        let entries = [
            entry(
                "remote-prefix",
                &self.remote_prefix,
                &super::RemotePrefix::default().to_string(),
            ),
            entry("board", &self.board, ""),
            entry("lease", &self.lease, &self.lease().to_string()),
            entry(
                "adversarial-lenses",
                &self.adversarial_lenses,
                &self.lenses().join(", "),
            ),
            entry("accept.setup", &accept.setup, ""),
            entry("accept.setup-inputs", &accept.setup_inputs, ""),
            entry("accept.timeout", &accept.timeout, &self.accept_timeout().to_string()),
            entry("accept.push", &accept.push, "false"),
            entry("accept.strict", &accept.strict, "cheats"),
            entry("accept.suite", &accept.suite, ""),
            entry("accept.tests", &accept.tests, ""),
            entry("accept.shared-paths", &accept.shared_paths, ""),
            entry("accept.copy", &accept.copy, ""),
            entry("accept.keep", &accept.keep, ""),
            entry("accept.mode", &accept.mode, "direct"),
            entry("commit.style", &commit.style, "plain"),
            entry("commit.template", &commit.template, ""),
            entry("commit.hooks", &commit.hooks, "true"),
            entry("run.instructions", &run.instructions, ""),
            entry("run.hosts", &run.hosts, ""),
            entry("run.writable", &run.writable, ""),
            entry("run.sandbox-proofs", &run.sandbox_proofs, ""),
            entry("run.readable", &run.readable, ""),
            entry("run.env", &run.env, ""),
            entry("run.proof-network", &run.proof_network, "false"),
            entry("run.examiner", &run.examiner, ""),
            entry("run.provers", &run.provers, "1"),
            entry("run.pr-command", &run.pr_command, ""),
        ];
        let schema = Self::schema();
        let described = entries.map(|entry| {
            let key = entry
                .key
                .split('.')
                .fold(&schema, |section, name| &section["properties"][name]);
            Entry {
                about: key["description"].as_str().unwrap_or_default().to_owned(),
                ..entry
            }
        });
        described.into()
    }
}

/// `default` is empty for a setting that has no value unless the file gives one.
fn entry<T: Typed>(key: &'static str, setting: &Setting<T>, default: &str) -> Entry {
    let default = (!default.is_empty()).then(|| default.to_owned());
    Entry {
        key,
        value: setting.get().map(T::shown).or(default),
        is_set: setting.get().is_some(),
        about: String::new(),
    }
}
