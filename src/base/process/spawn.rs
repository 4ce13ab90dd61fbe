//! Makes pipes and children one at a time.
//!
//! macOS makes a pipe and marks it close-on-exec in two steps. A child that another thread starts between them
//! keeps the pipe open, so whoever waits for its end waits for that child: an engine for the end of its prompt,
//! or a guard for our death.

use std::io::{self, PipeReader, PipeWriter};
use std::process::{Child, Command};

use parking_lot::Mutex;

static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

pub fn child(command: &mut Command) -> io::Result<Child> {
    let _held = ONE_AT_A_TIME.lock();
    command.spawn()
}

/// Takes rights from the thread that calls it, and so from that thread's children.
pub struct Restriction(pub Box<dyn FnOnce() -> io::Result<()> + Send>);

impl std::fmt::Debug for Restriction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Restriction")
    }
}

/// The thread ends at once, so this process keeps all its rights.
pub fn restricted_child(command: &mut Command, Restriction(restrict): Restriction) -> io::Result<Child> {
    std::thread::scope(|scope| {
        let start = || restrict().and_then(|()| child(command));
        let started = std::thread::Builder::new().spawn_scoped(scope, start)?.join();
        started.map_err(|_| io::Error::other("the thread that starts it failed"))?
    })
}

pub fn pipe() -> io::Result<(PipeReader, PipeWriter)> {
    let _held = ONE_AT_A_TIME.lock();
    io::pipe()
}
