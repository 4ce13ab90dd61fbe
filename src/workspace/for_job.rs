//! A job's folder. It goes from row to row, so that what set-up installed and what builds made stay warm.
//!
//! Each folder has a token: a file that its job keeps locked, and that names the row which is in the folder. One that a
//! kill left, or whose work git cannot commit, waits under that name for the row's next owner.

use std::collections::BTreeSet;
use std::path::PathBuf;

use snafu::ResultExt;

use super::{Error, Holder, Progress, Workspace, state_subfolder, unsaved_mark};
use crate::base::error::Result;
use crate::base::fs;
use crate::base::id::{Nonce, RowId};
use crate::board::Board;
use crate::config::Settings;
use crate::git::Repo;
use crate::git::checkout::JobNumber;
use crate::plan::Row;
use crate::project::Project;
use crate::run_log;

const TOKENS: &str = "run/folders";
/// Starts the name of each job's folder.
const PREFIX: &str = "shadow-run-";

pub struct JobFolder {
    root: PathBuf,
    token: PathBuf,
    _lock: fs::Lock,
    /// For `SHADOW_JOB`. What set-up made may have it written in.
    pub number: JobNumber,
}

pub(super) fn jobs_folder(repo: &Repo) -> PathBuf {
    let clone = Board::of(repo).clone_id().to_string();
    run_log::state_folder(repo).join("worktrees").join(clone)
}

/// The file whose lock gives the use of a row's `shadow-run` branch, and of any job's folder that has the row.
pub fn row_lock(project: &Project, row: RowId) -> PathBuf {
    let name = Holder::Run.file_name(&project.plan, row);
    project.repo.sidecar(&format!("run/{name}.lock"))
}

impl JobFolder {
    /// Names a folder. It is made for its first row, and removed by a [`sweep`] once this is dropped.
    pub fn new(repo: &Repo) -> Result<Self> {
        let name = format!("{PREFIX}{:.8}", Nonce::random().to_string());
        let token = repo.sidecar(TOKENS).join(&name);
        Ok(Self {
            _lock: fs::Lock::wait(repo.context(), &token)?,
            root: state_subfolder(jobs_folder(repo))?.join(name),
            number: repo.take_job_number()?,
            token,
        })
    }

    pub fn workspace<'a>(&self, home: &'a Project, settings: &'a Settings, row: RowId) -> Workspace<'a> {
        Workspace::at(home, settings, row, Holder::Run, self.root.clone())
    }

    /// Gives the folder to a row, once the work in its last one has been saved. The caller holds the [`row_lock`].
    pub fn enter(&self, workspace: &Workspace<'_>, row: &Row<'_>) -> Result<()> {
        take_over(workspace.home, workspace.settings, row)?;
        workspace.worktree.mend()?;
        self.write_token(&Holder::Run.file_name(&workspace.home.plan, row.id))
    }

    /// Frees the row's branch, and readies the folder for the next row. After a failure it stays with this one.
    pub fn leave(&self, workspace: &Workspace<'_>) -> Result<()> {
        if workspace.worktree.exists() {
            workspace.worktree.mend()?;
            if !workspace.vacate()? {
                return Err(in_the_way(workspace).into());
            }
            workspace.worktree.detach()?;
        }
        self.write_token("")
    }

    pub fn is_free(&self) -> bool {
        self.token.metadata().is_ok_and(|token| token.len() == 0)
    }

    /// In place, since the lock is on this very file.
    fn write_token(&self, row: &str) -> Result<()> {
        let written = std::fs::write(&self.token, row).and_then(|()| std::fs::File::open(&self.token)?.sync_all());
        Ok(written.context(fs::WriteSnafu { path: &self.token })?)
    }
}

fn in_the_way(workspace: &Workspace<'_>) -> Error {
    let nested = workspace.worktree.nested_worktree();
    Error::InTheWay {
        path: nested.unwrap_or_else(|| workspace.root().to_owned()),
    }
}

/// A job's folder as any process finds it.
struct Found {
    root: PathBuf,
    token: PathBuf,
}

impl Found {
    fn all(repo: &Repo) -> Vec<Self> {
        let (tokens, own) = (repo.sidecar(TOKENS), jobs_folder(repo));
        let own = own.canonicalize().unwrap_or(own);
        let entries = fs::entries(&tokens).chain(fs::entries(&repo.common_dir().join("worktrees")));
        let names: BTreeSet<_> = entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        let locate = |name: &String| {
            // It is elsewhere if the repository has been moved since.
            let linked = repo.linked_worktrees().find(|linked| linked.git_dir.ends_with(name));
            match linked {
                // The user's own may have such a name.
                Some(linked) if !linked.root.parent()?.parent()?.ends_with("worktrees") => None,
                Some(linked) if !linked.is_another_repositorys() => Some(linked.root),
                _ => Some(own.join(name)),
            }
        };
        let ours = names.iter().filter(|name| name.starts_with(PREFIX));
        ours.filter_map(|name| {
            Some(Self {
                root: locate(name)?,
                token: tokens.join(name),
            })
        })
        .collect()
    }

    /// The [`Holder::file_name`] of the row that is in it. A folder that was made for one row alone has that name itself.
    fn row_name(&self) -> Option<String> {
        let written = std::fs::read_to_string(&self.token).ok();
        let own = self.token.file_name()?.to_str()?;
        let own = own.strip_prefix(PREFIX)?.contains('-').then(|| own.to_owned());
        own.or(written).filter(|name| !name.is_empty())
    }

    /// The row that is in it, if that is one of this plan.
    fn row(&self, project: &Project) -> Option<RowId> {
        let name = self.row_name()?;
        let row = RowId::from_bare(name.rsplit('-').next()?.as_bytes())?;
        (name == Holder::Run.file_name(&project.plan, row)).then_some(row)
    }
}

/// The job's folder that has a row now, if any has.
pub fn job_folder_with(project: &Project, row: RowId) -> Option<PathBuf> {
    let mut all = Found::all(&project.repo).into_iter();
    let found = all.find(|found| found.row(project) == Some(row) && found.root.is_dir());
    found.map(|found| found.root)
}

/// Commits the work that an earlier job left in a row's folder, and removes that. The caller holds the [`row_lock`].
pub(super) fn take_over(home: &Project, settings: &Settings, row: &Row<'_>) -> Result<()> {
    for found in Found::all(&home.repo) {
        if found.row(home) != Some(row.id) {
            continue;
        }
        let token = fs::Lock::wait(home.context(), &found.token)?;
        let left = Workspace::at(home, settings, row.id, Holder::Run, found.root);
        left.worktree.mend()?;
        if left.has_unsaved_work() {
            let message = Progress::Unfinished.message(row).worded(settings);
            left.save(left.worktree.tip()?, &message)?;
        }
        if !left.clear()? {
            return Err(in_the_way(&left).into());
        }
        fs::remove(&unsaved_mark(left.root()))?;
        token.remove()?;
    }
    Ok(())
}

/// Removes the folders that no job has and that hold nothing unsaved. One may be half made, and would stop git from
/// adding another. Gives the rows whose folders stay.
pub fn sweep(home: &Project, settings: &Settings) -> Vec<(RowId, PathBuf)> {
    let mut staying = Vec::new();
    let mut remove = |found: &Found| -> Result<()> {
        let Some(token) = fs::Lock::try_take(&found.token)? else {
            return Ok(());
        };
        match found.row(home) {
            Some(row) => {
                let left = Workspace::at(home, settings, row, Holder::Run, found.root.clone());
                // Whoever has the row's lock is about to take the folder over.
                let Some(lock) = fs::Lock::try_take(&row_lock(home, row))? else {
                    return Ok(());
                };
                left.worktree.mend()?;
                let is_cleared = left.clear()?;
                lock.remove()?;
                if !is_cleared {
                    staying.push((row, found.root.clone()));
                    return Ok(());
                }
                fs::remove(&unsaved_mark(left.root()))?;
            }
            // Another plan's, or one whose token has been deleted.
            None if found.row_name().is_some() || unsaved_mark(&found.root).exists() => return Ok(()),
            None => home.repo.worktree(found.root.clone(), String::new()).remove()?,
        }
        Ok(token.remove()?)
    };
    for found in Found::all(&home.repo) {
        if let Err(failure) = remove(&found) {
            home.context()
                .warn(format!("{} stays: {failure}", found.root.display()));
        }
    }
    // It is removed only if it is empty.
    let _ = std::fs::remove_dir(jobs_folder(&home.repo));
    staying
}
