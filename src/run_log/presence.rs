//! How `stop` reaches a run: each run holds a file for as long as it lives, and reads the lines that are added to it.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;

use snafu::ResultExt;

use super::{Records, Result, writer};
use crate::base::context::Context;
use crate::base::fs::{self, Lock, WriteSnafu};
use crate::base::id::{Nonce, RowId};

const WHOLE_RUN: &str = "run";
const MOST_BYTES: u64 = 1 << 20;

/// What a person wants ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopRequest {
    Run,
    Job(RowId),
}

/// A run's own end of the file.
pub struct Presence {
    path: PathBuf,
    _lock: Lock,
    lines_read: usize,
}

/// Another process's run.
pub struct LiveRun {
    path: PathBuf,
}

impl Records {
    pub fn announce_run(&self, context: &Context) -> Result<Presence> {
        let folder = self.live_folder();
        writer::make_private_folder(&folder)?;
        for left_by_a_kill in fs::entries(&folder).filter_map(|entry| Lock::inherit(&entry.path())) {
            left_by_a_kill.remove()?;
        }
        let path = folder.join(Nonce::random().to_string());
        Ok(Presence {
            _lock: Lock::wait(context, &path)?,
            path,
            lines_read: 0,
        })
    }

    /// Also those that have yet to take a row, and so have no record.
    pub fn live_runs(&self) -> Vec<LiveRun> {
        let runs = fs::entries(&self.live_folder()).map(|entry| LiveRun { path: entry.path() });
        runs.filter(LiveRun::is_alive).collect()
    }

    fn live_folder(&self) -> PathBuf {
        self.folder.join("live")
    }
}

impl Presence {
    /// The requests that have come since the last call.
    pub fn requests(&mut self) -> Result<Vec<StopRequest>> {
        let text = fs::read_text(&self.path, MOST_BYTES)?;
        let whole_lines = text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
        let new: Vec<_> = whole_lines.skip(self.lines_read).collect();
        self.lines_read += new.len();
        let request = |line: &str| match line {
            WHOLE_RUN => Some(StopRequest::Run),
            row => row.parse().ok().map(StopRequest::Job),
        };
        Ok(new.into_iter().filter_map(request).collect())
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        // The next run removes a file that stays.
        let _ = fs::remove(&self.path);
    }
}

impl LiveRun {
    pub fn is_alive(&self) -> bool {
        std::fs::File::open(&self.path).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    /// A run that has just ended needs no asking.
    pub fn ask(&self, request: StopRequest) -> Result<()> {
        let line = match request {
            StopRequest::Run => format!("{WHOLE_RUN}\n"),
            StopRequest::Job(row) => format!("{row}\n"),
        };
        let file = OpenOptions::new().append(true).open(&self.path);
        match file.and_then(|mut file| file.write_all(line.as_bytes())) {
            Err(error) if fs::is_absent(&error) => Ok(()),
            written => Ok(written.context(WriteSnafu { path: &self.path })?),
        }
    }
}
