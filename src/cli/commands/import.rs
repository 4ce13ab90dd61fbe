//! `import`.

use std::path::PathBuf;

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::hint::{Command, hint};
use crate::base::text;
use crate::cli::args::{DryRunOrCommit, committed};
use crate::cli::ui::{BOLD, ID, Report, Ui};
use crate::import::{Format, Order};
use crate::ops::import::{self, Imported, ImportedRow};
use crate::plan::State;

const MOST_WARNINGS: usize = 20;

#[derive(Debug, Args)]
pub struct Import {
    /// A Markdown list, a Beads, Task Master or GitHub export, or a Backlog.md folder; - for stdin
    file: PathBuf,
    /// The proof of each task that has none of its own [default: the project's test suite]
    #[arg(long)]
    proof: Option<String>,
    /// The tasks turn no test green, as with docs, a refactoring or an upgrade
    #[arg(long)]
    chore: bool,
    /// What a task waits for besides its stated dependencies [default: as the format means]
    #[arg(long)]
    order: Option<Order>,
    #[command(flatten)]
    how: DryRunOrCommit,
}

impl Import {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let is_stdin = self.file.as_os_str() == "-";
        let request = import::Import {
            path: if is_stdin { "/dev/stdin".into() } else { self.file },
            proof: self.proof,
            are_chores: self.chore,
            order: self.order,
            extent: self.how.extent(),
        };
        let has_proof = request.proof.is_some();
        let imported = import::import(context, request)?;
        let exit = ui.show(&imported)?;
        for warning in imported.warnings.iter().take(MOST_WARNINGS) {
            context.warn(warning.clone());
        }
        if let Some(more @ 1..) = imported.warnings.len().checked_sub(MOST_WARNINGS) {
            context.warn(format!("and {more} more, which `--json` lists"));
        }
        let needs_command = |row: &ImportedRow| row.state != State::Completed && row.proof.starts_with("read");
        if !has_proof && imported.rows.iter().any(needs_command) {
            context.note(hint![
                "`run` takes no row with a `read` proof; ",
                Command::new("draft").flag("proofs"),
                " proposes commands"
            ]);
        } else if !imported.dry_run && imported.rows.iter().any(|row| row.proof.starts_with("cmd")) {
            let first = if imported.committed {
                ""
            } else {
                "once the plan is committed, "
            };
            context.note(hint![
                first,
                Command::new("run"),
                " has a coding agent work through them"
            ]);
        }
        Ok(exit)
    }
}

impl Report for Imported {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let mut heading = None;
        for row in &self.rows {
            if std::mem::replace(&mut heading, row.milestone.as_ref()) != heading {
                out.push(ui.paint(BOLD, text::bounded(heading.map_or("", String::as_str), 100)));
            }
            let needs = if row.needs.is_empty() {
                String::new()
            } else {
                format!(" (needs {})", text::list(&row.needs, 4))
            };
            let id = ui.paint(ID, row.row);
            let dod = if row.dod { " (DoD)" } else { "" };
            let text = text::bounded(&row.text, 80);
            out.push(format!("  {id} {:11} {text}{dod}{needs}", row.state));
        }
        let verb = if self.dry_run { "Would import" } else { "Imported" };
        let tasks = text::count(self.rows.len(), "task");
        let format = match self.format {
            Format::Checkboxes => String::new(),
            format => format!(" from {format}"),
        };
        let new = if self.created { "a new " } else { "" };
        let present = match self.present {
            0 => String::new(),
            present => format!("; {present} came with an earlier import"),
        };
        let committed = committed(self.committed);
        out.push(format!(
            "{verb} {tasks}{format} into {new}{}{present}{committed}",
            self.plan
        ));
    }
}
