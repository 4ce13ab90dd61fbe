//! Files in a row's worktree that git ignores. No commit has them, so those that the work made are kept beside the
//! worktree until the row lands.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::RowWorktree;
use crate::base::{fs, text};
use crate::git::Result;
use crate::git::error::Doing;

/// Lists, in the worktree's git folder, the ignored files that were there before the work.
const BEFORE: &str = "shadow-ignored";
/// What tools make again by themselves. So is any folder with a `CACHEDIR.TAG`, such as Cargo's `target`.
const CACHES: [&str; 4] = ["node_modules", "__pycache__", ".venv", ".gradle"];

impl RowWorktree<'_> {
    /// Where the work's ignored files are while the worktree is closed.
    pub fn ignored_folder(&self) -> PathBuf {
        self.root.with_added_extension("ignored")
    }

    /// Takes the ignored files that are here now for the set-up's, and brings back those of earlier work.
    pub fn note_set_up(&self) -> Result<()> {
        let before = self.record().join(BEFORE);
        std::fs::write(&before, self.ignored()?.join("\0")).writing(before.display())?;
        let kept = self.ignored_folder();
        if kept.is_dir() {
            move_all(&kept, &self.root).writing(self.root.display())?;
        }
        Ok(fs::remove(&kept)?)
    }

    /// The ignored files that the work made, less caches. A folder stands for all that is in it.
    pub fn new_ignored(&self) -> Result<Vec<String>> {
        let Some(before) = fs::read(&self.record().join(BEFORE), 64 << 20)? else {
            return Ok(Vec::new());
        };
        let before = text::from_bytes(&before);
        let before: HashSet<_> = before.split('\0').collect();
        let is_cache = |path: &str| {
            path.split('/').any(|name| CACHES.contains(&name))
                || Path::new(path)
                    .ancestors()
                    .any(|folder| self.root.join(folder).join("CACHEDIR.TAG").exists())
        };
        let mut ignored = self.ignored()?;
        ignored.retain(|path| !before.contains(path.as_str()) && !is_cache(path));
        Ok(ignored)
    }

    /// Each path that an ignore rule matches, with a `/` after a folder.
    fn ignored(&self) -> Result<Vec<String>> {
        let status = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all"];
        let listed = self
            .git(&status)
            .args(["--ignored=matching", "--untracked-files=normal"]);
        let paths = listed.items()?.into_iter();
        Ok(paths
            .filter_map(|item| Some(item.strip_prefix("!! ")?.to_owned()))
            .collect())
    }

    pub(super) fn set_ignored_aside(&self) -> Result<()> {
        if !self.root.is_dir() {
            return Ok(());
        }
        for path in self.new_ignored()? {
            let path = path.trim_end_matches('/');
            let kept = self.ignored_folder().join(path);
            std::fs::create_dir_all(kept.parent().unwrap_or(&kept))
                .and_then(|()| move_all(&self.root.join(path), &kept))
                .writing(kept.display())?;
        }
        Ok(fs::remove(&self.record().join(BEFORE))?)
    }

    pub(super) fn forget_ignored(&self) -> Result<()> {
        fs::remove(&self.record().join(BEFORE))?;
        Ok(fs::remove(&self.ignored_folder())?)
    }
}

/// Moves a file, or a folder's contents. What `to` has already stays, and no link is written through.
fn move_all(from: &Path, to: &Path) -> std::io::Result<()> {
    match to.symlink_metadata() {
        Err(_) => std::fs::rename(from, to),
        Ok(there) if there.is_dir() && from.symlink_metadata()?.is_dir() => {
            for entry in from.read_dir()? {
                let name = entry?.file_name();
                move_all(&from.join(&name), &to.join(&name))?;
            }
            Ok(())
        }
        Ok(_) => Ok(()),
    }
}
