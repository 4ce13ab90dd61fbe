//! `renew`, `return` and `priority`.

use clap::{ArgGroup, Args};

use super::{Offline, unconfirmed};
use crate::cli::args::{By, Row};
use crate::cli::ui::{Report, Ui};
use crate::error::{Exit, Result};
use crate::id::Priority;
use crate::ops::board::{self as ops, Block, Prioritized, Release, Released, Renewed};
use crate::project::{Locator, Project};
use crate::text;
use crate::time::Span;

#[derive(Debug, Args)]
pub struct Renew {
    #[command(flatten)]
    row: Row,
    #[command(flatten)]
    by: By,
    /// The new lease, from now [default: 8h, or as shadow.yaml says]
    #[arg(long, value_name = "TIME")]
    lease: Option<Span>,
    #[command(flatten)]
    offline: Offline,
}

impl Renew {
    pub fn run(self, at: &Locator, ui: &Ui) -> Result<Exit> {
        ui.show(&ops::renew(
            &ops::open_for(at, &self.by.seat)?,
            &self.by.seat,
            self.row.given(),
            self.lease,
            self.offline.mode(),
            ui,
        )?)
    }
}

impl Report for Renewed {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let Self { seat, expires, .. } = self;
        out.push(format!(
            "{seat} holds {} until {expires}{}",
            text::list(&self.rows, 12),
            unconfirmed(self.confirmed, ui)
        ));
    }
}

#[derive(Debug, Args)]
pub struct Return {
    #[command(flatten)]
    row: Row,
    #[command(flatten)]
    by: By,
    /// What the next owner should know; it goes into their packet
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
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
    pub fn run(self, at: &Locator, ui: &Ui) -> Result<Exit> {
        let Self { note, force, commit, .. } = self;
        let block = self.wake.map(|wake| Block { wake, commit });
        let release =
            Release { row: self.row.required()?, seat: self.by.seat, note, force, block, mode: self.offline.mode() };
        ui.show(&ops::release(&ops::open_for(at, &release.seat)?, &release, ui)?)
    }
}

impl Report for Released {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let Self { row, seat, owner, .. } = self;
        let whose = if owner == seat { String::new() } else { format!(", which {owner} held") };
        let blocked = if self.blocked { "; it is blocked in the plan" } else { "" };
        out.push(format!("{seat} returned {row}{whose}{blocked}{}", unconfirmed(self.confirmed, ui)));
    }
}

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("how-high").required(true))]
pub struct Prioritize {
    /// From 1, the highest, to 5; it overrides the Brief
    #[arg(value_name = "N", group = "how-high")]
    priority: Option<Priority>,
    /// The same as N
    #[arg(long, value_name = "N", group = "how-high")]
    value: Option<Priority>,
    /// Accepted and not needed
    #[arg(long, value_name = "SEAT", hide = true)]
    by: Option<String>,
    #[command(flatten)]
    offline: Offline,
}

impl Prioritize {
    pub fn run(self, at: &Locator, ui: &Ui) -> Result<Exit> {
        let priority = self.priority.or(self.value).unwrap_or_default();
        ui.show(&ops::prioritize(&Project::open(at)?, priority, self.offline.mode(), ui)?)
    }
}

impl Report for Prioritized {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        out.push(format!("{} has priority {}{}", self.project, self.priority, unconfirmed(self.confirmed, ui)));
    }
}
