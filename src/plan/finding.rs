//! What lint can find: every code, its severity and its fix.

use std::borrow::Cow;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Blocking,
    Warning,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Blocking { "blocking" } else { "warning" })
    }
}

/// How many blocking findings are kept for one plan, and how many warnings.
pub const MOST_FINDINGS: usize = 50_000;

macro_rules! codes {
    ($($variant:ident = $name:literal, $severity:ident, $fix:literal;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        #[cfg_attr(test, schemars(rename = "FindingCode"))]
        pub enum Code {
            $(#[serde(rename = $name)] $variant),+
        }

        impl Code {
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }

            pub fn severity(self) -> Severity {
                match self { $(Self::$variant => Severity::$severity),+ }
            }

            /// What to do about it.
            pub fn fix(self) -> &'static str {
                match self { $(Self::$variant => $fix),+ }
            }
        }
    };
}

codes! {
    ProofMissing = "PROOF-MISSING", Blocking, "end the row with `~ID | proof: cmd COMMAND`, or indent a checkbox to make it a note";
    RowShape = "ROW-SHAPE", Blocking, "write it as `- [pending] TEXT ~ab12 | proof: cmd COMMAND`";
    RowWrapped = "ROW-WRAPPED", Blocking, "keep the row on one line; `git shadow lint --fix` joins it";
    RowsWithoutTasks = "ROWS-WITHOUT-TASKS", Blocking, "add a `## Tasks` heading above the rows";
    IdDup = "ID-DUP", Blocking, "give this row an id that no other row has";
    ProofClass = "PROOF-CLASS", Blocking, "start the proof with `cmd`, `read` or `gate`";
    ProofUnparseable = "PROOF-UNPARSEABLE", Blocking, "name a program, and close every quote";
    ProofShellOperator = "PROOF-SHELL-OPERATOR", Blocking, "quote it, or ask for a shell: `cmd sh -c 'a && b'`";
    NeedsShape = "NEEDS-SHAPE", Blocking, "list ids only: `needs: ~ab12, ~cd34`";
    NeedsDangle = "NEEDS-DANGLE", Blocking, "correct the id, or take it out of `needs`";
    NeedsCycle = "NEEDS-CYCLE", Blocking, "take one of these needs out";
    DodCount = "DOD-COUNT", Blocking, "leave `(DoD)` only on the one row that proves the milestone";
    DodEarly = "DOD-EARLY", Blocking, "set the DoD row back to `pending`, or move the open rows to another milestone";
    CompletedNoProof = "COMPLETED-NO-PROOF", Blocking, "set it back to `pending`, and close it with `git shadow accept`";
    ProofReceiptShape = "PROOF-RECEIPT-SHAPE", Blocking, "restore the line from git, or delete it and close the row with `git shadow accept`";
    DeferNoWake = "DEFER-NO-WAKE", Blocking, "end it with `| wake: WHAT BRINGS IT BACK`";
    ModeIllegal = "MODE-ILLEGAL", Blocking, "write `- Mode: explore` or `- Mode: ship`";
    SpikeNoEnd = "SPIKE-NO-END", Blocking, "end it with `| ends: YYYY-MM-DD`";
    SpikeDup = "SPIKE-DUP", Blocking, "keep one SPIKE line for each row";
    SpikeExpiredNoDecision = "SPIKE-EXPIRED-NO-DECISION", Blocking, "run `git shadow note 'DECISION ~ID keep|kill|promote WHY'`";
    ShipOverOpenSpike = "SHIP-OVER-OPEN-SPIKE", Blocking, "decide the spike, or write `- Mode: explore`";
    ConflictMarker = "CONFLICT-MARKER", Blocking, "resolve the conflict, and delete its markers";
    FenceUnclosed = "FENCE-UNCLOSED", Blocking, "close it, or delete this line";
    PlanMoved = "PLAN-MOVED", Blocking, "keep the plan where it is until those rows are returned or landed";
    PlanSecret = "PLAN-SECRET", Blocking, "delete it, and revoke it if it was ever pushed";
    TooManyFindings = "TOO-MANY-FINDINGS", Blocking, "check that this file is a plan, and mend the findings that are shown";
    CompletedByHand = "COMPLETED-BY-HAND", Warning, "set it back to `pending`, delete the new receipt, and close it with `git shadow accept`";
    PlanForeign = "PLAN-FOREIGN", Warning, "to make a plan of it, rename it and run `git shadow import FILE`";
    RowContinued = "ROW-CONTINUED", Warning, "join it to the row, or start it with `- ` to make it a note";
    PathsNoComma = "PATHS-NO-COMMA", Warning, "put a comma between globs, or backticks around one that has a space";
    AllowUnknown = "ALLOW-UNKNOWN", Warning, "correct the word, or take it out of `allow`";
    PriorityRange = "PRIORITY-RANGE", Warning, "write a number from 1 (highest) to 5";
    DodDeadlock = "DOD-DEADLOCK", Warning, "take the need out, or move this row to a later milestone";
    ProofTrivial = "PROOF-TRIVIAL", Warning, "use a command that fails until the work is done";
    ProofArgv0 = "PROOF-ARGV0", Warning, "check the spelling, unless this row's work provides the program";
    ProofScript = "PROOF-SCRIPT", Warning, "check the path, unless this row's work provides the script";
    ReadFit = "READ-FIT", Warning, "move the detail to a note or a file";
    TsOrder = "TS-ORDER", Warning, "keep Progress in time order";
    OrphanDecision = "ORPHAN-DECISION", Warning, "check the id, or add the SPIKE line";
    SectionMissing = "SECTION-MISSING", Warning, "add the heading";
    SectionOrder = "SECTION-ORDER", Warning, "move the sections into that order";
    RowStyle = "ROW-STYLE", Warning, "run `git shadow lint --fix`";
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// 0 for the whole file.
    pub line: usize,
    pub code: Code,
    /// The code's own, unless a setting raises it.
    pub severity: Severity,
    /// Safe to print: one bounded line, with no secret in it.
    pub message: Cow<'static, str>,
}

impl Finding {
    pub fn new(line: usize, code: Code, message: impl Into<Cow<'static, str>>) -> Self {
        Self {
            line,
            code,
            severity: code.severity(),
            message: message.into(),
        }
    }

    pub fn is_blocking(&self) -> bool {
        self.severity == Severity::Blocking
    }

    /// The order in which findings are shown.
    pub fn place(&self) -> (usize, Code) {
        (self.line, self.code)
    }
}

/// `NEEDS-DANGLE at line 13: ~dd44 needs ~cc33, which no row has`.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => write!(f, "{}: {}", self.code, self.message),
            line => write!(f, "{} at line {line}: {}", self.code, self.message),
        }
    }
}

/// A piece of the plan, fit to stand in a message.
pub fn quote(words: &str) -> String {
    if crate::base::secret::find(words).is_some() {
        "a secret".to_owned()
    } else {
        format!("`{}`", crate::base::text::bounded(words, 60))
    }
}
