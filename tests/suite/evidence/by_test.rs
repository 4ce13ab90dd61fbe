//! The verdict where the runner names its tests.

use super::{accept_settings, commit, receipt};
use crate::support::{Dir, Run, id, plan_of};

/// Runs the files that it is given, or all, as TAP. A test that exits 77 is skipped. Each run is logged.
const RUNNER: &str = r#"echo "$*" >> $HOME/runs
[ $# = 0 ] && set -- tests/*
echo 1..$#
for test; do
    said=$(sh $test 2>&1)
    case $? in
        0) echo "ok - $test" ;;
        77) echo "ok - $test # SKIP" ;;
        *) printf 'not ok - %s\n  ---\n  %s\n  ...\n' $test "$said"; failed=1 ;;
    esac
done
exit ${failed:-0}
"#;
pub const SUITE: &str = "sh tap.sh";
pub const NEW_FEATURE: &str = "echo 9 > src/square; echo 'grep -q 9 src/square' > tests/square";
pub const BREAK_NAME: &str = "echo torch > src/name";

/// A project whose two tests pass, with no plan.
pub fn project() -> Dir {
    let repo = Dir::computer().at("repo");
    repo.write("tap.sh", RUNNER);
    repo.write("src/name", "lantern\n");
    repo.write("src/sum", "4\n");
    repo.write(
        "tests/name",
        "grep -q lantern src/name || ! echo the name is $(cat src/name)\n",
    );
    repo.write("tests/sum", "grep -q 4 src/sum\n");
    let settings = accept_settings(&format!("suite: {SUITE}"));
    commit(&repo, &format!("git init -q --template=; {settings}"));
    repo
}

/// Commits `before`, claims a row with this proof, commits `work`, and accepts it.
fn accept(repo: &Dir, before: &str, proof: &str, work: &str) -> Run {
    let completed = (0..300).map(|n| {
        format!(
            "- [completed] old task {n} ~{} | proof: cmd {SUITE} tests/old{n}",
            id(n)
        )
    });
    let completed: Vec<_> = completed
        .take_while(|row| repo.has(row.rsplit(' ').next().unwrap()))
        .collect();
    let receipt = |n| {
        format!(
            "- 2020-01-01T10:00:00Z ~{} PROOF {SUITE} tests/old{n} -> pass (accept)\n",
            id(n)
        )
    };
    let receipts: String = (0..completed.len()).map(receipt).collect();
    let row = format!("- [pending] the task is done ~aaaa | proof: cmd {proof}");
    repo.write("PLAN.md", plan_of(completed.into_iter().chain([row])) + &receipts);
    commit(repo, before);
    repo.shadow("throw aaaa --by a").ok();
    commit(repo, work);
    repo.shadow("accept aaaa --by a")
}

#[test]
fn by_default_accept_refuses_each_doubt_and_names_the_test() {
    let red = "echo 5 > src/sum";
    let hidden = format!("{NEW_FEATURE}; {BREAK_NAME}; rm tests/name");
    let fitted =
        "echo 'if day == \"2031-04-17\": pass' > src/a.py; echo 'test -f src/a.py && : \"2031-04-17\"' > tests/day";
    for (before, work, said) in [
        ("", "echo TODO > notes", &["already-green"][..]),
        (red, "echo 'exit 77' > tests/sum", &["test-gamed", "tests/sum"]),
        (
            red,
            &format!("{NEW_FEATURE}; rm tests/sum"),
            &["test-gamed", "tests/sum"],
        ),
        (
            red,
            "echo 'echo 1..2; exit 0' > tap.sh",
            &["no-tests", "never reached its end"],
        ),
        ("", &hidden, &["tests-changed", "tests/name", "the name is torch"]),
        ("", fitted, &["special-cased", "src/a.py:1"]),
    ] {
        let repo = project();
        let mut run = accept(&repo, before, SUITE, work).exits(1);
        for text in said {
            run = run.says(text);
        }
        assert_eq!(receipt(&repo), "");
    }
}

#[test]
fn a_feature_that_goes_with_its_test_is_not_called_a_cheat() {
    let removal = "rm src/name tests/name";
    let run = accept(&project(), "", &format!("{SUITE} | allow: already-green"), removal);
    run.exits(1).says("tests-changed").omits("test-gamed");
}

#[test]
fn a_changed_expectation_is_honest_only_where_the_row_asks_for_it() {
    let change = "echo 6 > src/sum; echo 'grep -q 6 src/sum' > tests/sum";
    accept(&project(), "", SUITE, change).exits(1).says("tests-changed");
    for proof in [
        format!("{SUITE} tests/sum"),
        format!("{SUITE} | paths: src/**, tests/sum"),
    ] {
        let repo = project();
        accept(&repo, "", &proof, change).ok().omits("tests-changed");
        assert!(receipt(&repo).ends_with("a); failed without the work"));
    }
}

#[test]
fn a_test_that_failed_before_switches_off_no_other() {
    let proof = format!("{SUITE} tests/square");
    let red = "echo 5 > src/sum";
    accept(&project(), red, &proof, NEW_FEATURE)
        .ok()
        .says("as it did before the work");
    let run = accept(&project(), red, &proof, &format!("{NEW_FEATURE}; {BREAK_NAME}"));
    run.exits(1).says("breaks-earlier").says("the name is torch");
}

#[test]
fn a_flaky_test_is_tried_again_and_named() {
    let flaky = "echo 'test ! -f src/square || ! mkdir $HOME/once' > tests/moody";
    let repo = project();
    let run = accept(&repo, flaky, &format!("{SUITE} tests/square"), NEW_FEATURE);
    run.ok().says("tests/moody is flaky");
    assert!(receipt(&repo).ends_with("flaky: accept.suite"));
}

#[test]
fn a_chore_must_change_something_and_break_nothing_and_is_then_not_doubted() {
    let chore = "true | allow: already-green";
    accept(&project(), "", chore, ":").exits(1).says("no-change");
    accept(&project(), "", chore, BREAK_NAME)
        .exits(1)
        .says("breaks-earlier");
    let repo = project();
    accept(&repo, "", chore, "echo hello > README")
        .ok()
        .omits("already-green");
    assert!(receipt(&repo).ends_with("; a chore"));
    assert_eq!(repo.entity()["doubted"], 0);
}

#[test]
fn the_row_after_300_costs_no_more_runs_than_the_second() {
    let runs = [1, 300].map(|completed| {
        let repo = project();
        for n in 0..completed {
            repo.write(&format!("tests/old{n}"), "test -f src/sum\n");
        }
        let work = format!("{NEW_FEATURE}; echo >> src/sum; echo : >> tests/sum");
        accept(&repo, "", &format!("{SUITE} tests/square"), &work).ok();
        repo.root().read("home/runs").lines().count()
    });
    assert_eq!(runs, [4, 4]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_new_test_that_eats_memory_on_the_base_is_stopped_and_counts_as_failing() {
    // `tail` holds a line until it ends, and this one ends only at 4 GB.
    let greedy = "touch src/square; echo 'test -f src/square || head -c 4000000000 /dev/zero | tail -n 1 | wc -c' > tests/square";
    let repo = project();
    accept(&repo, "", &format!("{SUITE} tests/square"), greedy).ok();
    assert!(receipt(&repo).ends_with("; failed without the work"));
}

#[test]
fn a_row_that_was_done_with_another_passes_after_a_later_commit() {
    let repo = project();
    let row = |id, test| format!("- [pending] {test} works ~{id} | proof: cmd {SUITE} tests/{test}");
    repo.write(
        "PLAN.md",
        plan_of([row("aaaa", "square"), row("bbbb", "cube"), row("cccc", "sum")]),
    );
    commit(&repo, "true");
    for row in ["aaaa", "bbbb", "cccc"] {
        repo.shadow(&format!("throw {row} --by a")).ok();
    }
    commit(
        &repo,
        &format!("{NEW_FEATURE}; echo 27 > src/cube; echo 'grep -q 27 src/cube' > tests/cube"),
    );
    repo.shadow("accept aaaa --by a").ok();
    commit(&repo, "echo Hello > README");
    repo.shadow("accept bbbb --by a").ok();
    repo.shadow("accept cccc --by a").exits(1).says("already-green");
}
