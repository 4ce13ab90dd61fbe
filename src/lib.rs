//! `git shadow` keeps task claims in git refs, prints packets that let any coding agent resume a
//! task, and closes a task only when its proof passes.
//!
//! The library's public surface is small on purpose: [`host`] runs coding agents without a
//! terminal, and [`main`] is the command line. Everything else is reached through the commands and
//! their `--json` output.

mod base;
mod board;
mod cli;
mod config;
mod engine;
mod evidence;
#[cfg(fuzzing)]
pub mod fuzz;
mod git;
pub mod host;
mod import;
mod install;
mod land;
mod mcp;
mod ops;
mod packet;
mod page;
mod plan;
mod project;
mod run;
mod run_log;
mod status;
mod workspace;

pub use cli::main;
