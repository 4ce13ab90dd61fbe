//! No proof runs twice on one tree, and none stands in for another row's.

use crate::agents::stand_in::StandIn;
use crate::support::{Dir, plan_of};

use super::{accept_settings, commit};

/// Each row's proof is `needs FILE`, which logs its file and the `.txt` files of its tree.
fn logging(rows: &[(&str, &str)]) -> Dir {
    let row = |(id, file): &(&str, &str)| format!("- [pending] task {id} is done ~{id} | proof: cmd needs {file}");
    let repo = Dir::repo(plan_of(rows.iter().map(row)));
    let needs = r#"echo "$1:" $(ls | grep txt) >> $HOME/runs; test -f $1"#;
    repo.root().script("bin/needs", needs);
    repo
}

/// The log since it was last read.
fn runs(repo: &Dir) -> Vec<String> {
    let log = repo.root().read("home/runs");
    repo.root().write("home/runs", "");
    log.lines().map(str::to_owned).collect()
}

#[test]
fn accept_runs_the_proof_twice_and_once_if_doubts_only_warn() {
    for (strict, expected) in [
        ("false", &["a.txt: a.txt"][..]),
        ("cheats", &["a.txt: a.txt", "a.txt:"]),
    ] {
        let repo = logging(&[("aaaa", "a.txt")]);
        // A suite that is the proof needs no run of its own.
        commit(
            &repo,
            &accept_settings(&format!("suite: needs a.txt, strict: {strict}")),
        );
        repo.shadow("throw aaaa --by a").ok();
        repo.work("a.txt");
        repo.shadow("accept aaaa --by a").ok();
        assert_eq!(runs(&repo), expected);
    }
}

#[test]
fn only_the_earlier_proofs_that_the_work_touches_are_run() {
    let repo = logging(&[("aaaa", "a.txt"), ("bbbb", "b.txt"), ("cccc", "c.txt")]);
    for name in ["a", "b"] {
        repo.shadow(&format!("throw {} --by a", name.repeat(4))).ok();
        commit(&repo, &format!("touch {name}.txt {name}.code"));
        repo.shadow(&format!("accept {} --by a", name.repeat(4))).ok();
    }
    runs(&repo);
    repo.shadow("throw cccc --by a").ok();
    commit(&repo, "touch c.txt; echo more > a.code");
    repo.shadow("accept cccc --by a --strict").ok();
    let proofs: Vec<_> = runs(&repo).iter().map(|line| line[..1].to_owned()).collect();
    assert_eq!(proofs, ["c", "a", "c"]);
}

#[test]
fn a_whole_run_repeats_no_proof_on_any_tree() {
    let repo = logging(&[("aaaa", "aaaa.txt"), ("bbbb", "bbbb.txt"), ("cccc", "cccc.txt")]);
    StandIn::new(&repo, "claude", "touch $row.txt; echo $row >> shared; say Done.");
    repo.shadow("run").ok();
    let mut all = runs(&repo);
    all.sort();
    assert!(all.windows(2).all(|pair| pair[0] != pair[1]), "{all:#?}");
    let on_the_last_tree = all.iter().filter(|line| line.ends_with(" cccc.txt"));
    assert_eq!(on_the_last_tree.count(), 3, "{all:#?}");
}

#[test]
fn one_rows_pass_does_not_complete_another_with_the_same_command() {
    let row = |id| format!("- [pending] task {id} is done ~{id} | proof: cmd sh -c 'test $SHADOW_ROW = aaaa'");
    let repo = Dir::repo(plan_of(["aaaa", "bbbb"].map(row)));
    StandIn::new(&repo, "claude", "say Done.");
    repo.shadow("run aaaa bbbb --allow no-change").exits(1);
    let plan = repo.read("PLAN.md");
    assert!(
        plan.contains("[completed] task aaaa") && plan.contains("[pending] task bbbb"),
        "{plan}"
    );
}

#[test]
fn verify_has_one_set_up_and_runs_each_distinct_command_once() {
    let repo = logging(&[("aaaa", "a.txt"), ("bbbb", "b.txt"), ("cccc", "a.txt")]);
    commit(
        &repo,
        &format!(
            "touch a.txt b.txt; {}",
            accept_settings("setup: needs PLAN.md, strict: false")
        ),
    );
    for row in ["aaaa", "bbbb", "cccc"] {
        repo.shadow(&format!("throw {row} --by a")).ok();
        repo.shadow(&format!("accept {row} --by a")).ok();
    }
    runs(&repo);
    repo.shadow("verify").ok().prints("3 of 3 rows passed");
    assert_eq!(
        runs(&repo),
        ["PLAN.md", "a.txt", "b.txt"].map(|file| format!("{file}: a.txt b.txt"))
    );
}
