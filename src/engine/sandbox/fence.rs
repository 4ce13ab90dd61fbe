//! Our rules as lists, for an engine that confines its commands with a sandbox of its own.

use std::path::{Path, PathBuf};

use super::rules::parts_without;
use super::{Access, Rules, SHARED};
use crate::base::process::VariableChanges;

/// The disk is read-only where no list applies, and the innermost entry wins.
#[derive(Clone, Debug, Default)]
pub struct Fence {
    pub hidden: Vec<PathBuf>,
    /// Inside a hidden folder.
    pub readable: Vec<PathBuf>,
    /// Not to be written, whatever the engine would allow.
    pub read_only: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    /// What its commands get in place of the engine's own.
    pub variables: VariableChanges,
}

impl Fence {
    pub fn of(rules: &Rules) -> Self {
        let mut fence = Self::default();
        for (path, access) in rules.effective() {
            let list = match access {
                Access::Private | Access::Hide => &mut fence.hidden,
                Access::Reveal => &mut fence.readable,
                Access::ReadOnly => &mut fence.read_only,
                Access::Write => &mut fence.writable,
            };
            list.push(path.to_owned());
        }
        fence
    }

    /// The same fence for a sandbox that starts with nothing readable, and cannot read inside what it hides.
    /// A hidden folder with something to read in it is left out, and all around it is listed.
    pub fn as_allow_list(&self) -> Self {
        let open = || self.readable.iter().chain(&self.read_only);
        let is_left_out = |folder: &&PathBuf| {
            SHARED.iter().any(|shared| *folder == Path::new(shared)) || open().any(|path| path.starts_with(folder))
        };
        let (left_out, hidden): (Vec<_>, Vec<_>) = self.hidden.iter().partition(is_left_out);
        let left_out = left_out.into_iter().map(PathBuf::as_path);
        let left_out: Vec<_> = left_out.chain(["/dev", "/proc"].map(Path::new)).collect();
        let mut readable = parts_without(Path::new("/"), &left_out);
        readable.extend_from_slice(&self.readable);
        Self {
            hidden: hidden.into_iter().cloned().collect(),
            readable,
            ..self.clone()
        }
    }
}
