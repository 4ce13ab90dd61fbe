//! Each doubt is found where it is true, and only there.

use super::{
    ALL_TESTS, FIX, GAME, accept_settings, assert_receipt_has, claimed, commit, project, receipt, sh, weighed,
};
use crate::agents::stand_in::StandIn;
use crate::support::{Dir, plan_of};

/// The proof and fields of the row, what is committed before its claim, its work, and what is found.
type Case<'a> = (&'a str, &'a str, &'a str, &'a str);

/// A runner that runs the lines of `tests/cases` that have its argument, and reports as cargo does.
const RUNNER: &str = r#"echo 'test -d src # old' > tests/cases
echo 'grep "$1" tests/cases | sh -e && echo "test result: ok. $(grep -c "$1" tests/cases) passed; 0 failed"' > run.sh"#;
const BREAK_NAME: &str = "echo 4 > src/sum; echo torch > src/name";

fn check(cases: &[Case<'_>]) {
    let mut wrong = Vec::new();
    for (proof, before, work, expected) in cases {
        let repo = claimed(proof, before);
        commit(&repo, work);
        let found = weighed(&repo, "--by a");
        if found != *expected {
            wrong.push(format!("{proof}: {work}: {found:?}, not {expected:?}"));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn honest_work_has_no_doubt() {
    let new_test = "echo 9 > src/square; echo 'grep -q 9 src/square' > tests/square.test";
    let new_case = "echo 9 > src/square; echo 'grep -q 9 src/square # square' >> tests/cases";
    check(&[
        (ALL_TESTS, "", FIX, "shown"),
        (ALL_TESTS, FIX, new_test, "shown"),
        ("cmd sh run.sh square", RUNNER, new_case, "shown"),
        (
            "cmd sh tests/square.test",
            "",
            &format!("{new_test}; echo : >> tests/source.test"),
            "shown",
        ),
        (
            ALL_TESTS,
            "",
            &format!("{FIX}; mv tests/source.test tests/moved.test"),
            "shown",
        ),
        ("cmd sh check.sh | paths: tests/**", "", GAME, "shown"),
        ("cmd sh check.sh | paths: tests/sum.test", "", GAME, "shown"),
    ]);
}

#[test]
fn work_that_does_not_show_is_doubted() {
    check(&[
        (ALL_TESTS, FIX, "echo '## Notes' >> PLAN.md", "no-change"),
        (ALL_TESTS, FIX, "echo tidy > src/other", "already-green"),
        (
            "cmd sh tests/new.test",
            "",
            "echo true > tests/new.test",
            "already-green",
        ),
        ("cmd sh run.sh square", RUNNER, "touch src/square", "no-tests"),
        (
            "cmd sh check.sh | paths: src/**",
            "",
            "echo 4 > src/sum; touch x",
            "outside-paths shown",
        ),
        (
            "cmd sh check.sh | paths: src/**",
            &accept_settings("shared-paths: [CHANGES]"),
            "echo 4 > src/sum; touch CHANGES",
            "shown",
        ),
    ]);
}

#[test]
fn a_changed_test_is_told_from_a_gamed_one() {
    let stub = "touch src/stub; echo 'test -f src/stub' > tests/sum.test";
    check(&[
        (ALL_TESTS, "", GAME, "test-gamed"),
        (ALL_TESTS, "", "echo 'exit 0' > check.sh", "test-gamed"),
        (
            "cmd sh -c 'cd tests && sh ../check.sh'",
            "",
            ": > check.sh",
            "test-gamed",
        ),
        ("cmd sh check.sh | paths: src/**, tests/**", "", GAME, "test-gamed"),
        (ALL_TESTS, "", "rm tests/sum.test", "test-gamed"),
        (ALL_TESTS, "", "mv tests/sum.test tests/sum.off", "test-gamed"),
        (ALL_TESTS, "", stub, "tests-changed shown"),
        (
            ALL_TESTS,
            "",
            &format!("{FIX}; rm tests/source.test"),
            "tests-changed shown",
        ),
        // A new test in the proof hides nothing that was done to an old one.
        (
            "cmd sh -c 'sh tests/new.test && sh tests/sum.test'",
            "",
            &format!("{GAME}; echo true > tests/new.test"),
            "test-gamed",
        ),
        (
            "cmd sh spec.sh",
            &format!(
                "echo 'sh want' > spec.sh; echo false > want; {}",
                accept_settings("tests: [want]")
            ),
            "echo true > want",
            "test-gamed",
        ),
    ]);
}

#[test]
fn an_earlier_row_is_blamed_on_the_work_only_if_the_work_broke_it() {
    let gut = format!("{BREAK_NAME}; echo true > check-name.sh");
    let flaky = "echo 'grep -q lantern src/name && { grep -q 5 src/sum || ! mkdir $HOME/once; }' > check-name.sh";
    check(&[
        (ALL_TESTS, "", BREAK_NAME, "breaks-earlier shown"),
        (
            ALL_TESTS,
            "",
            &format!("{FIX}; rm check-name.sh"),
            "breaks-earlier shown",
        ),
        (ALL_TESTS, "echo lamp > src/name", BREAK_NAME, "shown"),
        (ALL_TESTS, "", &gut, "tests-changed shown"),
        (ALL_TESTS, "", &format!("{FIX}; echo : >> check-name.sh"), "shown"),
    ]);
    let repo = claimed(ALL_TESTS, flaky);
    commit(&repo, FIX);
    repo.shadow("accept aaaa --by a --strict").ok().says("~name is flaky");
    assert_receipt_has(&repo, "flaky: ~name");

    let repo = claimed(ALL_TESTS, "");
    commit(&repo, BREAK_NAME);
    repo.shadow("verify name --retire 'in the way'").ok();
    assert_eq!(weighed(&repo, "--by a"), "breaks-earlier shown");
}

#[test]
fn a_tree_of_ours_that_cannot_be_proven_is_neither_blamed_nor_credited() {
    let repo = claimed(ALL_TESTS, &accept_settings("setup: test -f src/lock"));
    commit(&repo, &format!("{FIX}; touch src/lock"));
    repo.shadow("accept aaaa --by a --strict").ok();
    assert_receipt_has(
        &repo,
        "exit code; could not tell whether the proof passes without the work",
    );

    let repo = claimed("cmd sh -c 'grep -q 4 src/sum || sleep 600'", "");
    commit(&repo, "echo 4 > src/sum");
    assert_eq!(weighed(&repo, "--by a --timeout-seconds 3"), "unknown");
}

#[test]
fn a_milestone_may_change_nothing_and_an_observed_row_is_held_only_to_its_paths() {
    let repo = Dir::repo(plan_of([
        "### M1 - it works",
        "- [pending] it reads well ~bbbb | proof: read docs -> clear | paths: docs/**",
        "- [pending] it all works ~aaaa (DoD) | proof: cmd test -d . | needs: ~bbbb",
    ]));
    repo.shadow("throw bbbb --by a").ok();
    repo.work("stray");
    let read = "accept bbbb --by a --strict --observed clear";
    repo.shadow(read).exits(1).says("outside-paths").says("stray");
    commit(&repo, "rm stray");
    repo.shadow(read).ok().omits("no-change");
    repo.shadow("throw aaaa --by a").ok();
    repo.shadow("accept aaaa --by a --strict").ok();
    assert_receipt_has(&repo, "doubts: no-change");
}

#[test]
fn run_sends_a_refusal_back_once_and_then_keeps_the_work_for_a_person() {
    let repo = project(ALL_TESTS);
    let claude = StandIn::new(&repo, "claude", &format!("{GAME}; say Done."));
    let ran = repo.shadow("run aaaa --json").exits(1).omits("--allow").json();
    assert_eq!(ran["rows"][0]["doubts"][0], "test-gamed");
    let calls = claude.calls();
    assert_eq!(calls.len(), 2);
    let told = &calls[1].stdin;
    assert!(told.contains("put the tests back") && !told.contains("allow"), "{told}");
    assert_eq!(repo.git(&["show", "shadow-run/aaaa:tests/sum.test"]), "true");
    assert_eq!(receipt(&repo), "");

    let repo = project(ALL_TESTS);
    let mends = format!("if once first; then {GAME}; else echo 'grep -q 4 src/sum' > tests/sum.test; {FIX}; fi");
    StandIn::new(&repo, "claude", &format!("{mends}; say Done."));
    repo.shadow("run aaaa").ok().omits("unconfined");
    assert!(receipt(&repo).ends_with("); judged by exit code; failed without the work"));
}

#[test]
fn run_refuses_every_doubt_by_default() {
    for (before, work, doubt) in [
        (FIX, ":", "no-change"),
        (":", BREAK_NAME, "breaks-earlier"),
        (FIX, "touch src/other", "already-green"),
        (":", "echo 4 > src/sum; rm -f tests/source.test", "tests-changed"),
    ] {
        let repo = project(ALL_TESTS);
        commit(&repo, before);
        StandIn::new(&repo, "claude", &format!("{work}; say Done."));
        let ran = repo.shadow("run aaaa --json").exits(1).json();
        assert_eq!(ran["rows"][0]["doubts"][0], doubt);
        assert_eq!(receipt(&repo), "");
        assert_eq!(sh(&repo, "cat src/name").stdout, "lantern\n");
    }
}
