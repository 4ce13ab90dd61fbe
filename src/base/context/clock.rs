//! The only reader of the time of day.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use super::Context;
use crate::base::time::Stamp;

/// How often a sleep looks at the cancel token.
const TICK: Duration = Duration::from_millis(25);

#[derive(Clone, Debug)]
pub enum Clock {
    System,
    /// Seconds since 1970, which move only when [`Context::sleep`] is called. Tests use it.
    Pinned(Arc<AtomicI64>),
}

impl Clock {
    pub fn pinned(at: Stamp) -> Self {
        Self::Pinned(Arc::new(at.unix().into()))
    }
}

impl Context {
    pub fn now(&self) -> Stamp {
        match &self.clock {
            Clock::Pinned(seconds) => Stamp::from_unix(seconds.load(Ordering::Relaxed)),
            Clock::System => {
                let elapsed = self.system_time().duration_since(UNIX_EPOCH).unwrap_or_default();
                Stamp::from_unix(elapsed.as_secs().try_into().unwrap_or(i64::MAX))
            }
        }
    }

    /// The system's own time, even when the clock is pinned. It compares with the times of files.
    pub fn system_time(&self) -> SystemTime {
        SystemTime::now()
    }

    /// Waits this long, or until the operation is cancelled. A pinned clock jumps ahead after one tick.
    pub fn sleep(&self, length: Duration) {
        if let Clock::Pinned(seconds) = &self.clock {
            let end = self.now().unix().saturating_add_unsigned(length.as_secs());
            std::thread::sleep(TICK);
            seconds.fetch_max(end, Ordering::Relaxed);
            return;
        }
        let started = Instant::now();
        while !self.is_cancelled() && started.elapsed() < length {
            std::thread::sleep(TICK.min(length.saturating_sub(started.elapsed())));
        }
    }
}
