//! A row's tries at the front of the line, where only a move of the target makes it try again.

use std::time::Duration;

use super::SharedLine;
use crate::base::error::Result;
use crate::land::target::{Error, RemoteTurn, Target};
use crate::project::Project;

/// How often a row may be overtaken, by the user here or by other machines.
const LOCAL_LOSSES: usize = 5;
const REMOTE_LOSSES: usize = 20;
const LOSSES_BEFORE_A_TURN: usize = 2;

#[derive(Default)]
pub struct Race<'a> {
    tries: usize,
    longest_try: Duration,
    turn: Option<RemoteTurn<'a>>,
}

impl<'a> Race<'a> {
    /// Before each try. Fails once the row has been overtaken too often.
    pub fn enter(&mut self, project: &'a Project, target: &'a Target, line: &SharedLine) -> Result<()> {
        let losses = self.tries;
        self.tries += 1;
        match target {
            Target::Upstream(synced) if (LOSSES_BEFORE_A_TURN..REMOTE_LOSSES).contains(&losses) => {
                if !self.turn.as_ref().is_some_and(RemoteTurn::lasts) {
                    self.turn = None;
                    self.turn = synced.turns.take(project, &synced.remote, self.longest_try)?;
                }
                line.observe(|| Ok(synced.remote.tip()))
            }
            // That machine will land first, so a proof made now would be wasted.
            Target::Upstream(synced)
                if losses < LOSSES_BEFORE_A_TURN && synced.turns.of_another(project)?.is_some() =>
            {
                synced.turns.wait(project, &synced.remote)?;
                line.observe(|| Ok(synced.remote.tip()))
            }
            _ if losses < LOCAL_LOSSES => Ok(()),
            _ => Err(Error::TargetMoving { target: target.name() }.into()),
        }
    }

    pub fn tried_for(&mut self, length: Duration) {
        self.longest_try = self.longest_try.max(length);
    }
}
