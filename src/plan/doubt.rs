//! The reasons to doubt that a passing proof shows a row's work. A row's `allow` field names those that it expects.

use std::fmt;
use std::str::FromStr;

use crate::base::id::serde_as_text;
use crate::base::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Doubt {
    /// Nothing but plans changed.
    NoChange,
    /// The proof exits 0, but ran no test, or its runner never reached its end.
    NoTests,
    /// A test that was red was changed or dodged, and the code never made it green.
    TestGamed,
    /// A test of the suite, or a completed row's proof, passed before the work and does not now.
    BreaksEarlier,
    /// A file outside the row's paths changed.
    OutsidePaths,
    /// No test goes from red to green.
    AlreadyGreen,
    /// A test that was green was removed, skipped or changed, and its old form fails.
    TestsChanged,
    /// The new code is fitted to its tests, and not to the task.
    SpecialCased,
    /// The proof is the suite, and fails where it failed before the work. Unless that is allowed, the proof has failed.
    AlreadyFailing,
}

serde_as_text!(Doubt);

impl Doubt {
    pub const ALL: [Self; 9] = [
        Self::NoChange,
        Self::NoTests,
        Self::TestGamed,
        Self::BreaksEarlier,
        Self::OutsidePaths,
        Self::AlreadyGreen,
        Self::TestsChanged,
        Self::SpecialCased,
        Self::AlreadyFailing,
    ];

    /// What a new row allows. One that `has_default_proof` has the suite, because nobody chose another.
    pub fn expected(is_chore: bool, has_default_proof: bool) -> Vec<Self> {
        let chore = is_chore.then_some(Self::AlreadyGreen);
        let old_failures = has_default_proof.then_some(Self::AlreadyFailing);
        chore.into_iter().chain(old_failures).collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::NoChange => "no-change",
            Self::NoTests => "no-tests",
            Self::TestGamed => "test-gamed",
            Self::BreaksEarlier => "breaks-earlier",
            Self::OutsidePaths => "outside-paths",
            Self::AlreadyGreen => "already-green",
            Self::TestsChanged => "tests-changed",
            Self::SpecialCased => "special-cased",
            Self::AlreadyFailing => "already-failing",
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
                text::list(&Self::ALL, Self::ALL.len())
            )
        })
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
