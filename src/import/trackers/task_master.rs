//! Task Master's `tasks.json`: a list of tasks under each tag, or one list in an older file.

use serde_json::Value;

use super::item::{Item, each, text_of};

const USUAL_TAG: &str = "master";

/// `None` if this is not such a file.
pub fn items(file: &Value) -> Option<Vec<Item>> {
    let mut tags: Vec<_> = file.as_object()?.iter().map(|(tag, all)| (tag.as_str(), all)).collect();
    tags.push((USUAL_TAG, file));
    tags.retain(|(_, all)| all["tasks"].is_array());
    tags.sort_by_key(|(tag, _)| *tag != USUAL_TAG);
    let mut items = Vec::new();
    for (tag, all) in &tags {
        for task in each(&all["tasks"]) {
            items.push(item(tag, None, task));
            let id = text_of(&task["id"]);
            items.extend(each(&task["subtasks"]).map(|subtask| item(tag, Some(&id), subtask)));
        }
    }
    (!tags.is_empty()).then_some(items)
}

fn item(tag: &str, parent: Option<&str>, task: &Value) -> Item {
    let field = |name: &str| text_of(&task[name]);
    let in_tag = |id: &str| match tag {
        USUAL_TAG => id.to_owned(),
        _ => format!("{tag}/{id}"),
    };
    // Inside a task, a number with no dot is one of its subtasks.
    let full_id = |id: &Value| match (text_of(id), parent) {
        (id, Some(parent)) if !id.contains('.') => in_tag(&format!("{parent}.{id}")),
        (id, _) => in_tag(&id),
    };
    Item {
        id: full_id(&task["id"]),
        // A new set of tasks is numbered from 1 again.
        birthmark: field("title"),
        title: field("title"),
        status: field("status"),
        milestone: (tag != USUAL_TAG).then(|| tag.to_owned()),
        parent: parent.map(in_tag),
        needs: each(&task["dependencies"]).map(full_id).collect(),
        facts: vec![("priority", field("priority"))],
        details: vec![
            ("", field("description")),
            ("Details", field("details")),
            ("Test strategy", field("testStrategy")),
        ],
        ..Item::default()
    }
}
