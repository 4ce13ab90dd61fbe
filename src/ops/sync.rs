//! `sync`, `fetch` and `push`, and what the pre-push hook does.

use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::hint::{Command, hint};
use crate::base::text;
use crate::board::{Board, IfVanished, Mode, Publish, SyncProblem, Synced, Writer};
use crate::git::Remote;
use crate::install::hooks;
use crate::project::Project;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Fetch,
    Push,
    Both { restore: bool },
}

/// What an exchange with the board's remote did.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SyncReport {
    /// The remote that decides claims, if this clone has one.
    pub remote: Option<Remote>,
    #[serde(flatten)]
    pub done: Synced,
}

impl SyncReport {
    pub fn exit(&self) -> Exit {
        Exit::done_if(self.done.problems.is_empty())
    }

    /// Says what went wrong and what to do about it.
    pub fn warn(&self, context: &Context) -> Exit {
        const MOST: usize = 20;
        let problems = &self.done.problems;
        problems
            .iter()
            .take(MOST)
            .for_each(|problem| context.warn(problem.message.as_str()));
        if problems.len() > MOST {
            context.warn(format!("and {} more, of {}", problems.len() - MOST, problems.len()));
        }
        if problems.iter().any(SyncProblem::is_vanished) {
            context.note(hint![
                "put what vanished back with ",
                Command::new("sync").flag("restore")
            ]);
        }
        if !problems.iter().all(SyncProblem::is_vanished) {
            let another = Command::new("throw").flag("next").by_or_blank(None);
            context.note(hint![
                "stop work on a row that was lost, and take another with ",
                another
            ]);
        }
        self.exit()
    }
}

/// Works on the whole board of the clone, whichever plan is named.
pub fn synchronize(context: &Context, direction: Direction) -> Result<SyncReport> {
    sync(&Project::open(context)?, direction)
}

/// [`synchronize`] for a caller that has a project open.
pub fn sync(project: &Project, direction: Direction) -> Result<SyncReport> {
    if direction != Direction::Fetch {
        Board::of(&project.repo).publish_all_plans()?;
    }
    exchange(project, |writer, done| {
        if let (Direction::Both { .. }, Some(remote)) = (direction, writer.remote()) {
            writer.confirm_location(remote)?;
        }
        match direction {
            Direction::Push => {}
            Direction::Both { restore: true } => writer.fetch_all(IfVanished::Restore, done)?,
            Direction::Both { restore: false } | Direction::Fetch => writer.fetch_all(IfVanished::Report, done)?,
        }
        if direction != Direction::Fetch {
            writer.push_all(Publish::UnconfirmedAndAttempts, done)?;
        }
        Ok(())
    })
}

/// Publishes unconfirmed writes while the user pushes to `target`. It only ever warns.
pub fn publish_from_hook(context: &Context, target: &str) {
    let Ok(project) = &Project::open(context) else { return };
    let board = Board::of(&project.repo);
    let is_elsewhere = |other: &Remote| other.as_str() == target && Some(other) != board.remote();
    if !board.may_have_unconfirmed() || project.repo.remotes().iter().any(is_elsewhere) || hooks::is_dry_run(context) {
        return;
    }
    match exchange(project, |writer, done| Ok(writer.push_all(Publish::Unconfirmed, done)?)) {
        Ok(report) => {
            if report.done.published > 0 {
                context.note(format!(
                    "published {}",
                    text::count(report.done.published, "unconfirmed board write")
                ));
            }
            report.warn(context);
        }
        Err(failure) => context.warn(hint![
            format!("unconfirmed claims were not published: {failure}\nrun "),
            Command::new("sync"),
            " later"
        ]),
    }
}

fn exchange(project: &Project, run: impl FnOnce(&Writer<'_>, &mut Synced) -> Result<()>) -> Result<SyncReport> {
    let context = project.context();
    let board = Board::of(&project.repo);
    let mut report = SyncReport {
        remote: board.remote().cloned(),
        done: Synced::default(),
    };
    let writer = Writer::new(&board, &project.settings()?, Mode::Online)?;
    if !writer.confirms() {
        context.warn("shadow.yaml says that the board is shared, so claims made here stay unconfirmed");
    }
    match run(&writer, &mut report.done) {
        Ok(()) => Ok(report),
        Err(failure) => {
            // What was lost before the fault is said now or never.
            report.warn(context);
            Err(failure)
        }
    }
}
