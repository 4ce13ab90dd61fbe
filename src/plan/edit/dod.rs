//! Keeps one DoD row in each milestone of several rows, as rows come and go.

use std::collections::HashSet;

use super::draft::Draft;
use crate::base::id::RowId;
use crate::plan::markdown::Lines;
use crate::plan::{Plan, Row, words};

/// Which of these rows can wait for all the others: the last open one that none of them depends on.
/// Failing that, it is the last open one, or the last of all.
pub fn fittest<'p, 'a>(plan: &Plan<'a>, rows: &[&'p Row<'a>]) -> Option<&'p Row<'a>> {
    let needed: HashSet<_> = plan.reached_from(rows.iter().flat_map(|row| row.needs())).collect();
    rows.iter()
        .copied()
        .max_by_key(|row| (!row.is_completed(), !needed.contains(&row.id)))
}

impl<'a> Draft<'_, 'a> {
    /// Takes out the row and its notes, and its milestone's heading if nothing else is under it.
    ///
    /// If it was the DoD row, this returns the row that now stands for the milestone, marked if it has siblings.
    pub fn remove_row(&mut self, row: &Row<'a>) -> Option<RowId> {
        let plan = self.plan();
        let mut span = words::span(plan.text, row.whole).start..plan.notes_span(row).end;
        let Some(milestone) = plan.milestone_of(row) else {
            self.replace_lines(span, "");
            return None;
        };
        let above = Lines::new(&plan.text[milestone.span.start..span.start]);
        if span.end >= milestone.span.end && above.filter(|line| !line.body.is_empty()).count() == 1 {
            span.start = milestone.span.start;
        }
        self.replace_lines(span, "");

        let staying: Vec<_> = plan
            .rows_of(milestone)
            .iter()
            .filter(|other| other.line != row.line)
            .collect();
        if !row.is_dod || staying.iter().any(|other| other.is_dod) {
            return None;
        }
        let heir = fittest(plan, &staying)?;
        if staying.len() > 1 {
            self.mark_dod(heir);
        }
        Some(heir.id)
    }

    pub fn mark_dod(&mut self, row: &Row<'a>) {
        let head = head(row);
        self.replace(&head[head.len()..], " (DoD)");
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
