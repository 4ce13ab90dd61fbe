//! Completes a row in four steps, which can be called apart and on any thread.
//!
//! 1. [`check`] asks the plan and the board whether the seat may complete the row.
//! 2. [`prove`] runs the proof on one commit and weighs the evidence. It writes nothing, and gives a [`Verdict`].
//! 3. [`record`] completes the row on the board. Before that nothing has changed.
//! 4. [`Completion::commit`] flips the row in the plan, and adds its receipt.

mod arrival;
mod check;
mod completion;
mod error;
mod prove;
pub mod queue;
mod record;
mod verdict;
mod verify;

pub use arrival::{Arrival, ProvenRow, arrived, complete_arrived, proven_rows};
pub use check::{Check, Checked, check, recorded_by};
pub use completion::{Completion, ServedPlan, restage_plan};
pub use error::Error;
pub use prove::{Base, Prove, prove};
pub use record::{receipt_time, record};
pub use verdict::{Verdict, with_missing_files};
pub use verify::{Broken, VerifyRows, first_broken_commit, verify};
