//! `edit`.

use clap::{ArgGroup, Args};

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::cli::args::{self, Commit, committed};
use crate::cli::plan_edits::{self, ByOrForce};
use crate::cli::ui::{ID, Report, Ui};
use crate::ops::edit::{self, Edited};
use crate::plan::Doubt;
use crate::plan::edit::RowChange;

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("change").required(true).multiple(true))]
pub struct Edit {
    #[command(flatten)]
    row: args::Row,
    /// What will be true when the task is done
    #[arg(long, group = "change")]
    text: Option<String>,
    /// 'cmd COMMAND', 'read WHAT -> EXPECTED' or 'gate PERSON ...'
    #[arg(long, group = "change")]
    proof: Option<String>,
    /// All the rows that must be completed first, separated by commas; '' for none
    #[arg(long, group = "change", value_name = "IDS")]
    needs: Option<Vec<String>>,
    /// All the files that the work may change, as globs separated by commas; '' for any
    #[arg(long, group = "change", value_name = "GLOBS")]
    paths: Option<Vec<String>>,
    /// All the doubts that the row expects, such as already-green, separated by commas; '' for none
    #[arg(long, group = "change", value_name = "DOUBTS", value_parser = doubts)]
    allow: Option<Vec<Doubts>>,
    /// It turns no test green, as with docs, a refactoring or an upgrade
    #[arg(long, group = "change")]
    chore: bool,
    /// Have it taken before all other rows; while a run is going, this also commits
    #[arg(long, group = "change")]
    first: bool,
    /// Move it to the milestone with this label or heading; a new heading starts a new milestone
    #[arg(long, group = "change", value_name = "NAME")]
    milestone: Option<String>,
    /// A note to add below the row; may be repeated
    #[arg(long, group = "change", value_name = "TEXT", allow_hyphen_values = true)]
    note: Vec<String>,
    #[command(flatten)]
    editor: ByOrForce,
    #[command(flatten)]
    commit: Commit,
}

/// One value of `--allow`.
type Doubts = Box<[Doubt]>;

fn doubts(list: &str) -> Result<Doubts, String> {
    plan_edits::words(&[list.to_owned()]).map(str::parse).collect()
}

impl Edit {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let change = RowChange {
            is_default_proof: false,
            text: self.text,
            proof: self.proof,
            needs: self.needs.as_deref().map(plan_edits::ids).transpose()?,
            paths: self.paths.as_deref().map(plan_edits::globs).transpose()?,
            allow: self.allow.map(|lists| lists.concat()),
            is_chore: self.chore,
            is_first: self.first,
            milestone: self.milestone,
            notes: self.note,
        };
        let request = edit::Edit {
            row: self.row.required()?,
            change,
            editor: self.editor.into(),
            commit: self.commit.commit,
        };
        ui.show(&edit::edit(context, request)?)
    }
}

impl Report for Edited {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let row = ui.paint(ID, self.row);
        let result = if self.changed {
            format!("Edited {row} in {}", self.plan)
        } else {
            format!("{row} is already so")
        };
        out.push(result + committed(self.committed));
        plan_edits::render_side_effects(&self.side_effects, out, ui);
    }
}
