//! The submodules of a checkout.

use std::path::Path;

use super::PLAIN;
use crate::base::context::Context;
use crate::base::fs;
use crate::base::process::Scope;
use crate::git::{Git, Result};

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
        git.env("GIT_TERMINAL_PROMPT", "0").scope(Scope::Lenient).run()?;
        add_submodules(context, &copy, &ours.join(path))?;
    }
    Ok(())
}
