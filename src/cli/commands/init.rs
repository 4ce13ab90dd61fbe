//! `init`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::{process, text};
use crate::cli::ui::{BOLD, DIM, GOOD, Report, Ui, WARN};
use crate::install::StepState;
use crate::ops::init::{self as ops, Setup};
use crate::workspace::seats::Agent;

#[derive(Debug, Args)]
pub struct Init {
    /// Also give these agents the goal, a skill, hooks and the MCP server [default: those that are found]
    #[arg(long, value_name = "NAMES", num_args = 0.., value_delimiter = ',', ignore_case = true)]
    agents: Option<Vec<Agent>>,
    /// Make accept refuse on any doubt, by setting accept.strict in shadow.yaml
    #[arg(long, conflicts_with = "uninstall")]
    strict: bool,
    /// Take the set-up back out, or with --agents only theirs; the plan and the board stay
    #[arg(long)]
    uninstall: bool,
}

impl Init {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let Self {
            agents,
            strict,
            uninstall,
        } = self;
        if uninstall {
            return ui.show(&ops::uninstall(context, ops::Uninstall { agents })?);
        }
        let setup = ops::init(context, ops::Init { agents, strict })?;
        warn_if_not_on_path(context);
        ui.show(&setup)
    }
}

pub fn warn_if_not_on_path(context: &Context) {
    if process::find(context, "git-shadow").is_none() {
        context.warn("git-shadow is not on PATH: until it is, commits are not checked and plans merge as plain text");
    }
}

impl Report for Setup {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        for step in &self.steps {
            let style = match step.state {
                StepState::Added | StepState::Removed | StepState::Present => GOOD,
                StepState::Manual | StepState::Outdated => WARN,
                StepState::Absent | StepState::Skipped => DIM,
            };
            let state = ui.paint(style, format_args!("{:<8}", <&str>::from(step.state)));
            out.push(
                format!("{state} {:<12}  {}", step.name, ui.spell(&text::clean(&step.detail)))
                    .trim_end()
                    .to_owned(),
            );
            if let Some(add) = &step.add {
                out.push(format!("  Add this to {}:", add.file));
                out.extend(add.lines.lines().map(|line| format!("    {}", ui.paint(BOLD, line))));
            }
        }
        out.extend(
            self.next
                .iter()
                .map(|next| format!("{} {}", ui.paint(BOLD, "Next:"), ui.spell(next))),
        );
    }
}
