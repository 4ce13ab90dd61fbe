//! `unblock`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::id::Seat;
use crate::cli::args::{self, Commit, committed};
use crate::cli::ui::{ID, Report, Ui};
use crate::ops::unblock::{self, Unblocked};

#[derive(Debug, Args)]
pub struct Unblock {
    #[command(flatten)]
    row: args::Row,
    /// The answer to the row's question, or a note for whoever takes it next
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// Who answers
    #[arg(long = "by", value_name = "SEAT", env = "SHADOW_SEAT", hide_env_values = true)]
    seat: Option<Seat>,
    #[command(flatten)]
    offline: args::Offline,
    #[command(flatten)]
    commit: Commit,
}

impl Unblock {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let request = unblock::Unblock {
            row: self.row.required()?,
            note: self.note,
            seat: self.seat,
            mode: self.offline.mode(),
            commit: self.commit.commit,
        };
        ui.show(&unblock::unblock(context, request)?)
    }
}

impl Report for Unblocked {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let result = if self.answered {
            "has its answer, and can be claimed again"
        } else {
            "is pending again"
        };
        out.push(format!(
            "{} {result}{}{}",
            ui.paint(ID, self.row),
            committed(self.committed),
            args::unconfirmed(self.confirmed, ui)
        ));
    }
}
