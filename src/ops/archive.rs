//! Moves finished milestones to pages beside the plan. The pages are written first, so a kill loses nothing.

use std::path::{Path, PathBuf};

use serde::Serialize;
use snafu::OptionExt;

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::id::{PlanPath, RowId};
use crate::base::{fault, fs, text};
use crate::git::WorktreeLock;
use crate::plan::edit::{self, Archive};
use crate::project::Project;
use crate::project::commit_message::CommitMessage;
use crate::project::files::{UncommittedSnafu, committed_text, folder_of, read};

#[derive(Debug)]
pub struct Request {
    /// A milestone's label or heading; by default, every finished one.
    pub milestone: Option<String>,
    pub extent: Extent,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Archived {
    /// The plan's path.
    pub plan: PlanPath,
    /// The milestones that were moved.
    pub milestones: Vec<Moved>,
    /// Whether nothing was written.
    pub dry_run: bool,
    /// Whether the change is in a commit.
    pub committed: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Moved {
    /// The milestone's heading.
    pub heading: String,
    /// Its page, from the repository's root.
    pub path: String,
    /// Its rows.
    pub rows: Vec<RowId>,
}

/// How far a change goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    DryRun,
    Write,
    Commit,
}

pub fn archive(context: &Context, Request { milestone, extent }: Request) -> Result<Archived> {
    let project = &Project::open(context)?;
    if extent == Extent::Commit {
        project.repo.check_can_commit()?;
    }
    let lock = (extent != Extent::DryRun).then(|| project.lock()).transpose()?;
    let file = project.file();
    let before = project.read()?;
    let archive = if extent == Extent::Commit && !is_committed(project, &before)? {
        unfinished_archive(project, &before, milestone.as_deref())?
    } else {
        archive_of(project, &before, milestone.as_deref())?
    };
    archive.kept.iter().for_each(|why| context.warn(why.as_str()));

    let from_root = |path: &str| {
        Path::new(project.plan.folder())
            .join(path)
            .to_string_lossy()
            .into_owned()
    };
    let moved = |page: &edit::Page| Moved {
        heading: page.heading.clone(),
        path: from_root(&page.path),
        rows: page.rows.clone(),
    };
    let milestones: Vec<_> = archive.pages.iter().map(moved).collect();
    let is_written = extent != Extent::DryRun && !milestones.is_empty();
    if is_written {
        let mut made = Vec::new();
        let written = write(project, &archive, &mut made).and_then(|()| match (extent, &lock) {
            (Extent::Commit, Some(lock)) => commit(project, lock, &milestones),
            _ => Ok(()),
        });
        if written.is_err() {
            if before != archive.text && project.read().is_ok_and(|now| now == archive.text) {
                fs::replace(&file, before.as_bytes())?;
            }
            made.iter().try_for_each(|page| fs::remove(page))?;
        }
        written?;
    }
    let committed = is_written && extent == Extent::Commit;
    Ok(Archived {
        plan: project.plan.clone(),
        milestones,
        dry_run: extent == Extent::DryRun,
        committed,
    })
}

fn archive_of(project: &Project, text: &str, milestone: Option<&str>) -> Result<Archive> {
    let file = project.file();
    let is_free = |path: &str, page: &str| {
        let path = folder_of(&file).join(path);
        match read(&path) {
            Ok(there) => is_same(&there, page),
            Err(_) => path.symlink_metadata().is_err(),
        }
    };
    Ok(edit::archive(text, milestone, is_free)?)
}

/// What a command that was killed before its commit was archiving. Any other uncommitted edit is refused.
fn unfinished_archive(project: &Project, text: &str, milestone: Option<&str>) -> Result<Archive> {
    let again = archive_of(project, &committed_text(project)?, milestone).ok();
    let again = again.filter(|again| !again.pages.is_empty() && is_same(&again.text, text));
    let again = again.context(UncommittedSnafu {
        plan: project.plan.clone(),
    })?;
    Ok(Archive {
        text: text.to_owned(),
        ..again
    })
}

/// Git may have changed the line endings of either.
fn is_same(a: &str, b: &str) -> bool {
    a.lines().eq(b.lines())
}

fn is_committed(project: &Project, text: &str) -> Result<bool> {
    project.is_committed(project.repo.head()?.commit, text)
}

fn write(project: &Project, archive: &Archive, made: &mut Vec<PathBuf>) -> Result<()> {
    let file = project.file();
    for page in &archive.pages {
        let path = folder_of(&file).join(&page.path);
        if !path.exists() {
            // A link among the folders could lead the page out of the repository.
            let existing = path.ancestors().find(|folder| folder.exists()).unwrap_or(&path);
            Project::path_in(&project.repo, &existing.canonicalize().unwrap_or_default().join("page"))?;
            fs::replace(&path, page.text.as_bytes())?;
            made.push(path);
            fault::point("page-written");
        }
    }
    fs::replace(&file, archive.text.as_bytes())?;
    fault::point("plan-written");
    Ok(())
}

fn commit(project: &Project, lock: &WorktreeLock<'_>, milestones: &[Moved]) -> Result<()> {
    let message = match milestones {
        [only] => CommitMessage::plan(format!("Archive {}", only.heading)),
        all => CommitMessage::plan(format!("Archive {}", text::count(all.len(), "milestone"))),
    };
    let paths: Vec<_> = milestones
        .iter()
        .map(|moved| moved.path.as_str())
        .chain([project.plan.as_str()])
        .collect();
    Ok(lock.commit_files(&paths, &project.word(&message)?)?)
}
