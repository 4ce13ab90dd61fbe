//! What imported tasks wait for.

use super::import::{described, headings, import, import_twice, ready_words, with_list};

const PHASES: &str = "\
# Tasks: Search

## Phase 1: Set-up
- [ ] T001 Make the folders
- [x] T002 Pick a name
- [ ] T003 Add the index in src/index.rs
- [ ] T004 [P] Add the help in docs/help.md
- [ ] T005 [P] Add stemming in `src/index.rs`
- [ ] T006 Try it

## Phase 2: Queries
### Tests
- [ ] T007 [P] Test words in tests/words.rs
- [ ] T008 [P] Test phrases in tests/phrases.rs
### Code
- [ ] T009 [P] Answer queries in src/query.rs

## Validation Checklist
- [ ] Every task names a file
";

#[test]
fn phases_and_tasks_keep_their_order_and_parallel_tasks_share_no_file() {
    let repo = with_list(PHASES);
    let report = import_twice(&repo, "list.md");
    assert_eq!(
        described(&report),
        [
            "T001 pending",
            "T002 completed",
            "T003 pending T001",
            "T004 pending T001",
            "T005 pending T001 T003",
            "T006 pending T003 T004 T005",
            "T007 pending T006",
            "T008 pending T006",
            "T009 pending T007 T008",
        ]
    );
    assert_eq!(
        headings(&repo),
        ["Phase 1: Set-up (Search)", "Phase 2: Queries (Search)"]
    );
    assert!(report["warnings"][0].as_str().unwrap().contains("checklist at line 19"));
}

#[test]
fn the_order_can_be_chosen() {
    let plain = "## Soon\n- [ ] a\n- [ ] b\n- [ ] c\n## Later\n- [ ] d\n";
    for (list, flag, ready) in [
        (PHASES, "", "T001"),
        (PHASES, "--order phases", "T001 T003 T004 T005"),
        (PHASES, "--order none", "T001 T003 T004 T005 T006 T007 T008 T009"),
        (plain, "", "a b c d"),
        (plain, "--order phases", "a b"),
        (plain, "--order listed", "a"),
        (&plain.replace("Soon", "Phase 1").replace("Later", "Phase 2"), "", "a b"),
    ] {
        let repo = with_list(list);
        import_twice(&repo, &format!("list.md {flag}"));
        assert_eq!(ready_words(&repo).join(" "), ready, "{flag}\n{list}");
    }
}

#[test]
fn stated_dependencies_become_needs_and_a_missing_one_is_named() {
    let repo = with_list(
        "- [ ] T1 a\n- [ ] T2 b\n  - **Depends on**: T1\n- [ ] T3 c, after T1-T2 and T9\n- [ ] T4 d\n- [ ] T5 e\n\n\
         ## Dependencies\n- T3 blocks T4, T5\n",
    );
    let report = import_twice(&repo, "list.md --order none");
    assert_eq!(
        described(&report),
        [
            "T1 pending",
            "T2 pending T1",
            "T3 pending T1 T2",
            "T4 pending T3",
            "T5 pending T3"
        ]
    );
    assert_eq!(report["warnings"][0], "task T3 names T9, which is not in the list");
}

#[test]
fn a_stated_dependency_beats_the_listed_order_and_a_cycle_is_cut() {
    let repo = with_list("## Phase 1\n- [ ] T1 a (depends on T3)\n- [ ] T2 b\n## Phase 2\n- [ ] T3 c\n- [ ] T4 d\n");
    assert_eq!(
        import(&repo),
        ["T1 pending T3", "T2 pending T1", "T3 pending", "T4 pending T2 T3"]
    );

    let repo = with_list("- [ ] T1 a (depends on T2)\n- [ ] T2 b (depends on T1)\n");
    repo.shadow("import list.md")
        .ok()
        .says("task T2 does not wait for task T1");
    assert_eq!(ready_words(&repo), ["T2"]);
}

#[test]
fn optional_tasks_have_a_milestone_that_nothing_needs() {
    let repo = with_list(
        "## Store\n- [ ] 1. Store\n  - [ ] 1.1 Table\n  - [ ]* 1.2 More tests\n  - [ ]\\* 1.3 Timing\n- [ ] 2. Show\n",
    );
    assert_eq!(
        import(&repo),
        [
            "1. pending 1.1",
            "1.1 pending",
            "2. pending 1.",
            "1.2 pending 1.1",
            "1.3 pending 1.1"
        ]
    );
    assert_eq!(headings(&repo), ["Store", "Optional"]);
    assert!(repo.read("PLAN.md").contains("] 1.3 Timing (optional) ~"));
}

#[test]
fn a_task_added_later_takes_its_place_in_the_order() {
    let list = "## Phase 1\n- [ ] T1 a\n- [ ] T2 b\n## Phase 2\n- [ ] T3 c\n- [ ] T4 d\n";
    let repo = with_list(list);
    import(&repo);
    let list = list.replace("- [ ] T1", "- [ ] T0 first\n- [ ] T1");
    repo.write("list.md", &list);
    assert_eq!(import(&repo), ["T0 pending"]);
    assert_eq!(ready_words(&repo), ["T0"]);

    repo.write("list.md", list.replace("## Phase 2", "- [ ] T5 last\n## Phase 2"));
    let last = import_twice(&repo, "list.md")["rows"][0].take();
    assert_eq!(last["milestone"], "Phase 1 (continued)");
    let next_phase = repo.shadow("list T3 --json").ok().json();
    assert!(
        next_phase["rows"][0]["needs"]
            .as_array()
            .unwrap()
            .contains(&last["row"])
    );
}

#[test]
fn a_claimed_or_rewired_row_is_not_made_to_wait_for_a_new_task() {
    let list = "- [ ] T1 a\n- [ ] T2 b\n";
    let repo = with_list(list);
    let report = import_twice(&repo, "list.md --commit");
    let [first, second] = [0, 1].map(|at| report["rows"][at]["row"].as_str().unwrap()[1..].to_owned());
    repo.shadow(&format!("edit {second} --needs '' --commit")).ok();
    repo.shadow(&format!("edit {first} --needs {second} --commit")).ok();
    repo.write("list.md", list.replace("- [ ] T2", "- [ ] T3 between\n- [ ] T2"));
    repo.shadow("import list.md --dry-run").ok().says("was left as it is");

    repo.shadow(&format!("edit {first} --needs '' --commit")).ok();
    repo.shadow("import list.md --dry-run").ok().omits("was left as it is");
    repo.shadow(&format!("throw {second} --by a")).ok();
    repo.shadow("import list.md")
        .ok()
        .says(&format!("~{second} was left as it is"));
}
