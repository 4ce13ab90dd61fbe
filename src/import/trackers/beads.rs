//! What `bd export` writes: one object a line.

use serde_json::Value;

use super::item::{Item, each, labels_of, letters, shown, text_of};
use crate::base::text;

pub fn is_issue(record: &Value) -> bool {
    record["id"].is_string()
        && record["title"].is_string()
        && record["_type"].as_str().is_none_or(|kind| kind == "issue")
}

/// The most urgent come first, since a plan is worked from the top.
pub fn items(records: &[Value], warnings: &mut Vec<String>) -> Vec<Item> {
    let mut issues: Vec<_> = records.iter().filter(|record| is_issue(record)).collect();
    if issues.len() < records.len() {
        let others = text::count(records.len() - issues.len(), "record");
        warnings.push(format!(
            "left out {others} of another kind than issues, such as memories"
        ));
    }
    issues.sort_by_key(|issue| issue["priority"].as_u64().unwrap_or(2));
    issues.into_iter().map(|issue| item(issue, warnings)).collect()
}

fn item(issue: &Value, warnings: &mut Vec<String>) -> Item {
    let field = |name: &str| text_of(&issue[name]);
    let mut item = Item {
        id: field("id"),
        title: field("title"),
        status: field("status"),
        is_epic: issue["issue_type"] == "epic",
        facts: vec![
            ("type", field("issue_type")),
            ("priority", field("priority")),
            ("labels", labels_of(&issue["labels"])),
        ],
        details: vec![
            ("", field("description")),
            ("Design", field("design")),
            ("Acceptance criteria", field("acceptance_criteria")),
            ("Notes", field("notes")),
            ("Why it was closed", field("close_reason")),
        ],
        ..Item::default()
    };
    let comments = each(&issue["comments"]).map(|comment| ("Comment", text_of(&comment["text"])));
    item.details.extend(comments);
    for link in each(&issue["dependencies"]) {
        let other = text_of(&link["depends_on_id"]);
        let kind = text_of(&link["type"]);
        match letters(&kind).as_str() {
            "" | "blocks" | "waitsfor" => item.needs.push(other),
            "parentchild" if item.parent.is_none() => item.parent = Some(other),
            "related" | "relatesto" | "discoveredfrom" | "repliesto" | "duplicates" | "supersedes" => {
                item.facts.push(("related", other));
            }
            // Such as `conditional-blocks`, which means "only if that one fails".
            _ => {
                let [id, kind, to] = [&item.id, &kind, &other].map(|words| shown(words));
                warnings.push(format!("the `{kind}` link from {id} to {to} is only a note"));
                item.facts.push(("linked", format!("{kind} {other}")));
            }
        }
    }
    item
}
