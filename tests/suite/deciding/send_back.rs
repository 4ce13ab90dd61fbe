//! `redo` and `reject`.

use super::{killed_at_each_step, needs};
use crate::agents::stand_in::{DO_THE_ROW, StandIn};
use crate::support::team::Team;
use crate::support::{Dir, Run, plan_of, row};

/// Does the row, and what a note asks for.
fn obliging(repo: &Dir) -> StandIn {
    let body = format!(r#"{DO_THE_ROW}; grep -q 'be kinder' "$call/stdin" && touch kind.txt; say Done."#);
    StandIn::new(repo, "claude", &body)
}

fn after(line: &str) -> Dir {
    let repo = Dir::repo(plan_of([row(0)]));
    obliging(&repo);
    repo.shadow(line).ok();
    repo
}

#[test]
fn waiting_work_goes_back_with_the_note_though_its_proof_passes() {
    let repo = after("run --hold");
    let engine = obliging(&repo);
    repo.shadow("redo 0000 --note 'be kinder'").ok();
    assert_eq!(needs(&repo), [""; 0]);
    repo.shadow("redo 0000 --note 'be kinder'").ok().prints("already");
    repo.shadow("run").ok();
    assert!(engine.calls()[1].stdin.contains("The work so far is in the folder"));
    assert!(repo.has("kind.txt") && repo.has("0000.txt"));
}

#[test]
fn landed_work_that_is_redone_is_judged_from_its_first_base_and_can_be_rejected_whole() {
    let repo = after("run");
    repo.shadow("redo 0000 --note 'be kinder'").ok();
    assert!(repo.has("0000.txt") && repo.read("PLAN.md").contains("[pending]"));
    StandIn::new(&repo, "claude", "say Done.");
    repo.shadow("run").exits(1).prints("no-change");
    obliging(&repo);
    repo.shadow("run 0000").ok();
    let plan = repo.read("PLAN.md");
    let receipt = plan.lines().rfind(|line| line.contains("PROOF")).unwrap();
    assert!(
        receipt.contains("failed without the work") && !receipt.contains("doubts"),
        "{receipt}"
    );
    assert!(repo.has("kind.txt"));

    repo.shadow("reject 0000 --why 'not wanted'").ok();
    assert_eq!(repo.git(&["ls-files"]), "PLAN.md");
}

#[test]
fn rejected_work_stays_reachable_and_the_next_try_starts_afresh_with_the_reason() {
    for flag in ["--hold", "--hold --sync", "--pr"] {
        let team = Team::on_disk(&plan_of([row(0)]));
        let repo = &team.first;
        StandIn::new(repo, "claude", &format!("{DO_THE_ROW}; touch ugly.txt; say Done."));
        repo.shadow(&format!("run {flag}")).ok();
        let rejected = repo.shadow("reject 0000 --why 'be kinder' --json").ok().json();
        repo.git(&["gc", "-q", "--prune=now"]);
        repo.git(&[
            "cat-file",
            "-e",
            &format!("{}:ugly.txt", rejected["kept_as"].as_str().unwrap()),
        ]);
        assert_eq!([repo.git(&["branch"]), team.remote().git(&["branch"])], ["* main"; 2]);
        assert_eq!(needs(repo), [""; 0]);
        // Another machine gets the reason too.
        let other = team.join("other");
        obliging(repo);
        other.shadow("run").ok();
        assert_eq!(other.git(&["ls-files"]), "0000.txt\nPLAN.md\nkind.txt", "{flag}");
    }
}

#[test]
fn landed_work_is_reverted_where_it_landed_and_the_rows_built_on_it_are_named() {
    for flag in ["", "--sync"] {
        let team = Team::on_disk(&plan_of([
            row(0),
            format!("{} | needs: ~0000", row(1)),
            format!("{} | needs: ~0001", row(2)),
        ]));
        let repo = &team.first;
        obliging(repo);
        repo.shadow(&format!("run {flag}")).ok();
        let before = repo.git(&["rev-parse", "main"]);
        repo.shadow("reject 0000 --why 'Closes ~0001 badly'")
            .ok()
            .prints("built on it: ~0001, ~0002");
        assert_eq!(repo.git(&["rev-parse", "main~"]), before);
        assert_eq!(
            repo.git(&["diff", "--name-status", &before, "main"]),
            "D\t0000.txt\nM\tPLAN.md"
        );
        assert!(!repo.git(&["log", "-1", "--format=%B"]).contains("Closes ~"));
        let is_pushed = team.remote().git(&["rev-parse", "main"]) == repo.git(&["rev-parse", "main"]);
        assert_eq!(is_pushed, flag == "--sync");
        repo.shadow("lint").ok();
        repo.shadow(&format!("run {flag}")).ok().prints("Landed 1 of 1");
    }
}

#[test]
fn a_merged_request_is_reverted_by_a_request() {
    let team = Team::on_disk(&plan_of([row(0)]));
    obliging(&team.first);
    team.first.shadow("run --pr").ok();
    let remote = team.remote();
    remote.git(&["branch", "-f", "main", "shadow-run/0000"]);
    team.first
        .shadow("reject 0000 --why unwanted")
        .ok()
        .prints("pull request");
    let change = remote.git(&["diff", "--name-status", "main", "shadow-land/reject-0000"]);
    assert_eq!(change, "D\t0000.txt");
}

#[test]
fn a_revert_that_conflicts_or_would_overwrite_an_edit_changes_nothing() {
    let repo = after("run");
    let refs = || repo.git(&["for-each-ref"]);
    repo.write("0000.txt", "mine\n");
    let before = refs();
    repo.shadow("reject 0000 --why x").exits(1).says("uncommitted");
    assert_eq!(refs(), before);
    repo.commit("Build on it");
    let before = refs();
    repo.shadow("reject 0000 --why x")
        .exits(1)
        .says("later work has changed 0000.txt");
    assert_eq!((refs(), repo.read("0000.txt")), (before, "mine\n".to_owned()));
}

#[test]
fn a_rejection_beside_a_live_run_loses_neither() {
    let repo = Dir::repo(plan_of((0..4).map(row)));
    obliging(&repo);
    repo.shadow("run 0000").ok();
    let lines = ["run 0001 0002 0003", "reject 0000 --why unwanted"];
    for run in Run::race(lines.map(|line| repo.shadow_command(line))) {
        run.ok();
    }
    assert_eq!(repo.git(&["ls-files"]), "0001.txt\n0002.txt\n0003.txt\nPLAN.md");
    assert_eq!(repo.read("PLAN.md").matches("[completed]").count(), 3);
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "needs a debug build")]
fn killed_at_any_step_the_same_command_sends_the_work_back_once() {
    for (night, line, files, commits) in [
        ("run", "reject 0000 --why 'be kinder'", "PLAN.md", "4"),
        ("run --hold", "reject 0000 --why 'be kinder'", "PLAN.md", "1"),
        ("run", "redo 0000 --note 'be kinder'", "0000.txt\nPLAN.md", "4"),
    ] {
        killed_at_each_step(
            || after(night),
            line,
            |repo| {
                assert_eq!(repo.git(&["ls-files"]), files);
                assert_eq!(repo.git(&["rev-list", "--count", "main"]), commits);
                assert_ne!(repo.git(&["log", "--all", "--format=%h", "--", "0000.txt"]), "");
                repo.shadow("throw 0000 --by next").ok().prints("be kinder");
            },
        );
    }
}
