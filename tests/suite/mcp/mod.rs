//! `git shadow mcp`, as a client sees it.

pub mod client;
mod protocol;
mod tools;
