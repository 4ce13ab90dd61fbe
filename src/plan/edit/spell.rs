//! Writes given words as a row or a note, so that they stay words and read back as they were given.

use std::borrow::Cow;

use snafu::ensure;

use super::{NotOneValueSnafu, Result, one_line};
use crate::base::text;
use crate::base::time::Stamp;
use crate::plan::grammar::{Kind, Reader};
use crate::plan::style::Spelling;
use crate::plan::{Code, Finding, Glob, Plan, code_span, proof, words};

impl Spelling<'_> {
    /// Gives the field this value in its present place, or at the end. An empty value takes the field out.
    pub fn set(&mut self, key: &'static str, value: String) {
        match self.fields.iter().position(|(known, _)| known == key) {
            Some(at) if value.is_empty() => drop(self.fields.remove(at)),
            Some(at) => self.fields[at].1 = value.into(),
            None if value.is_empty() => {}
            None => self.fields.push((key.into(), value.into())),
        }
    }

    /// The row's line, without an ending, if it reads back as this row.
    pub fn checked_line(&self) -> Result<String> {
        let line = self.line();
        // An open quote swallows later fields, and the finding for that says it better.
        let has_open_quote = self
            .fields
            .iter()
            .any(|(key, value)| key == "proof" && proof::flaw(value) == Some(proof::Flaw::Unbalanced));
        let reads_back = Plan::parse(&line)
            .rows
            .first()
            .is_some_and(|read| Spelling::of(read) == *self);
        let has_paths = self.fields.iter().any(|(key, _)| key == "paths");
        let what = if has_paths { "proof or a path" } else { "proof" };
        ensure!(reads_back || has_open_quote, NotOneValueSnafu { what });
        Ok(line)
    }
}

pub fn row_text(given: &str) -> Result<Cow<'static, str>> {
    Ok(without_fields(&code_span::without_open_span(&one_line(given, "text")?)).into())
}

pub fn proof_value(given: &str) -> Result<String> {
    let given = words::trim(given);
    ensure!(text::is_clean(given), NotOneValueSnafu { what: "proof" });
    Ok(proof::protected(given))
}

/// What `lint` would say is wrong with a row that had this proof, wherever it ran.
pub fn proof_fault(proof: &str) -> Option<String> {
    let Ok(value) = proof_value(proof) else {
        return Some("it must be one line".to_owned());
    };
    let text = format!("- [pending] a row ~aa11 | proof: {value}");
    let plan = Plan::parse(&text);
    let findings = plan.health(Stamp::from_unix(0)).findings;
    let mut findings = findings.into_iter().chain(plan.warnings(|_, _| true));
    let is_about_proof = |finding: &Finding| finding.line == 1 && finding.code != Code::RowsWithoutTasks;
    if let Some(Finding { code, .. }) = findings.find(is_about_proof) {
        return Some(format!("{code}: {}", code.fix()));
    }
    let reads_back = plan.rows.first().is_some_and(|row| row.proof == value);
    (!reads_back).then(|| "a part of it would be read as another field or a comment".to_owned())
}

pub fn paths_value(paths: &[Glob]) -> String {
    let protected = |glob: &Glob| code_span::protected(&words::spaced(&glob.to_string())).into_owned();
    paths.iter().map(protected).collect::<Vec<_>>().join(", ")
}

/// Each item once, in the given order.
pub fn list_value<T: Copy + Eq + std::hash::Hash + std::fmt::Display>(items: &[T]) -> String {
    let mut seen = std::collections::HashSet::new();
    let distinct: Vec<_> = items.iter().filter(|item| seen.insert(**item)).collect();
    text::list(&distinct, usize::MAX)
}

/// One note for each line of the given texts that has words. A line's own bullet is not doubled.
pub fn note_lines(notes: &[String]) -> Vec<String> {
    let lines = notes.iter().flat_map(|note| note.lines()).map(words::trim);
    let lines = lines.map(|line| line.strip_prefix("- ").unwrap_or(line));
    let lines = lines.filter_map(|line| one_line(line, "note").ok());
    lines.map(|line| note_line(0, &line)).collect()
}

/// An indented item, with its `\n`, that has no meaning in a plan and opens no fence or comment in Markdown.
pub fn note_line(depth: usize, note: &str) -> String {
    let indent = "  ".repeat(depth + 1);
    let note = without_fields(&words::spaced(&text::clean(note)));
    let line = format!("{indent}- {note}\n");
    let opens_block = ["```", "~~~", "<!--"].iter().any(|mark| note.starts_with(mark));
    let is_rule = note.bytes().all(|byte| matches!(byte, b'-' | b'*' | b' '));
    if !opens_block && !is_rule && matches!(Reader::new(&line).next(), Some((_, Kind::Prose))) {
        line
    } else {
        format!("{indent}- \\{note}\n")
    }
}

/// Text that cannot start a field, because each `|` that might is written `\|`, as Markdown reads it.
pub fn without_fields(text: &str) -> String {
    let mut parts = text.split('|');
    let mut escaped = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let after_key = words::trim_start(part).trim_start_matches(|c: char| c.is_ascii_alphabetic());
        if words::trim_start(after_key).starts_with(':') && !escaped.ends_with('\\') {
            escaped.push('\\');
        }
        escaped.extend(["|", part]);
    }
    escaped
}
