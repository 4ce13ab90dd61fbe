//! What is picked from settings files, and how those files are read.

use std::path::{Path, PathBuf};

use jsonc_parser::cst::CstRootNode;
use serde_json::{Map, Value};

use super::denied::DeniedReads;
use crate::base::context::Context;
use crate::base::error::with_causes;
use crate::base::fs;
use crate::engine::Error;

const FILE_BYTES: u64 = 4 << 20;

/// It has no `Debug`, since it can hold keys.
#[derive(Default)]
pub struct UserSettings {
    pub login: Login,
    /// The host that requests go to, if it is known.
    pub endpoint: Option<String>,
    /// Variables that the settings define.
    pub vars: Vec<(String, String)>,
    /// Patterns of our own variables that the settings refer to.
    pub passed_vars: Vec<String>,
    /// Folders under HOME that hold the login, such as `.aws`.
    pub credential_folders: Vec<&'static str>,
    /// Deny rules in the engine's own syntax.
    pub deny_rules: Vec<String>,
    pub denied_reads: DeniedReads,
    /// For claude: keys that go into `--settings` as they are.
    pub carried: Map<String, Value>,
    /// For codex: files for its private settings folder.
    pub files: Vec<(&'static str, String)>,
    /// For codex: the model that the settings name.
    pub model: Option<String>,
    /// For codex: the provider is not OpenAI.
    pub has_own_provider: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Login {
    /// Whatever the engine has stored, which only it can tell.
    #[default]
    Stored,
    /// A key or a cloud account, in words.
    Given(String),
    /// The provider needs this variable, which is not set.
    MissingKey(String),
}

impl Login {
    pub(super) fn key_in(name: &str) -> Self {
        Self::Given(format!("the key in {name}"))
    }
}

/// Where settings come from.
pub(super) struct Sources<'a> {
    pub context: &'a Context,
    /// The user's settings folder for this engine.
    pub folder: Option<&'a Path>,
    /// Checkouts of the project.
    pub projects: Vec<PathBuf>,
}

/// A missing file reads as an empty one.
pub(super) fn read_text(file: &Path) -> Result<String, Error> {
    fs::read_text(file, FILE_BYTES).map_err(|error| Error::settings(file, with_causes(&error)))
}

/// The file's object, or null if the file is missing or empty. Comments and trailing commas are allowed.
pub(super) fn read_json(file: &Path) -> Result<Value, Error> {
    let text = read_text(file)?;
    let root = CstRootNode::parse(&text, &Default::default()).map_err(|error| Error::settings(file, error))?;
    match root.to_serde_value().unwrap_or_default() {
        value @ (Value::Null | Value::Object(_)) => Ok(value),
        _ => Err(Error::settings(file, "it is not a JSON object")),
    }
}

/// The strings of a JSON array.
pub(super) fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// A URL's host and port. Its other parts can hold a key.
pub(super) fn host_of(url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    authority.rsplit('@').next().unwrap_or_default().to_owned()
}
