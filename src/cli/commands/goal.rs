//! `goal`.

use std::path::PathBuf;

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::cli::ui::{Report, Ui};
use crate::install::StepState;
use crate::ops::goal::{self as ops, GoalFile, GoalReport};

#[derive(Debug, Args)]
pub struct Goal {
    /// Keep it in a marked block of FILE, by default AGENTS.md or CLAUDE.md
    #[arg(long, value_name = "FILE", conflicts_with = "remove")]
    install: Option<Option<PathBuf>>,
    /// Take that block out, and leave the rest of the file as it is
    #[arg(long, value_name = "FILE")]
    remove: Option<Option<PathBuf>>,
}

impl Goal {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let request = match (self.install, self.remove) {
            (Some(file), _) => ops::Goal::Install(file),
            (None, Some(file)) => ops::Goal::Remove(file),
            (None, None) => ops::Goal::Print,
        };
        ui.show(&ops::goal(context, request)?)
    }
}

impl Report for GoalReport {
    fn render(&self, out: &mut Vec<String>, _: &Ui) {
        match self {
            Self::Goal(text) => out.extend(text.lines().map(str::to_owned)),
            Self::Files(files) if files.is_empty() => out.push("The goal was not installed.".to_owned()),
            Self::Files(files) => out.extend(files.iter().map(|GoalFile { file, state }| match state {
                StepState::Added => {
                    format!("Wrote the goal to {file}. Commit it, so that every clone's agents read it.")
                }
                StepState::Removed => format!("Removed the goal from {file}."),
                _ => format!("{file} has the goal already."),
            })),
        }
    }
}
