//! The command line: arguments in, one operation, a report out.

mod agents;
mod args;
mod board;
mod help;
mod plan;
mod setup;
mod ui;

use std::process::ExitCode;

use clap::{FromArgMatches, Parser, Subcommand};

use crate::error::{Exit, Result};
use crate::project::Locator;
use ui::Ui;

/// Hand each coding agent its own task from PLAN.md, and close a task only when its proof passes.
#[derive(Debug, Parser)]
#[command(name = "git-shadow", version)]
struct Cli {
    #[command(flatten)]
    global: args::Global,
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    #[command(flatten)]
    Board(board::Command),
    #[command(flatten)]
    Plan(plan::Command),
    #[command(flatten)]
    Agents(agents::Command),
    #[command(flatten)]
    Setup(setup::Command),
}

impl Command {
    fn run(self, at: &Locator, ui: &Ui) -> Result<Exit> {
        match self {
            Self::Board(command) => command.run(at, ui),
            Self::Plan(command) => command.run(at, ui),
            Self::Agents(command) => command.run(at, ui),
            Self::Setup(command) => command.run(at, ui),
        }
    }
}

/// Runs the command line on this process's arguments, as `git-shadow` and `shadow` do.
pub fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    let ui = Ui::new(&words);
    let exit = match help::parse(&words, ui.program()).and_then(|mut found| Cli::from_arg_matches_mut(&mut found)) {
        Ok(cli) => {
            let at = cli.global.into();
            ui.set_place(&at);
            cli.command.run(&at, &ui).unwrap_or_else(|failure| ui.fail(&failure))
        }
        Err(error) => ui.usage(&error),
    };
    ExitCode::from(ui.finish(exit) as u8)
}
