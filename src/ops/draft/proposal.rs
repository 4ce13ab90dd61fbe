//! What an engine has proposed, once its words have been made safe and its proofs tested.

use serde::{Deserialize, Serialize};

use crate::base::id::RowId;
use crate::plan::Glob;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Proposal {
    /// The new milestone's heading; null with `--proofs`.
    pub milestone: Option<String>,
    /// The new rows, of which the last is the DoD row. With `--proofs`, the rows that were asked about.
    pub rows: Vec<DraftedRow>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DraftedRow {
    /// The id that the row has, or gets when it is written.
    pub row: RowId,
    /// What will be true when it is done.
    pub text: String,
    /// The lines to put below a new row.
    pub notes: Vec<String>,
    /// The command that is proposed as its proof; null if there is none.
    pub command: Option<String>,
    /// Whether it is expected to turn no test green. It then has no command, and the project's suite proves it.
    #[serde(default)]
    pub chore: bool,
    /// What a new row needs.
    pub needs: Vec<RowId>,
    /// The files that a new row may change.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub paths: Vec<Glob>,
    /// What the test of the command showed.
    pub verdict: ProofVerdict,
    /// Why the command is weak or untried.
    pub why: Option<String>,
    /// What else is wrong with the row, such as a need that was left out.
    pub faults: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ProofVerdict {
    /// It fails on HEAD, as a proof of open work should.
    Fails,
    /// It finds no test on HEAD.
    NoTest,
    /// It proves nothing, or there is none. A new row gets the suite or a `read` proof, and an old one keeps its own.
    Weak,
    /// It was not run.
    Untried,
}

impl DraftedRow {
    /// A row whose command is yet to be tested.
    pub fn new(row: RowId, text: String, command: Option<String>) -> Self {
        Self {
            row,
            text,
            notes: Vec::new(),
            command,
            chore: false,
            needs: Vec::new(),
            paths: Vec::new(),
            verdict: ProofVerdict::Untried,
            why: None,
            faults: Vec::new(),
        }
    }

    /// `cmd COMMAND`, unless the command is weak.
    pub fn proof(&self) -> Option<String> {
        let command = self.command.as_ref().filter(|_| self.verdict != ProofVerdict::Weak)?;
        Some(format!("cmd {command}"))
    }

    pub fn mark_weak(&mut self, why: impl Into<String>) {
        self.verdict = ProofVerdict::Weak;
        self.why = Some(why.into());
    }

    /// All that the engine is asked to mend.
    pub fn complaints(&self) -> impl Iterator<Item = String> {
        let why = self
            .why
            .as_ref()
            .filter(|_| self.verdict == ProofVerdict::Weak && !self.chore);
        let weakness = why.map(|why| format!("its command is weak: {why}"));
        weakness.into_iter().chain(self.faults.iter().cloned())
    }
}
