//! [`laws::importing`] on lists and stores that are nearer to real ones than random text is.

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use super::laws;
use crate::plan::tests::properties::{config, words};

fn markdown_line() -> impl Strategy<Value = String> {
    prop_oneof![
        8 => r"( {2}){0,2}- \[[ x-]\]\*? (T[1-6]|[1-3]\.|[1-3]\.[12]) (\[P\] )?in [ab]\.rs( \((depends on|blocks) (T[1-6]|T1-T[2-6]|[1-3]\.[12])\))?",
        2 => r"#{1,3} (Phase [1-3]|Task [1-3]|Step [1-3]|Dependencies|Checklist|🚀)",
        1 => r"(  )?- (T[1-6] blocks T[1-6]|proof: cmd [a-c&|' ]{1,4}|paths: [a*{, `]{1,6})",
        1 => words(4),
    ]
}

fn beads_issue() -> impl Strategy<Value = String> {
    let link = (0..8, select(&["blocks", "parent-child"][..]));
    let status = select(&["open", "open", "closed", "deferred", "tombstone"][..]);
    let parts = (
        0..8,
        status,
        any::<bool>(),
        prop::collection::vec(link, 0..3),
        words(4),
        words(12),
    );
    parts.prop_map(|(id, status, is_epic, links, title, description)| {
        let links = links
            .iter()
            .map(|(other, kind)| json!({"depends_on_id": format!("b-{other}"), "type": kind}));
        let issue = json!({
            "id": format!("b-{id}"), "title": title, "status": status, "description": description,
            "issue_type": if is_epic { "epic" } else { "task" }, "dependencies": links.collect::<Vec<_>>(),
        });
        issue.to_string()
    })
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_list_imports_clean_and_once(list in words(60)) {
        laws::importing(&list);
    }

    #[test]
    fn a_tools_list_imports_clean_and_can_be_finished(lines in prop::collection::vec(markdown_line(), 1..16)) {
        laws::importing(&lines.join("\n"));
    }

    #[test]
    fn a_store_with_cycles_and_dangling_links_imports_clean(lines in prop::collection::vec(beads_issue(), 1..10)) {
        laws::importing(&lines.join("\n"));
    }
}
