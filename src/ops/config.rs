//! `config`: every setting, its value, and where that came from.

use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::fs::shown;
use crate::board::Board;
use crate::config::{self, Detectable, Entry};
use crate::engine::Engine;
use crate::git::{RemoteChoice, Repo};
use crate::project::Project;
use crate::project::stack::Stack;

const DEFAULT: &str = "default";

/// The keys of git config that we read, with what each means.
pub const GIT_KEYS: [(&str, &str); 5] = [
    (
        "shadow.remote",
        "the remote that decides claims; none keeps the board local",
    ),
    ("shadow.timeout", "how long one exchange with the remote may take"),
    (
        "shadow.identity",
        "`user` writes the board with your own name and address, for a server that checks them",
    ),
    ("shadow.sign", "`true` also signs the board's commits with your key"),
    (
        "shadow.notify",
        "a command that `run` starts, with JSON on its stdin, when a person is needed and at its end",
    ),
];

const VARIABLES: [(&str, &str); 6] = [
    ("SHADOW_SEAT", "the seat, when --by is not given"),
    (
        "SHADOW_LOG",
        "`debug` traces child processes, pushes and lock waits on stderr",
    ),
    ("SHADOW_SLOT_MEMORY", "a path for the memory slot, or off"),
    ("SHADOW_SLOT_TASTE", "a path for the taste slot, or off"),
    ("SHADOW_AMP_PACK_ROOT", "the Superpowers pack's folder, or off"),
    ("SHADOW_HOST_ENV", "more variables to pass to an engine"),
];

const STATE_HOME: &str = "XDG_STATE_HOME";

/// What is set.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Configuration {
    /// Those of `shadow.yaml`, then of git config, then of the environment.
    pub settings: Vec<Setting>,
}

/// One setting.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Setting {
    /// Its name.
    pub key: &'static str,
    /// Null if it has none.
    pub value: Option<String>,
    /// Where the value came from.
    pub source: String,
    /// What it does.
    pub about: String,
}

pub fn config(context: &Context) -> Result<Configuration> {
    let project = Project::open(context)?;
    let mut settings = from_file(&project)?;
    settings.extend(GIT_KEYS.map(|(key, about)| from_git(&project.repo, key, about)));
    settings.extend(
        variables()
            .into_iter()
            .map(|(key, about)| from_environment(context, key, about)),
    );
    Ok(Configuration { settings })
}

/// The variables that we read, with what each means.
pub fn variables() -> Vec<(&'static str, String)> {
    let mut all = Vec::from(VARIABLES.map(|(key, about)| (key, about.to_owned())));
    for engine in Engine::ALL {
        let about = format!("the {engine} program, instead of the one on PATH");
        all.extend(engine.program_var().map(|key| (key, about)));
    }
    all.push((
        STATE_HOME,
        "its shadow folder lists this computer's plans, and keeps the records of runs".to_owned(),
    ));
    all
}

fn from_file(project: &Project) -> Result<Vec<Setting>> {
    let settings = project.settings()?;
    let board = Board::of(&project.repo);
    let prefix = Some(board.prefix(&settings)?.to_string());
    let stack = Stack::at_head(&project.repo)?;
    let mut all = Vec::new();
    for Entry {
        key,
        mut value,
        is_set,
        about,
    } in settings.entries()
    {
        let mut source = if is_set { config::FILE_NAME } else { DEFAULT }.to_owned();
        if let Some(remote) = board.remote()
            && key == "remote-prefix"
            && value != prefix
        {
            value.clone_from(&prefix);
            source = format!("{} on the default branch of {remote}", config::FILE_NAME);
        }
        if let Some(setting) = Detectable::ALL.into_iter().find(|setting| setting.key() == key)
            && !is_set
        {
            value = stack.value_of(setting);
            source = match value {
                Some(_) => format!("detected: {}", stack.origin()),
                None => format!(
                    "nothing detected; set it in {} if the project has one",
                    config::FILE_NAME
                ),
            };
        }
        all.push(Setting {
            key,
            value,
            source,
            about,
        });
    }
    Ok(all)
}

fn from_git(repo: &Repo, key: &'static str, about: &str) -> Setting {
    let file = key
        .split_once('.')
        .and_then(|(section, name)| repo.config_file_of(section, name));
    let source = match (repo.config(key), file) {
        (None, _) => DEFAULT.to_owned(),
        (Some(_), Some(file)) => shown(repo.root(), &file),
        (Some(_), None) => "git's environment".to_owned(),
    };
    let value = match key {
        "shadow.remote" => Some(board_remote(repo)),
        "shadow.timeout" => Some(repo.network_timeout().to_string()),
        // The command may hold a webhook's token.
        _ => repo.config(key).map(|value| crate::engine::redact(&value)),
    };
    Setting {
        key,
        value,
        source,
        about: about.to_owned(),
    }
}

fn board_remote(repo: &Repo) -> String {
    match repo.board_remote() {
        RemoteChoice::Local => "none".to_owned(),
        RemoteChoice::Remote(remote) => remote.to_string(),
        RemoteChoice::Missing(name) => format!("{name} (no such remote)"),
        RemoteChoice::Unclear(_) => "unclear (several remotes, and no origin)".to_owned(),
    }
}

fn from_environment(context: &Context, key: &'static str, about: String) -> Setting {
    let value = match key {
        STATE_HOME => context
            .state_dir()
            .and_then(|dir| Some(dir.parent()?.display().to_string())),
        _ => context.var(key),
    };
    let source = if context.var_os(key).is_some() {
        "environment"
    } else {
        DEFAULT
    };
    Setting {
        key,
        value,
        source: source.to_owned(),
        about,
    }
}
