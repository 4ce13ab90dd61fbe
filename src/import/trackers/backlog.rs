//! Backlog.md: one Markdown file for each task or milestone, with its fields as YAML front matter.

use std::collections::HashMap;

use serde::Deserialize;

use super::item::{Item, is_open, shown};
use crate::base::{text, yaml};
use crate::import::list::File;
use crate::import::outline::{split_front_matter, tidied};

/// The folders of a store that are read. A task's folder may say more of its state than its `status` does.
pub const FOLDERS: [&str; 5] = ["tasks", "completed", "milestones", "drafts", "archive/tasks"];

#[derive(Deserialize)]
struct Fields {
    id: String,
    title: String,
    status: Option<String>,
    created_date: Option<String>,
    milestone: Option<String>,
    parent_task_id: Option<String>,
    priority: Option<String>,
    ordinal: Option<f64>,
    labels: Option<Vec<String>>,
    dependencies: Option<Vec<String>>,
    references: Option<Vec<String>>,
    documentation: Option<Vec<String>>,
}

/// Whether this is the front matter of a task. Other tools give their lists an id, a title and a status too.
pub fn is_task(front_matter: &str) -> bool {
    yaml::read::<Fields>(front_matter).is_ok_and(|fields| fields.status.is_some() && fields.dependencies.is_some())
}

/// In the order of the store's own board.
pub fn items(files: &[File], warnings: &mut Vec<String>) -> Vec<Item> {
    let mut milestones = HashMap::new();
    let mut tasks = Vec::new();
    for file in files {
        let markdown = tidied(&file.text);
        let (front_matter, body) = split_front_matter(&markdown);
        let folder = file.name.rsplit_once('/').map_or("", |(folder, _)| folder);
        let is_in = |name: &str| std::path::Path::new(folder).ends_with(name);
        let mut fields: Fields = match yaml::read(front_matter.unwrap_or_default()) {
            Ok(fields) => fields,
            Err(_) => {
                let name = text::bounded(&file.name, 200);
                warnings.push(format!(
                    "left out {name}, which has no front matter with an id and a title"
                ));
                continue;
            }
        };
        if is_in("milestones") {
            milestones.insert(fields.id.to_lowercase(), fields.title);
            continue;
        }
        let folders = [
            ("completed", "done"),
            ("drafts", "draft"),
            ("archive/tasks", "archived"),
        ];
        if is_in("completed") && fields.status.as_deref().is_some_and(is_open) {
            let id = shown(&fields.id);
            warnings.push(format!(
                "{id} is open, as its status says, though it is in the `completed` folder"
            ));
        } else if let Some((_, status)) = folders.into_iter().find(|(folder, _)| is_in(folder)) {
            fields.status = Some(status.to_owned());
        }
        // An archived task's id is given out again, so the live task must be the later one.
        let place = (!is_in("archive/tasks"), fields.ordinal.unwrap_or(f64::MAX) as u64);
        tasks.push(((place, numbers(&fields.id)), item(fields, body, file)));
    }
    tasks.sort_by(|(a, _), (b, _)| a.cmp(b));
    let mut items: Vec<_> = tasks.into_iter().map(|(_, item)| item).collect();
    for milestone in items.iter_mut().filter_map(|item| item.milestone.as_mut()) {
        if let Some(title) = milestones.get(&milestone.to_lowercase()) {
            milestone.clone_from(title);
        }
    }
    items
}

/// 2 and 10, of `task-2.10`.
fn numbers(id: &str) -> Vec<u64> {
    let parts = id.split(|c: char| !c.is_ascii_digit());
    parts.filter_map(|part| part.parse().ok()).collect()
}

fn item(fields: Fields, body: String, file: &File) -> Item {
    let joined = |values: Option<Vec<String>>| values.unwrap_or_default().join(", ");
    Item {
        id: fields.id,
        birthmark: fields.created_date.unwrap_or_else(|| fields.title.clone()),
        title: fields.title,
        status: fields.status.unwrap_or_default(),
        milestone: fields.milestone,
        parent: fields.parent_task_id,
        needs: fields.dependencies.unwrap_or_default(),
        facts: vec![
            ("priority", fields.priority.unwrap_or_default()),
            ("labels", joined(fields.labels)),
            ("references", joined(fields.references)),
            ("documentation", joined(fields.documentation)),
        ],
        details: vec![("", body)],
        file: Some(file.name.clone()),
        ..Item::default()
    }
}
