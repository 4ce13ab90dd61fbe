//! Commands that set up a clone and explain it.

mod completions;
mod config;
mod demo;
mod doctor;
mod goal;
mod init;
mod manual;
mod slots;
mod views;

use clap::Subcommand;

use super::ui::Ui;
use crate::error::{Exit, Result};
use crate::project::Locator;

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Watch the whole loop run on a sample, in a temporary repository
    Demo(demo::Demo),
    /// Set up this clone: a starter plan, hooks, refspec and merge driver
    ///
    /// Running it again changes only what is missing or out of date. It commits nothing, and every other command works without it.
    Init(init::Init),
    /// Install, remove or inspect the pre-commit and pre-push hooks
    ///
    /// Your own hooks keep running. Where hooks are global or belong to a manager, it prints the line to add instead.
    Hooks(init::Hooks),
    /// Print the standing instruction that teaches an agent the loop
    Goal(goal::Goal),
    /// Write the board as one self-contained web page, and open it
    Browse(views::Browse),
    /// Print the rows, with their needs, states and owners, as a graph
    Graph(views::Graph),
    /// Check the set-up, the remote and the engines, and give each problem its fix
    ///
    /// It changes nothing. Exit 1 means that there is a problem; warnings alone exit 0.
    Doctor(doctor::Doctor),
    /// Show every setting and its value
    Config(config::Config),
    /// Show how the memory and taste slots resolve on this computer
    Slots,
    /// Print the completion script for bash, zsh or fish
    Completions(completions::Completions),
    /// Print the manual page
    Man(manual::Man),
}

impl Command {
    pub fn run(self, at: &Locator, ui: &Ui) -> Result<Exit> {
        match self {
            Self::Demo(demo) => demo.run(ui),
            Self::Init(init) => init.run(at, ui),
            Self::Hooks(hooks) => hooks.run(at, ui),
            Self::Goal(goal) => goal.run(at, ui),
            Self::Browse(browse) => browse.run(at, ui),
            Self::Graph(graph) => graph.run(at, ui),
            Self::Doctor(doctor) => doctor.run(at, ui),
            Self::Config(config) => config.run(at, ui),
            Self::Slots => slots::run(at, ui),
            Self::Completions(completions) => completions.run(ui),
            Self::Man(man) => man.run(ui),
        }
    }
}

/// The project that the user means, for a command that also works outside a repository.
fn project_if_any(at: &Locator) -> Result<Option<crate::project::Project>> {
    match crate::project::Project::open(at) {
        Err(failure) if failure.advice.code == "no-repository" && at.flags().is_empty() => Ok(None),
        opened => opened.map(Some),
    }
}
