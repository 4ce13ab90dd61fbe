//! A throwaway copy of one commit, in which a model's code or command runs inside our sandbox.

use std::path::{Path, PathBuf};

use super::Error;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::fs;
use crate::engine::{Confinement, Request, Runner, Scratch};
use crate::git::{IsolatedCheckout, Oid};
use crate::project::Project;

pub struct ConfinedCopy {
    pub checkout: IsolatedCheckout,
    pub commit: Oid,
    /// Holds the checkout, and removes it at the end.
    scratch: Scratch,
}

impl ConfinedCopy {
    pub fn of_head(project: &Project) -> Result<Self> {
        Self::of(project, project.repo.head()?.commit.ok_or(Error::Unborn)?)
    }

    pub fn of(project: &Project, commit: Oid) -> Result<Self> {
        let scratch = Scratch::new(project.context())?;
        Ok(Self {
            checkout: project.repo.isolated_checkout(commit, scratch.path())?,
            commit,
            scratch,
        })
    }

    pub fn root(&self) -> &Path {
        self.checkout.root()
    }

    /// Lets a command read this copy's git folder, and keeps the repository itself from it.
    pub fn confine(&self, mut confinement: Confinement, project: &Project) -> Confinement {
        confinement.readable.push(self.scratch.path().to_owned());
        confinement.hidden.extend(repository_folders(project, &[]));
        confinement
    }
}

/// Hides the paths that the user named. A slip in one must not leave it in view.
pub fn hide_named(context: &Context, mut request: Request, paths: &[PathBuf]) -> Result<Request> {
    for path in paths {
        let real = context
            .absolute(path)
            .canonicalize()
            .map_err(|source| fs::Error::Read {
                path: path.clone(),
                source,
            })?;
        request = request.hide(real);
    }
    Ok(request)
}

/// Hides from an evaluation the usual credentials, and the repository, where the answer may already be.
pub fn confine(request: Request, project: &Project, runner: &Runner) -> Result<Request> {
    let program = runner.program();
    let needed = [program.to_owned(), program.canonicalize().unwrap_or_default()];
    let hidden = [runner.foreign_credentials()?, repository_folders(project, &needed)].concat();
    Ok(hidden
        .into_iter()
        .fold(request, Request::hide)
        .copy_of(project.repo.root()))
}

/// The repository's folders, but for any that holds HOME or a needed path.
fn repository_folders(project: &Project, needed: &[PathBuf]) -> Vec<PathBuf> {
    let repo = &project.repo;
    let home = project.context().home();
    let is_needed = |folder: &Path| needed.iter().chain(&home).any(|path| path.starts_with(folder));
    let folders = [repo.root(), repo.main_root(), repo.common_dir()].into_iter();
    folders
        .filter(|folder| !is_needed(folder))
        .map(Path::to_owned)
        .collect()
}
