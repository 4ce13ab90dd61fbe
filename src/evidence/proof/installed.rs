//! What a set-up left in a folder, so that it can serve again unless something has changed it since.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::fs;

/// What tools write among installed packages as they run. Each checks its own entries against the sources.
const CACHES: [&str; 9] = [
    "__pycache__",
    ".cache",
    ".lock",
    ".tmp",
    ".vite",
    ".vite-temp",
    ".vitest",
    ".vitest-cache",
    "install-state.gz",
];

/// What a set-up made. Provers and workspaces both ask this whether it still serves.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Installed {
    /// The fingerprint of all that the set-up read.
    inputs: String,
    /// Files and folders, from the root.
    pub paths: Vec<String>,
    stamp: String,
}

impl Installed {
    pub fn new(inputs: String, root: &Path, paths: Vec<String>) -> Self {
        Self {
            inputs,
            stamp: stamp(root, &paths),
            paths,
        }
    }

    /// Whether a set-up with these inputs would make the same. `None` is one whose inputs are not known.
    pub fn is_for(&self, inputs: Option<&str>) -> bool {
        inputs == Some(&self.inputs)
    }

    /// Whether all of it is still as the set-up left it.
    pub fn is_intact(&self, root: &Path) -> bool {
        stamp(root, &self.paths) == self.stamp
    }
}

/// A hash of the name, size and time of each file in `paths`, which are files and folders from `root`.
fn stamp(root: &Path, paths: &[String]) -> String {
    let mut hasher = blake3::Hasher::new();
    let mut left: Vec<PathBuf> = paths.iter().map(|path| root.join(path)).collect();
    while let Some(path) = left.pop() {
        let Ok(found) = path.symlink_metadata() else {
            continue;
        };
        if found.is_dir() {
            let entries = fs::entries(&path).filter(|entry| !CACHES.iter().any(|cache| entry.file_name() == *cache));
            let mut inner: Vec<_> = entries.map(|entry| entry.path()).collect();
            inner.sort_unstable();
            left.extend(inner);
        } else {
            // Not the time of the last change of status: a package store's hard links move that.
            let facts = (
                found.ino(),
                found.mode(),
                found.len(),
                found.mtime(),
                found.mtime_nsec(),
            );
            hasher.update(path.as_os_str().as_encoded_bytes());
            hasher.update(format!("{facts:?}").as_bytes());
        }
    }
    hasher.finalize().to_string()
}

/// Takes the finished programs and libraries out of cargo's target folder. The next commit may not build them, and
/// cargo links those that it does build again at no cost.
pub fn forget_programs(target: &Path) {
    let folders = |parent: &Path| {
        let inner = fs::entries(parent).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        inner.map(|entry| entry.path()).collect::<Vec<_>>()
    };
    if target.is_symlink() {
        return;
    }
    // A profile's folder lies in the target folder, or in that of a platform.
    let mut profiles = folders(target);
    profiles.extend(profiles.clone().iter().flat_map(|platform| folders(platform)));
    for profile in profiles.iter().filter(|folder| folder.join(".fingerprint").is_dir()) {
        for entry in fs::entries(profile).filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
            // This leaves the folders.
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
