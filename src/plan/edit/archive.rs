//! Moves finished milestones, with their receipts, out of the plan.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use snafu::OptionExt;

use super::draft::Draft;
use super::{NoMilestoneSnafu, Result, UnfinishedSnafu, find_milestone, headings};
use crate::base::id::RowId;
use crate::base::text;
use crate::plan::grammar::{Kind, Reader};
use crate::plan::progress::Meaning;
use crate::plan::{Milestone, Plan, markdown, slug, words};

/// Where pages go, beside the plan.
pub const FOLDER: &str = "docs/plan-archive";

/// What starts the item that stands for an archived milestone.
pub const POINTER: &str = "Archived milestone:";

#[derive(Debug, Default)]
pub struct Archive {
    pub text: String,
    pub pages: Vec<Page>,
    /// Why each milestone that only looks finished was left.
    pub kept: Vec<String>,
}

/// One archived milestone. Its text reads as a plan.
#[derive(Debug)]
pub struct Page {
    pub heading: String,
    /// From the plan's folder.
    pub path: String,
    pub text: String,
    pub rows: Vec<RowId>,
}

/// Archives the named milestone, or every finished one. `is_free(path, text)` says whether a page may go there.
pub fn archive(text: &str, name: Option<&str>, is_free: impl Fn(&str, &str) -> bool) -> Result<Archive> {
    let plan = Plan::parse(text);
    let mut draft = Draft::new(&plan)?;
    let (chosen, kept) = choose(&plan, &draft, name)?;
    let page_of: HashMap<RowId, usize> = chosen
        .iter()
        .enumerate()
        .flat_map(|(at, each)| plan.rows_of(each).iter().map(move |row| (row.id, at)))
        .collect();

    let (mut tasks, mut receipts) = (vec![String::new(); chosen.len()], vec![String::new(); chosen.len()]);
    let (mut blanks, mut receipt_of): (Option<Range<usize>>, Option<usize>) = (None, None);
    for (line, kind) in Reader::new(text) {
        let span = words::span(text, line.whole);
        receipt_of = match kind {
            Kind::Blank => {
                blanks = Some(blanks.map_or(span.start, |blanks| blanks.start)..span.end);
                continue;
            }
            Kind::Entry(entry) if matches!(entry.meaning, Meaning::Receipt(_)) => {
                entry.row().and_then(|id| page_of.get(&id).copied())
            }
            Kind::Continuation => receipt_of,
            _ => None,
        };
        let at = chosen.partition_point(|milestone| milestone.span.end <= span.start);
        let is_inside = chosen
            .get(at)
            .is_some_and(|milestone| milestone.span.start <= span.start);
        let is_pointer = !line.is_hidden && line.item().is_some_and(|item| item.starts_with(POINTER));
        let blanks = blanks.take();
        let page = match receipt_of {
            Some(at) => &mut receipts[at],
            None if is_inside && !is_pointer => &mut tasks[at],
            None => continue,
        };
        // The blank lines above a line go with it, but for those that set off a receipt.
        let blanks = blanks.filter(|_| !matches!(kind, Kind::Entry(_)));
        page.extend([
            if blanks.is_some() && !page.is_empty() { "\n" } else { "" },
            line.text,
            "\n",
        ]);
        draft.replace_lines(blanks.map_or(span.start, |blanks| blanks.start)..span.end, "");
    }
    for row in plan.rows.iter().filter(|row| !page_of.contains_key(&row.id)) {
        if row.needs().any(|id| page_of.contains_key(&id)) {
            draft.drop_needs(row, |id| page_of.contains_key(&id));
        }
    }

    let (mut pages, mut pointers, mut tried) = (Vec::new(), String::new(), HashMap::<String, usize>::new());
    let mut paths = HashSet::new();
    for ((milestone, tasks), receipts) in chosen.iter().zip(tasks).zip(receipts) {
        let heading = milestone.heading().into_owned();
        let page = format!("# Archived milestone\n\n## Tasks\n{tasks}\n## Progress\n{receipts}");
        let page = page.replace('\n', markdown::line_ending(text));
        let slug = slug(&heading).unwrap_or_else(|| "milestone".to_owned());
        let tried = tried.entry(slug.clone()).or_default();
        let (name, path) = loop {
            *tried += 1;
            let name = if *tried == 1 {
                slug.clone()
            } else {
                format!("{slug}-{tried}")
            };
            let path = format!("{FOLDER}/{name}.md");
            if is_free(&path, &page) && paths.insert(path.clone()) {
                break (name, path);
            }
        };
        pointers += &format!("- {POINTER} [{name}]({path})\n");
        pages.push(Page {
            heading,
            path,
            text: page,
            rows: plan.rows_of(milestone).iter().map(|row| row.id).collect(),
        });
    }
    draft.add_to_tasks(&pointers, "");
    Ok(Archive {
        text: draft.finish()?,
        pages,
        kept,
    })
}

/// The milestones to move, and why others that look finished stay. Archiving never hides a finding or a doubt.
fn choose<'p, 'a>(
    plan: &'p Plan<'a>,
    draft: &Draft<'_, '_>,
    name: Option<&str>,
) -> Result<(Vec<&'p Milestone<'a>>, Vec<String>)> {
    let doubted: HashSet<_> = plan
        .contradictions
        .iter()
        .flat_map(|item| words::ids(item.text))
        .collect();
    let rejected: HashMap<_, _> = plan
        .rejected
        .iter()
        .filter_map(|line| Some((line.milestone?, line.line)))
        .collect();
    let obstacle = |at: usize| {
        let (milestone, rows) = (&plan.milestones[at], plan.rows_of(&plan.milestones[at]));
        let why = match milestone.open {
            0 if rows.is_empty() => Some("it has no rows".to_owned()),
            0 => rows
                .iter()
                .find_map(|row| draft.health().stops(row).map(ToString::to_string)),
            open => Some(format!("it has {}", text::count(open, "open row"))),
        };
        let doubt = || rows.iter().find(|row| doubted.contains(&row.id));
        let why = why
            .or_else(|| {
                rejected
                    .get(&at)
                    .map(|line| format!("line {line} does not read as a row"))
            })
            .or_else(|| doubt().map(|row| format!("an open contradiction names {}", row.id)))?;
        Some(
            UnfinishedSnafu {
                heading: milestone.heading(),
                why,
            }
            .build(),
        )
    };
    let (mut chosen, mut kept) = (Vec::new(), Vec::new());
    let named = |name| {
        find_milestone(plan, name)?.with_context(|| NoMilestoneSnafu {
            name,
            known: headings(plan),
        })
    };
    let named = name.map(named).transpose()?;
    for (at, milestone) in plan.milestones.iter().enumerate() {
        match named {
            Some(named) if named.line == milestone.line => chosen.push(obstacle(at).map_or(Ok(milestone), Err)?),
            None if milestone.open == 0 && !milestone.rows.is_empty() => match obstacle(at) {
                Some(why) => kept.push(why.to_string()),
                None => chosen.push(milestone),
            },
            _ => {}
        }
    }
    Ok((chosen, kept))
}
