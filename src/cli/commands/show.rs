//! `show`: everything about one row.

use clap::Args;
use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::id::Seat;
use crate::base::text;
use crate::base::time::Stamp;
use crate::cli::args::Row;
use crate::cli::rows;
use crate::cli::ui::{BOLD, DIM, ID, Report, Ui};
use crate::ops::show as ops;
use crate::run_log::Action;
use crate::status::{RowDetail, RowStatus};

const LABEL_WIDTH: usize = 14;

#[derive(Debug, Args)]
pub struct Show {
    #[command(flatten)]
    row: Row,
    /// Give this seat's next command
    #[arg(long, value_name = "SEAT", env = "SHADOW_SEAT", hide_env_values = true)]
    by: Option<Seat>,
}

impl Show {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let request = ops::Show {
            row: self.row.required()?,
            seat: self.by,
        };
        ui.show(&Shown {
            row: ops::show(context, request)?,
            now: context.now(),
        })
    }
}

#[derive(Serialize)]
struct Shown {
    #[serde(flatten)]
    row: RowDetail,
    #[serde(skip)]
    now: Stamp,
}

/// A label and its text, which may have several lines. One with no text is not printed.
type Fact = (&'static str, String);

impl Report for Shown {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let row = &self.row;
        let dod = if row.dod { " (DoD)" } else { "" };
        out.push(format!("{}{dod}  {}", ui.paint(ID, row.row), ui.paint(BOLD, &row.text)));
        for (label, words) in [self.plan_facts(), self.board_facts(), self.run_facts()].concat() {
            for (at, line) in words.lines().enumerate() {
                let label = if at == 0 { format!("{label}:") } else { String::new() };
                let line = format!(
                    "{} {}",
                    ui.paint(DIM, format_args!("{label:LABEL_WIDTH$}")),
                    text::clean(line)
                );
                out.push(line.trim_end().to_owned());
            }
        }
        out.extend(
            row.next
                .as_ref()
                .map(|next| format!("{} {}", ui.paint(BOLD, "Next:"), ui.word(next))),
        );
    }
}

impl Shown {
    fn plan_facts(&self) -> Vec<Fact> {
        let row = &self.row;
        let contradictions = row
            .contradictions
            .iter()
            .map(|item| format!("line {}: {}", item.line, item.text));
        let waits_for = if row.waits_for == row.needs {
            String::new()
        } else {
            all(&row.waits_for)
        };
        vec![
            ("Status", row.why.clone()),
            ("Milestone", row.milestone.clone().unwrap_or_default()),
            ("Notes", row.notes.clone()),
            ("Proof", row.proof.clone()),
            ("Needs", all(&row.needs)),
            ("Waits for", waits_for),
            ("Needed by", all(&row.dependents)),
            ("Paths", all(&row.paths)),
            ("Allows", all(&row.allow)),
            ("From", row.source.clone().unwrap_or_default()),
            ("Contradiction", lines(contradictions)),
        ]
    }

    fn board_facts(&self) -> Vec<Fact> {
        let row = &self.row;
        let owner = match (&row.claim, &row.owner) {
            (Some(claim), _) => format!(
                "{}, since {}, {}",
                claim.seat,
                claim.since,
                rows::lease(claim, self.now)
            ),
            (None, Some(owner)) => owner.to_string(),
            (None, None) => String::new(),
        };
        let hand_backs = row.past.hand_backs.iter();
        let hand_backs = hand_backs.map(|back| format!("{} {}: {}", back.time, back.seat, back.note));
        // While it is open, the status has the question.
        let question = row.question.clone().filter(|_| row.status != RowStatus::NeedsPerson);
        let receipt = row
            .receipt
            .as_ref()
            .map(|receipt| format!("{} {}", receipt.time, receipt.text));
        vec![
            ("Owner", owner),
            ("Branch", row.branch.clone().unwrap_or_default()),
            ("Handed back", lines(hand_backs)),
            ("Checkpoint", row.checkpoint.clone().unwrap_or_default()),
            ("Question", question.unwrap_or_default()),
            ("Answer", row.answer.clone().unwrap_or_default()),
            ("Receipt", receipt.unwrap_or_default()),
            ("Doubts", all(&row.doubts)),
        ]
    }

    fn run_facts(&self) -> Vec<Fact> {
        let past = &self.row.past;
        let tries = past.tries.iter().map(|step| {
            let what = match &step.action {
                Action::Work { engine, .. } => format!("work by {engine}"),
                Action::Examine { engine } => format!("examination by {engine}"),
                Action::Review { engine } => format!("review by {engine}"),
                Action::Proof { .. } => "proof".to_owned(),
            };
            let Some(result) = &step.result else {
                return format!("{} {what}, not finished", step.started);
            };
            let said = result.problem.as_ref().or(result.summary.as_ref());
            let said = said.map(|said| format!(": {}", text::clean(said))).unwrap_or_default();
            format!("{} {what}, {:.0} s{said}", step.started, result.seconds)
        });
        let trouble = self.row.trouble.as_ref();
        vec![
            ("Tries", lines(tries)),
            (
                "Cost",
                past.cost_usd.map(|cost| format!("${cost:.2}")).unwrap_or_default(),
            ),
            (
                "Not landed",
                trouble.map(|trouble| trouble.why.clone()).unwrap_or_default(),
            ),
            ("Proof output", past.proof_output.clone().unwrap_or_default()),
        ]
    }
}

fn all<T: std::fmt::Display>(items: &[T]) -> String {
    text::list(items, usize::MAX)
}

fn lines(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join("\n")
}
