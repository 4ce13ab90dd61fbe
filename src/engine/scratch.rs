//! Private folders that last for one call. What a kill leaves behind, the next call removes.

use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use snafu::ResultExt;

use crate::base::context::Context;
use crate::base::fs::{self, Lock};
use crate::base::id::Nonce;

/// They are not under the system's temporary folder, where codex's sandbox does not work.
fn parent(context: &Context) -> PathBuf {
    context.state_dir().map_or_else(
        || context.temp_dir().join("shadow-scratch"),
        |state| state.join("scratch"),
    )
}

#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    lock: Option<Lock>,
}

impl Scratch {
    pub fn new(context: &Context) -> Result<Self, fs::Error> {
        let parent = parent(context);
        let locks = fs::entries(&parent)
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some());
        for path in locks {
            if let Some(lock) = Lock::inherit(&path) {
                drop(Self {
                    path: path.with_extension(""),
                    lock: Some(lock),
                });
            }
        }
        let path = parent.join(Nonce::random().to_string());
        let mut scratch = Self {
            lock: Some(Lock::wait(context, &path.with_extension("lock"))?),
            path,
        };
        let made = std::fs::DirBuilder::new()
            .mode(0o700)
            .create(&scratch.path)
            .and_then(|()| scratch.path.canonicalize());
        scratch.path = made.context(fs::WriteSnafu { path: &scratch.path })?;
        Ok(scratch)
    }

    /// What such a folder's path looks like.
    pub fn example(context: &Context) -> PathBuf {
        parent(context).join("SCRATCH")
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Makes a folder inside.
    pub fn folder(&self, name: &str) -> Result<PathBuf, fs::Error> {
        let path = self.path.join(name);
        std::fs::create_dir(&path).context(fs::WriteSnafu { path: &path })?;
        Ok(path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Some(lock) = self.lock.take().filter(|_| fs::remove(&self.path).is_ok()) {
            let _ = lock.remove();
        }
    }
}
