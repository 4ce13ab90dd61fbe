//! Where in a draft a row goes, and changes inside one.

use std::collections::HashSet;

use super::draft::Draft;
use crate::base::id::RowId;
use crate::base::text;
use crate::plan::grammar::Section;
use crate::plan::markdown::Lines;
use crate::plan::{Milestone, Row, State, row, words};

impl<'a> Draft<'_, 'a> {
    pub fn set_state(&mut self, row: &Row<'a>, state: State) {
        if row.state != state {
            self.replace(row.mark, state.as_str());
        }
    }

    /// Takes ids out of `needs`, and the field with the last of them.
    pub fn drop_needs(&mut self, row: &Row<'a>, is_dropped: impl Fn(RowId) -> bool) {
        self.replace_needs(row, is_dropped, &[]);
    }

    /// [`Draft::drop_needs`], and adds those of `added` that the row does not need yet.
    pub fn replace_needs(&mut self, row: &Row<'a>, is_dropped: impl Fn(RowId) -> bool, added: &[RowId]) {
        let Some(field) = row.field("needs") else { return };
        let mut kept: Vec<_> = row::list_words(field.value)
            .filter(|word| !words::id(word).is_some_and(&is_dropped))
            .map(str::to_owned)
            .collect();
        let present: HashSet<_> = row.needs().chain([row.id]).collect();
        kept.extend(added.iter().filter(|id| !present.contains(id)).map(RowId::to_string));
        if !kept.is_empty() {
            return self.replace(field.value, &kept.join(", "));
        }
        let span = words::span(row.whole, field.whole);
        self.replace(
            &row.whole[words::trim_end(&row.whole[..span.start]).len()..span.end],
            "",
        );
    }

    pub fn add_needs(&mut self, row: &Row<'a>, ids: &[RowId]) {
        let (part, start) = row.field("needs").map_or((row.tail, " | needs: "), |field| {
            (field.whole, if field.value.is_empty() { " " } else { ", " })
        });
        self.replace(&part[part.len()..], &format!("{start}{}", text::list(ids, usize::MAX)));
    }

    /// Adds lines after the milestone's last row and its notes, or above that row if it is the DoD row.
    pub fn add_to_milestone(&mut self, milestone: &Milestone<'a>, lines: &str, is_above_dod: bool) {
        let plan = self.plan();
        let at = match plan.rows_of(milestone).last() {
            None => milestone.span.end,
            Some(last) if last.is_dod && is_above_dod => words::span(plan.text, last.whole).start,
            Some(last) => plan.notes_span(last).end,
        };
        self.insert_lines(at, lines);
    }

    /// Adds `loose` lines above the first milestone, and `milestones` below the last.
    pub fn add_to_tasks(&mut self, loose: &str, milestones: &str) {
        let plan = self.plan();
        let Some(part) = plan.part(Section::Tasks) else {
            return self.append(Section::Tasks, &[loose, milestones].concat());
        };
        let first = plan
            .milestones
            .iter()
            .find(|milestone| milestone.span.start > part.span.start);
        let above = &plan.text[part.span.start..first.map_or(part.span.end, |first| first.span.start)];
        let last = Lines::new(above).filter(|line| !line.body.is_empty()).last();
        self.insert_lines(
            last.map_or(part.span.end, |line| words::span(plan.text, line.whole).end),
            loose,
        );
        self.insert_lines(part.span.end, milestones);
    }
}
