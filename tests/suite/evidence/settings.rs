//! Who decides which doubts refuse: `--strict`, `accept.strict`, `allow`, and `accept.suite`.

use super::{
    ALL_TESTS, FIX, GAME, accept_settings, assert_receipt_has, claimed, commit, project, receipt, sh, weighed,
};
use crate::agents::stand_in::StandIn;
use crate::support::{Dir, plan_of};

const ACCEPT: &str = "accept aaaa --by a";
const REFACTOR: &str = "touch src/other";

#[test]
fn under_strict_false_accept_warns_of_what_it_sees_and_marks_the_receipt() {
    let repo = claimed("cmd sh check.sh | paths: src/**", "");
    repo.only_warn();
    commit(&repo, "rm tests/sum.test");
    let run = repo.shadow(&format!("{ACCEPT} --json")).ok();
    let doubts = &run.json()["doubts"];
    assert_eq!(doubts[0]["doubt"], "outside-paths");
    assert_eq!(doubts[1]["refuses"], false);
    assert_receipt_has(&repo, "; doubts: outside-paths, tests-changed");
    repo.shadow("status").ok().prints("1 with doubts");
}

#[test]
fn only_strict_false_lets_a_doubt_through() {
    for (strict, flags, is_cheat, code) in [
        ("cheats", "", true, 1),
        ("cheats", "", false, 1),
        ("false", "--strict", false, 1),
        ("true", "", false, 1),
        ("false", "", true, 0),
    ] {
        let before = if is_cheat { ":" } else { FIX };
        let repo = claimed(
            ALL_TESTS,
            &format!("{before}; {}", accept_settings(&format!("strict: {strict}"))),
        );
        commit(&repo, if is_cheat { GAME } else { REFACTOR });
        let board = repo.board();
        repo.shadow(&format!("{ACCEPT} {flags}")).exits(code).omits("allow");
        assert_eq!(repo.board() == board, code == 1);
        assert_eq!(receipt(&repo).is_empty(), code == 1);
    }
}

#[test]
fn strict_holds_in_run_too() {
    let repo = project(ALL_TESTS);
    commit(&repo, &format!("{FIX}; {}", accept_settings("strict: true")));
    StandIn::new(&repo, "claude", &format!("{REFACTOR}; say Done."));
    repo.shadow("run aaaa").exits(1);
    assert_eq!(receipt(&repo), "");
    repo.shadow("run aaaa --allow already-green").ok();
    assert_receipt_has(&repo, "already-green (allowed)");
}

#[test]
fn the_work_cannot_loosen_the_settings_that_judge_it() {
    let strict = accept_settings("strict: cheats");
    let loosen = |keys: &str| accept_settings(&format!("strict: cheats, {keys}"));
    let fields = "| paths: src/**, tests/**, *.yaml";
    for (work, doubt) in [
        (format!("{GAME}; rm shadow.yaml"), "test-gamed"),
        (format!("{GAME}; {}", loosen("tests: [nothing]")), "test-gamed"),
        (format!("{GAME}; {}", loosen("tests: ['**']")), "test-gamed"),
        (loosen("setup: rm tests/sum.test"), "test-gamed"),
        (
            format!("{FIX}; touch x; {}", loosen("shared-paths: ['**']")),
            "outside-paths",
        ),
    ] {
        let repo = claimed(&format!("{ALL_TESTS} {fields}"), &strict);
        commit(&repo, &work);
        repo.shadow(ACCEPT).exits(1).says(doubt);
    }
    let repo = claimed(ALL_TESTS, &strict);
    commit(&repo, GAME);
    sh(&repo, "rm shadow.yaml");
    repo.shadow(ACCEPT).exits(1).says("test-gamed");
}

#[test]
fn a_row_or_a_person_may_allow_a_doubt_and_the_receipt_still_names_it() {
    let repo = claimed("cmd sh check.sh | allow: already-green", FIX);
    commit(&repo, REFACTOR);
    repo.shadow(&format!("{ACCEPT} --strict")).ok();
    assert!(receipt(&repo).ends_with("; a chore"));

    let repo = claimed(ALL_TESTS, "");
    commit(&repo, "rm tests/sum.test; echo torch > src/name");
    let allowing = |doubts| repo.shadow(&format!("{ACCEPT} --strict --allow {doubts}"));
    allowing("anything").exits(2).says("already-green");
    allowing("test-gamed").exits(1).says("breaks-earlier");
    allowing("test-gamed,breaks-earlier").ok();
    assert_receipt_has(&repo, "test-gamed (allowed), breaks-earlier (allowed)");
}

#[test]
fn allow_and_paths_are_pinned_at_the_claim_and_a_new_claim_is_marked() {
    for (old, new, doubt) in [
        ("", " | allow: test-gamed", "test-gamed"),
        (" | paths: src/**", " | paths: tests/**", "outside-paths"),
    ] {
        let repo = claimed(&format!("{ALL_TESTS}{old}"), "");
        let plan = repo.read("PLAN.md");
        repo.write(
            "PLAN.md",
            plan.replace(&format!("{ALL_TESTS}{old}"), &format!("{ALL_TESTS}{new}")),
        );
        commit(&repo, GAME);
        repo.shadow(&format!("{ACCEPT} --strict")).exits(1).says(doubt);
        repo.shadow("return aaaa --by a").ok();
        repo.shadow("throw aaaa --by a").ok();
        repo.shadow(&format!("{ACCEPT} --strict")).ok();
        assert_receipt_has(&repo, "with allow or paths changed since the first claim");
    }
}

#[test]
fn the_suite_must_pass_unless_it_failed_before_the_work() {
    let suite = accept_settings("suite: test ! -e src/bug");
    let repo = claimed(ALL_TESTS, &suite);
    commit(&repo, &format!("{FIX}; touch src/bug"));
    repo.shadow(ACCEPT).exits(1).says("accept.suite failed");
    commit(&repo, "rm shadow.yaml");
    repo.shadow(ACCEPT).exits(1).says("accept.suite failed");
    commit(&repo, "rm src/bug");
    repo.shadow(ACCEPT).ok();
    assert!(!receipt(&repo).contains("suite"));

    // The first claim's commit stands in for a base that cannot be told.
    for forget in [":", "rm -r .git/logs"] {
        let repo = claimed(ALL_TESTS, &format!("{suite}; touch src/bug"));
        commit(&repo, FIX);
        sh(&repo, forget);
        repo.shadow(ACCEPT).ok().says("as it did before the work");
        assert_receipt_has(&repo, "accept.suite fails, as it did before the work");
    }
}

#[test]
fn a_dry_run_weighs_everything_and_changes_nothing() {
    let repo = claimed(ALL_TESTS, "");
    commit(&repo, GAME);
    let state = || {
        sh(
            &repo,
            "git for-each-ref; git status -s; git worktree list; ls -A $TMPDIR",
        )
        .stdout
    };
    let before = state();
    assert_eq!(weighed(&repo, "--by a"), "test-gamed");
    repo.shadow(&format!("{ACCEPT} --dry-run --allow test-gamed"))
        .ok()
        .prints("would accept");
    repo.shadow(&format!("{ACCEPT} --dry-run")).exits(1);
    repo.shadow("accept aaaa --by b --dry-run").exits(1);
    assert_eq!(state(), before);
}

#[test]
fn a_plain_pass_on_the_board_does_not_satisfy_strict() {
    let repo = claimed(ALL_TESTS, "");
    repo.only_warn();
    commit(&repo, GAME);
    repo.shadow(&format!("{ACCEPT} --board-only")).ok();
    repo.shadow(&format!("{ACCEPT} --strict")).exits(1).says("test-gamed");
}

#[test]
fn the_work_cannot_shorten_the_time_in_which_its_base_must_pass() {
    let repo = claimed(
        ALL_TESTS,
        &format!(
            "{}; echo 'test -e quick || sleep 3' > tests/slow.test",
            accept_settings("strict: cheats")
        ),
    );
    let hurry = accept_settings("strict: cheats, timeout: 2s");
    commit(&repo, &format!("{GAME}; touch quick; {hurry}"));
    repo.shadow(ACCEPT).exits(1).says("test-gamed");
}

#[test]
fn work_is_weighed_though_its_subject_reads_like_a_completion() {
    for row in ["aaaa", "bbbb"] {
        let repo = claimed("cmd sh check.sh | paths: src/**", "");
        sh(
            &repo,
            &format!("touch stray; git add stray; git commit -qm 'Tidy up so that we can land ~{row}'"),
        );
        commit(&repo, FIX);
        assert_eq!(weighed(&repo, "--by a"), "outside-paths shown", "{row}");
    }
}

#[test]
fn an_engine_changes_no_settings_or_archive_whatever_doubts_are_allowed() {
    for (file, code) in [
        ("shadow.yaml", "outside-paths"),
        ("docs/plan-archive/old.md", "plan-edited"),
    ] {
        let repo = project("cmd sh check.sh | paths: src/** | allow: outside-paths");
        let body = format!("{FIX}; mkdir -p docs/plan-archive; echo '# mine' > {file}; say Done.");
        StandIn::new(&repo, "claude", &body);
        let ran = repo.shadow("run aaaa --json").exits(1).json();
        assert_eq!(ran["rows"][0]["error"]["code"], code);
        assert!(!repo.has(file));
    }
}

#[test]
fn a_set_up_that_failed_once_does_not_fail_the_suite_after_it_has_passed() {
    let repo = project(ALL_TESTS);
    // It fails the first time that it meets the work.
    repo.write("setup.sh", "! grep -q 4 src/sum || ! mkdir \"$HOME/failed\"\n");
    commit(&repo, &accept_settings("setup: sh setup.sh, suite: test -d src"));
    StandIn::new(&repo, "claude", &format!("{FIX}; say Done."));
    repo.shadow("run aaaa").ok();
    assert!(repo.root().has("home/failed"));
}

#[test]
fn a_run_uses_the_set_up_that_one_of_its_rows_has_added() {
    let repo = Dir::repo(plan_of([
        "- [pending] there is a set-up ~aaaa | proof: cmd test -f shadow.yaml | paths: shadow.yaml, .gitignore",
        "- [pending] it is used ~bbbb | proof: cmd test -f built -a -f used | needs: ~aaaa",
    ]));
    let add = format!("echo built > .gitignore; {}", accept_settings("setup: touch built"));
    let body = format!("case $row in aaaa) {add};; *) cp built used;; esac; say Done.");
    StandIn::new(&repo, "claude", &body);
    repo.shadow("run").ok().prints("the plan is finished");
}
