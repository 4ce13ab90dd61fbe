//! Runs that are left overnight.

mod aim;
mod attention;
mod engines;
pub mod kept_work;
mod mishaps;
mod prompt;
mod report;
mod simulated;
mod worktrees;

use serde_json::{Value, json};

use crate::support::{Dir, id, plan_of, row};

/// 22:00 UTC, as a stamp and in Unix time.
const EVENING: &str = "2026-12-01T22:00:00Z";
const EVENING_UNIX: u64 = 1_796_162_400;

pub fn rows(n: usize) -> Dir {
    Dir::repo(plan_of((0..n).map(row)))
}

/// Each row has one receipt and one commit of work, and nothing of the run is left.
#[track_caller]
pub fn assert_all_landed_once(repo: &Dir, n: usize) {
    let (plan, log) = (
        repo.git(&["show", "main:PLAN.md"]),
        repo.git(&["log", "--format=%B", "main"]),
    );
    for id in (0..n).map(id) {
        let counts = [
            plan.matches(&format!("~{id} PROOF")).count(),
            log.matches(&format!("Closes ~{id}")).count(),
        ];
        assert_eq!(counts, [1, 1], "{id}\n{plan}\n{log}");
        assert_eq!(repo.read(&format!("{id}.txt")), format!("{id}\n"));
    }
    assert_eq!(plan.matches("[completed]").count(), n);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    assert_eq!(repo.git(&["branch", "--format=%(refname:short)"]), "main");
    assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 1);
    assert_eq!(claims(repo), json!([]));
    repo.shadow("lint").ok();
}

pub fn claims(repo: &Dir) -> Value {
    repo.shadow("status --json").json()["entities"][0]["claims"].clone()
}

/// The same folder, on a clock that starts in the evening and moves only when the program waits.
fn at_night(repo: &Dir) -> Dir {
    repo.with("SHADOW_TEST_NOW", EVENING).with("TZ", "UTC")
}

/// A stand-in's last line, for an engine that has done its task.
fn done(summary: &str, follow_ups: &[&str]) -> String {
    let ending = json!({"status": "done", "summary": summary, "question": null, "follow_ups": follow_ups});
    format!("ending {}", shell_words::quote(&ending.to_string()))
}

/// A stand-in's last line, for an engine that needs an answer.
fn blocked(question: &str) -> String {
    let ending = json!({"status": "blocked", "summary": "", "question": question, "follow_ups": []});
    format!("ending {}", shell_words::quote(&ending.to_string()))
}

/// A row that is proven by a committed script, which fails until `real.txt` exists.
const CHECKED_ROW: &str = "- [pending] it really works ~chck | proof: cmd sh check.sh";

fn add_check(repo: &Dir) {
    repo.write("check.sh", "test -f real.txt\n");
    repo.commit("Add a check");
}
