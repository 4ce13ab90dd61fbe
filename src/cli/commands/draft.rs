//! `draft`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::base::time::Span;
use crate::cli::args::committed;
use crate::cli::calls::{Which, dollars, read_stdin, used};
use crate::cli::plan_edits;
use crate::cli::ui::{BAD, BOLD, DIM, GOOD, ID, Report, Ui, WARN};
use crate::ops::archive::Extent;
use crate::ops::draft::{self, Drafted, DraftedRow, LONGEST_GOAL, ProofVerdict, Subject};
use crate::project::files;

#[derive(Debug, Args)]
pub struct Draft {
    /// What should be true when the work is done, or a file that says so [default: stdin]
    #[arg(conflicts_with = "proofs")]
    goal: Option<String>,
    /// Propose commands for these rows, or for every open row with a `read` proof
    #[arg(long, value_name = "ID", num_args = 0..)]
    proofs: Option<Vec<String>>,
    /// Put the draft in the plan: the one that the same command last showed, or else a new one
    #[arg(long)]
    write: bool,
    /// The same as --write, and commit that change and nothing else
    #[arg(long)]
    commit: bool,
    #[command(flatten)]
    which: Which,
    /// End each call after this long [default: 15m]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Span>,
    /// A dollar limit for the whole draft, for an engine that has one
    #[arg(long, value_name = "N", value_parser = dollars)]
    max_usd: Option<f64>,
}

impl Draft {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let subject = match self.proofs {
            Some(rows) => Subject::Proofs(plan_edits::ids(&rows)?),
            None => Subject::Goal(goal(context, self.goal)?),
        };
        let request = draft::Draft {
            subject,
            choices: self.which.choices(self.timeout, self.max_usd),
            extent: match (self.commit, self.write) {
                (true, _) => Extent::Commit,
                (_, true) => Extent::Write,
                _ => Extent::DryRun,
            },
        };
        crate::cli::signals::cancel_on_signal(context);
        let drafted = draft::draft(context, request)?;
        let exit = ui.show(&drafted)?;
        let mut rows = drafted.proposal.rows.iter();
        if let Some(why) = rows.find_map(|row| row.why.as_ref().filter(|_| row.verdict == ProofVerdict::Untried)) {
            context.warn(format!("no command was run, because {}", text::clean(why)));
        }
        if !drafted.written {
            context
                .note("read each command, since `accept` and `run` will run it; then add `--write` to keep this draft");
        }
        Ok(exit)
    }
}

fn goal(context: &Context, given: Option<String>) -> Result<String> {
    let goal = match given.filter(|given| given != "-") {
        None => read_stdin(context, "goal", LONGEST_GOAL)?,
        Some(given) if names_file(context, &given) => files::read_as(&given, &context.absolute(&given))?,
        Some(words) => words,
    };
    Ok(goal.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n"))
}

/// A slip in a file's name must not be paid for as a goal.
fn names_file(context: &Context, given: &str) -> bool {
    let is_one_path = !given.contains(char::is_whitespace) && (given.contains('/') || given.ends_with(".md"));
    is_one_path || context.absolute(given).is_file()
}

impl Report for Drafted {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let rows = &self.proposal.rows;
        let is_milestone = self.proposal.milestone.is_some();
        out.extend((self.proposal.milestone.iter()).map(|heading| ui.paint(BOLD, text::clean(heading))));
        for (row, number) in rows.iter().zip(1..) {
            let is_dod = is_milestone && number > 1 && number == rows.len();
            render_row(row, is_dod, out, ui);
        }
        let weak = rows.iter().filter(|row| row.verdict == ProofVerdict::Weak).count();
        let what = match is_milestone {
            true => text::count(rows.len(), "row"),
            false => text::count(rows.len() - weak, "proof"),
        };
        let mut summary = match self.written {
            true => format!("Wrote {what} to {}{}", self.plan, committed(self.committed)),
            false => format!("Drafted {what}"),
        };
        if weak > 0 {
            summary += &format!("; the engine found no command for {}", text::count(weak, "row"));
        }
        if self.usage.calls > 0 {
            summary += &ui.paint(DIM, format_args!(" ({})", used(&self.usage)));
        }
        out.push(summary);
    }
}

fn render_row(row: &DraftedRow, is_dod: bool, out: &mut Vec<String>, ui: &Ui) {
    let dod = if is_dod { " (DoD)" } else { "" };
    out.push(format!("{}{dod}  {}", ui.paint(ID, row.row), text::clean(&row.text)));
    let verdict = match row.verdict {
        ProofVerdict::Fails => ui.paint(GOOD, "fails now"),
        ProofVerdict::NoTest => ui.paint(GOOD, "finds no test now"),
        ProofVerdict::Untried => ui.paint(WARN, "untried"),
        ProofVerdict::Weak if row.chore => ui.paint(DIM, "a chore: it needs to turn no test green"),
        ProofVerdict::Weak => ui.paint(
            BAD,
            format_args!("weak: {}", text::clean(row.why.as_deref().unwrap_or(""))),
        ),
    };
    let command = text::clean(row.command.as_deref().unwrap_or("none"));
    out.push(format!("  {} {command}  [{verdict}]", ui.paint(DIM, "proof:")));
    let lists = [
        ("needs:", text::list(&row.needs, usize::MAX)),
        ("paths:", text::list(&row.paths, usize::MAX)),
    ];
    for (label, list) in lists.iter().filter(|(_, list)| !list.is_empty()) {
        out.push(format!("  {} {list}", ui.paint(DIM, label)));
    }
    out.extend(row.notes.iter().map(|note| format!("  - {}", text::clean(note))));
    let faults = row.faults.iter().map(|fault| text::clean(fault));
    out.extend(faults.map(|fault| format!("  {} {fault}", ui.paint(WARN, "fault:"))));
}
