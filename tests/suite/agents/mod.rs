//! The agents commands, as real processes.
