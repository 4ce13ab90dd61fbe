use super::{PLAN, Plan, at, found, id, with};
use crate::plan::edit::{self, NewRow};

fn new(milestone: Option<&str>) -> NewRow {
    NewRow {
        text: "new".into(),
        proof: "cmd make".into(),
        milestone: milestone.map(Into::into),
        ..NewRow::default()
    }
}

fn add(text: &str, row: &NewRow) -> Result<String, String> {
    edit::add(text, id("new0"), row)
        .map(|added| added.text)
        .map_err(|error| error.to_string())
}

const NEW: &str = "- [pending] new ~new0 | proof: cmd make\n";

fn finished() -> String {
    let complete = |text: String, row| edit::complete(&text, id(row), at(9), "make -> pass").unwrap();
    ["bb22", "cc33", "dd44"].into_iter().fold(PLAN.to_owned(), complete)
}

#[test]
fn completing_changes_one_word_and_adds_one_line_however_the_file_was_saved() {
    let done = with("[pending] results", "[completed] results") + "- 2026-12-02T09:00:00Z ~cc33 PROOF make -> pass\n";
    let complete = |text: &str| edit::complete(text, id("cc33"), at(9), "make -> pass").unwrap();
    assert_eq!(complete(PLAN), done);
    assert_eq!(complete(PLAN.trim_end()), done);
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(complete(&windows(PLAN)), windows(&done));
    assert!(
        edit::complete(PLAN, id("dd44"), at(9), "make -> pass")
            .unwrap_err()
            .to_string()
            .contains("DOD-EARLY")
    );
}

#[test]
fn blocking_makes_its_section_and_unblocking_takes_the_item_out() {
    let blocked = edit::block(PLAN, id("cc33"), Some("no | wake: design"), "the design\nlands").unwrap();
    let item = "- ~cc33 no \\| wake: design | wake: the design lands\n";
    let expected = with("## Progress", &format!("## Deferred\n{item}\n## Progress"));
    assert_eq!(blocked, expected.replace("[pending] results", "[blocked] results"));
    assert_eq!(Plan::parse(&blocked).wakes()[&id("cc33")], "the design lands");
    assert_eq!(edit::unblock(&blocked, id("cc33")).unwrap(), expected.replace(item, ""));
}

#[test]
fn a_new_row_goes_above_the_dod_row_or_outside_milestones() {
    let above = with("- [pending] search", &format!("{NEW}- [pending] search"));
    for name in [None, Some("m1"), Some("search works"), Some("M1 - search works")] {
        assert_eq!(add(PLAN, &new(name)).unwrap(), above);
    }
    let after_dod = NewRow {
        needs: vec![id("dd44")],
        ..new(None)
    };
    assert!(
        add(PLAN, &after_dod)
            .unwrap()
            .contains("## Tasks\n- [pending] new ~new0")
    );
    assert!(
        add(&finished(), &new(None))
            .unwrap()
            .contains("## Tasks\n- [pending] new ~new0")
    );
    assert_eq!(add("", &new(None)).unwrap(), format!("## Tasks\n{NEW}"));
}

#[test]
fn adding_makes_a_dod_row_only_when_asked() {
    let second = add(PLAN, &new(Some("M2 - more"))).unwrap();
    assert_eq!(
        second,
        with("\n## Progress", &format!("\n### M2 - more\n{NEW}\n## Progress"))
    );
    let two = edit::add(&second, id("new1"), &new(Some("M2"))).unwrap();
    assert!(!two.is_dod && found(&two.text).is_empty());
    let moved = add(
        PLAN,
        &NewRow {
            is_dod: true,
            ..new(None)
        },
    )
    .unwrap();
    assert!(moved.contains("~dd44 | proof") && moved.contains("~new0 (DoD) |") && found(&moved).is_empty());
    assert!(add(&finished(), &new(Some("M1"))).unwrap_err().contains("finished"));
    assert!(
        add(
            PLAN,
            &NewRow {
                needs: vec![id("dd44")],
                ..new(Some("M1"))
            }
        )
        .unwrap_err()
        .contains("wait for it")
    );
    assert!(add(PLAN, &new(Some("M7"))).unwrap_err().contains("no milestone"));
}

#[test]
fn archiving_moves_rows_and_receipts_and_drops_the_needs_they_met() {
    let later = "\n### M2 - more\n- [pending] a ~ee55 | proof: cmd make | needs: ~dd44 | paths: a\n\n## Progress";
    let text = finished().replace("\n## Progress", later) + "- 2026-12-02T10:00:00Z LESSON ~aa11 stays\n";
    let archive = edit::archive(&text, None, |path, _| path.ends_with("-2.md")).unwrap();
    assert_eq!(
        archive.text.split_once("## Tasks\n").unwrap().1,
        "- Archived milestone: [m1-search-works-2](docs/plan-archive/m1-search-works-2.md)\n\n### M2 - more\n\
         - [pending] a ~ee55 | proof: cmd make | paths: a\n\n## Progress\n- 2026-12-02T10:00:00Z LESSON ~aa11 stays\n"
    );
    let page = Plan::parse(&archive.pages[0].text);
    assert_eq!(
        (page.rows().len(), page.progress().len(), page.health(at(9)).is_clean()),
        (4, 4, true)
    );
}

#[test]
fn archiving_hides_no_doubt() {
    for (old, new) in [
        ("~cc33 PROOF", "~zz99 PROOF"),
        ("- [completed] results", "- [done] results"),
        ("## Progress", "## Contradictions\n- ~aa11 is wrong\n## Progress"),
    ] {
        let text = finished().replace(old, new);
        let archive = edit::archive(&text, None, |_, _| true).unwrap();
        assert_eq!((archive.text.as_str(), archive.kept.len()), (text.as_str(), 1));
        assert!(edit::archive(&text, Some("M1"), |_, _| true).is_err());
    }
}
