//! The `pi` coding agent. It has no sandbox, and it exits 0 after every failed request.

use serde_json::Value;

use super::{Adapter, Facts, LEARNING_PROMPT, Launch, Site, arguments, prose, text, tokens};
use crate::engine::fault::Fault;
use crate::engine::reading::Reading;
use crate::engine::{Engine, ErrorKind, Purpose, Request};

/// What `docs/providers.md` of pi 1.10.0 lists, and where pi finds its own files.
const PROVIDER_VARS: &str = "AI_GATEWAY_API_KEY ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_FEDERATION_RULE_ID
    ANTHROPIC_IDENTITY_TOKEN_FILE ANTHROPIC_OAUTH_TOKEN ANTHROPIC_ORGANIZATION_ID
    ANTHROPIC_SERVICE_ACCOUNT_ID ANTHROPIC_WORKSPACE_ID ANT_LING_API_KEY AWS_ACCESS_KEY_ID
    AWS_BEARER_TOKEN_BEDROCK AWS_CONTAINER_CREDENTIALS_* AWS_DEFAULT_REGION AWS_PROFILE
    AWS_REGION AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_WEB_IDENTITY_TOKEN_FILE
    AZURE_OPENAI_* BASETEN_API_KEY CEREBRAS_API_KEY CLOUDFLARE_ACCOUNT_ID CLOUDFLARE_API_KEY
    CLOUDFLARE_GATEWAY_ID COPILOT_GITHUB_TOKEN DEEPSEEK_API_KEY FIREWORKS_API_KEY
    GCLOUD_PROJECT GEMINI_API_KEY GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CLOUD_API_KEY
    GOOGLE_CLOUD_LOCATION GOOGLE_CLOUD_PROJECT GROQ_API_KEY HF_TOKEN KIMI_API_KEY
    META_API_KEY MINIMAX_API_KEY MINIMAX_CN_API_KEY MISTRAL_API_KEY MOONSHOT_API_KEY
    NVIDIA_API_KEY OPENAI_API_KEY OPENCODE_API_KEY OPENROUTER_API_KEY
    QWEN_TOKEN_PLAN_*_API_KEY RADIUS_API_KEY TOGETHER_API_KEY TYPESAFE_API_KEY XAI_API_KEY
    XIAOMI_API_KEY XIAOMI_TOKEN_PLAN_*_API_KEY ZAI_API_KEY ZAI_CODING_CN_API_KEY
    PI_PACKAGE_DIR";

pub struct Pi;

impl Adapter for Pi {
    fn facts(&self) -> &'static Facts {
        &Facts {
            login_query: &["--offline", "--no-extensions", "--no-mcp", "--list-models"],
            vars: PROVIDER_VARS,
            home_var: "PI_CODING_AGENT_DIR",
            home_folder: ".pi/agent",
            unwanted_in_home: &[],
            login_file: Some("auth.json"),
            settings_files: &["models.json", "settings.json"],
        }
    }

    fn wants_own_home(&self, purpose: Purpose) -> bool {
        purpose == Purpose::Evaluation
    }

    fn launch(&self, request: &Request, _: &Site<'_>) -> Launch {
        let mut launch = Launch::default();
        launch.words("--print --mode json --offline --no-session --no-context-files --no-skills --no-prompt-templates");
        // The empty addition keeps the user's APPEND_SYSTEM.md out.
        launch
            .words("--no-themes --no-extensions --no-mcp --no-approve")
            .option("--append-system-prompt", "");
        if request.purpose.writes() {
            launch.words("--tools read,bash,edit,write");
        } else {
            launch.words("--no-tools").option("--system-prompt", LEARNING_PROMPT);
        }
        if let Some(model) = request.model_for(Engine::Pi) {
            launch.option("--model", model);
        }
        if request.fast {
            launch.words("--thinking low");
        }
        launch
    }

    fn is_logged_in(&self, output: &str) -> bool {
        !output.trim().is_empty() && !output.contains("No models available")
    }

    fn events(&self) -> &'static [&'static str] {
        &["message_end", "tool_execution_start", "agent_settled"]
    }

    fn result_events(&self) -> &'static [&'static str] {
        &["tool_execution_end"]
    }

    fn read(&self, kind: &str, event: &Value, reading: &mut Reading) {
        let message = &event["message"];
        match kind {
            "tool_execution_start" => reading.use_tool(text(&event["toolName"]), || arguments(&event["args"])),
            "tool_execution_end" => reading.note_result(&prose(&event["result"]["content"]).unwrap_or_default()),
            "agent_settled" => {
                let silent = Err(Fault::new(ErrorKind::Incomplete, "the model gave no last message"));
                reading.verdict = Some(reading.outlook.take().unwrap_or(silent));
            }
            _ if message["role"] == "assistant" => {
                let usage = &message["usage"];
                let answer = &mut reading.answer;
                answer
                    .tokens
                    .add(tokens(usage, &["input", "cacheRead", "cacheWrite"], "output"));
                if let Some(cost) = usage["cost"]["total"].as_f64() {
                    *answer.cost_usd.get_or_insert_default() += cost;
                }
                reading.say(&prose(&message["content"]).unwrap_or_default());
                reading.outlook = match text(&message["stopReason"]) {
                    "stop" => Some(Ok(())),
                    "toolUse" => None,
                    "length" => Some(Err(Fault::new(ErrorKind::Truncated, String::new()))),
                    _ => Some(Err(Fault::from_complaint(None, text(&message["errorMessage"])))),
                };
            }
            _ => {}
        }
    }
}
