//! Ways in which a row could come to be called done without being so.

use serde_json::json;

use super::{ALL_TESTS, FIX, accept_settings, assert_receipt_has, claimed, commit, project, receipt, sh};
use crate::agents::stand_in::StandIn;
use crate::support::Dir;

const READ: &str = "read src/sum -> it is right";

/// `~aaaa` is proven on the board only, on the branch `topic`, and `main` is checked out.
fn proven_on_topic(repo: &Dir, flags: &str) {
    repo.git(&["switch", "-qc", "topic"]);
    repo.shadow("throw aaaa --by a").ok();
    commit(repo, FIX);
    repo.shadow(&format!("accept aaaa --by a --board-only {flags}")).ok();
    repo.git(&["switch", "-q", "main"]);
}

#[test]
fn a_recorded_pass_holds_only_for_the_tree_that_passed() {
    let repo = claimed(ALL_TESTS, "");
    commit(&repo, FIX);
    repo.shadow("accept aaaa --by a --board-only").ok();
    commit(&repo, "echo 5 > src/sum");
    repo.shadow("accept aaaa --by a").exits(1).says("the proof failed");
    commit(&repo, &format!("{FIX}; printf '\\n## Notes\\n' >> PLAN.md"));
    repo.shadow("accept aaaa --by a").ok().omits("running the proof");
}

#[test]
fn a_row_whose_completion_was_reverted_stays_open() {
    let repo = claimed(READ, "");
    commit(&repo, FIX);
    repo.shadow("accept aaaa --by a --observed right").ok();
    repo.git(&["revert", "--no-edit", "HEAD", "HEAD~"]);
    repo.shadow("land").ok().prints("nothing to land");
    repo.shadow("land aaaa").exits(1);
    repo.shadow("accept aaaa --by a --observed right").exits(1);
    assert_eq!(receipt(&repo), "");
    repo.shadow("throw --next --by b")
        .ok()
        .prints("RESUME: [pending] the sum")
        .omits("git pull");
}

#[test]
fn a_squashed_row_that_was_landed_and_reverted_is_not_landed_again() {
    let repo = project(READ);
    proven_on_topic(&repo, "--observed right");
    sh(&repo, "git merge -q --squash topic; git commit -qm 'Closes ~aaaa'");
    repo.shadow("land").ok().prints("landed ~aaaa");
    repo.git(&["revert", "--no-edit", "HEAD", "HEAD~"]);
    repo.shadow("land").ok().prints("nothing to land");
    repo.shadow("land aaaa").exits(1).says("reverted");
    repo.shadow("throw aaaa --by b --reopen").ok();
}

#[test]
fn a_receipt_that_a_merge_lost_is_landed_again() {
    let repo = claimed(ALL_TESTS, "git switch -qc topic");
    commit(&repo, FIX);
    repo.shadow("accept aaaa --by a").ok();
    sh(
        &repo,
        "git switch -q main; git merge -q --no-ff --no-commit topic; git checkout -q main PLAN.md",
    );
    repo.commit("Merge");
    repo.shadow("throw aaaa --by b").exits(1).says("not landed");
    repo.shadow("land").ok().prints("landed ~aaaa");
}

#[test]
fn only_a_closes_line_made_since_the_claim_lands_a_row() {
    let repo = project(READ);
    repo.git(&["commit", "-q", "--allow-empty", "-m", "Closes ~aaaa"]);
    proven_on_topic(&repo, "--observed right");
    repo.git(&["commit", "-q", "--allow-empty", "-m", "The next PR closes ~aaaa"]);
    repo.shadow("land").ok().prints("not here yet");
    repo.git(&["commit", "-q", "--allow-empty", "-m", "Sum", "-m", "Closes ~aaaa"]);
    repo.shadow("land").ok().prints("landed ~aaaa");
}

#[test]
fn a_row_that_is_landed_by_name_without_its_work_says_so() {
    let repo = project(READ);
    proven_on_topic(&repo, "--observed right");
    for line in ["land", "status", "show aaaa", "show aaaa --json", "throw aaaa --by b"] {
        repo.shadow(line).omits("land aaaa");
    }
    repo.shadow("land aaaa").ok().says("the work was not found");
    assert_receipt_has(&repo, "the work was not found observed: right");
    assert_eq!(repo.entity()["unproven"], 1);
}

#[test]
fn land_marks_a_set_up_that_is_not_committed() {
    let repo = project(ALL_TESTS);
    proven_on_topic(&repo, "");
    sh(&repo, &accept_settings("setup: rm tests/sum.test"));
    repo.shadow("land aaaa").ok();
    assert_receipt_has(&repo, "after an uncommitted accept.setup");
}

#[test]
fn a_new_claim_does_not_hide_a_weakened_proof() {
    let repo = claimed(ALL_TESTS, "");
    repo.only_warn();
    repo.write("PLAN.md", repo.read("PLAN.md").replace(ALL_TESTS, "cmd test -d src"));
    repo.commit("Weaken the proof");
    for verb in ["return", "throw", "accept"] {
        repo.shadow(&format!("{verb} aaaa --by a")).ok();
    }
    assert_receipt_has(&repo, "with the proof changed since the claim");
}

#[test]
fn a_row_that_wraps_is_not_completed_on_half_its_proof() {
    let repo = project("cmd test -d src\n  -a -f never | needs: ~name");
    repo.shadow("lint").exits(1);
    repo.shadow("throw aaaa --by a").exits(1);
    repo.shadow("lint --fix").ok();
    repo.commit("Join the row");
    repo.shadow("throw aaaa --by a").ok();
    repo.shadow("accept aaaa --by a").exits(1).says("-f never");
}

#[test]
fn paths_without_their_comma_are_warned_of() {
    let run = project("cmd sh check.sh | paths: src/a.rs src/b.rs")
        .shadow("lint")
        .ok();
    assert!(format!("{}{}", run.stdout, run.stderr).contains("comma"), "{run:?}");
}

#[test]
fn a_rows_work_is_found_after_a_rebase_in_a_clone_that_lacks_the_proven_commit() {
    let repo = project(ALL_TESTS);
    let remote = repo.add_remote();
    let colleague = remote.clone_to("colleague");
    repo.shadow("throw aaaa --by a").ok();
    commit(&repo, "echo torch > src/name");
    let breaker = repo.git(&["rev-parse", "HEAD"]);
    commit(&repo, FIX);
    repo.shadow("accept aaaa --by a --allow breaks-earlier").ok();
    colleague.git(&["config", "user.email", "colleague@example.invalid"]);
    commit(&colleague, "touch theirs");
    colleague.git(&["push", "-q"]);
    sh(&repo, "git pull -q --rebase; git push -q");

    let fresh = remote.clone_to("fresh");
    fresh.try_git(&["cat-file", "-e", &breaker]).exits(1);
    fresh.shadow("sync").ok();
    let found = fresh.shadow("verify --blame --json").exits(1).json();
    assert_eq!(found["passed"], json!(["~aaaa"]));
    assert_eq!(found["failed"][0]["broken_by"]["row"], "~aaaa");

    let claude = StandIn::new(&fresh, "claude", r#"ending '{"findings": []}'"#);
    fresh.shadow("review aaaa --engine claude");
    let prompt = &claude.calls()[0].stdin;
    assert!(
        prompt.contains("b/src/name") && prompt.contains("b/src/sum") && !prompt.contains("b/theirs"),
        "{prompt}"
    );
}
