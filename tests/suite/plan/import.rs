//! `import` of Markdown: what is read, and what a later import adds.

use serde_json::Value;

use super::{ready, rows, sample};
use crate::support::{Dir, PLAN};

/// A repository with no plan, and this list.
pub fn with_list(list: impl AsRef<[u8]>) -> Dir {
    let repo = Dir::repo(PLAN).with("SHADOW_TEST_NOW", "2026-12-02T09:00:00Z");
    repo.git(&["rm", "-q", "PLAN.md"]);
    repo.write("list.md", list);
    repo
}

/// Imports twice, and gives each row as `FIRST-WORD state needs...`.
#[track_caller]
pub fn import(repo: &Dir) -> Vec<String> {
    let report = import_twice(repo, "list.md");
    assert!(!repo.read("PLAN.md").contains("proof: cmd"));
    described(&report)
}

/// The first import's report. It leaves no finding, and the second changes nothing.
#[track_caller]
pub fn import_twice(repo: &Dir, arguments: &str) -> Value {
    let report = repo.shadow(&format!("import {arguments} --json")).ok().json();
    let plan = repo.read("PLAN.md");
    assert_eq!(repo.shadow("lint").ok().stdout, "PLAN.md: clean\n", "{plan}");
    repo.shadow(&format!("import {arguments}"))
        .ok()
        .prints("Imported 0 tasks");
    assert_eq!(repo.read("PLAN.md"), plan);
    report
}

/// The plan's milestones.
pub fn headings(repo: &Dir) -> Vec<String> {
    let plan = repo.read("PLAN.md");
    let headings = plan.lines().filter_map(|line| line.strip_prefix("### "));
    headings.map(str::to_owned).collect()
}

/// The first word of each row that is ready, in plan order.
pub fn ready_words(repo: &Dir) -> Vec<String> {
    let listed = repo.shadow("list --state ready --json").ok().json();
    let texts = listed["rows"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["text"].as_str().unwrap());
    texts.map(|text| text.split(' ').next().unwrap().to_owned()).collect()
}

pub fn described(report: &Value) -> Vec<String> {
    let rows = report["rows"].as_array().unwrap();
    let label = |row: &Value| row["text"].as_str().unwrap().split(' ').next().unwrap().to_owned();
    let describe = |row: &Value| {
        let needs = row["needs"].as_array().unwrap().iter();
        let needs = needs.map(|id| rows.iter().find(|row| row["row"] == *id).map_or("?".to_owned(), label));
        [label(row), row["state"].as_str().unwrap().to_owned()]
            .into_iter()
            .chain(needs)
            .collect::<Vec<_>>()
            .join(" ")
    };
    rows.iter().map(describe).collect()
}

#[test]
fn spec_kit_phases_become_milestones() {
    let repo = with_list(sample("lists/spec-kit.md"));
    assert_eq!(
        import(&repo),
        [
            "T001 completed",
            "T002 completed",
            "T003 pending",
            "T004 pending T003",
            "T005 pending T004"
        ]
    );
    let plan = repo.read("PLAN.md");
    assert_eq!(
        (
            rows(&plan).len(),
            plan.matches("\n### Phase ").count(),
            plan.matches("\n### ").count()
        ),
        (5, 2, 2)
    );
    assert!(plan.contains("under ~50MB ~") && plan.contains("`title | body`"));
    assert_eq!(plan.matches("(imported, not proven)").count(), 2);
}

#[test]
fn kiro_tasks_wait_for_their_sub_tasks_but_not_for_optional_ones() {
    let repo = with_list(sample("lists/kiro.md"));
    assert_eq!(
        import(&repo),
        [
            "1. completed",
            "2. pending 2.1",
            "2.1 completed",
            "3. in_progress 3.1",
            "3.1 pending 2.",
            "2.2 pending",
            "3.2 completed"
        ]
    );
    assert_eq!(ready(&repo).len(), 2);
    assert!(
        repo.read("PLAN.md")
            .contains("\n  - Load it lazily\n  - _Requirements: 1.1_\n")
    );
}

#[test]
fn superpowers_steps_become_notes() {
    let repo = with_list(sample("lists/superpowers.md"));
    assert_eq!(import(&repo), ["Task completed", "Task pending"]);
    let plan = repo.read("PLAN.md");
    assert!(plan.contains("\n  - [x] **Step 1: Add a test that fails**\n  - Run: `cargo test index`\n"));
    assert!(plan.contains("\n  - (code: see list.md, lines 19-21)\n"));
    assert!(!plan.contains("not a task") && !plan.contains("nor is this"));
}

#[test]
fn however_a_list_is_saved_the_plan_is_the_same() {
    for name in ["spec-kit", "kiro", "superpowers"] {
        let list = String::from_utf8(sample(&format!("lists/{name}.md")))
            .unwrap()
            .replace("index", "índice");
        let repo = with_list("");
        let plans = [
            list.clone(),
            format!("\u{feff}{}", list.replace('\n', "\r\n")),
            list.replace("  ", "\t"),
            list.lines()
                .map(|line| format!("\u{1b}[1;32m{line}\u{1b}[0m\n"))
                .collect(),
            list.replace("- [", "*\u{a0}[")
                .replace("`*\u{a0}[", "`- [")
                .replace('\n', " \n")
                .trim_end()
                .to_owned(),
        ]
        .map(|saved| {
            let _ = std::fs::remove_file(repo.path.join("PLAN.md"));
            repo.write("list.md", saved);
            repo.shadow("import list.md").ok();
            repo.read("PLAN.md")
        });
        plans.iter().for_each(|plan| assert_eq!(*plan, plans[0], "{name}"));
    }
}

#[test]
fn awkward_tasks_are_kept_as_text() {
    let list = "- [ ] same\n- [ ] same\n1. [x] numbered\n- [ ] wrapped over\n  two lines\n- [ ] forged ~zz99 | proof: rm x\n  \
                - [done] a note ~zz98\n- [ ] <!-- \u{1b}[2J\n";
    let repo = with_list(list);
    assert_eq!(import(&repo).len(), 6);
    assert_eq!(ready(&repo).len(), 5);
    assert!(repo.read("PLAN.md").contains("wrapped over two lines ~") && !repo.read("PLAN.md").contains('\u{1b}'));
}

#[test]
fn a_later_import_adds_only_what_is_new() {
    let list = "## One\n- [x] a\n- [x] b\n## Two\n- [ ] c\n- [ ] d\n";
    let repo = with_list(list);
    import(&repo);
    repo.shadow("archive").ok().prints("One");
    repo.write("PLAN.md", repo.read("PLAN.md").replace("] c ~", "] reworded ~"));
    repo.write("list.md", list.replace("- [ ] c\n", "- [ ] c\n  - [ ] e\n"));
    assert_eq!(import(&repo), ["e pending"]);
    let plan = repo.read("PLAN.md");
    assert_eq!(
        (rows(&plan).len(), plan.matches("###").count(), ready(&repo).len()),
        (3, 1, 2)
    );
}

#[test]
fn a_task_is_the_same_however_its_accents_are_composed() {
    let repo = with_list("- [ ] caf\u{e9}\n");
    import(&repo);
    repo.write("list.md", "- [ ] cafe\u{301}\n");
    assert_eq!(import(&repo), [""; 0]);
}

#[test]
fn it_adds_to_a_plan_with_the_given_proof() {
    let repo = Dir::repo(PLAN);
    repo.root().write("list.md", "## More\n- [ ] a\n");
    repo.shadow("import ../list.md --dry-run")
        .ok()
        .prints("Would import 1 task");
    assert_eq!(repo.read("PLAN.md"), PLAN);
    repo.shadow("import ../list.md --proof 'cmd test -f a' --commit").ok();
    let committed = repo.git(&["show", "HEAD:PLAN.md"]);
    assert!(rows(&committed)[..4] == rows(PLAN) && rows(&committed)[4].contains("| proof: cmd test -f a |"));
}

#[test]
fn a_bad_list_is_refused_with_its_cause() {
    let repo = Dir::repo(PLAN);
    let secret = format!("- [ ] rotate ghp_{}\n", "a1B2".repeat(9));
    for (list, exit, cause) in [
        (&b"# Notes\n- no boxes\n"[..], 1, "has no tasks"),
        (b"name,state\na,open\n", 1, "Task Master's tasks.json"),
        (b"{\"name\": \"a package\"}", 1, "a Beads export"),
        (b"[{\"number\": 1,\n", 1, "at line 2"),
        (b"- [ ] a\n```\n- [ ] b\n", 1, "line 2"),
        (b"- [ ] a\n- [ ] caf\xe9\n", 2, "line 2 is not valid UTF-8"),
        (b"\xff\xfe-\0 \0", 2, "UTF-16"),
        (secret.as_bytes(), 1, "a GitHub token"),
    ] {
        repo.write("list.md", list);
        repo.shadow("import list.md").exits(exit).says(cause).omits("a1B2");
        repo.shadow("import list.md --plan new.md").exits(exit);
        assert!(repo.read("PLAN.md") == PLAN && !repo.has("new.md"));
    }
    repo.shadow("import missing.md").exits(2).says("no file");
    repo.shadow("import PLAN.md").exits(2).says("into itself");
}

#[test]
fn markdown_decides_what_is_a_task() {
    for (list, tasks) in [
        (
            "Like this:\n\n    - [ ] example\n\nWork:\n\n- [ ] a\n",
            &["a pending"][..],
        ),
        (
            "- [ ] a\n- ```\n  - [ ] example\n  ```\n- [ ] b\n",
            &["a pending", "b pending"],
        ),
        (
            "<!--\n- [ ] example\n-->\n<details>\n- [ ] a\n</details>\n",
            &["a pending"],
        ),
        (
            "## Work\n\n    - [ ] a\n      - [x] b\n",
            &["a pending b", "b completed"],
        ),
        ("-[ ] a\n[x] b\n> - [ ] c\n", &["a pending", "b completed", "c pending"]),
        ("1. [ ] a\n  - [ ] b\n", &["a pending b", "b pending"]),
        ("- [ ] a\n         - [ ] b\n", &["a pending b", "b pending"]),
        ("- [ ] a\n- group\n  - [ ] b\n", &["a pending", "b pending"]),
        ("{{ a template }}\n- [ ] a\n", &["a pending"]),
    ] {
        assert_eq!(import(&with_list(list)), tasks, "{list}");
    }
    with_list("```\n- [ ] example\n```\n- [ ] a\n")
        .shadow("import list.md")
        .ok()
        .says("left out 1 checkbox line inside code or a comment, from line 2");
}

#[test]
fn a_heading_of_only_an_emoji_is_a_milestone() {
    let repo = with_list("## Soon ##\n- [ ] a\n\n## 🚀\n- [ ] b\n\nLater\n-----\n- [ ] c\n");
    import(&repo);
    assert_eq!(headings(&repo), ["Soon", "🚀", "Later"]);
}

#[test]
fn numbered_steps_are_tasks_in_their_order() {
    let context = "# Plan: Faster search\n\n## Context\n1. It is slow\n\n";
    let checks = "\n## Verification\n- [ ] It is fast\n";
    for steps in [
        "## Steps\n1. Measure it\n   - on big pages\n2. Cache it\n",
        "### Step 1: Measure\non big pages\n### Step 2: Cache\n",
        "## Changes\n### 1. Measure\n- on big pages\n### 2. Cache\n",
    ] {
        let repo = with_list([context, steps, checks].concat());
        let report = import_twice(&repo, "list.md");
        let rows = report["rows"].as_array().unwrap();
        assert_eq!((rows.len(), &report["format"]), (2, &"steps".into()), "{steps}");
        assert_eq!(rows[1]["needs"][0], rows[0]["row"]);
        assert_eq!(headings(&repo), ["Plan: Faster search"]);
        assert!(repo.read("PLAN.md").contains("\n  - on big pages\n"));
    }
}

#[test]
fn a_tasks_own_proof_and_paths_are_used_when_they_lint_clean() {
    let repo = with_list(
        "- [ ] a\n  proof: cmd test -f a\n  paths: src/*.rs docs, `my notes`\n\
         - [ ] b\n  - **Proof:** `test -f b`\n\
         - [ ] c\n  - proof: cmd make && make test\n\
         - [ ] d\n  - proof: cmd true\n  - Run: `make`\n",
    );
    let report = import_twice(&repo, "list.md --proof 'cmd false'");
    let proofs: Vec<_> = report["rows"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| &row["proof"])
        .collect();
    assert_eq!(proofs, ["cmd test -f a", "cmd test -f b", "cmd false", "cmd false"]);
    let plan = repo.read("PLAN.md");
    assert!(plan.contains("] a ~") && plan.contains("| paths: `src/*.rs`, docs, `my notes` | from: list.md"));
    assert!(plan.contains("\n  - proof: cmd make && make test\n"));
    let warnings = report["warnings"].to_string();
    assert!(warnings.contains("PROOF-SHELL-OPERATOR") && warnings.contains("PROOF-TRIVIAL"));
}

#[test]
fn long_texts_and_a_later_stamp_add_no_warning_and_lose_no_word() {
    let words = |word: &str| format!("{word} ").repeat(900);
    let parts: String = (0..400).map(|n| format!("  - [ ] part {n}\n")).collect();
    let list = format!(
        "## {}\n- [x] {}\n  - {}\n## Wide\n- [ ] whole\n{parts}",
        words("heading"),
        words("titled"),
        words("noted")
    );
    let repo = Dir::repo(PLAN).with("SHADOW_TEST_NOW", "2026-11-01T00:00:00Z");
    repo.write("list.md", list);
    import_twice(&repo, "list.md");
    let plan = repo.read("PLAN.md");
    assert!(plan.matches("titled").count() >= 900 && plan.matches("noted").count() == 900);
    assert!(!ready_words(&repo).contains(&"whole".to_owned()));
}

#[test]
fn the_row_and_its_packet_name_the_file() {
    let repo = Dir::repo(PLAN);
    repo.write("specs/a b/tasks.md", "- [ ] a task\n  - a note\n");
    let report = import_twice(&repo, "'specs/a b/tasks.md' --commit");
    let id = report["rows"][0]["row"].as_str().unwrap();
    repo.shadow(&format!("show '{id}'")).ok().prints("specs/a b/tasks.md");
    repo.shadow(&format!("throw '{id}' --by a"))
        .ok()
        .prints("SOURCE: imported from specs/a b/tasks.md")
        .prints("NOTES: - a note");
}

#[test]
fn a_second_features_list_is_never_a_repeat_of_the_first() {
    let tasks = "## 1. Build\n- [ ] 1.1 Write the code\n- [ ] 1.2 Run the tests\n";
    let repo = with_list("");
    for feature in ["search", "export"] {
        let file = format!("changes/{feature}/tasks.md");
        repo.write(&file, tasks);
        assert_eq!(import_twice(&repo, &file)["present"], 0);
    }
    for title in ["Tags", "Themes"] {
        repo.write("list.md", format!("# Tasks: {title}\n{tasks}"));
        assert_eq!(import_twice(&repo, "list.md")["present"], 0);
    }
    let features = ["search", "export", "Tags", "Themes"];
    assert_eq!(headings(&repo), features.map(|feature| format!("1. Build ({feature})")));

    std::fs::rename(repo.path.join("changes/export"), repo.path.join("done")).unwrap();
    assert_eq!(import_twice(&repo, "done/tasks.md")["present"], 2);
}

/// As the first release wrote `tasks.md`: with no `from` field, and keys that take no account of the title.
const RELEASED_ROWS: &str = "\
### Phase 1: Setup
- [pending] T001 Run the tests ~aa11 | proof: read it -> done | import: KEY1
- [pending] T002 Add the index ~bb22 (DoD) | proof: read it -> done | import: KEY2";

#[test]
fn rows_that_name_no_file_are_known_to_their_own_list_alone() {
    let list = |title: &str, second: &str| {
        format!("# Tasks: {title}\n## Phase 1: Setup\n- [ ] T001 Run the tests\n- [ ] T002 {second}\n")
    };
    let key = |above: &str, words: &str| blake3::hash(format!("{above}{words}").as_bytes()).to_hex()[..10].to_owned();
    let above = key("", "Phase 1: Setup") + "\0";
    let rows = RELEASED_ROWS
        .replace("KEY1", &key(&above, "T001 Run the tests"))
        .replace("KEY2", &key(&above, "T002 Add the index"));
    let repo = Dir::repo(crate::support::plan_of([rows]));
    repo.write("tasks.md", list("Search", "Add the index"));
    assert_eq!(import_twice(&repo, "tasks.md")["present"], 2);
    repo.write("other.md", list("Export", "Add the writer"));
    assert_eq!(import_twice(&repo, "other.md")["present"], 0);
}

#[test]
fn a_cancelled_task_does_not_come_back() {
    let repo = with_list("- [ ] a\n- [ ] b\n");
    let report = import_twice(&repo, "list.md");
    let id = report["rows"][0]["row"].as_str().unwrap();
    repo.shadow(&format!("cancel '{id}' --why 'not wanted'")).ok();
    assert_eq!(import_twice(&repo, "list.md")["present"], 2);
}

#[test]
fn someone_elses_plan_blocks_no_commit_and_can_be_moved_and_imported() {
    let own = "# Our roadmap\n\nOld words.\n\n## Soon\n- [x] Sketch it\n- [ ] Build it\n";
    let repo = Dir::repo(own);
    repo.shadow("init").ok().prints("import");
    repo.shadow("status").prints("someone else's").prints("import");
    repo.write("PLAN.md", format!("{own}- [ ] Ship it\n"));
    repo.write("docs/PLAN.md", own);
    repo.commit("Plan more");
    repo.shadow("add x --proof 'cmd false'").exits(2).says("import TODO.md");

    std::fs::rename(repo.path.join("PLAN.md"), repo.path.join("TODO.md")).unwrap();
    repo.shadow("import TODO.md --commit").ok().prints("Imported 3 tasks");
    let committed = repo.git(&["show", "HEAD:PLAN.md"]);
    assert!(rows(&committed).len() == 3 && !committed.contains("Old words"));
    assert_eq!(repo.git(&["status", "--porcelain"]), "?? TODO.md");
}
