//! `return`.

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::cli::args::{ByOrBound, Offline, Row, unconfirmed};
use crate::cli::ui::{Report, Ui};
use crate::ops::r#return::{self as ops, Block, Release, Released};
use clap::Args;

#[derive(Debug, Args)]
pub struct Return {
    #[command(flatten)]
    row: Row,
    #[command(flatten)]
    by: ByOrBound,
    /// What the next owner should know; it goes into their packet
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// What only a person can decide; the row waits until `unblock --note` answers it
    #[arg(long, value_name = "TEXT", conflicts_with = "force")]
    question: Option<String>,
    /// End another seat's claim; the note says why
    #[arg(long, requires = "note")]
    force: bool,
    /// Also mark the row as blocked in the plan
    #[arg(long, requires = "wake")]
    blocked: bool,
    /// What must happen before the row is worth taking again
    #[arg(long, value_name = "TEXT", requires = "blocked")]
    wake: Option<String>,
    /// Commit the change that --blocked makes to the plan
    #[arg(long, requires = "blocked")]
    commit: bool,
    #[command(flatten)]
    offline: Offline,
}

impl Return {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let acting = self.by.acting(context, &self.row)?;
        let commit = self.commit;
        let release = Release {
            row: acting.row,
            seat: acting.seat,
            note: self.note,
            question: self.question,
            force: self.force,
            block: self.wake.map(|wake| Block { wake, commit }),
            mode: self.offline.mode(),
        };
        ui.show(&ops::release(context, release)?)
    }
}

impl Report for Released {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let Self { row, seat, owner, .. } = self;
        let whose = if owner == seat {
            String::new()
        } else {
            format!(", which {owner} held")
        };
        let blocked = if self.blocked {
            "; it is blocked in the plan"
        } else if self.question.is_some() {
            "; it waits for a person's answer"
        } else {
            ""
        };
        out.push(format!(
            "{seat} returned {row}{whose}{blocked}{}",
            unconfirmed(self.confirmed, ui)
        ));
    }
}
