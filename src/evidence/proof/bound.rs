//! Bounds a run on the base by what the same command needed on the work.
//!
//! A new test may loop for ever on the code that it was written to expose. Only Linux says how much memory a command
//! holds; elsewhere that reads as none.

use std::fs;
use std::time::{Duration, Instant};

use rustix::process::Pid;

use super::ran::Ran;
use crate::base::process;

const EVERY: Duration = Duration::from_millis(100);
const TIMES_AS_LONG: f64 = 10.0;
const SPARE_SECONDS: f64 = 60.0;
const TIMES_AS_LARGE: u64 = 3;
const SPARE_BYTES: u64 = 2 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound {
    time: Duration,
    bytes: u64,
}

impl Bound {
    /// `None` after a run that failed, which may have stopped early.
    pub fn after(ran: &Ran) -> Option<Self> {
        let time = Duration::try_from_secs_f64(ran.seconds * TIMES_AS_LONG + SPARE_SECONDS).ok()?;
        let bytes = ran.peak_bytes * TIMES_AS_LARGE + SPARE_BYTES;
        ran.passed().then_some(Self { time, bytes })
    }
}

/// What a command has used so far. It sees the children of the thread that it is on.
pub struct Usage {
    pub started: Instant,
    looked: Instant,
    pub peak_bytes: u64,
}

impl Usage {
    pub fn start() -> Self {
        Self {
            looked: Instant::now(),
            started: Instant::now(),
            peak_bytes: 0,
        }
    }

    pub fn is_past(&self, bound: Bound) -> bool {
        self.started.elapsed() > bound.time || self.peak_bytes > bound.bytes
    }

    /// Cheap enough to call for each piece of output.
    pub fn look(&mut self) {
        if self.looked.elapsed() < EVERY {
            return;
        }
        let children = process::children_of("/proc/thread-self".as_ref());
        let bytes = children
            .into_iter()
            .flat_map(process::family)
            .filter_map(own_bytes)
            .sum();
        self.peak_bytes = self.peak_bytes.max(bytes);
        self.looked = Instant::now();
    }
}

fn own_bytes(process: Pid) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{}/status", process.as_raw_pid())).ok()?;
    let kibibytes = status.split_once("RssAnon:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}
