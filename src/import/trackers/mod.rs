//! Reads the stores and exports of other trackers. What cannot be read is left out with a warning.

mod backlog;
mod beads;
mod github;
mod item;
mod task_master;

pub use backlog::{FOLDERS as BACKLOG_FOLDERS, is_task as is_backlog_task};
use serde_json::Value;

use super::list::{File, Format, List};
use crate::base::time::Stamp;

/// Whether the text starts as a JSON object, or a list of them, does. A Markdown list may start with `[ ]`.
pub fn is_json(text: &str) -> bool {
    let text = text.trim();
    let inside = text.strip_prefix('[').map(str::trim_start);
    inside == Some("]") || inside.unwrap_or(text).starts_with('{')
}

/// `None` if the JSON is no tracker's.
pub fn read_json(text: &str, now: Stamp) -> Result<Option<List>, serde_json::Error> {
    let mut warnings = Vec::new();
    let records = match serde_json::from_str(text) {
        Ok(Value::Array(records)) => records,
        Ok(file) => match task_master::items(&file) {
            Some(items) => return Ok(Some(item::list(Format::TaskMaster, items, warnings))),
            None => vec![file],
        },
        Err(error) => one_record_a_line(text, &mut warnings).ok_or(error)?,
    };
    let (format, items) = if records.iter().any(github::is_issue) {
        (Format::Github, github::items(&records, &mut warnings))
    } else if records.iter().any(beads::is_issue) {
        (Format::Beads, beads::items(&records, now, &mut warnings))
    } else {
        return Ok(None);
    };
    Ok(Some(item::list(format, items, warnings)))
}

/// `None` unless most lines are objects, since one line of a broken JSON file may happen to be one.
fn one_record_a_line(text: &str, warnings: &mut Vec<String>) -> Option<Vec<Value>> {
    let mut records = Vec::new();
    let lines = crate::plan::lines(text).zip(1..);
    for (line, number) in lines.filter(|(line, _)| !line.trim().is_empty()) {
        match serde_json::from_str(line) {
            Ok(record @ Value::Object(_)) => records.push(record),
            _ => warnings.push(format!("left out line {number}, which is not a JSON object")),
        }
    }
    (records.len() >= warnings.len()).then_some(records)
}

pub fn read_backlog(files: &[File]) -> List {
    let mut warnings = Vec::new();
    let items = backlog::items(files, &mut warnings);
    item::list(Format::Backlog, items, warnings)
}
