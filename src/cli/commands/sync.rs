//! `sync`, `fetch` and `push`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::cli::ui::{Report, Ui};
use crate::ops::sync::{self as ops, Direction, SyncReport};

#[derive(Debug, Args)]
pub struct Sync {
    /// Put back the journals that vanished or moved backwards at the remote
    #[arg(long)]
    restore: bool,
}

#[derive(Debug, Args)]
pub struct Fetch;

#[derive(Debug, Args)]
pub struct Push {
    /// Run as the pre-push hook of a push to this remote
    #[arg(long, value_name = "REMOTE", hide = true, allow_hyphen_values = true)]
    from_hook: Option<String>,
}

impl Sync {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        run(Direction::Both { restore: self.restore }, context, ui)
    }
}

impl Fetch {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        run(Direction::Fetch, context, ui)
    }
}

impl Push {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let Some(target) = self.from_hook else {
            return run(Direction::Push, context, ui);
        };
        ops::publish_from_hook(context, &target);
        Ok(Exit::Done)
    }
}

fn run(direction: Direction, context: &Context, ui: &Ui) -> Result<Exit> {
    let report = ops::synchronize(context, direction)?;
    ui.show(&report)?;
    Ok(report.warn(context))
}

impl Report for SyncReport {
    fn render(&self, out: &mut Vec<String>, _: &Ui) {
        let Some(remote) = &self.remote else {
            return out.push("the board is local: there is no remote to sync with".to_owned());
        };
        let done = &self.done;
        let parts = [
            (done.fetched, "journal", " fetched"),
            (done.published, "write", " published"),
            (done.restored, "journal", " restored"),
            (done.problems.len(), "problem", ""),
        ];
        let parts: Vec<_> = parts
            .iter()
            .filter(|(n, ..)| *n > 0)
            .map(|(n, noun, verb)| text::count(*n, noun) + verb)
            .collect();
        out.push(format!(
            "{remote}: {}",
            if parts.is_empty() {
                "up to date".to_owned()
            } else {
                parts.join(", ")
            }
        ));
    }
}
