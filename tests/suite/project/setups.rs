//! A set-up runs again only when it must.

use super::{npm_project, npm_runs, plain_rows, set, start};
use crate::agents::stand_in::{DO_THE_ROW, StandIn};
use crate::support::Dir;

/// Accepts a row under the strictest rules, which prove several trees, and gives the number of set-ups.
fn setups_for(repo: &Dir, settings: &str) -> usize {
    set(repo, &format!("accept:\n  strict: true\n{settings}"));
    start(repo, 0);
    repo.commit("Do the row");
    repo.shadow("accept 0000 --by a").ok();
    npm_runs(repo, "ci")
}

#[test]
fn a_detected_set_up_serves_every_tree_and_ones_own_serves_one() {
    let count = |settings| setups_for(&npm_project(plain_rows(1)), settings);
    assert_eq!(count(""), 1);
    assert_eq!(count("  setup: npm ci\n  setup-inputs: package*.json\n"), 1);
    assert!(count("  setup: npm ci\n") >= 2);
    assert!(count("  setup: npm ci\n  setup-inputs: '*.txt'\n") >= 2);
    assert!(count("  keep: none\n") >= 3);
}

#[test]
fn an_install_that_builds_runs_for_each_tree() {
    let repo = npm_project(plain_rows(1));
    repo.write("package.json", r#"{"scripts": {"test": "t", "prepare": "tsc"}}"#);
    assert!(setups_for(&repo, "") >= 2);
}

#[test]
fn what_a_proof_did_to_the_packages_never_reaches_the_next_command() {
    let repo =
        npm_project(["- [pending] it is done ~0000 | proof: cmd sh -c 'echo x >> node_modules/dep; test -f 0000.txt'"]);
    // The suite compares the package with the lock file.
    assert!(setups_for(&repo, "") >= 2);
    assert!(!repo.read("PLAN.md").contains("suite"));
}

#[test]
fn what_a_set_up_made_stays_and_what_a_proof_made_goes() {
    let proof = "sh -c 'test -f made && test ! -e left && touch left && test -f 0000.txt'";
    let repo = npm_project([format!("- [pending] it is done ~0000 | proof: cmd {proof}")]);
    repo.write("tests/clean.sh", "test -f made && test ! -e left\n");
    let settings = "  setup: sh -c 'npm ci && touch made'\n  setup-inputs: package-lock.json\n";
    assert_eq!(setups_for(&repo, settings), 1);
    assert!(!repo.read("PLAN.md").contains("suite"));
}

#[test]
fn eight_rows_on_one_job_cost_at_most_three_set_ups() {
    let repo = npm_project(plain_rows(8));
    StandIn::worker(&repo);
    repo.shadow("run").ok().prints("Landed 8 of 8");
    assert!((1..=3).contains(&npm_runs(&repo, "ci")), "{}", npm_runs(&repo, "ci"));
    assert_eq!(repo.git(&["ls-files", "node_modules"]), "");
}

#[test]
fn a_row_that_changes_the_lock_file_gets_a_new_install_and_so_does_the_next_engine() {
    let repo = npm_project(plain_rows(2));
    let work = format!(
        ". $CLAUDE_ENV_FILE; {DO_THE_ROW}; dep node_modules/dep >> $log/seen; echo $row > package-lock.json; say Done."
    );
    let engine = StandIn::new(&repo, "claude", &work);
    repo.shadow("run").ok().prints("Landed 2 of 2");
    assert_eq!(std::fs::read_to_string(engine.log.join("seen")).unwrap(), "one\n0000\n");
}

#[test]
fn an_examiner_has_the_detected_install_and_its_programs() {
    let repo = npm_project(plain_rows(1));
    StandIn::new(&repo, "claude", &format!("{DO_THE_ROW}; touch code.js; say Done."));
    let root = repo.root();
    root.script(
        "bin/breaker",
        &format!("dep node_modules/dep > '{}/seen'; echo Fine.", root.text()),
    );
    repo.git(&["config", "shadow.engine.breaker.command", "breaker"]);
    repo.shadow("run --engine claude --examiner breaker").ok();
    assert_eq!(root.read("seen"), "one\n");
}
