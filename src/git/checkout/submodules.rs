//! The submodules of a checkout.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::PLAIN;
use crate::base::context::Context;
use crate::base::fs;
use crate::base::process::Scope;
use crate::git::{Error, Git, Oid, Repo, Result};

struct Submodule {
    /// `submodule.NAME`
    key: String,
    path: String,
    commit: String,
}

/// Those that both `.gitmodules` and the index have.
fn submodules(context: &Context, root: &Path) -> Result<Vec<Submodule>> {
    if !root.join(".gitmodules").is_file() {
        return Ok(Vec::new());
    }
    let git = |args: &[&str]| Git::in_folder(context, root, PLAIN).args(args);
    let paths = git(&[
        "config",
        "-z",
        "--file",
        ".gitmodules",
        "--get-regexp",
        r"^submodule\..*\.path$",
    ]);
    let paths = paths.ask()?.unwrap_or_default();
    let mut found = Vec::new();
    for (key, path) in paths.split('\0').filter_map(|entry| entry.split_once('\n')) {
        let entry = git(&["--literal-pathspecs", "ls-files", "--stage", "--", path]).ask()?;
        let commit = entry
            .as_deref()
            .and_then(|entry| entry.strip_prefix("160000 ")?.split(' ').next());
        found.extend(commit.map(|commit| Submodule {
            key: key.strip_suffix(".path").unwrap_or(key).to_owned(),
            path: path.to_owned(),
            commit: commit.to_owned(),
        }));
    }
    Ok(found)
}

/// Leaves each submodule as an empty folder. `record` is the worktree's git folder, which has their repositories.
pub(super) fn empty_submodules(context: &Context, root: &Path, record: &Path) -> Result<()> {
    for submodule in submodules(context, root)? {
        for entry in fs::entries(&root.join(submodule.path)) {
            fs::remove(&entry.path())?;
        }
    }
    Ok(fs::remove(&record.join("modules"))?)
}

/// Fills each submodule from the user's own copy when that has the commit, and else from its URL.
/// `--init` is avoided because it would write to the user's config.
pub(in crate::git) fn add_submodules(context: &Context, theirs: &Path, ours: &Path) -> Result<()> {
    for Submodule { key, path, commit } in &submodules(context, ours)? {
        let copy = theirs.join(path);
        let has_commit = copy.join(".git").exists()
            && Git::in_folder(context, &copy, ["cat-file", "-e", commit])
                .ask()?
                .is_some();
        let mut git = Git::in_folder(context, ours, PLAIN).args(["-c", &format!("{key}.active=true")]);
        if has_commit {
            git = git.args([
                "-c",
                "protocol.file.allow=always",
                "-c",
                &format!("{key}.url={}", copy.display()),
            ]);
        }
        let git = git.args([
            "--literal-pathspecs",
            "submodule",
            "--quiet",
            "update",
            "--checkout",
            "--",
            path,
        ]);
        match git.env("GIT_TERMINAL_PROMPT", "0").scope(Scope::Lenient).run() {
            Err(Error::Failed { command, said }) if said.contains("did not contain") => {
                let said = format!("no remote has {commit}; push it from the submodule {path}, where it was made");
                return Err(Error::Failed { command, said });
            }
            updated => updated?,
        };
        add_submodules(context, &copy, &ours.join(path))?;
    }
    Ok(())
}

/// The paths from `root` of the submodules that are checked out, at any depth.
pub(super) fn filled_submodules(context: &Context, root: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for submodule in submodules(context, root)? {
        let path = PathBuf::from(submodule.path);
        if root.join(&path).join(".git").exists() {
            let inner = filled_submodules(context, &root.join(&path))?;
            found.extend(inner.iter().map(|inner| path.join(inner)));
            found.push(path);
        }
    }
    Ok(found)
}

/// Gives each submodule the `origin` that the user's copy has, and what that copy knows of its branches. As it was
/// cloned, a push would go to the user's copy.
pub(super) fn use_real_remotes(context: &Context, theirs: &Path, ours: &Path) -> Result<()> {
    for path in filled_submodules(context, ours)? {
        let copy = theirs.join(&path);
        if !copy.join(".git").exists() {
            continue;
        }
        let Some(url) = Git::in_folder(context, &copy, ["config", "remote.origin.url"]).ask()? else {
            continue;
        };
        let git = || Git::in_folder(context, &ours.join(&path), PLAIN);
        git().args(["config", "--", "remote.origin.url", &url]).run()?;
        let fetch = git().args(["-c", "protocol.file.allow=always", "fetch", "--quiet", "--prune"]);
        let fetch = fetch.args([
            "--no-tags",
            "--no-auto-gc",
            "--no-recurse-submodules",
            "--update-shallow",
        ]);
        let refspecs = [
            "+refs/remotes/origin/*:refs/remotes/origin/*",
            "^refs/remotes/origin/HEAD",
        ];
        fetch.arg(&copy).args(refspecs).run()?;
    }
    Ok(())
}

/// Whether the submodule in `folder` has a commit that neither its remotes nor the user's `copy` have.
pub(super) fn has_commits_of_its_own(context: &Context, folder: &Path, copy: &Path) -> Result<bool> {
    let unpushed = Git::in_folder(context, folder, ["rev-list", "--all", "--not", "--remotes"]).bytes()?;
    if unpushed.is_empty() || !copy.join(".git").exists() {
        return Ok(!unpushed.is_empty());
    }
    let found = Git::in_folder(context, copy, ["cat-file", "--batch-check"]).stdin(unpushed);
    Ok(found.run()?.lines().any(|line| line.ends_with(" missing")))
}

impl Repo {
    /// A submodule that `branch` newly points at a commit which no remote is known to have, so that nobody else could
    /// check the branch out. Gives the folder to push that commit from.
    pub(in crate::git) fn unpushed_submodule(&self, branch: &str) -> Result<Option<PathBuf>> {
        let Some(tip) = self.branch_tip(branch)? else {
            return Ok(None);
        };
        if !self.has_path(tip, ".gitmodules")? {
            return Ok(None);
        }
        let entries = |commit: Oid| self.git(["ls-tree", "-r", "-z", &commit.to_string()]).items();
        let pushed = self.upstream_tip(branch)?.map(entries).transpose()?;
        let pushed: HashSet<_> = pushed.into_iter().flatten().collect();
        let linked = self.linked_worktrees().map(|linked| linked.root);
        let roots: Vec<_> = linked.chain([self.main_root().to_owned()]).collect();
        for entry in entries(tip)?.iter().filter(|entry| !pushed.contains(*entry)) {
            let Some((pointer, path)) = entry
                .strip_prefix("160000 commit ")
                .and_then(|rest| rest.split_once('\t'))
            else {
                continue;
            };
            // For each copy that has the commit, whether its remotes or tags do. A tag is often all that was fetched.
            let mut copies = Vec::new();
            for folder in roots.iter().map(|root| root.join(path)) {
                if folder.join(".git").exists() {
                    let unpushed = ["rev-list", "-1", pointer, "--not", "--remotes", "--tags"];
                    let unpushed = Git::in_folder(self.context(), &folder, unpushed).ask()?;
                    copies.extend(unpushed.map(|unpushed| (folder, unpushed.is_empty())));
                }
            }
            if !copies.is_empty() && !copies.iter().any(|(_, is_pushed)| *is_pushed) {
                return Ok(Some(copies.remove(0).0));
            }
        }
        Ok(None)
    }
}
