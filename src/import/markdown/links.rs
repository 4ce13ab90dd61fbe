//! Turns the labels in a list's words into links between its tasks.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::headings;
use super::scan::{Found, Scan};
use crate::import::dependencies::{Labels, Place, statements};

/// Ranges multiply, so a short file could otherwise state billions of dependencies.
const MOST_LINKS: usize = 1_000_000;

/// The places of the tasks that have each label, in order.
struct Labelled(HashMap<String, Vec<usize>>);

impl Labelled {
    fn among(found: &[Found]) -> Self {
        let mut places: HashMap<_, Vec<_>> = HashMap::new();
        for (at, found) in found.iter().enumerate() {
            if let Some(label) = &found.label {
                places.entry(label.clone()).or_default().push(at);
            }
        }
        Self(places)
    }

    /// A label means the nearest task above `at` that has it, or else the first below.
    fn find(&self, label: &str, at: usize) -> Option<usize> {
        let places = self.0.get(label)?;
        Some(places[places.partition_point(|place| *place < at).saturating_sub(1)])
    }
}

/// Makes `3.1` a part of `3.`, where both stand under one heading.
pub fn link_numbered_parts(scan: &mut Scan<'_>) {
    let labelled = Labelled::among(&scan.found);
    let heading = |found: &Found| scan.sections[found.task.section].key_heading.map(str::as_ptr);
    for at in 0..scan.found.len() {
        let found = &scan.found[at];
        let whole = found.label.as_deref().and_then(|label| label.rsplit_once('.'));
        let whole = whole.and_then(|(label, _)| labelled.find(label, at));
        let whole = whole.filter(|whole| *whole < at && heading(&scan.found[*whole]) == heading(found));
        scan.found[at].task.parent = found.task.parent.or(whole);
    }
}

/// Adds the needs that tasks, their notes and the sections about order state. Gives a warning for each that is lost.
pub fn link_stated(scan: &mut Scan<'_>) -> Vec<String> {
    let mut linker = Linker {
        labelled: Labelled::among(&scan.found),
        links: Vec::new(),
        warnings: Vec::new(),
        is_full: false,
    };
    for (at, Found { task, .. }) in scan.found.iter().enumerate() {
        let notes = task.notes.iter().map(|note| (note.text(), Place::Note));
        for (words, place) in [(task.text.as_str(), Place::Title)].into_iter().chain(notes) {
            for statement in statements(words, place) {
                let object = linker.places(&statement.object, at, &task.name);
                linker.link(&[at..=at], statement.subject_waits, &object);
            }
        }
    }
    for (section_at, section) in scan.sections.iter().enumerate() {
        let Some(heading) = (section.headings.iter()).find(|heading| headings::is_about_order(&heading.text)) else {
            continue;
        };
        let at = scan.found.partition_point(|found| found.task.section <= section_at);
        let name = format!("the section at line {}", heading.number);
        for statement in section.prose.iter().flat_map(|line| statements(line, Place::Section)) {
            let subject = linker.places(&statement.subject, at, &name);
            let object = linker.places(&statement.object, at, &name);
            linker.link(&subject, statement.subject_waits, &object);
        }
    }
    for (waiting, need) in linker.links {
        scan.found[waiting].task.needs.push(need);
    }
    if linker.is_full {
        let warning = "the list states more than a million dependencies, and the rest were left out";
        linker.warnings.push(warning.to_owned());
    }
    linker.warnings
}

struct Linker {
    labelled: Labelled,
    /// Each waiting task, with one that it needs.
    links: Vec<(usize, usize)>,
    warnings: Vec<String>,
    is_full: bool,
}

impl Linker {
    /// `speaker` is the task or section at `at` that names them.
    fn places(&mut self, named: &[Labels], at: usize, speaker: &str) -> Vec<RangeInclusive<usize>> {
        let mut places = Vec::new();
        for Labels { first, last } in named {
            // Bare numbers start again under each heading, but a label such as `T001` is meant to be unique.
            let is_repeated = |label: &&String| {
                label.starts_with('T') && self.labelled.0.get(*label).is_some_and(|places| places.len() > 1)
            };
            if let Some(label) = [first, last].into_iter().find(is_repeated) {
                let label = crate::base::text::bounded(label, 20);
                let warning = format!("{speaker} names {label}, which several tasks have; the nearest above counts");
                self.warnings.push(warning);
            }
            match (self.labelled.find(first, at), self.labelled.find(last, at)) {
                (Some(first), Some(last)) => places.push(first.min(last)..=first.max(last)),
                // A bare number or an issue's may well be about something else.
                _ if !first.starts_with('T') => {}
                (found, _) => {
                    let missing = crate::base::text::bounded(if found.is_some() { last } else { first }, 20);
                    let warning = format!("{speaker} names {missing}, which is not in the list");
                    self.warnings.push(warning);
                }
            }
        }
        places
    }

    fn link(&mut self, subject: &[RangeInclusive<usize>], subject_waits: bool, object: &[RangeInclusive<usize>]) {
        if object.is_empty() {
            return;
        }
        for subject in subject.iter().cloned().flatten() {
            for object in object.iter().cloned().flatten() {
                if self.links.len() == MOST_LINKS {
                    self.is_full = true;
                    return;
                }
                let link = if subject_waits {
                    (subject, object)
                } else {
                    (object, subject)
                };
                self.links.push(link);
            }
        }
    }
}
