//! A sealed computer with our own copies of the agent programs. They run by absolute path, with a
//! dummy key, in a network namespace that holds nothing but the scripted model.

use std::ffi::OsStr;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Dir, PLAN, PROGRAM, Run, tools};

pub const ENGINES: [&str; 3] = ["claude", "codex", "pi"];
pub const MODEL: &str = "http://127.0.0.1:8099";

/// The value of a variable that is to be left out.
const UNSET: &str = "(unset)";

pub struct Lab {
    pub repo: Dir,
    /// codex's sandbox lets commands write to the temporary folder, so HOME must not be in it.
    pub home: Dir,
    _home: tempfile::TempDir,
}

impl Lab {
    pub fn new() -> Self {
        let (installed, mut repo) = (tools().join("agents"), Dir::repo(PLAN));
        assert!(installed.join("installed").exists(), "run .ci/install-agents first");
        symlink(installed.join("node/bin/node"), repo.root().path.join("bin/node")).unwrap();
        for engine in ENGINES {
            repo = repo.with(
                &format!("SHADOW_{}_BIN", engine.to_uppercase()),
                installed.join("node_modules/.bin").join(engine),
            );
        }
        let folder = tempfile::tempdir_in("/var/tmp").unwrap();
        let repo = repo
            .with("HOME", folder.path())
            .with("SHADOW_WRITABLE", "")
            .with("ANTHROPIC_BASE_URL", MODEL)
            .with("ANTHROPIC_API_KEY", "dummy-anthropic")
            .with("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
            .with("OPENAI_BASE_URL", format!("{MODEL}/v1"))
            .with("CODEX_API_KEY", "dummy-codex");
        let home = repo.at(folder.path());
        home.write(".gitconfig", repo.root().read("home/.gitconfig"));
        let mock = json!({"baseUrl": format!("{MODEL}/v1"), "api": "openai-completions", "apiKey": "dummy", "models": [{"id": "m"}]});
        home.write(
            ".pi/agent/models.json",
            json!({"providers": {"mock": mock}}).to_string(),
        );
        home.write(
            ".pi/agent/settings.json",
            r#"{"defaultProvider": "mock", "defaultModel": "m"}"#,
        );
        Self {
            repo,
            home,
            _home: folder,
        }
    }

    /// Our own copy of an agent program.
    pub fn program(name: &str) -> PathBuf {
        let folder = if ENGINES.contains(&name) {
            "agents"
        } else {
            "agents/configured"
        };
        tools().join(folder).join("node_modules/.bin").join(name)
    }

    /// Sets a variable for all that runs from now on.
    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.repo = self.repo.with(name, value.as_ref());
    }

    /// Leaves these variables out of all that [`Lab::run`] starts from now on.
    pub fn unset(&mut self, names: &[&str]) {
        for name in names {
            self.set(name, UNSET);
        }
    }

    /// Runs our program while the model follows `steps`. Also gives the requests that the model got.
    pub fn shadow(&self, line: &str, stdin: &str, steps: &[Value]) -> (Run, Vec<Value>) {
        self.run(PROGRAM, line, stdin, steps)
    }

    pub fn run(&self, program: &str, line: &str, stdin: &str, steps: &[Value]) -> (Run, Vec<Value>) {
        let root = self.repo.root();
        let mut command = self.repo.command("unshare");
        let unset = command.get_envs().filter(|(_, value)| *value == Some(UNSET.as_ref()));
        for name in unset.map(|(name, _)| name.to_owned()).collect::<Vec<_>>() {
            command.env_remove(name);
        }
        command.args((!rustix::process::geteuid().is_root()).then_some("--map-root-user"));
        command.args([
            "--net",
            "python3",
            concat!(env!("CARGO_MANIFEST_DIR"), "/tests/outside/agents/model.py"),
        ]);
        command.args([
            root.write("steps.json", json!(steps).to_string()),
            root.write("requests.jsonl", ""),
        ]);
        let run = Run::fed(command.arg(program).args(shell_words::split(line).unwrap()), stdin);
        (
            run,
            root.read("requests.jsonl")
                .lines()
                .map(|request| serde_json::from_str(request).unwrap())
                .collect(),
        )
    }
}

pub fn say(text: &str) -> Value {
    json!({ "text": text })
}

/// The step in which the model runs a shell command.
pub fn shell(engine: &str, command: &str) -> Value {
    match engine {
        "claude" => json!({"tool": "Bash", "input": {"command": command}}),
        "codex" => {
            json!({"tool": "exec", "input": format!("text(await tools.exec_command({}))", json!({"cmd": command}))})
        }
        _ => json!({"tool": "bash", "input": {"command": command}}),
    }
}

/// The step in which the model gives a structured answer.
pub fn structured(engine: &str, answer: &Value) -> Value {
    match engine {
        "claude" => json!({"tool": "StructuredOutput", "input": answer}),
        _ => say(&answer.to_string()),
    }
}

/// The step in which the model ends its work, blocked if it has a question.
pub fn ending(engine: &str, summary: &str, question: Option<&str>) -> Value {
    let status = if question.is_some() { "blocked" } else { "done" };
    structured(
        engine,
        &json!({"status": status, "summary": summary, "question": question, "follow_ups": []}),
    )
}

/// The step in which the provider says that a usage limit lasts until this second since 1970.
pub fn usage_limit(engine: &str, resets: u64) -> Value {
    match engine {
        "claude" => json!({
            "status": 429,
            "body": {"type": "error", "error": {"type": "rate_limit_error", "message": "limit reached"}},
            "headers": {
                "anthropic-ratelimit-unified-status": "rejected",
                "anthropic-ratelimit-unified-reset": resets,
                "anthropic-ratelimit-unified-representative-claim": "five_hour",
            },
        }),
        _ => json!({
            "status": 429,
            "body": {"error": {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": resets}},
        }),
    }
}

/// All that the model was sent, as one text, without the key that each request was made with.
pub fn all_of(requests: &[Value]) -> String {
    assert!(!requests.is_empty(), "the model got no request");
    let mut bodies = requests.to_vec();
    for body in bodies.iter_mut().filter_map(Value::as_object_mut) {
        body.remove("_key");
    }
    json!(bodies).to_string()
}

/// The tools that a request offers, sorted. codex nests most of its own in the description of `exec`.
pub fn offered(request: &Value) -> Vec<String> {
    fn collect(tools: &Value, names: &mut Vec<String>) {
        for tool in tools.as_array().into_iter().flatten() {
            if tool["tools"].is_array() {
                collect(&tool["tools"], names);
                continue;
            }
            let name = [&tool["name"], &tool["function"]["name"], &tool["type"]]
                .into_iter()
                .find_map(Value::as_str)
                .unwrap();
            names.push(name.to_owned());
            let nested = tool["description"]
                .as_str()
                .filter(|_| name == "exec")
                .into_iter()
                .flat_map(str::lines);
            names.extend(nested.filter_map(|line| Some(line.strip_prefix("### `")?.split('`').next()?.to_owned())));
        }
    }
    let mut names = Vec::new();
    collect(&request["tools"], &mut names);
    request["input"]
        .as_array()
        .into_iter()
        .flatten()
        .for_each(|item| collect(&item["tools"], &mut names));
    names.sort();
    names
}
