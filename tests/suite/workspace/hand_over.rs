//! A seat goes on from a run's work, and a run from a seat's.

use super::throw;
use crate::agents::stand_in::{DO_THE_ROW, StandIn};
use crate::night::kept_work::kill_during_work;
use crate::night::rows;
use crate::support::team::Team;
use crate::support::{Dir, plan_of, row};

/// An engine that does its row only if it finds this file.
fn engine_that_needs(repo: &Dir, file: &str) -> StandIn {
    StandIn::new(repo, "claude", &format!("test -f {file} && {DO_THE_ROW}; say Done."))
}

#[test]
fn a_row_goes_from_a_seat_to_a_run_and_back_with_all_its_work() {
    let repo = rows(1);
    let work = throw(&repo, "0000", "a");
    work.work("first");
    work.shadow("return").ok();
    repo.work("elsewhere");
    StandIn::new(&repo, "claude", "test -f first && touch second; say Done.");
    repo.shadow("run").exits(1);

    let work = throw(&repo, "0000", "b");
    assert!(work.has("second"));
    assert_eq!(repo.git(&["branch", "--list", "shadow-run/*"]), "");
    work.work("third");
    let seats_commit = work.git(&["rev-parse", "HEAD"]);
    work.shadow("return").ok();
    engine_that_needs(&repo, "third");
    repo.shadow("run").ok();
    assert!(["first", "second", "third"].iter().all(|file| repo.has(file)));
    repo.git(&["merge-base", "--is-ancestor", &seats_commit, "main"]);
}

#[test]
fn work_that_a_seat_gave_back_goes_to_an_engine_though_its_proof_passes() {
    let repo = rows(1);
    let work = throw(&repo, "0000", "a");
    work.work("0000.txt");
    work.shadow("return --note 'the edge case is left'").ok();
    let claude = StandIn::worker(&repo);
    repo.shadow("run").ok();
    assert!(claude.only_call().stdin.contains("the edge case is left"));
}

#[test]
fn a_run_goes_on_from_what_a_seat_pushed_from_another_machine() {
    let team = Team::on_disk(&plan_of([row(0)]));
    let work = throw(&team.first, "0000", "a");
    work.work("half");
    work.git(&["push", "-q", "origin", "HEAD"]);
    let other = team.join_with("other", &["--single-branch"]);
    work.shadow("return").ok();
    engine_that_needs(&other, "half");
    other.shadow("run --sync").ok();
    assert_eq!(team.remote().git(&["show", "main:half"]), "half");
}

#[test]
fn a_run_takes_a_seats_own_branch_only_if_all_of_it_was_made_for_the_row() {
    for other_work in ["none", "before", "after"] {
        let repo = rows(1);
        repo.git(&["switch", "-qc", "feature"]);
        if other_work == "before" {
            repo.work("private");
        }
        repo.shadow("throw 0000 --by a").ok();
        repo.work("half");
        repo.shadow("return 0000 --by a").ok();
        if other_work == "after" {
            repo.with("GIT_AUTHOR_DATE", "2099-01-01T00:00:00Z").work("private");
        }
        repo.git(&["switch", "-q", "main"]);
        StandIn::worker(&repo);
        let ran = repo.shadow("run").ok();
        assert_eq!(repo.has("half"), other_work == "none");
        assert_eq!(ran.stderr.contains("does not go on from feature"), other_work != "none");
        assert!(!repo.has("private"));
    }
}

#[test]
fn a_seat_gets_what_a_killed_run_had_not_committed() {
    let repo = rows(1);
    kill_during_work(&repo);
    repo.shadow("return 0000 --by a --force --note 'the run is dead'").ok();
    assert_eq!(throw(&repo, "0000", "a").read("draft"), "half\n");
    let worktrees = repo.git(&["worktree", "list"]);
    assert!(!worktrees.contains("shadow-run"), "{worktrees}");
}

#[test]
fn a_persons_commit_is_known_whatever_its_words() {
    let commits: [&[&str]; 4] = [
        &["-m", "Land ~0000 by hand"],
        &["-m", "Accept ~0000: it is done"],
        &["-m", "Work on ~0000: it is done"],
        &["--amend", "--no-edit"],
    ];
    for flags in commits {
        let repo = rows(1);
        StandIn::new(&repo, "claude", "echo try > try; say Done.");
        repo.shadow("run").exits(1);
        repo.git(&["switch", "-q", "shadow-run/0000"]);
        repo.write("0000.txt", "mine");
        repo.git(&["add", "-A"]);
        repo.git(&[&["commit", "-q"], flags].concat());
        let mine = repo.git(&["rev-parse", "HEAD"]);
        repo.git(&["switch", "-q", "main"]);
        repo.shadow("run").ok();
        let is_landed = repo.try_git(&["merge-base", "--is-ancestor", &mine, "main"]).code == Some(0);
        assert!(is_landed, "{flags:?}");
    }
}
