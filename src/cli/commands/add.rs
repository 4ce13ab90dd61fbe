//! `add`.

use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::hint::{Command, hint};
use crate::base::text;
use crate::cli::args::{Commit, committed};
use crate::cli::plan_edits::{self, ByOrForce};
use crate::cli::ui::{Report, Ui};
use crate::ops::add::{self, Added};
use crate::plan::Doubt;
use crate::plan::edit::NewRow;

#[derive(Debug, Args)]
pub struct Add {
    /// What will be true when the task is done
    text: String,
    /// 'cmd COMMAND', 'read WHAT -> EXPECTED' or 'gate PERSON ...' [default: the project's test suite]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    proof: Option<String>,
    /// It turns no test green, as with docs, a refactoring or an upgrade
    #[arg(long)]
    chore: bool,
    /// Have it taken before all other rows; while a run is going, this also commits
    #[arg(long)]
    first: bool,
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
        let has_proof = self.proof.is_some();
        let row = NewRow {
            text: self.text,
            proof: self.proof.unwrap_or_default(),
            milestone: self.milestone,
            needs: plan_edits::ids(&self.needs)?,
            blocks: plan_edits::ids(&self.blocks)?,
            paths: plan_edits::globs(&self.paths)?,
            allow: Vec::from_iter(self.chore.then_some(Doubt::AlreadyGreen)),
            notes: self.note,
            is_dod: self.dod,
            is_first: self.first,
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
            "added to {}{}{}{role}{}",
            if added.created { "a new " } else { "" },
            added.plan,
            place.unwrap_or_default(),
            committed(added.committed)
        ));
        match added.proof.strip_prefix("cmd ") {
            _ if has_proof => {}
            Some(suite) => context.note(format!("its proof is the project's tests: {}", text::clean(suite))),
            None => context.note(hint![
                "no test suite was found, so `run` leaves this row to a person; ",
                Command::new("edit").row(added.row).flag("proof").blank("cmd COMMAND"),
                " gives it a command"
            ]),
        }
        ui.show(&added)
    }
}

impl Report for Added {
    /// The id alone, for `$(git shadow add ...)`.
    fn render(&self, out: &mut Vec<String>, _: &Ui) {
        out.push(self.row.to_string());
    }
}
