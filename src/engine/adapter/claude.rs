//! Anthropic's `claude`.

use std::ffi::OsString;

use serde_json::{Value, json};

use super::{Adapter, Facts, LEARNING_PROMPT, Launch, Site, arguments, items, prose, text, tokens};
use crate::base::time::Stamp;
use crate::engine::fault::Fault;
use crate::engine::reading::Reading;
use crate::engine::{Engine, ErrorKind, Purpose, Request, Tokens};

const READ_TOOLS: &[&str] = &["Read", "Grep", "Glob", "Agent"];
const WRITE_TOOLS: &[&str] = &["Read", "Edit", "Write", "Glob", "Grep", "Bash"];
const WEB_TOOLS: &[&str] = &["WebFetch", "WebSearch"];
/// Where a cloud machine hands out its credentials.
const METADATA_HOSTS: &[&str] = &[
    "169.254.169.254",
    "169.254.170.2",
    "100.100.100.200",
    "metadata.google.internal",
];
/// claude retries a refused login for three minutes. The first retries may follow a refreshed token.
const HOPELESS_ATTEMPT: u64 = 3;

/// claude's shell reads it before each command.
const SHELL_FILE: &str = "variables.sh";
/// Where claude gets its key from, which its commands have no use for.
const KEYS: &str = "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN";

pub struct Claude;

impl Adapter for Claude {
    fn facts(&self) -> &'static Facts {
        &Facts {
            login_query: &["auth", "status"],
            vars: "ANTHROPIC_* CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_USE_BEDROCK CLAUDE_CODE_USE_VERTEX
                CLAUDE_CODE_USE_FOUNDRY CLAUDE_CODE_USE_MANTLE CLAUDE_CODE_USE_ANTHROPIC_* CLAUDE_CODE_USE_GATEWAY*
                CLAUDE_CODE_SKIP_*_AUTH CLAUDE_CODE_MAX_RETRIES CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC
                CLAUDE_CODE_CLIENT_* CLAUDE_SECURESTORAGE_CONFIG_DIR DISABLE_TELEMETRY DISABLE_ERROR_REPORTING",
            home_var: "CLAUDE_CONFIG_DIR",
            home_folder: ".claude",
            unwanted_in_home: &[],
            login_file: Some(".credentials.json"),
            settings_files: &[],
        }
    }

    fn wants_own_home(&self, purpose: Purpose) -> bool {
        purpose == Purpose::Evaluation
    }

    fn launch(&self, request: &Request, site: &Site<'_>) -> Launch {
        // With attachments on, `@/some/file` in a prompt uploads that file, tools or no tools.
        let vars = vec![
            ("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1".into()),
            ("DISABLE_AUTOUPDATER", "1".into()),
        ];
        let mut launch = Launch {
            vars,
            ..Launch::default()
        };
        if cfg!(target_os = "macos") && self.wants_own_home(request.purpose) {
            launch.vars.push(keychain_var(site));
        }
        if request.purpose == Purpose::Work {
            launch.vars.push(("CLAUDE_ENV_FILE", site.home.join(SHELL_FILE).into()));
            launch.files.push((SHELL_FILE, shell_variables(site)));
        }
        launch
            .words("-p --output-format stream-json --verbose --safe-mode")
            .option("--setting-sources", "");
        launch.words("--strict-mcp-config --no-session-persistence --disable-slash-commands");

        // `--tools` says what exists, `--allowedTools` what needs no permission. Write must never be
        // in the second list: it would then write outside the folder, sandbox or not.
        let (mode, tools, allowed): (_, _, &[&str]) = match request.purpose {
            Purpose::Learning => {
                launch.option("--system-prompt", LEARNING_PROMPT);
                ("dontAsk", &[][..], &[])
            }
            Purpose::Review => {
                launch.words("--restricted");
                ("dontAsk", READ_TOOLS, READ_TOOLS)
            }
            // A sandbox confines the shell. Without the permission, claude refuses loops and variables even there.
            Purpose::Evaluation | Purpose::Work => ("acceptEdits", WRITE_TOOLS, &["Bash"]),
        };
        let web = if request.network { WEB_TOOLS } else { &[] };
        launch
            .option("--permission-mode", mode)
            .option("--tools", [tools, web].concat().join(","));
        if !allowed.is_empty() || request.network {
            launch.option("--allowedTools", [allowed, web].concat().join(","));
        }
        if request.network {
            let denied: Vec<_> = METADATA_HOSTS
                .iter()
                .map(|host| format!("WebFetch(domain:{host})"))
                .collect();
            launch.option("--disallowedTools", denied.join(","));
        }
        launch.option("--settings", settings(request, site).to_string());

        if let Some(model) = request.model_for(Engine::Claude) {
            launch.option("--model", model);
        }
        if request.fast {
            launch.words("--effort low");
        }
        if let Some(schema) = &request.schema {
            launch.option("--json-schema", schema.text());
        }
        if let Some(dollars) = request.max_usd {
            launch.option("--max-budget-usd", dollars.to_string());
        }
        launch
    }

    fn name_login(&self, output: &str) -> &'static str {
        if output.contains(r#""claude.ai""#) {
            "your Claude subscription"
        } else {
            "its own login"
        }
    }

    fn events(&self) -> &'static [&'static str] {
        &["system", "assistant", "rate_limit_event", "result"]
    }

    fn result_events(&self) -> &'static [&'static str] {
        &["user"]
    }

    fn read(&self, kind: &str, event: &Value, reading: &mut Reading) {
        match (kind, text(&event["subtype"])) {
            ("result", _) => read_result(event, reading),
            ("assistant", _) if event["parent_tool_use_id"].is_null() => {
                let content = &event["message"]["content"];
                reading.verdict = None;
                if let Some(said) = prose(content) {
                    reading.say(&said);
                }
                for tool in items(content).filter(|block| block["type"] == "tool_use") {
                    reading.use_tool(text(&tool["name"]), || arguments(&tool["input"]));
                }
            }
            ("user", _) if event["parent_tool_use_id"].is_null() => {
                for result in items(&event["message"]["content"]).filter(|block| block["type"] == "tool_result") {
                    let content = &result["content"];
                    reading.note_result(prose(content).as_deref().unwrap_or(text(content)));
                }
            }
            ("rate_limit_event", _) => {
                let limit = &event["rate_limit_info"];
                let resets = limit["resetsAt"].as_i64().filter(|_| limit["status"] == "rejected");
                reading.limit_resets = resets.map(Stamp::from_unix);
            }
            // A finished background task starts another turn.
            ("system", "init") => reading.verdict = None,
            ("system", "background_tasks_changed") => reading.is_busy = items(&event["tasks"]).next().is_some(),
            ("system", "permission_denied") => reading.deny(text(&event["tool_name"])),
            ("system", "api_retry") => {
                let status = event["error_status"].as_u64();
                reading.use_tool(&format!("retrying ({})", text(&event["error"])), String::new);
                if status == Some(401) && event["attempt"].as_u64() >= Some(HOPELESS_ATTEMPT) {
                    reading.verdict = Some(Err(Fault::from_complaint(status, "the provider keeps answering 401")));
                }
            }
            _ => {}
        }
    }
}

/// No settings file is loaded, so what applies of the user's goes in here.
fn settings(request: &Request, site: &Site<'_>) -> Value {
    let mut settings = Value::Object(site.settings.carried.clone());
    settings["includeGitInstructions"] = json!(false);
    if !site.settings.deny_rules.is_empty() {
        settings["permissions"] = json!({ "deny": site.settings.deny_rules });
    }
    // An evaluation goes without: claude's sandbox does not always start inside ours.
    if request.purpose == Purpose::Work {
        let sandbox = &mut settings["sandbox"];
        sandbox["enabled"] = json!(true);
        sandbox["failIfUnavailable"] = json!(true);
        sandbox["allowUnsandboxedCommands"] = json!(false);
        sandbox["autoAllowBashIfSandboxed"] = json!(true);
        if !request.hosts.is_empty() {
            sandbox["network"]["allowedDomains"] = json!(request.hosts);
        }
        // macOS only: elsewhere each command has a loopback of its own.
        sandbox["network"]["allowLocalBinding"] = json!(true);
        let fence = site.fence;
        let lists = [
            ("denyRead", fence.hidden.clone()),
            (
                "allowRead",
                [&fence.readable[..], &fence.read_only, &fence.writable].concat(),
            ),
            ("allowWrite", fence.writable.clone()),
            // From a linked worktree claude would let commands write the repository's git folder.
            ("denyWrite", fence.read_only.clone()),
        ];
        for (name, paths) in lists {
            let list = &mut sandbox["filesystem"][name];
            let ours = paths.iter().map(|path| json!(path.to_string_lossy()));
            *list = items(list).cloned().chain(ours).collect();
        }
    }
    settings
}

/// A script that gives a command the variables of a proof, whatever the user's profile has set.
fn shell_variables(site: &Site<'_>) -> String {
    let mut script = format!("unset {KEYS}\n");
    for (name, value) in &site.fence.variables {
        let name = name.to_string_lossy();
        script += &match value {
            Some(value) => shell_words::join(["export", &format!("{name}={}", value.display())]),
            None => shell_words::join(["unset", &name]),
        };
        script.push('\n');
    }
    script
}

/// claude names its keychain entry after its settings folder, unless this variable names another.
/// An empty value stands for the default folder.
fn keychain_var(site: &Site<'_>) -> (&'static str, OsString) {
    let name = "CLAUDE_SECURESTORAGE_CONFIG_DIR";
    let folder = site.context.raw_var(name).or(site.context.var_os("CLAUDE_CONFIG_DIR"));
    (name, folder.unwrap_or_default())
}

/// Each result's cost and `modelUsage` are cumulative, so the last one stands.
fn read_result(event: &Value, reading: &mut Reading) {
    let mut used = Tokens::default();
    for usage in event["modelUsage"]
        .as_object()
        .into_iter()
        .flat_map(|models| models.values())
    {
        used.add(tokens(
            usage,
            &["inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"],
            "outputTokens",
        ));
    }
    if used == Tokens::default() {
        let inputs = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
        used = tokens(&event["usage"], &inputs, "output_tokens");
    }
    reading.answer.tokens = used;
    reading.answer.cost_usd = event["total_cost_usd"].as_f64();
    reading.answer.structured = event.get("structured_output").filter(|value| !value.is_null()).cloned();
    items(&event["permission_denials"]).for_each(|denial| reading.deny(text(&denial["tool_name"])));

    let complaint = || {
        items(&event["errors"])
            .chain([&event["result"]])
            .map(text)
            .collect::<Vec<_>>()
            .join(" ")
    };
    // A failed request still has the subtype `success`.
    reading.verdict = Some(match (event["is_error"].as_bool(), text(&event["subtype"])) {
        (_, "error_max_budget_usd") => Err(Fault::new(ErrorKind::OverBudget, complaint())),
        (_, "error_max_structured_output_retries") => Err(Fault::new(ErrorKind::Schema, complaint())),
        (Some(false), _) if event["num_turns"] == 0 => Err(Fault::new(ErrorKind::Failed, "it never asked the model")),
        (Some(false), _) => {
            reading.say(text(&event["result"]));
            if event["stop_reason"] == "max_tokens" {
                Err(Fault::new(ErrorKind::Truncated, String::new()))
            } else {
                Ok(())
            }
        }
        _ => Err(Fault {
            resets: reading.limit_resets,
            ..Fault::from_complaint(event["api_error_status"].as_u64(), &complaint())
        }),
    });
}
