//! The four contracts under which an engine is called.

use std::fmt;

use serde::Serialize;

/// What a call is for, which fixes what the model may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Purpose {
    /// Text in, text out: no tools, no system prompt file, and a redacted prompt.
    Learning,
    /// Reads one folder and changes nothing. The prompt is redacted.
    Review,
    /// Runs inside our sandbox, which confines writes to one folder and hides named paths.
    Evaluation,
    /// Writes in one folder, inside the engine's own sandbox.
    Work,
}

impl Purpose {
    /// Every purpose.
    pub const ALL: &[Self] = &[Self::Learning, Self::Review, Self::Evaluation, Self::Work];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Learning => "learning",
            Self::Review => "review",
            Self::Evaluation => "evaluation",
            Self::Work => "work",
        }
    }

    pub(super) fn writes(self) -> bool {
        matches!(self, Self::Evaluation | Self::Work)
    }
}

impl fmt::Display for Purpose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
