//! The plans that the next commit changes.
