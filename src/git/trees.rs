//! Compares the trees of commits, and puts a tree together from the files of others.

use std::collections::BTreeMap;

use gix::objs::Kind;

use super::error::Doing;
use super::{Oid, Repo, Result};
use crate::base::text;
use crate::git::scratch_index::ScratchIndex;

/// Equal for two commits whose files are the same, apart from those that were left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ContentId(blake3::Hash);

/// A file, link or submodule as a tree has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub mode: u32,
    pub id: Oid,
}

/// A path from the repository's root, which need not be UTF-8.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TreePath(Vec<u8>);

/// One path that two commits have differently. `None` is a side that lacks it.
#[derive(Clone, Debug)]
pub struct Change {
    pub path: TreePath,
    pub old: Option<Version>,
    pub new: Option<Version>,
}

impl Version {
    pub fn is_file(&self) -> bool {
        self.mode & 0o170_000 == 0o100_000
    }
}

impl From<&str> for TreePath {
    fn from(path: &str) -> Self {
        Self(path.into())
    }
}

impl TreePath {
    pub fn text(&self) -> String {
        text::from_bytes(&self.0).into_owned()
    }
}

impl Repo {
    /// `left_out` names files and folders from the root. Only the folders that lead to them are opened.
    pub fn content_id(&self, commit: Oid, left_out: &[String]) -> Result<ContentId> {
        let left_out: Vec<_> = left_out.iter().map(String::as_bytes).collect();
        let mut hasher = blake3::Hasher::new();
        self.hash_tree(self.tree_of(commit)?, b"", &left_out, &mut hasher)?;
        Ok(ContentId(hasher.finalize()))
    }

    fn hash_tree(&self, tree: Oid, folder: &[u8], left_out: &[&[u8]], hasher: &mut blake3::Hasher) -> Result<()> {
        for entry in self.find_tree(tree)?.iter() {
            let entry = entry.reading(tree)?;
            let path = [folder, entry.filename().as_ref()].concat();
            if left_out.contains(&path.as_slice()) {
                continue;
            }
            let inner = [path.as_slice(), b"/"].concat();
            if entry.mode().is_tree() && left_out.iter().any(|skipped| skipped.starts_with(&inner)) {
                self.hash_tree(Oid(entry.object_id()), &inner, left_out, hasher)?;
            } else {
                hasher.update(&path).update(b"\0");
                hasher.update(&entry.mode().value().to_le_bytes());
                hasher.update(entry.object_id().as_bytes());
            }
        }
        Ok(())
    }

    /// Every file, link and submodule of a commit, with its path from the root.
    pub fn files_at(&self, commit: Oid) -> Result<Vec<(String, Version)>> {
        let mut files = Vec::new();
        let mut folders = vec![(String::new(), self.tree_of(commit)?)];
        while let Some((folder, tree)) = folders.pop() {
            for entry in self.find_tree(tree)?.iter() {
                let entry = entry.reading(tree)?;
                let path = format!("{folder}{}", text::from_bytes(entry.filename()));
                let id = Oid(entry.object_id());
                if entry.mode().is_tree() {
                    folders.push((path + "/", id));
                } else {
                    let mode = entry.mode().value().into();
                    files.push((path, Version { mode, id }));
                }
            }
        }
        Ok(files)
    }

    /// In the order of their paths. A renamed file is one deletion and one addition.
    pub fn changes(&self, from: Oid, to: Oid) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        let mut folders = vec![(Vec::new(), [Some(self.tree_of(from)?), Some(self.tree_of(to)?)])];
        while let Some((folder, trees)) = folders.pop() {
            for (name, [old, new]) in self.differing_entries(trees)? {
                let path = [folder.as_slice(), &name].concat();
                if name.ends_with(b"/") {
                    folders.push((path, [old, new].map(|side| Some(side?.id))));
                } else {
                    let path = TreePath(path);
                    changes.push(Change { path, old, new });
                }
            }
        }
        changes.sort_unstable_by(|one, other| one.path.cmp(&other.path));
        Ok(changes)
    }

    /// The paths of [`Repo::changes`].
    pub fn changed_files(&self, from: Oid, to: Oid) -> Result<Vec<String>> {
        Ok(self
            .changes(from, to)?
            .iter()
            .map(|change| change.path.text())
            .collect())
    }

    /// By name. A folder's ends in `/`, so one that replaces a file is another entry.
    fn differing_entries(&self, trees: [Option<Oid>; 2]) -> Result<BTreeMap<Vec<u8>, [Option<Version>; 2]>> {
        let mut entries = BTreeMap::<_, [_; 2]>::new();
        for (side, tree) in trees.into_iter().enumerate() {
            let Some(tree) = tree else { continue };
            for entry in self.find_tree(tree)?.iter() {
                let entry = entry.reading(tree)?;
                let mut name = entry.filename().to_vec();
                name.extend(entry.mode().is_tree().then_some(b'/'));
                let (mode, id) = (entry.mode().kind() as u32, Oid(entry.object_id()));
                entries.entry(name).or_default()[side] = Some(Version { mode, id });
            }
        }
        entries.retain(|_, [old, new]| old != new);
        Ok(entries)
    }

    /// A partial clone has git fetch it.
    fn find_tree(&self, tree: Oid) -> Result<gix::Tree<'_>> {
        if let Ok(found) = self.gix.find_tree(tree.0) {
            return Ok(found);
        }
        self.git(["cat-file", "-e", &tree.to_string()]).run()?;
        self.gix.find_tree(tree.0).reading(tree)
    }

    pub fn version_at(&self, commit: Oid, path: &TreePath) -> Result<Option<Version>> {
        let tree = self.find_tree(self.tree_of(commit)?)?;
        let entry = tree.lookup_entry(path.0.split(|&byte| byte == b'/')).reading(commit)?;
        Ok(entry.filter(|entry| !entry.mode().is_tree()).map(|entry| Version {
            mode: entry.mode().value().into(),
            id: Oid(entry.object_id()),
        }))
    }

    /// Whether the commit has a file or a folder there.
    pub fn has_path(&self, commit: Oid, path: &str) -> Result<bool> {
        let tree = self.find_tree(self.tree_of(commit)?)?;
        Ok(tree
            .lookup_entry(path.split('/').map(str::as_bytes))
            .reading(commit)?
            .is_some())
    }

    pub fn write_blob(&self, bytes: &[u8]) -> Result<Oid> {
        self.write_durably(Kind::Blob, bytes)
    }

    /// A child of `commit` in which these paths have these versions, or are gone. No ref names it.
    pub fn commit_with(&self, commit: Oid, files: &[(TreePath, Option<Version>)]) -> Result<Oid> {
        if files.is_empty() {
            return Ok(commit);
        }
        let mut lines = Vec::new();
        for (path, version) in files {
            // Mode 0 removes the path, whatever the id.
            let Version { mode, id } = version.unwrap_or(Version { mode: 0, id: commit });
            lines.extend([format!("{mode:o} {id}\t").as_bytes(), &path.0, b"\0"].concat());
        }
        let index = ScratchIndex::new(self)?;
        let git = |args: &[&str]| index.git(&super::checkout::PLAIN).args(args);
        git(&["read-tree", &commit.to_string()]).run()?;
        git(&["update-index", "-z", "--index-info"]).stdin(lines).run()?;
        let tree = git(&["write-tree", "--missing-ok"]).oid()?;
        self.scratch_commit(tree, commit)
    }

    /// The ignored files of this worktree. A folder that is ignored whole is one item, ending in `/`.
    pub fn ignored_files(&self) -> Result<Vec<String>> {
        let others = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard"];
        self.git(others).arg("--directory").items()
    }
}
