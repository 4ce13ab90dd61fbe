//! What people do to a target while work is on its way there.

use super::ways::sh;
use crate::agents::stand_in::{DO_THE_ROW, StandIn};
use crate::support::team::Team;
use crate::support::{Dir, plan_of, row};

const MERGE: &str = "accept 0000 --merge";

fn worked(repo: &Dir) -> Dir {
    let thrown = repo.shadow("throw 0000 --by a --worktree --json").ok().json();
    let tree = repo.at(thrown["worktree"].as_str().unwrap());
    tree.work("0000.txt");
    tree
}

#[test]
fn a_commit_that_ends_in_the_middle_of_a_landing_leaves_nothing_staged() {
    for by_run in [false, true] {
        let repo = Dir::repo(plan_of([row(0)]));
        StandIn::worker(&repo);
        let tree = (!by_run).then(|| worked(&repo));
        repo.write("mine.txt", "mine");
        repo.git(&["add", "mine.txt"]);
        let mine = repo.git(&["commit-tree", "-p", "HEAD", "-m", "Mine", &repo.git(&["write-tree"])]);
        let hook = format!(
            "cd '{}'; test -e 0000.txt && mkdir ../once 2>/dev/null && git update-ref refs/heads/main {mine}; true",
            repo.text()
        );
        repo.script(".git/hooks/post-index-change", &hook);
        match tree {
            Some(tree) => tree.shadow(MERGE).ok(),
            None => repo.shadow("run").ok(),
        };
        assert!(repo.root().has("once"));
        assert_eq!(repo.git(&["status", "--porcelain"]), "");
        assert_eq!(repo.git(&["rev-parse", "main~2"]), mine);
        assert!(repo.read("PLAN.md").contains("[completed]") && repo.has("0000.txt"));
    }
}

#[test]
fn a_target_that_is_being_rebased_or_bisected_is_not_moved() {
    for (begin, end) in [
        (
            "GIT_SEQUENCE_EDITOR='sed -i.old s/^pick/edit/' git rebase -qi HEAD~1",
            "git rebase --continue",
        ),
        ("git bisect start HEAD HEAD~3", "git bisect reset"),
    ] {
        let repo = Dir::repo(plan_of([row(0)]));
        ["a", "b", "c"].into_iter().for_each(|file| repo.work(file));
        let tree = worked(&repo);
        let main = repo.git(&["rev-parse", "main"]);
        sh(&repo, begin);
        tree.shadow(MERGE).exits(1).says("of main is under way");
        assert_eq!(repo.git(&["rev-parse", "main"]), main);
        sh(&repo, end);
        tree.shadow(MERGE).ok();
    }
}

#[test]
fn commits_that_were_made_on_main_and_moved_to_a_branch_are_the_work() {
    let repo = Dir::repo(plan_of([row(0)]));
    repo.work("dropped");
    repo.shadow("throw 0000 --by a").ok();
    repo.work("0000.txt");
    sh(
        &repo,
        "git branch topic; git reset -q --hard HEAD~2; git switch -q topic",
    );
    repo.shadow("accept 0000 --by a --merge").ok();
    assert_eq!(repo.git(&["ls-tree", "--name-only", "main"]), "0000.txt\nPLAN.md");
}

#[test]
fn kept_work_publishes_no_commit_that_main_had_not_pushed() {
    for (flag, body) in [("--sync", DO_THE_ROW), ("--pr", DO_THE_ROW), ("--sync", "exit 1")] {
        let team = Team::on_disk(&plan_of([row(0)]));
        let repo = &team.first;
        repo.work("private");
        StandIn::new(repo, "claude", "echo half > draft; say Done.");
        repo.shadow("run").exits(1);
        StandIn::new(repo, "claude", &format!("{body}; say Done."));
        repo.shadow(&format!("run {flag}")).exits(i32::from(body != DO_THE_ROW));
        let pushed = |file| team.remote().git(&["log", "--all", "--format=%h", "--", file]);
        assert_eq!(pushed("private"), "", "{flag}");
        assert_ne!(pushed("draft"), "", "{flag}");
    }
}

#[test]
fn a_request_is_known_by_its_title_and_is_not_done_once_reverted() {
    let team = Team::on_disk(&plan_of([row(0), format!("{} | needs: ~0000", row(1))]));
    let (repo, person) = (&team.first, team.join("person"));
    let engine = StandIn::worker(repo);
    repo.shadow("run --pr").ok();
    let title = team.remote().git(&["log", "-1", "--format=%s", "shadow-run/0000"]);
    let squash = format!("git pull -q; git merge -q --squash origin/shadow-run/0000; git commit -qm '{title} (#1)'");
    sh(&person, &format!("{squash}; git revert --no-edit HEAD; git push -q"));
    repo.shadow("run --pr").ok();
    assert_eq!(engine.calls().len(), 1);
    repo.shadow("land --pr").exits(1);

    sh(&person, "git revert --no-edit HEAD; git push -q");
    repo.shadow("run --pr").ok();
    assert_eq!(engine.calls().len(), 2);
}

#[test]
fn a_reverted_row_that_has_no_command_does_not_land() {
    let repo = Dir::repo(plan_of([
        "- [pending] it reads well ~0000 | proof: read notes -> clear",
    ]));
    repo.git(&["switch", "-qc", "topic"]);
    repo.shadow("throw 0000 --by a").ok();
    repo.work("notes");
    repo.shadow("accept 0000 --by a --board-only --observed clear").ok();
    sh(
        &repo,
        "git switch -q main; git merge -q --no-ff -m Merge topic; git revert --no-edit -m 1 HEAD",
    );
    repo.shadow("land").exits(1).prints("reverted");
}

#[test]
fn a_project_that_merges_by_request_is_never_pushed_to() {
    let team = Team::on_disk(&plan_of((0..2).map(row)));
    let repo = &team.first;
    repo.write("shadow.yaml", "accept:\n  mode: pull-request\n");
    repo.commit("Add settings");
    repo.git(&["push", "-q"]);
    let main = team.remote().git(&["rev-parse", "main"]);
    StandIn::worker(repo);
    repo.shadow("run 0000 --sync").ok().prints("pull request");
    repo.shadow("throw 0001 --by a").ok();
    repo.work("0001.txt");
    repo.shadow("accept 0001 --by a --push").exits(2).says("pull requests");
    assert_eq!(team.remote().git(&["rev-parse", "main"]), main);
}

#[test]
fn a_seat_may_merge_new_rows_and_the_row_that_it_handed_back() {
    let repo = Dir::repo(plan_of((0..2).map(row)));
    repo.git(&["switch", "-qc", "topic"]);
    repo.shadow("throw 0001 --by a").ok();
    repo.shadow("return 0001 --by a --blocked --wake later --commit").ok();
    repo.shadow("add 'one more thing' --proof 'cmd test -f more' --commit")
        .ok();
    repo.shadow("throw 0000 --by a").ok();
    repo.work("0000.txt");
    repo.shadow("accept 0000 --by a --merge").ok();
    let plan = repo.git(&["show", "main:PLAN.md"]);
    assert!(plan.contains("[blocked]") && plan.contains("one more thing"), "{plan}");
}
