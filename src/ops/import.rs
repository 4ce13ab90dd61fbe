//! `import`: brings another tool's list or tracker into the plan, making the plan if there is none.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use serde::Serialize;
use snafu::ensure;

use super::archive::Extent;
use super::edit::{edit_or_create, suite_as_proof};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::id::{PlanPath, RowId};
use crate::base::{fs, person};
use crate::board::Board;
use crate::import::{self, File, Format, List, Order};
use crate::plan::{self, Plan, State};
use crate::project::Project;
use crate::project::commit_message::CommitMessage;
use crate::project::files::{IntoItselfSnafu, archived_pages, read_as};

#[derive(Debug)]
pub struct Import {
    /// A list, an export, or a Backlog.md folder.
    pub path: PathBuf,
    /// The proof of each task that has none of its own; by default the project's suite, or else a `read` proof.
    pub proof: Option<String>,
    /// Whether the tasks are expected to turn no test green.
    pub are_chores: bool,
    /// By default, the order that the format means.
    pub order: Option<Order>,
    pub extent: Extent,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Imported {
    /// The plan's path.
    pub plan: PlanPath,
    /// Whether there was no plan.
    pub created: bool,
    /// What the file was read as.
    pub format: Format,
    /// What each task waits for besides its sub-tasks and its stated dependencies.
    pub order: Order,
    /// The new rows.
    pub rows: Vec<ImportedRow>,
    /// How many tasks an earlier import brought.
    pub present: usize,
    /// One sentence for each thing that was left out or changed.
    pub warnings: Vec<String>,
    /// Whether nothing was written.
    pub dry_run: bool,
    /// Whether the change is in a commit.
    pub committed: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ImportedRow {
    /// The row's id.
    pub row: RowId,
    /// Its state in the plan.
    pub state: State,
    /// What it says.
    pub text: String,
    /// Its proof, with its class.
    pub proof: String,
    /// The heading that it stands under.
    pub milestone: Option<String>,
    /// Whether it is its milestone's DoD row.
    pub dod: bool,
    /// The rows that it needs.
    pub needs: Vec<RowId>,
}

pub fn import(context: &Context, request: Import) -> Result<Imported> {
    let project = Project::open(context)?;
    if request.are_chores {
        person::require(context, "mark a chore")?;
    }
    let suite = suite_as_proof(&project)?;
    let path = locate(context, &request.path);
    let name = name_of(&project, &path);
    let list = read_list(&project, &path, &name)?;
    let claimed = Board::of(&project.repo).row_ids(project.plan.key())?;
    let order = request.order.unwrap_or(list.order);
    let import_request = import::Request {
        list: &list,
        name: &name,
        order,
        proof: request.proof.as_deref(),
        suite: suite.as_deref(),
        are_chores: request.are_chores,
        now: context.now(),
        claimed: &claimed.into_iter().collect(),
        archives: &archived_pages(&project),
        exists: &|file| project.repo.root().join(file).is_file(),
    };

    // The file's own text comes first. For a commit, the index's and HEAD's may follow.
    let first = OnceCell::new();
    let change = |text: &str| -> Result<String> {
        let imported = import::import(text, &import_request)?;
        first.get_or_init(|| (rows_of(&imported), imported.present, imported.warnings.clone()));
        Ok(imported.text)
    };
    let committed = request.extent == Extent::Commit;
    let created = if request.extent == Extent::DryRun {
        let text = project.try_read()?;
        let is_new = text.is_none();
        change(&text.unwrap_or_else(|| plan::empty(&project.name(None))))?;
        is_new
    } else {
        let message = CommitMessage::plan(format!("Import {name}"));
        edit_or_create(&project, committed.then_some(&message), change)?
    };
    let (rows, present, warnings) = first.into_inner().unwrap_or_default();
    Ok(Imported {
        plan: project.plan.clone(),
        created,
        format: list.format,
        order,
        rows,
        present,
        warnings,
        dry_run: request.extent == Extent::DryRun,
        committed,
    })
}

/// With `--repo`, a path that names nothing here is taken from that repository.
fn locate(context: &Context, given: &Path) -> PathBuf {
    let here = context.absolute(given);
    match &context.locator.repo {
        Some(repo) if !here.exists() => context.absolute(repo).join(given),
        _ => here,
    }
}

/// The name is committed, so it is no path of this computer.
fn name_of(project: &Project, path: &Path) -> String {
    match Project::path_in(&project.repo, path) {
        Ok(inside) if !path.starts_with("/dev") => inside.to_string(),
        _ => path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
    }
}

fn read_list(project: &Project, path: &Path, name: &str) -> Result<List> {
    if path.is_dir() {
        return Ok(import::read_folder(name, &backlog_files(project, path)?)?);
    }
    let text = read_as(name, path)?;
    let plan = project.plan.clone();
    let is_the_plan = Project::path_in(&project.repo, path).is_ok_and(|inside| inside == plan);
    ensure!(!is_the_plan, IntoItselfSnafu { plan });
    let name = name.to_owned();
    Ok(import::read(File { name, text }, project.context().now())?)
}

/// `folder` is a Backlog.md store, the folder that holds one, or a store's `tasks`.
fn backlog_files(project: &Project, folder: &Path) -> Result<Vec<File>> {
    let mut stores = vec![folder.to_owned(), folder.join("backlog"), folder.join(".backlog")];
    stores.extend(
        folder
            .parent()
            .filter(|_| folder.ends_with("tasks"))
            .map(Path::to_owned),
    );
    let Some(store) = stores.into_iter().rfind(|store| store.join("tasks").is_dir()) else {
        return Ok(Vec::new());
    };
    let store_name = name_of(project, &store);
    let mut files = Vec::new();
    let mut bytes = 0;
    for part in import::BACKLOG_FOLDERS {
        let mut paths: Vec<_> = fs::entries(&store.join(part)).map(|entry| entry.path()).collect();
        paths.retain(|path| path.is_file() && path.extension().is_some_and(|ending| ending == "md"));
        paths.sort();
        for path in paths {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let name = format!("{store_name}/{part}/{name}");
            let text = read_as(&name, &path)?;
            bytes += text.len() as u64;
            if bytes > plan::MAX_BYTES {
                return Err(import::Error::TooMany { name: store_name }.into());
            }
            files.push(File { name, text });
        }
    }
    Ok(files)
}

fn rows_of(imported: &import::Imported) -> Vec<ImportedRow> {
    let plan = Plan::parse(&imported.text);
    let mut rows: Vec<_> = imported.rows.iter().filter_map(|id| plan.row(*id)).collect();
    rows.sort_by_key(|row| row.line);
    let rows = rows.into_iter().map(|row| ImportedRow {
        row: row.id,
        state: row.state,
        text: row.text().into_owned(),
        proof: row.proof_text().into_owned(),
        milestone: plan.milestone_of(row).map(|milestone| milestone.heading().into_owned()),
        dod: row.is_dod,
        needs: row.needs().collect(),
    });
    rows.collect()
}
