//! One item of a tracker, and how items become tasks. Anyone may have written an item, so it never gives a proof.

use std::collections::HashMap;

use serde_json::Value;

use crate::base::{secret, text};
use crate::import::list::{Format, List, Note, Order, Task, key_of};
use crate::import::outline::{self, Kind, Outline};
use crate::plan::{State, words};

/// How many parents above a task are searched for its milestone.
const DEEPEST: usize = 16;

#[derive(Debug, Default)]
pub struct Item {
    /// What other items call it, in any letter case.
    pub id: String,
    /// What tells it from an earlier item that had the same id.
    pub birthmark: String,
    pub title: String,
    /// In the tracker's own words.
    pub status: String,
    /// What keeps it from being ready in its tracker, whatever its status.
    pub hold: Hold,
    /// The item that it was closed in favour of.
    pub original: Option<String>,
    pub milestone: Option<String>,
    /// Whether it makes a milestone of its parts.
    pub is_epic: bool,
    pub parent: Option<String>,
    pub needs: Vec<String>,
    /// Short values, each with its name.
    pub facts: Vec<(&'static str, String)>,
    /// Markdown texts, each with its name or none.
    pub details: Vec<(&'static str, String)>,
    pub file: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hold {
    #[default]
    None,
    /// It is not to be worked on, though its parts may be.
    Alone,
    WithParts,
}

/// A string or a number as text. Anything else is empty.
pub fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => words::trim(&outline::without_colours(text)).to_owned(),
        Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned(),
        _ => String::new(),
    }
}

/// The elements of an array. Anything else has none.
pub fn each(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Labels with commas between them, whether they are strings or objects with a name.
pub fn labels_of(labels: &Value) -> String {
    let names = each(labels).map(|label| text_of(label.get("name").unwrap_or(label)));
    names.collect::<Vec<_>>().join(", ")
}

enum Status {
    Known(State),
    /// It is not work to be done.
    Dropped,
    Unknown,
}

/// A state's or a link's name in lower case, with nothing between its words.
pub fn letters(name: &str) -> String {
    name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}

fn status(name: &str) -> Status {
    match letters(name).as_str() {
        "" | "open" | "todo" | "pending" | "new" | "ready" | "backlog" => Status::Known(State::Pending),
        "inprogress" | "doing" | "hooked" | "review" | "inreview" => Status::Known(State::InProgress),
        "blocked" | "deferred" | "onhold" => Status::Known(State::Blocked),
        "closed" | "done" | "completed" | "merged" => Status::Known(State::Completed),
        "cancelled" | "canceled" | "notplanned" | "duplicate" | "wontdo" | "wontfix" => Status::Dropped,
        "tombstone" | "pinned" | "draft" | "archived" => Status::Dropped,
        _ => Status::Unknown,
    }
}

/// Whether a state's name says that the work is yet to be done.
pub fn is_open(name: &str) -> bool {
    !name.is_empty() && matches!(status(name), Status::Known(state) if state != State::Completed)
}

/// An id or a state, fit to stand in a message.
pub fn shown(words: &str) -> String {
    match secret::find(&text::clean(words)) {
        Some(secret) => secret.kind.to_owned(),
        None => text::bounded(words, 60),
    }
}

pub fn list(format: Format, items: Vec<Item>, warnings: Vec<String>) -> List {
    let mut list = List {
        format,
        order: Order::None,
        feature: None,
        headings: Vec::new(),
        tasks: Vec::new(),
        warnings,
    };
    // An item that is left out has no place, but is not missing.
    let mut places: HashMap<String, Option<usize>> = HashMap::new();
    let mut originals = HashMap::new();
    let mut kept = Vec::new();
    for item in items {
        let id = item.id.to_lowercase();
        if places.get(&id).is_some_and(Option::is_some) {
            let warning = format!("left out a second item with the id {}", shown(&item.id));
            list.warnings.push(warning);
            continue;
        }
        let task = task(format, &item, &mut list.warnings);
        if let Some(original) = item.original.as_ref().filter(|_| task.is_none()) {
            originals.insert(id.clone(), original.to_lowercase());
        }
        places.insert(id, task.is_some().then_some(list.tasks.len()));
        kept.extend(task.is_some().then_some(item));
        list.tasks.extend(task);
    }
    for (task, item) in list.tasks.iter_mut().zip(&kept) {
        let mut find = |id: &String, relation: &str| {
            // What waited for a duplicate waits for its original.
            let id_and_originals = std::iter::successors(Some(id.to_lowercase()), |id| originals.get(id).cloned());
            let last = id_and_originals.take(DEEPEST).last().unwrap_or_default();
            let place = places.get(&last).copied();
            if place.is_none() {
                let warning = format!("{} {relation} {}, which is not there", task.name, shown(id));
                list.warnings.push(warning);
            }
            place.flatten()
        };
        task.needs = item.needs.iter().filter_map(|id| find(id, "depends on")).collect();
        task.parent = item.parent.as_ref().and_then(|id| find(id, "is a part of"));
    }
    hold_back(&mut list, &kept);
    give_headings(&mut list, &kept);
    list
}

/// `None` if the item is left out.
fn task(format: Format, item: &Item, warnings: &mut Vec<String>) -> Option<Task> {
    let name = shown(&item.id);
    let title = words::spaced(&text::clean(&words::spaced(&item.title))).into_owned();
    let mut leave_out = |why: &str| {
        warnings.push(format!("left out {name}, {why}"));
        None
    };
    let state = match status(&item.status) {
        _ if title.is_empty() => return leave_out("which has no title"),
        _ if secret::find(&title).is_some() => return leave_out("whose title holds what looks like a secret"),
        Status::Dropped => return leave_out(&format!("whose state is `{}`", shown(&item.status))),
        Status::Known(state) => state,
        Status::Unknown => {
            let unknown = shown(&item.status);
            warnings.push(format!(
                "{name} is pending, since its state `{unknown}` is not a known one"
            ));
            State::Pending
        }
    };
    let mut task = Task::new(&title, state);
    task.key = key_of(&[
        &format.to_string(),
        &item.id.to_lowercase(),
        &words::spaced(&item.birthmark),
    ]);
    task.file.clone_from(&item.file);
    task.notes = notes(format, item);
    let mut lines = task.notes.iter().flat_map(|note| note.text().lines());
    if let Some(secret) = lines.find_map(|line| secret::find(&words::spaced(&text::clean(line)))) {
        let warning = format!(
            "left out the details of {name}, which hold what looks like {}",
            secret.kind
        );
        warnings.push(warning);
        task.notes = vec![Note::line(0, format!("{format} {name}"))];
    }
    task.name = name;
    Some(task)
}

fn notes(format: Format, item: &Item) -> Vec<Note> {
    let mut facts = format!("{format} {}", item.id);
    for (name, value) in item.facts.iter().filter(|(_, value)| !value.is_empty()) {
        facts += &format!("; {name}: {value}");
    }
    let mut notes = vec![Note::line(0, facts)];
    for (name, markdown) in &item.details {
        let lines = Outline::read(&outline::tidied(markdown)).lines;
        let is_named = !name.is_empty() && !lines.is_empty();
        notes.extend(is_named.then(|| Note::line(0, format!("{name}:"))));
        for line in lines {
            let depth = usize::from(is_named) + line.depth;
            notes.push(match line.kind {
                Kind::Code { .. } => Note::Code(line.text),
                Kind::Heading { .. } => Note::line(depth, format!("{}:", line.text.trim_end_matches(':'))),
                Kind::Item { .. } | Kind::Wrapped | Kind::Text => Note::line(depth, line.text),
            });
        }
    }
    notes
}

/// Blocks each open task that its tracker holds back, itself or as a part of another.
fn hold_back(list: &mut List, items: &[Item]) {
    for at in 0..items.len() {
        let mut wholes = std::iter::successors(Some(at), |at| list.tasks[*at].parent).take(DEEPEST);
        let is_held = items[at].hold == Hold::Alone || wholes.any(|whole| items[whole].hold == Hold::WithParts);
        if is_held && list.tasks[at].state != State::Completed {
            list.tasks[at].state = State::Blocked;
        }
    }
}

/// A task's milestone is its own or its nearest parent's. Failing that, it is the outermost epic that it is in.
fn give_headings(list: &mut List, items: &[Item]) {
    let mut places = HashMap::new();
    // For each item, the heading that it would give to itself and its parts.
    let mut offered = Vec::new();
    for (at, item) in items.iter().enumerate() {
        // Two epics may have one title.
        let heading = match &item.milestone {
            Some(milestone) => Some((None, milestone)),
            None => item.is_epic.then_some((Some(at), &item.title)),
        };
        let is_fit = |(_, title): &(_, &String)| !title.trim().is_empty() && secret::find(title).is_none();
        offered.push(heading.filter(is_fit).map(|heading| {
            *places.entry(heading).or_insert_with(|| {
                list.headings.push(heading.1.clone());
                list.headings.len() - 1
            })
        }));
    }
    for at in 0..items.len() {
        let line = std::iter::successors(Some(at), |at| list.tasks[*at].parent).take(DEEPEST);
        let offers: Vec<_> = line.filter(|at| offered[*at].is_some()).collect();
        let named = offers.iter().find(|at| items[**at].milestone.is_some());
        list.tasks[at].heading = named.or(offers.last()).and_then(|at| offered[*at]);
    }
}
