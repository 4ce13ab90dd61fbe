//! What `run` says as it goes.

use serde::Serialize;

use crate::base::id::RowId;
use crate::base::time::Stamp;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RunEvent {
    /// `job` counts from 0.
    Job { job: usize, row: RowId, step: JobStep },
    /// What all calls so far have used.
    Spent {
        calls: usize,
        tokens: u64,
        cost_usd: Option<f64>,
    },
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum JobStep {
    Began {
        text: String,
        is_resumed: bool,
    },
    Working {
        engine: String,
        /// Why the row goes back to an engine, if this is not the first call.
        reason: Option<String>,
    },
    Using(String),
    /// For a fault to pass, or a usage limit to reset.
    Paused {
        until: Stamp,
        why: String,
    },
    Reviewing,
    Examining,
    /// For its turn to land.
    Waiting,
    Proving,
    Landed,
    /// The work is proven, and waits in a pull request.
    Requested,
    /// With the engine's question.
    Asked(String),
    /// With the reason.
    NotLanded(String),
}
