//! `redo` and `reject`.
