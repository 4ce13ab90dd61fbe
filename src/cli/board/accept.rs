//! `accept` and `land`.

use clap::Args;

use super::{Offline, unconfirmed};
use crate::cli::args::{By, Row};
use crate::cli::ui::{BAD, GOOD, Report, Ui};
use crate::error::{Exit, Result};
use crate::notify::Notify;
use crate::ops::board::{self as ops, Accepted, Landed};
use crate::project::{Locator, Project};
use crate::text;
use crate::time::Span;

#[derive(Debug, Args)]
struct Finish {
    /// Push the branch afterwards
    #[arg(long, overrides_with = "no_push")]
    push: bool,
    /// Do not push, whatever shadow.yaml says
    #[arg(long)]
    no_push: bool,
    /// How long the proof may run [default: 900, or as shadow.yaml says]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    timeout_seconds: Option<u32>,
    #[command(flatten)]
    offline: Offline,
}

impl Finish {
    fn push(&self) -> Option<bool> {
        (self.push || self.no_push).then_some(self.push)
    }

    fn timeout(&self) -> Option<Span> {
        self.timeout_seconds.map(Span::seconds)
    }
}

#[derive(Debug, Args)]
pub struct Accept {
    #[command(flatten)]
    row: Row,
    #[command(flatten)]
    by: By,
    /// What was seen, for a read or gate proof
    #[arg(long, value_name = "TEXT")]
    observed: Option<String>,
    /// Complete the row on the board only, and leave the plan to `land`
    #[arg(long)]
    board_only: bool,
    /// Use the plan's proof though it is not the one that was claimed; the receipt says so
    #[arg(long)]
    proof_changed: bool,
    #[command(flatten)]
    finish: Finish,
}

impl Accept {
    pub fn run(self, at: &Locator, ui: &Ui) -> Result<Exit> {
        let Self { observed, board_only, proof_changed, finish, .. } = self;
        let (push, timeout, mode) = (finish.push(), finish.timeout(), finish.offline.mode());
        let plain = ops::Accept::new(self.row.required()?, self.by.seat);
        let accept = ops::Accept { observed, board_only, proof_changed, push, timeout, mode, ..plain };
        ui.show(&ops::accept(&ops::open_for(at, &accept.seat)?, &accept, ui)?)
    }
}

impl Report for Accepted {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let Self { row, seat, proven, .. } = self;
        let verdict = ui.paint(GOOD, if self.changed { "accepted" } else { "already accepted" });
        let plan = match (self.landed, self.pushed) {
            (true, true) => "the plan is committed and pushed",
            (true, false) => "the plan is committed",
            (false, _) => "put the next line in the pull request",
        };
        out.push(format!("{verdict} {row}, proven on {proven}{}; {plan}", unconfirmed(self.confirmed, ui)));
        if !self.landed {
            out.push(format!("Closes {row}"));
        }
        out.push(ui.spell(&format!("Next: `git shadow throw --next --by {}`", seat.quoted())));
    }
}

#[derive(Debug, Args)]
pub struct Land {
    #[command(flatten)]
    row: Row,
    /// Accepted and not needed
    #[arg(long, value_name = "SEAT", hide = true)]
    by: Option<String>,
    #[command(flatten)]
    finish: Finish,
}

impl Land {
    pub fn run(self, at: &Locator, ui: &Ui) -> Result<Exit> {
        let Self { row, finish, .. } = self;
        let land =
            ops::Land { row: row.given(), push: finish.push(), timeout: finish.timeout(), mode: finish.offline.mode() };
        let landed = ops::land(&Project::open(at)?, &land, ui)?;
        let exit = ui.show(&landed);
        if !landed.failed.is_empty() {
            ui.note("fix what failed on this branch, then run `git shadow land` again");
        }
        exit
    }
}

impl Report for Landed {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        out.extend(self.landed.iter().map(|row| format!("{} {row}", ui.paint(GOOD, "landed"))));
        out.extend(
            self.failed
                .iter()
                .map(|left| format!("{} {}: {}", ui.paint(BAD, "not landed"), left.row, text::clean(&left.reason))),
        );
        out.extend(self.waiting.iter().map(|left| format!("not here yet {}: {}", left.row, left.reason)));
        if self.landed.is_empty() && self.failed.is_empty() {
            out.push("nothing to land".to_owned());
        }
    }

    fn exit(&self) -> Exit {
        if self.failed.is_empty() { Exit::Done } else { Exit::Refused }
    }
}
