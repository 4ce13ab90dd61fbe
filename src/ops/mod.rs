//! Workflows. Each takes a project and a request, and returns a report that can be serialized.

pub mod agents;
pub mod board;
pub mod plan;
pub mod setup;
