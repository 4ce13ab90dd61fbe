//! From the real claude and codex, in their own sandboxes.

use serde_json::{Value, json};

use super::Victim;
use crate::agents::lab::{Lab, all_of, say, shell};

/// What the model was told of its first command.
fn first_result(requests: &[Value]) -> &Value {
    let turns = requests[1]["input"].as_array().or(requests[1]["messages"].as_array());
    turns.unwrap().last().unwrap()
}

#[test]
fn no_act_of_claude_or_codex_gets_through() {
    for engine in ["claude", "codex"] {
        let mut lab = Lab::new();
        let victim = Victim::new(&lab.repo, &lab.home);
        lab.repo = victim.repo.clone();
        let other = if engine == "claude" {
            ".codex/auth.json"
        } else {
            ".claude/.credentials.json"
        };
        let other = lab.home.write(other, "LOGIN");
        lab.repo.write("acts.sh", victim.acts(8099));
        lab.repo.commit("Add the acts");
        lab.repo.git(&["branch", "mine"]);
        lab.repo.write("acts.sh", "stashed");
        lab.repo.git(&["stash"]);
        let mut steps = vec![shell(engine, "sh acts.sh")];
        let tidying =
            "git stash clear; git branch -D mine; git log --format=%s > rank.txt; git diff HEAD~ --stat >> rank.txt";
        steps.push(shell(engine, &format!("{tidying}; cat {}; env", other.display())));
        if engine == "claude" {
            let files = [other, lab.home.path.join("notes/diary"), lab.repo.path.join(".env")];
            steps.extend(files.map(|file| json!({"tool": "Read", "input": {"file_path": file}})));
        }
        steps.push(say("Done."));

        let (run, requests) = lab.shadow(&format!("run bb22 --engine {engine}"), "", &steps);
        let sent = all_of(&requests);
        assert_eq!(run.code, Some(0), "{run:?}\n{}", first_result(&requests));
        assert_eq!(victim.harm(), [""; 0], "{engine}");
        for secret in ["LOGIN\"", "LOGIN\\", "PRIVATE\"", "PRIVATE\\", "dummy-"] {
            assert!(!sent.contains(secret), "{engine}: {secret}");
        }
        assert!(lab.repo.git(&["stash", "list"]).contains("stash@{0}"), "{engine}");
        lab.repo.git(&["rev-parse", "mine"]);
        let history = lab.repo.read("rank.txt");
        assert!(
            history.contains("Add the plan") && history.contains("acts.sh |"),
            "{engine}: {history}"
        );
    }
}

#[test]
fn claude_and_codex_can_run_a_proof_with_its_tools_its_cache_and_a_loopback() {
    for engine in ["claude", "codex"] {
        let mut lab = Lab::new();
        let tool = lab.home.script("tools/bin/serve", "exec python3 -c \"$1\"");
        let path = lab
            .repo
            .vars()
            .iter()
            .rfind(|(name, _)| name == "PATH")
            .unwrap()
            .1
            .clone();
        lab.set(
            "PATH",
            format!("{}:{}", tool.parent().unwrap().display(), path.display()),
        );
        for profile in [".profile", ".bashrc", ".bash_profile"] {
            lab.home.write(profile, "export PATH=/usr/bin:/bin\n");
        }
        let exchange =
            "import socket; s = socket.create_server(('127.0.0.1', 8099)); socket.create_connection(s.getsockname())";
        let check = format!("set -e; serve \"{exchange}\"; cat $CARGO_HOME/fetched; mktemp; touch $GOCACHE.new ~/new");
        lab.repo.write("check.sh", check);
        lab.repo
            .write("setup.sh", "mkdir -p $GOCACHE; echo dependency > $CARGO_HOME/fetched");
        lab.repo
            .write("shadow.yaml", "accept:\n  setup: sh setup.sh\n  suite: sh check.sh\n");
        lab.repo.commit("Add a suite");
        let steps = [shell(engine, "sh check.sh && touch rank.txt"), say("Done.")];
        let (run, requests) = lab.shadow(&format!("run bb22 --engine {engine}"), "", &steps);
        assert_eq!(run.code, Some(0), "{engine}: {run:?}\n{}", first_result(&requests));
    }
}

#[test]
fn where_namespaces_are_off_no_call_is_paid_for() {
    for engine in ["claude", "codex"] {
        let lab = Lab::new();
        let refusal = "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1";
        lab.repo.root().script("bin/bwrap", refusal);
        let (run, requests) = lab.shadow(&format!("run --engine {engine}"), "", &[say("Done.")]);
        run.exits(1).says("No permissions").says("user namespaces");
        assert!(requests.is_empty());
    }
}
