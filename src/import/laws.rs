//! What must hold for any list at all. The property tests and the fuzzers both check this, by panicking.

use std::collections::HashSet;

use super::{File, Imported, List, Order, Request};
use crate::base::id::RowId;
use crate::plan::laws::now;
use crate::plan::{Code, Plan, Proof, Row};

const START: &str = "## Brief\n- Project: lantern\n- Mode: ship\n\n## Tasks\n### M1 - it works\n\
                     - [pending] it builds ~aa11 | proof: cmd make\n\n## Progress\n";

/// A list that can be read imports with no finding, can be worked to its end, and is not repeated. A tracker's rows
/// get no command, and the first half of a list does not keep the whole from being imported later.
pub fn importing(text: &str) {
    let read = |text: &str| {
        let (name, text) = ("list.md".to_owned(), text.to_owned());
        super::read(File { name, text }, now()).ok()
    };
    let Some(list) = read(text) else { return };
    let half = read(&text[..text.floor_char_boundary(text.len() / 2)]);
    for order in [Order::Listed, Order::Phases, Order::None] {
        let Some(first) = import_cleanly(START, &list, order) else {
            continue;
        };
        let second = import_cleanly(&first.text, &list, order).unwrap();
        assert_eq!((second.present, &second.text), (first.rows.len(), &first.text));
        if let Some(start) = half.as_ref().and_then(|half| import_cleanly(START, half, order)) {
            import_cleanly(&start.text, &list, order);
        }
    }
}

/// `None` if the import is refused for a secret, which cleaning the list's text can bring out.
fn import_cleanly(text: &str, list: &List, order: Order) -> Option<Imported> {
    let request = Request {
        list,
        name: "list.md",
        order,
        proof: None,
        suite: None,
        are_chores: false,
        now: now(),
        claimed: &HashSet::new(),
        archives: &[],
        exists: &|_| true,
    };
    let imported = match super::import(text, &request) {
        Err(error) if error.to_string().contains(Code::PlanSecret.as_str()) => return None,
        imported => imported.unwrap(),
    };
    let plan = Plan::parse(&imported.text);
    assert_eq!(plan.health(now()).findings, [], "{}", imported.text);
    assert_eq!(plan.warnings(|_, _| true), [], "{}", imported.text);
    assert_eq!(plan.stuck(), 0, "{}", imported.text);
    assert_eq!(plan.rows().len(), Plan::parse(text).rows().len() + imported.rows.len());
    let is_read = |row: &Row<'_>| row.proof() == Some(Proof::Read);
    let is_new_read = |id: &RowId| plan.row(*id).is_some_and(is_read);
    assert!(!list.format.is_tracker() || imported.rows.iter().all(is_new_read));
    Some(imported)
}
