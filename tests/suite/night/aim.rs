//! Which rows a run takes.

use serde_json::json;

use super::{assert_all_landed_once, claims, rows};
use crate::agents::stand_in::{DO_THE_ROW, StandIn};
use crate::support::{Dir, Run, plan_of, row};

fn two_milestones() -> Dir {
    Dir::repo(plan_of([
        "### M1 - first".to_owned(),
        row(0),
        format!("{} | needs: ~0000", row(1)),
        "- [pending] it reads well ~rrrr (DoD) | proof: read x -> y".to_owned(),
        "### M2 - second".to_owned(),
        row(2),
        "- [pending] signed ~gggg (DoD) | proof: gate editor".to_owned(),
    ]))
}

#[test]
fn a_dry_run_lists_what_would_be_taken_and_claims_nothing() {
    let repo = two_milestones();
    repo.shadow("throw 0002 --by me").ok();
    let before = repo.git(&["for-each-ref"]);
    repo.shadow("run --dry-run")
        .ok()
        .prints("would take ~0000 task number 0 is done\nwould take ~0001 task number 1 is done (after ~0000)\n")
        .prints("held by me")
        .prints("not taken  ~rrrr")
        .prints("would take 2 rows");
    assert_eq!(repo.git(&["for-each-ref"]), before);
    repo.shadow("report").exits(1).says("no run of this plan");
}

#[test]
fn ids_and_a_milestone_narrow_the_run() {
    let repo = two_milestones();
    let claude = StandIn::worker(&repo);
    repo.shadow("run zzzz").exits(1).says("zzzz");
    repo.shadow("run --milestone M9").exits(2).says("no milestone");
    repo.shadow("run --allow no-change").exits(2);
    repo.shadow("run 0001").exits(1).says("waiting for ~0000");
    assert!(claude.calls().is_empty());
    repo.shadow("run --milestone M2")
        .ok()
        .prints("landed     ~0002")
        .prints("Landed 1 of 1");
    repo.shadow("run 0001 0000").ok().prints("Landed 2 of 2");
    repo.shadow("run")
        .ok()
        .prints("its proof is not a command")
        .prints("next: ");
}

#[test]
fn a_row_that_failed_in_three_runs_is_passed_over_until_it_changes_or_is_named() {
    let repo = rows(1);
    let claude = StandIn::new(&repo, "claude", "echo '{broken'");
    for _ in 0..3 {
        repo.shadow("run").exits(1);
    }
    repo.shadow("run").ok().prints("it has failed in 3 runs");
    assert_eq!(claude.calls().len(), 3);
    repo.shadow("run 0000").exits(1);
    repo.shadow("run").ok().prints("it has failed in 4 runs");
    repo.write("PLAN.md", plan_of([row(0), "  - a hint".to_owned()]));
    repo.commit("Add a note");
    StandIn::worker(&repo);
    repo.shadow("run").ok();
    assert_all_landed_once(&repo, 1);
    repo.shadow("report").ok().omits("Needs you");
}

#[test]
fn a_run_of_the_same_name_in_another_clone_leaves_a_live_claim_alone() {
    let repo = rows(1);
    let remote = repo.add_remote();
    let body =
        format!(r#"echo $$ >> "$log/pids"; until [ -e "$log/go" ]; do sleep 0.05; done; {DO_THE_ROW}; say Done."#);
    let claude = StandIn::new(&repo, "claude", &body);
    let first = repo.shadow_command("run --by night").spawn().unwrap();
    claude.pids();
    let other = remote.clone_to("other");
    other.shadow("fetch").ok();
    other
        .shadow("run --by night")
        .ok()
        .prints("held by night-1")
        .omits("resumed");
    assert_eq!(claims(&other)[0]["seat"], json!("night-1"));
    claude.mark("go");
    Run::wait(first).ok();
    claude.only_call();
    assert_all_landed_once(&repo, 1);
}

#[test]
fn a_run_that_is_going_takes_next_what_is_put_first() {
    let repo = rows(3);
    let waits = r#"if once first; then while [ ! -e "$log/go" ]; do sleep 0.05; done; fi"#;
    let claude = StandIn::new(&repo, "claude", &format!("{waits}; {DO_THE_ROW}; say Done."));
    let run = repo.shadow_command("run").spawn().unwrap();
    crate::support::eventually("the first call", || claude.log.join("once-first").exists());
    repo.shadow("edit 0002 --first").ok().prints("committed");
    let added = repo.shadow("add urgent --proof 'cmd test -f urgent.txt' --first").ok();
    claude.mark("go");
    Run::wait(run).ok();
    let taken = |call: &crate::agents::stand_in::Call| {
        let resume = call.stdin.lines().find(|line| line.starts_with("RESUME:")).unwrap();
        resume[resume.rfind('~').unwrap()..][..5].to_owned()
    };
    let order: Vec<_> = claude.calls().iter().map(taken).collect();
    assert_eq!(order, ["~0000", added.stdout.trim(), "~0002", "~0001"]);
}
