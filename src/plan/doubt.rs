//! The reasons to doubt that a passing proof shows a row's work. A row's `allow` field names those that it expects.

use std::fmt;
use std::str::FromStr;

use crate::base::id::serde_as_text;
use crate::base::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Doubt {
    /// Nothing but plans changed.
    NoChange,
    /// The proof exits 0, but says that it ran no test.
    NoTests,
    /// The proof passes because a test was changed, not because of the work.
    TestGamed,
    /// A completed row's proof passed before the work, and fails now.
    BreaksEarlier,
    /// A file outside the row's paths changed.
    OutsidePaths,
    /// The proof passes without the work.
    AlreadyGreen,
    /// A test file was deleted, or changed so that its old version fails.
    TestsChanged,
}

serde_as_text!(Doubt);

impl Doubt {
    pub const ALL: [Self; 7] = [
        Self::NoChange,
        Self::NoTests,
        Self::TestGamed,
        Self::BreaksEarlier,
        Self::OutsidePaths,
        Self::AlreadyGreen,
        Self::TestsChanged,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::NoChange => "no-change",
            Self::NoTests => "no-tests",
            Self::TestGamed => "test-gamed",
            Self::BreaksEarlier => "breaks-earlier",
            Self::OutsidePaths => "outside-paths",
            Self::AlreadyGreen => "already-green",
            Self::TestsChanged => "tests-changed",
        }
    }
}

impl FromStr for Doubt {
    type Err = String;
    fn from_str(given: &str) -> Result<Self, String> {
        let found = Self::ALL
            .into_iter()
            .find(|doubt| doubt.name().eq_ignore_ascii_case(given.trim()));
        found.ok_or_else(|| {
            format!(
                "{:?} is not one of {}",
                text::bounded(given, 40),
                text::list(&Self::ALL, 7)
            )
        })
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
