//! What the program says when it is given no command: where this repository stands, and the one thing to do next.

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::hint::{Command, Hint, hint};
use crate::base::{person, text};
use crate::ops::edit::is_run_going;
use crate::plan::Proof;
use crate::project::Project;
use crate::project::files::committed_text;
use crate::status::{Concern, Expired, RowStatus, Snapshot};
use crate::workspace::seats::Binding;

/// Where people and their tools keep a list of tasks.
const LISTS: [&str; 6] = [
    "TODO.md",
    "TASKS.md",
    "tasks.md",
    ".beads/issues.jsonl",
    ".taskmaster/tasks/tasks.json",
    "backlog/tasks",
];

#[derive(Debug)]
pub struct Overview {
    pub standing: String,
    pub next: Hint,
}

pub fn overview(context: &Context) -> Result<Overview> {
    let project = Project::open(context)?;
    let Some(text) = project.try_read()? else {
        return without_plan(&project);
    };
    let snapshot = Snapshot::new(&project, &text);
    let name = project.name(Some(&snapshot.plan));
    let tally = snapshot.tally()?;
    let [done, held, ready] =
        [RowStatus::Completed, RowStatus::Held, RowStatus::Ready].map(|status| tally.count(status));
    let tasks = text::count(tally.total(), "task");
    let mut standing = format!("{name}: {done} of {tasks} done, {held} being worked on, {ready} ready");
    let seat = Binding::of(&project.repo)?.map(|binding| binding.seat);
    // An agent does what it is told, and must neither start a run nor take a person's step.
    if seat.is_some() || person::require(context, "start a run").is_err() {
        let next = snapshot.next_for_seat(seat.as_ref())?.hint;
        return Ok(Overview { standing, next });
    }
    if is_run_going(&project) {
        standing += "; a run is going";
        let next = hint![Command::new("report")];
        return Ok(Overview { standing, next });
    }
    let mut attention = snapshot.attention()?;
    // These can rest for months.
    attention.retain(|item| !matches!(item.kind, Concern::Blocked | Concern::HandedBack | Concern::Doubted));
    if !attention.is_empty() {
        standing += &format!("; {} for you", text::count(attention.len(), "thing"));
        let next = hint![Command::new("status"), " says what needs you"];
        return Ok(Overview { standing, next });
    }
    let ready = snapshot.claimable(Expired::Leave)?;
    let next = if !ready.iter().any(|row| matches!(row.proof(), Some(Proof::Cmd(_)))) {
        snapshot.next_for_seat(None)?.hint
    } else if committed_text(&project)?.lines().ne(text.lines()) {
        hint![format!("commit {}, then ", project.plan), Command::new("run")]
    } else {
        hint![Command::new("run"), " has a coding agent work through the ready tasks"]
    };
    Ok(Overview { standing, next })
}

fn without_plan(project: &Project) -> Result<Overview> {
    if let Some(other) = Project::plans(&project.repo)?.first() {
        return Ok(Overview {
            standing: format!("There is no plan in this folder, but there is {other}"),
            next: hint![Command::new("status").in_plan(other)],
        });
    }
    let is_here = |list: &&str| project.context().absolute(list).exists();
    let next = match LISTS.into_iter().find(is_here) {
        Some(list) => hint![
            Command::new("import").word(list).flag("commit"),
            " makes one from that list"
        ],
        None => hint![Command::new("add").blank("TASK").flag("commit"), " starts one"],
    };
    Ok(Overview {
        standing: format!("{} has no plan yet", project.name(None)),
        next,
    })
}
