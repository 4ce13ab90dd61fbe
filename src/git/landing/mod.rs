//! What landing asks of git: work moved onto another commit, and branches here and at a remote.

mod branches;
mod graft;

pub use branches::{UnderWay, Upstream};
