//! `priority`.

use clap::{ArgGroup, Args};

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::id::Priority;
use crate::cli::args::{Offline, unconfirmed};
use crate::cli::ui::{Report, Ui};
use crate::ops::priority::{self as ops, Prioritized};

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("how-high").required(true))]
pub struct Prioritize {
    /// From 1, the highest, to 5; it overrides the Brief
    #[arg(value_name = "N", group = "how-high")]
    priority: Option<Priority>,
    /// The same as N
    #[arg(long, value_name = "N", group = "how-high")]
    value: Option<Priority>,
    #[command(flatten)]
    offline: Offline,
}

impl Prioritize {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let request = ops::Prioritize {
            priority: self.priority.or(self.value).unwrap_or_default(),
            mode: self.offline.mode(),
        };
        ui.show(&ops::prioritize(context, request)?)
    }
}

impl Report for Prioritized {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        out.push(format!(
            "{} has priority {}{}",
            self.project,
            self.priority,
            unconfirmed(self.confirmed, ui)
        ));
    }
}
