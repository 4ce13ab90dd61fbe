//! Turns another tool's list into rows. Each row keeps its task's key, so no later import adds it again.
//!
//! A reader in `markdown` or `trackers` makes a [`List`]. `known` says which of its tasks are new, `order` what each
//! waits for, and `write` adds them to the plan.

mod dependencies;
mod known;
#[cfg(any(test, fuzzing))]
pub mod laws;
mod lines;
mod list;
mod markdown;
mod order;
mod outline;
#[cfg(test)]
mod tests;
mod trackers;
mod write;

use std::collections::HashSet;

use known::Fate;
pub use list::{File, Format, List, Order};
use outline::Outline;
use snafu::{OptionExt, Snafu, ensure};
pub use trackers::BACKLOG_FOLDERS;
use write::Writer;
pub use write::{AS_DESCRIBED, UNPROVEN, read_proof};

use crate::base::error::{Advice, Advise, Code};
use crate::base::hint::then_again;
use crate::base::id::RowId;
use crate::base::time::Stamp;
use crate::base::{secret, text};
use crate::plan::{self, Plan, State, edit};

/// No row is shorter than 80 bytes.
const MOST_TASKS: usize = plan::MAX_BYTES as usize / 80;

const FORMATS: &str = "these can be imported: Markdown with `- [ ]` items or numbered steps; a spec-kit, Kiro, \
                       OpenSpec or Superpowers list; a Beads export; Task Master's tasks.json; a Backlog.md folder or \
                       file; the output of `gh issue list --json number,title,body,state`";

#[derive(Debug, Snafu)]
pub enum Error {
    #[snafu(display("{name} has no tasks in a known format"))]
    NoTasks { name: String },
    #[snafu(display("{name} has no tasks that can be imported{}", why.as_ref().map(|why| format!(": {why}")).unwrap_or_default()))]
    AllLeftOut { name: String, why: Option<String> },
    #[snafu(display("{name} starts as JSON does, but is not: {why}"))]
    Json { name: String, why: String },
    #[snafu(display("{name}: the fence or comment at line {line} never closes, so it hides the rest of the file"))]
    Unclosed { name: String, line: usize },
    #[snafu(display("{name}: task number {task} holds what looks like {kind}"))]
    Secret {
        name: String,
        task: usize,
        kind: &'static str,
    },
    #[snafu(display("{name} has more tasks than a plan has room for"))]
    TooMany { name: String },
    #[snafu(transparent)]
    Edit { source: edit::Error },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::NoTasks { .. } | Self::AllLeftOut { .. } => Code::NoTasks.advise(FORMATS),
            Self::Json { .. } => Code::BadList.advise(format!("export it again; {FORMATS}")),
            Self::Unclosed { .. } => Code::BadList.advise(then_again("close it")),
            Self::Secret { .. } => Code::BadList.advise(then_again("delete it")),
            Self::TooMany { .. } => Code::TooLarge.advise("split the list among several plans"),
            Self::Edit { source } => source.advice(),
        }
    }
}

/// Reads a file of any known format.
pub fn read(file: File, now: Stamp) -> Result<List, Error> {
    let name = &text::bounded(&file.name, 200);
    let plain = outline::without_colours(file.text.trim_start_matches('\u{feff}'));
    let json = trackers::is_json(&plain).then(|| trackers::read_json(&plain, now));
    let list = match json {
        Some(Ok(list)) => list,
        // Markdown may start with a brace too.
        Some(Err(error)) => read_markdown(file)?.map(Some).context(JsonSnafu {
            name,
            why: error.to_string(),
        })?,
        None => read_markdown(file)?,
    };
    checked(list.context(NoTasksSnafu { name })?, name)
}

/// Reads the files that a Backlog.md folder has in its [`BACKLOG_FOLDERS`].
pub fn read_folder(name: &str, files: &[File]) -> Result<List, Error> {
    let name = &text::bounded(name, 200);
    ensure!(!files.is_empty(), NoTasksSnafu { name });
    checked(trackers::read_backlog(files), name)
}

fn read_markdown(file: File) -> Result<Option<List>, Error> {
    let name = text::bounded(&file.name, 200);
    let tidied = outline::tidied(&file.text);
    let (front_matter, body) = outline::split_front_matter(&tidied);
    if front_matter.is_some_and(trackers::is_backlog_task) {
        return Ok(Some(trackers::read_backlog(&[file])));
    }
    let outline = Outline::read(&body);
    if let Some(line) = outline.unclosed {
        return UnclosedSnafu { name, line }.fail();
    }
    Ok(markdown::read(&outline, &name))
}

fn checked(list: List, name: &str) -> Result<List, Error> {
    ensure!(
        !list.tasks.is_empty(),
        AllLeftOutSnafu {
            name,
            why: list.warnings.first().cloned()
        }
    );
    ensure!(list.tasks.len() <= MOST_TASKS, TooManySnafu { name });
    for (task, number) in list.tasks.iter().zip(1_usize..) {
        let mut texts = task.notes.iter().map(list::Note::text).chain([task.text.as_str()]);
        if let Some(secret) = texts.find_map(secret::find) {
            let (task, kind) = (number, secret.kind);
            return SecretSnafu { name, task, kind }.fail();
        }
    }
    Ok(list)
}

pub struct Request<'a> {
    pub list: &'a List,
    /// The list's file or folder, as rows name it.
    pub name: &'a str,
    pub order: Order,
    /// The proof of each task that has none of its own.
    pub proof: Option<&'a str>,
    /// The proof of an open task that has no other. Without one, such a task gets a `read` proof.
    pub suite: Option<&'a str>,
    /// Whether the tasks are expected to turn no test green.
    pub are_chores: bool,
    pub now: Stamp,
    /// The ids that the board has a record of. A row that has ever been claimed is left as it is.
    pub claimed: &'a HashSet<RowId>,
    /// The texts of archived milestones. Their tasks count as imported.
    pub archives: &'a [String],
    /// Whether the repository has this file.
    pub exists: &'a dyn Fn(&str) -> bool,
}

#[derive(Debug)]
pub struct Imported {
    pub text: String,
    /// The new rows.
    pub rows: Vec<RowId>,
    /// How many tasks an earlier import brought.
    pub present: usize,
    /// One sentence for each thing that was left out or changed.
    pub warnings: Vec<String>,
}

pub fn import(text: &str, request: &Request<'_>) -> Result<Imported, Error> {
    let Request { list, .. } = *request;
    let plan = Plan::parse(text);
    let fates = known::fates(&plan, request);
    let is_open = list.tasks.iter().zip(&fates).map(|(task, fate)| match fate {
        Fate::New(_) => task.state != State::Completed,
        Fate::InPlan(id) => plan.row(*id).is_some_and(|row| !row.is_completed()),
        Fate::Gone => false,
    });
    let ordered = order::arrange(&list.tasks, &is_open.collect::<Vec<_>>(), request.order);
    let writer = Writer {
        plan: &plan,
        request,
        ordered: &ordered,
        fates: &fates,
    };
    let rows: Vec<_> = fates.iter().filter_map(|fate| fate.new_id()).collect();
    let present = fates.len() - rows.len();
    // Rows may have been given other needs since they were imported, and those can clash with the list's order.
    let is_sound = |(text, _): &write::Written| present == 0 || Plan::parse(text).stuck() <= plan.stuck();
    let (text, lost_needs) = match writer.write(|id| !request.claimed.contains(&id)) {
        Ok(written) if is_sound(&written) => written,
        Err(error) if present == 0 => return Err(error.into()),
        _ => writer.write(|_| false)?,
    };
    Ok(Imported {
        text,
        rows,
        present,
        warnings: [&list.warnings[..], &ordered.warnings, &lost_needs].concat(),
    })
}
