//! `verify`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::hint::{Command, hint};
use crate::base::id::RowId;
use crate::base::text;
use crate::base::time::Span;
use crate::cli::args::Offline;
use crate::cli::ui::{BAD, GOOD, Report, Ui};
use crate::ops::verify::{self as ops, FailedRow, Verified};

/// How many ids a line names.
const MOST_IDS: usize = 20;

#[derive(Debug, Args)]
pub struct Verify {
    /// The rows to check [default: every completed row that is not retired]
    #[arg(value_name = "ID")]
    rows: Vec<RowId>,
    /// Find the first commit at which each failing proof broke, and its row
    #[arg(long)]
    blame: bool,
    /// Set the rows that fail back to pending, in one commit
    #[arg(long)]
    reopen: bool,
    /// Take these rows' proofs out of later checks, for this reason
    #[arg(long, value_name = "WHY", requires = "rows", conflicts_with_all = ["blame", "reopen"])]
    retire: Option<String>,
    /// How long each proof may run [default: 900, or as shadow.yaml says]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    timeout_seconds: Option<u32>,
    #[command(flatten)]
    offline: Offline,
}

impl Verify {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let request = ops::Verify {
            rows: self.rows.clone(),
            blame: self.blame,
            reopen: self.reopen,
            retire: self.retire,
            timeout: self.timeout_seconds.map(Span::seconds),
            mode: self.offline.mode(),
        };
        crate::cli::signals::cancel_on_signal(context);
        let verified = ops::verify(context, request)?;
        let exit = ui.show(&verified);
        if self.blame && verified.failed.iter().any(|failed| failed.broken_by.is_none()) {
            context.note("where no commit is named, the proof was not seen to pass at the commit that has its receipt, or the set-up failed on the way");
        }
        if !verified.failed.is_empty() && !self.reopen {
            let mut again = Command::new("verify");
            for &row in &self.rows {
                again = again.row(row);
            }
            let reopen = hint![again.clone().flag("reopen"), " sets these rows back to pending"];
            context.note(match self.blame {
                true => reopen,
                false => hint![again.flag("blame"), " finds what broke them, and ", reopen],
            });
        }
        exit
    }
}

impl Report for Verified {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        for failed in &self.failed {
            render_failure(failed, out, ui);
        }
        let lists = [
            ("could not start the proof of", &self.not_started),
            ("flaky (failed, then passed)", &self.flaky),
            ("retired", &self.retired),
            ("new receipt for", &self.recorded),
            ("the receipt is of another proof for", &self.changed),
            ("reopened", &self.reopened),
            ("the board knows of no accept for", &self.unknown_to_board),
        ];
        for (label, rows) in lists.into_iter().filter(|(_, rows)| !rows.is_empty()) {
            out.push(format!("{label} {}", text::list(rows, MOST_IDS)));
        }
        let checked = self.passed.len() + self.failed.len() + self.not_started.len();
        if checked == 0 {
            out.extend(
                self.retired
                    .is_empty()
                    .then(|| "no completed row has a command to run".to_owned()),
            );
            return;
        }
        let count = format!("{} of {}", self.passed.len(), text::count(checked, "row"));
        let style = if self.exit() == Exit::Done { GOOD } else { BAD };
        let observed = match self.observed.len() {
            0 => String::new(),
            rows => format!("; {rows} more had no command to run"),
        };
        out.push(format!(
            "{} passed on {}{observed}",
            ui.paint(style, count),
            self.commit.short()
        ));
    }

    fn exit(&self) -> Exit {
        Exit::done_if(self.failed.is_empty() && self.not_started.is_empty())
    }
}

fn render_failure(failed: &FailedRow, out: &mut Vec<String>, ui: &Ui) {
    let FailedRow { row, proof, .. } = failed;
    out.push(format!(
        "{} {row} {}",
        ui.paint(BAD, "fails"),
        text::bounded(&failed.text, 100)
    ));
    let how = if proof.passed() {
        "ran no test".to_owned()
    } else {
        proof.outcome.to_string()
    };
    out.push(format!("  the proof {how}: {}", proof.command));
    out.extend(proof.last_lines(5).lines().map(|line| format!("  | {line}")));
    if let Some(blame) = &failed.broken_by {
        let row = blame.row.map(|row| format!(" (the work of {row})")).unwrap_or_default();
        out.push(format!("  broken by {} {}{row}", blame.commit.short(), blame.subject));
    }
}
