//! Compares the trees of commits, and puts a tree together from the files of others.

use gix::objs::Kind;

use super::error::Doing;
use super::{Oid, Repo, Result};
use crate::base::text;

const DIFF: [&str; 5] = ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none"];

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
        for entry in self.gix.find_tree(tree.0).reading(tree)?.iter() {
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
            for entry in self.gix.find_tree(tree.0).reading(tree)?.iter() {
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

    /// A renamed file is one deletion and one addition.
    pub fn changes(&self, from: Oid, to: Oid) -> Result<Vec<Change>> {
        if from == to {
            return Ok(Vec::new());
        }
        let raw = self.git(DIFF).args([from.to_string(), to.to_string()]).bytes()?;
        let items: Vec<_> = raw.split(|&byte| byte == 0).collect();
        let changes = items.chunks_exact(2).map(|pair| read_change(pair[0], pair[1]));
        changes
            .collect::<Option<_>>()
            .ok_or("it is not a diff")
            .reading("git's answer")
    }

    /// The paths that differ in each `[from, to]`, from one run of git.
    pub fn paths_changed_in_each(&self, pairs: &[[Oid; 2]]) -> Result<Vec<Vec<TreePath>>> {
        let mut lists: Vec<Vec<TreePath>> = Vec::new();
        if pairs.is_empty() {
            return Ok(lists);
        }
        let lines: String = pairs.iter().map(|[from, to]| format!("{to} {from}\n")).collect();
        let raw = self.git(DIFF).args(["--stdin", "--always"]).stdin(lines).bytes()?;
        // Each pair gives a commit's id, and then for each change an item that starts with a colon, and a path.
        let mut items = raw.split(|&byte| byte == 0).filter(|item| !item.is_empty());
        while let Some(item) = items.next() {
            match lists.last_mut() {
                Some(paths) if item.starts_with(b":") => paths.extend(items.next().map(|path| TreePath(path.to_vec()))),
                _ => lists.push(Vec::new()),
            }
        }
        let whole = Some(lists).filter(|lists| lists.len() == pairs.len());
        whole.ok_or("it lacks a commit").reading("git's answer")
    }

    pub fn version_at(&self, commit: Oid, path: &TreePath) -> Result<Option<Version>> {
        let tree = self.gix.find_tree(self.tree_of(commit)?.0).reading(commit)?;
        let entry = tree.lookup_entry(path.0.split(|&byte| byte == b'/')).reading(commit)?;
        Ok(entry.filter(|entry| !entry.mode().is_tree()).map(|entry| Version {
            mode: entry.mode().value().into(),
            id: Oid(entry.object_id()),
        }))
    }

    /// Whether the commit has a file or a folder there.
    pub fn has_path(&self, commit: Oid, path: &str) -> Result<bool> {
        let tree = self.gix.find_tree(self.tree_of(commit)?.0).reading(commit)?;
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
        let folder = tempfile::tempdir_in(self.context().temp_dir()).writing("a temporary index")?;
        let git = |args: &[&str]| {
            self.git(super::checkout::PLAIN)
                .args(["-c", "core.splitIndex=false"])
                .args(args)
                .env("GIT_INDEX_FILE", folder.path().join("index"))
        };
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

/// `head` is `:MODE MODE ID ID STATUS`.
fn read_change(head: &[u8], path: &[u8]) -> Option<Change> {
    let words: Vec<_> = std::str::from_utf8(head).ok()?.strip_prefix(':')?.split(' ').collect();
    let version = |side: usize| {
        Some(Version {
            mode: u32::from_str_radix(words.get(side)?, 8).ok()?,
            id: words.get(side + 2)?.parse().ok()?,
        })
    };
    Some(Change {
        path: TreePath(path.to_vec()),
        old: Some(version(0)?).filter(|version| version.mode != 0),
        new: Some(version(1)?).filter(|version| version.mode != 0),
    })
}
