//! `list`: one line a row.

use clap::Args;
use unicode_width::UnicodeWidthStr;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::id::Seat;
use crate::base::text;
use crate::cli::rows::padded;
use crate::cli::ui::{DIM, ID, Report, Ui};
use crate::ops::list::{self as ops, Listed};
use crate::status::{Concern, Depth, RowDetail, RowStatus};

/// A longer status is cut, so that the rows' texts stay in view.
const MOST_STATUS_CHARS: usize = 44;

#[derive(Debug, Args)]
pub struct List {
    /// List only the rows that have all of these words
    #[arg(value_name = "TEXT")]
    words: Vec<String>,
    /// List only the rows with this status; give several with commas
    #[arg(long, value_name = "STATUS", value_delimiter = ',', ignore_case = true)]
    state: Vec<RowStatus>,
    /// List only the rows of this milestone: its heading, or the start of it
    #[arg(long, value_name = "NAME")]
    milestone: Option<String>,
    /// List only the rows that this seat holds or has proven
    #[arg(long, value_name = "SEAT")]
    by: Option<Seat>,
}

impl List {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let request = ops::List {
            statuses: self.state,
            milestone: self.milestone,
            seat: self.by,
            text: Some(self.words.join(" ")),
            depth: if ui.is_json() { Depth::Past } else { Depth::Present },
        };
        let listed = ops::list(context, request)?;
        if listed.rows.is_empty() && !ui.is_json() {
            context.note(match listed.total {
                0 => "the plan has no rows".to_owned(),
                total => format!("no row matches, of {total}"),
            });
        }
        ui.show(&listed)
    }
}

impl Report for Listed {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let statuses: Vec<_> = self.rows.iter().map(status).collect();
        let width = statuses.iter().map(|status| status.width()).max().unwrap_or_default();
        for (row, status) in self.rows.iter().zip(statuses) {
            let line = format!("{}  {}", padded(&status, width), text::bounded(&row.text, 200));
            let line = if row.status == RowStatus::Completed && row.concerns.is_empty() {
                ui.paint(DIM, line)
            } else {
                line
            };
            out.push(format!("{}  {line}", ui.paint(ID, row.row)));
        }
    }
}

/// Where the row stands, or why it needs a person if its status would not tell that.
fn status(row: &RowDetail) -> String {
    use Concern::{Blocked, Expired, Gate, NotLanded, Question, Unknown};
    let is_told = |kind: &&Concern| matches!(kind, Question | Gate | Expired | NotLanded | Unknown | Blocked);
    let words = match row.concerns.iter().find(|kind| !is_told(kind)) {
        Some(Concern::Doubted) => "completed, with doubts".to_owned(),
        Some(kind) => format!("needs you: {}", kind.label().to_lowercase()),
        None => row.why.clone(),
    };
    text::bounded(&words, MOST_STATUS_CHARS)
}
