//! Workflows that set up a clone, check it and explain it.

pub mod browse;
pub mod demo;
pub mod doctor;
pub mod explain;
pub mod goal;
pub mod init;
pub mod picture;
pub mod wiring;

use std::path::Path;

use crate::text;

/// A path as a message shows it: from the worktree's top if it is below it.
fn shown(root: &Path, path: &Path) -> String {
    text::clean(&path.strip_prefix(root).unwrap_or(path).to_string_lossy()).into_owned()
}
