//! Answers MCP's requests. Each tool call runs on a thread of its own, with its own cancel token.

use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ErrorData, Implementation, JsonObject,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler};
use serde_json::{Value, json};

use super::commentary::{Commentary, word};
use super::error::Error;
use super::tools::{Call, TOOLS, Tool};
use crate::base::context::{Context, Locator};
use crate::base::error::Result;
use crate::base::text;
use crate::git::Repo;
use crate::workspace::seats::Conversation;

/// How often a call that goes on says so. Some clients give up on one that is silent.
const PROGRESS_EVERY: Duration = Duration::from_secs(1);

/// Codex shows a model the first 512 characters before any tool.
const INSTRUCTIONS: &str = "\
Tasks are rows in PLAN.md, each with a proof: a command that must pass. Pick a seat (your name) and keep it. \
Call `throw` to claim a row and get its packet (your instructions). Do the work, commit it, and call `accept`, \
which runs the proof and is the only way to complete a row. Then `throw` again. If you cannot finish, call `return` \
with a note. After losing your context, call `amp` or `status`. Never tick a row by hand or weaken its tests. \
Proofs run in a sandbox of their own. Only a person signs a gate or allows a doubt.";

pub struct Server {
    context: Context,
}

impl Server {
    pub fn new(context: Context) -> Self {
        Self { context }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("git-shadow", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            TOOLS.iter().map(Tool::describe).collect(),
        ))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = TOOLS.iter().find(|tool| tool.name == params.name) else {
            let name = text::bounded(&params.name, 60);
            return Err(ErrorData::invalid_params(format!("there is no tool {name:?}"), None));
        };
        let commentary = Commentary::default();
        let cancel = self.context.cancel_token().child();
        let call = Call {
            context: self.context.with_cancel(cancel.clone()).with_sink(commentary.clone()),
            // Codex names its conversation with each call. Claude Code does so in our environment.
            conversation: request
                .meta
                .get("threadId")
                .and_then(Value::as_str)
                .map(Conversation::with_id),
        };
        let arguments = params.arguments.unwrap_or_default();
        let mut work = tokio::task::spawn_blocking(move || run(tool, call, arguments));

        let mut beats = 0.0;
        let ended = loop {
            tokio::select! {
                ended = &mut work => break ended,
                () = request.ct.cancelled(), if !cancel.is_cancelled() => cancel.cancel(),
                () = tokio::time::sleep(PROGRESS_EVERY), if !cancel.is_cancelled() => {
                    beats += 1.0;
                    report_progress(&request, beats, commentary.step()).await;
                }
            }
        };
        let outcome = ended.map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        Ok(result(outcome, &commentary).into())
    }
}

async fn report_progress(request: &RequestContext<RoleServer>, beats: f64, step: String) {
    if let Some(token) = request.meta.get_progress_token() {
        // If the client has gone, stdin ends too, and that ends the call.
        let _ = request
            .peer
            .notify_progress(ProgressNotificationParam::new(token, beats).with_message(step))
            .await;
    }
}

fn run(tool: &Tool, mut call: Call, mut arguments: JsonObject) -> Result<Value> {
    match arguments.remove("folder") {
        None | Some(Value::Null) => {}
        Some(Value::String(folder)) => call.context = in_folder(&call.context, &folder)?,
        Some(_) => {
            return Err(Error::Arguments {
                why: "`folder` is a path".to_owned(),
            }
            .into());
        }
    }
    tool.call(&call, arguments)
}

/// The context for another folder of this clone, in any of its worktrees.
fn in_folder(context: &Context, folder: &str) -> Result<Context> {
    let own = Repo::here(context)?;
    let path = context.absolute(folder);
    if !Repo::at(context, &path).is_ok_and(|other| other.common_dir() == own.common_dir()) {
        return Err(Error::OtherRepository {
            folder: text::bounded(folder, 200),
        }
        .into());
    }
    Ok(context.with_locator(Locator {
        repo: Some(path),
        ..context.locator.clone()
    }))
}

/// The object that `--json` prints, as structured content and as text, and then what the operation said.
fn result(outcome: Result<Value>, commentary: &Commentary) -> CallToolResult {
    let mut result = match outcome {
        Ok(report) => CallToolResult::structured(report),
        Err(failure) => {
            let error = json!({ "code": failure.code, "message": failure.message, "hint": word(&failure.hint) });
            let mut result = CallToolResult::structured_error(json!({ "schema": 1, "error": error }));
            result.content.extend(commentary.output().map(ContentBlock::text));
            result
        }
    };
    result.content.extend(commentary.remarks().map(ContentBlock::text));
    result
}
