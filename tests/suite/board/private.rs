//! The claims of a plan that the remote does not have.

use crate::support::{Dir, plan_of, row};

fn plan() -> String {
    plan_of([format!("{} | paths: 0000.txt", row(0)), row(1), row(2)])
}

/// A clone with a committed plan, and its remote, whose PLAN.md is someone else's document.
fn unpushed() -> (Dir, Dir) {
    let repo = Dir::repo("# Roadmap\n\nWorld peace.\n");
    let remote = repo.add_remote();
    repo.write("PLAN.md", plan());
    repo.commit("Plan");
    (repo, remote)
}

fn journals(remote: &Dir) -> usize {
    remote.git(&["for-each-ref", "refs/shadow"]).lines().count()
}

#[test]
fn they_stay_here_and_are_final() {
    let (repo, remote) = unpushed();
    repo.shadow("throw 0000 --by a")
        .ok()
        .says("origin does not have PLAN.md")
        .says("on this clone's own board")
        .omits("UNCONFIRMED");
    repo.shadow("throw 0000 --by b").exits(1).says("held by a");
    repo.shadow("renew --by a --note half").ok();
    repo.write("0000.txt", "");
    repo.commit("Work");
    repo.shadow("accept 0000 --by a").ok();
    repo.shadow("fetch").ok();
    repo.shadow("status").ok().omits("unconfirmed").prints("board: local");
    assert_eq!(journals(&remote), 0);
}

#[test]
fn they_are_published_once_the_user_asks_or_the_plan_is_pushed() {
    for step in ["init", "push", "sync", "main", "main:topic"] {
        let (repo, remote) = unpushed();
        repo.shadow("throw 0001 --by a").ok();
        if step.starts_with("main") {
            repo.git(&["push", "-q", "origin", step]);
        } else {
            repo.shadow(step).ok();
        }
        repo.shadow("throw 0002 --by b").ok().says("confirmed by origin");
        assert_eq!(journals(&remote), 2, "{step}");
    }
}

#[test]
fn a_clone_that_has_not_heard_of_the_plans_push_gets_no_second_owner() {
    for has_asked in [false, true] {
        let (repo, remote) = unpushed();
        let other = remote.clone_to("other");
        other.write("PLAN.md", plan());
        other.commit("The same plan");
        if has_asked {
            other.shadow("init").ok();
        } else {
            other.git(&["push", "-q"]);
        }
        other.shadow("throw 0001 --by b").ok().says("confirmed by origin");
        repo.shadow("throw 0001 --by a").exits(1).says("held by b");
    }
}

#[test]
fn one_that_another_clone_beat_to_the_remote_cannot_complete() {
    let (repo, remote) = unpushed();
    repo.shadow("throw 0001 --by a").ok();
    repo.git(&["push", "-q"]);
    repo.shadow("amp --by a").ok().prints("UNCONFIRMED");
    remote.clone_to("other").shadow("throw 0001 --by b").ok();
    repo.write("0001.txt", "");
    repo.commit("Work");
    repo.shadow("accept 0001 --by a").exits(1).says("held by b");
    assert_eq!(repo.read("PLAN.md"), plan());
}

#[test]
fn a_published_plan_does_not_take_a_private_one_along() {
    let repo = Dir::repo(plan());
    let remote = repo.add_remote();
    repo.write("web/PLAN.md", plan());
    repo.shadow("throw 0001 --by a --plan web/PLAN.md").ok();
    repo.shadow("throw 0001 --by b").ok().says("confirmed by origin");
    assert_eq!(journals(&remote), 1);
}

#[test]
fn no_note_carries_a_private_value_to_the_remote() {
    let repo = Dir::repo(plan()).with("DB_PASSWORD", "swordfish");
    repo.write(".gitignore", ".env\n");
    repo.write("shadow.yaml", "accept:\n  copy: .env\n");
    repo.write(".env", "ACME=correct-horse-battery\nNODE_ENV=development\n");
    repo.commit("Settings");
    let remote = repo.add_remote();
    repo.shadow("throw 0001 --by a").ok();
    repo.shadow("renew --by a --note 'correct-horse-battery fails in development'")
        .ok();
    repo.shadow("return 0001 --by a --question 'is swordfish right?'").ok();
    let board = remote.git(&["log", "--glob=refs/shadow"]);
    assert!(
        board.contains("[redacted] fails in development") && board.contains("is [redacted] right"),
        "{board}"
    );
    assert!(!board.contains("horse") && !board.contains("swordfish"), "{board}");
}
