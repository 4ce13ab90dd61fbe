//! The default suite: real repositories and real processes. It needs only Rust and git.

mod agents;
mod board;
mod deciding;
mod evidence;
mod examiner;
mod finishing;
mod home;
mod layers;
mod mcp;
mod night;
mod page;
mod plan;
mod project;
mod queue;
mod repositories;
mod safety;
mod setup;
mod stories;
#[path = "../support/mod.rs"]
mod support;
mod workspace;
