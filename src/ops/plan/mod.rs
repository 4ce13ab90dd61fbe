//! Workflows of the plan commands.
