//! Takes a row out of its milestone, or the DoD mark off a row.

use super::draft::Draft;
use crate::plan::markdown::Lines;
use crate::plan::{Row, words};

impl<'a> Draft<'_, 'a> {
    /// Takes out the row and its notes, and its milestone's heading if nothing else is under it.
    pub fn remove_row(&mut self, row: &Row<'a>) {
        let plan = self.plan();
        let mut span = words::span(plan.text, row.whole).start..plan.notes_span(row).end;
        if let Some(milestone) = plan.milestone_of(row) {
            let above = Lines::new(&plan.text[milestone.span.start..span.start]);
            if span.end >= milestone.span.end && above.filter(|line| !line.body.is_empty()).count() == 1 {
                span.start = milestone.span.start;
            }
        }
        self.replace_lines(span, "");
    }

    pub fn unmark_dod(&mut self, row: &Row<'a>) {
        let head = head(row);
        let before_mark = words::trim_end(&head[..head.len() - "(DoD)".len()]);
        self.replace(&head[before_mark.len()..], "");
    }
}

/// The row's line up to its fields.
fn head<'a>(row: &Row<'a>) -> &'a str {
    words::trim_end(&row.whole[..words::span(row.whole, row.tail).start])
}
