//! `archive`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::cli::args::{DryRunOrCommit, committed};
use crate::cli::ui::{Report, Ui};
use crate::ops::archive::{self, Archived};

#[derive(Debug, Args)]
pub struct Archive {
    /// A milestone's label or heading; by default, every finished one
    milestone: Option<String>,
    #[command(flatten)]
    how: DryRunOrCommit,
}

impl Archive {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let request = archive::Request {
            milestone: self.milestone,
            extent: self.how.extent(),
        };
        ui.show(&archive::archive(context, request)?)
    }
}

impl Report for Archived {
    fn render(&self, out: &mut Vec<String>, _: &Ui) {
        let verb = if self.dry_run { "Would archive" } else { "Archived" };
        for moved in &self.milestones {
            let heading = text::bounded(&moved.heading, 80);
            let rows = text::count(moved.rows.len(), "row");
            out.push(format!(
                "{verb} \"{heading}\", {rows}, to {}{}",
                text::clean(&moved.path),
                committed(self.committed)
            ));
        }
        if self.milestones.is_empty() {
            out.push(format!("{} has no milestone to archive", self.plan));
        }
    }
}
