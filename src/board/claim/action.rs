//! What a seat can ask of the board. Each has a constructor for the plain case; set the other fields with `..`.

use super::{Body, Claim, Event, MAX_NOTE, Phase, Proven, Record, Slot, State};
use crate::base::id::{Nonce, Priority, ProofHash, RowId, Seat};
use crate::base::time::{Span, Stamp};
use crate::base::{secret, text};
use crate::git::Oid;
use crate::plan::{Doubt, Glob};

#[derive(Clone, Debug)]
pub enum Action {
    Throw(Throw),
    Renew(Renew),
    Return(Return),
    Answer(Answer),
    Accept(Accept),
    Priority(Priority),
}

/// Begins a claim.
#[derive(Clone, Debug)]
pub struct Throw {
    pub row: RowId,
    pub seat: Seat,
    pub lease: Span,
    pub proof: ProofHash,
    pub paths: Vec<Glob>,
    pub allow: Vec<Doubt>,
    /// The hash of the row's paths and allowed doubts. Only a row's first claim stores it.
    pub scope: Option<ProofHash>,
    /// The commit that the work starts from. Only a row's first claim stores it.
    pub base: Option<Oid>,
    /// `None` keeps the branch that an earlier claim named.
    pub branch: Option<String>,
    /// Whether a claim whose lease has ended may be taken over.
    pub adopt: bool,
    pub reopen: Reopen,
}

/// Starts a new lease.
#[derive(Clone, Debug)]
pub struct Renew {
    pub row: RowId,
    pub seat: Seat,
    /// Pins this to one claim, so that it cannot touch a later one.
    pub claim: Option<Nonce>,
    pub lease: Span,
    /// A checkpoint. `None` keeps the note that the claim has.
    pub note: Option<String>,
    /// `None` keeps the branch that the claim has.
    pub branch: Option<String>,
}

/// Gives a claim back.
#[derive(Clone, Debug)]
pub struct Return {
    pub row: RowId,
    pub seat: Seat,
    /// Pins this to one claim, so that it cannot touch a later one.
    pub claim: Option<Nonce>,
    /// `None` hands on the claim's checkpoint, if it has one.
    pub note: Option<String>,
    /// Makes the row wait until someone answers.
    pub question: Option<String>,
    /// `None` keeps the branch that the claim has.
    pub branch: Option<String>,
    /// Whether another seat's claim may be ended.
    pub force: bool,
}

/// Answers the question that a row waits on. Anyone may.
#[derive(Clone, Debug)]
pub struct Answer {
    pub row: RowId,
    pub seat: Option<Seat>,
    pub text: String,
    /// Pins this to the question that one claim left.
    pub claim: Option<Nonce>,
}

/// Completes a row.
#[derive(Clone, Debug)]
pub struct Accept {
    pub row: RowId,
    pub seat: Seat,
    /// `None` is for a gate, which nobody holds.
    pub claim: Option<Nonce>,
    pub proof: ProofHash,
    pub proven: Proven,
}

/// Whether a row that the board has completed may be claimed again.
#[derive(Clone, Copy, Debug)]
pub enum Reopen {
    Never,
    Always,
    /// The plan at hand has a receipt with this stamp and shows the row open: someone reopened it by hand.
    IfLandedBy(Stamp),
}

impl Reopen {
    pub fn allows(self, completed: Stamp) -> bool {
        match self {
            Self::Never => false,
            Self::Always => true,
            Self::IfLandedBy(receipt) => receipt >= completed,
        }
    }
}

impl Throw {
    pub fn new(row: RowId, seat: Seat, lease: Span, proof: ProofHash) -> Self {
        Self {
            row,
            seat,
            lease,
            proof,
            paths: Vec::new(),
            allow: Vec::new(),
            scope: None,
            base: None,
            branch: None,
            adopt: false,
            reopen: Reopen::Never,
        }
    }
}

impl Renew {
    pub fn new(row: RowId, seat: Seat, lease: Span) -> Self {
        Self {
            row,
            seat,
            claim: None,
            lease,
            note: None,
            branch: None,
        }
    }
}

impl Return {
    pub fn new(row: RowId, seat: Seat) -> Self {
        Self {
            row,
            seat,
            claim: None,
            note: None,
            question: None,
            branch: None,
            force: false,
        }
    }
}

impl Answer {
    pub fn new(row: RowId, seat: Option<Seat>, text: String) -> Self {
        Self {
            row,
            seat,
            text,
            claim: None,
        }
    }
}

macro_rules! into_action {
    ($($kind:ident),+) => {$(
        impl From<$kind> for Action {
            fn from(action: $kind) -> Self {
                Self::$kind(action)
            }
        }
    )+};
}
into_action!(Throw, Renew, Return, Answer, Accept, Priority);

impl From<&Self> for Action {
    fn from(action: &Self) -> Self {
        action.clone()
    }
}

impl Action {
    /// The action without any secret that is known by value, since the board is published.
    pub fn masked(mut self) -> Self {
        let texts = match &mut self {
            Self::Renew(renew) => vec![renew.note.as_mut()],
            Self::Return(back) => vec![back.note.as_mut(), back.question.as_mut()],
            Self::Answer(answer) => vec![Some(&mut answer.text)],
            Self::Throw(_) | Self::Accept(_) | Self::Priority(_) => Vec::new(),
        };
        for words in texts.into_iter().flatten() {
            *words = text::bounded(&secret::mask(words), MAX_NOTE);
        }
        self
    }

    pub fn slot(&self) -> Slot {
        match self {
            Self::Throw(Throw { row, .. })
            | Self::Renew(Renew { row, .. })
            | Self::Return(Return { row, .. })
            | Self::Answer(Answer { row, .. })
            | Self::Accept(Accept { row, .. }) => Slot::Row(*row),
            Self::Priority(_) => Slot::Priority,
        }
    }

    pub fn seat(&self) -> Option<&Seat> {
        match self {
            Self::Throw(Throw { seat, .. })
            | Self::Renew(Renew { seat, .. })
            | Self::Return(Return { seat, .. })
            | Self::Accept(Accept { seat, .. }) => Some(seat),
            Self::Answer(answer) => answer.seat.as_ref(),
            Self::Priority(_) => None,
        }
    }

    /// Whether `record` is what this same command would have written.
    pub fn is_met_by(&self, record: &Record) -> bool {
        let claim = record.claim();
        let is_same_kind = match self {
            Self::Throw(_) => record.begins_a_claim(),
            Self::Renew(_) => record.event == Event::Renew,
            Self::Return(back) => {
                let has_the_note = back.note.is_none() || claim.is_some_and(|claim| claim.note == back.note);
                let has_the_question = back.question.as_deref() == claim.and_then(|claim| claim.open_question());
                record.event == Event::Return && record.answer().is_none() && has_the_note && has_the_question
            }
            Self::Answer(answer) => record.answer().is_some_and(|given| given.text == answer.text),
            Self::Accept(_) => record.event == Event::Accept,
            Self::Priority(priority) => record.body == Body::Priority(*priority),
        };
        is_same_kind && record.slot() == self.slot() && record.actor() == self.seat()
    }

    /// Whether an earlier, unanswered push of `record` can stand for this action. A renewal counts from its own time.
    pub fn can_reuse(&self, record: &Record) -> bool {
        !matches!(self, Self::Renew(_)) && self.is_met_by(record)
    }

    /// The action that made `record` out of `before`, to be put again to the state `now`.
    pub fn behind(record: &Record, before: &State, now: &State) -> Option<Self> {
        let claim = match &record.body {
            Body::Claim(claim) => claim,
            Body::Priority(priority) => return Some(Self::Priority(*priority)),
            Body::Lanes(_) => return None,
        };
        let row = claim.row;
        let pinned = (claim.id != record.mark.nonce).then_some(claim.id);
        if let Some(given) = record.answer() {
            let answer = Answer::new(row, given.by.clone(), given.text.clone());
            return Some(
                Answer {
                    claim: pinned,
                    ..answer
                }
                .into(),
            );
        }
        let seat = record.actor()?.clone();
        let branch = claim.work.branch.clone();
        // Reopening, or freeing an unreadable row, was meant for the state that was seen and no other.
        let is_same = before.record().map(|seen| seen.mark.nonce) == now.record().map(|seen| seen.mark.nonce);
        Some(match &claim.phase {
            Phase::Held { expires } if record.event == Event::Renew => Self::Renew(Renew {
                claim: pinned,
                note: claim.checkpoint().map(str::to_owned),
                branch,
                ..Renew::new(row, seat, expires.since(record.mark.time))
            }),
            Phase::Held { expires } => Self::Throw(Throw {
                adopt: record.event == Event::Adopt,
                reopen: if is_same { Reopen::Always } else { Reopen::Never },
                ..throw_behind(claim, expires.since(record.mark.time))
            }),
            Phase::Released { forced_by } => Self::Return(Return {
                row,
                seat,
                claim: pinned.or((!is_same).then_some(claim.id)),
                note: claim.note.clone(),
                question: claim.open_question().map(str::to_owned),
                branch,
                force: forced_by.is_some(),
            }),
            Phase::Completed(proven) => Self::Accept(Accept {
                row,
                seat,
                claim: pinned,
                proof: claim.proof,
                proven: proven.clone(),
            }),
        })
    }
}

fn throw_behind(claim: &Claim, lease: Span) -> Throw {
    Throw {
        paths: claim.paths.clone(),
        allow: claim.allow.clone(),
        scope: claim.work.first_scope,
        base: claim.work.base,
        branch: claim.work.branch.clone(),
        ..Throw::new(claim.row, claim.seat.clone(), lease, claim.proof)
    }
}
