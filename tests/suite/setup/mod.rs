//! The setup commands, as real processes.
