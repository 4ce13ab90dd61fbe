//! Runs a `cmd` proof on a clean checkout of one commit. Every set-up and proof is started here.

mod bound;
mod command;
mod copy;
mod install;
mod installed;
mod isolation;
mod prover;
mod provers;
mod python;
mod ran;
mod setup;

pub use bound::Bound;
pub use command::{Conditions, Output, Site};
pub use copy::TrialCopy;
pub use installed::Installed;
pub use provers::{Provers, Purpose, Tree, Trial};
pub use ran::{Failed, Outcome, Ran, Step};
pub use setup::set_up;
