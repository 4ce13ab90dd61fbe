//! The only user of gix and of the git program.

pub mod history;
pub mod install;
pub mod staged;
