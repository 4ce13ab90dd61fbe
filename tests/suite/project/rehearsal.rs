//! What cannot work is found before an engine is paid, by `run` and by `doctor --project`.

use super::{npm_project, plain_rows, set};
use crate::agents::stand_in::StandIn;
use crate::support::{Dir, row};

#[track_caller]
fn assert_stops_unpaid(repo: &Dir, cause: &str) {
    let engine = StandIn::worker(repo);
    let run = repo.shadow("run").exits(1);
    assert!(format!("{}{}", run.stdout, run.stderr).contains(cause), "{run:?}");
    assert!(engine.calls().is_empty());
    repo.shadow("doctor --project").exits(1).prints(cause);
    repo.shadow("run --dry-run").ok();
}

#[test]
fn a_missing_tool_or_a_failing_set_up_stops_the_run() {
    let repo = npm_project(plain_rows(1));
    repo.root().script("bin/npm", "echo the lock file is behind; exit 1");
    assert_stops_unpaid(&repo, "the lock file is behind");

    repo.write("bun.lock", "");
    repo.commit("Move to bun");
    assert_stops_unpaid(&repo, "as bun.lock says, and bun is not on PATH");
}

#[test]
fn a_missing_program_stops_the_run() {
    let repo = npm_project([row(0), "- [pending] it is tidy ~0001 | proof: cmd tidyness .".into()]);
    assert_stops_unpaid(&repo, "the proof of ~0001 runs tidyness");

    let repo = npm_project(plain_rows(1));
    set(&repo, "accept:\n  suite: sh -c no-such-runner\n");
    assert_stops_unpaid(&repo, "could guard no row");
}

#[test]
fn a_sibling_checkout_is_named() {
    let repo = npm_project(plain_rows(1));
    repo.write("package.json", r#"{"dependencies": {"dep": "file:../dep"}}"#);
    repo.commit("Depend on a sibling");
    assert_stops_unpaid(&repo, "depends on ../dep");
}

#[test]
fn a_program_that_is_installed_or_may_be_written_stops_nothing() {
    let repo = npm_project([
        "- [pending] one ~0000 | proof: cmd dep 0000.txt",
        "- [pending] two ~0001 | proof: cmd ./check.sh",
        "- [pending] add tidyness to the project ~0002 | proof: cmd tidyness .",
    ]);
    repo.shadow("doctor --project")
        .prints("each proof's program is found")
        .prints("`npm test` passes");
}

#[test]
fn a_suite_that_fails_already_is_said_and_the_rows_go_on() {
    let repo = npm_project(plain_rows(1));
    repo.write("tests/red.sh", "false");
    repo.commit("Add a failing test");
    StandIn::worker(&repo);
    repo.shadow("run")
        .ok()
        .says("npm, from package-lock.json")
        .says("before any work");
}

#[test]
fn a_checklist_is_proven_by_the_suite_and_the_engine_is_told_to_write_a_test() {
    let repo = npm_project([""; 0]);
    repo.write("TODO.md", "- [ ] there is a new file\n");
    repo.commit("Add a list");
    repo.shadow("import TODO.md --commit").ok();
    assert!(repo.read("PLAN.md").contains("proof: cmd npm test"));
    let engine = StandIn::new(
        &repo,
        "claude",
        "touch new.txt; echo test -f new.txt > tests/new.sh; say Done.",
    );
    repo.shadow("run").ok().prints("Landed 1 of 1");
    assert!(engine.only_call().stdin.contains("a test that fails without your work"));
}

#[test]
fn the_report_counts_the_rehearsal_as_a_part_of_the_run() {
    let repo = npm_project(plain_rows(1));
    let file = repo.root().path.join("first-call");
    let note_the_time = format!("date -u +%Y-%m-%dT%H:%M:%SZ > '{}'; sleep 1.1", file.display());
    repo.root().script(
        "bin/npm",
        &format!("test -e '{}' || {{ {note_the_time}; }}", file.display()),
    );
    StandIn::worker(&repo);
    repo.shadow("run").ok();
    let report = repo.shadow("report --json").ok().json();
    let started = report["started"].as_str().unwrap();
    assert!(started <= repo.root().read("first-call").trim(), "{started}");
}
