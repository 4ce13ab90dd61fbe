//! The [`Line`], shared by the threads whose rows are in it.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::line::{Line, Move, Ticket, Trial};
use crate::base::context::{CancelToken, Context};
use crate::base::error::{Interrupted, Result};
use crate::git::Oid;
use crate::land::outcome::Done;
use crate::land::passed::Passed;
use crate::land::publish::Batch;

/// How often a wait looks at the cancel token.
const TICK: Duration = Duration::from_millis(50);

pub struct SharedLine {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    line: Line<Oid>,
    cancels: BTreeMap<Ticket, CancelToken>,
    passed: BTreeMap<Ticket, Passed>,
    landed: BTreeMap<Ticket, Done>,
    waited_for_provers: Duration,
}

/// One row in the line. Dropping it leaves the line, after an error or a panic too.
pub struct Member<'a> {
    shared: &'a SharedLine,
    ticket: Ticket,
    is_landing: bool,
}

/// A [`Move`] that asks for something to be done, with what that needs.
pub enum Task {
    Try {
        on: Oid,
        cancel: CancelToken,
        is_first: bool,
    },
    Land {
        on: Oid,
        first: Box<Passed>,
        behind: Vec<Passed>,
    },
    Blame {
        on: Oid,
    },
    Done(Box<Done>),
}

impl SharedLine {
    pub fn new(tip: Oid, provers: usize) -> Self {
        let state = State {
            line: Line::new(tip, provers),
            cancels: BTreeMap::new(),
            passed: BTreeMap::new(),
            landed: BTreeMap::new(),
            waited_for_provers: Duration::ZERO,
        };
        Self {
            state: Mutex::new(state),
            changed: Condvar::new(),
        }
    }

    pub fn waited_for_provers(&self) -> Duration {
        self.state.lock().waited_for_provers
    }

    /// Tells the line where the target is. The tip is read under the lock, so that no landing comes in between.
    pub fn observe(&self, read_tip: impl FnOnce() -> Result<Oid>) -> Result<()> {
        self.change(|state| read_tip().map(|tip| state.line.moved(tip)))
    }

    pub fn join(&self) -> Member<'_> {
        Member {
            shared: self,
            ticket: self.change(|state| state.line.join()),
            is_landing: false,
        }
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock();
        let result = change(&mut state);
        for ticket in state.line.outdated() {
            state.cancels.get(&ticket).inspect(|cancel| cancel.cancel());
        }
        self.changed.notify_all();
        result
    }
}

impl Member<'_> {
    /// Waits until the row has something to do. A row that is being landed waits for that even after a cancel.
    pub fn next(&mut self, context: &Context) -> Result<Task> {
        let ticket = self.ticket;
        let mut state = self.shared.state.lock();
        loop {
            if let Some(done) = state.landed.remove(&ticket) {
                return Ok(Task::Done(Box::new(done)));
            }
            if context.is_cancelled() && state.line.leave(ticket) {
                return Err(Interrupted.into());
            }
            match state.line.next(ticket) {
                Move::Try { on } => {
                    let cancel = context.cancel_token().child();
                    state.cancels.insert(ticket, cancel.clone());
                    let is_first = state.line.is_first(ticket);
                    return Ok(Task::Try { on, cancel, is_first });
                }
                Move::Land { on, rows } => {
                    self.is_landing = true;
                    let mut rows = rows.iter().filter_map(|row| state.passed.get(row)).cloned();
                    let first = Box::new(rows.next().ok_or(Interrupted)?);
                    let behind = rows.collect();
                    return Ok(Task::Land { on, first, behind });
                }
                Move::Blame { on } => return Ok(Task::Blame { on }),
                Move::WaitForProver => {
                    let began = Instant::now();
                    self.shared.changed.wait_for(&mut state, TICK);
                    state.waited_for_provers += began.elapsed();
                }
                Move::Wait | Move::Done => _ = self.shared.changed.wait_for(&mut state, TICK),
            }
        }
    }

    pub fn built(&self, guess: Oid) {
        self.shared.change(|state| state.line.built(self.ticket, guess));
    }

    pub fn passed(&self, passed: Passed) {
        self.shared.change(|state| {
            state.passed.insert(self.ticket, passed);
            state.line.tried(self.ticket, Trial::Passed);
        });
    }

    pub fn failed(&self) {
        self.shared.change(|state| state.line.tried(self.ticket, Trial::Failed));
    }

    /// Ends a [`Task::Land`]. `None` says that the target had moved.
    pub fn landed(&mut self, batch: Option<Batch>) {
        self.is_landing = false;
        self.shared.change(|state| {
            let Some(Batch { rows, tip }) = batch else {
                return state.line.did_not_land();
            };
            let tickets = state.line.landed(rows.len(), tip);
            state.landed.extend(tickets.into_iter().zip(rows));
        });
    }
}

impl Drop for Member<'_> {
    fn drop(&mut self) {
        self.shared.change(|state| {
            if self.is_landing {
                state.line.did_not_land();
            }
            state.line.leave(self.ticket);
            state.cancels.remove(&self.ticket);
            state.passed.remove(&self.ticket);
        });
    }
}
