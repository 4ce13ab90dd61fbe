//! Claims that have paths cannot be pushed side by side, so those that come up during one push share the next.

use std::sync::mpsc::{self, Sender};

use parking_lot::Mutex;

use super::Run;
use crate::base::error::Result;
use crate::board::claim::Claim;
use crate::board::claim::action::Throw;
use crate::board::{Board, Mode, Writer};
use crate::project::Project;

#[derive(Default)]
pub struct SharedPush {
    /// The claims for the next push. The job that came first makes it, and sends each job its claim.
    waiting: Mutex<Vec<(Throw, Sender<Claim>)>>,
    /// Held by the job that is pushing.
    turn: Mutex<()>,
}

impl SharedPush {
    /// Claims a row. One that a shared push did not get is asked for alone, which says why.
    pub fn throw(&self, run: &Run<'_>, project: &Project, throw: Throw) -> Result<Option<Claim>> {
        let board = Board::of(&project.repo);
        if throw.paths.is_empty() || board.remote().is_none() {
            return run.write_claim(project, throw);
        }
        let (sender, made) = mpsc::channel();
        let mut waiting = self.waiting.lock();
        waiting.push((throw.clone(), sender));
        let is_first = waiting.len() == 1;
        drop(waiting);
        if is_first {
            let _turn = self.turn.lock();
            let batch = std::mem::take(&mut *self.waiting.lock());
            if batch.len() == 1 {
                return run.write_claim(project, throw);
            }
            if let Err(failure) = push(run, project, &board, &batch) {
                run.context.trace(|| format!("the claims go one by one: {failure}"));
            }
        }
        match made.recv() {
            Ok(claim) => Ok(Some(claim)),
            Err(_) => run.write_claim(project, throw),
        }
    }
}

fn push(run: &Run<'_>, project: &Project, board: &Board<'_>, batch: &[(Throw, Sender<Claim>)]) -> Result<()> {
    let throws: Vec<_> = batch.iter().map(|(throw, _)| throw.clone()).collect();
    let writer = Writer::new(board, &run.settings, Mode::Online)?;
    for claim in writer.throw_together(&project.plan, &throws, run.context.now())? {
        if let Some((_, job)) = batch.iter().find(|(throw, _)| throw.row == claim.row) {
            // Its job is waiting for it, or for the sender to be dropped.
            let _ = job.send(claim);
        }
    }
    Ok(())
}
