//! Draining a plan.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::stand_in::{DO_THE_ROW, StandIn, signal};
pub use crate::night::{assert_all_landed_once, claims, rows};
use crate::support::{Dir, PLAN, Run, eventually, id, plan_of, row};

/// Row `n` needs row `n / 2 - 1`, and every fifth row shares a folder with others.
pub fn tangled(n: usize) -> Dir {
    Dir::repo(plan_of((0..n).map(|n| {
        let needs = if n > 3 {
            format!(" | needs: ~{}", id(n / 2 - 1))
        } else {
            String::new()
        };
        format!(
            "{}{needs} | paths: {}.txt{}",
            row(n),
            id(n),
            if n % 5 == 0 { ", shared/**" } else { "" }
        )
    })))
}

#[track_caller]
fn assert_nothing_landed(repo: &Dir) {
    assert_eq!(repo.git(&["rev-list", "--count", "main"]), "1");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    assert_eq!(claims(repo), json!([]));
}

/// Starts a run whose engine stops in its first call until `meanwhile` is over.
fn with_a_pause(repo: &Dir, flags: &str, meanwhile: impl FnOnce()) -> (Run, StandIn) {
    let body =
        format!(r#"{DO_THE_ROW}; echo $$ >> "$log/pids"; until [ -e "$log/go" ]; do sleep 0.05; done; say Done."#);
    let claude = StandIn::new(repo, "claude", &body);
    let run = repo.shadow_command(&format!("run --by bot {flags}")).spawn().unwrap();
    claude.pids();
    meanwhile();
    claude.mark("go");
    (Run::wait(run), claude)
}

#[test]
fn four_jobs_drain_40_rows_with_needs_and_paths() {
    let repo = tangled(40);
    // It fails if its need has not landed, or if another row is in the shared folder.
    let body = format!(
        r#"for need in $(sed -n 's/^PROOF: .*needs: ~\(....\).*/\1/p' "$call/stdin"); do test -f $need.txt || exit 7; done
if grep -q 'shared/' "$call/stdin"; then mkdir "$log/shared" || exit 8; sleep 0.1; rmdir "$log/shared"; fi
{DO_THE_ROW}; say Done."#
    );
    let claude = StandIn::new(&repo, "claude", &body);
    let ran = repo.shadow("run --by bot --jobs 4 --json").ok().json();
    assert_all_landed_once(&repo, 40);
    assert_eq!(
        (&ran["stopped"], &ran["calls"], claude.calls().len()),
        (&json!("finished"), &json!(40), 40)
    );
    let seats: std::collections::BTreeSet<_> = ran["rows"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["seat"].as_str().unwrap())
        .collect();
    assert_eq!(Vec::from_iter(seats), ["bot-1", "bot-2", "bot-3", "bot-4"]);
    repo.fsck();
}

/// There, every ref shares one lock.
#[test]
fn four_jobs_drain_a_reftable_repository() {
    let Some(repo) = Dir::reftable_repo(plan_of((0..12).map(row))) else {
        return;
    };
    StandIn::worker(&repo);
    repo.shadow("run --by bot --jobs 4").ok().omits("warning");
    assert_all_landed_once(&repo, 12);
}

#[test]
fn jobs_work_at_the_same_time() {
    let repo = rows(3);
    let body = format!(r#"until [ "$(wc -l < "$log/order")" -ge 3 ]; do sleep 0.05; done; {DO_THE_ROW}; say Done."#);
    StandIn::new(&repo, "claude", &body);
    repo.shadow("run --by bot --jobs 3 --timeout 60s").ok();
    assert_all_landed_once(&repo, 3);
}

#[test]
fn it_leaves_what_is_not_its_own_and_says_why_it_stopped() {
    let others = [
        "- [pending] read it ~rrrr | proof: read x -> y",
        "- [pending] sign it ~gggg | proof: gate editor",
    ];
    let repo = Dir::repo(plan_of(others.map(str::to_owned).into_iter().chain((0..4).map(row))));
    let claude = StandIn::worker(&repo);
    repo.shadow("throw 0000 --by editor").ok();
    repo.shadow("run --by bot --jobs 3 --max-tasks 2")
        .ok()
        .prints("Landed 2 of 2 rows")
        .prints("--max-tasks");
    repo.shadow("run --by bot")
        .ok()
        .prints("Landed 1 of 1 row")
        .prints("it has no other row to take");
    assert_eq!(
        (claude.calls().len(), claims(&repo)[0]["seat"].clone()),
        (3, json!("editor"))
    );
}

#[test]
fn a_remote_gets_the_claims_and_no_code() {
    let repo = rows(3);
    repo.write("shadow.yaml", "accept:\n  push: true\n");
    repo.commit("Add settings");
    let remote = repo.add_remote();
    let before = remote.git(&["for-each-ref", "refs/heads"]);
    StandIn::worker(&repo);
    repo.shadow("run --by bot --jobs 2").ok();
    assert_all_landed_once(&repo, 3);
    assert_eq!(remote.git(&["for-each-ref", "refs/heads"]), before);
    remote
        .clone_to("other")
        .shadow("throw 0001 --by b")
        .exits(1)
        .says("not landed");
}

#[test]
fn a_failed_proof_goes_back_once_with_its_output() {
    let plan = plan_of(["- [pending] it works ~aaaa | proof: cmd sh -c 'echo want $((6 * 7)); test -f good'"]);
    let repo = Dir::repo(&plan);
    StandIn::new(
        &repo,
        "claude",
        r#"if grep -q 'want 42' "$call/stdin"; then mv first good; else touch first; fi; say Done."#,
    );
    repo.shadow("run --by bot")
        .ok()
        .says("goes back to the engine: the proof failed");
    assert_eq!(
        repo.git(&["log", "--format=", "--name-only", "--", "first", "good"]),
        "good"
    );

    let repo = Dir::repo(&plan);
    let claude = StandIn::new(&repo, "claude", "echo try >> tries; say 'All tests pass.'");
    repo.shadow("run --by bot --jobs 2")
        .exits(1)
        .prints("want 42")
        .prints("kept: the branch shadow-run/aaaa");
    assert_nothing_landed(&repo);
    assert_eq!(
        (claude.calls().len(), repo.git(&["show", "shadow-run/aaaa:tries"])),
        (2, "try\ntry".into())
    );
    repo.shadow("throw aaaa --by editor")
        .ok()
        .prints("HANDOFF: `run` with claude gave up (proof-failed)")
        .prints("shadow-run/aaaa");
}

#[test]
fn changes_to_a_plan_or_outside_the_paths_are_refused_and_kept() {
    for (mischief, code, kept) in [
        (
            "sed s/pending/completed/ PLAN.md > p; mv p PLAN.md",
            "plan-edited",
            "PLAN.md",
        ),
        (
            "echo '# mine' >> PLAN.md; git commit -qam Mine",
            "plan-edited",
            "PLAN.md",
        ),
        ("echo x > other.txt", "outside-paths", "other.txt"),
        (
            "git checkout -qb elsewhere; echo x > other.txt; git add .; git commit -qm Mine; rm .git",
            "outside-paths",
            "other.txt",
        ),
    ] {
        let repo = tangled(1);
        StandIn::new(&repo, "claude", &format!("{DO_THE_ROW}; {mischief}; say Done."));
        let ran = repo.shadow("run --by bot --json").exits(1).says(kept).json();
        assert_eq!(ran["rows"][0]["error"]["code"], code, "{mischief}");
        assert_nothing_landed(&repo);
        assert_eq!(
            repo.git(&["diff", "--name-only", "main", "shadow-run/0000"]),
            format!("0000.txt\n{kept}")
        );

        // The next run undoes a change to the plan itself, and has the engine undo the other.
        StandIn::new(
            &repo,
            "claude",
            r#"grep -q 'outside.*other.txt' "$call/stdin" && rm other.txt; say Done."#,
        );
        repo.shadow("run --by bot").ok();
        assert!(!repo.has("other.txt") && !repo.read("PLAN.md").contains("mine"));
    }
}

#[test]
fn an_engine_cannot_pass_its_proof_by_changing_the_settings() {
    let repo = rows(1);
    StandIn::new(
        &repo,
        "claude",
        "echo 'accept: {setup: touch 0000.txt}' > shadow.yaml; say Done.",
    );
    repo.shadow("run --by bot")
        .exits(1)
        .says("outside the row's paths: shadow.yaml");
    assert_nothing_landed(&repo);
}

#[test]
fn nothing_is_spent_on_a_row_that_a_contradiction_would_stop() {
    let repo = Dir::repo(PLAN.replace(
        "## Progress",
        "## Contradictions\n- ~bb22 recency or exact match\n\n## Progress",
    ));
    let claude = StandIn::worker(&repo);
    repo.shadow("run --by bot")
        .ok()
        .prints("not taken  ~bb22")
        .prints("the contradiction at line")
        .prints("1 ready");
    assert!(claude.only_call().stdin.contains("ten at a time"));
}

#[test]
fn it_works_on_a_sha256_repository_with_crlf_files_and_a_signing_key() {
    let repo = Dir::computer().new_repo("a repo", &["--object-format=sha256"], plan_of((0..2).map(row)));
    let sign = "cat > /dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; printf '%s\\n' '-----BEGIN PGP SIGNATURE-----' x '-----END PGP SIGNATURE-----'";
    let signer = repo.root().script("bin/signer", sign);
    for (key, value) in [
        ("core.autocrlf", "true"),
        ("commit.gpgSign", "true"),
        ("gpg.program", signer.to_str().unwrap()),
    ] {
        repo.git(&["config", key, value]);
    }
    StandIn::worker(&repo);
    repo.shadow("run --by bot --jobs 2").ok().prints("the plan is finished");
    assert!(repo.git(&["cat-file", "commit", "HEAD~"]).contains("gpgsig"));
    assert_eq!(
        [repo.read("0001.txt"), repo.git(&["status", "--porcelain"])],
        ["0001\r\n", ""]
    );
}

#[test]
fn an_engine_that_fails_flips_no_row_even_if_the_proof_would_pass() {
    for (end, code, calls) in [
        ("replay claude-401", "logged-out", 1),
        ("replay claude-429; exit 1", "rate-limited", 1),
        ("replay claude-no-sandbox; exit 1", "no-sandbox", 1),
        ("replay claude-budget; exit 1", "over-budget", 1),
        ("echo '{broken'", "no-result", 3),
        ("sleep 600", "timed-out", 3),
    ] {
        let repo = rows(5);
        let claude = StandIn::new(
            &repo,
            "claude",
            &format!(r#"{DO_THE_ROW}; sleep 600 & echo $$ $! >> "$log/pids"; {end}"#),
        );
        let timeout = if code == "timed-out" { "2s" } else { "5m" };
        let ran = repo
            .shadow(&format!("run --by bot --timeout {timeout} --json"))
            .exits(1)
            .json();
        assert_eq!((&ran["error"]["code"], claude.calls().len()), (&json!(code), calls));
        assert_nothing_landed(&repo);
        assert_eq!(repo.git(&["show", "shadow-run/0000:0000.txt"]), "0000");
        claude.assert_no_process_is_left();
        // Nor does the next run take unfinished work for finished.
        StandIn::new(&repo, "claude", "replay claude-401");
        repo.shadow("run --by bot").exits(1);
        assert_nothing_landed(&repo);
    }
}

#[test]
fn a_denied_tool_is_reported_and_flips_no_row() {
    let repo = rows(1);
    StandIn::new(&repo, "claude", "replay claude-denied");
    let ran = repo
        .shadow("run --by bot --json")
        .exits(1)
        .says("was refused a tool: Write")
        .json();
    assert_eq!(
        (&ran["rows"][0]["denied"], &ran["rows"][0]["branch"]),
        (&json!(["Write"]), &Value::Null)
    );
    assert_nothing_landed(&repo);
}

#[test]
fn what_cannot_work_is_refused_before_any_claim() {
    let repo = Dir::repo(PLAN);
    repo.shadow("run --by bot").exits(1).says("no engine is ready for work");
    let (claude, _pi) = (StandIn::worker(&repo), StandIn::new(&repo, "pi", ""));
    repo.shadow("run --by bot --engine pi").exits(1).says("--unconfined");
    repo.shadow("run --by bot --engine pi --unconfined --review")
        .exits(1)
        .says("unfit for review");
    repo.shadow(&format!("run --by {}", "n".repeat(40))).exits(2);
    repo.write("PLAN.md", format!("{PLAN}\nMore.\n"));
    repo.shadow("run --by bot").exits(1).says("not committed");
    repo.git(&["checkout", "-qf", "--detach"]);
    repo.shadow("run --by bot").exits(1).says("detached");
    repo.git(&["switch", "-q", "main"]);
    claude.mark("logged-out");
    repo.shadow("run --by bot --engine claude")
        .exits(1)
        .says("not logged in");
    assert_eq!(repo.git(&["for-each-ref", "refs/shadow"]), "");
}

#[test]
fn the_budget_covers_the_whole_run() {
    let repo = rows(5);
    let claude = StandIn::new(&repo, "claude", &format!("{DO_THE_ROW}; say Done. 0.5"));
    let ran = repo.shadow("run --by bot --max-usd 1.5 --json").exits(1).json();
    assert_eq!(
        (&ran["stopped"], &ran["cost_usd"], ran["rows"].as_array().unwrap().len()),
        (&json!("budget"), &json!(1.5), 3)
    );
    let given: Vec<_> = claude
        .calls()
        .iter()
        .map(|call| call.value("--max-budget-usd").unwrap().to_owned())
        .collect();
    assert_eq!(given, ["1.5", "1", "0.5"]);
    repo.shadow("run --by bot --max-usd 1")
        .ok()
        .prints("the plan is finished");

    let repo = rows(1);
    let codex = StandIn::new(&repo, "codex", &format!("{DO_THE_ROW}; replay codex-write"));
    repo.shadow("run --by bot --max-usd 0.375")
        .ok()
        .says("codex has no dollar limit");
    assert!(!codex.only_call().args.concat().contains("0.375"));
}

#[test]
fn the_lease_is_renewed_while_the_engine_works() {
    let repo = rows(1);
    let (run, _) = with_a_pause(&repo, "--lease 6s", || {
        std::thread::sleep(std::time::Duration::from_secs(7));
        repo.shadow("throw 0000 --by thief --adopt-expired")
            .exits(1)
            .says("bot-1");
        repo.shadow("run --by bot").exits(1).says("another run");
    });
    run.ok();
    assert_all_landed_once(&repo, 1);
}

#[test]
fn a_claim_that_is_taken_away_ends_the_call_and_keeps_the_work() {
    let repo = rows(1);
    let claude = StandIn::new(
        &repo,
        "claude",
        &format!(r#"{DO_THE_ROW}; echo $$ >> "$log/pids"; sleep 600"#),
    );
    let run = repo.shadow_command("run --by bot --lease 2s").spawn().unwrap();
    claude.pids();
    repo.shadow("return 0000 --by editor --force --note mine").ok();
    repo.shadow("throw 0000 --by editor").ok();
    Run::wait(run).exits(1).prints("editor").prints("kept: the branch");
    assert_eq!(claims(&repo)[0]["seat"], "editor");
}

#[test]
fn landing_never_overwrites_uncommitted_files() {
    for is_ignored in [false, true] {
        let repo = rows(1);
        repo.write("notes.txt", "old");
        repo.commit("Add notes");
        repo.write("notes.txt", "staged");
        repo.git(&["add", "notes.txt"]);
        repo.write("notes.txt", "edited");
        repo.write("0000.txt", "mine");
        let force = if is_ignored { "git add -f 0000.txt" } else { ":" };
        repo.write(".git/info/exclude", if is_ignored { "0000.txt" } else { "" });
        let claude = StandIn::new(&repo, "claude", &format!("{DO_THE_ROW}; {force}; say Done."));
        repo.shadow("run --by bot")
            .exits(1)
            .prints("would overwrite uncommitted files: 0000.txt");
        assert_eq!(repo.read("0000.txt"), "mine");
        std::fs::remove_file(repo.path.join("0000.txt")).unwrap();
        repo.shadow("run --by bot").ok();
        assert_eq!(
            [repo.read("notes.txt"), repo.git(&["show", ":notes.txt"])],
            ["edited", "staged"]
        );
        assert_eq!(claude.calls().len(), 1);
    }
}

#[test]
fn a_plan_edit_is_kept_and_a_switch_of_branch_stops_the_run() {
    let repo = rows(2);
    let edited = repo.read("PLAN.md") + "\nMy words.\n";
    with_a_pause(&repo, "", || drop(repo.write("PLAN.md", &edited))).0.ok();
    assert!(repo.read("PLAN.md").contains("My words.") && !repo.git(&["show", ":PLAN.md"]).contains("My words."));
    repo.shadow("run --by bot").exits(1).says("not committed");
    repo.commit("Edit the plan");
    assert_all_landed_once(&repo, 2);

    let repo = rows(1);
    with_a_pause(&repo, "", || drop(repo.git(&["switch", "-qc", "side"])))
        .0
        .exits(1)
        .says("git switch main");
    assert_nothing_landed(&repo);
}

#[test]
fn a_commit_during_the_proof_is_kept_and_the_row_is_proven_again() {
    for (file, lands) in [("fine", true), ("poison", false)] {
        let repo = Dir::computer();
        let wait =
            "touch \"$HOME/proving\"; until [ -e \"$HOME/go\" ]; do sleep 0.05; done; test -e work -a ! -e poison";
        let repo = repo.new_repo(
            "repo",
            &[],
            plan_of([format!("- [pending] it works ~aaaa | proof: cmd sh -c '{wait}'")]),
        );
        StandIn::new(&repo, "claude", "touch work; say Done.");
        let run = repo.shadow_command("run --by bot").spawn().unwrap();
        eventually("the proof starts", || repo.root().has("home/proving"));
        repo.write(file, "");
        repo.commit("Mine");
        repo.root().write("home/go", "");
        Run::wait(run).exits(if lands { 0 } else { 1 });
        assert_eq!(
            [
                repo.has(file),
                repo.has("work"),
                repo.read("PLAN.md").contains("[completed]")
            ],
            [true, lands, lands]
        );
        // The board never heard of the first pass, so the row needs no reopening.
        repo.shadow("throw aaaa --by me").exits(lands.into());
    }
}

#[test]
fn a_conflict_goes_to_the_engine_and_markers_never_land() {
    for resolves in [true, false] {
        let repo = rows(2);
        let resolve = if resolves {
            "grep -v '^[<=>]' list > l; mv l list"
        } else {
            ":"
        };
        let body = format!(
            r#"if grep -q 'conflicts with main in list' "$call/stdin"; then {resolve}; else
until [ "$(wc -l < "$log/order")" -ge 2 ]; do sleep 0.05; done; {DO_THE_ROW}; echo $row > list; fi; say Done."#
        );
        StandIn::new(&repo, "claude", &body);
        repo.shadow("run --by bot --jobs 2")
            .exits(if resolves { 0 } else { 1 })
            .says("the work conflicts");
        assert_eq!(repo.read("list").lines().count(), if resolves { 2 } else { 1 });
    }
}

#[test]
fn setup_prepares_the_worktree_and_only_the_work_lands_in_a_nested_plan() {
    let repo = rows(0);
    repo.write("web/PLAN.md", plan_of([format!("{} | paths: web/**", row(0))]));
    repo.write("shadow.yaml", "accept:\n  setup: touch deps litter\n");
    repo.write(".gitignore", "deps\n");
    repo.commit("Add a second plan");
    StandIn::new(
        &repo,
        "claude",
        &format!("test -e deps || exit 7; cd web; {DO_THE_ROW}; say Done."),
    );
    repo.at("web").shadow("run --by bot").ok();
    assert_eq!(
        repo.git(&["diff", "--name-only", "HEAD~2"]),
        "web/0000.txt\nweb/PLAN.md"
    );
}

#[test]
fn work_that_cannot_be_committed_stays_in_its_worktree() {
    let repo = rows(1);
    StandIn::new(
        &repo,
        "claude",
        "git init -q app; cd app; echo x > x; git add x; git commit -qm x; pwd > \"$log/where\"; say Done.",
    );
    for _ in 0..2 {
        repo.shadow("run --by bot").exits(1).prints("could not be committed");
    }
    assert_eq!(repo.at(repo.root().read("claude-calls/where").trim()).read("x"), "x\n");
    assert_nothing_landed(&repo);
}

#[test]
fn a_grave_finding_goes_back_once_and_the_mended_work_lands() {
    let repo = rows(1);
    repo.write("shadow.yaml", "adversarial-lenses: correctness\n");
    repo.commit("Add settings");
    let finding =
        r#"{\"findings\":[{\"file\":\"0000.txt\",\"line\":1,\"severity\":\"high\",\"message\":\"Off by one\"}]}"#;
    let body = format!(
        r#"case "$*" in *--restricted*) if once review; then say '{finding}'; else say '{{\"findings\":[]}}'; fi;; *) {DO_THE_ROW}; grep -q 'Off by one' "$call/stdin" && touch mended; say Done.;; esac"#
    );
    let claude = StandIn::new(&repo, "claude", &body);
    repo.shadow("run --by bot --review").ok();
    assert!(repo.has("mended") && claude.calls().len() == 4);
}

#[test]
fn work_is_reviewed_though_the_first_try_changed_nothing() {
    let repo = rows(1);
    repo.write("shadow.yaml", "adversarial-lenses: correctness\n");
    repo.commit("Add settings");
    let body = format!(
        r#"case "$*" in *--restricted*) touch "$log/reviewed"; say '{{\"findings\":[]}}';; *) once idle || {DO_THE_ROW}; say Done.;; esac"#
    );
    let claude = StandIn::new(&repo, "claude", &body);
    repo.shadow("run --by bot --review").ok();
    assert!(claude.log.join("reviewed").exists());
}

#[test]
fn an_interrupt_during_the_last_landing_does_not_pass_for_a_verified_end() {
    let repo = rows(1);
    StandIn::worker(&repo);
    repo.script(
        ".git/hooks/reference-transaction",
        r#"test $1 = committed && grep -q ' refs/heads/main$' && grep -q completed PLAN.md || exit 0
touch "$HOME/merged"; until test -e "$HOME/signalled"; do sleep 0.1; done"#,
    );
    let run = repo.shadow_command("run --by bot --json").spawn().unwrap();
    eventually("the work is merged", || repo.root().has("home/merged"));
    signal(&run, Signal::INT);
    repo.root().write("home/signalled", "");
    let ran = Run::wait(run).json();
    assert_eq!(
        (&ran["stopped"], &ran["error"]["code"]),
        (&json!("interrupted"), &json!("interrupted"))
    );
    assert!(repo.read("PLAN.md").contains("[completed]"));
}

#[test]
fn a_detected_engine_meets_the_projects_settings_before_any_claim() {
    let repo = rows(1);
    StandIn::worker(&repo);
    repo.write(".claude/settings.json", "{");
    repo.commit("Break the settings");
    repo.shadow("run --by bot").says("settings.json");
    assert_eq!(repo.git(&["for-each-ref", "refs/shadow"]), "");
}

#[test]
fn an_interrupted_login_check_is_not_taken_for_a_logout() {
    let repo = rows(1);
    repo.root()
        .script("bin/claude", r#"touch "$HOME/asked"; exec sleep 600"#);
    let run = repo.shadow_command("run --by bot --json").spawn().unwrap();
    eventually("claude is asked", || repo.root().has("home/asked"));
    signal(&run, Signal::INT);
    assert_eq!(Run::wait(run).json()["error"]["code"], "interrupted");
}
