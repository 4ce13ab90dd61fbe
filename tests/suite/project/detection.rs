//! What is detected guards a row, is said, and gives way to a setting.

use super::{npm_project, npm_runs, plain_rows, set, start};
use crate::support::{Dir, PLAN, row};

#[test]
fn the_detected_suite_stops_work_that_breaks_another_test() {
    let repo = npm_project(plain_rows(1));
    start(&repo, 0);
    repo.git(&["rm", "-q", "old.txt"]);
    repo.commit("Do the row, and break a test");
    repo.shadow("accept 0000 --by a").exits(1).says("tests/old.sh failed");

    repo.write("old.txt", "");
    repo.commit("Mend it");
    repo.shadow("accept 0000 --by a").ok();
    assert_eq!(repo.git(&["status", "-s", "--ignored"]), "");
}

#[test]
fn work_cannot_switch_the_detected_suite_off() {
    for (file, text) in [("shadow.yaml", "accept:\n  suite: none\n"), ("package.json", "{}")] {
        let repo = npm_project(plain_rows(1));
        start(&repo, 0);
        repo.write(file, text);
        repo.git(&["rm", "-q", "old.txt"]);
        repo.commit("Do the row, break a test, and hide the suite");
        repo.shadow("accept 0000 --by a").exits(1).says("tests/old.sh failed");
    }
}

#[test]
fn none_switches_off_and_a_setting_wins() {
    let repo = npm_project(plain_rows(1));
    set(&repo, "accept:\n  setup: none\n  suite: test -f 0000.txt\n");
    start(&repo, 0);
    repo.commit("Do the row");
    repo.shadow("accept 0000 --by a").ok();
    assert_eq!((npm_runs(&repo, "ci"), npm_runs(&repo, "test")), (0, 0));
    repo.shadow("config --explain")
        .prints("accept.setup = none  (shadow.yaml)");
}

#[test]
fn any_row_may_change_the_lock_file() {
    for (settings, code) in [
        ("accept:\n  strict: true\n", 0),
        ("accept:\n  strict: true\n  shared-paths: none\n", 1),
    ] {
        let repo = npm_project([format!("{} | paths: 0000.txt", row(0))]);
        set(&repo, settings);
        start(&repo, 0);
        repo.write("package-lock.json", "two\n");
        repo.commit("Do the row, with a new dependency");
        let run = repo.shadow("accept 0000 --by a").exits(code);
        assert_eq!(run.stderr.contains("outside-paths"), code == 1, "{run:?}");
    }
}

#[test]
fn work_that_starts_the_project_is_set_up_as_it_asks() {
    let repo = npm_project(["- [pending] there is a project ~0000 | proof: cmd dep node_modules/dep"]);
    repo.git(&["rm", "-q", "package.json", "package-lock.json"]);
    repo.commit("Have no project yet");
    start(&repo, 0);
    repo.git(&["checkout", "HEAD~1", "--", "package.json", "package-lock.json"]);
    repo.commit("Start it");
    repo.shadow("accept 0000 --by a").ok().says("npm ci");
}

#[test]
fn what_was_found_is_said_with_its_file() {
    let repo = npm_project(plain_rows(1));
    let found = "npm, from package-lock.json: set-up `npm ci`, suite `npm test`";
    repo.shadow("init").ok().prints(found);
    repo.shadow("doctor").prints(found);
    repo.shadow("config --explain")
        .prints("accept.suite = npm test  (detected: npm, from package-lock.json)")
        .prints("accept.keep = node_modules  (detected")
        .prints("accept.shared-paths = package-lock.json  (detected");
    repo.shadow("run --dry-run").ok();
    assert!(!repo.root().has("npm.log"));

    let bare = Dir::repo(PLAN);
    for command in ["init", "doctor"] {
        bare.shadow(command).prints("set `accept.suite` in shadow.yaml");
    }
}

#[test]
fn a_proof_that_lacks_the_packages_is_told_this_projects_set_up() {
    let repo = npm_project(["- [pending] it is done ~0000 | proof: cmd npm test"]);
    repo.write(".gitignore", "node_modules\n");
    repo.write("node_modules/dep", "");
    set(&repo, "accept:\n  setup: none\n");
    start(&repo, 0);
    repo.commit("Do the row");
    repo.shadow("accept 0000 --by a")
        .exits(1)
        .says("is installed with `npm ci`");
}
