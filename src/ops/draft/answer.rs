//! Reads a model's answer into rows. Its words only ever become the text of a row that was asked for.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::Value;

use super::proposal::{DraftedRow, Proposal};
use crate::base::id::RowId;
use crate::base::{secret, text};
use crate::engine::redact;
use crate::plan::{self, Glob, Plan, edit};

/// In characters, as are the next. Together they keep a row's line within what `lint` allows.
const LONGEST_TEXT: usize = 240;
const LONGEST_COMMAND: usize = 400;
const LONGEST_PATHS: usize = 500;
const LONGEST_NOTE: usize = 900;
const MOST_NOTES: usize = 30;
const MOST_NEEDS: usize = 40;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Answer {
    milestone: String,
    rows: Vec<AnsweredRow>,
    proofs: Vec<AnsweredProof>,
}

#[derive(Deserialize)]
struct AnsweredRow {
    key: String,
    text: String,
    notes: Vec<String>,
    command: String,
    needs: Vec<String>,
    paths: Vec<String>,
}

#[derive(Deserialize)]
struct AnsweredProof {
    row: String,
    command: String,
}

/// One bounded line with no secret in it.
fn safe(words: &str, most: usize) -> String {
    let line = text::clean(words).split_whitespace().collect::<Vec<_>>().join(" ");
    text::bounded(&redact(&line), most)
}

/// New rows, which take their ids from `ids`. Any past the last id are left out.
pub fn milestone(answer: &Value, plan: &Plan<'_>, ids: &[RowId]) -> Proposal {
    let answer = Answer::deserialize(answer).unwrap_or_default();
    let mut answered = answer.rows;
    answered.retain(|row| safe(&row.text, LONGEST_TEXT).contains(char::is_alphanumeric));
    let mut rows = Vec::new();
    let mut keys = HashMap::new();
    for (given, id) in answered.iter().zip(ids) {
        let mut row = with_command(*id, safe(&given.text, LONGEST_TEXT), &given.command);
        let notes = given.notes.iter().flat_map(|note| note.lines());
        let notes = notes.map(|note| safe(note, LONGEST_NOTE));
        row.notes = notes.filter(|note| note.contains(char::is_alphanumeric)).collect();
        row.notes.truncate(MOST_NOTES);
        read_needs(&mut row, &given.needs, &keys, plan);
        read_paths(&mut row, &given.paths);
        keys.insert(given.key.trim(), *id);
        rows.push(row);
    }
    if let Some(last) = rows.last_mut().filter(|_| answered.len() > ids.len()) {
        let more = text::count(answered.len() - ids.len(), "more row");
        last.faults.push(format!("a draft ends here, and {more} came after it"));
    }
    find_shared_commands(&mut rows);
    find_overlaps(&mut rows);
    Proposal {
        milestone: Some(heading(&answer.milestone, &rows, plan)),
        rows,
    }
}

/// A command for each of the `asked` rows. What the answer says of any other row is ignored.
pub fn proofs(answer: &Value, plan: &Plan<'_>, asked: &[RowId]) -> Proposal {
    let answer = Answer::deserialize(answer).unwrap_or_default();
    let mut rows = Vec::new();
    for row in asked.iter().filter_map(|id| plan.row(*id)) {
        let is_for_row = |proof: &&AnsweredProof| proof.row.trim().parse().is_ok_and(|id: RowId| id == row.id);
        let command = answer.proofs.iter().find(is_for_row).map_or("", |proof| &proof.command);
        rows.push(with_command(row.id, row.text().into_owned(), command));
    }
    find_shared_commands(&mut rows);
    Proposal { milestone: None, rows }
}

fn with_command(id: RowId, text: String, given: &str) -> DraftedRow {
    let given = given.trim();
    // `cmd` is the proof's class, which a model that has read the plan may put in front.
    let given = given.strip_prefix("cmd ").unwrap_or(given).trim();
    if given == "chore" {
        let mut row = DraftedRow::new(id, text, None);
        row.chore = true;
        row.mark_weak("it is a chore");
        return row;
    }
    let weakness = if given.is_empty() {
        Some("the engine gave none".to_owned())
    } else if given.chars().count() > LONGEST_COMMAND {
        Some(format!("it is longer than {LONGEST_COMMAND} characters"))
    } else {
        edit::proof_fault(&format!("cmd {given}"))
    };
    let command = match weakness {
        Some(_) => safe(given, LONGEST_COMMAND),
        None => given.to_owned(),
    };
    let mut row = DraftedRow::new(id, text, Some(command).filter(|command| !command.is_empty()));
    if let Some(why) = weakness {
        row.mark_weak(why);
    }
    row
}

/// A row may need only rows above it and rows of the plan, so there can be no cycle.
fn read_needs(row: &mut DraftedRow, given: &[String], earlier: &HashMap<&str, RowId>, plan: &Plan<'_>) {
    for need in given.iter().map(|need| need.trim()).take(MOST_NEEDS) {
        let in_plan = || need.parse().ok().filter(|id| plan.row(*id).is_some());
        match earlier.get(need).copied().or_else(in_plan) {
            Some(id) if row.needs.contains(&id) => {}
            Some(id) => row.needs.push(id),
            None => {
                let fault = format!("its need {:?} is no row above it, and was left out", safe(need, 40));
                row.faults.push(fault);
            }
        }
    }
}

/// With one glob left out the work could be refused for a file that it needs, so all are.
fn read_paths(row: &mut DraftedRow, given: &[String]) {
    let globs = given.iter().flat_map(|list| plan::split_globs(list)).map(str::trim);
    let globs: Vec<_> = globs.filter(|glob| !glob.is_empty()).collect();
    let read = |glob: &&str| {
        let is_inside = !glob.starts_with(['/', '~']) && !glob.split('/').any(|name| name == "..");
        let is_plain =
            !glob.contains(|c: char| c.is_whitespace() || "|`\"<".contains(c)) && secret::find(glob).is_none();
        let is_closed = glob.matches('{').count() == glob.matches('}').count();
        glob.parse::<Glob>().ok().filter(|_| is_inside && is_plain && is_closed)
    };
    let is_short = globs.iter().map(|glob| glob.chars().count() + 4).sum::<usize>() <= LONGEST_PATHS;
    match globs.iter().map(read).collect::<Option<Vec<_>>>().filter(|_| is_short) {
        Some(paths) => row.paths = paths,
        None => (row.faults).push("its paths are not a few globs from the repository's root, and were left out".into()),
    }
}

pub fn find_shared_commands(rows: &mut [DraftedRow]) {
    let mut seen = HashSet::new();
    for row in rows {
        if row.proof().is_some_and(|proof| !seen.insert(proof)) {
            row.mark_weak("an earlier row has the same one, so it would pass before this row's work");
        }
    }
}

/// Overlapping paths are a fault between rows that could otherwise run side by side. The last row waits for all.
fn find_overlaps(rows: &mut [DraftedRow]) {
    let mut waits_for: HashMap<RowId, HashSet<RowId>> = HashMap::new();
    for at in 0..rows.len().saturating_sub(1) {
        let row = &rows[at];
        let mut earlier: HashSet<_> = row.needs.iter().copied().collect();
        earlier.extend(row.needs.iter().filter_map(|need| waits_for.get(need)).flatten());
        let overlaps = |other: &&DraftedRow| {
            let mut globs = row.paths.iter();
            !earlier.contains(&other.row) && globs.any(|glob| other.paths.iter().any(|theirs| glob.overlaps(theirs)))
        };
        let other = rows[..at].iter().find(overlaps);
        let fault = other.map(|other| format!("its paths overlap those of {:?}, which it does not need", other.text));
        waits_for.insert(row.row, earlier);
        rows[at].faults.extend(fault);
    }
}

/// `M3 - its outcome`, with the first number that no milestone has.
fn heading(given: &str, rows: &[DraftedRow], plan: &Plan<'_>) -> String {
    let number_of = |heading: &str| {
        let label = heading.split([' ', ':']).next()?;
        label.strip_prefix('M')?.parse::<u32>().ok()
    };
    let numbers = plan.milestones().iter().filter_map(|each| number_of(&each.heading()));
    let number = numbers.max().unwrap_or_default().saturating_add(1);
    let given = safe(given, 120);
    let outcome = match given.split_once(' ').filter(|_| number_of(&given).is_some()) {
        Some((_, outcome)) => outcome.trim_start_matches(['-', ' ']),
        None => &given,
    };
    let outcome = Some(outcome).filter(|outcome| outcome.contains(char::is_alphanumeric));
    let outcome = outcome.or(rows.last().map(|row| row.text.as_str()));
    format!("M{number} - {}", outcome.unwrap_or_default())
}
