//! `stop`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::id::RowId;
use crate::cli::ui::{Report, Ui};
use crate::ops::stop::{self as ops, Stopped};

#[derive(Debug, Args)]
pub struct Stop {
    /// End only this row's job; the others go on
    #[arg(value_name = "ID")]
    row: Option<RowId>,
}

impl Stop {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        ui.show(&ops::stop(context, ops::Stop { row: self.row })?)
    }
}

impl Report for Stopped {
    fn render(&self, out: &mut Vec<String>, _: &Ui) {
        out.extend(self.lines());
    }
}
