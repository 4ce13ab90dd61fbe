//! `lint --staged`: the content being committed decides.

use crate::support::{Dir, PLAN};

fn broken() -> String {
    PLAN.replace("[pending] results", "[doing] results")
}

fn hooked(flags: &[&str]) -> Dir {
    let repo = Dir::computer().new_repo("repo", flags, PLAN);
    repo.script(".git/hooks/pre-commit", "exec git shadow lint --staged");
    repo
}

#[test]
fn the_index_decides_and_not_the_file() {
    for flags in [&[][..], &["--object-format=sha256"]] {
        let repo = hooked(flags);
        repo.write("PLAN.md", broken());
        repo.write("other.txt", "");
        repo.git(&["add", "other.txt"]);
        repo.shadow("lint --staged").ok().prints_nothing();
        repo.try_git(&["commit", "-qam", "All"])
            .exits(1)
            .says("PLAN.md:12: ROW-SHAPE");
        repo.try_git(&["commit", "-qm", "Only the plan", "PLAN.md"])
            .exits(1)
            .says("ROW-SHAPE");

        repo.git(&["add", "PLAN.md"]);
        repo.write("PLAN.md", PLAN);
        repo.try_git(&["commit", "-qm", "Staged"]).exits(1).says("ROW-SHAPE");
        repo.git(&["commit", "-qm", "Only the other file", "other.txt"]);
    }
}

#[test]
fn only_plans_that_change_are_checked() {
    let repo = Dir::repo(PLAN.replace("- Priority: 2", "- Plans: teams/*.md"));
    let plans = ["a/PLAN.md", "a/b.c/PLAN.md", "a/b/PLAN.md", "teams/api.md"];
    plans.iter().for_each(|plan| drop(repo.write(plan, broken())));
    repo.commit("Broken plans");
    for plan in plans {
        repo.write(plan, broken() + "\n");
        repo.write("a/b/notes.md", broken() + plan);
        repo.git(&["add", "-A"]);
        assert_eq!(
            repo.at("a").shadow("lint --staged --json").exits(1).json()["plans"],
            serde_json::json!([plan])
        );
        repo.commit("One plan");
        repo.shadow("lint --staged").ok().prints_nothing();
    }
}

#[test]
fn a_first_commit_and_a_linked_worktree_are_checked() {
    let repo = hooked(&[]);
    repo.git(&["worktree", "add", "-q", "../new"]);
    let new = repo.root().at("new");
    new.git(&["checkout", "-q", "--orphan", "fresh"]);
    new.write("PLAN.md", broken());
    new.try_git(&["commit", "-qam", "First"]).exits(1).says("ROW-SHAPE");
}

#[test]
fn a_staged_plan_in_another_encoding_is_refused() {
    let repo = hooked(&[]);
    repo.write("PLAN.md", super::sample("typed/utf-16.md"));
    repo.try_git(&["commit", "-qam", "Saved on Windows"])
        .exits(1)
        .says("UTF-16");
}

#[test]
fn a_plan_cannot_move_while_it_has_held_or_unlanded_rows() {
    let repo = Dir::repo(PLAN);
    repo.write("docs/keep.txt", "");
    repo.write("page.txt", "");
    repo.commit("Work");
    let check = |exit| {
        repo.git(&["mv", "PLAN.md", "docs/roadmap.md"]);
        let run = repo.shadow("lint --staged").exits(exit);
        repo.git(&["mv", "docs/roadmap.md", "PLAN.md"]);
        run
    };
    check(0);
    repo.shadow("throw cc33 --by a").ok();
    check(1).prints("PLAN.md:0: PLAN-MOVED [blocking]").prints("~cc33");
    repo.shadow("accept cc33 --by a --board-only --allow no-change").ok();
    check(1).prints("~cc33");
    repo.shadow("land").ok();
    check(0);
}
