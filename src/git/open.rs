//! Opens a repository with gix, and mends the cases in which gix and git would disagree about it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gix::bstr::{BString, ByteSlice};
use gix::sec::Trust;

use super::{Error, Git, Result};
use crate::base::context::Context;
use crate::base::text;

/// The extensions under which reading and writing as we do is still right.
const EXTENSIONS: [&str; 8] = [
    "noop",
    "noop-v1",
    "objectformat",
    "partialclone",
    "preciousobjects",
    "relativeworktrees",
    "submodulepathconfig",
    "worktreeconfig",
];

/// Where to look for a repository.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub context: &'a Context,
    pub folder: &'a Path,
    /// Whether `GIT_DIR` and its like outrank the folder.
    pub obeys_variables: bool,
}

impl Search<'_> {
    pub fn open(self) -> Result<gix::Repository> {
        let (mut repo, trust) = match self.discover(None, &[]) {
            Ok(repo) => (repo, None),
            Err(error) if error.is_not_found() => {
                let path = self.folder.to_owned();
                return Err(Error::NoRepository { path });
            }
            Err(error) => (self.trusted_by_git().ok_or(self.failed(error))?, Some(Trust::Full)),
        };
        if has_worktree_include(&repo) {
            let missed = self.config_missed_by(&repo)?;
            repo = self.discover(trust, &missed).map_err(|error| self.failed(error))?;
        }
        if self.is_top_of_separate(&repo) {
            repo.set_workdir(self.folder.to_owned())
                .map_err(|error| self.failed(error))?;
        }
        Ok(repo)
    }

    /// `more` is config to add, as `key=value`.
    fn discover(self, trust: Option<Trust>, more: &[BString]) -> gix::Result<gix::Repository> {
        let options = options(self.context, more);
        if self.obeys_variables {
            let options = options.with_enforced_trust(trust);
            options.discover_with_environment_overrides(self.folder)
        } else {
            let options = options.clone_without_trust().with_enforced_trust(trust);
            options.discover(self.folder)
        }
    }

    fn failed(self, error: gix::Error) -> Error {
        Error::Open {
            path: self.folder.to_owned(),
            source: error.into(),
        }
    }

    fn git(self, args: &[&str]) -> Git {
        let mut git = Git::in_folder(self.context, self.folder, args);
        for name in ["GIT_DIR", "GIT_WORK_TREE"] {
            if let Some(value) = self.context.var_os(name).filter(|_| self.obeys_variables) {
                git = git.env(name, value);
            }
        }
        git
    }

    /// Another user's repository, if git itself takes it. Git knows more ways to set `safe.directory` than gix does.
    fn trusted_by_git(self) -> Option<gix::Repository> {
        let said = self.git(&["rev-parse", "--absolute-git-dir"]).bytes().ok()?;
        let git_dir = Path::new(OsStr::from_bytes(said.strip_suffix(b"\n")?));
        let repo = self.discover(Some(Trust::Full), &[]).ok()?;
        is_same_folder(repo.git_dir(), git_dir).then_some(repo)
    }

    /// Each key whose last value is another for git than for gix, as `key=value`.
    fn config_missed_by(self, repo: &gix::Repository) -> Result<Vec<BString>> {
        let listing = self.git(&["config", "--list", "-z"]).bytes()?;
        let entries = listing.split_str("\0").filter(|entry| !entry.is_empty());
        let last: BTreeMap<_, _> = entries
            .map(|entry| entry.split_once_str("\n").unwrap_or((entry, b"true")))
            .collect();
        let config = repo.config_snapshot();
        Ok(last
            .into_iter()
            .filter(|(key, _)| !key.starts_with(b"include") && key.contains(&b'.') && !key.contains(&b'='))
            .filter(|(key, value)| config.string(key.as_bstr()).is_none_or(|known| known != *value))
            .map(|(key, value)| [key, b"=", value].concat().into())
            .collect())
    }

    /// Whether the folder's `.git` is a file that leads to the repository which `GIT_DIR` names. A hook is started so
    /// after `git init --separate-git-dir`, and gix then looks for the worktree beside the git folder.
    fn is_top_of_separate(self, repo: &gix::Repository) -> bool {
        let is_set = |name| self.context.var_os(name).is_some();
        let linked = || gix::discover::path::from_gitdir_file(&self.folder.join(".git"));
        self.obeys_variables
            && is_set("GIT_DIR")
            && !is_set("GIT_WORK_TREE")
            && linked().is_ok_and(|linked: PathBuf| is_same_folder(&linked, repo.git_dir()))
    }
}

fn is_same_folder(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}

/// gix passes over an `includeIf "worktree:…"`, which newer versions of git obey.
fn has_worktree_include(repo: &gix::Repository) -> bool {
    let config = repo.config_snapshot();
    let mut includes = config.plumbing().sections_by_name("includeIf").into_iter().flatten();
    includes.any(|section| {
        let condition = section.header().subsection_name();
        condition.is_some_and(|condition| condition.starts_with(b"worktree"))
    })
}

/// gix would otherwise write to another user's repository, and call a safe line-ending change an error.
fn options(context: &Context, more: &[BString]) -> gix::open::Options {
    // What `git -c` was given, which gix does not look for.
    let given = context
        .var(super::SETTINGS_VAR)
        .and_then(|words| shell_words::split(&words).ok());
    let given = given.into_iter().flatten().map(BString::from);
    let mut options = gix::open::Options::default();
    if !context.variables().is_inherited {
        // gix reads this process's variables and home folder, which such a context does not share.
        options = options.permissions(gix::open::Permissions::isolated());
    }
    options
        .bail_if_untrusted(true)
        .cli_overrides(given.chain(more.iter().cloned()))
        .config_overrides([
            "core.safecrlf=false",
            "core.useReplaceRefs=false",
            "index.skipHash=true",
        ])
}

/// Refuses what git would, since gix does not. Says whether the refs are in a reftable.
pub(super) fn check_extensions(gix: &gix::Repository) -> Result<bool> {
    let config = gix.config_snapshot();
    let is_binding = config
        .integer("core.repositoryFormatVersion")
        .is_some_and(|version| version > 0);
    let mut is_reftable = false;
    for section in config.plumbing().sections_by_name("extensions").into_iter().flatten() {
        for name in section.value_names() {
            let name = name.to_string().to_lowercase();
            let value = section.value(&name).unwrap_or_default();
            match (name.as_str(), value.as_bytes()) {
                ("refstorage", b"reftable") => is_reftable = true,
                ("refstorage", b"files") => {}
                (known, _) if EXTENSIONS.contains(&known) || !is_binding => {}
                _ => {
                    return Err(Error::Extension {
                        name: text::bounded(&name, 60),
                    });
                }
            }
        }
    }
    Ok(is_reftable)
}
