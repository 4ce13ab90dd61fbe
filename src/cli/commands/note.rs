//! `note`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::cli::args::{Commit, committed};
use crate::cli::ui::{Report, Ui};
use crate::ops::note::{self, Noted};

#[derive(Debug, Args)]
pub struct Note {
    /// What happened; it may also be a SPIKE or a DECISION line
    text: String,
    /// Record it as a LESSON, which the next packets show
    #[arg(long)]
    lesson: bool,
    #[command(flatten)]
    commit: Commit,
}

impl Note {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let request = note::Note {
            text: self.text,
            is_lesson: self.lesson,
            commit: self.commit.commit,
        };
        ui.show(&note::note(context, request)?)
    }
}

impl Report for Noted {
    fn render(&self, out: &mut Vec<String>, _: &Ui) {
        out.push(format!(
            "Noted in {} at {}{}",
            self.plan,
            self.stamp,
            committed(self.committed)
        ));
    }
}
