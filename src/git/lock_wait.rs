//! A wait for a lock that can only be tried again and again.

use std::path::Path;
use std::time::{Duration, Instant};

use crate::base::context::Context;
use crate::base::fs;

const TICK: Duration = Duration::from_millis(3);
/// How long a wait goes on after a cancel. Most locks are held for an instant, and the waiter may be saving work.
const AFTER_CANCEL: Duration = Duration::from_secs(1);

pub(super) struct LockWait<'a> {
    context: &'a Context,
    path: &'a Path,
    /// When the lock was first found to be held.
    started: Option<Instant>,
}

impl<'a> LockWait<'a> {
    pub fn new(context: &'a Context, path: &'a Path) -> Self {
        Self {
            context,
            path,
            started: None,
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.map(|started| started.elapsed()).unwrap_or_default()
    }

    /// Sleeps before the next try. Fails once the operation is cancelled.
    pub fn pause(&mut self) -> Result<(), fs::Error> {
        if self.started.is_none() {
            self.started = Some(Instant::now());
            self.context
                .trace(|| format!("waiting for the lock {}", self.path.display()));
        }
        if self.context.is_cancelled() && self.elapsed() > AFTER_CANCEL {
            let path = self.path.to_owned();
            return Err(fs::Error::Cancelled { path });
        }
        std::thread::sleep(TICK);
        Ok(())
    }
}
