//! Opens a repository, and says where its parts are.

use std::path::{Path, PathBuf};

use super::fast::SmallCommits;
use super::open::{Search, check_extensions};
use super::{Error, Result};
use crate::base::context::Context;
use crate::base::text;

/// A command reads HEAD's commit, its trees and the plan many times over.
const OBJECT_CACHE_BYTES: usize = 1 << 20;

/// One worktree of a repository. It belongs to one thread; another thread opens its own with [`Repo::at`].
#[derive(Clone, Debug)]
pub struct Repo {
    pub(super) gix: gix::Repository,
    pub(super) is_reftable: bool,
    pub(super) small: SmallCommits,
    context: Context,
    root: PathBuf,
    git_dir: PathBuf,
    common_dir: PathBuf,
}

impl Repo {
    /// The repository that `git` would use in the current folder, with `GIT_DIR` and its like obeyed.
    pub fn here(context: &Context) -> Result<Self> {
        Self::open(Search {
            context,
            folder: context.folder(),
            obeys_variables: true,
        })
    }

    /// The repository that holds `folder`, whatever the environment says.
    pub fn at(context: &Context, folder: &Path) -> Result<Self> {
        let found = context
            .absolute(folder)
            .canonicalize()
            .ok()
            .filter(|found| found.is_dir());
        let found = found.ok_or_else(|| Error::NoRepository {
            path: folder.to_owned(),
        })?;
        Self::open(Search {
            context,
            folder: &found,
            obeys_variables: false,
        })
    }

    fn open(search: Search<'_>) -> Result<Self> {
        let mut gix = search.open()?;
        gix.object_cache_size(OBJECT_CACHE_BYTES);
        let path = || search.folder.to_owned();
        let real = |part: &Path| {
            part.canonicalize().map_err(|error| Error::Open {
                path: path(),
                source: error.into(),
            })
        };
        let root = real(gix.workdir().ok_or_else(|| Error::Bare { path: path() })?)?;
        let git_dir = real(gix.git_dir())?;
        let common_dir = if gix.common_dir() == gix.git_dir() {
            git_dir.clone()
        } else {
            real(gix.common_dir())?
        };
        Ok(Self {
            is_reftable: check_extensions(&gix)?,
            gix,
            context: search.context.clone(),
            small: SmallCommits::default(),
            root,
            git_dir,
            common_dir,
        })
    }

    /// The same worktree, under another context.
    pub fn within(&self, context: &Context) -> Self {
        Self {
            context: context.clone(),
            ..self.clone()
        }
    }

    /// The context that it was opened with.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The top of the worktree. Like the two folders below, it is absolute and has no symbolic link in it.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// This worktree's own git folder.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The git folder that all worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// The top of the clone's first worktree, or of this one if the clone is bare.
    pub fn main_root(&self) -> &Path {
        self.common_dir
            .parent()
            .filter(|_| self.common_dir.ends_with(".git"))
            .unwrap_or(&self.root)
    }

    /// Where a lock or a marker of ours goes. All worktrees share it.
    pub fn sidecar(&self, name: &str) -> PathBuf {
        self.common_dir.join("shadow").join(name)
    }

    /// The last value of a git config key, as it was when the repository was opened.
    pub fn config(&self, key: &str) -> Option<String> {
        self.gix
            .config_snapshot()
            .string(key)
            .map(|value| text::from_bytes(&value).into_owned())
    }

    /// Whether a git config key is set to true, in any of git's spellings.
    pub fn config_flag(&self, key: &str) -> bool {
        self.gix.config_snapshot().boolean(key) == Some(true)
    }

    /// Every value of a git config key.
    pub fn config_all(&self, key: &str) -> Vec<String> {
        let values = self.gix.config_snapshot().plumbing().strings(key).unwrap_or_default();
        values
            .iter()
            .map(|value| text::from_bytes(value).into_owned())
            .collect()
    }
}
