//! The default suite: real repositories and real processes. It needs only Rust and git.

mod agents;
mod board;
mod layers;
mod plan;
mod setup;
mod stories;
#[path = "../support/mod.rs"]
mod support;
