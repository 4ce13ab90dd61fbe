//! Workflows of the agents commands.
