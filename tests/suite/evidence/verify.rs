//! Completed rows stay done, or `verify` says so.

use serde_json::json;

use super::{ALL_TESTS, FIX, accept_settings, assert_receipt_has, claimed, commit, receipt, sh};
use crate::support::{Dir, eventually, is_running, plan_of};

/// `~aaaa` has been accepted.
fn accepted() -> Dir {
    let repo = claimed(ALL_TESTS, "");
    commit(&repo, FIX);
    repo.shadow("accept aaaa --by a").ok();
    repo
}

fn replace_in_plan(repo: &Dir, from: &str, to: &str) {
    repo.write("PLAN.md", repo.read("PLAN.md").replacen(from, to, 1));
}

#[test]
fn a_row_that_broke_is_named_blamed_and_reopened() {
    let repo = accepted();
    repo.shadow("verify").ok().prints("2 of 2 rows passed");
    commit(&repo, "touch before");
    repo.shadow("throw bbbb --by b").ok();
    commit(&repo, "touch pages; echo 5 > src/sum");
    let culprit = repo.git(&["rev-parse", "HEAD"]);
    repo.shadow("accept bbbb --by b --allow breaks-earlier").ok();
    commit(&repo, "touch after");

    let head = repo.git(&["rev-parse", "HEAD"]);
    repo.shadow("verify")
        .exits(1)
        .prints("fails ~aaaa")
        .prints("2 of 3")
        .says("--blame");
    repo.shadow("verify bbbb").ok().prints("1 of 1");
    let found = repo.shadow("verify --blame --json").exits(1).json();
    let blame = json!({"commit": culprit, "subject": "Work", "row": "~bbbb"});
    assert_eq!(found["failed"][0]["broken_by"], blame);
    assert_eq!(repo.git(&["rev-parse", "HEAD"]), head);

    repo.shadow("verify --reopen").exits(1).prints("reopened ~aaaa");
    repo.shadow("lint").ok();
    repo.shadow("verify").ok();
    repo.shadow("land").ok().prints("nothing to land");
    repo.shadow("throw --next --by c").ok().prints("~aaaa");
    commit(&repo, FIX);
    repo.shadow("accept aaaa --by c --strict").ok();
    assert_receipt_has(&repo, ", c); judged by exit code; failed without the work");
}

#[test]
fn the_merge_that_brought_a_row_can_be_what_broke_it() {
    let repo = claimed(ALL_TESTS, "git switch -qc topic");
    commit(&repo, FIX);
    repo.shadow("accept aaaa --by a").ok();
    commit(&repo, "git switch -q main; echo 'grep -q 5 src/sum' > tests/five.test");
    repo.git(&["merge", "-q", "topic", "-m", "Merge the sum"]);
    commit(&repo, "touch after");
    repo.shadow("verify --blame").exits(1).prints("Merge the sum");
}

#[test]
fn a_proof_that_is_out_of_date_is_changed_or_retired() {
    let repo = accepted();
    commit(&repo, "mv check.sh all.sh; rm check-name.sh");
    assert_eq!(repo.shadow("verify --json").exits(1).json()["passed"], json!([]));

    replace_in_plan(&repo, ALL_TESTS, "cmd sh all.sh");
    repo.shadow("verify aaaa").exits(1).says("not committed");
    repo.commit("Follow the rename");
    repo.shadow("verify").exits(1).prints("another proof for ~aaaa");
    repo.shadow("verify aaaa").ok().prints("new receipt for ~aaaa");
    assert_receipt_has(&repo, "sh all.sh -> pass (verify");
    assert_receipt_has(&repo, "with the proof changed");
    repo.shadow("verify aaaa").ok().omits("new receipt");

    repo.shadow("verify --retire why").exits(2);
    repo.shadow("verify name --retire ''").exits(2);
    repo.shadow("verify bbbb --retire why").exits(1).says("not completed");
    repo.shadow("verify name --retire 'names are gone'").ok();
    repo.shadow("verify").ok().prints("retired ~name").prints("1 of 1");
    repo.shadow("lint").ok();
    assert_eq!(repo.git(&["status", "-s"]), "");
}

#[test]
fn a_receipt_that_no_accept_wrote_is_named_even_in_a_fresh_clone() {
    let repo = accepted();
    let remote = repo.add_remote();
    repo.shadow("sync").ok();
    let found = remote.clone_to("fresh").shadow("verify --json").ok().json();
    assert_eq!(found["unknown_to_board"], json!(["~name"]));
}

#[test]
fn an_imported_row_counts_as_never_proven_until_it_is_verified() {
    let repo = Dir::repo(plan_of([""; 0]));
    repo.write("TODO.md", "- [x] write the changelog\n");
    repo.shadow("import TODO.md --proof 'cmd test -f TODO.md'").ok();
    repo.commit("Import");
    repo.shadow("status").ok().prints("1 never proven");
    let row = repo.shadow("verify --json").ok().json()["passed"][0].take();
    repo.shadow(&format!("verify {row}")).ok().prints("new receipt");
    repo.shadow("status").ok().omits("never proven");
}

#[test]
fn a_proof_that_has_lost_its_tests_fails_and_a_flaky_one_does_not() {
    let repo = accepted();
    commit(&repo, "echo 'echo test result: ok. 0 passed' > check.sh");
    repo.shadow("verify").exits(1).prints("ran no test");
    commit(&repo, "echo '! mkdir $HOME/once' > check.sh");
    repo.shadow("verify --reopen")
        .ok()
        .prints("flaky (failed, then passed) ~aaaa");
}

#[test]
fn a_set_up_that_fails_blames_no_row() {
    let repo = accepted();
    commit(&repo, &accept_settings("setup: ls no-such-file"));
    let before = receipt(&repo);
    repo.shadow("verify --reopen")
        .exits(1)
        .says("no-such-file")
        .omits("~aaaa");
    assert_eq!(receipt(&repo), before);
    assert_eq!(repo.read("PLAN.md").matches("[completed]").count(), 2);
}

#[test]
fn a_set_up_that_is_not_committed_is_warned_of() {
    let repo = accepted();
    sh(&repo, &accept_settings("setup: touch made"));
    repo.shadow("verify").ok().says("accept.setup that is not committed");
}

#[test]
fn proofs_that_share_a_checkout_leave_no_process_and_do_not_stop_each_other() {
    let row = |id| format!("- [completed] task {id} is done ~{id} | proof: cmd sh {id}.sh");
    let ids = ["aaaa", "bbbb", "cccc", "dddd"];
    let receipts = ids.map(|id| format!("- 2020-01-01T10:00:00Z ~{id} PROOF sh {id}.sh -> pass\n"));
    let repo = Dir::repo(plan_of(ids.map(row)) + &receipts.concat());
    sh(&repo, "touch aaaa.sh dddd.sh");
    repo.write("bbbb.sh", "sleep 600 & echo $! > $HOME/pid");
    repo.write("cccc.sh", "kill 0");
    repo.commit("Add the proofs");
    let found = repo.shadow("verify --json").exits(1).json();
    assert_eq!(found["passed"], json!(["~aaaa", "~bbbb", "~dddd"]));
    eventually("the proof's child ends", || !is_running(&repo.root().read("home/pid")));
}

#[test]
fn a_proof_that_cannot_start_says_nothing_of_its_row() {
    let proofs = ["absent-tool", "sh -c absent-tool", "./gone.sh"];
    let row = |n: usize| format!("- [completed] task {n} is done ~000{n} | proof: cmd {}", proofs[n]);
    let receipt = |n: usize| format!("- 2020-01-01T10:00:00Z ~000{n} PROOF {} -> pass (accept)\n", proofs[n]);
    let repo =
        crate::support::Dir::repo(crate::support::plan_of([0, 1, 2].map(row)) + &[0, 1, 2].map(receipt).concat());
    let report = repo.shadow("verify --reopen --json").exits(1).json();
    assert_eq!(report["not_started"], serde_json::json!(["~0000", "~0001"]));
    assert_eq!(report["reopened"], serde_json::json!(["~0002"]));
}
