//! The second suite: real servers, agent programs and other tools, which `.ci/run` installs.
//! A missing tool fails its tests; nothing is skipped.

mod agents;
mod disk;
mod evidence;
mod home;
mod limits;
mod locks;
mod mcp;
mod night;
mod page;
mod plan;
mod projects;
mod queue;
mod repositories;
mod safety;
mod screen;
mod servers;
mod setup;
#[path = "../suite/agents/stand_in.rs"]
mod stand_in;
#[path = "../support/mod.rs"]
mod support;
mod tools;
