//! `show`, `list`, `edit`, `cancel`, `reopen` and `block`.

use serde_json::json;

use super::{FINISHED, ready};
use crate::support::{Dir, PLAN};

fn pinned(plan: &str) -> Dir {
    Dir::repo(plan).with("SHADOW_TEST_NOW", "2026-12-02T09:00:00Z")
}

fn listed(repo: &Dir, filter: &str) -> String {
    let report = repo.shadow(&format!("list {filter} --json")).ok().json();
    let ids = report["rows"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["row"].as_str().unwrap());
    ids.collect::<Vec<_>>().join(" ")
}

#[test]
fn show_gives_everything_about_a_row_and_list_gives_the_same_fields() {
    let repo = pinned(PLAN);
    repo.shadow("edit bb22 --note 'newest first' --paths 'src/rank' --commit")
        .ok();
    repo.shadow("throw bb22 --by a").ok();
    repo.shadow("return bb22 --by a --note 'ties are unordered'").ok();
    repo.shadow("throw bb22 --by b").ok();
    let shown = repo.shadow("show bb22 --by b").ok().stdout;
    let shown = shown.split_whitespace().collect::<Vec<_>>().join(" ");
    for fact in [
        "~bb22 queries rank by recency",
        "Notes: - newest first",
        "Proof: cmd test -f rank.txt",
        "Needs: ~aa11",
        "Needed by: ~dd44",
        "Paths: src/rank",
        "Owner: b,",
        "Branch: main",
        "a: ties are unordered",
        "Next: ",
    ] {
        assert!(shown.contains(fact), "no {fact:?} in {shown}");
    }
    repo.shadow("show aa11").ok().prints("test -d . -> pass (accept)");
    repo.shadow("show bb23").exits(1).says("did you mean ~bb22");
    let mut one = repo.shadow("show bb22 --json").ok().json();
    one.as_object_mut().unwrap().remove("schema");
    assert_eq!(repo.shadow("list --json").ok().json()["rows"][1], one);
}

#[test]
fn list_filters_by_status_milestone_seat_and_words() {
    let repo = pinned(FINISHED);
    repo.shadow("unblock cc33 --commit").ok();
    repo.shadow("throw cc33 --by a").ok();
    for (filter, rows) in [
        ("", "~aa11 ~bb22 ~cc33 ~dd44"),
        ("--state completed", "~aa11 ~bb22"),
        ("--state held", "~cc33"),
        ("--state waiting", "~dd44"),
        ("--state ready", ""),
        ("--milestone M2", "~cc33 ~dd44"),
        ("--by a", "~cc33"),
        ("OFFLINE", "~bb22"),
        ("--milestone M2 builds", ""),
    ] {
        assert_eq!(listed(&repo, filter), rows, "{filter}");
    }
    repo.shadow("list --milestone M9").exits(2).says("M2 - search works");
}

#[test]
fn edit_changes_only_its_row_however_the_file_was_saved() {
    let saved = |text: &str| {
        format!(
            "\u{feff}{}",
            text.replace("- [pending] results", "*  [ ] results")
                .replace('\n', "\r\n")
        )
    };
    let repo = pinned(&saved(PLAN));
    let command =
        "edit bb22 --text 'hits rank' --proof 'cmd ls *.txt' --needs '' --paths src --allow already-green --note why";
    repo.shadow(command).ok().prints("Edited ~bb22");
    let edited = PLAN.replace(
        "queries rank by recency ~bb22 | proof: cmd test -f rank.txt | needs: ~aa11",
        "hits rank ~bb22 | proof: cmd `ls *.txt` | paths: src | allow: already-green\n  - why",
    );
    assert_eq!(repo.read("PLAN.md"), saved(&edited));
    repo.shadow(command).ok().prints("already so");
}

#[test]
fn moving_a_row_takes_its_notes_and_makes_no_dod_row() {
    let repo = pinned(PLAN);
    repo.shadow("edit dd44 --note 'on a plane'").ok();
    let moved = repo.shadow("edit dd44 --milestone 'M2 - offline' --json").ok().json();
    assert_eq!(
        [&moved["milestone"], &moved["new_dods"]],
        [&json!("M2 - offline"), &json!([])]
    );
    assert!(
        repo.read("PLAN.md")
            .contains("~bb22, ~cc33\n  - on a plane\n\n## Progress")
    );
    assert_eq!(repo.shadow("lint").ok().stdout, "PLAN.md: clean\n");
}

#[test]
fn a_refused_edit_changes_nothing() {
    let repo = pinned(PLAN);
    for (command, exit, cause) in [
        ("edit bb22", 2, "required"),
        ("edit bb22 --proof ''", 2, "empty"),
        ("edit bb22 --proof 'cmd a; b'", 1, "PROOF-SHELL-OPERATOR"),
        ("edit bb22 --needs bb22", 1, "NEEDS-CYCLE"),
        ("edit bb22 --needs zz99", 1, "NEEDS-DANGLE"),
        ("edit bb22 --allow everything", 2, "everything"),
        ("edit bb22 --milestone M9", 2, "no milestone"),
        ("add x --proof 'cmd a' --blocks aa11", 1, "completed, not open"),
        ("add x --proof 'cmd a' --needs bb22 --blocks bb22", 1, "NEEDS-CYCLE"),
        ("cancel aa11 --why old", 1, "completed, not open"),
        ("cancel bb22 --why ' '", 2, "empty"),
        ("reopen bb22", 1, "pending, not completed"),
        ("block aa11 --wake later", 1, "completed, not open"),
    ] {
        repo.shadow(command).exits(exit).says(cause);
        assert_eq!(repo.read("PLAN.md"), PLAN, "{command}");
    }
}

#[test]
fn a_row_that_another_seat_holds_is_changed_only_by_force() {
    let repo = pinned(PLAN);
    repo.shadow("throw bb22 --by a").ok();
    for command in [
        "edit bb22 --text x",
        "edit bb22 --text x --by b",
        "cancel bb22 --why x",
        "add x --proof 'cmd false' --blocks bb22",
        "block bb22 --wake later",
    ] {
        repo.shadow(command).exits(1).says("held by a").omits("--force");
    }
    assert_eq!(repo.read("PLAN.md"), PLAN);
    repo.shadow("edit bb22 --note mine --by a").ok();
    repo.shadow("cancel bb22 --why x --force")
        .ok()
        .says("a still has a claim");
    repo.shadow("return bb22 --by a").ok();
}

#[test]
fn add_blocks_a_row_and_its_notes_reach_the_packet() {
    let repo = pinned(PLAN);
    let long = "word ".repeat(200);
    let added = repo.shadow(&format!(
        "add x --proof 'cmd false' --blocks cc33 --note first --note '{long}' --commit"
    ));
    let id = added.ok().stdout.trim().to_owned();
    assert!(!ready(&repo).contains(&"~cc33".to_owned()));
    let packet = repo.shadow(&format!("throw '{id}' --by a")).ok().stdout;
    let notes = packet.lines().find(|line| line.starts_with("NOTES: ")).unwrap();
    assert!(notes.contains("first") && notes.contains("git shadow show"), "{notes}");
    assert!((110..=120).contains(&notes.matches("word").count()), "{notes}");
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "needs a debug build")]
fn cancel_mends_needs_and_its_id_is_never_used_again() {
    let repo = pinned(PLAN);
    repo.shadow("edit cc33 --needs bb22").ok();
    repo.shadow("block cc33 --wake 'the design is in'").ok();
    repo.shadow("cancel cc33 --why 'one page is enough'")
        .ok()
        .prints("~dd44 now needs ~bb22\n");
    repo.shadow("edit dd44 --needs ''").ok();
    repo.shadow("add launch --needs dd44").ok();
    repo.shadow("cancel dd44 --why later").ok().prints("now needs ~bb22\n");
    assert!(!repo.read("PLAN.md").contains("(DoD)"));
    let plan = repo.read("PLAN.md");
    let line = "- 2026-12-02T09:00:00Z CANCELLED ~cc33 results page in ten at a time | why: one page is enough\n";
    assert!(plan.contains(line) && !plan.contains("\n- ~cc33 is blocked"), "{plan}");
    assert_eq!(repo.shadow("lint").ok().stdout, "PLAN.md: clean\n");
    repo.shadow("edit cc33 --text back")
        .exits(1)
        .says("~cc33 was cancelled");
}

#[test]
fn a_typed_cancelled_points_to_the_command_which_mends_it() {
    let repo = pinned(&PLAN.replace("[pending] results", "[cancelled] results"));
    repo.shadow("lint").exits(1).prints("git shadow cancel cc33 --why");
    repo.shadow("cancel cc33 --why typed").ok();
    assert_eq!(repo.shadow("lint").ok().stdout, "PLAN.md: clean\n");
}

#[test]
fn a_reopened_row_takes_its_dod_row_along_and_can_be_claimed_again() {
    let repo = pinned(FINISHED);
    assert_eq!(repo.shadow("reopen aa11 --commit --json").ok().json()["dod"], "~bb22");
    assert_eq!(ready(&repo), ["~aa11"]);
    for round in ["10", "11"] {
        let repo = repo.with("SHADOW_TEST_NOW", format!("2026-12-02T{round}:00:00Z"));
        repo.shadow("throw aa11 --by a").ok();
        repo.shadow("accept aa11 --by a --allow no-change").ok();
        repo.shadow("reopen aa11 --commit").ok();
    }
}

#[test]
fn edits_on_two_branches_merge_clean() {
    let repo = pinned(PLAN);
    repo.shadow("init").ok();
    repo.git(&["branch", "other"]);
    for command in [
        "edit bb22 --text 'hits rank' --note ours",
        "reopen aa11",
        "block dd44 --wake later",
    ] {
        repo.shadow(&format!("{command} --commit")).ok();
    }
    repo.git(&["switch", "-q", "other"]);
    for command in [
        "edit bb22 --proof 'cmd false'",
        "cancel cc33 --why no",
        "add x --proof 'cmd false'",
    ] {
        repo.shadow(&format!("{command} --commit")).ok();
    }
    repo.git(&["merge", "-q", "--no-edit", "main"]);
    assert_eq!(repo.shadow("lint").ok().stdout, "PLAN.md: clean\n");
    let plan = repo.read("PLAN.md");
    assert!(
        plan.contains("hits rank ~bb22 | proof: cmd false | needs: ~aa11\n  - ours\n"),
        "{plan}"
    );
    assert_eq!(listed(&repo, "--state blocked"), "~dd44");
}
