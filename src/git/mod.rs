//! The only user of gix and of the git program.
//!
//! Reading goes through gix and starts no process. Whatever needs the user's credentials, identity or
//! hooks goes through their `git`, and so do the refs of a reftable repository, which gix cannot see.

pub mod checkout;
mod commit;
mod config_hooks;
mod config_scripts;
mod error;
mod fast;
mod fetch;
mod head;
pub mod history;
mod hook_guard;
pub mod install;
pub mod landing;
mod lock_wait;
pub mod merge;
mod network;
mod objects;
mod oid;
mod open;
mod program;
mod push;
mod ref_lock;
mod refs;
mod remote;
mod repo;
mod scratch_index;
mod silence;
pub mod staged;
pub mod trees;
mod work_branch;

pub use checkout::{IsolatedCheckout, RowWorktree};
pub use commit::WorktreeLock;
pub use config_hooks::{ConfigHook, SETTINGS_VAR};
pub use error::Error;
pub use hook_guard::GUARD_VERB;
pub use network::Listing;
pub use objects::{Entry, Flaw};
pub use oid::Oid;
pub use program::{Git, LOCATION_VARS, pause};
pub use push::{Pushed, Update};
pub use ref_lock::RefLock;
pub use remote::{Remote, RemoteChoice};
pub use repo::Repo;
pub use silence::Silence;

pub type Result<T, E = Error> = std::result::Result<T, E>;
