//! Runs the installed `claude`, `codex`, `cursor-agent` and `pi` programs without a terminal.
//!
//! A [`Request`] names a [`Purpose`], which fixes what the model may do. A [`Runner`] starts one
//! [`Engine`] for it and reads the engine's stream into an [`Answer`]. An engine that cannot meet
//! the purpose's contract is an [`Error`] before anything starts, never a weaker run. Each engine
//! uses its own login; nothing here stores a credential.
//!
//! ```no_run
//! use git_shadow::host::{Learning, Limits, Purpose, Request, Runner, Schema};
//!
//! let schema = Schema::new(serde_json::json!({
//!     "type": "object",
//!     "properties": { "lesson": { "type": "string" } },
//!     "required": ["lesson"],
//!     "additionalProperties": false,
//! }))?;
//! let request = Request::new(Purpose::Learning, "What does this failure teach? ...").fast().schema(schema);
//!
//! // The first engine that is installed, logged in and able to run with no tools.
//! let runner = Runner::detect(&request)?;
//! // At most 5 calls, 5 minutes and $2, however many threads share it.
//! let learning = Learning::new(runner, Limits::default().calls(5))?;
//! let answer = learning.call(&request)?;
//! println!("{:?} for {:?} dollars", answer.structured, answer.cost_usd);
//! # Ok::<(), git_shadow::host::Error>(())
//! ```
//!
//! [`parse`] reads a stream that was recorded earlier:
//!
//! ```
//! use git_shadow::host::{self, Engine, ErrorKind};
//!
//! let stream = br#"{"type":"turn.failed","error":{"message":"last status: 429 Too Many Requests"}}"#;
//! assert_eq!(host::parse(Engine::Codex, stream).unwrap_err().kind(), ErrorKind::RateLimited);
//! ```
#![warn(missing_docs)]

pub use crate::engine::{
    Answer, Capabilities, Engine, Error, ErrorKind, Learning, Limits, Probe, Purpose, Request, Runner, Schema,
    StructuredOutput, Tokens, parse, redact,
};
