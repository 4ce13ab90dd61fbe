//! `approve` and `run --hold`.

use super::{killed_at_each_step, needs};
use crate::agents::stand_in::{DO_THE_ROW, StandIn};
use crate::support::team::Team;
use crate::support::{Dir, Run, plan_of, row};
use crate::workspace::throw;

/// Row 0 has good work, which a run has refused for leaving its paths.
fn refused() -> (Dir, StandIn) {
    let repo = Dir::repo(plan_of([format!("{} | paths: 0000.txt", row(0))]));
    let engine = StandIn::new(&repo, "claude", &format!("{DO_THE_ROW}; touch beside.txt; say Done."));
    repo.shadow("run").exits(1);
    (repo, engine)
}

#[test]
fn refused_work_lands_with_no_call_and_its_receipt_names_the_person() {
    let (repo, engine) = refused();
    let calls = engine.calls().len();
    assert_eq!(needs(&repo), ["refused ~0000"]);
    repo.work("later.txt");
    repo.shadow("approve 0000").ok().prints("landed");
    let plan = repo.read("PLAN.md");
    assert!(
        plan.contains("approved by Test") && plan.contains("outside-paths (allowed)"),
        "{plan}"
    );
    assert!(repo.has("beside.txt") && repo.has("later.txt"));
    assert_eq!((engine.calls().len(), needs(&repo)), (calls, vec![]));
    repo.shadow("approve 0000").ok().prints("needs no approval");
}

#[test]
fn only_a_person_approves_and_only_the_work_that_was_reported() {
    let (repo, _) = refused();
    for line in [
        "approve 0000",
        "redo 0000 --note x",
        "reject 0000 --why x",
        "run 0000 --allow outside-paths",
    ] {
        repo.with("CODEX_THREAD_ID", "7")
            .shadow(line)
            .exits(1)
            .says("only a person");
    }
    repo.git(&["switch", "-q", "shadow-run/0000"]);
    repo.work("slipped-in.txt");
    repo.git(&["switch", "-qc", "elsewhere", "main"]);
    repo.shadow("approve 0000").exits(1).says("has changed");
    repo.git(&["branch", "-f", "shadow-run/0000", "shadow-run/0000~"]);
    repo.shadow("approve 0000").exits(1).says("git switch main");
    assert!(!repo.has("0000.txt"));
}

#[test]
fn a_proof_that_fails_on_todays_target_cannot_be_approved() {
    let repo = Dir::repo(plan_of([
        "- [pending] it works ~0000 | proof: cmd sh -c 'test -f 0000.txt && test ! -e veto'",
    ]));
    StandIn::new(&repo, "claude", "touch 0000.txt; say Done.");
    repo.shadow("run --hold").ok();
    repo.work("veto");
    for _ in 0..2 {
        repo.shadow("approve 0000").exits(1).prints("the proof failed");
    }
    assert_eq!(needs(&repo), ["failed ~0000"]);
}

#[test]
fn a_run_that_holds_lands_nothing_and_says_what_waits_on_that() {
    for flag in ["", "--sync", "--pr"] {
        let team = Team::on_disk(&plan_of([row(0), row(1), format!("{} | needs: ~0000", row(2))]));
        let (repo, remote) = (&team.first, team.remote());
        let engine = StandIn::worker(repo);
        let main = repo.git(&["rev-parse", "main"]);
        repo.shadow(&format!("run --hold {flag}"))
            .ok()
            .prints("~0000, whose work waits for approval");
        repo.shadow(&format!("run {flag}")).ok();
        assert_eq!([repo, &remote].map(|dir| dir.git(&["rev-parse", "main"])), [&*main; 2]);
        assert_eq!(needs(repo), ["approval ~0000", "approval ~0001"]);
        repo.shadow("approve 0000 0001").ok();
        assert_eq!(engine.calls().len(), 2);
        let (holder, branch) = match flag {
            "" => (repo, "main"),
            "--sync" => (&remote, "main"),
            _ => (&remote, "shadow-run/0001"),
        };
        assert_eq!(holder.git(&["show", &format!("{branch}:0001.txt")]), "0001");
        assert_eq!(remote.git(&["rev-parse", "main"]) == main, flag != "--sync");
    }
}

#[test]
fn two_approvals_beside_a_live_run_land_each_row_once() {
    let repo = Dir::repo(plan_of((0..4).map(row)));
    StandIn::worker(&repo);
    repo.shadow("run 0000 --hold").ok();
    for run in Run::race(["run", "approve 0000", "approve 0000"].map(|line| repo.shadow_command(line))) {
        run.ok();
    }
    crate::night::assert_all_landed_once(&repo, 4);
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "needs a debug build")]
fn killed_at_any_step_the_same_approval_lands_the_work_once() {
    killed_at_each_step(
        || refused().0,
        "approve 0000",
        |repo| assert_eq!(repo.read("PLAN.md").matches("approved by Test").count(), 1),
    );
}

#[test]
fn a_person_lets_through_what_the_screen_stopped_for_a_run_or_a_seat() {
    let repo = Dir::repo(plan_of((0..2).map(row)));
    StandIn::new(
        &repo,
        "claude",
        &format!("{DO_THE_ROW}; echo 'use nix' > .envrc; say Done."),
    );
    repo.shadow("run 0000").exits(1).prints(".envrc");
    repo.shadow("approve 0000").ok();

    let thrown = repo.shadow("throw 0001 --by a --worktree --json").ok().json();
    let tree = repo.at(thrown["worktree"].as_str().unwrap());
    tree.work("0001.txt");
    tree.work(".mcp.json");
    tree.shadow("accept 0001 --merge").exits(1).says("approve");
    tree.work("later.txt");
    repo.shadow("approve 0001").exits(1).says("has changed");
    tree.shadow("accept 0001 --merge").exits(1);
    repo.shadow("approve 0001").ok();
    assert!(repo.has(".envrc") && repo.has(".mcp.json"));
    assert_eq!(repo.read("PLAN.md").matches("approved by Test").count(), 2);
}

#[test]
fn what_a_seat_commits_while_another_row_is_approved_is_not_let_through() {
    let repo = Dir::repo(plan_of((0..2).map(row)));
    let trees = ["0000", "0001"].map(|id| {
        let tree = throw(&repo, id, "a");
        tree.work(&format!("{id}.txt"));
        tree.work(&format!(".github/workflows/{id}.yml"));
        tree.shadow("accept --merge").exits(1).says("approve");
        tree
    });
    // Git runs this hook as the first row lands.
    let commit = format!(
        "cd '{}' && ! test -f .envrc && touch .envrc && git add .envrc && git commit -qm Later",
        trees[1].text()
    );
    let on_main = "test $1 = committed && grep -q refs/heads/main";
    repo.script(
        ".git/hooks/reference-transaction",
        &format!("unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE; {on_main} && {commit}; exit 0"),
    );
    repo.shadow("approve 0000 0001").exits(1).says("~0001 has changed");
    assert!(repo.has("0000.txt") && trees[1].has(".envrc") && !repo.has(".envrc"));
}
