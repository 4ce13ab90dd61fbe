//! One conversation with an interactive coding agent.

use serde::{Deserialize, Serialize};

use crate::base::context::Context;
use crate::base::id::Seat;

/// An interactive agent program that `init --agents` can set up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Agent {
    Claude,
    Codex,
    Cursor,
}

impl Agent {
    pub const ALL: [Self; 3] = [Self::Claude, Self::Codex, Self::Cursor];

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
        }
    }

    /// The variable in which the program gives its commands the conversation's id.
    fn variable(self) -> &'static str {
        match self {
            Self::Claude => "CLAUDE_CODE_SESSION_ID",
            Self::Codex => "CODEX_THREAD_ID",
            Self::Cursor => "CURSOR_CONVERSATION_ID",
        }
    }
}

/// A hash of the id that the agent program gave the conversation, so it is safe in a file name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conversation(String);

impl Conversation {
    pub fn with_id(id: &str) -> Self {
        Self(format!("{:.32}", blake3::hash(id.trim().as_bytes()).to_hex()))
    }

    /// The conversation that started this command, according to the environment.
    ///
    /// An agent that another agent started sees both ids. Then only a seat that is named after one tells them apart.
    pub fn of(context: &Context, seat: &Seat) -> Option<Self> {
        let ids = Agent::ALL.iter().filter_map(|agent| context.var(agent.variable()));
        let mut found: Vec<_> = ids.map(|id| Self::with_id(&id)).collect();
        found.dedup();
        if found.len() > 1 {
            found.retain(|conversation| conversation.gave_its_name_to(seat));
        }
        found.pop()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// A seat name that no other conversation gets, such as `claude-c3f2a1b`.
    pub fn seat_name(&self, agent: Agent) -> String {
        format!("{}{}", agent.name(), self.suffix())
    }

    /// Whether `seat` is this conversation's [`Conversation::seat_name`].
    pub fn gave_its_name_to(&self, seat: &Seat) -> bool {
        seat.as_str().ends_with(&self.suffix())
    }

    /// It starts with a letter, because `run` takes every `NAME-DIGITS` for one of its own seats.
    fn suffix(&self) -> String {
        format!("-c{:.6}", self.0)
    }
}
