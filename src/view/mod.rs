//! Pictures of the board: a graph and a page. Both are pure, and whatever a plan, a seat or a branch says stays text.

pub mod graph;
pub mod page;

use serde::Serialize;

use crate::id::{EntityId, PlanPath, Priority, RowId, Seat};
use crate::time::Stamp;

/// Where a row stands, by the plan and the board together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub enum Standing {
    Held,
    Ready,
    Waiting,
    Gated,
    Blocked,
    /// Completed on the board, and still open in this plan.
    Proven,
    Completed,
    Unknown,
}

impl From<Standing> for &'static str {
    fn from(standing: Standing) -> Self {
        match standing {
            Standing::Held => "held",
            Standing::Ready => "ready",
            Standing::Waiting => "waiting",
            Standing::Gated => "gated",
            Standing::Blocked => "blocked",
            Standing::Proven => "proven",
            Standing::Completed => "completed",
            Standing::Unknown => "unknown",
        }
    }
}

/// One plan and its board. The page's script declares the same types.
#[derive(Debug, PartialEq, Serialize)]
pub struct Entity {
    pub id: EntityId,
    pub project: String,
    pub plan: PlanPath,
    /// The plan, branch, commit and remote, in words.
    pub place: String,
    /// What a command needs in order to find this plan, each flag after a space.
    pub flags: String,
    pub priority: Priority,
    pub clean: bool,
    pub health: String,
    pub findings: Vec<Finding>,
    pub milestones: Vec<String>,
    pub rows: Vec<Row>,
    pub orphans: Vec<Claim>,
    /// Newest first.
    pub history: Vec<Happening>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Row {
    pub id: RowId,
    pub text: String,
    pub standing: Standing,
    pub line: usize,
    /// Its place in [`Entity::milestones`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub milestone: Option<usize>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dod: bool,
    pub proof: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<RowId>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claim: Option<Claim>,
    /// Why it stands so, when that is not plain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Claim {
    pub row: RowId,
    pub seat: Seat,
    pub since: Stamp,
    pub expires: Stamp,
    pub confirmed: bool,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Finding {
    pub line: usize,
    pub code: &'static str,
    pub message: String,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Happening {
    pub time: Stamp,
    pub seat: Seat,
    pub what: &'static str,
    pub row: RowId,
    pub note: Option<String>,
}
