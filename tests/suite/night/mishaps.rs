//! What can go wrong around a run, and what a person can do to one that is going.

use rustix::process::Signal;
use serde_json::json;

use super::{CHECKED_ROW, add_check, assert_all_landed_once, claims, done, rows};
use crate::agents::stand_in::{DO_THE_ROW, StandIn, signal};
use crate::support::{Dir, PROGRAM, Run, eventually, plan_of, row};

/// Says that it has begun, and waits until the test marks `go`.
const AWAIT_GO: &str = r#"echo $$ >> "$log/pids"; until [ -e "$log/go" ]; do sleep 0.05; done"#;

#[test]
fn a_run_under_nohup_outlives_its_terminal() {
    let repo = rows(1);
    let claude = StandIn::new(&repo, "claude", &format!("{AWAIT_GO}; {DO_THE_ROW}; say Done."));
    let run = repo.command("nohup").args([PROGRAM, "run"]).spawn().unwrap();
    claude.pids();
    signal(&run, Signal::HUP);
    claude.mark("go");
    Run::wait(run).ok();
    assert_all_landed_once(&repo, 1);
}

#[test]
fn stop_ends_one_job_and_keeps_its_work_while_the_others_go_on() {
    let repo = rows(2);
    let body = format!(r#"[ $row = 0001 ] || echo half > half.txt; {AWAIT_GO}; {DO_THE_ROW}; say Done."#);
    let claude = StandIn::new(&repo, "claude", &body);
    repo.shadow("stop").ok().prints("Nothing to stop");
    repo.shadow("stop zzzz").exits(1).says("zzzz");
    let run = repo.shadow_command("run --jobs 2").spawn().unwrap();
    eventually("both engines start", || claude.pids().len() == 2);
    repo.shadow("stop 0000")
        .ok()
        .prints("its work is kept on shadow-run/0000");
    repo.shadow("stop 0000").ok().prints("Nothing to stop");
    assert_eq!(repo.git(&["show", "shadow-run/0000:half.txt"]), "half");
    claude.mark("go");
    Run::wait(run).exits(1).prints("landed     ~0001");
    claude.assert_no_process_is_left();
    assert_eq!(claude.calls().len(), 2);
    repo.shadow("report").ok().prints("Failed: a person stopped it");
}

#[test]
fn stop_ends_a_job_whose_proof_hangs_and_then_the_whole_run() {
    let repo = Dir::repo(plan_of([CHECKED_ROW.to_owned(), row(1)]));
    add_check(&repo);
    repo.write("check.sh", "test -f real.txt && sleep 600\n");
    repo.commit("Hang");
    let body = format!("touch real.txt; [ $row = chck ] || {{ {AWAIT_GO}; }}; say Done.");
    let claude = StandIn::new(&repo, "claude", &body);
    let run = repo.shadow_command("run").spawn().unwrap();
    eventually("the proof begins", || {
        repo.shadow("report --json").stdout.contains(r#""proving_from":""#)
    });
    repo.shadow("stop chck").ok().prints("Stopped ~chck");
    claude.pids();
    repo.shadow("stop").ok().prints("Stopped ~0001").prints("Stopped 1 run");
    assert_eq!(claims(&repo), json!([]));
    Run::wait(run).exits(1).prints("it was interrupted");
    claude.assert_no_process_is_left();
}

#[test]
fn stop_ends_a_review() {
    let repo = rows(1);
    repo.write("shadow.yaml", "adversarial-lenses: correctness\n");
    repo.commit("Add settings");
    let body = format!(r#"case "$*" in *--restricted*) {AWAIT_GO};; *) {DO_THE_ROW}; say Done.;; esac"#);
    let claude = StandIn::new(&repo, "claude", &body);
    let run = repo.shadow_command("run --review").spawn().unwrap();
    claude.pids();
    repo.shadow("stop 0000").ok().prints("its work is kept");
    Run::wait(run).exits(1);
    claude.assert_no_process_is_left();
    assert_eq!(repo.git(&["show", "shadow-run/0000:0000.txt"]), "0000");
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "needs a debug build")]
fn a_kill_of_stop_or_of_the_run_that_heeds_it_loses_no_work() {
    for (stops_point, runs_point) in [("stop-asked", ""), ("", "engine-ended")] {
        let repo = rows(1);
        let body = format!("if once first; then echo half > half.txt; {AWAIT_GO}; fi; {DO_THE_ROW}; say Done.");
        let claude = StandIn::new(&repo, "claude", &body);
        let dying_at = |point| repo.with("SHADOW_TEST_KILL", point);
        let run = dying_at(runs_point).shadow_command("run").spawn().unwrap();
        claude.pids();
        let stop = dying_at(stops_point).shadow("stop 0000");
        assert_eq!(
            stop.stdout.contains("Stopped ~0000"),
            stops_point.is_empty(),
            "{stop:?}"
        );
        Run::wait(run);
        claude.assert_no_process_is_left();
        repo.shadow("stop 0000").ok().prints("Nothing to stop");
        repo.shadow("run 0000").ok();
        assert_all_landed_once(&repo, 1);
        assert_eq!(repo.read("half.txt"), "half\n");
    }
}

#[test]
fn under_wait_a_remote_that_is_down_for_a_while_is_waited_for() {
    let repo = rows(2);
    let remote = repo.add_remote();
    let aside = repo.root().path.join("aside.git");
    let claude = StandIn::new(&repo, "claude", &format!("{AWAIT_GO}; {DO_THE_ROW}; say Done."));
    let run = repo.shadow_command("run --sync --wait").spawn().unwrap();
    claude.pids();
    std::fs::rename(&remote.path, &aside).unwrap();
    claude.mark("go");
    eventually("the run waits", || {
        repo.shadow("report").stdout.contains("the remote does not answer")
    });
    std::fs::rename(&aside, &remote.path).unwrap();
    Run::wait(run).ok().prints("Landed 2 of 2");
    assert_eq!(claude.calls().len(), 2);
    assert_eq!(remote.git(&["show", "main:0000.txt"]), "0000");
}

#[test]
fn a_row_whose_push_is_refused_waits_for_a_person_and_the_rest_go_on() {
    for mode in ["--sync", "--pr"] {
        let repo = rows(3);
        let remote = repo.add_remote();
        let hook = remote.script(
            "hooks/pre-receive",
            "while read _ new _; do git cat-file -e $new:0000.txt 2>/dev/null && { echo needs the workflow scope; exit 1; }; done; :",
        );
        let claude = StandIn::worker(&repo);
        let line = format!("run {mode}");
        repo.shadow(&line).exits(1).prints("2 of 3 rows");
        let first = &repo.entity()["attention"][0];
        assert_eq!(json!([first["kind"], first["row"]]), json!(["failed", "~0000"]));
        std::fs::remove_file(hook).unwrap();
        repo.shadow(&line).ok().prints("1 of 1 row");
        assert_eq!(claude.calls().len(), 3);
    }
}

#[test]
fn a_renamed_default_branch_is_named_with_the_command_that_follows_it() {
    let repo = rows(2);
    let remote = repo.add_remote();
    StandIn::worker(&repo);
    repo.shadow("run --sync 0000").ok();
    remote.git(&["branch", "-m", "main", "trunk"]);
    let said = repo.shadow("run --sync").exits(1).says("has no branch main").stderr;
    Run::of(repo.command("sh").args(["-c", said.split('`').nth(1).unwrap()])).ok();
    repo.shadow("run --sync").ok();
    assert_eq!(remote.git(&["show", "trunk:0001.txt"]), "0001");
}

/// Signs every commit with a program that first runs `then` once the engine has marked `broken`.
fn signing_repo(rows_in_plan: usize, then: &str) -> (Dir, StandIn) {
    let repo = rows(rows_in_plan);
    let body = format!(r#"once signer && touch "$log/broken"; {DO_THE_ROW}; say Done."#);
    let claude = StandIn::new(&repo, "claude", &body);
    let signer = format!(
        "log='{}'; cat > /dev/null; if [ -e \"$log/broken\" ]; then {then}; fi\n\
         printf '\\n[GNUPG:] SIG_CREATED \\n' >&2\n\
         printf -- '-----BEGIN PGP SIGNATURE-----\\n\\nAA==\\n-----END PGP SIGNATURE-----\\n'",
        claude.log.display()
    );
    let signer = repo.root().script("bin/signer", &signer);
    repo.git(&["config", "gpg.program", signer.to_str().unwrap()]);
    repo.git(&["config", "commit.gpgSign", "true"]);
    (repo, claude)
}

#[test]
fn signing_that_fails_or_hangs_stops_the_run_at_once_and_the_work_lands_later_with_no_new_call() {
    for then in ["exit 1", "sleep 600"] {
        let (repo, claude) = signing_repo(3, then);
        repo.git(&["config", "shadow.timeout", "2"]);
        repo.shadow("run").exits(1).says("could not sign").says("bin/signer");
        claude.only_call();
        std::fs::remove_file(claude.log.join("broken")).unwrap();
        repo.shadow("run").ok();
        assert_eq!(claude.calls().len(), 3);
        assert_all_landed_once(&repo, 3);
    }
}

#[test]
fn a_run_whose_signer_hangs_ends_on_sigterm_and_keeps_the_work() {
    let (repo, claude) = signing_repo(1, r#"echo $$ >> "$log/pids"; exec sleep 600"#);
    repo.git(&["config", "shadow.timeout", "300"]);
    let run = repo.shadow_command("run").spawn().unwrap();
    claude.pids();
    signal(&run, Signal::TERM);
    Run::wait(run).exits(1).says("interrupted");
    assert_eq!(repo.git(&["show", "shadow-run/0000:0000.txt"]), "0000");
}

#[test]
fn claude_gets_its_own_instructions_with_what_they_import() {
    let repo = rows(1);
    repo.root().write("home/private.md", "Outside the repository.\n");
    repo.write("AGENTS.md", "For the others.\n");
    let own = "See @../docs/my_style.md, not `@../AGENTS.md`, @~/private.md or @../../home/private.md. Ask @docs\n";
    repo.write(".claude/CLAUDE.md", own);
    repo.write(".claude/rules/api/errors.md", "Errors have codes.\n");
    repo.write("docs/my_style.md", "Use tabs.\n\n@deeper.md\n");
    repo.write("docs/deeper.md", "Wrap at 80. @my_style.md\n");
    repo.commit("Add instructions");
    let claude = StandIn::worker(&repo);
    repo.shadow("run").ok();
    let prompt = claude.only_call().stdin;
    for (words, times) in [
        ("Use tabs.", 1),
        ("Wrap at 80.", 1),
        ("Errors have codes.", 1),
        ("For the others.", 0),
        ("Outside the repository.", 0),
    ] {
        assert_eq!(prompt.matches(words).count(), times, "{words}\n{prompt}");
    }
}

#[test]
fn a_note_that_is_added_to_kept_work_reaches_the_engine_though_the_proof_passes() {
    let repo = rows(1);
    let claude = StandIn::worker(&repo);
    // An uncommitted file keeps good work from landing.
    repo.write("0000.txt", "mine\n");
    for _ in 0..2 {
        repo.shadow("run 0000").exits(1).prints("would overwrite");
    }
    claude.only_call();
    std::fs::remove_file(repo.path.join("0000.txt")).unwrap();
    repo.shadow("edit 0000 --note 'also mind the cache' --commit").ok();
    repo.shadow("run 0000").ok();
    assert!(claude.calls()[1].stdin.contains("also mind the cache"));
}

#[test]
fn the_commit_describes_the_work_and_not_the_conflict_that_it_went_back_for() {
    let repo = rows(1);
    let body = format!(
        "if once first; then {AWAIT_GO}; {DO_THE_ROW}; echo ours > both; {}; else echo merged > both; {}; fi",
        done("Added the ranking.", &[]),
        done("Resolved the markers.", &[])
    );
    let claude = StandIn::new(&repo, "claude", &body);
    let run = repo.shadow_command("run").spawn().unwrap();
    claude.pids();
    repo.write("both", "theirs\n");
    repo.commit("Get in the way");
    claude.mark("go");
    Run::wait(run).ok().says("the work conflicts");
    let message = repo.git(&["log", "-1", "--format=%B", "--", "0000.txt"]);
    assert!(message.contains("Added the ranking."), "{message}");
}
