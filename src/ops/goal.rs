//! `goal`: prints the standing instruction that teaches an agent the loop, or keeps it in the agents' own file.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::fs::shown;
use crate::install::StepState;
use crate::install::agents::goal as block;
use crate::project::Project;

#[derive(Clone, Debug)]
pub enum Goal {
    Print,
    /// With no file named: those that have the block, else AGENTS.md, unless there is only a CLAUDE.md.
    Install(Option<PathBuf>),
    /// With no file named: from both AGENTS.md and CLAUDE.md.
    Remove(Option<PathBuf>),
}

/// The goal's text, or with `--install` or `--remove` the files that were looked at.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum GoalReport {
    /// The instruction, in Markdown.
    Goal(&'static str),
    /// The files that have, or had, the instruction.
    Files(Vec<GoalFile>),
}

/// One file that holds the goal.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct GoalFile {
    /// Its path from the repository's root.
    pub file: String,
    /// What became of the goal in it.
    pub state: StepState,
}

pub fn goal(context: &Context, request: Goal) -> Result<GoalReport> {
    match request {
        Goal::Print => Ok(GoalReport::Goal(block::TEXT)),
        Goal::Install(named) => install(context, Project::open(context)?.repo.root(), named),
        Goal::Remove(named) => remove(context, Project::open(context)?.repo.root(), named),
    }
}

fn install(context: &Context, root: &Path, named: Option<PathBuf>) -> Result<GoalReport> {
    let mut paths = chosen(context, root, named)?;
    if paths.is_empty() {
        paths.push(block::usual_file(context, root)?);
    }
    let mut files = Vec::new();
    for path in paths {
        files.push(GoalFile {
            state: block::put(&path)?,
            file: shown(root, &path),
        });
    }
    Ok(GoalReport::Files(files))
}

fn remove(context: &Context, root: &Path, named: Option<PathBuf>) -> Result<GoalReport> {
    let mut files = Vec::new();
    for path in chosen(context, root, named)? {
        if block::remove(&path)? {
            files.push(GoalFile {
                state: StepState::Removed,
                file: shown(root, &path),
            });
        }
    }
    Ok(GoalReport::Files(files))
}

/// The named file, read from the current folder if that is in the repository; else the files that have the block.
fn chosen(context: &Context, root: &Path, named: Option<PathBuf>) -> Result<Vec<PathBuf>> {
    match named {
        Some(named) if context.folder().starts_with(root) => Ok(vec![context.absolute(named)]),
        Some(named) => Ok(vec![root.join(named)]),
        None => block::files_with_block(root),
    }
}
