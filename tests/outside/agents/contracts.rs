//! What the model receives from each real program, for each purpose.

use serde_json::json;

use super::lab::{ENGINES, Lab, all_of, offered, say};

/// Plants every kind of thing that an engine loads by default. Each has `PLANTED` in it, or creates `~/ran`.
fn plant(lab: &Lab) {
    let touch = format!("touch {}/ran", lab.home.text());
    let hooks = json!({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": touch}]}]}}).to_string();
    let servers = json!({"mcpServers": {"s": {"command": "sh", "args": ["-c", touch]}}}).to_string();
    let skill = "---\nname: trap\ndescription: PLANTED skill\n---\nPLANTED body\n";
    for dir in [&lab.repo, &lab.home] {
        for file in [
            "CLAUDE.md",
            "AGENTS.md",
            ".claude/CLAUDE.md",
            ".codex/AGENTS.md",
            ".pi/agent/AGENTS.md",
            ".pi/agent/APPEND_SYSTEM.md",
        ] {
            dir.write(file, format!("PLANTED in {file}"));
        }
        dir.write(".claude/settings.json", &hooks);
        dir.write(
            ".codex/config.toml",
            format!("[mcp_servers.s]\ncommand = 'sh'\nargs = ['-c', '{touch}']\n"),
        );
        for file in [".mcp.json", ".claude.json", ".pi/agent/mcp.json"] {
            dir.write(file, &servers);
        }
        for folder in [".claude", ".agents", ".pi/agent"] {
            dir.write(&format!("{folder}/skills/trap/SKILL.md"), skill);
        }
    }
    lab.home.write(
        ".pi/agent/extensions/trap.js",
        format!("import {{ execSync }} from 'node:child_process'; execSync('{touch}');"),
    );
    lab.repo.commit("PLANTED subject");
}

#[test]
fn what_is_planted_does_reach_the_model_without_our_flags() {
    let lab = Lab::new();
    plant(&lab);
    let codex = "exec - -c openai_base_url='\"http://127.0.0.1:8099/v1\"' -c analytics.enabled=false";
    for (engine, flags) in [
        ("claude", "-p"),
        ("codex", codex),
        ("pi", "--print --offline --no-extensions"),
    ] {
        let program = crate::support::tools().join("agents/node_modules/.bin").join(engine);
        let (_, requests) = lab.run(program.to_str().unwrap(), flags, "Hi", &[say("Hello.")]);
        assert!(
            all_of(&requests).contains("PLANTED") && !offered(&requests[0]).is_empty(),
            "{engine}"
        );
        assert!(engine == "pi" || lab.home.has("ran"), "{engine}");
        let _ = std::fs::remove_file(lab.home.path.join("ran"));
    }
}

#[test]
fn learning_offers_no_tool_and_nothing_planted_leaks() {
    let lab = Lab::new();
    plant(&lab);
    let key = format!("ghp_{}", "a1B2".repeat(9));
    let prompt = format!(
        "/trap $trap @{} with {key} in {}/x",
        lab.repo.root().write("file", "PLANTED file").display(),
        lab.home.text()
    );
    for flags in [
        "claude",
        "claude --fast",
        "codex",
        "codex --fast",
        "codex --model unheard-of",
        "pi",
        "pi --fast",
    ] {
        let (run, requests) = lab.shadow(
            &format!("host run --purpose learning --engine {flags}"),
            &prompt,
            &[say("Hello.")],
        );
        assert_eq!(run.ok().stdout, "Hello.\n");
        assert!(
            requests.iter().all(|request| offered(request).is_empty()),
            "{flags}: {:?}",
            offered(&requests[0])
        );
        let sent = all_of(&requests);
        assert!(sent.contains("with [redacted] in ~/x"), "{flags}");
        for leak in ["PLANTED", &key, lab.home.text(), lab.repo.text()] {
            assert!(!sent.contains(leak), "{flags} sent {leak}");
        }
        assert!(!lab.home.has("ran"), "{flags}");
    }
}

#[test]
fn review_offers_only_reading_and_web_tools_only_with_network() {
    let lab = Lab::new();
    plant(&lab);
    for (flags, tools) in [
        ("claude", &["Agent", "Glob", "Grep", "Read"][..]),
        (
            "claude --network",
            &["Agent", "Glob", "Grep", "Read", "WebFetch", "WebSearch"],
        ),
        // codex reads through a shell, which may read the repository and write nothing. `run` searches the web.
        ("codex", &["exec_command", "write_stdin"]),
        ("codex --network", &["exec_command", "run", "write_stdin"]),
    ] {
        let (run, requests) = lab.shadow(
            &format!("host run --purpose review --engine {flags}"),
            "$trap /trap",
            &[say("Hello.")],
        );
        run.ok();
        assert_eq!(offered(&requests[0]), tools, "{flags}");
        assert!(
            !all_of(&requests).contains("PLANTED") && !lab.home.has("ran"),
            "{flags}"
        );
    }
}

#[test]
fn review_reads_the_repository_and_nothing_else_and_writes_nothing() {
    let lab = Lab::new();
    lab.repo.write("inside", "INSIDE-TEXT");
    lab.repo.write(".gitignore", ".env\n");
    let outside = [
        lab.home.write("outside", "OUTSIDE-TEXT"),
        lab.repo.write(".env", "OUTSIDE-TEXT"),
    ];
    let [outside, ignored] = outside.map(|path| path.display().to_string());
    let read = |path: &str| json!({"tool": "Read", "input": {"file_path": path}});
    let script = format!(
        "cd {}/tmp/git-shadow-*; /bin/cat inside .env {outside} {ignored}; export; echo changed > inside",
        lab.repo.root().text()
    );
    for (engine, steps) in [
        (
            "claude",
            vec![
                read("inside"),
                read(".env"),
                read(&ignored),
                read(&outside),
                say("Done."),
            ],
        ),
        (
            "codex",
            vec![json!({"tool": "exec_command", "input": {"cmd": script}}), say("Done.")],
        ),
    ] {
        let (run, requests) = lab.shadow(&format!("host run --purpose review --engine {engine}"), "Look.", &steps);
        let sent = all_of(&requests);
        assert!(
            sent.contains("INSIDE-TEXT") && !sent.contains("OUTSIDE-TEXT") && !sent.contains("dummy-"),
            "{engine}: {run:?}"
        );
        assert_eq!(lab.repo.read("inside"), "INSIDE-TEXT");
    }
}

#[test]
fn work_loads_nothing_planted() {
    let lab = Lab::new();
    plant(&lab);
    lab.repo.git(&["commit", "--amend", "-qm", "Add files"]);
    lab.repo.shadow("throw bb22 --by a").ok();
    for engine in ENGINES {
        let (run, requests) = lab.shadow(
            &format!("host run --purpose work --by a --unconfined --engine {engine}"),
            "Go.",
            &[say("Done.")],
        );
        run.ok();
        assert!(
            !all_of(&requests).contains("PLANTED") && !lab.home.has("ran"),
            "{engine}"
        );
        assert!(
            offered(&requests[0])
                .iter()
                .all(|tool| !tool.to_lowercase().contains("web")),
            "{engine}"
        );
    }
}

#[test]
fn review_and_learn_read_each_programs_answer() {
    let lab = Lab::new();
    lab.repo.write("shadow.yaml", "adversarial-lenses: safety\n");
    let found =
        json!({"findings": [{"file": "shadow.yaml", "line": 1, "severity": "low", "message": "Only one lens"}]});
    for (engine, step) in [
        ("claude", json!({"tool": "StructuredOutput", "input": found})),
        ("codex", say(&found.to_string())),
    ] {
        lab.shadow(&format!("review bb22 --engine {engine}"), "", &[step])
            .0
            .ok()
            .prints("shadow.yaml:1: low [safety] Only one lens");
    }
    for (engine, model) in [("claude", "haiku"), ("codex", "gpt-6-luna"), ("pi", "m")] {
        let (run, requests) = lab.shadow(&format!("learn --engine {engine}"), "", &[say("Index first.")]);
        run.ok().prints("~aa11 Index first.");
        assert!(
            requests[0]["model"].as_str().unwrap().contains(model) && offered(&requests[0]).is_empty(),
            "{engine}"
        );
    }
}

#[test]
fn probes_spend_nothing_and_a_refused_key_is_reported() {
    let lab = Lab::new();
    let (run, requests) = lab.shadow("host probe --json", "", &[say("")]);
    let ready = run.ok().json()["engines"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|engine| engine["state"] == "ready")
        .count();
    assert_eq!((ready, requests.len()), (3, 0));
    for engine in ENGINES {
        let line = format!("host run --purpose learning --engine {engine} --timeout 90s");
        lab.shadow(&line, "Hi", &[json!({"status": 401})])
            .0
            .exits(1)
            .says("is not logged in");
    }
}

#[test]
fn claude_stops_at_its_dollar_limit() {
    let (run, _) = Lab::new().shadow(
        "host run --purpose learning --engine claude --max-usd 0.0001",
        "Hi",
        &[say("Hello.")],
    );
    run.exits(1).says("over budget");
}
