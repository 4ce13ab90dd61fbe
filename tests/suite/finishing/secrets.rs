//! What counts as a secret in work, and that none is stored, shown or sent on.

use crate::agents::stand_in::{DO_THE_ROW, StandIn};
use crate::support::{Dir, Run, plan_of, row};

/// It has no shape, so only its place in `.env` gives it away.
const PASSWORD: &str = "correct-horse-battery";

fn token(seed: char) -> String {
    format!("ghp_{}", format!("{seed}1B2").repeat(9))
}

fn private_key(last_line: char) -> String {
    let line = |seed: char| format!("{seed}1B2").repeat(16);
    format!(
        "-----BEGIN {0}-----\n{1}\n{2}\n-----END {0}-----\n",
        "PRIVATE KEY",
        line('a'),
        line(last_line)
    )
}

/// A clone with a private `.env`, and its remote.
fn with_env(row: &str) -> (Dir, Dir) {
    let repo = Dir::repo(plan_of([row]));
    repo.write(".gitignore", ".env\n");
    repo.write("shadow.yaml", "accept:\n  copy: .env\n");
    repo.write(".env", format!("ACME={PASSWORD}\nNODE_ENV=development\n"));
    repo.write("dummy.txt", format!("{}\n{}", token('a'), private_key('b')));
    repo.commit("Settings");
    let remote = repo.add_remote();
    (repo, remote)
}

/// A seat commits each of these versions of a file, and asks to merge them.
fn merge_of(versions: &[&str]) -> Run {
    let (repo, _) = with_env(&row(0));
    let thrown = repo.shadow("throw 0000 --by a --worktree --json").ok().json();
    let tree = repo.at(thrown["worktree"].as_str().unwrap());
    for version in versions {
        tree.write("0000.txt", version);
        tree.commit("Work");
    }
    tree.with("DB_PASSWORD", "swordfish").shadow("accept --merge")
}

fn history_of(repo: &Dir) -> String {
    repo.git(&["log", "--all", "--patch", "--text"])
}

#[test]
fn a_secret_is_found_by_shape_or_value_in_any_commit() {
    for (versions, finding) in [
        (&[&*format!("\n{PASSWORD}")][..], "0000.txt:2 has a value from .env"),
        (&["\0binary swordfish"], "has the value of $DB_PASSWORD"),
        (&[&token('c'), "taken out again"], "has a GitHub token"),
        (&[&private_key('c')], "0000.txt:3 has a private key"),
    ] {
        merge_of(versions)
            .exits(1)
            .says(finding)
            .omits(PASSWORD)
            .omits("swordfish")
            .omits("c1B2");
    }
}

#[test]
fn what_the_base_holds_and_what_is_no_secret_stop_nothing() {
    let frame = format!("starts_with('-----BEGIN {}-----')", "PRIVATE KEY");
    merge_of(&[&format!("{}\n{}development\n{frame}\n", token('a'), private_key('b'))]).ok();
}

#[test]
fn an_engine_is_told_once_and_then_its_work_stays_here() {
    let (repo, remote) = with_env(&row(0));
    let claude = StandIn::new(
        &repo,
        "claude",
        &format!("{DO_THE_ROW}; cp .env .env.example; say Done."),
    );
    repo.shadow("run --sync").exits(1).omits(PASSWORD);
    let calls = claude.calls();
    assert_eq!(calls.len(), 2);
    assert!(calls[1].stdin.contains(".env.example:1 has a value from .env") && !calls[1].stdin.contains(PASSWORD));
    assert!(history_of(&repo).contains(PASSWORD) && !history_of(&remote).contains(PASSWORD));
}

#[test]
fn work_that_an_engine_mends_lands_without_its_first_try() {
    let (repo, remote) = with_env(&row(0));
    let tries = "if once first; then cp .env .env.example; else echo ACME= > .env.example; fi";
    StandIn::new(&repo, "claude", &format!("{DO_THE_ROW}; {tries}; say Done."));
    repo.shadow("run --sync").ok();
    assert_eq!(remote.git(&["show", "main:.env.example"]), "ACME=");
    assert!(!history_of(&remote).contains(PASSWORD));
}

#[test]
fn an_agents_own_push_is_screened_too() {
    let (repo, remote) = with_env(&row(0));
    let agent = repo.with("CODEX_THREAD_ID", "1");
    agent.shadow("throw 0000 --by a").ok();
    repo.write("0000.txt", PASSWORD);
    repo.commit("Work");
    agent
        .shadow("accept 0000 --by a --push")
        .exits(1)
        .says("nothing was pushed");
    assert!(!history_of(&remote).contains(PASSWORD));
}

#[test]
fn a_value_that_a_proof_or_an_engine_prints_is_masked_everywhere() {
    let (repo, remote) = with_env("- [pending] it works ~0000 | proof: cmd sh -c 'cut -d= -f2 .env; false'");
    let notices = repo.root().path.join("notices");
    repo.git(&["config", "shadow.notify", &format!("tee -a {}", notices.display())]);
    let ending = format!(
        r#"{{"status":"blocked","summary":"saw {PASSWORD}","question":"is {PASSWORD} right?","follow_ups":[]}}"#
    );
    let claude = StandIn::new(
        &repo,
        "claude",
        &format!("touch work.txt; if once first; then say Done.; else ending '{ending}'; fi"),
    );
    repo.shadow("run --sync").prints("is [redacted] right?");
    repo.shadow("browse --out ../page.html").ok();
    let records = Run::of(
        repo.command("sh")
            .args(["-c", "find \"$HOME/.local/state/shadow/runs\" -type f -exec cat {} +"]),
    );
    for (place, text) in [
        ("the next prompt", claude.calls().remove(1).stdin),
        ("the record", records.stdout),
        ("the board", history_of(&remote)),
        ("the notices", repo.root().read("notices")),
        ("the page", repo.root().read("page.html")),
    ] {
        assert!(
            text.contains("[redacted]") && !text.contains(PASSWORD),
            "{place}: {text}"
        );
    }
}

#[test]
fn a_hook_lands_only_if_the_row_names_it() {
    for (paths, exit) in [("**", 1), ("0000.txt, scripts/hooks/*", 0)] {
        let repo = Dir::repo(plan_of([format!("{} | paths: {paths}", row(0))]));
        repo.git(&["config", "core.hooksPath", "./scripts/hooks/"]);
        let edit = "mkdir -p scripts/hooks; echo true > scripts/hooks/post-merge";
        let claude = StandIn::new(&repo, "claude", &format!("{DO_THE_ROW}; {edit}; say Done."));
        repo.shadow("run").exits(exit);
        claude.only_call();
        assert_eq!(repo.has("scripts/hooks/post-merge"), exit == 0);
    }
}

#[test]
fn work_that_the_users_scanner_refuses_is_not_pushed() {
    let (repo, remote) = with_env(&row(0));
    repo.write("shadow.yaml", "commit:\n  hooks: true\n");
    repo.commit("Use the hooks");
    repo.git(&["push", "-q"]);
    repo.script(".git/hooks/pre-commit", "! git diff --cached | grep -q in-house-key");
    StandIn::new(&repo, "claude", "echo in-house-key > 0000.txt; say Done.");
    repo.shadow("run --sync").exits(1).prints("hook");
    assert!(history_of(&repo).contains("in-house-key") && !history_of(&remote).contains("in-house-key"));
}
