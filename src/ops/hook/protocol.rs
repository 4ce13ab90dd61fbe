//! What the agent programs send to a hook, and what they take back.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::workspace::seats::{Agent, Conversation};

/// The moment at which a hook is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Moment {
    /// A conversation starts or resumes. Claude Code and Codex also call it after compaction.
    Start,
    /// The agent is about to end its turn.
    Stop,
    /// Cursor is about to compact the conversation. It takes no text then.
    Compact,
    /// Cursor has used a tool: the first chance to add text after compaction.
    Tool,
}

/// The fields that we use, of every program's input.
#[derive(Debug, Default, Deserialize)]
pub struct Input {
    session_id: Option<String>,
    conversation_id: Option<String>,
    cwd: Option<PathBuf>,
    workspace_roots: Option<Vec<PathBuf>>,
    cursor_version: Option<String>,
    source: Option<String>,
    stop_hook_active: Option<bool>,
    loop_count: Option<u64>,
    status: Option<String>,
}

impl Input {
    pub fn conversation(&self) -> Option<Conversation> {
        let id = self.conversation_id.as_ref().or(self.session_id.as_ref())?;
        (!id.trim().is_empty()).then(|| Conversation::with_id(id))
    }

    pub fn folder(&self) -> Option<&PathBuf> {
        let mut folders = self.cwd.iter().chain(self.workspace_roots.iter().flatten());
        folders.find(|folder| folder.is_dir())
    }

    pub fn is_from_cursor(&self) -> bool {
        self.cursor_version.is_some()
    }

    /// The user has cleared the conversation, which gives it a new id.
    pub fn was_cleared(&self) -> bool {
        self.source.as_deref() == Some("clear")
    }

    /// False if a hook has already turned this stop back, or if the user or an error ended the turn.
    pub fn may_turn_back(&self) -> bool {
        self.stop_hook_active != Some(true)
            && self.loop_count.unwrap_or_default() == 0
            && self.status.as_deref().is_none_or(|status| status == "completed")
    }
}

/// A hook's answer, in the shape that the calling program takes. With nothing to say, nothing is printed.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum Reply {
    /// To Claude Code and Codex, at a start.
    Start {
        /// The text for the model.
        #[serde(rename = "hookSpecificOutput")]
        output: StartOutput,
    },
    /// To Claude Code and Codex, at a stop.
    Stop {
        /// Always `block`.
        decision: &'static str,
        /// The text for the model.
        reason: String,
    },
    /// To Cursor, at a start or after compaction.
    CursorStart {
        /// The text for the model.
        additional_context: String,
    },
    /// To Cursor, at a stop.
    CursorStop {
        /// The text for the model.
        followup_message: String,
    },
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct StartOutput {
    /// Always `SessionStart`.
    hook_event_name: &'static str,
    /// The text for the model.
    additional_context: String,
}

impl Reply {
    pub(super) fn new(agent: Agent, moment: Moment, text: String) -> Self {
        match (agent, moment) {
            (Agent::Cursor, Moment::Stop) => Self::CursorStop { followup_message: text },
            (Agent::Cursor, _) => Self::CursorStart {
                additional_context: text,
            },
            (_, Moment::Stop) => Self::Stop {
                decision: "block",
                reason: text,
            },
            _ => Self::Start {
                output: StartOutput {
                    hook_event_name: "SessionStart",
                    additional_context: text,
                },
            },
        }
    }
}
