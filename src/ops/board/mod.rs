//! Claiming, resuming, finishing and showing rows.

mod accept;
mod amp;
mod desk;
mod entities;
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
pub use entities::{Reach, each_entity, open_for};
pub use error::Error;
pub use hold::{Block, Prioritized, Release, Released, Renewed, prioritize, release, renew};
pub use land::{Land, Landed, land};
pub use log::{Log, log};
pub use overview::{ClaimView, Overview};
pub use status::{Status, status};
pub use survey::{Standing, Survey};
pub use sync::{Direction, SyncReport, publish_from_hook, sync};
pub use throw::{Throw, throw, throw_next};
