//! `throw`.

use clap::{ArgGroup, Args};

use super::amp::show;
use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::time::Span;
use crate::cli::args::{ByOrBound, MaxChars, Offline, Row};
use crate::cli::ui::Ui;
use crate::ops::throw::{self as ops, Which};

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("which").args(["id", "task", "next"]).required(true))]
pub struct Throw {
    #[command(flatten)]
    row: Row,
    /// Take the best free row
    #[arg(long)]
    next: bool,
    /// With --next, look across every project on this computer
    #[arg(long, conflicts_with_all = ["id", "task", "repo", "entity", "plan"])]
    all: bool,
    #[command(flatten)]
    by: ByOrBound,
    /// Also make a branch and a worktree for the row, where --by and the id can be left out
    #[arg(long)]
    worktree: bool,
    /// How long until another seat may adopt the claim [default: 8h, or as shadow.yaml says]
    #[arg(long, value_name = "TIME")]
    lease: Option<Span>,
    /// Take over a claim whose lease has ended
    #[arg(long)]
    adopt_expired: bool,
    /// Claim a row that was proven but never landed
    #[arg(long, conflicts_with = "next")]
    reopen: bool,
    #[command(flatten)]
    offline: Offline,
    #[command(flatten)]
    budget: MaxChars,
}

impl Throw {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let throw = ops::Throw {
            which: match self.row.given() {
                Some(row) => Which::Row(row),
                None if self.all => Which::NextOnComputer,
                None => Which::Next,
            },
            seat: self.by.seat(context)?,
            lease: self.lease,
            adopt: self.adopt_expired,
            reopen: self.reopen,
            worktree: self.worktree,
            conversation: None,
            mode: self.offline.mode(),
            budget: self.budget.max_chars,
        };
        if self.worktree {
            crate::cli::signals::cancel_on_signal(context);
        }
        show(&ops::throw(context, throw)?.claimed()?, ui)
    }
}
