//! `slots`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::cli::ui::{DIM, GOOD, Report, Ui, WARN};
use crate::ops::slots as ops;
use crate::packet::capability::{Slot, State};

#[derive(Debug, Args)]
pub struct Slots;

impl Slots {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        ui.show(&ops::slots(context)?)
    }
}

impl Report for ops::Slots {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let line = |name: &str, state: State, detail: &str| {
            let style = match state {
                State::Present => GOOD,
                State::Stale | State::Warning => WARN,
                State::Absent | State::Off => DIM,
            };
            format!(
                "{name:<7} {} {}",
                ui.paint(style, format_args!("{:<8}", <&str>::from(state))),
                text::clean(detail)
            )
        };
        out.extend(
            self.slots
                .iter()
                .map(|slot| line(slot.name, slot.resolution.result, &slot.resolution.detail)),
        );
        out.push(line("pack", self.pack.result, &self.pack.detail));
        out.extend(self.pack.leaves.iter().map(|leaf| format!("{:17}{leaf}", "")));
        let [memory, taste] = Slot::ALL.map(Slot::variable);
        out.push(format!(
            "Set {memory}, {taste} or {} to a path, or to off.",
            self.pack.variable
        ));
    }
}
