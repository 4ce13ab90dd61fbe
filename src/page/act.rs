//! What a person can decide on a served page, and how each such decision is going.

use serde::{Deserialize, Serialize};

use super::Next;
use crate::base::hint::Command;
use crate::base::id::{EntityId, RowId};
use crate::base::time::Stamp;

/// Each is one of our commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Approve,
    /// Allows the doubts of work that has landed.
    Keep,
    Answer,
    Redo,
    Reject,
    Stop,
}

impl Decision {
    /// The decision that stands for an offered command, if any does.
    pub fn of(command: &Command) -> Option<Self> {
        Some(match command.verb {
            "approve" => Self::Approve,
            "edit" => Self::Keep,
            "unblock" => Self::Answer,
            "redo" => Self::Redo,
            "reject" => Self::Reject,
            _ => return None,
        })
    }
}

/// A decision that the watcher has been sent.
#[derive(Clone, Debug, Serialize)]
pub struct Act {
    /// The page's own name for it.
    pub key: String,
    pub entity: EntityId,
    /// `None` for the whole run.
    pub row: Option<RowId>,
    pub decision: Decision,
    pub state: ActState,
    /// When it began, or else ended.
    pub changed: Stamp,
    /// Its last word of progress, its result, or why it failed.
    pub said: String,
    pub next: Option<Next>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ActState {
    Running,
    Done,
    Failed,
}
