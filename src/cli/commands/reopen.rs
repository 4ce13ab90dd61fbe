//! `reopen`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::cli::args::{self, Commit, committed};
use crate::cli::ui::{ID, Report, Ui};
use crate::ops::reopen::{self, Reopened};

#[derive(Debug, Args)]
pub struct Reopen {
    #[command(flatten)]
    row: args::Row,
    #[command(flatten)]
    commit: Commit,
}

impl Reopen {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let request = reopen::Reopen {
            row: self.row.required()?,
            commit: self.commit.commit,
        };
        ui.show(&reopen::reopen(context, request)?)
    }
}

impl Report for Reopened {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let dod = self
            .dod
            .map(|dod| format!(", and so is its DoD row {}", ui.paint(ID, dod)));
        out.push(format!(
            "{} is pending again{}{}",
            ui.paint(ID, self.row),
            dod.unwrap_or_default(),
            committed(self.committed)
        ));
    }
}
