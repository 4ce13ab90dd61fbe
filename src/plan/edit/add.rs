//! Adds rows.

use std::collections::HashSet;

use snafu::ensure;

use super::draft::Draft;
use super::{
    DeadlockSnafu, EmptySnafu, FinishedSnafu, NoMilestoneSnafu, Result, ensure_can_finish, find_milestone, find_open,
    one_line, spell, without_fields,
};
use crate::base::id::RowId;
use crate::plan::style::Spelling;
use crate::plan::{Doubt, Glob, Milestone, Plan, State, proof, words};

#[derive(Clone, Debug, Default)]
pub struct NewRow {
    pub text: String,
    pub proof: String,
    /// A milestone's label or heading. A heading of several words that none has starts a new one.
    pub milestone: Option<String>,
    pub needs: Vec<RowId>,
    /// The rows that will need this one.
    pub blocks: Vec<RowId>,
    pub paths: Vec<Glob>,
    pub allow: Vec<Doubt>,
    pub notes: Vec<String>,
    pub is_dod: bool,
    /// Whether it is to be taken before all others.
    pub is_first: bool,
}

#[derive(Debug, Default)]
pub struct Added {
    pub text: String,
    /// The heading that the row stands under.
    pub milestone: Option<String>,
    pub is_new_milestone: bool,
    pub is_dod: bool,
    /// The row that was the DoD row until now.
    pub former_dod: Option<RowId>,
}

impl NewRow {
    /// The pending rows that have this text and this proof.
    pub fn twins(&self, plan: &Plan<'_>) -> impl Iterator<Item = RowId> {
        let text = spell::row_text(&self.text).unwrap_or_default();
        let proof = proof::normal(&proof::protected(words::trim(&self.proof))).into_owned();
        let rows = plan
            .rows
            .iter()
            .filter(move |row| row.text() == text && row.proof_text() == proof);
        rows.filter(|row| row.state == State::Pending).map(|row| row.id)
    }

    /// The row as it is written, pending.
    pub fn spelling(&self, id: RowId, is_dod: bool) -> Result<Spelling<'static>> {
        let mut row = Spelling {
            state: State::Pending,
            text: spell::row_text(&self.text)?,
            id,
            is_dod,
            fields: vec![("proof".into(), spell::proof_value(&self.proof)?.into())],
            comment: "",
        };
        row.set("needs", spell::list_value(&self.needs));
        row.set("paths", spell::paths_value(&self.paths));
        row.set("allow", spell::list_value(&self.allow));
        Ok(row)
    }

    /// The row's line and its notes, each with its `\n`.
    fn lines(&self, plan: &Plan<'_>, id: RowId, is_dod: bool) -> Result<String> {
        let mut spelling = self.spelling(id, is_dod)?;
        if self.is_first {
            spelling.set("first", plan.top_rank(id).to_string());
        }
        Ok(spelling.checked_line()? + "\n" + &spell::note_lines(&self.notes).concat())
    }
}

pub fn add(text: &str, id: RowId, row: &NewRow) -> Result<Added> {
    let plan = Plan::parse(text);
    let mut draft = Draft::new(&plan)?;
    for blocked in row.blocks.iter().copied().collect::<HashSet<_>>() {
        draft.add_needs(find_open(&plan, blocked)?, &[id]);
    }
    let name = row
        .milestone
        .as_deref()
        .map(|name| one_line(name, "milestone"))
        .transpose()?;
    let needed: HashSet<_> = plan.reached_from(row.needs.iter().copied()).collect();
    let milestone = match &name {
        Some(name) => find_milestone(&plan, name)?,
        None => likeliest_milestone(&plan, row, &needed),
    };
    let mut added = Added {
        is_dod: row.is_dod,
        ..Added::default()
    };
    match (milestone, name) {
        (Some(milestone), _) => {
            let heading = milestone.heading().into_owned();
            match plan.dod_of(milestone) {
                Some(dod) if row.is_dod => {
                    draft.unmark_dod(dod);
                    added.former_dod = Some(dod.id);
                }
                Some(dod) => {
                    ensure!(!dod.is_completed(), FinishedSnafu { heading });
                    ensure!(!needed.contains(&dod.id), DeadlockSnafu { dod: dod.id });
                }
                None => {}
            }
            draft.add_to_milestone(milestone, &row.lines(&plan, id, row.is_dod)?, !row.is_dod);
            added.milestone = Some(milestone.heading().into_owned());
        }
        (None, Some(name)) => {
            draft.add_to_tasks("", &(new_heading(&plan, &name)? + &row.lines(&plan, id, row.is_dod)?));
            added.milestone = Some(name);
            added.is_new_milestone = true;
        }
        (None, None) => draft.add_to_tasks(&row.lines(&plan, id, row.is_dod)?, ""),
    }
    added.text = draft.finish()?;
    if !row.blocks.is_empty() {
        ensure_can_finish(&plan, &added.text, id)?;
    }
    Ok(added)
}

/// Where a row goes when no milestone is named. A DoD row goes to the last one. Any other joins the first of these:
///
/// 1. the milestone of a row that it blocks;
/// 2. the last milestone that is open, and whose DoD row, if it has one, can wait for it.
fn likeliest_milestone<'p, 'a>(plan: &'p Plan<'a>, row: &NewRow, needed: &HashSet<RowId>) -> Option<&'p Milestone<'a>> {
    if row.is_dod {
        return plan.milestones.last();
    }
    let has_room = |milestone: &&Milestone<'_>| match plan.dod_of(milestone) {
        Some(dod) => !dod.is_completed() && !needed.contains(&dod.id),
        None => milestone.open > 0,
    };
    let mut blocked = row.blocks.iter().filter_map(|id| plan.milestone_of(plan.row(*id)?));
    blocked
        .find(has_room)
        .or_else(|| plan.milestones.iter().rfind(has_room))
}

/// The lines that start a milestone. A single word is more likely a slip for a label than a new heading.
pub(super) fn new_heading(plan: &Plan<'_>, name: &str) -> Result<String> {
    ensure!(
        name.contains(' '),
        NoMilestoneSnafu {
            name,
            known: super::headings(plan)
        }
    );
    Ok(format!("\n### {}\n", without_fields(name)))
}

/// Adds a new milestone of pending rows after the others, and changes no row that is there.
///
/// Its DoD row is the last that asks to be and that none of the others needs, or else the last that none needs.
pub fn add_milestone(text: &str, heading: &str, rows: &[(RowId, NewRow)]) -> Result<String> {
    let plan = Plan::parse(text);
    let mut draft = Draft::new(&plan)?;
    ensure!(!rows.is_empty(), EmptySnafu { what: "milestone" });
    let needed: HashSet<_> = rows.iter().flat_map(|(_, row)| &row.needs).collect();
    let dod = rows.iter().max_by_key(|(id, row)| (!needed.contains(id), row.is_dod));
    let dod = dod.filter(|_| rows.len() > 1).map(|(id, _)| *id);
    let mut lines = format!("\n### {}\n", without_fields(&one_line(heading, "milestone")?));
    for (id, row) in rows {
        lines += &row.lines(&plan, *id, dod == Some(*id))?;
    }
    draft.add_to_tasks("", &lines);
    draft.finish()
}
