//! The board commands, as real processes.
