//! `block`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::cli::args::{self, Commit, committed};
use crate::cli::ui::{ID, Report, Ui};
use crate::ops::block::{self, Blocked};

#[derive(Debug, Args)]
pub struct Block {
    #[command(flatten)]
    row: args::Row,
    /// What will bring the row back
    #[arg(long, value_name = "TEXT")]
    wake: String,
    #[command(flatten)]
    commit: Commit,
}

impl Block {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let request = block::Block {
            row: self.row.required()?,
            wake: self.wake,
            commit: self.commit.commit,
        };
        ui.show(&block::block(context, request)?)
    }
}

impl Report for Blocked {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        out.push(format!(
            "{} is blocked{}",
            ui.paint(ID, self.row),
            committed(self.committed)
        ));
    }
}
