//! The plans that this computer has worked on. Each has a pointer file, which holds a location only.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::context::Context;
use crate::base::fs;
use crate::base::id::{CloneId, PlanPath};
use crate::git::Repo;

const FORMAT: u8 = 1;
/// How far below a `--root` repositories are looked for.
const DEPTH: usize = 5;
const NOT_SEARCHED: [&str; 3] = ["node_modules", "target", "vendor"];

/// Where one plan of one clone is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pointer {
    format: u8,
    pub root: PathBuf,
    pub plan: PlanPath,
}

fn folder(context: &Context) -> Option<PathBuf> {
    Some(context.state_dir()?.join("pointers"))
}

fn clone_name(repo: &Repo) -> String {
    CloneId::of(&[repo.common_dir().as_os_str().as_encoded_bytes()]).to_string()
}

/// Leaves a pointer, or marks it as just used. Pointers can be rebuilt, so a failure is ignored.
pub fn remember(repo: &Repo, plan: &PlanPath) {
    // A linked worktree is often short-lived.
    let root = if repo.main_root().join(plan.as_str()).exists() {
        repo.main_root()
    } else {
        repo.root()
    };
    let pointer = Pointer {
        format: FORMAT,
        root: root.to_owned(),
        plan: plan.clone(),
    };
    let Some(folder) = folder(repo.context()) else {
        return;
    };
    let path = folder.join(format!("{}-{}.json", clone_name(repo), plan.key()));
    if read(&path).as_ref() == Some(&pointer) {
        let _ = std::fs::File::open(&path).and_then(|file| file.set_modified(repo.context().system_time()));
    } else {
        let _ = fs::replace_json(&path, &pointer);
    }
}

/// Removes this clone's pointers. Says whether it had any.
pub fn forget(repo: &Repo) -> bool {
    let name = clone_name(repo);
    let ours = files(repo.context()).filter(|entry| entry.file_name().as_encoded_bytes().starts_with(name.as_bytes()));
    ours.filter(|entry| fs::remove(&entry.path()).is_ok()).count() > 0
}

/// Removes the pointers below `root` that lead nowhere.
pub fn forget_moved(context: &Context, root: &Path) {
    for path in files(context).map(|entry| entry.path()) {
        let is_moved = |to: Pointer| to.root.starts_with(root) && !to.root.join(".git").exists();
        if read(&path).is_some_and(is_moved) {
            let _ = fs::remove(&path);
        }
    }
}

/// Every pointer, the most recently used first.
pub fn pointers(context: &Context) -> Vec<Pointer> {
    let dated =
        files(context).filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, read(&entry.path())?)));
    let mut dated: Vec<_> = dated.collect();
    dated.sort_by(|(a_used, a), (b_used, b)| b_used.cmp(a_used).then_with(|| a.root.cmp(&b.root)));
    dated.into_iter().map(|(_, pointer)| pointer).collect()
}

fn files(context: &Context) -> impl Iterator<Item = std::fs::DirEntry> + use<> {
    let entries = folder(context).into_iter().flat_map(|folder| fs::entries(&folder));
    entries.filter(|entry| entry.file_name().as_encoded_bytes().ends_with(b".json"))
}

fn read(path: &Path) -> Option<Pointer> {
    let pointer: Pointer = serde_json::from_slice(&fs::read(path, 64 * 1024).ok()??).ok()?;
    (pointer.format == FORMAT).then_some(pointer)
}

/// The worktrees at or below `root`, in order. It follows no link and enters no hidden folder.
pub fn search(root: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut folders = vec![(root.to_owned(), 0)];
    while let Some((folder, depth)) = folders.pop() {
        let is_worktree = folder.join(".git").exists();
        if depth == 0 || (depth < DEPTH && !is_worktree) {
            let is_searched = |name: &str| !name.starts_with('.') && !NOT_SEARCHED.contains(&name);
            let below = fs::entries(&folder).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
            let below = below.filter(|entry| is_searched(&entry.file_name().to_string_lossy()));
            folders.extend(below.map(|entry| (entry.path(), depth + 1)));
        }
        found.extend(is_worktree.then_some(folder));
    }
    found.sort();
    found
}
