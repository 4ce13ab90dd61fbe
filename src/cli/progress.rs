//! A run as it goes: one line for each job on a terminal, and plain lines anywhere else.

use std::collections::HashSet;
use std::io::IsTerminal;

use parking_lot::Mutex;

use super::calls::spent;
use super::screen::Screen;
use crate::base::context::Context;
use crate::base::event::{Event, JobStep, RunEvent, Sink};
use crate::base::id::RowId;
use crate::base::text;
use crate::cli::ui::Ui;

pub struct Live {
    context: Context,
    ui: Ui,
    screen: Option<Screen>,
    /// Each job would repeat a warning about the plan.
    warned: Mutex<HashSet<String>>,
}

impl Live {
    pub fn new(context: &Context, ui: &Ui, jobs: usize) -> Self {
        let is_screen = std::io::stderr().is_terminal() && context.var("TERM").is_some_and(|term| term != "dumb");
        Self {
            context: context.clone(),
            ui: ui.clone(),
            screen: is_screen.then(|| Screen::new(context, jobs)),
            warned: Mutex::default(),
        }
    }

    fn above(&self, print: impl FnOnce()) {
        match &self.screen {
            Some(screen) => screen.above(print),
            None => print(),
        }
    }

    fn step(&self, job: usize, row: RowId, step: &JobStep) {
        if let Some(screen) = &self.screen {
            screen.show(job, row, step);
        }
        let is_plain = self.screen.is_none();
        let said = match step {
            JobStep::Began { text, is_resumed } if is_plain => {
                let verb = if *is_resumed { "resumed" } else { "started" };
                format!("{verb}: {}", text::bounded(text, 80))
            }
            JobStep::Working {
                engine,
                reason: Some(reason),
            } => format!("goes back to the engine: {reason} ({engine})"),
            JobStep::Paused { until, why } => {
                format!(
                    "waits {}, until {until}: {why}",
                    until.since(self.context.now()).rough()
                )
            }
            JobStep::Examining if is_plain => "is being examined".to_owned(),
            JobStep::Reviewing if is_plain => "is being reviewed".to_owned(),
            JobStep::Proving if is_plain => "is being proven".to_owned(),
            JobStep::Landed => "landed".to_owned(),
            JobStep::Requested => "is proven, and waits in a pull request".to_owned(),
            JobStep::Asked(question) => format!("waits for an answer: {question}"),
            JobStep::NotLanded(why) => format!("did not land: {}", why.lines().next().unwrap_or_default()),
            _ => return,
        };
        self.above(|| self.ui.relay(format!("{row} {}\n", text::clean(&said)).as_bytes()));
    }

    fn is_repeated(&self, warning: String) -> bool {
        !self.warned.lock().insert(warning)
    }
}

impl Sink for Live {
    fn receive(&self, event: &Event) {
        match event {
            Event::Run(RunEvent::Job { job, row, step }) => self.step(*job, *row, step),
            Event::Run(RunEvent::Spent {
                calls,
                tokens,
                cost_usd,
            }) => {
                if let Some(screen) = &self.screen {
                    screen.set_spent(&spent(*calls, *tokens, *cost_usd));
                }
            }
            Event::Warning(text) if self.is_repeated(text.to_string()) => {}
            _ => self.above(|| self.ui.receive(event)),
        }
    }
}
