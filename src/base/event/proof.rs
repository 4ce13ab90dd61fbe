//! What is said while proofs run.

use std::fmt;

use serde::Serialize;

use crate::base::id::RowId;
use crate::base::text;

/// Each displays as one line of progress.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProofEvent {
    /// A command starts on a commit.
    Started {
        step: String,
        commit: String,
        command: String,
    },
    /// A command starts that only serves to weigh the evidence.
    Weighing { question: String, command: String },
    /// `verify` has the result of one command, which these rows share.
    Verified {
        done: usize,
        of: usize,
        rows: Vec<RowId>,
        passed: bool,
    },
}

impl fmt::Display for ProofEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Started { step, commit, command } => {
                write!(f, "running {step} on a clean checkout of {commit}: {command}")
            }
            Self::Weighing { question, command } => write!(f, "trying {question}: {command}"),
            Self::Verified { done, of, rows, passed } => {
                let result = if *passed { "passed" } else { "failed" };
                write!(f, "[{done}/{of}] {} {result}", text::list(rows, 6))
            }
        }
    }
}
