//! Claiming, resuming, finishing and showing rows.

mod accept;
mod amp;
mod desk;
mod error;
mod hold;
mod land;
mod log;
mod overview;
mod status;
mod survey;
mod sync;
mod throw;

pub use accept::{Accept, Accepted, accept};
pub use amp::{Resume, amp};
pub use desk::Desk;
pub use error::Error;
pub use hold::{Block, Prioritized, Release, Released, Renewed, prioritize, release, renew};
pub use land::{Land, Landed, land};
pub use log::{Log, log};
pub use overview::{ClaimView, Overview};
pub use status::{Reach, Status, each_entity, status};
pub use survey::{Standing, Survey};
pub use sync::{Direction, SyncReport, publish_from_hook, sync};
pub use throw::{Throw, throw, throw_next};
