//! The command line: arguments in, one operation, a report out.

mod args;
mod calls;
mod commands;
mod confined_hook;
mod help;
mod landing;
mod overview;
mod plan_edits;
mod progress;
#[cfg(test)]
mod reference;
mod rows;
mod screen;
mod signals;
mod ui;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::{FromArgMatches, Parser};

use crate::base::context::Context;
use crate::base::error::Exit;
use ui::Ui;

/// Hand each coding agent its own task from PLAN.md, and close a task only when its proof passes.
#[derive(Debug, Parser)]
#[command(name = "git-shadow", version)]
struct Cli {
    #[command(flatten)]
    global: args::Global,
    #[command(subcommand)]
    command: commands::Command,
}

/// Runs the command line on this process's arguments, as `git-shadow` and `shadow` do.
pub fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    let process = Context::of_process();
    let ui = Ui::new(&process, &words);
    if words.get(1).is_some_and(|verb| verb == crate::git::GUARD_VERB) {
        let exit = confined_hook::run(&process, &ui, &words[2..]).unwrap_or_else(|failure| ui.fail(&failure));
        return ExitCode::from(ui.finish(exit) as u8);
    }
    if words.len() == 1
        && let Some(exit) = overview::show(&process.with_sink(ui.clone()), &ui)
    {
        return ExitCode::from(ui.finish(exit) as u8);
    }
    let named = words
        .get(1)
        .and_then(|word| commands::Command::arguments_of(word.to_str()?));
    let parsed = help::parse(&words, ui.program(), named).and_then(|mut found| Cli::from_arg_matches_mut(&mut found));
    let exit = match parsed {
        Ok(cli) => {
            let locator = cli.global.into();
            ui.set_locator(&locator);
            let mut context = process.with_locator(locator).with_sink(ui.clone());
            if std::io::stdin().is_terminal() && std::io::stderr().is_terminal() {
                context = context.with_prompts();
            }
            cli.command
                .run(&context, &ui)
                .unwrap_or_else(|failure| ui.fail(&failure))
        }
        // To an agent program, a hook's exit 2 means "block the agent".
        Err(error) if error.use_stderr() && words.get(1).is_some_and(|verb| verb == "hook") => {
            ui.usage(&error);
            Exit::Refused
        }
        Err(error) => ui.usage(&error),
    };
    ExitCode::from(ui.finish(exit) as u8)
}
