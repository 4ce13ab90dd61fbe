//! Agent programs, and the calls that we make to them. [`crate::host`] is the part that the library exports.

mod adapter;
mod answer;
pub mod calls;
mod choice;
mod configured;
mod environment;
mod error;
mod fault;
mod home;
mod learning;
mod ledger;
mod monitor;
mod probe;
mod purpose;
mod reading;
mod redact;
mod registry;
mod request;
mod runner;
mod sandbox;
mod schema;
mod scratch;
mod settings;
mod stream;
mod transcript;
mod worker;

pub use answer::{Answer, Tokens};
pub use error::{Error, ErrorKind};
pub use learning::{Learning, Limits};
pub use probe::Probe;
pub use purpose::Purpose;
pub use redact::redact;
pub use registry::{Capabilities, Engine, StructuredOutput};
pub use request::Request;
pub use runner::Runner;
pub use schema::Schema;
pub use stream::parse;

pub(crate) use choice::EngineChoice;
pub(crate) use error::Recovery;
#[cfg(fuzzing)]
pub(crate) use fault::Fault;
pub(crate) use ledger::{Ledger, Metering, Share, Usage};
pub(crate) use monitor::Progress;
pub(crate) use redact::{sanitize, sanitized_line};
pub(crate) use sandbox::{Backend, Confinement, Network, Sandbox, clear_placeholders};
pub(crate) use scratch::Scratch;
pub(crate) use worker::Worker;
