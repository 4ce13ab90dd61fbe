//! What a confined program may touch, in terms that every backend understands.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Network;
use crate::base::fs;

/// The longest chain of links that is followed.
const MOST_LINKS: usize = 16;

/// Of two rules for one path, the later variant wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Hidden, unless another rule opens the very same path.
    Private,
    /// Readable, if the folder around it is hidden.
    Reveal,
    Write,
    ReadOnly,
    Hide,
}

impl Access {
    pub fn hides(self) -> bool {
        matches!(self, Self::Private | Self::Hide)
    }
}

/// The disk is read-only where no rule applies, and the innermost rule wins.
#[derive(Clone, Debug)]
pub struct Rules {
    /// By real path, so outer ones come first.
    paths: BTreeMap<PathBuf, Access>,
    /// The symbolic links on the way to those paths, with their targets.
    links: BTreeMap<PathBuf, PathBuf>,
    pub network: Network,
    /// The folder that stands in for `/tmp`, where the backend can arrange that.
    pub tmp: Option<PathBuf>,
}

impl Rules {
    pub fn new(network: Network) -> Self {
        Self {
            paths: BTreeMap::new(),
            links: BTreeMap::new(),
            network,
            tmp: None,
        }
    }

    /// A missing path has nothing to hide, protect or open.
    pub fn add(&mut self, access: Access, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        for path in paths {
            let path = path.as_ref();
            let Some(real) = path.canonicalize().ok().filter(|real| real.parent().is_some()) else {
                continue;
            };
            if real != path && !access.hides() {
                self.note_links(path, MOST_LINKS);
            }
            let rule = self.paths.entry(real).or_insert(access);
            *rule = access.max(*rule);
        }
    }

    fn note_links(&mut self, path: &Path, depth: usize) {
        for part in path.ancestors() {
            if depth > 0
                && let Ok(target) = part.read_link()
                && let Some(folder) = part.parent().and_then(|folder| folder.canonicalize().ok())
                && let Some(name) = part.file_name()
                && self.links.insert(folder.join(name), target.clone()).is_none()
            {
                self.note_links(&folder.join(target), depth - 1);
            }
        }
    }

    /// Whether a real path is out of sight.
    pub fn hides(&self, path: &Path) -> bool {
        let innermost = path.ancestors().find_map(|folder| self.paths.get(folder));
        innermost.is_some_and(|access| access.hides())
    }

    /// The rules that change something, outer ones first.
    pub fn effective(&self) -> impl Iterator<Item = (&Path, Access)> {
        let rules = self.paths.iter().map(|(path, access)| (path.as_path(), *access));
        rules.filter(|(path, access)| {
            let is_in_hidden = path.parent().is_some_and(|folder| self.hides(folder));
            match access {
                Access::Private | Access::Hide => !is_in_hidden,
                Access::Reveal => is_in_hidden,
                Access::Write | Access::ReadOnly => true,
            }
        })
    }

    /// The links that lie in hidden folders, and lead to what is open.
    pub fn hidden_links(&self) -> impl Iterator<Item = (&PathBuf, &PathBuf)> {
        self.links.iter().filter(|(link, _)| self.hides(link))
    }

    /// The paths that are open by a rule, and the links that lead to them.
    pub fn opened(&self) -> impl Iterator<Item = &Path> {
        let open = self.effective().filter(|(_, access)| !access.hides());
        open.map(|(path, _)| path)
            .chain(self.hidden_links().map(|(link, _)| link.as_path()))
    }
}

/// The fewest files and folders that cover `path` but none of `hidden`.
pub fn parts_without(path: &Path, hidden: &[&Path]) -> Vec<PathBuf> {
    if hidden.contains(&path) {
        return Vec::new();
    }
    if !hidden.iter().any(|inner| inner.starts_with(path)) {
        return vec![path.to_owned()];
    }
    // A rule for a link would open its target.
    let entries = fs::entries(path).filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()));
    entries.flat_map(|entry| parts_without(&entry.path(), hidden)).collect()
}
