//! The value of `SHADOW_JOB`, from which a command can pick a port or a build folder.

use crate::base::fs;
use crate::git::{Repo, Result};

/// No other holder in this clone has the same number, in any process. It is free again when dropped.
#[derive(Debug)]
pub struct JobNumber {
    number: usize,
    _lock: fs::Lock,
}

impl Repo {
    /// The lowest number that is free, from 1.
    pub fn take_job_number(&self) -> Result<JobNumber> {
        let mut number = 0;
        loop {
            number += 1;
            if let Some(lock) = fs::Lock::try_take(&self.sidecar(&format!("jobs/{number}.lock")))? {
                return Ok(JobNumber { number, _lock: lock });
            }
        }
    }
}

impl JobNumber {
    pub fn get(&self) -> usize {
        self.number
    }
}
