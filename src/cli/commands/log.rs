//! `log`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::cli::args::Row;
use crate::cli::ui::{DIM, ID, Report, Ui};
use crate::ops::log::{self as ops};

#[derive(Debug, Args)]
pub struct Log {
    #[command(flatten)]
    row: Row,
    /// Show only the newest N events
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
}

impl Log {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let request = ops::Log {
            row: self.row.given(),
            limit: self.limit,
        };
        ui.show(&ops::log(context, request)?)
    }
}

impl Report for ops::History {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        for logged in &self.events {
            let is_answer = logged.answer.is_some();
            let words = [
                logged.seat.as_ref().filter(|_| !is_answer).map(ToString::to_string),
                logged.priority.map(|priority| priority.to_string()),
                logged.by.as_ref().map(|by| {
                    if is_answer {
                        by.to_string()
                    } else {
                        format!("forced by {by}")
                    }
                }),
                logged.expires.map(|expires| format!("until {expires}")),
                logged.proven.as_ref().map(|proven| format!("on {proven}")),
                (!logged.confirmed).then(|| "(unconfirmed)".to_owned()),
                logged
                    .note
                    .as_ref()
                    .or(logged.answer.as_ref())
                    .map(|note| format!("- {note}")),
                logged.question.as_ref().map(|question| format!("- asks: {question}")),
            ];
            let time = logged.time.map_or("?".to_owned(), |time| time.to_string());
            let row = logged.row.map(|row| row.to_string()).unwrap_or_default();
            let event = match logged.event {
                _ if is_answer => "answer".to_owned(),
                Some(event) => event.to_string(),
                None => "unknown".to_owned(),
            };
            out.push(format!(
                "{}  {}  {event:<8} {}",
                ui.paint(DIM, format_args!("{time:20}")),
                ui.paint(ID, format_args!("{row:5}")),
                words.into_iter().flatten().collect::<Vec<_>>().join(" ")
            ));
        }
        match self.total - self.events.len() {
            0 if self.total == 0 => out.push("no claims yet".to_owned()),
            0 => {}
            more => out.push(format!("and {more} older, of {}", self.total)),
        }
    }
}
