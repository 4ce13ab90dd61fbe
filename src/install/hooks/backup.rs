//! Where a user's hook waits while ours stands in its place.
//!
//! Hooks look at their own name, at their neighbours, and at `../..`. So the folder is beside the
//! hooks folder, the hook keeps its name, and each neighbour gets a link there.

use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use snafu::ResultExt;

use super::Hook;
use crate::base::fs::{self, WriteSnafu};

/// The scripts in `hooks/` spell this too.
pub const FOLDER: &str = "hooks.before-shadow";

pub struct Backup {
    hooks: PathBuf,
    folder: PathBuf,
}

impl Backup {
    pub fn beside(hooks: &Path) -> Self {
        Self {
            hooks: hooks.to_owned(),
            folder: hooks.with_file_name(FOLDER),
        }
    }

    pub fn path(&self, hook: Hook) -> PathBuf {
        self.folder.join(hook.name())
    }

    pub fn holds(&self, hook: Hook) -> bool {
        self.path(hook).symlink_metadata().is_ok()
    }

    /// Whether it holds the very file that is still in place, as after a kill.
    pub fn holds_current(&self, hook: Hook) -> bool {
        let identity = |path: PathBuf| path.symlink_metadata().ok().map(|file| (file.dev(), file.ino()));
        identity(self.path(hook)).is_some_and(|kept| identity(self.hooks.join(hook.name())) == Some(kept))
    }

    /// Gives the hook a second name here, so that there is no moment without it.
    pub fn keep(&self, hook: Hook) -> Result<(), fs::Error> {
        let from = self.hooks.join(hook.name());
        let path = self.path(hook);
        std::fs::create_dir_all(&self.folder).context(WriteSnafu { path: &self.folder })?;
        for name in fs::entries(&self.hooks).map(|entry| entry.file_name()) {
            let is_neighbour = !Hook::ALL.iter().any(|hook| name == hook.name());
            if is_neighbour && !name.as_encoded_bytes().ends_with(b".sample") {
                // It may be there already, and most hooks never look.
                let _ = symlink(Path::new("../hooks").join(&name), self.folder.join(&name));
            }
        }
        if self.holds_current(hook) {
            return Ok(());
        }
        std::fs::hard_link(&from, &path)
            .or_else(|_| std::fs::rename(&from, &path))
            .context(WriteSnafu { path })
    }

    /// Moves the hook back, over whatever is at `to`.
    pub fn restore(&self, hook: Hook, to: &Path) -> Result<(), fs::Error> {
        std::fs::rename(self.path(hook), to).context(WriteSnafu { path: to })?;
        // Renaming a file onto its own second name does nothing.
        fs::remove(&self.path(hook))
    }

    /// Removes the links and the folder once no hook waits here.
    pub fn tidy(&self) {
        if Hook::ALL.into_iter().any(|hook| self.holds(hook)) {
            return;
        }
        for link in fs::entries(&self.folder).map(|entry| entry.path()) {
            if link.read_link().is_ok_and(|target| target.starts_with("../hooks")) {
                let _ = std::fs::remove_file(link);
            }
        }
        let _ = std::fs::remove_dir(&self.folder);
    }
}
