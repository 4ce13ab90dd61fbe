//! What detection may know of a commit: the name of every file, and the text of the manifests.

use std::collections::{BTreeMap, BTreeSet};

use toml_edit::DocumentMut;

use super::Package;
use crate::base::error::Result;
use crate::base::text;
use crate::git::Repo;
use crate::git::trees::Version;

const MANIFESTS: [&str; 9] = [
    "Cargo.toml",
    "go.mod",
    "package.json",
    "pnpm-workspace.yaml",
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
    "yarn.lock",
    ".yarnrc.yml",
];
/// A larger manifest reads as empty.
const MOST_BYTES: u64 = 16 << 20;

/// Each file's path from the root, with its text if it is a manifest.
#[derive(Debug, Default)]
pub struct Files(pub(super) BTreeMap<String, String>);

/// One folder of [`Files`]. Its methods take names from that folder, and give paths from the root.
#[derive(Clone, Copy)]
pub(super) struct Folder<'a> {
    files: &'a Files,
    /// Empty for the root.
    pub path: &'a str,
}

impl Files {
    pub fn read(repo: &Repo, listing: &[(String, Version)]) -> Result<Self> {
        let mut files = BTreeMap::new();
        for (path, version) in listing {
            let mut content = String::new();
            if version.is_file() && is_manifest(path) {
                content = text::from_bytes(&repo.blob(version.id, MOST_BYTES)?.unwrap_or_default()).into_owned();
            }
            files.insert(path.clone(), content);
        }
        Ok(Self(files))
    }

    pub(super) fn has(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    /// A folder comes before those inside it.
    pub(super) fn folders_with_manifests(&self) -> impl Iterator<Item = Folder<'_>> {
        let manifests = self.0.keys().filter(|path| is_manifest(path));
        let folders: BTreeSet<_> = manifests.map(|path| parent(path)).chain([""]).collect();
        folders.into_iter().map(|path| Folder { files: self, path })
    }
}

impl<'a> Folder<'a> {
    /// Another folder, named from the root.
    pub fn other(&self, path: &'a str) -> Self {
        Self { path, ..*self }
    }

    pub fn is_in(&self, outer: &str) -> bool {
        std::path::Path::new(self.path).starts_with(outer)
    }

    pub fn join(&self, name: &str) -> String {
        format!("{}/{name}", self.path).trim_start_matches('/').to_owned()
    }

    pub fn has(&self, name: &str) -> bool {
        self.files.has(&self.join(name))
    }

    /// Empty for a file that is absent, or is no manifest.
    pub fn text(&self, name: &str) -> &'a str {
        self.files.0.get(&self.join(name)).map_or("", String::as_str)
    }

    /// Empty for a file that does not parse, which the tool itself will explain.
    pub fn toml(&self, name: &str) -> DocumentMut {
        self.text(name).parse().unwrap_or_default()
    }

    /// The names of the files at any depth below.
    pub fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let prefix = self.join("");
        let from_here = self.files.0.range(prefix.clone()..);
        from_here.map_while(move |(path, _)| path.strip_prefix(&prefix))
    }

    /// The files at any depth below whose last name passes the test.
    pub fn find(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let found = self.names().filter(|name| is_wanted(file_name(name)));
        found.map(|name| self.join(name)).collect()
    }

    /// The folders, this one included, that have a file of this name.
    pub fn holders(&self, name: &str) -> Vec<Self> {
        let paths = self.files.0.keys().filter(|path| file_name(path) == name);
        let folders = paths.map(|path| self.other(parent(path)));
        folders.filter(|folder| folder.is_in(self.path)).collect()
    }

    /// Whether a relative path that starts here leads out of the repository.
    pub fn is_left_by(&self, relative: &str) -> bool {
        let mut depth = self.path.split_terminator('/').count();
        for name in relative.split('/') {
            match name {
                "" | "." => {}
                ".." if depth == 0 => return true,
                ".." => depth -= 1,
                _ => depth += 1,
            }
        }
        false
    }

    /// A package here that has no commands yet.
    pub fn package(&self, tool: &'static str, marker: &str) -> Package {
        Package {
            tool,
            folder: self.path.to_owned(),
            marker: self.join(marker),
            ..Package::default()
        }
    }
}

fn is_manifest(path: &str) -> bool {
    let is_installed = || path.split('/').any(|name| name == "node_modules");
    (MANIFESTS.contains(&file_name(path)) || is_requirements(path)) && !is_installed()
}

/// `requirements.txt`, `dev-requirements.txt`, `requirements/test.txt` and their like.
pub(super) fn is_requirements(path: &str) -> bool {
    path.ends_with(".txt") && (file_name(path).contains("requirements") || file_name(parent(path)) == "requirements")
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Every table in a TOML item, at any depth, that has a `path`. Dependencies on folders are written so.
pub(super) fn path_dependencies(item: &toml_edit::Item) -> Vec<(&str, &dyn toml_edit::TableLike)> {
    let Some(table) = item.as_table_like() else {
        return Vec::new();
    };
    match table.get("path").and_then(toml_edit::Item::as_str) {
        Some(path) => vec![(path, table)],
        None => table.iter().flat_map(|(_, inner)| path_dependencies(inner)).collect(),
    }
}
