//! `eval` with stand-in engines and the real bubblewrap.

use serde_json::json;

use crate::stand_in::{StandIn, ask};
use crate::support::{Dir, PLAN, plan_of, row};

#[test]
fn eval_tabulates_each_result_and_changes_nothing() {
    let repo = Dir::repo(plan_of([format!("{} | paths: 0000.txt", row(0))]));
    StandIn::new(
        &repo,
        "claude",
        r#"touch 0000.txt; case "$*" in *wild*) touch other;; esac; replay claude-write"#,
    );
    StandIn::new(&repo, "codex", "replay codex-write");
    StandIn::new(&repo, "pi", "touch 0000.txt; replay pi-429");
    repo.shadow("throw 0000 --by a").ok();
    let state = || {
        [
            repo.git(&["status", "--porcelain"]),
            repo.git(&["for-each-ref"]),
            repo.git(&["count-objects"]),
        ]
    };
    let before = state();

    let shown = repo
        .shadow("eval 0000 --by a --engine claude --engine claude:wild --engine codex")
        .ok()
        .stdout;
    let without_time = |line: &str| {
        line.split_whitespace()
            .enumerate()
            .filter(|(at, _)| *at != 2)
            .map(|(_, cell)| cell)
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        shown.lines().skip(1).map(without_time).collect::<Vec<_>>(),
        [
            "claude pass 2000 200 $0.0120 1",
            "claude:wild fail 2000 200 $0.0120 2 the work changes files outside the row's paths: other",
            "codex fail 3000 300 - 0 the proof exited 1",
        ]
    );
    let failed = repo
        .shadow("eval 0000 --by a --engine pi --engine claude --json")
        .exits(1)
        .says("rate-limited")
        .json();
    assert_eq!(
        [&failed["results"][0]["result"], &failed["results"][1]["result"]],
        [&json!("error"), &json!("pass")]
    );
    assert_eq!(state(), before);
    assert_eq!(
        std::fs::read_dir(repo.root().path.join("home/.local/state/shadow/scratch"))
            .unwrap()
            .count(),
        0
    );
}

#[test]
fn an_engine_writes_only_its_copy_and_sees_nothing_hidden() {
    let repo = Dir::repo(PLAN);
    let root = repo.root();
    for file in ["answers/key", "note", "home/.ssh/id", "repo/.env"] {
        root.write(file, "HIDDEN");
    }
    root.write("open", "visible");
    let body = r#"cd "$log/.."; seen=$(cat open answers/key note home/.ssh/id repo/.env); touch escaped home/escaped repo/escaped
cd "$OLDPWD"; touch mine && git status -s > /dev/null && ! git config a.b c && say "$seen""#;
    StandIn::new(&repo, "claude", body);
    assert_eq!(
        ask(&repo, "--purpose evaluation --hide ../answers --hide ../note", "Go")
            .ok()
            .stdout,
        "visible\n"
    );
    assert!(
        ["escaped", "home/escaped", "repo/escaped", "repo/mine"]
            .iter()
            .all(|file| !root.has(file))
    );
}

#[test]
fn the_proof_is_confined_too_and_follows_the_setup() {
    let repo = Dir::repo(plan_of(["- [pending] it works ~aaaa | proof: cmd ./check"])).with("SHADOW_WRITABLE", "");
    repo.write("shadow.yaml", "accept:\n  setup: touch deps\n");
    repo.write(".gitignore", "deps\n");
    repo.commit("Add settings");
    StandIn::new(
        &repo,
        "claude",
        r#"printf '#!/bin/sh\ntouch ~/escaped; test -e deps\n' > check; chmod +x check; say Done."#,
    );
    repo.shadow("throw aaaa --by a").ok();
    assert_eq!(
        repo.shadow("eval aaaa --by a --engine claude --json").ok().json()["results"][0]["result"],
        "pass"
    );
    assert!(!repo.root().has("home/escaped"));
}

#[test]
fn eval_gives_no_pass_for_a_proof_that_ran_no_test() {
    let repo = Dir::repo(plan_of(["- [pending] it works ~aaaa | proof: cmd sh check.sh"]));
    repo.write(
        "check.sh",
        "echo 'running 0 tests'; echo 'test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 3 filtered out'\n",
    );
    repo.commit("Add a check");
    StandIn::new(&repo, "claude", "replay claude-write");
    repo.shadow("throw aaaa --by a").ok();
    repo.shadow("eval aaaa --by a --engine claude")
        .prints("the proof ran no test");
}
