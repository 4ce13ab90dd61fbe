//! `cancel`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::cli::args::{self, Commit, committed};
use crate::cli::plan_edits::{self, ByOrForce};
use crate::cli::ui::{ID, Report, Ui};
use crate::ops::cancel::{self, Cancelled};

#[derive(Debug, Args)]
pub struct Cancel {
    #[command(flatten)]
    row: args::Row,
    /// Why the row is no longer wanted
    #[arg(long, value_name = "TEXT")]
    why: String,
    #[command(flatten)]
    editor: ByOrForce,
    #[command(flatten)]
    commit: Commit,
}

impl Cancel {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let request = cancel::Cancel {
            row: self.row.required()?,
            why: self.why,
            editor: self.editor.into(),
            commit: self.commit.commit,
        };
        ui.show(&cancel::cancel(context, request)?)
    }
}

impl Report for Cancelled {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        out.push(format!(
            "Cancelled {}{}",
            ui.paint(ID, self.row),
            committed(self.committed)
        ));
        plan_edits::render_side_effects(&self.side_effects, out, ui);
    }
}
