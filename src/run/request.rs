//! What the user asks of a run.

use std::time::Duration;

use crate::base::id::{RowId, Seat};
use crate::base::time::{Span, Stamp};
use crate::engine::EngineChoice;
use crate::engine::calls::Choices;
use crate::plan::Doubt;

#[derive(Debug)]
pub struct Request {
    pub name: Seat,
    /// With none, and no milestone, every row is wanted.
    pub rows: Vec<RowId>,
    pub milestone: Option<String>,
    /// With any, no engine is called: the work that the rows have is proven as it is.
    pub allow: Vec<Doubt>,
    /// In the order in which a row goes to them. With none, the first that is ready is used.
    pub engines: Vec<EngineChoice>,
    /// What every call gets. Its engine is not read.
    pub choices: Choices,
    pub stall: Duration,
    pub jobs: usize,
    pub max_tasks: Option<usize>,
    pub review: bool,
    /// Whether a usage limit is waited out.
    pub wait: bool,
    /// No row starts after this.
    pub deadline: Option<Stamp>,
    /// `None` leaves it to the settings, as it does for `provers`.
    pub lease: Option<Span>,
    pub provers: Option<usize>,
    pub sync: bool,
    pub pr: bool,
}

impl Request {
    pub fn calls_engines(&self) -> bool {
        self.allow.is_empty()
    }

    pub fn is_past_deadline(&self, time: Stamp) -> bool {
        self.deadline.is_some_and(|deadline| time >= deadline)
    }
}
