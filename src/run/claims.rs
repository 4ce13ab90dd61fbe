//! A run's claims: which are its own, and how they are made, kept and given back.

use std::path::Path;
use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use super::Run;
use crate::base::context::CancelToken;
use crate::base::error::{Code, Failure, Result};
use crate::base::fs;
use crate::base::id::{CloneId, RowId, Seat};
use crate::base::time::Span;
use crate::board::claim::action::{Renew, Return};
use crate::board::claim::{Action, Claim, Decided, Record};
use crate::board::{Board, Mode, Writer};
use crate::project::Project;

/// How often the keeper of a lease looks at the clock, which jumps when a computer wakes from sleep.
const TICK: Duration = Duration::from_millis(200);

/// Tells this run's claims from all others. A name is not enough, since runs in several clones may share one.
pub struct Identity {
    name: Seat,
    /// This clone's id, and those that it had before its folder was moved.
    clones: Vec<CloneId>,
}

impl Identity {
    pub fn of(project: &Project, name: &Seat) -> Result<Self> {
        let mut clones = vec![Board::of(&project.repo).clone_id()];
        let listed = fs::read_text(&project.repo.sidecar(PLACES), 1 << 20)?;
        // While a listed folder exists, this clone is a copy of it and not the same clone.
        let former = listed.lines().filter_map(|line| line.split_once(' '));
        let former = former.filter(|(_, folder)| !Path::new(folder).exists());
        clones.extend(former.filter_map(|(id, _)| id.parse::<CloneId>().ok()));
        Ok(Self {
            name: name.clone(),
            clones,
        })
    }

    /// Notes where the clone is, so that it knows its claims after a move.
    pub fn remember_place(project: &Project) -> Result<()> {
        let file = project.repo.sidecar(PLACES);
        let listed = fs::read_text(&file, 1 << 20)?;
        let Some(folder) = project.repo.common_dir().to_str() else {
            return Ok(());
        };
        let line = format!("{} {folder}\n", Board::of(&project.repo).clone_id());
        if !listed.contains(&line) {
            fs::replace(&file, (listed + &line).as_bytes())?;
        }
        Ok(())
    }

    /// The seat of a job, which counts from 0.
    pub fn seat(&self, job: usize) -> Result<Seat> {
        Ok(format!("{}-{}", self.name, job + 1).parse()?)
    }

    pub fn has_seat(&self, seat: &Seat) -> bool {
        let rest = seat.as_str().strip_prefix(self.name.as_str());
        let number = rest.and_then(|rest| rest.strip_prefix('-')).unwrap_or_default();
        !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())
    }

    /// Whether a run under this name made the record, in this clone.
    pub fn made(&self, record: &Record) -> bool {
        let is_here = record.mark.decided == Decided::Local || self.clones.contains(&record.mark.clone);
        is_here && record.claim().is_some_and(|claim| self.has_seat(&claim.seat))
    }
}

/// A line for each place that runs have found this clone in: its id there, and its git folder.
const PLACES: &str = "run/places";

impl Run<'_> {
    /// Writes to the board, and gives the claim as it then stands. No lock is held across the network.
    pub fn write_claim(&self, project: &Project, action: impl Into<Action>) -> Result<Option<Claim>> {
        let board = Board::of(&project.repo);
        let writer = Writer::new(&board, &self.settings, Mode::Online)?;
        let record = writer.write(&project.plan, action, self.context.now())?;
        Ok(record.claim().cloned())
    }

    pub fn renew(&self, project: &Project, claim: &Claim) -> Result<Option<Claim>> {
        let renew = Renew {
            claim: Some(claim.id),
            ..Renew::new(claim.row, claim.seat.clone(), self.lease)
        };
        self.write_claim(project, renew)
    }

    pub fn give_back(&self, project: &Project, claim: &Claim, note: String, question: Option<String>) -> Result<()> {
        let back = Return {
            claim: Some(claim.id),
            note: Some(note),
            question,
            ..Return::new(claim.row, claim.seat.clone())
        };
        self.write_claim(project, back).map(drop)
    }
}

/// Whether a failure says that the claim is someone else's now, or nobody's.
pub fn is_lost(failure: &Failure) -> bool {
    matches!(failure.code, Code::NotOwner | Code::NotHeld | Code::ClaimLost)
}

/// Keeps a claim's lease from running out while its row is worked on.
pub struct Lease {
    lost: OnceLock<Failure>,
    /// Cancelled with the run, by `stop ID`, and when the claim is lost.
    pub cancel: CancelToken,
}

impl Lease {
    pub fn new(run: &Run<'_>, row: RowId) -> Self {
        Self {
            lost: OnceLock::new(),
            cancel: run.stops.token_for(row, run.context),
        }
    }

    /// Whether a person has stopped this job alone.
    pub fn is_stopped(&self, run: &Run<'_>) -> bool {
        self.cancel.is_cancelled() && self.lost.get().is_none() && !run.context.is_cancelled()
    }

    /// Fails once the claim is known to be lost.
    pub fn check(&self) -> Result<()> {
        match self.lost.get() {
            Some(failure) => Err(failure.clone()),
            None => Ok(()),
        }
    }

    /// Renews the claim each third of a lease, until the sender of `job` is dropped.
    pub fn keep(&self, run: &Run<'_>, claim: &Claim, job: &Receiver<()>) {
        let Some(expires) = claim.expires() else { return };
        let length = u32::try_from(run.lease.duration().as_secs()).unwrap_or(u32::MAX);
        let third = Span::seconds((length / 3).max(1));
        let mut due = run.context.now().plus(third).min(expires);
        while job.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            let now = run.context.now();
            if now < due {
                continue;
            }
            due = now.plus(third);
            match run.project().and_then(|project| run.renew(&project, claim)) {
                Ok(_) => {}
                Err(failure) if matches!(failure.code, Code::Completed | Code::NotLanded) => return,
                Err(failure) if is_lost(&failure) => {
                    let _ = self.lost.set(failure);
                    return self.cancel.cancel();
                }
                Err(failure) => {
                    let row = claim.row;
                    run.context
                        .warn(format!("the lease on {row} was not renewed: {failure}"));
                }
            }
        }
    }
}
