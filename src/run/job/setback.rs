//! Why work did not land, when an engine might mend it.

use crate::base::error::Failure;
use crate::plan::Doubt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The engine's call ended without an answer.
    Call,
    Review,
    /// The work changes a plan or the settings.
    Forbidden,
    Hook,
    Conflict,
    Proof,
    /// The proof passed, and the work was refused for a doubt.
    Doubt,
    /// A test of the examiner's fails.
    Exam,
}

impl Kind {
    /// How often such a setback goes back to the same engine.
    pub fn chances(self) -> usize {
        match self {
            Self::Call => 0,
            Self::Review | Self::Forbidden | Self::Hook | Self::Proof | Self::Doubt | Self::Exam => 1,
            // Other work may land again while the first conflict is resolved.
            Self::Conflict => 2,
        }
    }

    pub fn reason(self) -> &'static str {
        match self {
            Self::Call => "the last call failed",
            Self::Review => "the review found faults",
            Self::Forbidden | Self::Doubt => "the work was refused",
            Self::Exam => "an examiner's test fails",
            Self::Hook => "a commit hook refused the work",
            Self::Conflict => "the work conflicts",
            Self::Proof => "the proof failed",
        }
    }
}

pub struct Setback {
    pub kind: Kind,
    /// What an engine is told.
    pub complaint: String,
    /// What a person is told, if no engine mends it.
    pub failure: Failure,
    pub doubts: Vec<Doubt>,
}

impl Setback {
    pub fn new(kind: Kind, complaint: String, failure: impl Into<Failure>) -> Self {
        Self {
            kind,
            complaint,
            failure: failure.into(),
            doubts: Vec::new(),
        }
    }

    pub fn of_call(failure: Failure) -> Self {
        Self::new(Kind::Call, format!("It ended early: {failure}"), failure)
    }
}
