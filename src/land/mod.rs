//! The one way from a claim to a landing. A command says which [`Work`] and which target, and [`Queue::finish`] does
//! the rest, so each rule is in one place and holds for all.
//!
//! | Step | File | Does |
//! |---|---|---|
//! | | `pipeline` | Takes the steps below in order, and gives an [`Outcome`] |
//! | 1 | `resume` | Goes on from a completion that the board has already |
//! | 2 | `check`, `entry` | Ask the plan and the board whether the seat may finish the row, and find its work |
//! | 3 | `screen` | Refuses what can be seen without running anything |
//! | 4 | `build` | Makes the commit that would land |
//! | 5 | `prove`, `verdict` | Run the proof on that commit, and judge the work. A dry run ends here |
//! | 6 | `passed`, `record`, `completion` | Complete the row on the board, and in the plan's text |
//! | 7 | `publish`, `target` | Move the target |
//!
//! `queue` lets several rows take steps 4 and 5 at once. `arrival` finds work that others have merged, and `verify`
//! proves completed rows again. `send_back` and `amend` undo a landing, when a person asks.

mod amend;
mod arrival;
mod build;
mod check;
mod completion;
mod entry;
mod error;
mod outcome;
mod passed;
mod pipeline;
mod plans;
mod prove;
mod publish;
pub mod queue;
mod record;
mod request;
mod resume;
mod screen;
mod send_back;
pub mod target;
mod verdict;
mod verify;

pub use arrival::{Arrival, ProvenRow, proven_rows};
pub use build::Shape;
pub use error::Error;
pub use outcome::{Done, Outcome, Reached, Refusal};
pub use plans::{ServedPlan, restage_plan};
pub use record::receipt_time;
pub use request::{BranchWork, Request, Step, Work};
pub use screen::Objections;
pub use send_back::{Decision, SendBack};
pub use verdict::{Verdict, with_missing_files};
pub use verify::{Broken, VerifyRows, first_broken_commit, verify};
