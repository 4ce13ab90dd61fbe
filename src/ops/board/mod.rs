//! Workflows of the board commands.
