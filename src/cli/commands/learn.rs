//! `learn`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::base::time::Span;
use crate::cli::calls::{Which, dollars, show, used};
use crate::cli::ui::{ID, Report, Ui};
use crate::ops::learn::{self, Learned};

#[derive(Debug, Args)]
pub struct Learn {
    /// Append the lessons to the plan, where packets find them
    #[arg(long)]
    write: bool,
    /// Commit that change, and nothing else
    #[arg(long, requires = "write")]
    commit: bool,
    #[command(flatten)]
    which: Which,
    /// Make at most this many calls, one for each row [default: 20]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_calls: Option<u32>,
    /// One deadline for all calls [default: 5m]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Span>,
    /// One dollar limit for all calls, for an engine that has one [default: 2]
    #[arg(long, value_name = "N", value_parser = dollars)]
    max_usd: Option<f64>,
}

impl Learn {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let request = learn::Learn {
            choices: self.which.choices(self.timeout, self.max_usd),
            max_calls: self.max_calls,
            write: self.write,
            commit: self.commit,
        };
        crate::cli::signals::cancel_on_signal(context);
        let learned = learn::learn(context, request)?;
        let exit = show(ui, &learned, learned.error.as_ref())?;
        let Some(engine) = learned.engine else {
            context.note("no completed row lacks a lesson");
            return Ok(exit);
        };
        let fate = match (learned.committed, learned.written) {
            (true, _) => format!(", committed to {}", learned.plan),
            (_, true) => format!(", written to {}; commit it", learned.plan),
            _ if self.write || learned.lessons.is_empty() => String::new(),
            _ => "; --write records them".to_owned(),
        };
        context.note(format!(
            "{} from {engine} ({}){fate}",
            text::count(learned.lessons.len(), "lesson"),
            used(&learned.usage)
        ));
        if learned.remaining > 0 {
            context.note(format!(
                "still without a lesson: {}",
                text::count(learned.remaining, "completed row")
            ));
        }
        Ok(exit)
    }
}

impl Report for Learned {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        out.extend(
            self.lessons
                .iter()
                .map(|lesson| format!("{} {}", ui.paint(ID, lesson.row), lesson.text)),
        );
    }
}
