//! A row that has the suite as its proof, in a project where a test fails already.

use super::by_test::{BREAK_NAME, NEW_FEATURE, SUITE, project};
use super::commit;
use crate::agents::stand_in::StandIn;
use crate::support::{Dir, Run};

fn failing_project() -> Dir {
    let repo = project();
    commit(&repo, "echo false > tests/online");
    repo
}

/// Adds a row with these flags, and gives its id.
fn add(repo: &Dir, flags: &str) -> String {
    let added = repo.shadow(&format!("add 'squares work' --commit --json {flags}")).ok();
    added.json()["row"].as_str().unwrap().to_owned()
}

fn accept(repo: &Dir, row: &str, work: &str) -> Run {
    repo.shadow(&format!("throw {row} --by a")).ok();
    commit(repo, work);
    repo.shadow(&format!("accept {row} --by a"))
}

#[test]
fn a_checklist_lands_beside_the_failure_and_stays_done_until_another_test_fails() {
    let repo = failing_project();
    commit(&repo, "printf -- '- [ ] one\\n- [ ] two\\n' > TODO.md");
    repo.shadow("import TODO.md --commit").ok();
    let work = r#"echo 1 > src/$row; echo "grep -q 1 src/$row" > tests/$row; say Done."#;
    let engine = StandIn::new(&repo, "claude", work);
    repo.shadow("run").ok().says("1 failing test").prints("Landed 2 of 2");
    assert_eq!(engine.calls().len(), 2);
    assert_eq!(repo.read("PLAN.md").matches("fails, as it did before").count(), 2);
    repo.shadow("verify").ok().prints("2 of 2 rows passed");

    commit(&repo, BREAK_NAME);
    let breaker = repo.git(&["rev-parse", "--short=7", "HEAD"]);
    commit(&repo, "echo Hello > README");
    repo.shadow("verify --blame").exits(1).prints(&breaker);
}

#[test]
fn the_old_failure_excuses_nothing_else() {
    for (work, why) in [
        (format!("{NEW_FEATURE}; {BREAK_NAME}"), "breaks-earlier"),
        (
            format!("{NEW_FEATURE}; echo false > tests/cube"),
            "failed with exit code 1",
        ),
        (format!("{NEW_FEATURE}; rm tests/online"), "test-gamed"),
        ("echo Hello > README".to_owned(), "already-green"),
    ] {
        let repo = failing_project();
        accept(&repo, &add(&repo, ""), &work).exits(1).says(why);
    }
}

#[test]
fn a_proof_that_someone_chose_must_pass_whole() {
    let proof = format!("--proof 'cmd {SUITE}'");
    for (on_add, on_edit) in [(proof.as_str(), "--note mind"), ("", &proof)] {
        let repo = failing_project();
        let row = add(&repo, on_add);
        repo.shadow(&format!("edit {row} {on_edit} --commit")).ok();
        accept(&repo, &row, NEW_FEATURE).exits(1).says("the proof failed");
    }
}

#[test]
fn work_that_makes_its_proof_fail_in_a_new_way_cannot_be_approved() {
    let repo = failing_project();
    let row = add(&repo, "");
    StandIn::new(&repo, "claude", &format!("{NEW_FEATURE}; {BREAK_NAME}; say Done."));
    repo.shadow("run").exits(1).prints("tests/name");
    let before = repo.git(&["rev-parse", "main"]);
    repo.shadow(&format!("approve {row}"))
        .exits(1)
        .prints("the proof failed");
    repo.shadow(&format!("run {row} --allow breaks-earlier")).exits(1);
    assert_eq!(repo.git(&["rev-parse", "main"]), before);
}

#[test]
fn another_rows_test_does_not_prove_a_row_whose_proof_cannot_tell_them_apart() {
    let by_another_name = format!("--proof 'cmd env {SUITE}'");
    let narrow = "--proof 'cmd sh tests/square'";
    for (first, second) in [
        ("", ""),
        (narrow, &format!("--proof 'cmd {SUITE}'")),
        (narrow, &by_another_name),
        (narrow, narrow),
    ] {
        let repo = project();
        let [done, undone] = [add(&repo, first), add(&repo, second)];
        repo.shadow(&format!("throw {undone} --by a")).ok();
        accept(&repo, &done, NEW_FEATURE).ok();
        let line = format!("accept {undone} --by a");
        repo.shadow(&line).exits(1).says("cannot tell the two apart");
        commit(&repo, "echo Hello > README");
        repo.shadow(&line).exits(1).says("already-green");
    }
}
