//! `land`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::cli::args::{Finish, Row};
use crate::cli::landing::request_lines;
use crate::cli::ui::{BAD, GOOD, Report, Ui};
use crate::ops::land::{self as ops, Landed};

#[derive(Debug, Args)]
pub struct Land {
    #[command(flatten)]
    row: Row,
    /// Bring the receipts to the remote's default branch in one pull request [default: accept.mode]
    #[arg(long, conflicts_with_all = ["push", "no_push", "offline"])]
    pr: bool,
    #[command(flatten)]
    finish: Finish,
}

impl Land {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let Self { row, finish, pr } = self;
        let land = ops::Land {
            row: row.given(),
            push: finish.push(),
            timeout: finish.timeout(),
            mode: finish.offline.mode(),
        };
        crate::cli::signals::cancel_on_signal(context);
        if pr || land.wants_request(context)? {
            return ui.show(&ops::land_by_request(context, land)?);
        }
        ui.show(&ops::land(context, land)?)
    }
}

impl Report for Landed {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        render_rows(self, "landed", out, ui);
    }

    fn exit(&self) -> Exit {
        Exit::done_if(self.failed.is_empty())
    }
}

impl Report for ops::LandRequested {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        render_rows(&self.rows, "proposed", out, ui);
        out.extend(self.request.iter().flat_map(request_lines));
    }

    fn exit(&self) -> Exit {
        self.rows.exit()
    }
}

/// `done` says what became of the rows that passed.
fn render_rows(rows: &Landed, done: &str, out: &mut Vec<String>, ui: &Ui) {
    for row in &rows.landed {
        out.push(format!("{} {row}", ui.paint(GOOD, done)));
    }
    let not_done = ui.paint(BAD, format!("not {done}"));
    for left in &rows.failed {
        out.push(format!("{not_done} {}: {}", left.row, text::clean(&left.reason)));
    }
    for left in &rows.waiting {
        out.push(format!("not here yet {}: {}", left.row, left.reason));
    }
    if rows.landed.is_empty() && rows.failed.is_empty() {
        out.push("nothing to land".to_owned());
    }
}
