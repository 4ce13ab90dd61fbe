//! What an operation says while it works. Its result is a report, not an event.

mod proof;
mod run;

use serde::Serialize;

use crate::base::hint::Hint;
pub use proof::*;
pub use run::*;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event {
    /// Something worth knowing.
    Note(Hint),
    /// Something wrong that does not stop the operation.
    Warning(Hint),
    /// A child, a push or a lock wait. Only sent under `SHADOW_LOG=debug`.
    Debug(String),
    /// A child process's own output, as it arrives.
    Output(Vec<u8>),
    Proof(ProofEvent),
    Run(RunEvent),
}

/// Receives events, on any thread. Each front end has its own.
pub trait Sink: Send + Sync {
    fn receive(&self, event: &Event);
}

/// Drops every event.
pub struct Discard;

impl Sink for Discard {
    fn receive(&self, _: &Event) {}
}

impl From<ProofEvent> for Event {
    fn from(event: ProofEvent) -> Self {
        Self::Proof(event)
    }
}

impl From<RunEvent> for Event {
    fn from(event: RunEvent) -> Self {
        Self::Run(event)
    }
}
