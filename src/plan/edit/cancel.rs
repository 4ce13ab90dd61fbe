//! Takes a row out of the plan, and leaves a line in Progress that keeps its id from being used again.

use std::collections::HashSet;

use super::draft::Draft;
use super::{Result, find_open, one_line, without_fields};
use crate::base::id::RowId;
use crate::base::time::Stamp;
use crate::plan::row::Reason;
use crate::plan::{Entry, Plan};

const KEYWORD: &str = "CANCELLED";

/// Adds `- <stamp> CANCELLED <id> <text> | why: <why>`, and removes the row, its notes and its Deferred items.
///
/// A row that needed it needs what it was waiting for instead, so the rest keep their order. Lines of its notes
/// and items that the `committed` plan lacks would be lost, so they are quoted below the new line.
pub fn cancel(text: &str, committed: &str, id: RowId, stamp: Stamp, why: &str) -> Result<String> {
    let text = with_mark_undone(text, id);
    let plan = Plan::parse(&text);
    let mut draft = Draft::new(&plan)?;
    let row = find_open(&plan, id)?;
    let why = without_fields(&one_line(why, "reason")?);

    draft.remove_row(row);
    let mut unmet: Vec<_> = row
        .needs()
        .filter(|need| *need != id && plan.row(*need).is_some_and(|row| !row.is_completed()))
        .collect();
    unmet.dedup();
    // A DoD row also waits for the rest of its milestone.
    let mut with_siblings = plan.waits_for(row);
    with_siblings.retain(|need| *need != id && plan.row(*need).is_some());
    for dependent in plan
        .rows
        .iter()
        .filter(|other| other.id != id && other.needs().any(|need| need == id))
    {
        let inherited = match dependent {
            _ if dependent.is_completed() => &[][..],
            _ if dependent.milestone == row.milestone => &unmet,
            _ => &with_siblings,
        };
        draft.replace_needs(dependent, |need| need == id, inherited);
    }
    let mut removed = vec![plan.notes_span(row)];
    for item in plan.deferred.iter().filter(|item| item.row() == Some(id)) {
        draft.replace_lines(item.span.clone(), "");
        removed.push(item.span.clone());
    }
    let committed: HashSet<_> = committed.lines().map(str::trim).collect();
    let lines = removed.into_iter().flat_map(|span| plan.text[span].lines());
    let unsaved = lines.filter(|line| !line.trim().is_empty() && !committed.contains(line.trim()));
    let quoted: String = unsaved.map(|line| format!("  > {}\n", line.trim())).collect();
    // With these, a later import of the same list does not bring the task back.
    let origin = ["from", "import"].map(|key| row.field(key).map(|field| format!(" | {key}: {}", field.value)));
    let origin: String = origin.into_iter().flatten().collect();
    let text = without_fields(&row.text());
    draft.add_to_progress(
        stamp,
        &format!("- {stamp} {KEYWORD} {id} {text} | why: {why}{origin}\n{quoted}"),
    );
    draft.finish()
}

/// The text with `[pending]` in place of a `[cancelled]` that someone typed on this row.
fn with_mark_undone(text: &str, id: RowId) -> String {
    let plan = Plan::parse(text);
    let typed = plan
        .rejected
        .iter()
        .find(|line| line.why.reason == Reason::Cancelled && line.why.id == Some(id));
    let undone = typed.and_then(|line| {
        let (bullet, rest) = text[line.start..].split_once('[')?;
        Some([&text[..line.start], bullet, "[pending]", rest.split_once(']')?.1].concat())
    });
    undone.unwrap_or_else(|| text.to_owned())
}

/// When the row was cancelled, if it was.
pub fn cancelled_at(plan: &Plan<'_>, id: RowId) -> Option<Stamp> {
    plan.progress
        .iter()
        .rfind(|entry| entry.marks(KEYWORD) == Some(id))
        .map(|entry| entry.stamp)
}

/// The `from` and `import` fields of the imported rows that were cancelled.
pub fn cancelled_imports<'a>(plan: &Plan<'a>) -> impl Iterator<Item = (Option<&'a str>, &'a str)> {
    let cancelled = plan.progress.iter().filter(|entry| entry.marks(KEYWORD).is_some());
    cancelled.filter_map(|Entry { text, .. }| {
        let (rest, key) = text.rsplit_once(" | import: ")?;
        Some((rest.rsplit_once(" | from: ").map(|(_, file)| file), key))
    })
}
