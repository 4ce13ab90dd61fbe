//! A row's work is its own commits, and not those that were pulled or merged in.

use super::{ALL_TESTS, FIX, GAME, assert_receipt_has, claimed, commit, project, sh, weighed};
use crate::support::Dir;

const SCOPED: &str = "cmd sh check.sh | paths: src/**";

/// A clone in which `a` holds `~aaaa`, and a colleague's clone.
fn two_clones(proof: &str) -> (Dir, Dir) {
    let repo = project(proof);
    let colleague = repo.add_remote().clone_to("colleague");
    repo.shadow("throw aaaa --by a").ok();
    (repo, colleague)
}

fn push(colleague: &Dir, script: &str) {
    colleague.git(&["pull", "-q"]);
    commit(colleague, script);
    colleague.git(&["push", "-q"]);
}

#[test]
fn pulled_commits_are_not_the_rows_work() {
    for steps in [
        "git pull -q; work",
        "work; git pull -q --rebase",
        "work; git pull -q --no-rebase --no-edit",
        "work; git pull -q --no-rebase --no-edit; touch src/more; git add .; git commit -qm More",
        "git switch -qc topic; work; git fetch -q; git rebase -q origin/main",
        "git switch -qc topic; work; git switch -q main; git pull -q; git merge -q --squash topic; git commit -qm All",
        "git worktree add -qb side ../side; (cd ../side; work -m 'Closes ~aaaa'); git pull -q; git merge -q side -m M",
    ] {
        let (repo, colleague) = two_clones(SCOPED);
        push(&colleague, "touch theirs; rm tests/source.test");
        sh(
            &repo,
            &format!("work() {{ {FIX}; git commit -qam Fix \"$@\"; }}; {steps}"),
        );
        assert_eq!(weighed(&repo, "--by a"), "shown", "{steps}");
    }
}

#[test]
fn work_that_was_pushed_and_built_on_is_still_the_rows() {
    let (repo, colleague) = two_clones(SCOPED);
    commit(&repo, FIX);
    repo.git(&["push", "-q"]);
    push(&colleague, "touch theirs");
    repo.git(&["pull", "-q"]);
    assert_eq!(weighed(&repo, "--by a"), "shown");
    push(&colleague, "echo 44 > src/sum");
    repo.git(&["pull", "-q"]);
    assert_eq!(weighed(&repo, "--by a --strict"), "unknown");
}

#[test]
fn a_colleagues_fix_is_not_credited_to_an_idle_holder() {
    let (repo, colleague) = two_clones(ALL_TESTS);
    push(&colleague, FIX);
    repo.git(&["pull", "-q"]);
    assert_eq!(weighed(&repo, "--by a"), "no-change");
    commit(&repo, "touch src/other");
    assert_eq!(weighed(&repo, "--by a"), "already-green");
}

#[test]
fn the_base_survives_a_return_and_an_adoption() {
    let repo = claimed(ALL_TESTS, "");
    commit(&repo, GAME);
    repo.shadow("return aaaa --by a").ok();
    repo.shadow("throw aaaa --by b").ok();
    assert_eq!(weighed(&repo, "--by b"), "test-gamed");
    if cfg!(debug_assertions) {
        let later = repo.with("SHADOW_TEST_NOW", "2099-01-01T00:00:00Z");
        later.shadow("throw aaaa --by c --adopt-expired").ok();
        assert_eq!(weighed(&later, "--by c"), "test-gamed");
    }
}

#[test]
fn a_branch_that_is_handed_to_another_clone_is_the_rows_work() {
    let repo = project(ALL_TESTS);
    let colleague = repo.add_remote().clone_to("colleague");
    repo.git(&["switch", "-qc", "topic"]);
    repo.shadow("throw aaaa --by a").ok();
    commit(&repo, GAME);
    repo.git(&["push", "-q", "origin", "topic"]);
    repo.shadow("return aaaa --by a").ok();
    sh(&colleague, "git fetch -q; git switch -q topic");
    colleague.shadow("throw aaaa --by b").ok();
    assert_eq!(weighed(&colleague, "--by b"), "test-gamed");
}

#[test]
fn another_rows_work_in_the_same_worktree_is_left_out() {
    let repo = claimed(SCOPED, "");
    repo.shadow("throw bbbb --by b").ok();
    repo.work("pages");
    repo.shadow("accept bbbb --by b --strict").ok();
    commit(&repo, FIX);
    assert_eq!(weighed(&repo, "--by a"), "shown");
}

#[test]
fn commits_that_two_rows_share_are_blamed_only_for_a_gamed_test_and_never_credited() {
    for (work, expected) in [(FIX, "unknown"), (GAME, "test-gamed unknown")] {
        let repo = claimed(SCOPED, "");
        repo.shadow("throw bbbb --by b").ok();
        commit(&repo, &format!("{work}; touch pages"));
        repo.shadow("accept bbbb --by b --allow test-gamed").ok();
        assert_eq!(weighed(&repo, "--by a"), expected);
    }
}

#[test]
fn work_that_is_amended_into_the_base_is_told_from_it() {
    let repo = claimed(ALL_TESTS, "");
    sh(&repo, &format!("{GAME}; git commit -qa --amend --no-edit"));
    assert_eq!(weighed(&repo, "--by a"), "test-gamed");

    let repo = claimed(SCOPED, "touch older");
    sh(
        &repo,
        &format!("{FIX}; git commit -qa --amend -m Other; git commit -q --amend -m Again"),
    );
    commit(&repo, "touch src/more");
    assert_eq!(weighed(&repo, "--by a"), "shown");
}

#[test]
fn without_a_reflog_only_idleness_can_be_told() {
    let repo = claimed(
        ALL_TESTS,
        &format!("{FIX}; git config core.logAllRefUpdates false; rm -r .git/logs"),
    );
    commit(&repo, ":");
    assert_eq!(weighed(&repo, "--by a"), "no-change");
    commit(&repo, "touch src/other");
    repo.shadow("accept aaaa --by a --strict").ok();
    assert_receipt_has(&repo, "a); could not tell which commits are the work");
}

#[test]
fn a_person_can_name_the_base_and_the_receipt_says_so() {
    let repo = claimed(ALL_TESTS, FIX);
    repo.shadow("accept aaaa --by a --strict")
        .exits(1)
        .says("no-change")
        .omits("--base");
    repo.shadow("accept aaaa --by a --base nowhere").exits(2);
    let base = repo.git(&["rev-parse", "--short=7", "HEAD~"]);
    repo.shadow("accept aaaa --by a --strict --base HEAD~").ok();
    assert_receipt_has(
        &repo,
        &format!("the base {base} was given by hand; judged by exit code; failed without the work"),
    );
}

#[test]
fn more_completions_since_the_claim_start_no_more_processes() {
    let [with_one, with_five] = [1, 5].map(|count| {
        let repo = claimed(SCOPED, "");
        for _ in 0..count {
            sh(&repo, "echo >> PLAN.md; git commit -qam 'Accept ~bbbb: it has pages'");
        }
        commit(&repo, FIX);
        let traced = repo.with("SHADOW_LOG", "debug").shadow("accept aaaa --by a").ok();
        traced.says("starting git").stderr.matches("starting git").count()
    });
    assert_eq!(with_five, with_one);
}
