//! Reads and writes what set-up puts in a clone.
