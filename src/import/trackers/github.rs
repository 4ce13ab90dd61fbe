//! What `gh issue list --json` prints: an array with the fields that were asked for.

use std::collections::HashMap;

use serde_json::Value;

use super::item::{Item, each, labels_of, letters, text_of};
use crate::import::dependencies::{Labels, Place, statements};

const LONGEST_RANGE: u64 = 100;

/// How many issues `gh` lists when it is given no `--limit`.
const USUAL_LIMIT: usize = 30;

pub fn is_issue(record: &Value) -> bool {
    number(record).is_some()
}

fn number(issue: &Value) -> Option<u64> {
    text_of(&issue["number"]).parse().ok()
}

/// The oldest come first.
pub fn items(records: &[Value], warnings: &mut Vec<String>) -> Vec<Item> {
    let mut issues: Vec<_> = records.iter().filter(|record| is_issue(record)).collect();
    if issues.len() < records.len() {
        let others = crate::base::text::count(records.len() - issues.len(), "record");
        warnings.push(format!("left out {others} with no `number`"));
    }
    if issues.len() == USUAL_LIMIT {
        warnings.push(format!(
            "there may be more issues: `gh` stops at {USUAL_LIMIT} unless it is given `--limit`"
        ));
    }
    issues.sort_by_cached_key(|issue| number(issue));
    let mut parents = HashMap::new();
    for issue in &issues {
        parents.extend(linked(issue, "subIssues").map(|part| (part, id(issue, issue))));
    }
    issues.into_iter().map(|issue| item(issue, &parents)).collect()
}

fn item(issue: &Value, parents: &HashMap<String, String>) -> Item {
    let field = |name: &str| text_of(&issue[name]);
    let own_id = id(issue, issue);
    let is_dropped = matches!(letters(&field("stateReason")).as_str(), "notplanned" | "duplicate");
    let parent = is_issue(&issue["parent"]).then(|| id(&issue["parent"], issue));
    let body = field("body");
    let mut item = Item {
        // Another repository has the same numbers.
        birthmark: repository(issue).unwrap_or_default().to_lowercase(),
        title: field("title"),
        status: field(if is_dropped { "stateReason" } else { "state" }),
        milestone: issue["milestone"]["title"].as_str().map(str::to_owned),
        parent: parent.or_else(|| parents.get(&own_id).cloned()),
        needs: linked(issue, "blockedBy").chain(stated_needs(&body)).collect(),
        facts: vec![("labels", labels_of(&issue["labels"])), ("at", field("url"))],
        details: vec![("", body)],
        id: own_id,
        ..Item::default()
    };
    let comments = each(&issue["comments"]).map(|comment| ("Comment", text_of(&comment["body"])));
    item.details.extend(comments);
    item
}

/// The address of the issue's repository.
fn repository(issue: &Value) -> Option<&str> {
    issue["url"].as_str()?.rsplitn(3, '/').nth(2)
}

/// `#12`, with its repository in front if that is not the one of `seen_from`.
fn id(issue: &Value, seen_from: &Value) -> String {
    let elsewhere = repository(issue).filter(|place| repository(seen_from).is_some_and(|here| here != *place));
    format!("{}#{}", elsewhere.unwrap_or_default(), text_of(&issue["number"]))
}

fn linked<'a>(issue: &'a Value, field: &str) -> impl Iterator<Item = String> + use<'a> {
    let links = &issue[field];
    each(links.get("nodes").unwrap_or(links)).map(move |other| id(other, issue))
}

/// `Depends on #12` in the body.
fn stated_needs(body: &str) -> Vec<String> {
    let lines = body.lines().filter(|line| line.contains('#'));
    let stated = lines.flat_map(|line| statements(line.trim_start_matches(['-', ' ']), Place::Note));
    let needed = stated.filter(|statement| statement.subject_waits);
    needed
        .flat_map(|statement| statement.object)
        .flat_map(issues_in)
        .collect()
}

/// `#12`, or each issue of `#12-#15`. A range of more than [`LONGEST_RANGE`] gives only its ends.
fn issues_in(Labels { first, last }: Labels) -> Vec<String> {
    let Some(Ok(first)) = first.strip_prefix('#').map(str::parse::<u64>) else {
        return Vec::new();
    };
    let last = last.trim_start_matches('#').parse().unwrap_or(first);
    let numbers = match last.checked_sub(first) {
        Some(..LONGEST_RANGE) => (first..=last).collect(),
        _ => vec![first, last],
    };
    numbers.iter().map(|number| format!("#{number}")).collect()
}
