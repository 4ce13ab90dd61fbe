//! Finds the branch that work lands on, and moves branches.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::base::{fs, text};
use crate::git::program::patiently;
use crate::git::{Oid, Remote, Repo, Result, WorktreeLock};

/// A branch at a remote.
#[derive(Clone, Debug)]
pub struct Upstream {
    pub remote: Remote,
    /// Without `refs/heads/`.
    pub branch: String,
}

/// A branch that a worktree is rebasing or bisecting. Git does not list it as checked out, but must find it unmoved.
#[derive(Clone, Debug)]
pub struct UnderWay {
    pub root: PathBuf,
    pub branch: String,
    pub operation: &'static str,
}

/// The files in a worktree's git folder that name such branches, each on a line of its own.
const UNDER_WAY: [(&str, &str); 4] = [
    ("rebase-merge/head-name", "rebase"),
    ("rebase-merge/update-refs", "rebase"),
    ("rebase-apply/head-name", "rebase"),
    ("BISECT_START", "bisect"),
];

impl Upstream {
    /// Another branch of the same remote, or a pattern of them.
    pub fn beside(&self, branch: &str) -> Self {
        Self {
            remote: self.remote.clone(),
            branch: branch.to_owned(),
        }
    }

    /// Its ref at the remote.
    pub fn name(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }

    /// The ref that has our copy of it.
    pub fn tracking(&self) -> String {
        format!("refs/remotes/{}/{}", self.remote.as_str(), self.branch)
    }

    pub fn refspec(&self) -> String {
        format!("+{}:{}", self.name(), self.tracking())
    }
}

impl std::fmt::Display for Upstream {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.remote, text::bounded(&self.branch, 200))
    }
}

impl Repo {
    /// The remote branch that a local one follows.
    pub fn upstream_of(&self, branch: &str) -> Option<Upstream> {
        let name = self.config(&format!("branch.{branch}.remote"))?;
        let merge = self.config(&format!("branch.{branch}.merge"))?;
        Some(Upstream {
            remote: self.remotes().into_iter().find(|remote| remote.as_str() == name)?,
            branch: merge.strip_prefix("refs/heads/")?.to_owned(),
        })
    }

    /// The names that the default branch may have: the one that the remote was last seen to use, then the usual ones.
    pub fn trunk_names(&self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        if let Some(remote) = self.origin() {
            let folder = format!("refs/remotes/{}/", remote.as_str());
            let head = self.symbolic_ref(&format!("{folder}HEAD"))?;
            names.extend(head.and_then(|head| Some(head.strip_prefix(&folder)?.to_owned())));
        }
        names.extend(["main", "master"].map(str::to_owned));
        Ok(names)
    }

    /// Asks the remote which branch is its default. `None` if it has none.
    pub fn ask_default_branch(&self, remote: &Remote) -> Result<Option<Upstream>> {
        let head = self.list_remote(remote, &[])?.head;
        let branch = head.as_deref().and_then(|name| name.strip_prefix("refs/heads/"));
        Ok(branch.map(|branch| Upstream {
            remote: remote.clone(),
            branch: branch.to_owned(),
        }))
    }

    /// The newest commit below `work` that the ref has ever had, as far as its reflog tells.
    pub fn reflog_fork_point(&self, name: &str, work: Oid) -> Result<Option<Oid>> {
        let found = self.git(["merge-base", "--fork-point", name, &work.to_string()]);
        Ok(found.ask()?.and_then(|id| id.parse().ok()))
    }

    /// Each worktree that has a branch checked out, with that branch. The clone's first worktree comes first.
    pub fn checked_out_branches(&self) -> Result<Vec<(PathBuf, String)>> {
        let listed = self.git(["worktree", "list", "--porcelain", "-z"]).bytes()?;
        let mut found = Vec::new();
        let mut root = PathBuf::new();
        for line in listed.split(|&byte| byte == 0) {
            if let Some(path) = line.strip_prefix(b"worktree ") {
                root = OsStr::from_bytes(path).into();
            } else if let Some(branch) = line.strip_prefix(b"branch refs/heads/") {
                found.push((root.clone(), text::from_bytes(branch).into_owned()));
            }
        }
        Ok(found)
    }

    /// The worktree that has this branch checked out.
    pub fn worktree_with(&self, branch: &str) -> Result<Option<PathBuf>> {
        let mut all = self.checked_out_branches()?.into_iter();
        Ok(all.find(|(_, name)| name == branch).map(|(root, _)| root))
    }

    /// In every worktree of the clone. It starts no process.
    pub fn branches_under_way(&self) -> Vec<UnderWay> {
        let read = |file: PathBuf| text::from_bytes(&std::fs::read(file).unwrap_or_default()).into_owned();
        let linked = fs::entries(&self.common_dir().join("worktrees")).map(|entry| entry.path());
        let mut found = Vec::new();
        for git_dir in linked.chain([self.common_dir().to_owned()]) {
            for (file, operation) in UNDER_WAY {
                for line in read(git_dir.join(file)).lines() {
                    let pointer = read(git_dir.join("gitdir"));
                    let root = Path::new(pointer.trim_end()).parent().unwrap_or(self.main_root());
                    found.push(UnderWay {
                        root: root.to_owned(),
                        branch: line.trim_start_matches("refs/heads/").to_owned(),
                        operation,
                    });
                }
            }
        }
        found
    }

    /// Moves a branch that no worktree has checked out, or makes it. Fails unless it is at `old`.
    pub fn move_branch(&self, branch: &str, old: Option<Oid>, new: Oid) -> Result<()> {
        let old = old.map(|old| old.to_string()).unwrap_or_default();
        let name = format!("refs/heads/{branch}");
        let update = ["update-ref", "-m", "git shadow", &name, &new.to_string(), &old];
        patiently(|| self.git(update).locking(None))
    }
}

impl WorktreeLock<'_> {
    /// Undoes what a fast-forward `from` one commit `to` another wrote, when the branch went to `head` instead.
    /// Git overwrites no edit for this, and passes over the files that were not written.
    pub fn take_back_files(&self, from: Oid, to: Oid, head: Oid) -> Result<()> {
        let mut files = Vec::new();
        for change in self.repo.changes(from, to)? {
            let version = self.repo.version_at(head, &change.path)?;
            files.push((change.path, version));
        }
        let undone = self.repo.commit_with(to, &files)?;
        patiently(|| self.git(&["read-tree", "-m", "-u", &to.to_string(), &undone.to_string()]))
    }

    /// Points the checked-out branch at a commit that need not descend from it. Git refuses to overwrite an
    /// edit, but not an ignored file, so ask [`Repo::endangered`] first.
    pub fn reset_keeping_edits(&self, to: Oid) -> Result<()> {
        patiently(|| self.git(&["reset", "--quiet", "--keep", &to.to_string()]))
    }
}
