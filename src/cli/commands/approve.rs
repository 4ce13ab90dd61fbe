//! `approve`.

use clap::Args;

use super::run::render_row;
use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::id::RowId;
use crate::cli::progress::Live;
use crate::cli::ui::{GOOD, ID, Report, Ui};
use crate::ops::approve::{self as ops, Approved};

#[derive(Debug, Args)]
pub struct Approve {
    /// The rows whose work is to land
    #[arg(value_name = "ID", required = true)]
    rows: Vec<RowId>,
}

impl Approve {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        crate::cli::signals::cancel_on_signal(context);
        let request = ops::Approve {
            rows: self.rows,
            seen: None,
        };
        ui.show(&ops::approve(&context.with_sink(Live::new(context, ui, 1)), request)?)
    }
}

impl Report for Approved {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        for row in &self.already {
            out.push(format!("{} needs no approval any more", ui.paint(ID, row)));
        }
        for row in &self.merged {
            out.push(format!("{} {}", ui.paint(GOOD, "landed    "), ui.paint(ID, row)));
        }
        for row in &self.rows {
            render_row(row, None, out, ui);
        }
    }

    fn exit(&self) -> Exit {
        Exit::done_if(self.rows.iter().all(|row| row.end.outcome.is_success()))
    }
}
