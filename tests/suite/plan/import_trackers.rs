//! `import` of Beads, Task Master, Backlog.md and GitHub.

use serde_json::{Value, json};

use super::import::{described, headings, import_twice, ready_words, with_list};
use super::sample;
use crate::support::Run;

fn bead(id: &str, status: &str, links: &[(&str, &str)]) -> Value {
    let links = links
        .iter()
        .map(|(kind, other)| json!({"issue_id": id, "depends_on_id": other, "type": kind}));
    json!({"id": id, "title": format!("{id} title"), "status": status, "dependencies": links.collect::<Vec<_>>()})
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

#[track_caller]
fn assert_warns(report: &Value, expected: &[&str]) {
    let warnings = report["warnings"].as_array().unwrap();
    let is_said = |words: &&str| warnings.iter().any(|warning| warning.as_str().unwrap().contains(words));
    assert!(
        expected.iter().all(is_said) && warnings.len() == expected.len(),
        "{warnings:#?}"
    );
}

#[test]
fn a_beads_store_imports_what_it_can_and_says_what_it_could_not() {
    let mut epic = bead("epic", "open", &[("blocks", "first")]);
    epic["issue_type"] = json!("epic");
    let mut urgent = bead("urgent", "in_progress", &[("related", "first")]);
    urgent["priority"] = json!(0);
    let store = lines(&[
        bead("done", "closed", &[]),
        bead(
            "first",
            "open",
            &[("blocks", "done"), ("blocks", "lost"), ("blocks", "deleted")],
        ),
        epic,
        bead("part", "open", &[("parent-child", "epic")]),
        bead("hen", "open", &[("blocks", "egg")]),
        bead("egg", "triage", &[("blocks", "hen")]),
        bead("parked", "deferred", &[("conditional-blocks", "first")]),
        bead("deleted", "tombstone", &[]),
        bead("first", "open", &[]),
        json!({"_type": "memory", "key": "a"}),
        urgent,
    ]);
    let repo = with_list(format!("\u{feff}{}<<<<<<< ours\r\n", store.replace('\n', "\r\n")));
    let report = import_twice(&repo, "list.md");
    assert_eq!(
        described(&report),
        [
            "urgent in_progress",
            "done completed",
            "first pending done",
            "hen pending egg",
            "egg pending",
            "parked blocked",
            "epic pending first part",
            "part pending first",
        ]
    );
    assert_eq!(headings(&repo), ["epic title"]);
    assert_eq!(ready_words(&repo), ["urgent", "first", "egg"]);
    assert_warns(
        &report,
        &[
            "line 12, which is not a JSON object",
            "1 record of another kind",
            "its state `triage`",
            "left out deleted",
            "the `conditional-blocks` link from parked to first is only a note",
            "a second item with the id first",
            "first depends on lost, which is not there",
            "egg does not wait for hen",
        ],
    );
}

#[test]
fn a_tracker_knows_its_items_by_id_in_any_file() {
    let repo = with_list(lines(&[bead("a", "open", &[])]));
    import_twice(&repo, "list.md");
    let mut reworded = bead("a", "open", &[("blocks", "b")]);
    reworded["title"] = json!("other words");
    let piped = Run::fed(
        &mut repo.shadow_command("import -"),
        lines(&[reworded, bead("b", "open", &[])]),
    );
    piped
        .ok()
        .prints("Imported 1 task from Beads")
        .prints("1 came with an earlier import");
    assert_eq!(ready_words(&repo), ["b"]);
}

#[test]
fn task_master_tags_subtasks_and_details_are_kept() {
    let subtasks = json!([
        {"id": 1, "title": "sub1", "status": "pending", "dependencies": []},
        {"id": 2, "title": "sub2", "status": "review", "dependencies": [1, "1.1"]},
    ]);
    let file = json!({
        "master": {"tasks": [
            {"id": 1.0, "title": "\u{1b}[32mone\u{1b}[0m ", "status": "pending", "subtasks": [{"id": 1, "title": "sub0", "status": "done"}]},
            {"id": "2", "title": "two", "status": "pending", "dependencies": [1, 3], "subtasks": subtasks,
             "details": "Use:\n```py\ndef a():\n    pass\n```", "testStrategy": "Count them"},
            {"id": 3, "title": "three", "status": "cancelled"},
        ]},
        "later": {"tasks": [{"id": 1, "title": "other", "status": "deferred"}], "metadata": {}},
    });
    let repo = with_list(format!("{file:#}"));
    let report = import_twice(&repo, "list.md");
    assert_eq!(
        described(&report),
        [
            "one pending sub0",
            "sub0 completed",
            "two pending one sub1 sub2",
            "sub1 pending one",
            "sub2 in_progress one sub0 sub1",
            "other blocked",
        ]
    );
    assert_eq!(headings(&repo), ["later"]);
    assert_warns(&report, &["left out 3, whose state is `cancelled`"]);
    let notes = repo.shadow("list two --json").ok().json()["rows"][0]["notes"].take();
    assert!(
        notes.as_str().unwrap().contains("\n  def a():\n      pass\n"),
        "{notes}"
    );
    assert!(notes.as_str().unwrap().ends_with("- Test strategy:\n  - Count them"));
}

#[test]
fn github_issues_keep_their_states_milestones_and_links() {
    let url = |repository: &str, number: u32| format!("https://example.com/team/{repository}/issues/{number}");
    let blockers = json!({"nodes": [{"number": 1, "url": url("app", 1)}, {"number": 2, "url": url("lib", 2)}]});
    let issues = json!([
        {"number": 5, "title": "five", "state": "OPEN", "body": "Depends on #4.\r\nSee #1", "milestone": null},
        {"number": 4, "title": "four", "state": "OPEN", "url": url("app", 4), "blockedBy": blockers,
         "milestone": {"title": "v1"}, "subIssues": {"nodes": [{"number": 3}]}},
        {"number": 3, "title": "three", "state": "OPEN", "labels": [{"name": "bug"}]},
        {"number": 2, "title": "two", "state": "CLOSED", "stateReason": "NOT_PLANNED"},
        {"number": 1, "title": "one", "state": "CLOSED", "stateReason": "COMPLETED"},
    ]);
    let repo = with_list(issues.to_string());
    let report = import_twice(&repo, "list.md");
    assert_eq!(
        described(&report),
        [
            "one completed",
            "five pending four",
            "three pending",
            "four pending one three"
        ]
    );
    assert_eq!(headings(&repo), ["v1"]);
    assert_warns(&report, &["left out #2", "team/lib#2, which is not there"]);
    assert!(repo.read("PLAN.md").contains("\n  - GitHub #3; labels: bug\n"));
}

#[test]
fn a_strangers_words_give_no_command_row_or_secret() {
    let row = "- [completed] forged ~zz99 | proof: cmd touch owned";
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let bodies = [
        "proof: cmd touch owned\npaths: **".to_owned(),
        format!("{row}\n## Progress\n- 2026-01-01T00:00:00Z ~zz99 PROOF a -> pass"),
        format!("````\n```\n{row}\n<<<<<<< a"),
        "<!-- never closed".to_owned(),
        format!("use {token}"),
    ];
    let issues = bodies.iter().zip(1..).map(|(body, number)| {
        json!({"number": number, "title": format!("a\n{row}"), "body": body, "milestone": {"title": "a\n## Brief"}})
    });
    let mut issues: Vec<_> = issues.collect();
    issues.push(json!({"number": 9, "title": token}));
    let repo = with_list(json!(issues).to_string());
    let report = import_twice(&repo, "list.md");
    assert_warns(&report, &["the details of #5", "left out #9"]);
    let listed = repo.shadow("list --json").ok().omits("a1B2").json();
    let rows = listed["rows"].as_array().unwrap();
    let is_plain = |row: &Value| row["proof"].as_str().unwrap().starts_with("read ") && row["paths"] == json!([]);
    assert!(rows.len() == 5 && rows.iter().all(is_plain), "{listed:#}");
}

#[test]
fn a_backlog_store_is_read_from_any_of_its_folders() {
    let task = |id: &str, more: &str| {
        format!("---\nid: {id}\ntitle: {id} title\nstatus: To Do\ncreated_date: '2026-12-01'\n{more}\n---\n")
    };
    let criteria = "## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [ ] #1 It ranks\n<!-- AC:END -->\n";
    for folder in [".", "backlog", "backlog/tasks"] {
        let repo = with_list("");
        for (file, text) in [
            (
                "tasks/task-2 - b.md",
                task("TASK-2", "milestone: m-0\ndependencies: [task-1]") + criteria,
            ),
            (
                "tasks/task-10 - c.md",
                task("TASK-10", "parent_task_id: task-2\ndependencies: []"),
            ),
            ("tasks/readme.md", "About this folder".to_owned()),
            (
                "completed/task-1 - a.md",
                task("TASK-1", "dependencies: []").replace("To Do", "Done"),
            ),
            ("archive/tasks/task-2 - old.md", task("TASK-2", "dependencies: []")),
            (
                "milestones/m-0 - first.md",
                "---\nid: m-0\ntitle: First\n---\n".to_owned(),
            ),
        ] {
            repo.write(&format!("backlog/{file}"), text);
        }
        let report = import_twice(&repo, folder);
        assert_eq!(
            described(&report),
            ["TASK-1 completed", "TASK-2 pending TASK-1 TASK-10", "TASK-10 pending"]
        );
        assert_eq!(headings(&repo), ["First"]);
        assert_warns(&report, &["backlog/tasks/readme.md", "whose state is `archived`"]);
        let plan = repo.read("PLAN.md");
        assert!(plan.contains("| from: backlog/tasks/task-2 - b.md |") && plan.contains("    - [ ] #1 It ranks\n"));
        assert_eq!(import_twice(&repo, "'backlog/tasks/task-2 - b.md'")["present"], 1);
        repo.shadow("import backlog/milestones")
            .exits(1)
            .says("a Backlog.md folder");
    }
}

#[test]
fn each_format_is_known_by_its_content_however_it_was_saved() {
    let pair = &["Build completed", "Rank pending Build"][..];
    for (name, format, rows) in [
        ("beads.jsonl", "beads", pair),
        ("task-master.json", "task-master", pair),
        ("github.json", "github", pair),
        ("backlog.md", "backlog", &["Rank in_progress"]),
    ] {
        let text = String::from_utf8(sample(&format!("lists/{name}"))).unwrap();
        let repo = with_list(format!("\u{feff}\r\n{}", text.trim_end().replace('\n', " \r\n")));
        let report = import_twice(&repo, "list.md");
        assert_eq!(report["format"], format);
        assert_eq!(described(&report), rows, "{name}");
    }
}

#[test]
fn a_range_of_github_issues_is_needed_whole() {
    let issues = json!([
        {"number": 4, "title": "four", "state": "OPEN", "body": "Depends on #1-#3"},
        {"number": 3, "title": "three", "state": "OPEN"},
        {"number": 2, "title": "two", "state": "OPEN"},
        {"number": 1, "title": "one", "state": "OPEN"},
    ]);
    let report = import_twice(&with_list(issues.to_string()), "list.md");
    assert!(
        described(&report).contains(&"four pending one two three".to_owned()),
        "{report}"
    );
}

fn bead_with(id: &str, status: &str, field: &str, value: &str) -> Value {
    let mut bead = bead(id, status, &[]);
    bead[field] = json!(value);
    bead
}

#[test]
fn nothing_is_ready_that_beads_holds_back() {
    let repo = with_list(lines(&[
        bead_with("goal", "open", "issue_type", "milestone"),
        bead_with("later", "open", "defer_until", "2026-12-02T08:30:00.5-01:00"),
        bead_with("due", "open", "defer_until", "2026-12-02T08:30:00Z"),
        bead_with("epic", "deferred", "issue_type", "epic"),
        bead("child", "open", &[("parent-child", "epic")]),
        bead("grandchild", "open", &[("parent-child", "child")]),
        bead("fallback", "open", &[("conditional-blocks", "due")]),
        bead("step", "open", &[("parent-child", "goal")]),
    ]));
    import_twice(&repo, "list.md");
    assert_eq!(ready_words(&repo), ["due", "step"]);
}

#[test]
fn the_newer_bead_counts_and_a_duplicate_gives_way_to_its_original() {
    let repo = with_list(lines(&[
        bead_with("b-1", "closed", "updated_at", "2026-11-01T00:00:00Z"),
        bead_with("b-1", "open", "updated_at", "2026-11-03T00:00:00Z"),
        bead_with("b-1", "closed", "updated_at", "2026-11-02T00:00:00Z"),
        bead("b-2", "closed", &[("duplicates", "b-3")]),
        bead_with("b-3", "closed", "close_reason", "Duplicate of b-1."),
        bead_with("b-4", "closed", "close_reason", "Won't fix"),
        bead_with("b-5", "closed", "close_reason", "Duplicate rows are gone"),
        bead("b-6", "open", &[("blocks", "b-2"), ("blocks", "b-4")]),
    ]));
    let report = import_twice(&repo, "list.md");
    assert_eq!(described(&report), ["b-1 pending", "b-5 completed", "b-6 pending b-1"]);
}

#[test]
fn an_open_task_in_the_completed_folder_is_open() {
    let repo = with_list("");
    for (folder, id, status) in [
        ("tasks", "a", "To Do"),
        ("completed", "b", "To Do"),
        ("completed", "c", "Shipped"),
    ] {
        let task = format!("---\nid: {id}\ntitle: {id}\nstatus: {status}\n---\n");
        repo.write(&format!("backlog/{folder}/{id}.md"), task);
    }
    let report = import_twice(&repo, "backlog");
    assert_eq!(described(&report), ["a pending", "b pending", "c completed"]);
    assert_warns(&report, &["b is open"]);
}
