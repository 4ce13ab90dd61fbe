//! Edits that change a row's state.

use snafu::ensure;

use super::draft::Draft;
use super::{Result, WrongStateSnafu, find, find_open, one_line, without_fields};
use crate::base::id::RowId;
use crate::base::text;
use crate::base::time::Stamp;
use crate::plan::grammar::Section;
use crate::plan::{Plan, State, words};

const REOPENED: &str = "REOPENED";

/// Flips the row and adds `- <stamp> <id> PROOF <receipt>` in stamp order, where `receipt` is
/// `<check> -> <result>`. Doing it again changes nothing.
pub fn complete(text: &str, id: RowId, stamp: Stamp, receipt: &str) -> Result<String> {
    let plan = Plan::parse(text);
    let mut draft = Draft::new(&plan)?;
    let row = find(&plan, id)?;
    let receipt = text::clean(receipt);
    let receipt = words::trim(&receipt);
    draft.set_state(row, State::Completed);
    if !plan
        .receipts(id)
        .any(|old| row.is_completed() || (old.stamp, old.text) == (stamp, receipt))
    {
        insert_receipt(&mut draft, id, stamp, receipt);
    }
    draft.finish()
}

/// Adds one more receipt for a row that is completed, unless that very line is there.
pub fn add_receipt(text: &str, id: RowId, stamp: Stamp, receipt: &str) -> Result<String> {
    let plan = Plan::parse(text);
    let mut draft = Draft::new(&plan)?;
    let row = find(&plan, id)?;
    ensure!(
        row.is_completed(),
        WrongStateSnafu {
            id,
            state: row.state,
            wanted: "completed"
        }
    );
    let receipt = text::clean(receipt);
    let receipt = words::trim(&receipt);
    if !plan.receipts(id).any(|old| (old.stamp, old.text) == (stamp, receipt)) {
        insert_receipt(&mut draft, id, stamp, receipt);
    }
    draft.finish()
}

fn insert_receipt(draft: &mut Draft<'_, '_>, id: RowId, stamp: Stamp, receipt: &str) {
    draft.add_to_progress(stamp, &format!("- {stamp} {id} PROOF {receipt}\n"));
}

/// Blocks the row and adds `- <id> <why> | wake: <wake>` under Deferred. Doing it again changes nothing.
pub fn block(text: &str, id: RowId, why: Option<&str>, wake: &str) -> Result<String> {
    let plan = Plan::parse(text);
    let mut draft = Draft::new(&plan)?;
    let row = find_open(&plan, id)?;
    let why = why
        .and_then(|why| one_line(why, "note").ok())
        .unwrap_or_else(|| "is blocked".to_owned());
    // The last `| wake:` of an item counts, so no bar may follow ours.
    let item = format!(
        "{id} {} | wake: {}",
        without_fields(&why),
        one_line(wake, "wake")?.replace('|', "/")
    );
    draft.set_state(row, State::Blocked);
    if !plan.deferred.iter().any(|old| old.text == item) {
        draft.append(Section::Deferred, &format!("- {item}\n"));
    }
    draft.finish()
}

/// Makes a blocked row pending, and removes the Deferred items that start with its id.
pub fn unblock(text: &str, id: RowId) -> Result<String> {
    let plan = Plan::parse(text);
    let mut draft = Draft::new(&plan)?;
    let row = find(&plan, id)?;
    ensure!(
        row.state == State::Blocked,
        WrongStateSnafu {
            id,
            state: row.state,
            wanted: "blocked"
        }
    );
    draft.set_state(row, State::Pending);
    for item in plan.deferred.iter().filter(|item| item.row() == Some(id)) {
        draft.replace_lines(item.span.clone(), "");
    }
    draft.finish()
}

/// Makes a completed row pending, with its milestone's DoD row if that is completed too, and says so in Progress.
/// A row that is open is left alone.
///
/// The receipts stay: the board lets a completed row be claimed again once the plan has its receipt and shows it open.
pub fn reopen(text: &str, id: RowId, stamp: Stamp) -> Result<String> {
    let plan = Plan::parse(text);
    let mut draft = Draft::new(&plan)?;
    let row = find(&plan, id)?;
    if !row.is_completed() {
        return draft.finish();
    }
    let dod = plan.milestone_of(row).and_then(|milestone| plan.dod_of(milestone));
    let dod = dod.filter(|dod| dod.id != id && dod.is_completed());
    let mut lines = String::new();
    for reopened in [row].into_iter().chain(dod) {
        draft.set_state(reopened, State::Pending);
        lines += &format!("- {stamp} {REOPENED} {}\n", reopened.id);
    }
    draft.add_to_progress(stamp, &lines);
    draft.finish()
}

/// When the row was last reopened.
pub fn reopened_at(plan: &Plan<'_>, id: RowId) -> Option<Stamp> {
    plan.progress
        .iter()
        .rfind(|entry| entry.marks(REOPENED) == Some(id))
        .map(|entry| entry.stamp)
}
