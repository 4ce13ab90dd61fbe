//! The one spelling of each line that has a meaning: what ROW-STYLE compares with, and `lint --fix` writes.

use std::borrow::Cow;

use super::grammar::{Kind, Reader, Setting};
use super::markdown::{self, Line};
use super::progress::{Entry, Meaning};
use super::row::Field;
use super::{Mode, Row, State, proof, words};
use crate::base::id::RowId;

/// A row's parts in their one spelling.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spelling<'a> {
    pub state: State,
    pub text: Cow<'a, str>,
    pub id: RowId,
    pub is_dod: bool,
    pub fields: Vec<(Cow<'a, str>, Cow<'a, str>)>,
    pub comment: &'a str,
}

impl<'a> Spelling<'a> {
    pub fn of(row: &Row<'a>) -> Self {
        let fields = row
            .fields()
            .map(|field| (lowercase(field.key.into()), value(field)))
            .collect();
        Self {
            state: row.state,
            text: row.text(),
            id: row.id,
            is_dod: row.is_dod,
            fields,
            comment: row.comment(),
        }
    }

    /// Without a line ending.
    pub fn line(&self) -> String {
        let mut line = String::with_capacity(160);
        line.extend(["- [", self.state.as_str(), "] ", &self.text, " ~", self.id.bare()]);
        line.extend(self.is_dod.then_some(" (DoD)"));
        for (key, value) in &self.fields {
            line.extend([" | ", key, if value.is_empty() { ":" } else { ": " }, value]);
        }
        line.extend([if self.comment.is_empty() { "" } else { " " }, self.comment]);
        line
    }
}

fn lowercase(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.bytes().any(|byte| byte.is_ascii_uppercase()) {
        text.to_ascii_lowercase().into()
    } else {
        text
    }
}

fn value(field: Field<'_>) -> Cow<'_, str> {
    match field {
        _ if field.is("proof") => proof::spelled(field.value),
        _ if field.is("needs") => lowercase(words::spaced(field.value)),
        _ => words::spaced(field.value),
    }
}

/// The line as it should be, if that differs.
pub fn mended(line: &Line<'_>, kind: &Kind<'_>) -> Option<String> {
    let proper = match kind {
        Kind::Row(row) => Spelling::of(row).line(),
        Kind::Heading(Some(section), title) => format!("## {}{}", section.name(), &title[section.name().len()..]),
        Kind::Milestone(title) => format!("### {}", words::spaced(title)),
        Kind::Tools(tools) => format!("- tools: {}", words::spaced(tools)),
        Kind::Setting(key, value) => {
            let mode = Mode::named(value).filter(|_| *key == Setting::Mode);
            format!(
                "- {}: {}",
                key.name(),
                words::spaced(mode.map_or(value, |mode| mode.as_str()))
            )
        }
        // Without its indent, a checkbox would be shaped like a row.
        Kind::Item(item) if !item.starts_with('[') => format!("- {item}"),
        Kind::Entry(entry) => entry_line(entry),
        _ => return None,
    };
    (proper.trim_end() != line.text).then(|| proper.trim_end().to_owned())
}

/// The free text keeps its inner spaces, since it may quote a command.
fn entry_line(
    Entry {
        stamp, meaning, text, ..
    }: &Entry<'_>,
) -> String {
    match meaning {
        Meaning::Receipt(id) | Meaning::BrokenReceipt(id) => format!("- {stamp} {id} PROOF {text}"),
        Meaning::Spike(id) => format!("- {stamp} SPIKE {id} {}", words::first(text).1),
        Meaning::Decision(Some(id)) => format!("- {stamp} DECISION {id} {}", words::first(text).1),
        Meaning::Decision(None) => format!("- {stamp} DECISION {text}"),
        Meaning::Lesson => format!("- {stamp} LESSON {text}"),
        Meaning::Remark => format!("- {stamp} {text}"),
    }
}

/// The plan with every ROW-WRAPPED finding and ROW-STYLE warning mended, and how many lines that changed.
pub fn mend(text: &str) -> (String, usize) {
    let (joined, mut count) = join_wrapped_rows(text);
    let mut fixed = markdown::split_bom(&joined).0.to_owned();
    for (line, kind) in Reader::new(&joined) {
        let mended = mended(&line, &kind);
        count += usize::from(mended.is_some());
        fixed.extend([mended.as_deref().unwrap_or(line.text), &line.whole[line.text.len()..]]);
    }
    (fixed, count)
}

/// Joins to each row the lines that it wraps onto, up to the last that has a field. Also counts those lines.
fn join_wrapped_rows(text: &str) -> (String, usize) {
    let mut joined = String::new();
    let mut copied = 0;
    let mut count = 0;
    // From the end of one line's words to the start of the next line's.
    let mut breaks = Vec::new();
    let mut end_of_words = 0;
    for (line, kind) in Reader::new(text) {
        let body = words::span(text, line.body);
        match kind {
            Kind::Wrap { .. } => breaks.push(end_of_words..body.start),
            _ => breaks.clear(),
        }
        if matches!(kind, Kind::Wrap { has_field: true }) {
            count += breaks.len();
            for gap in breaks.drain(..) {
                joined.extend([&text[copied..gap.start], " "]);
                copied = gap.end;
            }
        }
        end_of_words = body.end;
    }
    (joined + &text[copied..], count)
}
