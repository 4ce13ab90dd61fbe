//! What an engine finds in its worktree, and what of it lands.

use super::{assert_all_landed_once, rows};
use crate::agents::stand_in::{DO_THE_ROW, StandIn};
use crate::support::Dir;

fn with_files(repo: Dir, files: &[(&str, &str)]) -> Dir {
    for (path, text) in files {
        repo.write(path, text);
    }
    repo.commit("Add files");
    repo
}

#[test]
fn copied_files_are_there_and_never_land_and_each_job_has_its_number() {
    let settings = "accept:\n  copy: [.env]\n  setup: sh -c 'echo $SHADOW_ROW-$SHADOW_JOB > port'\n";
    let repo = with_files(rows(2), &[("shadow.yaml", settings), (".gitignore", ".env\nport\n")]);
    repo.write(".env", "KEY=1");
    let body = format!(
        r#"test -f .env && test "$(cat port)" = "$row-$SHADOW_JOB" && test $SHADOW_ROW = $row || exit 7
echo $SHADOW_JOB >> "$log/jobs"; until [ "$(wc -l < "$log/jobs")" -ge 2 ]; do sleep 0.05; done
test $row = 0000 && echo '!.env' > .gitignore && echo port >> .gitignore; {DO_THE_ROW}; say Done."#
    );
    let claude = StandIn::new(&repo, "claude", &body);
    repo.shadow("run --jobs 2 --timeout 60s");
    let jobs = std::fs::read_to_string(claude.log.join("jobs")).unwrap();
    assert_ne!(jobs.lines().next(), jobs.lines().nth(1));
    assert!(
        repo.git(&["log", "--all", "--format=", "--name-only"])
            .contains("0000.txt")
    );
    assert_eq!(repo.git(&["log", "--all", "--format=%h", "--", ".env", "port"]), "");
}

#[test]
fn a_link_that_stands_for_an_ignored_folder_is_kept_and_does_not_land() {
    let settings = "accept:\n  setup: sh -c 'ln -s \"$HOME\" node_modules'\n";
    let repo = with_files(rows(1), &[("shadow.yaml", settings), (".gitignore", "node_modules/\n")]);
    let body = format!(
        r#"test -L node_modules || exit 7; mkdir web; ln -s "$HOME" web/node_modules; {DO_THE_ROW}; say Done."#
    );
    StandIn::new(&repo, "claude", &body);
    repo.shadow("run").ok();
    assert_eq!(repo.git(&["diff", "--name-only", "HEAD~2"]), "0000.txt\nPLAN.md");
}

#[test]
fn a_sparse_cone_carries_over_and_nothing_outside_it_is_lost() {
    let settings = "accept:\n  setup: 'true'\n";
    let repo = with_files(rows(1), &[("web/a", "a"), ("huge/b", "b"), ("shadow.yaml", settings)]);
    repo.git(&["sparse-checkout", "set", "web"]);
    let body = format!("test -f web/a && test ! -e huge || exit 7; mkdir new; touch new/c; {DO_THE_ROW}; say Done.");
    StandIn::new(&repo, "claude", &body);
    repo.shadow("run").ok();
    assert_eq!(repo.git(&["diff", "--name-only", "HEAD~2"]), "0000.txt\nPLAN.md\nnew/c");
}

const PICKY_HOOK: &str = "if git diff --cached | grep -q '^+TODO'; then echo no TODO please; exit 1; fi";

#[test]
fn commit_hooks_judge_the_work_unless_they_are_switched_off() {
    let body = format!(
        r#"{DO_THE_ROW}; if grep -q 'no TODO please' "$call/stdin"; then echo fine; else echo TODO; fi > note; say Done."#
    );
    let repo = rows(1);
    repo.script(".git/hooks/pre-commit", PICKY_HOOK);
    StandIn::new(&repo, "claude", &body);
    repo.shadow("run")
        .ok()
        .says("a commit hook refused the work")
        .omits("skipped");
    assert_all_landed_once(&repo, 1);
    assert_eq!(repo.read("note"), "fine\n");

    let repo = with_files(rows(2), &[("shadow.yaml", "commit:\n  hooks: false\n")]);
    repo.shadow("init").ok();
    StandIn::new(&repo, "claude", &body);
    repo.shadow("run 0000").ok().omits("skipped");
    repo.script(".git/hooks/commit-msg", "true");
    let ran = repo.shadow("run").ok();
    assert_eq!(ran.stderr.matches("commit hooks are skipped").count(), 1);
    assert_eq!(repo.read("note"), "TODO\n");
}

#[test]
fn the_start_names_the_login_and_says_once_that_proofs_are_unconfined() {
    let repo = rows(2)
        .with("ANTHROPIC_API_KEY", "dummy")
        .with("ANTHROPIC_BASE_URL", "http://gateway.invalid");
    StandIn::worker(&repo);
    let ran = repo
        .shadow("run --jobs 2 --unconfined")
        .ok()
        .says("ANTHROPIC_API_KEY")
        .says("gateway.invalid");
    assert_eq!(ran.stderr.matches("unconfined").count(), 1);
}

#[test]
fn a_fault_that_every_row_would_meet_stops_the_run_before_its_first_call() {
    let repo = rows(2);
    let claude = StandIn::worker(&repo);
    repo.git(&["config", "commit.gpgSign", "true"]);
    repo.git(&["config", "gpg.program", "false"]);
    repo.shadow("run").exits(1).says("sign");
    assert!(claude.calls().is_empty());
    assert_eq!(repo.git(&["for-each-ref", "refs/shadow"]), "");
}
