//! Runs a `cmd` proof on a clean checkout of one commit. Every set-up and proof is started here.

mod command;
mod provers;
mod ran;
mod test_count;

pub use command::{Conditions, Output, Site, set_up};
pub use provers::{Provers, Purpose, Tree, Trial};
pub use ran::{Failed, Outcome, Ran, Step};
