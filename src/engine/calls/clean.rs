//! The folder that a reading model gets. It has no ignored file, so no `.env` can be read and sent.

use std::path::{Path, PathBuf};

use snafu::ResultExt;

use crate::base::error::Result;
use crate::base::fs;
use crate::engine::Request;
use crate::git::checkout::Checkout;
use crate::git::{Oid, Repo};

/// Removed when dropped.
pub struct CleanCheckout {
    files: Files,
    /// The user's checkout, whose deny rules apply.
    origin: PathBuf,
}

enum Files {
    Committed(Box<Checkout>),
    /// The repository has no commit yet.
    Unborn(tempfile::TempDir),
}

impl CleanCheckout {
    pub fn of_commit(repo: &Repo, commit: Oid) -> Result<Self> {
        Ok(Self {
            files: Files::Committed(Box::new(repo.checkout(commit)?)),
            origin: repo.root().to_owned(),
        })
    }

    /// HEAD, with the changes that `git add --all` would stage.
    pub fn of_worktree(repo: &Repo) -> Result<Self> {
        let temp = repo.context().temp_dir();
        let clean = match repo.head()?.commit {
            Some(head) => Self::of_commit(repo, head)?,
            None => Self {
                files: Files::Unborn(tempfile::tempdir_in(&temp).context(fs::WriteSnafu { path: &temp })?),
                origin: repo.root().to_owned(),
            },
        };
        let mut files = repo.uncommitted_files()?;
        // A link or a file that has become a folder goes before what is now in it.
        files.sort();
        for file in files {
            let (original, copy) = (repo.root().join(&file), clean.root().join(&file));
            let found = original.symlink_metadata();
            if !(found.as_ref().is_ok_and(|found| found.is_dir()) && copy.is_dir() && !copy.is_symlink()) {
                fs::remove(&copy)?;
            }
            if found.is_ok_and(|found| found.is_file()) {
                let folder = std::fs::create_dir_all(copy.parent().unwrap_or(clean.root()));
                let copied = folder.and_then(|()| std::fs::copy(&original, &copy));
                copied.context(fs::WriteSnafu { path: &copy })?;
            }
        }
        Ok(clean)
    }

    pub fn root(&self) -> &Path {
        match &self.files {
            Files::Committed(checkout) => checkout.root(),
            Files::Unborn(folder) => folder.path(),
        }
    }

    /// The request, made to read these files.
    pub fn read_by(&self, request: Request) -> Request {
        request.dir(self.root()).copy_of(&self.origin)
    }
}
