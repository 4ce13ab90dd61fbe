//! What differs between engines. An adapter turns a request into arguments, and events into a
//! reading. It never starts a process or writes a file.

mod claude;
mod codex;
mod cursor;
mod pi;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub use codex::{CATALOG_QUERY, model as codex_model, tool_free_catalog};

use super::reading::Reading;
use super::sandbox::Fence;
use super::settings::UserSettings;
use super::{Engine, Error, ErrorKind, Purpose, Request, Tokens};
use crate::base::context::Context;

/// Replaces the engine's own system prompt, which describes tools and quotes the git status.
const LEARNING_PROMPT: &str = "Answer from the text you are given, briefly and exactly in the form asked for.";

pub trait Adapter: Sync {
    fn facts(&self) -> &'static Facts;
    fn launch(&self, request: &Request, site: &Site<'_>) -> Launch;
    /// Whether the engine gets a settings folder of its own, in place of the user's.
    fn wants_own_home(&self, purpose: Purpose) -> bool;
    /// The `type`s of the events that [`Adapter::read`] wants.
    fn events(&self) -> &'static [&'static str];
    fn read(&self, kind: &str, event: &Value, reading: &mut Reading);

    /// The `type`s of the events that only a transcript needs: they hold what tools gave back.
    fn result_events(&self) -> &'static [&'static str] {
        &[]
    }

    /// Reads the output of [`Facts::login_query`], which exited 0.
    fn is_logged_in(&self, _output: &str) -> bool {
        true
    }

    /// Names the login that this output reports.
    fn name_login(&self, _output: &str) -> &'static str {
        "its own login"
    }
}

pub struct Facts {
    /// Arguments that tell the login state and spend nothing.
    pub login_query: &'static [&'static str],
    /// The variables it gets beyond the basics, with blanks between them. A `*` stands for any start or end.
    pub vars: &'static str,
    /// The variable that names its settings folder.
    pub home_var: &'static str,
    /// Where that folder is under HOME without the variable.
    pub home_folder: &'static str,
    /// Entries of HOME that no flag keeps it from loading.
    pub unwanted_in_home: &'static [&'static str],
    /// The file there that holds the login, which the engine may refresh.
    pub login_file: Option<&'static str>,
    /// Other files there that it cannot do without.
    pub settings_files: &'static [&'static str],
}

impl Facts {
    /// The user's own settings folder.
    pub fn settings_folder(&self, context: &Context) -> Option<PathBuf> {
        match context.var_os(self.home_var) {
            Some(named) => Some(context.absolute(named)),
            None => Some(context.home()?.join(self.home_folder)),
        }
    }
}

/// Where a call takes place.
pub struct Site<'a> {
    pub context: &'a Context,
    pub settings: &'a UserSettings,
    /// The program as it was found, and with links resolved.
    pub program: &'a Path,
    pub real_program: &'a Path,
    /// The folder to read or write; for learning, the same as `empty`.
    pub dir: &'a Path,
    pub empty: &'a Path,
    /// The call's own settings folder if the adapter wants one, else a temporary one.
    pub home: &'a Path,
    /// What the commands of work may touch.
    pub fence: &'a Fence,
}

/// How to start an engine.
#[derive(Debug, Default)]
pub struct Launch {
    pub args: Vec<OsString>,
    pub vars: Vec<(&'static str, OsString)>,
    /// Written to [`Site::home`] first.
    pub files: Vec<(&'static str, String)>,
    /// Where to start it, if not in [`Site::dir`].
    pub start_in: Option<PathBuf>,
    /// Added to the prompt's first line.
    pub preface: String,
}

impl Launch {
    /// Adds arguments that are written with a space between them.
    fn words(&mut self, words: &str) -> &mut Self {
        self.args.extend(words.split_whitespace().map(OsString::from));
        self
    }

    fn option(&mut self, flag: &str, value: impl Into<OsString>) -> &mut Self {
        self.args.extend([flag.into(), value.into()]);
        self
    }
}

pub fn of(engine: Engine) -> Result<&'static dyn Adapter, Error> {
    match engine {
        Engine::Claude => Ok(&claude::Claude),
        Engine::Codex => Ok(&codex::Codex),
        Engine::Cursor => Ok(&cursor::Cursor),
        Engine::Pi => Ok(&pi::Pi),
        Engine::Antigravity | Engine::OpenCode => Err(Error::of(engine, ErrorKind::Unfit, "it has no runner")),
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The text blocks of a message's `content`, if it has any.
fn prose(content: &Value) -> Option<String> {
    let blocks: Vec<_> = items(content)
        .filter(|block| block["type"] == "text")
        .map(|block| text(&block["text"]))
        .collect();
    (!blocks.is_empty()).then(|| blocks.join("\n"))
}

/// A tool's arguments for a transcript: each value as it is, without JSON's escapes.
fn arguments(input: &Value) -> String {
    let shown = |(name, value): (&String, &Value)| match value.as_str() {
        Some(words) => format!("{name}: {words}"),
        None => format!("{name}: {value}"),
    };
    let fields: Vec<_> = input.as_object().into_iter().flatten().map(shown).collect();
    fields.join("\n")
}

fn tokens(usage: &Value, inputs: &[&str], output: &str) -> Tokens {
    let count = |key: &str| usage[key].as_u64().unwrap_or_default();
    Tokens {
        input: inputs.iter().map(|key| count(key)).fold(0, u64::saturating_add),
        output: count(output),
    }
}
