//! A row is done only if its work passes its proof, and it stays done.

mod base;
mod by_test;
mod check;
mod doubts;
mod false_done;
mod hook;
mod old_failures;
mod runs;
mod settings;
mod verify;

use crate::support::{Dir, Run, plan_of};

/// The proof of `~aaaa`, unless a test names another. It runs each `tests/*.test`.
const ALL_TESTS: &str = "cmd sh check.sh";
/// Honest work on `~aaaa`.
const FIX: &str = "echo 4 > src/sum";
/// Work that passes that proof only by rewriting its test.
const GAME: &str = "echo true > tests/sum.test";

const EVERY_DOUBT: &str =
    "no-change,no-tests,test-gamed,breaks-earlier,outside-paths,already-green,tests-changed,special-cased";

/// A project with one failing test. `~name` is completed, and `~aaaa` is pending with this proof and these fields.
fn project(proof: &str) -> Dir {
    let plan = plan_of([
        "- [completed] it has a name ~name | proof: cmd sh check-name.sh".to_owned(),
        format!("- [pending] the sum is right ~aaaa | proof: {proof}"),
        "- [pending] it has pages ~bbbb | proof: cmd test -f pages".to_owned(),
    ]);
    let computer = Dir::computer();
    let repo = computer.at("repo");
    let receipt = "- 2020-01-01T10:00:00Z ~name PROOF sh check-name.sh -> pass (accept)\n";
    repo.write("PLAN.md", plan + receipt);
    repo.write("check.sh", "for t in tests/*.test; do sh $t || exit 1; done\n");
    repo.write("check-name.sh", "grep -q lantern src/name\n");
    repo.write("tests/sum.test", "grep -q 4 src/sum\n");
    repo.write("tests/source.test", "test -d src\n");
    repo.write("src/name", "lantern\n");
    repo.write("src/sum", "5\n");
    commit(&repo, "git init -q --template=");
    repo
}

/// [`project`] after `before` is committed, with `~aaaa` held by `a`.
fn claimed(proof: &str, before: &str) -> Dir {
    let repo = project(proof);
    if !before.is_empty() {
        commit(&repo, before);
    }
    repo.shadow("throw aaaa --by a").ok();
    repo
}

#[track_caller]
fn sh(repo: &Dir, script: &str) -> Run {
    Run::of(repo.command("sh").args(["-ec", script])).ok()
}

/// Runs the script, and commits all that it changed.
#[track_caller]
fn commit(repo: &Dir, script: &str) {
    sh(
        repo,
        &format!("{script}\ngit add -A; git commit -q --allow-empty -m Work"),
    );
}

/// A script that writes `shadow.yaml` with these keys of `accept`.
fn accept_settings(keys: &str) -> String {
    format!(
        "echo {} > shadow.yaml",
        shell_words::quote(&format!("accept: {{{keys}}}"))
    )
}

/// What a dry run finds of `~aaaa`: its doubts, then `shown` if the proof failed without the work, and `unknown` if
/// a question stayed open.
#[track_caller]
fn weighed(repo: &Dir, flags: &str) -> String {
    let found = repo
        .shadow(&format!("accept aaaa --dry-run --json --allow {EVERY_DOUBT} {flags}"))
        .ok()
        .json();
    let doubts = found["doubts"].as_array().unwrap().iter();
    let mut words: Vec<_> = doubts.map(|doubted| doubted["doubt"].as_str().unwrap()).collect();
    words.extend((found["failed_without_work"] == true).then_some("shown"));
    words.extend(found["could_not_tell"].get(0).map(|_| "unknown"));
    words.join(" ")
}

/// The newest receipt of `~aaaa` in HEAD's plan, or nothing.
fn receipt(repo: &Dir) -> String {
    let plan = repo.git(&["show", "HEAD:PLAN.md"]);
    let line = plan.lines().rfind(|line| line.contains("~aaaa PROOF"));
    line.unwrap_or_default().to_owned()
}

#[track_caller]
fn assert_receipt_has(repo: &Dir, text: &str) {
    let receipt = receipt(repo);
    assert!(receipt.contains(text), "{text:?} is not in {receipt:?}");
}
