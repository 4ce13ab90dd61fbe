//! Workflows of the setup commands.
