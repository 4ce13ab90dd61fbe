//! `accept`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::hint::{Command, hint};
use crate::base::text;
use crate::cli::args::{ByOrBound, Finish, Row, unconfirmed};
use crate::cli::ui::{GOOD, Report, Ui};
use crate::config::Strictness;
use crate::land::{Request, Work};
use crate::ops::accept::{self as ops, Accepted};
use crate::plan::Doubt;
use crate::project::closing_line;

#[derive(Debug, Args)]
pub struct Accept {
    #[command(flatten)]
    row: Row,
    #[command(flatten)]
    by: ByOrBound,
    /// What was seen, for a read or gate proof
    #[arg(long, value_name = "TEXT")]
    observed: Option<String>,
    /// Complete the row on the board only, and leave the plan to `land`
    #[arg(long)]
    board_only: bool,
    /// Rebase this branch on its target, prove it there, and fast-forward the target
    #[arg(long, conflicts_with = "board_only")]
    merge: bool,
    /// Use the plan's proof though it is not the one that was claimed; the receipt says so
    #[arg(long)]
    proof_changed: bool,
    /// Weigh every doubt about the work, and refuse on any
    #[arg(long)]
    strict: bool,
    /// Complete the row in spite of this doubt; the receipt says so
    #[arg(long, value_name = "DOUBT", value_delimiter = ',')]
    allow: Vec<Doubt>,
    /// Take the row's work to be all that changed since this commit; the receipt says so
    #[arg(long, value_name = "COMMIT")]
    base: Option<String>,
    /// Run the proof and weigh every doubt, but change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    finish: Finish,
}

impl Accept {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let acting = self.by.acting(context, &self.row)?;
        let context = &acting.where_the_work_is(context)?;
        let request = Request {
            observed: self.observed,
            proof_changed: self.proof_changed,
            strictness: if self.strict { Strictness::All } else { Strictness::Off },
            allow: self.allow,
            given_base: self.base,
            dry_run: self.dry_run,
            timeout: self.finish.timeout(),
            mode: self.finish.offline.mode(),
            ..Request::new(acting.row, acting.seat, Work::Head)
        };
        let accept = ops::Accept {
            request,
            merge: self.merge,
            board_only: self.board_only,
            push: self.finish.push(),
        };
        crate::cli::signals::cancel_on_signal(context);
        ui.show(&ops::accept(context, accept)?)
    }
}

impl Report for Accepted {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let Self { row, seat, proven, .. } = self;
        if self.dry_run && !self.landed {
            out.push(format!("{} {row}; nothing was changed", ui.paint(GOOD, "would accept")));
            out.push(format!("Receipt: {}", text::clean(&proven.receipt)));
            return;
        }
        let verdict = ui.paint(GOOD, if self.changed { "accepted" } else { "already accepted" });
        let plan = match (self.landed, self.pushed) {
            (true, true) => "the plan is committed and pushed",
            (true, false) => "the plan is committed",
            (false, _) => "put the next line in the pull request",
        };
        out.push(format!(
            "{verdict} {row}, proven on {proven}{}; {plan}",
            unconfirmed(self.confirmed, ui)
        ));
        if !self.landed {
            out.push(closing_line(*row));
        }
        let throw = Command::throw_next(seat);
        let throw = if self.had_worktree {
            throw.flag("worktree")
        } else {
            throw
        };
        out.push(ui.word(&hint!["Next: ", throw]));
    }
}
