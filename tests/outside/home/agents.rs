//! The real claude and codex, after `init --agents` and only the steps that it prints.

use serde_json::{Value, json};

use crate::agents::lab::{Lab, MODEL, all_of, say, shell};

struct Session {
    lab: Lab,
    agent: &'static str,
    /// The flags that `init` told the user to pass.
    flags: String,
}

impl Session {
    fn new(agent: &'static str) -> Self {
        let lab = Lab::new();
        let printed = lab.repo.shadow(&format!("init --agents {agent}")).ok().stdout;
        lab.repo.commit("Set the agent up");
        // What codex stores when its user trusts the folder.
        let trust = format!("[projects.{:?}]\ntrust_level = \"trusted\"\n", lab.repo.text());
        lab.home.write(".codex/config.toml", trust);
        let trust = json!({"projects": {lab.repo.text(): {"hasTrustDialogAccepted": true}}});
        lab.home.write(".claude.json", trust.to_string());
        // Codex runs commands in a login shell, which sets PATH afresh. An installer adds such a line.
        let path = format!("PATH='{}/bin':$PATH\n", lab.repo.root().text());
        lab.home.write(".profile", path);
        let flags: Vec<_> = printed.split('`').filter(|span| span.starts_with('-')).collect();
        let flags = flags.join(" ");
        Self { lab, agent, flags }
    }

    /// One conversation with no terminal. The flags here stand for what a person allows in a dialogue.
    fn converse(&self, steps: &[Value]) -> Vec<Value> {
        let line = match self.agent {
            "claude" => "-p --allowedTools Bash".to_owned(),
            _ => format!(
                "exec - --dangerously-bypass-hook-trust --sandbox workspace-write \
                 -c 'openai_base_url=\"{MODEL}/v1\"'"
            ),
        };
        let program = Lab::program(self.agent);
        let line = format!("{line} {}", self.flags);
        let (run, requests) = self
            .lab
            .run(program.to_str().unwrap(), &line, "Work on the plan.", steps);
        run.ok();
        requests
    }

    /// The step in which the model calls one of our tools.
    fn tool(&self, name: &str, arguments: &Value) -> Value {
        match self.agent {
            "claude" => json!({"tool": format!("mcp__shadow__{name}"), "input": arguments}),
            _ => json!({"tool": "exec", "input": format!("text(await tools.mcp__shadow__{name}({arguments}))")}),
        }
    }
}

#[test]
fn the_packet_reaches_the_model_at_the_start() {
    for agent in ["claude", "codex"] {
        let mut session = Session::new(agent);
        let first = session.converse(&[say("Hello.")])[0].to_string();
        assert!(first.contains("has 2 tasks ready"), "{agent}");
        assert!(first.contains("Working from the plan"), "{agent}");

        session.lab.set("SHADOW_SEAT", "me");
        session.lab.repo.shadow("throw cc33").ok();
        let first = session.converse(&[say("Hello.")])[0].to_string();
        assert!(
            first.contains("RESUME: [pending] results page in ten at a time"),
            "{agent}"
        );
    }
}

#[test]
fn a_stop_with_a_held_row_is_turned_back_once() {
    for agent in ["claude", "codex"] {
        let session = Session::new(agent);
        let requests = session.converse(&[shell(agent, "git shadow throw bb22 --by mine"), say("That is all.")]);
        assert_eq!(session.lab.repo.claims(), ["~bb22 mine"], "{}", all_of(&requests));
        let reminded = requests
            .iter()
            .map(|sent| sent.to_string().contains("you still hold the task ~bb22"));
        assert_eq!(reminded.collect::<Vec<_>>(), [false, false, true], "{agent}");
    }
}

#[test]
fn a_row_is_claimed_worked_and_accepted_through_mcp() {
    for agent in ["claude", "codex"] {
        let session = Session::new(agent);
        // claude's shell stays in a folder only if it may work there. codex starts each command afresh.
        let enter = "cd ~/.local/state/shadow/seats/*/row-bb22";
        let work = "echo ranked > rank.txt && git add rank.txt && git commit -m Rank";
        let work = if agent == "claude" {
            work.to_owned()
        } else {
            format!("{enter} && {work}")
        };
        let requests = session.converse(&[
            session.tool("throw", &json!({"seat": "mine", "worktree": true, "row": "bb22"})),
            shell(agent, enter),
            shell(agent, &work),
            session.tool("accept", &json!({"seat": "mine", "row": "bb22", "merge": true})),
            say("Done."),
        ]);
        let repo = &session.lab.repo;
        let last = requests.last().unwrap().to_string();
        assert!(
            repo.read("PLAN.md").contains("[completed] queries rank"),
            "{agent}: {last}"
        );
        assert_eq!(repo.git(&["show", "main:rank.txt"]), "ranked");
        assert!(
            !repo.git(&["reflog"]).contains("commit: Rank"),
            "{agent} worked in the user's checkout"
        );
        assert!(!last.contains("you still hold"), "{agent}");
    }
}
