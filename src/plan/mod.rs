//! PLAN.md: read it, judge it, edit it, merge it. Everything here is pure, and takes linear time.
//!
//! A [`Plan`] borrows from its text and never rewrites it, so an edit replaces its own bytes only.

mod brief;
pub mod code_span;
mod decode;
mod doubt;
pub mod edit;
mod finding;
mod first;
mod glob;
mod glob_index;
mod grammar;
mod health;
#[cfg(any(test, fuzzing))]
pub mod laws;
mod markdown;
mod merge;
mod needs;
mod notes;
mod parse;
mod progress;
mod proof;
mod row;
mod style;
#[cfg(test)]
pub mod tests;
mod warnings;
pub mod words;

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

pub use brief::{Brief, Mode};
pub use decode::{Error as DecodeError, MAX_BYTES, decode};
pub use doubt::Doubt;
pub use finding::{Code, Finding, Severity};
pub use glob::{Glob, list as list_globs, split as split_globs};
pub use glob_index::GlobIndex;
pub use grammar::Section;
pub use health::Health;
pub use merge::merge;
pub use progress::Entry;
use progress::Meaning;
pub use proof::{Class as ProofClass, Proof, parse as parse_proof, unquoted_operator};
pub use row::{Row, State};
pub use style::mend;
pub use warnings::{LONGEST_LINE, Wanted};
pub use words::ids as mentions;

use crate::base::id::RowId;
use crate::base::text;

/// A first plan, with no row, for a project whose folder has this name.
pub fn empty(name: &str) -> String {
    let name = slug(name).unwrap_or_else(|| "my-project".to_owned());
    format!(
        "# Plan\n\n## Brief\n- Project: {name}\n- Mode: ship\n\n## Tasks\n\n## Deferred\n\n## Contradictions\n\n## Progress\n"
    )
}

/// The text's lines without their endings, as findings number them from 1.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    markdown::Lines::new(text).map(|line| line.text)
}

/// Lowercase words joined by `-`, short enough for a file's name; `None` if there are no words.
pub fn slug(text: &str) -> Option<String> {
    let lower = text.to_lowercase();
    let words: Vec<_> = lower
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let slug: String = words.join("-").chars().take(56).collect();
    (!slug.is_empty()).then(|| slug.trim_end_matches('-').to_owned())
}

#[derive(Debug, Default)]
pub struct Plan<'a> {
    text: &'a str,
    brief: Brief<'a>,
    parts: Vec<Part>,
    milestones: Vec<Milestone<'a>>,
    rows: Vec<Row<'a>>,
    by_id: HashMap<RowId, usize>,
    /// Each row that repeats an id, and the first row that has it.
    duplicates: Vec<(usize, usize)>,
    rejected: Vec<Rejected>,
    wraps: Vec<Wrap>,
    deferred: Vec<Item<'a>>,
    contradictions: Vec<Item<'a>>,
    progress: Vec<Entry<'a>>,
    /// Places in `progress`, sorted by row.
    receipts: Vec<(RowId, usize)>,
    conflict_markers: Vec<usize>,
    unclosed: Option<usize>,
}

/// From a `#` or `##` heading to the end of the last line under it that is not blank.
#[derive(Debug)]
struct Part {
    section: Option<Section>,
    span: Range<usize>,
}

#[derive(Debug)]
struct Rejected {
    line: usize,
    /// Where the line starts in the text.
    start: usize,
    why: row::Rejection,
    milestone: Option<usize>,
}

/// An unbulleted line straight below a row.
#[derive(Debug)]
struct Wrap {
    line: usize,
    /// The row's place in `rows`.
    row: usize,
    has_field: bool,
}

/// A `###` heading under Tasks.
#[derive(Debug)]
pub struct Milestone<'a> {
    pub line: usize,
    /// As it is written, without the `###`.
    pub title: &'a str,
    tools: Option<&'a str>,
    rows: Range<usize>,
    /// How many of its rows are not completed.
    open: usize,
    span: Range<usize>,
}

impl<'a> Milestone<'a> {
    /// Without the `###`: `M1 - search works offline`.
    pub fn heading(&self) -> Cow<'a, str> {
        words::spaced(self.title)
    }

    /// The heading without its label: `search works offline`.
    pub fn outcome(&self) -> Cow<'a, str> {
        words::spaced(split_label(self.title).map_or(self.title, |(_, outcome)| outcome))
    }

    /// What follows `- tools:`.
    pub fn tools(&self) -> Option<Cow<'a, str>> {
        self.tools.filter(|tools| !tools.is_empty()).map(words::spaced)
    }
}

/// The label and the outcome of `M1 - search works offline`.
fn split_label(title: &str) -> Option<(&str, &str)> {
    let is_dash = |c| matches!(c, '-' | '–' | '—' | ':');
    let (word, rest) = words::first(title);
    let label = word.trim_end_matches(':');
    let (dash, after_dash) = words::first(rest);
    let outcome = if label == word {
        dash.chars().all(is_dash).then_some(after_dash)?
    } else {
        rest
    };
    (label.contains(|c: char| c.is_ascii_digit()) && !outcome.is_empty()).then_some((label, outcome))
}

/// An item under Deferred or Contradictions.
#[derive(Debug)]
pub struct Item<'a> {
    pub line: usize,
    /// From after the bullet to the end of its last line.
    text: &'a str,
    span: Range<usize>,
}

impl<'a> Item<'a> {
    pub fn text(&self) -> Cow<'a, str> {
        words::spaced(self.text)
    }

    fn is_open(&self) -> bool {
        let first = self.text.split(|c: char| !c.is_alphabetic()).next();
        first != Some("RESOLVED") && !self.text.trim_end_matches('.').eq_ignore_ascii_case("none")
    }

    /// The row whose id starts the item.
    fn row(&self) -> Option<RowId> {
        words::id(words::first(self.text).0)
    }

    fn wake(&self) -> Option<&'a str> {
        words::last_field(self.text, "wake").filter(|wake| !wake.is_empty())
    }
}

impl<'a> Plan<'a> {
    /// The whole text that was parsed.
    pub fn text(&self) -> &'a str {
        self.text
    }

    pub fn brief(&self) -> &Brief<'a> {
        &self.brief
    }

    /// In plan order, wherever they stand.
    pub fn rows(&self) -> &[Row<'a>] {
        &self.rows
    }

    pub fn row(&self, id: RowId) -> Option<&Row<'a>> {
        self.rows.get(*self.by_id.get(&id)?)
    }

    pub fn milestones(&self) -> &[Milestone<'a>] {
        &self.milestones
    }

    pub fn milestone_of(&self, row: &Row<'_>) -> Option<&Milestone<'a>> {
        self.milestones.get(row.milestone? as usize)
    }

    pub fn rows_of(&self, milestone: &Milestone<'_>) -> &[Row<'a>] {
        self.rows.get(milestone.rows.clone()).unwrap_or_default()
    }

    pub fn dod_of(&self, milestone: &Milestone<'_>) -> Option<&Row<'a>> {
        self.rows_of(milestone).iter().find(|row| row.is_dod)
    }

    /// The file that an imported row came from, safe to print.
    pub fn source_of(&self, row: &Row<'_>) -> Option<String> {
        let source = code_span::unwrapped(row.field("from")?.value);
        Some(text::clean(source).into_owned()).filter(|source| !source.is_empty())
    }

    /// Whether this is someone else's document: it has words, but no row, receipt or Brief of ours.
    pub fn is_foreign(&self) -> bool {
        let is_ours = !self.rows.is_empty()
            || !self.receipts.is_empty()
            || self.rejected.iter().any(|line| line.why.reason != row::Reason::NoProof)
            || self.part(Section::Tasks).is_some() && self.part(Section::Brief).is_some()
            || self.unclosed.is_some() && self.text.contains("| proof:")
            || self.text.contains(edit::POINTER);
        !is_ours && !words::trim(self.text).is_empty()
    }

    /// A row's well-formed receipts, in plan order.
    pub fn receipts(&self, id: RowId) -> impl Iterator<Item = &Entry<'a>> {
        let first = self.receipts.partition_point(|(row, _)| *row < id);
        self.receipts[first..]
            .iter()
            .take_while(move |(row, _)| *row == id)
            .map(|(_, at)| &self.progress[*at])
    }

    /// What wakes each row whose id starts a Deferred item.
    pub fn wakes(&self) -> HashMap<RowId, Cow<'a, str>> {
        self.deferred
            .iter()
            .filter_map(|item| Some((item.row()?, words::spaced(item.wake()?))))
            .collect()
    }

    /// The stamped lines under Progress, in plan order.
    pub fn progress(&self) -> &[Entry<'a>] {
        &self.progress
    }

    /// The open ones: an item that starts with `RESOLVED` is history.
    pub fn contradictions(&self) -> &[Item<'a>] {
        &self.contradictions
    }

    /// What the newest LESSON says, without its keyword.
    pub fn newest_lesson(&self) -> Option<Cow<'a, str>> {
        self.newest(|meaning| meaning == Meaning::Lesson)
    }

    /// What the newest DECISION says, without its keyword.
    pub fn newest_decision(&self) -> Option<Cow<'a, str>> {
        self.newest(|meaning| matches!(meaning, Meaning::Decision(_)))
    }

    fn newest(&self, is_wanted: impl Fn(Meaning) -> bool) -> Option<Cow<'a, str>> {
        let wanted = self.progress.iter().filter(|entry| is_wanted(entry.meaning));
        wanted
            .max_by_key(|entry| entry.stamp)
            .map(|entry| words::spaced(entry.text))
    }

    /// The last section of this name.
    fn part(&self, section: Section) -> Option<&Part> {
        self.parts.iter().rfind(|part| part.section == Some(section))
    }
}
