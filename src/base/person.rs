//! Keeps a person's acts, such as signing a gate or allowing a doubt, from agents.
//!
//! This stops a careless or misled agent. One that clears its own variables is stopped only by its sandbox.

use snafu::Snafu;

use super::context::Context;
use super::error::{Advice, Advise, Code};

/// What agent programs give the commands that they run. A run gives `SHADOW_ROW` to its engines and proofs.
const AGENT_VARIABLES: [&str; 9] = [
    "SHADOW_ROW",
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_THREAD_ID",
    "CODEX_SANDBOX",
    "CURSOR_CONVERSATION_ID",
    "CURSOR_AGENT",
    "GEMINI_CLI",
    "OPENCODE",
    "AI_AGENT",
];

#[derive(Debug, Snafu)]
#[snafu(display("only a person may {act}, and this comes from an agent"))]
pub struct NotAPerson {
    act: &'static str,
}

impl Advise for NotAPerson {
    /// It names no variable, since an agent would unset that.
    fn advice(&self) -> Advice {
        Code::NeedsPerson.advise("leave it to a person, who runs the command in a terminal of their own")
    }
}

/// Refuses a call through MCP, and a command inside an agent's conversation, an engine or a proof.
/// `act` ends the sentence "only a person may".
pub fn require(context: &Context, act: &'static str) -> Result<(), NotAPerson> {
    let has = |name: &str| context.var_os(name).is_some();
    // Claude Code's editor extensions also set this one, in the terminals where a person types.
    let is_claude = has("CLAUDECODE") && !context.can_prompt();
    if context.serves_agent() || is_claude || AGENT_VARIABLES.into_iter().any(has) {
        return Err(NotAPerson { act });
    }
    Ok(())
}
