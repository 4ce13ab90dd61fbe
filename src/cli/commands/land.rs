//! `land`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::cli::args::{Finish, Row};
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
        out.extend(
            self.landed
                .iter()
                .map(|row| format!("{} {row}", ui.paint(GOOD, "landed"))),
        );
        out.extend(self.failed.iter().map(|left| {
            format!(
                "{} {}: {}",
                ui.paint(BAD, "not landed"),
                left.row,
                text::clean(&left.reason)
            )
        }));
        out.extend(
            self.waiting
                .iter()
                .map(|left| format!("not here yet {}: {}", left.row, left.reason)),
        );
        if self.landed.is_empty() && self.failed.is_empty() {
            out.push("nothing to land".to_owned());
        }
    }

    fn exit(&self) -> Exit {
        Exit::done_if(self.failed.is_empty())
    }
}
