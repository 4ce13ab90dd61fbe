//! Reads a Markdown list: plain checkboxes, numbered steps, or the shape that a planning tool writes.

mod headings;
mod links;
mod scan;

use std::collections::{HashMap, HashSet};

use scan::{Found, Scan, Section, Shape};

use super::list::{Format, List, Order, Task, key_of};
use super::outline::{Line, Outline};
use crate::base::text;
use crate::plan::{self, ProofClass, code_span, edit, words};

/// A longer proof, or list of paths, would make the row's line too long to read.
const LONGEST_FIELD: usize = 400;

/// `None` if it has no tasks.
pub fn read(outline: &Outline, file: &str) -> Option<List> {
    let (mut scan, shape) = find_tasks(&outline.lines, file)?;
    let mut warnings = Vec::new();
    if let Some(line) = outline.hidden_checkboxes.first() {
        let lines = text::count(outline.hidden_checkboxes.len(), "checkbox line");
        warnings.push(format!("left out {lines} inside code or a comment, from line {line}"));
    }
    let format = format_of(&scan, shape);
    let titled = scan.title.and_then(|title| headings::feature_in(&title.text));
    links::link_numbered_parts(&mut scan);
    give_keys(&mut scan, titled.as_deref());
    warnings.extend(leave_out_sections(&mut scan, format, shape));
    for at in 0..scan.found.len() {
        let is_in_optional = (scan.found[at].task.parent).is_some_and(|parent| scan.found[parent].task.is_optional);
        let found = &mut scan.found[at];
        read_marks(found, is_in_optional);
        warnings.extend(take_fields(&mut found.task));
    }
    warnings.extend(links::link_stated(&mut scan));
    let headings = give_headings(&mut scan, format);
    let order = match format {
        Format::Checkboxes if headings.iter().filter(|title| headings::is_phase(title)).count() > 1 => Order::Phases,
        Format::Checkboxes => Order::None,
        _ => Order::Listed,
    };
    // spec-kit, Kiro and OpenSpec keep each feature's `tasks.md` in a folder that has its name.
    let folder = file.strip_suffix("/tasks.md").and_then(|path| path.rsplit('/').next());
    Some(List {
        format,
        order,
        feature: titled.or(folder.map(str::to_owned)),
        headings,
        tasks: scan.found.into_iter().map(|found| found.task).collect(),
        warnings,
    })
}

/// Checkboxes come first, unless all of them only say how to check some numbered steps.
fn find_tasks<'a>(lines: &'a [Line], file: &'a str) -> Option<(Scan<'a>, Shape)> {
    let scan = |shape| (Scan::of(lines, shape, file), shape);
    let has_work = |(scan, _): &(Scan<'_>, Shape)| {
        let is_work = |found: &Found| found.is_heading || !is_checklist(&scan.sections[found.task.section]);
        scan.found.iter().any(is_work)
    };
    let shapes = [
        Shape::Checkbox,
        Shape::StepHeading,
        Shape::NumberedHeading,
        Shape::NumberedItem,
    ];
    let found = shapes.into_iter().map(scan).find(has_work);
    found.or_else(|| Some(scan(Shape::Checkbox)).filter(|(scan, _)| !scan.found.is_empty()))
}

fn is_checklist(section: &Section<'_>) -> bool {
    (section.headings.iter()).any(|heading| headings::is_checklist(&heading.text))
}

fn has_sure_label(found: &Found) -> bool {
    let label = found.label.as_deref();
    found.is_heading || label.is_some_and(|label| scan::is_sure_label(&found.task.text, label))
}

/// By the labels of most of the outermost tasks.
fn format_of(scan: &Scan<'_>, shape: Shape) -> Format {
    if shape != Shape::Checkbox {
        return Format::Steps;
    }
    if scan.found.iter().any(|found| found.is_heading) {
        return Format::Superpowers;
    }
    let counts = |found: &&Found| {
        found.task.parent.is_none() && (has_sure_label(found) || !is_checklist(&scan.sections[found.task.section]))
    };
    let outermost: Vec<_> = scan.found.iter().filter(counts).collect();
    let labelled = outermost.iter().filter(|found| has_sure_label(found));
    let labels: Vec<_> = labelled.filter_map(|found| found.label.as_deref()).collect();
    if labels.len() * 2 <= outermost.len() {
        Format::Checkboxes
    } else if labels.iter().any(|label| label.starts_with('T')) {
        Format::SpecKit
    } else if labels.iter().all(|label| label.contains('.')) {
        Format::Openspec
    } else {
        Format::Kiro
    }
}

/// A task's key follows from the list's title, its heading, its parent and its words, not from its box or its place.
fn give_keys(scan: &mut Scan<'_>, feature: Option<&str>) {
    let mut heading_keys = HashMap::new();
    let feature_key = feature.map(|feature| key_of(&[feature]));
    let mut seen = HashMap::<String, usize>::new();
    for at in 0..scan.found.len() {
        let Found { task, key_words, .. } = &scan.found[at];
        let above = match (task.parent, scan.sections[task.section].key_heading) {
            (Some(parent), _) => scan.found[parent].task.untitled_key.as_str(),
            (None, Some(heading)) => heading_keys
                .entry(heading.as_ptr())
                .or_insert_with(|| key_of(&[&words::spaced(heading)])),
            (None, None) => "",
        };
        let mut key = key_of(&[above, &words::spaced(key_words)]);
        let twins = seen.entry(key.clone()).or_default();
        *twins += 1;
        if *twins > 1 {
            key = key_of(&[&key, &twins.to_string()]);
        }
        let task = &mut scan.found[at].task;
        task.key = match &feature_key {
            Some(feature) => key_of(&[feature, &key]),
            None => key.clone(),
        };
        task.untitled_key = key;
    }
}

/// Takes out the items that only look like tasks, and gives a warning for each section of them:
///
/// - in a tool's list, a checklist with no labelled task;
/// - among numbered items, a checklist, and any section that is not about steps if another is.
fn leave_out_sections(scan: &mut Scan<'_>, format: Format, shape: Shape) -> Vec<String> {
    let is_about_steps = |found: &Found| {
        let section = &scan.sections[found.task.section];
        !is_checklist(section) && (section.headings.iter()).any(|heading| headings::is_about_steps(&heading.text))
    };
    let has_steps = shape == Shape::NumberedItem && scan.found.iter().any(is_about_steps);
    let mut warnings = Vec::new();
    let mut left_out = HashSet::new();
    for group in scan.found.chunk_by(|a, b| a.task.section == b.task.section) {
        let section = &scan.sections[group[0].task.section];
        let is_self_check = format != Format::Checkboxes && is_checklist(section) && !group.iter().any(has_sure_label);
        if is_self_check || has_steps && !is_about_steps(&group[0]) {
            left_out.insert(group[0].task.section);
            let what = if is_self_check { "checklist" } else { "list" };
            let (items, line) = (text::count(group.len(), "item"), group[0].line);
            warnings.push(format!(
                "left out the {what} at line {line} ({items}), which is not a part of the work"
            ));
        }
    }
    let mut new_places = Vec::new();
    for mut found in std::mem::take(&mut scan.found) {
        let is_kept = !left_out.contains(&found.task.section);
        found.task.parent = found.task.parent.and_then(|parent| new_places[parent]);
        new_places.push(is_kept.then_some(scan.found.len()));
        scan.found.extend(is_kept.then_some(found));
    }
    warnings
}

fn read_marks(found: &mut Found, is_in_optional: bool) {
    found.task.name = match found.label.as_deref().filter(|_| has_sure_label(found)) {
        Some(label) => format!("task {}", text::bounded(label, 20)),
        None => format!("the task at line {}", found.line),
    };
    let task = &mut found.task;
    let mut first_words = task.text.split(' ').take(5);
    task.is_parallel = first_words.any(|word| word.replace('\\', "").contains("[P]"));
    let lower = task.text.to_lowercase();
    let says_optional = ["(optional)", "[optional]"].iter().any(|mark| lower.contains(mark));
    task.is_optional |= says_optional || is_in_optional;
    if task.is_optional && !says_optional {
        task.text.push_str(" (optional)");
    }
}

/// Moves the task's own `proof:` and `paths:` lines out of its notes. One that cannot be used stays, with a warning.
fn take_fields(task: &mut Task) -> Vec<String> {
    let mut warnings = Vec::new();
    for note in std::mem::take(&mut task.notes) {
        let taken = match scan::field(note.text()) {
            Some((key, value)) if key == "proof" && task.proof.is_none() => {
                own_proof(value).map(|proof| task.proof = Some(proof))
            }
            Some((key, value)) if key == "paths" && task.paths.is_empty() => {
                own_paths(value).map(|paths| task.paths = paths)
            }
            _ => {
                task.notes.push(note);
                continue;
            }
        };
        if let Err(why) = taken {
            warnings.push(format!("{}: {why}", task.name));
            task.notes.push(note);
        }
    }
    warnings
}

/// A code span with no class in it is a command.
fn own_proof(value: &str) -> Result<String, String> {
    let inside = code_span::unwrapped(value);
    let has_class = ProofClass::split(inside).is_some();
    let proof = match inside.len() < value.len() && !has_class {
        true => format!("cmd {inside}"),
        false => inside.to_owned(),
    };
    let too_long = (proof.len() > LONGEST_FIELD).then(|| "put a command this long in a script".to_owned());
    match too_long.or_else(|| edit::proof_fault(&proof)) {
        Some(fault) => Err(format!("its proof was kept as a note; {fault}")),
        None => Ok(proof),
    }
}

/// Commas or spaces separate globs, except in a code span.
fn own_paths(value: &str) -> Result<Vec<plan::Glob>, String> {
    let mut words = Vec::new();
    for (part, is_in_span) in value.split('`').zip([false, true].into_iter().cycle()) {
        for listed in plan::split_globs(part) {
            match is_in_span {
                true => words.push(listed),
                false => words.extend(listed.split(' ')),
            }
        }
    }
    let paths: Vec<_> = words.into_iter().flat_map(plan::list_globs).collect();
    let is_usable = value.len() <= LONGEST_FIELD / 2 && !value.contains('|') && !paths.is_empty();
    is_usable
        .then_some(paths)
        .ok_or_else(|| "its paths were kept as a note; give a few globs with commas between them".to_owned())
}

/// Gives each task its milestone, and returns their headings. It is the first of these that there is:
///
/// 1. the outermost phase above it;
/// 2. for a step or a `Task N` heading, the list's title;
/// 3. the outermost heading above it;
/// 4. the list's title.
fn give_headings(scan: &mut Scan<'_>, format: Format) -> Vec<String> {
    let mut titles = Vec::new();
    let mut places = HashMap::new();
    let title = scan.title.filter(|title| !headings::says_nothing(&title.text));
    for group in scan.found.chunk_by_mut(|a, b| a.task.section == b.task.section) {
        let above = &scan.sections[group[0].task.section].headings;
        let title = title.filter(|title| title.number < group[0].line);
        let phase = above.iter().copied().find(|line| headings::is_phase(&line.text));
        let heading = phase
            .or(title.filter(|_| group[0].is_heading || format == Format::Steps))
            .or(above.first().copied())
            .or(title);
        let place = heading.map(|line| {
            *places.entry(line.number).or_insert_with(|| {
                titles.push(headings::shown(&line.text).to_owned());
                titles.len() - 1
            })
        });
        group.iter_mut().for_each(|found| found.task.heading = place);
    }
    titles
}
