//! Makes pipes and children one at a time.
//!
//! macOS makes a pipe and marks it close-on-exec in two steps. A child that another thread starts between them
//! keeps the pipe open, so whoever waits for its end waits for that child: an engine for the end of its prompt,
//! or a guard for our death.

use std::io::{self, PipeReader, PipeWriter};
use std::process::{Child, Command};
use std::sync::{Mutex, PoisonError};

static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

pub fn child(command: &mut Command) -> io::Result<Child> {
    let _held = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    command.spawn()
}

pub fn pipe() -> io::Result<(PipeReader, PipeWriter)> {
    let _held = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    io::pipe()
}
