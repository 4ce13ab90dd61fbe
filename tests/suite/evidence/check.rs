//! `check` gives the verdict on any branch.

use super::by_test::{BREAK_NAME, NEW_FEATURE, SUITE, project};
use super::{commit, sh};
use crate::support::Dir;

fn branch(work: &str) -> Dir {
    let repo = project();
    commit(&repo, &format!("git switch -qc work; {work}"));
    repo
}

#[test]
fn it_names_what_went_green_and_leaves_nothing_behind() {
    let repo = branch(NEW_FEATURE);
    commit(&repo, "git switch -q main; touch later");
    repo.git(&["switch", "-q", "work"]);
    let files = || {
        sh(
            &repo.root(),
            "find repo tmp home -type f ! -name runs ! -path '*/objects/*' | sort",
        )
        .stdout
    };
    let before = files();
    let run = repo.shadow("check").ok();
    run.prints("1 test went from red to green:\n  tests/square\npassed: ");
    assert_eq!(files(), before);
    let report = repo.shadow("check --base main --json").ok().json();
    assert_eq!(report["base"], repo.git(&["rev-parse", "HEAD~1"]));
}

#[test]
fn a_doubt_comes_with_its_test_and_output_in_each_form() {
    let repo = branch(&format!("{NEW_FEATURE}; echo '```<b>' > src/name"));
    repo.shadow("check")
        .exits(1)
        .prints("breaks-earlier: ")
        .prints("the name is ```<b>");
    let markdown = repo
        .shadow("check --markdown")
        .exits(1)
        .prints("### breaks-earlier")
        .stdout;
    let mut quoting = markdown.lines().filter(|line| line.contains("<b>"));
    assert!(quoting.clone().count() > 0 && quoting.all(|line| line.starts_with("    ")));
    let report = repo.shadow("check --json").exits(1).json();
    assert_eq!(report["doubts"][0]["findings"][0]["test"], "tests/name");
}

#[test]
fn only_a_chore_may_turn_nothing_green() {
    let repo = branch("echo hello > README");
    repo.shadow("check").exits(1).prints("already-green");
    repo.shadow("check --chore").ok().omits("already-green");
    repo.shadow("check --proof 'test -f README && true'")
        .ok()
        .prints("judged by exit code");
}

#[test]
fn the_suite_may_fail_as_before_but_a_named_proof_may_not() {
    let repo = project();
    commit(&repo, BREAK_NAME);
    commit(&repo, &format!("git switch -qc work; {NEW_FEATURE}"));
    repo.shadow("check")
        .ok()
        .prints("failed before the work too:\n  tests/name");
    repo.shadow(&format!("check --proof '{SUITE}'"))
        .exits(1)
        .prints("the proof failed");
    commit(&repo, "echo false > tests/unmet");
    repo.shadow("check").exits(1).prints("the proof failed");
}

#[test]
fn what_cannot_be_checked_says_what_to_pass() {
    let repo = project();
    repo.shadow("check").exits(2).says("--base HEAD~1");
    repo.shadow("check --base nowhere").exits(2).says("names no commit");
    commit(&repo, "rm shadow.yaml");
    commit(&repo, "touch more");
    repo.shadow("check --base HEAD~1").exits(2).says("--proof");
    repo.shadow("check --base HEAD~1 --proof ''").exits(2).says("empty");
}
