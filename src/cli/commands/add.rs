//! `add`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::cli::args::{Commit, committed};
use crate::cli::plan_edits::{self, ByOrForce};
use crate::cli::ui::{Report, Ui};
use crate::ops::add::{self, Added};
use crate::plan::edit::NewRow;

#[derive(Debug, Args)]
pub struct Add {
    /// What will be true when the task is done
    text: String,
    /// 'cmd COMMAND', 'read WHAT -> EXPECTED' or 'gate PERSON ...'
    #[arg(long)]
    proof: String,
    /// A milestone's label or heading; a new heading starts a new milestone
    #[arg(long, value_name = "NAME")]
    milestone: Option<String>,
    /// The rows that must be completed first, separated by commas
    #[arg(long, value_name = "IDS")]
    needs: Vec<String>,
    /// The rows that must wait for this one, separated by commas
    #[arg(long, value_name = "IDS")]
    blocks: Vec<String>,
    /// The files that the work may change, as globs separated by commas
    #[arg(long, value_name = "GLOBS")]
    paths: Vec<String>,
    /// A note to put below the row; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Vec<String>,
    /// Make it the milestone's DoD row, which waits for all the others
    #[arg(long)]
    dod: bool,
    #[command(flatten)]
    editor: ByOrForce,
    #[command(flatten)]
    commit: Commit,
}

impl Add {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let row = NewRow {
            text: self.text,
            proof: self.proof,
            milestone: self.milestone,
            needs: plan_edits::ids(&self.needs)?,
            blocks: plan_edits::ids(&self.blocks)?,
            paths: plan_edits::globs(&self.paths)?,
            allow: Vec::new(),
            notes: self.note,
            is_dod: self.dod,
        };
        let request = add::Add {
            row,
            editor: self.editor.into(),
            commit: self.commit.commit,
        };
        let added = add::add(context, request)?;
        let new = if added.new_milestone { "the new milestone " } else { "" };
        let place = added
            .milestone
            .as_ref()
            .map(|heading| format!(" under {new}\"{}\"", text::bounded(heading, 80)));
        let role = match added.former_dod {
            Some(former) => format!(", as its DoD row in place of {former}"),
            None if added.dod => ", as its DoD row, which waits for the others".to_owned(),
            None => String::new(),
        };
        context.note(format!(
            "added to {}{}{role}{}",
            added.plan,
            place.unwrap_or_default(),
            committed(added.committed)
        ));
        ui.show(&added)
    }
}

impl Report for Added {
    /// The id alone, for `$(git shadow add ...)`.
    fn render(&self, out: &mut Vec<String>, _: &Ui) {
        out.push(self.row.to_string());
    }
}
