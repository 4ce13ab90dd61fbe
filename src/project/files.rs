//! Reads the plans and lists that a user names, for the commands that check and edit plans.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use snafu::{OptionExt, Snafu, ensure};

use super::Project;
use crate::base::error::{Advice, Advise, Code, Failure, Result};
use crate::base::hint::{Command, Hint, hint};
use crate::base::id::{PlanPath, RowId};
use crate::base::{fs, text};
use crate::board::Board;
use crate::{plan, project};

#[derive(Debug, Snafu)]
#[snafu(visibility(pub(crate)))]
pub enum Error {
    #[snafu(display("there is no file {}", path.display()))]
    NoFile { path: PathBuf },
    #[snafu(display("{plan} cannot be imported into itself"))]
    IntoItself { plan: PlanPath },
    #[snafu(display("{plan} has edits that are not committed"))]
    Uncommitted { plan: PlanPath },
    #[snafu(display("every id is taken"))]
    NoId,
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::NoFile { .. } => Code::NoFile.advise("check the path"),
            Self::IntoItself { plan } => Code::Usage.advise(foreign_hint(plan)),
            Self::Uncommitted { plan } => Code::PlanUncommitted.advise(project::commit_hint(plan)),
            Self::NoId => Code::TooLarge.advise("start another plan"),
        }
    }
}

/// How to make a plan of someone else's list that has the plan's name.
pub fn foreign_hint(plan: &PlanPath) -> Hint {
    let plan = text::shell_word(plan.as_str());
    hint![
        format!("in the repository's top folder, run `mv -n {plan} TODO.md`, then "),
        Command::new("import").word("TODO.md")
    ]
}

/// A file that the user named, under the limits of a plan.
pub fn read(path: &Path) -> Result<String> {
    read_as(&path.to_string_lossy(), path)
}

/// [`read`], with errors that call the file by this name.
pub fn read_as(name: &str, path: &Path) -> Result<String> {
    let bytes = fs::read(path, plan::MAX_BYTES)?.context(NoFileSnafu { path: name })?;
    decode(name, bytes)
}

pub fn decode(name: &str, bytes: Vec<u8>) -> Result<String> {
    plan::decode(bytes).map_err(|error| about(name, error))
}

pub fn about(name: &str, error: plan::DecodeError) -> Failure {
    Failure::from(error).about(text::clean(name))
}

/// The folder that holds a file.
pub fn folder_of(file: &Path) -> &Path {
    file.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// The plan as HEAD has it, which is empty if HEAD has none.
pub fn committed_text(project: &Project) -> Result<String> {
    Ok(project.served()?.map(|(_, text)| text).unwrap_or_default())
}

/// The texts of a plan's archived milestones.
pub fn archived_pages(project: &Project) -> Vec<String> {
    let folder = folder_of(&project.file()).join(plan::edit::ARCHIVE_FOLDER);
    fs::entries(&folder)
        .filter(|entry| entry.path().is_file())
        .filter_map(|entry| read(&entry.path()).ok())
        .collect()
}

/// Random ids that neither the plan, its archives nor any journal has. `text` is the plan's.
pub fn new_ids(project: &Project, text: &str, count: usize) -> Result<Vec<RowId>> {
    let mut taken: HashSet<_> = Board::of(&project.repo)
        .row_ids(project.plan.key())?
        .into_iter()
        .collect();
    taken.extend(plan::mentions(text));
    for page in archived_pages(project) {
        taken.extend(plan::mentions(&page));
    }
    let candidates = std::iter::repeat_with(RowId::random).take(count + 10_000);
    let ids: Vec<_> = candidates.filter(|id| taken.insert(*id)).take(count).collect();
    ensure!(ids.len() == count, NoIdSnafu);
    Ok(ids)
}
