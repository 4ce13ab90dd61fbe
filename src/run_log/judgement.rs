//! What the verdict said of a row's work, kept beside the proof's output so that it can be shown with the diff.

use serde::{Deserialize, Serialize};

use super::history::text_file;
use super::{Action, Result, RunHistory, Step};
use crate::base::fs;
use crate::base::id::RowId;
use crate::engine::{redact, sanitized_line};
use crate::evidence::{Doubted, Evidence, Finding};
use crate::plan::Doubt;

const MOST_BYTES: u64 = 16 << 20;
const MOST_OUTPUT_LINES: usize = 6;

/// Every text in it has been redacted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Judgement {
    /// The tests that pass with the work and not without it.
    pub red_to_green: Vec<String>,
    pub doubts: Vec<JudgedDoubt>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JudgedDoubt {
    pub doubt: Doubt,
    pub why: String,
    pub allowed: bool,
    pub places: Vec<Finding>,
}

impl RunHistory {
    fn judgement_of(&self, step: &Step) -> Result<Option<Judgement>> {
        let bytes = fs::read(&text_file(&self.folder, step.step).with_extension("json"), MOST_BYTES)?;
        Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }
}

impl Judgement {
    pub fn of(evidence: &Evidence) -> Self {
        let line = |words: &String| sanitized_line(words, 600);
        let judged = |doubted: &Doubted| JudgedDoubt {
            doubt: doubted.doubt,
            why: line(&doubted.why),
            allowed: doubted.allowed,
            places: Vec::from_iter(doubted.findings.iter().map(|finding| Finding {
                test: finding.test.as_ref().map(line),
                file: finding.file.as_ref().map(line),
                line: finding.line,
                output: redact(&finding.excerpt(MOST_OUTPUT_LINES).join("\n")),
            })),
        };
        Self {
            red_to_green: evidence.red_to_green.iter().map(line).collect(),
            doubts: evidence.doubts.iter().map(judged).collect(),
        }
    }

    /// What the last proof of a row found, unless an engine has worked on the row since. `runs` are the oldest first.
    pub fn last(runs: &[RunHistory], row: RowId) -> Result<Option<Judgement>> {
        for run in runs.iter().rev() {
            let history = run.rows.iter().find(|history| history.row == row);
            for step in history.iter().flat_map(|history| history.steps.iter().rev()) {
                match step.action {
                    Action::Proof { .. } => return run.judgement_of(step),
                    Action::Work { .. } => return Ok(None),
                    Action::Review { .. } | Action::Examine { .. } => {}
                }
            }
        }
        Ok(None)
    }
}
