//! What every other folder stands on. Nothing here knows of a row's work.

pub mod context;
pub mod error;
pub mod event;
pub mod fault;
pub mod fs;
pub mod hint;
pub mod id;
pub mod parallel;
pub mod person;
pub mod process;
pub mod secret;
pub mod text;
pub mod time;
pub mod yaml;
