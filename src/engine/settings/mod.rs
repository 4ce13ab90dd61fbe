//! What applies of the user's own agent settings: the endpoint, the login, the model and the deny rules.
//!
//! An engine is started without its settings files, because they also name hooks, MCP servers and
//! permissions that reach outside the sandbox. These modules pick out the rest. A project's files
//! can only add deny rules.

mod claude;
mod codex;
mod denied;
mod others;
mod picked;

use std::path::{Path, PathBuf};

use super::{Engine, Error, Request};
use crate::base::context::Context;
use crate::git::Repo;
pub use denied::DeniedReads;
use picked::Sources;
pub use picked::{Login, UserSettings};

impl UserSettings {
    /// `folder` is the user's settings folder for this engine. A file that cannot be read is an error.
    pub fn read(
        context: &Context,
        engine: Engine,
        folder: Option<&Path>,
        request: Option<&Request>,
    ) -> Result<Self, Error> {
        let sources = Sources {
            context,
            folder,
            projects: request.map(|request| projects(context, request)).unwrap_or_default(),
        };
        match engine {
            Engine::Claude => claude::read(&sources),
            Engine::Codex => codex::read(&sources),
            Engine::Cursor => others::cursor(&sources),
            Engine::Pi => others::pi(&sources),
            Engine::Antigravity | Engine::OpenCode => Ok(Self::default()),
        }
    }
}

/// The request's folder, and the user's own checkouts of it, which have the files that are not committed.
fn projects(context: &Context, request: &Request) -> Vec<PathBuf> {
    let Some(folder) = request.folder() else {
        return Vec::new();
    };
    let mut projects = Vec::new();
    for named in [Some(folder), request.origin.as_deref()].into_iter().flatten() {
        projects.push(named.to_owned());
        if let Ok(repo) = Repo::at(context, named) {
            projects.extend([repo.root(), repo.main_root()].map(Path::to_owned));
        }
    }
    let mut projects: Vec<_> = projects.iter().filter_map(|path| path.canonicalize().ok()).collect();
    projects.sort();
    projects.dedup();
    projects
}
