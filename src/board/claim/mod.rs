//! What the board records, and which event may follow which. Nothing here reads a file or a clock.

pub mod action;
mod machine;
mod refusal;
mod wire;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::base::id::{CloneId, Nonce, PlanPath, Priority, ProofHash, RowId, Seat};
use crate::base::time::{Span, Stamp};
use crate::git::Oid;
use crate::plan::{Doubt, Glob};
pub use action::{Action, Reopen};
pub use machine::decide;
pub use refusal::Refusal;
pub use wire::{MAX_BYTES, MAX_NOTE, Unreadable, is_over};

/// Allowed for the difference between two computers' clocks.
pub const GRACE: Span = Span::seconds(300);

/// One journal of a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Lanes,
    Priority,
    Row(RowId),
}

impl Slot {
    /// The last part of its ref's name.
    pub fn name(&self) -> &str {
        match self {
            Self::Lanes => "lanes",
            Self::Priority => "priority",
            Self::Row(row) => row.bare(),
        }
    }
}

impl FromStr for Slot {
    type Err = ();
    fn from_str(name: &str) -> Result<Self, ()> {
        let slots = [
            Some(Self::Lanes),
            Some(Self::Priority),
            RowId::from_bare(name.as_bytes()).map(Self::Row),
        ];
        slots.into_iter().flatten().find(|slot| slot.name() == name).ok_or(())
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Row(row) => row.fmt(f),
            other => f.write_str(other.name()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Event {
    Throw,
    Adopt,
    Renew,
    Return,
    Accept,
    Priority,
    Lanes,
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Throw => "throw",
            Self::Adopt => "adopt",
            Self::Renew => "renew",
            Self::Return => "return",
            Self::Accept => "accept",
            Self::Priority => "priority",
            Self::Lanes => "lanes",
        })
    }
}

/// Who had the last word on a record. In a clone with a remote, only `Remote` is confirmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decided {
    Remote,
    Offline,
    Local,
}

/// Where and when a record was made. A replay keeps all of it but `decided`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    pub plan: PlanPath,
    pub time: Stamp,
    pub nonce: Nonce,
    pub clone: CloneId,
    pub decided: Decided,
}

/// One event, and the whole state after it.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub event: Event,
    pub mark: Mark,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Claim(Box<Claim>),
    Priority(Priority),
    Lanes(Vec<Lane>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    pub row: RowId,
    pub seat: Seat,
    /// The nonce of the record that began it.
    pub id: Nonce,
    pub since: Stamp,
    pub proof: ProofHash,
    pub paths: Vec<Glob>,
    /// The doubts that the row allowed when it was claimed.
    pub allow: Vec<Doubt>,
    pub work: Work,
    /// Left by a renewal or a return, and carried by the next claim.
    pub note: Option<String>,
    /// Whether a renewal of this same claim left the note.
    pub is_checkpoint: bool,
    /// Left by a return. It and its answer are carried until the row is completed or another is asked.
    pub question: Option<String>,
    pub answer: Option<Answered>,
    pub phase: Phase,
}

/// Where a row's work is. It outlives returns and adoptions, and starts anew after a completion.
/// Records of older releases have none of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Work {
    /// The commit that the first claim started from. This clone may not have it.
    pub base: Option<Oid>,
    /// The branch that has the work. Another clone may have written it, so it may not be a valid name.
    pub branch: Option<String>,
    /// The row's proof at its first claim.
    pub first_proof: Option<ProofHash>,
    /// The row's paths and allowed doubts at its first claim.
    pub first_scope: Option<ProofHash>,
}

/// The answer to a row's question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answered {
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<Seat>,
    /// The nonce of the record that gave it.
    pub nonce: Nonce,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Phase {
    Held { expires: Stamp },
    Released { forced_by: Option<Seat> },
    Completed(Proven),
}

/// What a proof passed on.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Proven {
    /// The commit that the proof ran on.
    pub commit: Oid,
    /// The branch that had that commit.
    pub branch: Option<String>,
    /// The receipt after its `->`. The part before it is plan text, which a record never holds.
    pub receipt: String,
}

/// A claim's paths, as `lanes` lists them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lane {
    pub row: RowId,
    pub seat: Seat,
    pub claim: Nonce,
    pub listed: Stamp,
    pub paths: Vec<Glob>,
}

/// What a journal's tip says.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum State {
    #[default]
    Empty,
    At(Record),
    /// Never taken for free.
    Unknown(Unreadable),
}

impl State {
    pub fn record(&self) -> Option<&Record> {
        match self {
            Self::At(record) => Some(record),
            Self::Empty | Self::Unknown(_) => None,
        }
    }

    pub fn claim(&self) -> Option<&Claim> {
        self.record()?.claim()
    }

    pub fn held(&self) -> Option<&Claim> {
        self.claim().filter(|claim| claim.expires().is_some())
    }
}

impl Record {
    pub fn claim(&self) -> Option<&Claim> {
        match &self.body {
            Body::Claim(claim) => Some(claim),
            Body::Priority(_) | Body::Lanes(_) => None,
        }
    }

    pub fn slot(&self) -> Slot {
        match &self.body {
            Body::Claim(claim) => Slot::Row(claim.row),
            Body::Priority(_) => Slot::Priority,
            Body::Lanes(_) => Slot::Lanes,
        }
    }

    pub fn begins_a_claim(&self) -> bool {
        matches!(self.event, Event::Throw | Event::Adopt)
    }

    /// The answer, if this is the record that gave it. Its event is `Return`.
    pub fn answer(&self) -> Option<&Answered> {
        self.claim()?
            .answer
            .as_ref()
            .filter(|answer| answer.nonce == self.mark.nonce)
    }

    /// The seat whose command made it.
    pub fn actor(&self) -> Option<&Seat> {
        if let Some(answer) = self.answer() {
            return answer.by.as_ref();
        }
        let claim = self.claim()?;
        match &claim.phase {
            Phase::Released { forced_by: Some(seat) } => Some(seat),
            _ => Some(&claim.seat),
        }
    }

    /// When `clone` may adopt the claim, if it is held.
    pub fn adoptable_from(&self, clone: CloneId) -> Option<Stamp> {
        let expires = self.claim()?.expires()?;
        Some(if self.mark.clone == clone {
            expires
        } else {
            expires.plus(GRACE)
        })
    }

    /// Whether it was stamped by a clock far ahead of `now`.
    pub fn is_from_the_future(&self, now: Stamp) -> bool {
        self.mark.time > now.plus(GRACE)
    }
}

impl Claim {
    /// The end of the lease, while it is held.
    pub fn expires(&self) -> Option<Stamp> {
        match self.phase {
            Phase::Held { expires } => Some(expires),
            Phase::Released { .. } | Phase::Completed(_) => None,
        }
    }

    pub fn proven(&self) -> Option<&Proven> {
        match &self.phase {
            Phase::Completed(proven) => Some(proven),
            Phase::Held { .. } | Phase::Released { .. } => None,
        }
    }

    /// The question that the row waits on. Nobody can claim the row until it is answered.
    pub fn open_question(&self) -> Option<&str> {
        let is_open = self.answer.is_none() && matches!(self.phase, Phase::Released { .. });
        self.question.as_deref().filter(|_| is_open)
    }

    /// The note, if the holder left it while renewing this claim.
    pub fn checkpoint(&self) -> Option<&str> {
        self.note.as_deref().filter(|_| self.is_checkpoint)
    }

    /// Its entry in `lanes`, if it needs one.
    pub fn lane(&self, listed: Stamp) -> Option<Lane> {
        let lane = || Lane {
            row: self.row,
            seat: self.seat.clone(),
            claim: self.id,
            listed,
            paths: self.paths.clone(),
        };
        (self.expires().is_some() && !self.paths.is_empty()).then(lane)
    }
}

impl Lane {
    /// Whether this keeps another row with these paths from being claimed.
    pub fn is_in_the_way_of(&self, row: RowId, paths: &[Glob]) -> bool {
        self.row != row
            && self
                .paths
                .iter()
                .any(|ours| paths.iter().any(|theirs| ours.overlaps(theirs)))
    }
}

impl fmt::Display for Proven {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}@{}",
            self.branch.as_deref().unwrap_or("detached"),
            self.commit.short()
        )
    }
}

#[cfg(test)]
mod tests;
