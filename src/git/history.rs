//! Reads and moves branches for work done by agents.
