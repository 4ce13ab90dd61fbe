//! What `bd export` writes: one object a line.

use std::collections::HashMap;

use serde_json::Value;

use super::item::{Hold, Item, each, labels_of, letters, shown, text_of};
use crate::base::text;
use crate::base::time::Stamp;

/// The types of issue that only mark or carry something, and are no work.
const NOT_WORK: [&str; 7] = [
    "milestone",
    "gate",
    "message",
    "molecule",
    "mergerequest",
    "agent",
    "role",
];

pub fn is_issue(record: &Value) -> bool {
    record["id"].is_string()
        && record["title"].is_string()
        && record["_type"].as_str().is_none_or(|kind| kind == "issue")
}

/// The most urgent come first, since a plan is worked from the top.
pub fn items(records: &[Value], now: Stamp, warnings: &mut Vec<String>) -> Vec<Item> {
    let mut issues: Vec<_> = records.iter().filter(|record| is_issue(record)).collect();
    if issues.len() < records.len() {
        let others = text::count(records.len() - issues.len(), "record");
        warnings.push(format!(
            "left out {others} of another kind than issues, such as memories"
        ));
    }
    keep_newest(&mut issues, warnings);
    issues.sort_by_key(|issue| issue["priority"].as_u64().unwrap_or(2));
    issues.into_iter().map(|issue| item(issue, now, warnings)).collect()
}

/// A merge of two exports can leave an issue twice. Of two that are equally new, the first counts.
fn keep_newest(issues: &mut Vec<&Value>, warnings: &mut Vec<String>) {
    let id = |issue: &Value| text_of(&issue["id"]).to_lowercase();
    let mut newest = HashMap::new();
    for &issue in issues.iter() {
        let known = newest.entry(id(issue)).or_insert(issue);
        if time_of(&issue["updated_at"]) > time_of(&known["updated_at"]) {
            *known = issue;
        }
    }
    issues.retain(|&issue| {
        let is_newest = newest
            .get(&id(issue))
            .is_some_and(|&newest| std::ptr::eq(newest, issue));
        if !is_newest {
            warnings.push(format!(
                "left out a second item with the id {}, which is not newer",
                shown(&id(issue))
            ));
        }
        is_newest
    });
}

fn time_of(value: &Value) -> Option<jiff::Timestamp> {
    value.as_str()?.parse().ok()
}

fn hold(issue: &Value, now: Stamp) -> Hold {
    let until = &issue["defer_until"];
    let is_put_off = !text_of(until).is_empty() && time_of(until).is_none_or(|until| until.as_second() > now.unix());
    let is_conditional = |link: &Value| letters(&text_of(&link["type"])) == "conditionalblocks";
    if is_put_off || letters(&text_of(&issue["status"])) == "deferred" {
        Hold::WithParts
    } else if NOT_WORK.contains(&letters(&text_of(&issue["issue_type"])).as_str())
        || ["pinned", "ephemeral", "is_template"]
            .iter()
            .any(|flag| issue[flag] == true)
        || each(&issue["dependencies"]).any(is_conditional)
    {
        Hold::Alone
    } else {
        Hold::None
    }
}

/// Takes a closed issue that was never done for what it is. Only its links and its reason tell.
fn read_closing(issue: &Value, item: &mut Item) {
    let reason = text_of(&issue["close_reason"]);
    let says = |starts: &[&str]| starts.iter().any(|start| letters(&reason).starts_with(start));
    let is_replacement = |link: &&Value| link["type"] == "duplicates" || link["type"] == "supersedes";
    let linked = each(&issue["dependencies"]).find(is_replacement);
    let prefix = item.id.rfind('-').map_or("", |dash| &item.id[..=dash]);
    let mut words = reason
        .split_whitespace()
        .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    if let Some(link) = linked {
        item.original = Some(text_of(&link["depends_on_id"]));
        item.status = "duplicate".to_owned();
    } else if letters(&reason) == "duplicate" || says(&["duplicateof", "dupof", "dupeof", "supersededby"]) {
        item.original = words
            .find(|word| !prefix.is_empty() && word.starts_with(prefix))
            .map(str::to_owned);
        item.status = "duplicate".to_owned();
    } else if says(&["wontfix", "wontdo", "willnotfix", "notplanned"]) {
        item.status = "wontfix".to_owned();
    }
}

fn item(issue: &Value, now: Stamp, warnings: &mut Vec<String>) -> Item {
    let field = |name: &str| text_of(&issue[name]);
    let mut item = Item {
        id: field("id"),
        title: field("title"),
        status: field("status"),
        hold: hold(issue, now),
        is_epic: issue["issue_type"] == "epic" || issue["issue_type"] == "milestone",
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
    if letters(&item.status) == "closed" {
        read_closing(issue, &mut item);
    }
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
