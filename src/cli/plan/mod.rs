//! Commands that check, edit and merge the plan.

mod add;
mod archive;
mod import;
mod lint;
mod merge_driver;
mod note;
mod unblock;

use clap::{Args, Subcommand};

use super::ui::Ui;
use crate::error::{Exit, Result};
use crate::ops::plan::archive::Extent;
use crate::project::Locator;

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Check plans, and say how to fix each finding
    Lint(lint::Lint),
    /// Add a row to the plan, and print its new id
    Add(add::Add),
    /// Append a stamped line to the plan's Progress
    Note(note::Note),
    /// Make a blocked row pending again
    Unblock(unblock::Unblock),
    /// Move finished milestones and their receipts out of the plan
    Archive(archive::Archive),
    /// Turn a Markdown checkbox list into rows of the plan
    Import(import::Import),
    /// Merge three versions of a plan; git runs this once `init` has set it up
    MergeDriver(merge_driver::MergeDriver),
}

impl Command {
    pub fn run(self, at: &Locator, ui: &Ui) -> Result<Exit> {
        match self {
            Self::Lint(command) => command.run(at, ui),
            Self::Add(command) => command.run(at, ui),
            Self::Note(command) => command.run(at, ui),
            Self::Unblock(command) => command.run(at, ui),
            Self::Archive(command) => command.run(at, ui),
            Self::Import(command) => command.run(at, ui),
            Self::MergeDriver(command) => command.run(ui),
        }
    }
}

#[derive(Debug, Args)]
struct Commit {
    /// Commit this change, and nothing else
    #[arg(long)]
    commit: bool,
}

#[derive(Debug, Args)]
struct DryRunOrCommit {
    /// Show what would change, and write nothing
    #[arg(long, conflicts_with = "commit")]
    dry_run: bool,
    #[command(flatten)]
    commit: Commit,
}

impl DryRunOrCommit {
    fn extent(&self) -> Extent {
        match (self.dry_run, self.commit.commit) {
            (true, _) => Extent::DryRun,
            (_, true) => Extent::Commit,
            _ => Extent::Write,
        }
    }
}

/// What ends a report's line.
fn committed(is_committed: bool) -> &'static str {
    if is_committed { " (committed)" } else { "" }
}
