//! The plan commands, as real processes.
