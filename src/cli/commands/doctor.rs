//! `doctor`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::board::Mode;
use crate::cli::ui::{BAD, BOLD, GOOD, Report, Ui, WARN};
use crate::ops::doctor::{self, Diagnosis, Verdict};

#[derive(Debug, Args)]
pub struct Doctor {
    /// Do not ask the remote
    #[arg(long)]
    offline: bool,
    /// Also set the project up and run its suite, as `run` does before its first call
    #[arg(long)]
    project: bool,
}

impl Doctor {
    pub fn run(&self, context: &Context, ui: &Ui) -> Result<Exit> {
        let mode = if self.offline { Mode::Offline } else { Mode::Online };
        ui.show(&doctor::examine(context, mode, self.project)?)
    }
}

impl Report for Diagnosis {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        for check in &self.checks {
            let verdict = match check.result {
                Verdict::Ok => ui.paint(GOOD, "ok     "),
                Verdict::Warning => ui.paint(WARN, "warning"),
                Verdict::Problem => ui.paint(BAD, "problem"),
            };
            let cleaned = |text: &str| {
                text.lines()
                    .map(text::clean)
                    .collect::<Vec<_>>()
                    .join(&format!("\n{:22}", ""))
            };
            out.push(format!("{verdict} {:<12}  {}", check.name, cleaned(&check.detail)));
            out.extend(check.fix.iter().map(|fix| {
                format!(
                    "{:17}{} {}",
                    "",
                    ui.paint(BOLD, "fix:"),
                    cleaned(&ui.spell(&fix.to_string()))
                )
            }));
        }
        let count =
            |verdict, noun| text::count(self.checks.iter().filter(|check| check.result == verdict).count(), noun);
        out.push(format!(
            "{}, {}.",
            count(Verdict::Problem, "problem"),
            count(Verdict::Warning, "warning")
        ));
    }

    fn exit(&self) -> Exit {
        Exit::done_if(self.ok)
    }
}
