//! A set of changes to one plan's bytes, checked as a whole.

use std::collections::HashMap;
use std::ops::Range;

use snafu::ensure;

use super::{ForeignSnafu, Result, TooLargeSnafu, UnreadableSnafu, WouldBreakSnafu};
use crate::base::time::Stamp;
use crate::plan::grammar::Section;
use crate::plan::{Code, Health, MAX_BYTES, Plan, decode, markdown, words};

struct Change {
    span: Range<usize>,
    with: String,
    /// Whether it must start a line.
    is_lines: bool,
}

pub struct Draft<'p, 'a> {
    plan: &'p Plan<'a>,
    now: Stamp,
    before: Health,
    ending: &'static str,
    /// No two overlap. Insertions at one place keep their order.
    changes: Vec<Change>,
}

impl<'p, 'a> Draft<'p, 'a> {
    /// For an edit that the clock has no bearing on.
    pub fn new(plan: &'p Plan<'a>) -> Result<Self> {
        Self::at(plan, Stamp::from_unix(0))
    }

    pub fn at(plan: &'p Plan<'a>, now: Stamp) -> Result<Self> {
        let before = plan.health(now);
        if let Some(finding) = before.stops_all() {
            return UnreadableSnafu {
                finding: finding.clone(),
            }
            .fail();
        }
        ensure!(plan.rejected.is_empty() || !plan.is_foreign(), ForeignSnafu);
        let ending = markdown::line_ending(plan.text);
        Ok(Self {
            plan,
            now,
            before,
            ending,
            changes: Vec::new(),
        })
    }

    pub fn plan(&self) -> &'p Plan<'a> {
        self.plan
    }

    /// The plan's health before any change.
    pub fn health(&self) -> &Health {
        &self.before
    }

    /// Replaces `part`, a slice of the plan's text.
    pub fn replace(&mut self, part: &str, with: &str) {
        self.changes.push(Change {
            span: words::span(self.plan.text, part),
            with: with.to_owned(),
            is_lines: false,
        });
    }

    /// Replaces whole lines with `lines`, which end in `\n`.
    pub fn replace_lines(&mut self, span: Range<usize>, lines: &str) {
        self.changes.push(Change {
            span,
            with: lines.replace('\n', self.ending),
            is_lines: !lines.is_empty(),
        });
    }

    pub fn insert_lines(&mut self, at: usize, lines: &str) {
        if !lines.is_empty() {
            self.replace_lines(at..at, lines);
        }
    }

    /// Adds lines at the end of a section, making the section in its proper place if there is none.
    pub fn append(&mut self, section: Section, lines: &str) {
        let plan = self.plan;
        if lines.is_empty() {
            return;
        }
        if let Some(part) = plan.part(section) {
            return self.insert_lines(part.span.end, lines);
        }
        let name = section.name();
        match plan.parts.iter().find(|part| part.section > Some(section)) {
            Some(later) => self.insert_lines(later.span.start, &format!("## {name}\n{lines}\n")),
            None => {
                let last = markdown::Lines::new(plan.text).last();
                let gap = if last.is_none_or(|line| line.body.is_empty()) {
                    ""
                } else {
                    "\n"
                };
                self.insert_lines(plan.text.len(), &format!("{gap}## {name}\n{lines}"));
            }
        }
    }

    /// Adds lines with this stamp to Progress, above any that end it with a later one.
    pub fn add_to_progress(&mut self, stamp: Stamp, lines: &str) {
        let plan = self.plan;
        let later = plan.progress.iter().rev().take_while(|entry| entry.stamp > stamp);
        let first_later = later
            .last()
            .and_then(|entry| markdown::Lines::new(plan.text).nth(entry.line - 1));
        match first_later {
            Some(line) => self.insert_lines(words::span(plan.text, line.whole).start, lines),
            None => self.append(Section::Progress, lines),
        }
    }

    pub fn finish(mut self) -> Result<String> {
        self.changes
            .sort_by_key(|change| (change.span.start, change.span.end, change.is_lines));
        let mut text = String::with_capacity(self.plan.text.len() + 256);
        let mut done = 0;
        for Change { span, with, is_lines } in &self.changes {
            text += self.plan.text.get(done..span.start).unwrap_or_default();
            let starts_line =
                markdown::split_bom(&text).1.is_empty() || text.ends_with(&self.ending[self.ending.len() - 1..]);
            text.extend([if *is_lines && !starts_line { self.ending } else { "" }, with]);
            done = span.end.max(done);
        }
        text.push_str(&self.plan.text[done..]);
        ensure!(
            text.len() as u64 <= MAX_BYTES && !decode::has_too_many_lines(text.as_bytes()),
            TooLargeSnafu
        );

        let mut allowed: HashMap<Code, usize> = HashMap::new();
        self.before
            .findings
            .iter()
            .for_each(|finding| *allowed.entry(finding.code).or_default() += 1);
        for finding in Plan::parse(&text).health(self.now).findings {
            let left = allowed.entry(finding.code).or_default();
            ensure!(*left > 0, WouldBreakSnafu { finding });
            *left -= 1;
        }
        Ok(text)
    }
}
