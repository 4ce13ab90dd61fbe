//! Cursor's `cursor-agent`. Written from its documentation, and never run against the real program.

use serde_json::{Value, json};

use super::{Adapter, Facts, Launch, Site, arguments, prose, text, tokens};
use crate::engine::fault::Fault;
use crate::engine::reading::Reading;
use crate::engine::{Engine, Purpose, Request};

pub struct Cursor;

impl Adapter for Cursor {
    fn facts(&self) -> &'static Facts {
        &Facts {
            login_query: &["status"],
            vars: "CURSOR_API_KEY",
            home_var: "CURSOR_CONFIG_DIR",
            home_folder: ".cursor",
            unwanted_in_home: &[],
            login_file: None,
            settings_files: &[],
        }
    }

    /// Its permissions can only be given in a file there.
    fn wants_own_home(&self, _: Purpose) -> bool {
        true
    }

    fn launch(&self, request: &Request, site: &Site<'_>) -> Launch {
        let mut launch = Launch::default();
        launch
            .words("--print --output-format stream-json --sandbox enabled --trust")
            .option("--workspace", site.dir);
        // Work gets no `--force`, which would let commands leave the sandbox. The list below allows its edits.
        if !request.purpose.writes() {
            launch.words("--mode ask");
        }
        let (mut allow, mut deny) = match request.purpose {
            Purpose::Learning => (vec![], vec!["Shell(*)", "Read(*)", "Write(*)"]),
            Purpose::Review => (vec!["Read(**)"], vec!["Shell(*)", "Write(*)"]),
            Purpose::Evaluation | Purpose::Work => (vec!["Read(**)", "Write(**)"], vec![]),
        };
        if request.network { &mut allow } else { &mut deny }.push("WebFetch(*)");
        deny.push("Mcp(*:*)");
        deny.extend(site.settings.deny_rules.iter().map(String::as_str));
        let config = json!({ "version": 1, "permissions": { "allow": allow, "deny": deny } });
        launch.files.push(("cli-config.json", config.to_string()));
        if let Some(model) = request.model_for(Engine::Cursor) {
            launch.option("--model", model);
        }
        launch
    }

    fn is_logged_in(&self, output: &str) -> bool {
        let output = output.to_lowercase();
        !output.contains("not logged in") && !output.contains("not authenticated")
    }

    fn events(&self) -> &'static [&'static str] {
        &["assistant", "tool_call", "result"]
    }

    fn read(&self, kind: &str, event: &Value, reading: &mut Reading) {
        match kind {
            "assistant" => prose(&event["message"]["content"])
                .iter()
                .for_each(|said| reading.say(said)),
            "tool_call" => {
                let calls = event["tool_call"].as_object().into_iter().flatten();
                for (tool, call) in calls.filter_map(|(key, call)| Some((key.strip_suffix("ToolCall")?, call))) {
                    if event["subtype"] != "completed" {
                        reading.use_tool(tool, || arguments(&call["args"]));
                    }
                    if call["result"].get("rejected").is_some() {
                        reading.deny(tool);
                    }
                }
            }
            _ if event["is_error"] == false => {
                reading.say(text(&event["result"]));
                reading.answer.tokens = tokens(&event["usage"], &["inputTokens", "cacheReadTokens"], "outputTokens");
                reading.verdict = Some(Ok(()));
            }
            _ => reading.verdict = Some(Err(Fault::from_complaint(None, text(&event["result"])))),
        }
    }
}
