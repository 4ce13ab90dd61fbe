//! Does what `stop` asks from another process: ends the run as a signal would, or ends one job.

use std::collections::HashMap;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use parking_lot::Mutex;
use snafu::Snafu;

use crate::base::context::{CancelToken, Context};
use crate::base::error::{Advice, Advise, Code};
use crate::base::hint::{Command, hint};
use crate::base::id::RowId;
use crate::run_log::{Presence, StopRequest};

const TICK: Duration = Duration::from_millis(100);

#[derive(Debug, Snafu)]
#[snafu(display("a person stopped it"))]
pub struct StoppedJob {
    pub row: RowId,
}

impl Advise for StoppedJob {
    fn advice(&self) -> Advice {
        Code::Interrupted.advise(hint![Command::new("show").row(self.row), " says how to go on"])
    }
}

/// The cancel token of each job that is under way.
#[derive(Default)]
pub struct Stops(Mutex<HashMap<RowId, CancelToken>>);

impl Stops {
    /// The token for a job that begins now. It is cancelled with the run, and by `stop ID`.
    pub fn token_for(&self, row: RowId, context: &Context) -> CancelToken {
        let token = context.cancel_token().child();
        self.0.lock().insert(row, token.clone());
        token
    }

    /// Listens until the sender of `run` is dropped.
    pub fn heed(&self, mut presence: Presence, context: &Context, run: &Receiver<()>) {
        while run.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            let requests = match presence.requests() {
                Ok(requests) => requests,
                Err(error) => return context.warn(format!("`stop` cannot reach this run: {error}")),
            };
            for request in requests {
                match request {
                    StopRequest::Run => context.cancel_token().cancel(),
                    StopRequest::Job(row) => self.0.lock().get(&row).into_iter().for_each(CancelToken::cancel),
                }
            }
        }
    }
}
