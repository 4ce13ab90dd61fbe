//! How a row leaves the pipeline. Every message, JSON reply and record of a landing is made from this.

use super::build::Conflict;
use super::completion::Completion;
use super::error::Error;
use super::screen::Objections;
use super::target::PullRequest;
use super::verdict::Verdict;
use crate::base::error::Failure;
use crate::git::Oid;

#[derive(Debug)]
pub enum Outcome {
    Done(Box<Done>),
    Refused(Refusal),
}

/// A row that has passed.
#[derive(Debug)]
pub struct Done {
    pub completion: Completion,
    pub reached: Reached,
    /// `None` if an earlier pass stood, so that nothing was run.
    pub verdict: Option<Verdict>,
    /// Whether the board or the target has changed.
    pub changed: bool,
}

/// How far a row that passed has got.
#[derive(Debug)]
pub enum Reached {
    /// It was a dry run.
    Nowhere,
    /// The board has the completion, and the target's plan has yet to get it.
    Board,
    /// The board has the completion, and the work is in this request.
    Request(PullRequest),
    /// The target, whose tip this is, has the work and shows the row as completed.
    Target(Oid),
}

/// Why work may not land. Nothing has changed.
#[derive(Debug)]
pub enum Refusal {
    /// It breaks a rule that needs no proof.
    Screened(Objections),
    Conflict(Conflict),
    /// Its proof failed, or a doubt stops it, on the verdict's commit: the work on top of code that has landed.
    Verdict(Box<Verdict>),
}

impl Outcome {
    /// For a caller that has nothing to do about a refusal but to report it.
    pub fn done(self) -> Result<Done, Failure> {
        match self {
            Self::Done(done) => Ok(*done),
            Self::Refused(refusal) => Err(refusal.failure()),
        }
    }
}

impl From<Done> for Outcome {
    fn from(done: Done) -> Self {
        Self::Done(Box::new(done))
    }
}

impl Refusal {
    /// What a person is told.
    pub fn failure(&self) -> Failure {
        match self {
            Self::Screened(objections) => objections.clone().into(),
            Self::Conflict(conflict) => conflict.clone().into(),
            Self::Verdict(verdict) => verdict
                .failure()
                .unwrap_or_else(|| Error::NotAsProven { row: verdict.row }.into()),
        }
    }

    /// What an engine is told, so that it can mend the work. `None` if no engine can.
    pub fn complaint(&self) -> Option<String> {
        match self {
            Self::Screened(objections) => objections.complaint(),
            Self::Conflict(Conflict { marked: None, .. }) => None,
            Self::Conflict(conflict) => Some(format!(
                "Other work has landed, and {conflict}. Resolve each conflict marker, keeping both intents."
            )),
            Self::Verdict(verdict) => Some(verdict.complaint()),
        }
    }

    /// The work on top of the target, from which it is best mended.
    pub fn rebased(&self) -> Option<Oid> {
        match self {
            Self::Screened(_) => None,
            Self::Conflict(conflict) => conflict.marked,
            Self::Verdict(verdict) => Some(verdict.commit),
        }
    }
}
