//! Changes what a row says, and which milestone it is in.

use snafu::ensure;

use super::draft::Draft;
use super::{
    EmptySnafu, FinishedSnafu, Result, add, ensure_can_finish, find, find_milestone, find_open, one_line, spell,
};
use crate::base::id::RowId;
use crate::plan::markdown::{self, Lines};
use crate::plan::style::Spelling;
use crate::plan::{Doubt, Glob, Plan, words};

/// What is `None` stays as it is. An empty list takes its field out.
#[derive(Clone, Debug, Default)]
pub struct RowChange {
    pub text: Option<String>,
    pub proof: Option<String>,
    pub needs: Option<Vec<RowId>>,
    pub paths: Option<Vec<Glob>>,
    pub allow: Option<Vec<Doubt>>,
    /// Adds `already-green` to the doubts that the row expects.
    pub is_chore: bool,
    /// `proof` is the suite, because nobody chose another.
    pub is_default_proof: bool,
    /// Puts the row before all others.
    pub is_first: bool,
    /// A milestone's label or heading. A heading of several words that none has starts a new one.
    pub milestone: Option<String>,
    /// These go below the notes that the row has.
    pub notes: Vec<String>,
}

/// Doing it again changes nothing.
pub fn change(text: &str, id: RowId, change: &RowChange) -> Result<String> {
    let plan = Plan::parse(text);
    let mut changed = rewrite(&plan, id, change)?;
    if let Some(name) = &change.milestone {
        changed = move_to(&Plan::parse(&changed), id, &one_line(name, "milestone")?)?;
    }
    if change.needs.is_some() || change.milestone.is_some() {
        ensure_can_finish(&plan, &changed, id)?;
    }
    Ok(changed)
}

fn rewrite(plan: &Plan<'_>, id: RowId, change: &RowChange) -> Result<String> {
    let mut draft = Draft::new(plan)?;
    let row = find(plan, id)?;
    let mut spelling = Spelling::of(row);
    if let Some(text) = &change.text {
        spelling.text = spell::row_text(text)?;
    }
    if let Some(proof) = &change.proof {
        ensure!(!words::trim(proof).is_empty(), EmptySnafu { what: "proof" });
        spelling.set("proof", spell::proof_value(proof)?);
    }
    if let Some(needs) = &change.needs {
        spelling.set("needs", spell::list_value(needs));
    }
    if let Some(paths) = &change.paths {
        spelling.set("paths", spell::paths_value(paths));
    }
    let mut allow = change.allow.clone().unwrap_or_else(|| row.allow());
    if change.proof.is_some() && change.allow.is_none() {
        // A proof that someone chose must pass whole.
        allow.retain(|doubt| *doubt != Doubt::AlreadyFailing);
    }
    for doubt in Doubt::expected(change.is_chore, change.is_default_proof) {
        if !allow.contains(&doubt) {
            allow.push(doubt);
        }
    }
    if change.allow.is_some() || allow != row.allow() {
        spelling.set("allow", spell::list_value(&allow));
    }
    if change.is_first {
        find_open(plan, id)?;
        spelling.set("first", plan.top_rank(id).to_string());
    }
    if spelling != Spelling::of(row) {
        // The row keeps its indent and its bullet.
        let bracket = words::span(row.whole, row.mark).start - 1;
        let line = spelling.checked_line()?;
        draft.replace(&markdown::without_ending(row.whole)[bracket..], &line["- ".len()..]);
    }

    let notes = plan.notes_span(row);
    let is_there = |note: &String| Lines::new(&plan.text[notes.clone()]).any(|line| line.body == words::trim(note));
    let mut new_notes = spell::note_lines(&change.notes);
    ensure!(
        change.notes.is_empty() || !new_notes.is_empty(),
        EmptySnafu { what: "note" }
    );
    if !new_notes.iter().all(is_there) {
        new_notes.dedup();
        draft.insert_lines(notes.end, &new_notes.concat());
    }
    draft.finish()
}

/// Moves the row with its notes. A DoD row loses its mark.
fn move_to(plan: &Plan<'_>, id: RowId, name: &str) -> Result<String> {
    let mut draft = Draft::new(plan)?;
    let row = find(plan, id)?;
    let target = find_milestone(plan, name)?;
    if target.is_some_and(|target| plan.milestone_of(row).is_some_and(|own| own.line == target.line)) {
        return draft.finish();
    }
    let moved = Spelling {
        is_dod: false,
        ..Spelling::of(row)
    };
    let mut lines = moved.line() + "\n";
    lines.extend(Lines::new(&plan.text[plan.notes_span(row)]).flat_map(|note| [note.text, "\n"]));
    draft.remove_row(row);
    let Some(target) = target else {
        draft.add_to_tasks("", &(add::new_heading(plan, name)? + &lines));
        return draft.finish();
    };
    let is_finished = plan.dod_of(target).is_some_and(|dod| dod.is_completed());
    let heading = target.heading();
    ensure!(row.is_completed() || !is_finished, FinishedSnafu { heading });
    draft.add_to_milestone(target, &lines, true);
    draft.finish()
}
