//! An index in a temporary folder, in which a tree can be put together while the real one stays as it is.

use std::path::PathBuf;

use tempfile::TempDir;

use super::error::Doing;
use super::{Git, Repo, Result};

pub(super) struct ScratchIndex<'a> {
    repo: &'a Repo,
    folder: TempDir,
}

impl<'a> ScratchIndex<'a> {
    pub fn new(repo: &'a Repo) -> Result<Self> {
        let folder = tempfile::tempdir_in(repo.context().temp_dir()).writing("a temporary index")?;
        Ok(Self { repo, folder })
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("index")
    }

    pub fn git(&self, args: &[&str]) -> Git {
        let git = self.repo.git(["-c", "core.splitIndex=false"]);
        git.env("GIT_INDEX_FILE", self.path()).args(args)
    }
}
