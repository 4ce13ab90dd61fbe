//! The lines of a run's record. Every text in them has been cleaned, bounded and redacted.

use serde::{Deserialize, Serialize};

use crate::base::hint::Command;
use crate::base::id::{ProofHash, RowId, Seat};
use crate::base::time::Stamp;
use crate::git::Oid;
use crate::plan::Doubt;

pub(super) const FILE_NAME: &str = "events.jsonl";
/// Starts the note with which a run gives a row back.
pub const NOTE_START: &str = "`run` with ";
/// Start the notes with which `redo` and `reject` give one back.
pub const REDO_START: &str = "A person sent the work back: ";
pub const REJECT_START: &str = "A person rejected the last try: ";

pub fn is_sent_back(note: &str) -> bool {
    note.starts_with(REDO_START) || note.starts_with(REJECT_START)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Line {
    pub at: Stamp,
    #[serde(flatten)]
    pub entry: Entry,
}

/// One thing that happened.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Entry {
    /// The first line. It comes again when the run goes on after a kill.
    Started {
        version: u32,
        #[serde(flatten)]
        setup: Setup,
    },
    RowTaken {
        row: RowId,
        text: String,
        /// From 1.
        job: usize,
        seat: Seat,
    },
    /// `step` numbers the run's calls and proofs, and names the file that has the text of each.
    StepBegan {
        row: RowId,
        step: u32,
        action: Action,
    },
    /// A proof step has had its turn in the queue.
    ProofBegan {
        row: RowId,
        step: u32,
    },
    StepEnded {
        row: RowId,
        step: u32,
        #[serde(flatten)]
        result: StepResult,
    },
    Paused {
        until: Stamp,
        why: String,
    },
    RowEnded {
        row: RowId,
        #[serde(flatten)]
        end: Box<RowEnd>,
    },
    Ended(RunEnd),
}

/// What a run was started with.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Setup {
    /// The run's name.
    pub name: Seat,
    /// The branch that work lands on.
    pub target: String,
    /// In the order in which a row goes to them.
    pub engines: Vec<String>,
    /// How many rows are worked on at once.
    pub jobs: usize,
    /// The rows that were named on its command line.
    #[serde(default)]
    pub named: Vec<RowId>,
    /// The flags that say how it works on a row, which another try at that row needs too.
    #[serde(default)]
    pub flags: Flags,
    /// The flags that say how much it takes on.
    #[serde(default)]
    pub extent: Vec<String>,
    /// Its dollar limit.
    pub max_usd: Option<f64>,
    /// What interrupted runs before it had spent of that limit.
    #[serde(default)]
    pub spent_before: f64,
}

/// The words of a run's command line that say how it works on a row.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(transparent)]
pub struct Flags(pub Vec<String>);

impl Flags {
    /// The command with these words after its own.
    pub fn added_to(&self, command: Command) -> Command {
        self.0.iter().fold(command, Command::word)
    }

    pub fn syncs(&self) -> bool {
        self.has("--sync")
    }

    pub fn opens_requests(&self) -> bool {
        self.has("--pr")
    }

    pub fn is_unconfined(&self) -> bool {
        self.has("--unconfined")
    }

    fn has(&self, flag: &str) -> bool {
        self.0.iter().any(|word| word == flag)
    }
}

impl Setup {
    /// The command that goes on with the run.
    pub fn command(&self) -> Command {
        let aimed = self.named.iter().copied().fold(Command::new("run"), Command::row);
        self.extent.iter().fold(self.flags.added_to(aimed), Command::word)
    }
}

/// What a step is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Action {
    /// An engine works on the row.
    Work {
        /// Its name, with its model if one was named.
        engine: String,
        /// Why the row went back to an engine, if this is not the first call.
        reason: Option<String>,
        /// A hash of what people had written under the row by then.
        notes: Option<ProofHash>,
    },
    /// An engine reviews the work.
    Review {
        /// Its name, without a model.
        engine: String,
    },
    /// An engine writes tests that are to break the work.
    Examine {
        /// Its name, with its model if one was named.
        engine: String,
    },
    /// The work waits its turn, and is proven and landed.
    Proof {
        /// The row's proof.
        command: String,
    },
}

impl Action {
    pub fn engine(&self) -> Option<&str> {
        match self {
            Self::Work { engine, .. } | Self::Review { engine } | Self::Examine { engine } => Some(engine),
            Self::Proof { .. } => None,
        }
    }
}

/// How a step ended.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct StepResult {
    /// How long it took.
    pub seconds: f64,
    /// What the engine said that it cost. Not every engine says.
    pub cost_usd: Option<f64>,
    /// Read and written by the model.
    pub tokens: u64,
    /// What went wrong, if anything did.
    pub problem: Option<String>,
    /// What the engine said that it did.
    pub summary: Option<String>,
}

/// What became of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// Its work is on the target, and the row is completed.
    Landed,
    /// Its work is proven, and waits in a pull request.
    Requested,
    /// Its work is proven, and waits for a person's approval.
    Held,
    /// The engine asked a question that a person must answer.
    Asked,
    /// The proof passed, but the work was refused for a doubt.
    Refused,
    /// The work did not pass, or could not be made or landed.
    Failed,
    /// A person stopped its job, or the run stopped for a reason that is not this row's.
    Stopped,
}

impl Outcome {
    pub fn is_success(self) -> bool {
        matches!(self, Self::Landed | Self::Requested)
    }

    /// Whether the row's own work is at fault.
    pub fn is_trouble(self) -> bool {
        matches!(self, Self::Refused | Self::Failed)
    }
}

/// A row, once a run has finished with it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RowEnd {
    /// What became of it.
    pub outcome: Outcome,
    /// The question, the pull request, or why the work did not land.
    pub why: Option<String>,
    /// What to do about that.
    pub next: Option<String>,
    /// The target's tip once the row had landed, or the pull request's.
    pub commit: Option<Oid>,
    /// The branch that keeps work which is not on the target.
    pub branch: Option<String>,
    /// What the receipt says of the proof.
    pub evidence: Option<String>,
    /// The reasons to doubt the proof, allowed or not.
    #[serde(default)]
    pub doubts: Vec<Doubt>,
    /// What an examiner made of the work.
    #[serde(default)]
    pub examined: Option<super::Examined>,
    /// How much the work changes.
    pub size: Option<Size>,
    /// What the engine said that it did.
    pub summary: Option<String>,
    /// Tasks that the engine proposes. None of them is added to the plan.
    #[serde(default)]
    pub follow_ups: Vec<String>,
    /// New files that git ignores, and that are therefore no part of the work.
    #[serde(default)]
    pub ignored: Vec<String>,
    /// The folder that keeps those files until the row lands.
    pub ignored_kept_in: Option<String>,
}

impl RowEnd {
    pub fn new(outcome: Outcome) -> Self {
        Self {
            outcome,
            why: None,
            next: None,
            commit: None,
            branch: None,
            evidence: None,
            doubts: Vec::new(),
            examined: None,
            size: None,
            summary: None,
            follow_ups: Vec::new(),
            ignored: Vec::new(),
            ignored_kept_in: None,
        }
    }

    /// `why` on one line. A refusal's first line only announces the doubts under it, whose details are indented.
    pub fn cause(&self) -> String {
        let mut lines = self.why.iter().flat_map(|why| why.lines());
        let first = lines.next().unwrap_or_default();
        let doubts: Vec<_> = lines
            .filter(|line| self.outcome == Outcome::Refused && !line.starts_with("  "))
            .collect();
        if doubts.is_empty() {
            return first.to_owned();
        }
        crate::base::text::bounded(&doubts.join("; "), 600)
    }
}

/// How much a row's work changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Size {
    /// Files added, changed or deleted.
    pub files: usize,
    /// Lines added.
    pub added: usize,
    /// Lines removed.
    pub removed: usize,
}

/// How a run ended.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct RunEnd {
    /// Why it stopped, in words.
    pub stopped: String,
    /// Where the plan's rows stood then, in words.
    pub left: String,
    /// The open rows that it did not take. A long list is cut short.
    pub passed_over: Vec<PassedOver>,
    /// Rows that it landed, and whose proofs failed when it ended.
    pub broken: Vec<RowId>,
    /// What would make the next run go better.
    pub advice: Vec<String>,
    /// Whether a signal or `stop` ended it.
    pub interrupted: bool,
}

/// An open row that a run does not take.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PassedOver {
    /// Its id.
    pub row: RowId,
    /// Its text.
    pub text: String,
    /// The reason.
    pub why: String,
    /// What moves it on, if only a person can.
    pub next: Option<String>,
}
