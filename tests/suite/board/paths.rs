//! Claims whose paths overlap.

use super::{at, journal};
use crate::support::team::{self, Team, all_differ, one_winner};
use crate::support::{Dir, Run, id, plan_of, rounds, row};

fn plan() -> String {
    let paths = [
        " | paths: src/**",
        " | paths: docs/*, src/a.rs",
        " | paths: tests/**",
        "",
    ];
    plan_of((0..4).map(|n| row(n) + paths[n]))
}

#[test]
fn next_passes_over_an_overlap_until_the_claim_ends() {
    let repo = Dir::repo(plan());
    repo.only_warn();
    repo.shadow("throw 0003 --by a").ok();
    assert!(!repo.board().contains("lanes"));
    repo.shadow("throw 0000 --by a").ok();
    repo.shadow("throw 0001 --by b")
        .exits(1)
        .says("overlap those of ~0000, held by a");
    assert_eq!(repo.entity()["ready"], serde_json::json!(["~0002"]));
    assert_eq!(repo.shadow("throw --next --by b --json").ok().json()["row"], "~0002");
    repo.work("0000.txt");
    repo.shadow("accept 0000 --by a").ok();
    repo.shadow("throw 0001 --by b").ok();
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "needs a debug build")]
fn an_adopted_claim_keeps_its_paths() {
    let repo = Dir::repo(plan());
    at(&repo, "09:00:00").shadow("throw 0000 --by a --lease 1s").ok();
    repo.shadow("throw 0001 --by c --adopt-expired")
        .exits(1)
        .says("held by a");
    at(&repo, "09:00:01").shadow("throw 0000 --by b --adopt-expired").ok();
    repo.shadow("throw 0001 --by c").exits(1).says("held by b");
}

#[test]
fn processes_racing_for_overlapping_rows_give_one_winner() {
    let repo = Dir::repo(plan_of((0..16).map(|n| format!("{} | paths: src/**", row(n)))));
    one_winner(
        Run::race((0..16).map(|n| repo.shadow_command(&format!("throw {} --by s{n}", id(n))))),
        |n| format!("s{n}"),
    );
}

#[test]
fn clones_racing_for_overlapping_rows_give_one_winner() {
    team::overlapping_paths_are_never_held_together(&Team::on_disk, rounds(3, 50));
}

#[test]
fn clones_racing_for_disjoint_rows_all_win() {
    let team = Team::on_disk(&plan_of((0..16).map(|n| format!("{} | paths: part-{n}/**", row(n)))));
    let clones = team.crowd(rounds(6, 16));
    all_differ(Run::race(
        clones
            .iter()
            .map(|clone| clone.shadow_command("throw --next --by a --json")),
    ));
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "needs a debug build")]
fn an_entry_counts_though_its_journal_has_not_been_seen_and_ends_if_that_never_began() {
    let team = Team::on_disk(&plan());
    at(&team.first, "09:00:00").shadow("throw 0000 --by a").ok();
    team.remote().git(&["update-ref", "-d", &journal("0000")]);
    let b = team.join("b");
    at(&b, "09:04:00").shadow("throw 0001 --by b").exits(1).says("overlap");
    at(&b, "09:06:00").shadow("throw 0001 --by b").ok();
    team.first.shadow("sync --restore").exits(1).says("overlap");
    assert_eq!(team.first.claims(), ["~0001 b"]);
}

#[test]
fn an_offline_claim_loses_to_overlapping_paths() {
    let team = Team::on_disk(&plan());
    let (a, b) = (&team.first, team.join("b"));
    a.shadow("throw 0000 --by a --offline").ok();
    a.shadow("throw 0001 --by c --offline").exits(1).says("overlap");
    a.shadow("throw 0001 --by c").exits(1).says("overlap");
    a.shadow("throw 0002 --by c --offline").ok();
    b.shadow("throw 0001 --by b").ok();
    a.shadow("sync").exits(1).says("overlap");
    a.shadow("amp --by a").exits(1).says("b holds ~0001");
    assert_eq!(a.claims(), ["~0001 b", "~0002 c"]);
    assert_eq!(a.board(), team.remote().board());
}

#[test]
fn an_unreadable_lanes_is_rebuilt_from_the_journals() {
    let team = Team::on_disk(&plan());
    team.first.shadow("throw 0000 --by a").ok();
    let remote = team.remote();
    let junk = remote.git(&[
        "commit-tree",
        "-m",
        "junk",
        "-p",
        &journal("lanes"),
        &remote.git(&["mktree"]),
    ]);
    remote.git(&["update-ref", &journal("lanes"), &junk]);
    let b = team.join("b");
    b.shadow("throw 0001 --by b").exits(1).says("overlap");
    b.shadow("throw 0002 --by b").ok();
    team.join("c").shadow("throw 0001 --by c").exits(1).says("overlap");
}
