//! `renew`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::base::time::Span;
use crate::cli::args::{ByOrBound, Offline, Row, unconfirmed};
use crate::cli::ui::{Report, Ui};
use crate::ops::renew::{self as ops, Renewed};

#[derive(Debug, Args)]
pub struct Renew {
    #[command(flatten)]
    row: Row,
    #[command(flatten)]
    by: ByOrBound,
    /// The new lease, from now [default: 8h, or as shadow.yaml says]
    #[arg(long, value_name = "TIME")]
    lease: Option<Span>,
    /// Save a checkpoint: what is done and what is left; the next packet carries it
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    #[command(flatten)]
    offline: Offline,
}

impl Renew {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let renew = ops::Renew {
            seat: self.by.seat(context)?,
            row: self.row.given(),
            lease: self.lease,
            note: self.note,
            conversation: None,
            mode: self.offline.mode(),
        };
        ui.show(&ops::renew(context, renew)?)
    }
}

impl Report for Renewed {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let Self { seat, expires, .. } = self;
        let saved = if self.note.is_some() {
            "; the checkpoint is saved"
        } else {
            ""
        };
        out.push(format!(
            "{seat} holds {} until {expires}{saved}{}",
            text::list(&self.rows, 12),
            unconfirmed(self.confirmed, ui)
        ));
    }
}
