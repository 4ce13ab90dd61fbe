//! `redo` and `reject`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::hint::{Command, hint};
use crate::base::id::RowId;
use crate::base::text;
use crate::cli::args::Row;
use crate::cli::landing::request_lines;
use crate::cli::ui::{ID, Report, Ui};
use crate::land::{Decision, SendBack};
use crate::ops::send_back::{SentBack, send_back};

#[derive(Debug, Args)]
pub struct Redo {
    #[command(flatten)]
    row: Row,
    /// What the next engine is to change
    #[arg(long, value_name = "TEXT")]
    note: String,
}

#[derive(Debug, Args)]
pub struct Reject {
    #[command(flatten)]
    row: Row,
    /// The reason, which the next engine is told
    #[arg(long, value_name = "TEXT")]
    why: String,
}

impl Redo {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        run(context, ui, self.row.required()?, Decision::Redo, self.note)
    }
}

impl Reject {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        run(context, ui, self.row.required()?, Decision::Reject, self.why)
    }
}

fn run(context: &Context, ui: &Ui, row: RowId, decision: Decision, words: String) -> Result<Exit> {
    let request = SendBack {
        row,
        decision,
        words,
        seen: None,
    };
    ui.show(&send_back(context, request)?)
}

impl Report for SentBack {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        out.push(self.headline(ui.paint(ID, self.row)));
        out.extend(self.request.iter().flat_map(request_lines));
        out.extend(self.kept_as.iter().map(|name| format!("kept: its work, as {name}")));
        if self.rejected && !self.built_on_it.is_empty() {
            let rows = text::list(&self.built_on_it, 20);
            out.push(ui.word(&hint![
                format!("built on it: {rows}; "),
                Command::new("verify"),
                " shows which still pass"
            ]));
        }
        let first = if self.request.is_some() {
            "once that is merged, "
        } else {
            ""
        };
        out.push(format!("Next: {first}the next run gives an engine your words"));
    }
}
