//! `amp`.

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::cli::args::{ByOrBound, MaxChars, Row};
use crate::cli::ui::{Report, Ui};
use crate::ops::amp::{self as ops, Resume};
use clap::Args;

#[derive(Debug, Args)]
pub struct Amp {
    #[command(flatten)]
    row: Row,
    #[command(flatten)]
    by: ByOrBound,
    #[command(flatten)]
    budget: MaxChars,
}

impl Amp {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let amp = ops::Amp {
            seat: self.by.seat(context)?,
            row: self.row.given(),
            budget: self.budget.max_chars,
        };
        show(&ops::amp(context, amp)?, ui)
    }
}

pub fn show(resume: &Resume, ui: &Ui) -> Result<Exit> {
    let exit = ui.show(resume);
    ui.relay(format!("{}\n", resume.summary).as_bytes());
    exit
}

impl Report for Resume {
    fn render(&self, out: &mut Vec<String>, _: &Ui) {
        out.extend(self.packet.lines().map(str::to_owned));
    }
}
