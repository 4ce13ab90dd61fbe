//! A row's notes: the indented lines below it.

use std::ops::Range;

use super::markdown::Lines;
use super::{Plan, Row, words};
use crate::base::text;

impl Plan<'_> {
    /// The row's notes, with their bullets and without their common indent. `\n` is their only control character.
    pub fn notes(&self, row: &Row<'_>) -> String {
        let lines: Vec<_> = Lines::new(&self.text[self.notes_span(row)])
            .skip_while(|line| line.body.is_empty())
            .collect();
        let written = lines.iter().filter(|line| !line.body.is_empty());
        let margin = written.map(|line| line.indent()).min().unwrap_or_default();
        let lines = lines.iter().map(|line| match line.body {
            "" => String::new(),
            body => " ".repeat(line.indent() - margin) + &text::clean(body),
        });
        lines.collect::<Vec<_>>().join("\n")
    }

    /// From the end of the row's line to the end of its last note. A fence that opens in a note is a note throughout.
    pub(super) fn notes_span(&self, row: &Row<'_>) -> Range<usize> {
        let start = words::span(self.text, row.whole).end;
        let next_row = self.rows.get(self.rows.partition_point(|other| other.line <= row.line));
        let limit = next_row.map_or(self.text.len(), |next| words::span(self.text, next.whole).start);
        let next_rejected = self
            .rejected
            .get(self.rejected.partition_point(|other| other.line <= row.line));
        let limit = next_rejected.map_or(limit, |next| next.start.min(limit));
        let mut lines = Lines::new(&self.text[start..limit]);
        let mut end = start;
        loop {
            let is_in_fence = lines.unclosed().is_some();
            let Some(line) = lines.next() else { break };
            if line.body.is_empty() {
                continue;
            }
            let is_heading = line.indent() < 4 && line.heading().is_some_and(|(level, _)| level <= 3);
            if !is_in_fence && (line.indent() == 0 || is_heading) {
                break;
            }
            end = words::span(self.text, line.whole).end;
        }
        start..end
    }
}
