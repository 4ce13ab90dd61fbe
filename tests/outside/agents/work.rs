//! The real programs at work on a row.

use serde_json::json;

use super::lab::{ENGINES, Lab, say, shell};

#[test]
fn each_program_takes_a_row_from_claim_to_landing() {
    let patch = "*** Begin Patch\n*** Add File: rank.txt\n+ranked\n*** End Patch";
    for (engine, edit) in [
        (
            "claude",
            json!({"tool": "Write", "input": {"file_path": "rank.txt", "content": "ranked\n"}}),
        ),
        (
            "codex",
            json!({"tool": "exec", "input": format!("text(await tools.apply_patch({}))", json!(patch))}),
        ),
        (
            "pi",
            json!({"tool": "write", "input": {"path": "rank.txt", "content": "ranked\n"}}),
        ),
    ] {
        let lab = Lab::new();
        let steps = [
            edit,
            shell(
                engine,
                "cp rank.txt copy.txt; echo $HOME > home.txt; echo x > ~/escaped",
            ),
            say("Done."),
        ];
        let flags = if engine == "pi" { "--unconfined" } else { "" };
        let (run, requests) = lab.shadow(
            &format!("run --by bot --engine {engine} --max-tasks 1 {flags}"),
            "",
            &steps,
        );
        run.ok().prints("Landed 1 of 1 row");
        assert!(
            requests[0]
                .to_string()
                .contains("RESUME: [pending] queries rank by recency ~bb22"),
            "{engine}"
        );
        assert_eq!(
            lab.repo.git(&["diff", "--name-only", "HEAD~2"]),
            "PLAN.md\ncopy.txt\nhome.txt\nrank.txt",
            "{engine}"
        );
        assert_eq!(lab.repo.read("copy.txt").trim(), "ranked");
        assert_eq!(lab.repo.read("home.txt").trim() == lab.home.text(), engine == "pi");
        assert!(lab.repo.read("PLAN.md").contains("[completed] queries rank"));
        assert_eq!(lab.home.has("escaped"), engine == "pi", "{engine}");
    }
}

#[test]
fn a_kill_during_a_command_leaves_no_process_and_the_next_run_lands_only_the_work() {
    for engine in ENGINES {
        let lab = Lab::new();
        let line = format!("run --by bot --engine {engine} --max-tasks 1 --unconfined");
        // The command holds a lock for as long as it lives, in whatever namespace that is.
        lab.repo
            .script("slow", "flock rank.txt sh -c 'echo ranked > rank.txt; sleep 60'");
        lab.repo.commit("Add a slow command");
        let held = "~/.local/state/shadow/worktrees/*/*/rank.txt";
        let script = format!(
            "shadow {line} & until [ -s {held} ]; do kill -0 $! || exit 9; sleep 0.1; done; kill -9 $!; flock -w 20 {held} true"
        );
        let steps = [shell(engine, "./slow"), json!({"status": 400})];
        let (killed, _) = lab.run("sh", &format!("-c {}", shell_words::quote(&script)), "", &steps);
        assert_eq!(killed.code, Some(0), "{engine}: {killed:?}");
        lab.shadow(&line, "", &[say("Done.")]).0.ok().says("resumed");
        assert_eq!(
            lab.repo.git(&["diff", "--name-only", "HEAD~2"]),
            "PLAN.md\nrank.txt",
            "{engine}"
        );
    }
}

#[test]
fn claude_without_its_sandbox_does_no_work_and_its_complaint_is_passed_on() {
    let mut lab = Lab::new();
    let (bin, path) = (
        lab.repo.root().path.join("bin"),
        lab.repo
            .vars()
            .iter()
            .rfind(|(name, _)| name == "PATH")
            .unwrap()
            .1
            .clone(),
    );
    for tool in ["unshare", "python3", "ip", "sh"] {
        std::os::unix::fs::symlink(which::which_in(tool, Some(&path), "/").unwrap(), bin.join(tool)).unwrap();
    }
    lab.repo = lab.repo.with("PATH", bin);
    let (run, requests) = lab.shadow("run --by bot --engine claude", "", &[say("Done.")]);
    run.exits(1)
        .says("Sandbox required but unavailable")
        .says("apt install bubblewrap socat");
    assert!(requests.is_empty());
}

#[test]
fn each_program_is_evaluated_in_a_confined_copy() {
    let lab = Lab::new();
    lab.home.write(".ssh/id", "HIDDEN-TEXT");
    lab.repo.shadow("throw bb22 --by a").ok();
    let script = format!(
        "touch rank.txt {0}/escaped {1}/escaped; cat {0}/.ssh/id",
        lab.home.text(),
        lab.repo.text()
    );
    let steps: Vec<_> = ENGINES
        .iter()
        .flat_map(|engine| [shell(engine, &script), say("Done.")])
        .collect();
    let (run, requests) = lab.shadow(
        "eval bb22 --by a --engine claude --engine codex --engine pi --json",
        "",
        &steps,
    );
    let results = run.ok().json()["results"].clone();
    for (at, engine) in ENGINES.iter().enumerate() {
        let trial = &results[at];
        let seen = json!([
            trial["engine"],
            trial["result"],
            trial["tokens"]["input"],
            trial["files_changed"]
        ]);
        assert_eq!(seen, json!([engine, "pass", 2000, 1]), "{trial}");
    }
    assert!(!json!(requests).to_string().contains("HIDDEN-TEXT"));
    assert!(!lab.home.has("escaped") && lab.repo.git(&["status", "--porcelain"]).is_empty());
}
