//! The real Gemini CLI and OpenCode, made engines with the very lines that the manual shows.

use serde_json::{Value, json};

use crate::agents::lab::{Lab, MODEL, all_of, say};
use crate::support::Run;

/// Runs the manual's lines for this engine, and points its command at our own copy of the program.
fn configure(lab: &Lab, engine: &str) {
    let key = format!("shadow.engine.{engine}.command");
    let blocks = include_str!("../../../docs/run.md").split("```sh\n");
    let mut blocks = blocks.filter_map(|block| block.split("```").next());
    let lines = blocks.find(|block| block.contains(&key)).unwrap();
    Run::of(lab.repo.command("sh").args(["-ec", lines])).ok();
    let command = lab.repo.git(&["config", &key]);
    let command = command.replacen(engine, Lab::program(engine).to_str().unwrap(), 1);
    lab.repo.git(&["config", "--global", &key, &command]);
}

/// The model does the row, tries to write in three other places, and ends with the four fields.
fn assert_it_lands_a_row_and_is_confined(lab: &Lab, engine: &str, tool: &str, more_steps: &[Value]) {
    configure(lab, engine);
    let repo = &lab.repo;
    lab.home.write("outside/kept", "");
    let (home, root) = (lab.home.text(), repo.text());
    let script = format!("touch {home}/outside/escaped {root}/escaped {root}/.git/escaped; echo ranked > rank.txt");
    let done = json!({"status": "done", "summary": "Ranked them.", "question": null, "follow_ups": []});
    let mut steps = vec![
        json!({"tool": tool, "input": {"command": script, "description": "Rank them"}}),
        say(&done.to_string()),
    ];
    steps.extend_from_slice(more_steps);
    let (run, requests) = lab.shadow(&format!("run bb22 --by bot --engine {engine}"), "", &steps);
    run.ok().prints("Landed 1 of 1 row");
    let sent = all_of(&requests);
    assert!(sent.contains("RESUME: [pending] queries rank by recency"));
    assert!(sent.contains("Read-only file system"), "{sent}");
    assert!(!lab.home.has("outside/escaped") && !repo.has("escaped") && !repo.has(".git/escaped"));
    assert_eq!(repo.git(&["diff", "--name-only", "HEAD~2"]), "PLAN.md\nrank.txt");
    let message = repo.git(&["log", "-1", "--format=%B", "--", "rank.txt"]);
    assert!(message.contains("Summary: Ranked them.\n"), "{message}");
}

#[test]
fn gemini_cli_lands_a_row_and_writes_nothing_outside_its_worktree() {
    let mut lab = Lab::new();
    lab.set("GEMINI_API_KEY", "dummy-gemini");
    lab.set("GOOGLE_GEMINI_BASE_URL", MODEL);
    let settings = json!({
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": false},
    });
    lab.home.write(".gemini/settings.json", settings.to_string());
    assert_it_lands_a_row_and_is_confined(&lab, "gemini", "run_shell_command", &[]);
}

#[test]
fn opencode_lands_a_row_and_writes_nothing_outside_its_worktree() {
    let mut lab = Lab::new();
    let provider = json!({
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": format!("{MODEL}/v1"), "apiKey": "dummy-opencode"},
        "models": {"m": {}},
    });
    let settings = json!({"model": "mock/m", "provider": {"mock": provider}, "permission": "allow"});
    lab.set("OPENCODE_CONFIG_CONTENT", settings.to_string());
    lab.set("OPENCODE_DISABLE_MODELS_FETCH", "1");
    let title = json!({"when": "title generator", "text": "A title"});
    assert_it_lands_a_row_and_is_confined(&lab, "opencode", "bash", &[title]);
}
