//! What the judge is told.

use std::sync::Arc;

use super::{Finding, Reason};
use crate::base::id::RowId;
use crate::base::text;
use crate::evidence::results::{Status, Test, TestResults};

/// How a command ended on one tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Passed,
    Failed,
    /// It ran no test, or the tree lacks the test that it names.
    NoTest,
    /// The set-up failed, or time ran out, on a tree that we put together.
    Unknown,
}

/// What a command did on one tree.
#[derive(Clone, Debug)]
pub struct Seen {
    pub end: End,
    pub tests: Arc<TestResults>,
    /// The last lines that it printed.
    pub output: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RowKind {
    /// A task with a `cmd` proof.
    #[default]
    Task,
    /// A milestone's definition of done, which its other rows may have met already.
    Milestone,
    /// A `read` or `gate` row.
    Observed,
}

/// What a row's work changed, plans aside.
#[derive(Clone, Debug, Default)]
pub struct WorkFacts {
    pub is_empty: bool,
    /// Whether another row's work may be mixed in with it.
    pub is_shared: bool,
    pub outside_paths: Vec<String>,
    pub deleted_tests: Vec<String>,
    /// The test files that it adds or changes.
    pub written_tests: Vec<String>,
    /// Those of its test files that the row's proof names one by one.
    pub named_by_proof: Vec<String>,
    /// Those that the row's paths name one by one.
    pub named_by_paths: Vec<String>,
}

/// Whose command it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Guard {
    Proof,
    Suite,
    /// The completed rows that share it.
    Earlier(Vec<RowId>),
}

/// One command on each tree. `None` is a run that was not needed.
#[derive(Clone, Debug)]
pub struct Runs {
    pub guard: Guard,
    pub on_work: Seen,
    pub on_work_again: Option<Seen>,
    pub on_base: Option<Seen>,
    /// On the base, with the work's test files.
    pub without_work: Option<Seen>,
    /// On the work, with the base's test files.
    pub with_old_tests: Option<Seen>,
    pub with_old_tests_again: Option<Seen>,
    /// The files that were put back for those two runs.
    pub changed_tests: Vec<String>,
}

/// All that is known of a row's work.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub kind: RowKind,
    /// `None` where the row's work cannot be told.
    pub work: Option<WorkFacts>,
    pub has_paths: bool,
    /// `None` if the row has no command, or it failed.
    pub proof: Option<Runs>,
    pub is_proof_the_suite: bool,
    /// Whether a completed row has the same proof.
    pub shares_proof: bool,
    /// The suites, and the earlier rows' proofs that they do not cover.
    pub guards: Vec<Runs>,
    /// Signs that the new code is fitted to its tests.
    pub fitted: Vec<Reason>,
}

impl Seen {
    pub fn status(&self, test: &Test) -> Option<Status> {
        self.tests.status(&test.name)
    }

    pub fn passes(&self, test: &Test) -> bool {
        self.status(test) == Some(Status::Passed)
    }

    pub fn fails(&self, test: &Test) -> bool {
        self.status(test).is_some_and(Status::is_red)
    }

    /// Whether all of it passed.
    pub fn is_green(&self) -> bool {
        self.end == End::Passed && self.tests.iter().all(|test| test.status == Status::Passed)
    }

    /// Whether some tests may be absent only because something failed before their turn.
    pub fn is_cut_short(&self) -> bool {
        self.is_cut_shorter_than(&TestResults::default())
    }

    fn is_cut_shorter_than(&self, before: &TestResults) -> bool {
        let is_new = |test: &Test| before.status(&test.name) != Some(test.status);
        let is_skipped_file = |test: &Test| test.status == Status::Skipped && test.file.as_ref() == Some(&test.name);
        (self.tests.is_unfinished && !before.is_unfinished)
            || (self.end == End::Failed && self.tests.red().next().is_none())
            || self
                .tests
                .iter()
                .any(|test| (test.status == Status::NotLoaded || is_skipped_file(test)) && is_new(test))
    }

    /// The tests that passed in `before`, and here fail, are skipped or were never reached.
    pub fn lost_since<'b>(&self, before: &'b Seen) -> Vec<&'b Test> {
        let is_cut_short = self.is_cut_shorter_than(&before.tests);
        let is_lost = |test: &&Test| self.status(test).map_or(is_cut_short, |now| now != Status::Passed);
        before.tests.with(Status::Passed).filter(is_lost).collect()
    }

    /// A test as this run saw it. One that it never reached gets the output of what failed before it.
    pub(super) fn finding(&self, test: &Test) -> Finding {
        if let Some(seen) = self.tests.get(&test.name) {
            return Finding::of_test(seen);
        }
        let is_its_file = |unloaded: &&Test| test.name.starts_with(&unloaded.name);
        let unloaded = || self.tests.with(Status::NotLoaded);
        let cause = unloaded().find(is_its_file).or(unloaded().next());
        Finding {
            output: match cause {
                Some(cause) => cause.output.clone(),
                None if self.end == End::Failed => self.output.clone(),
                None => String::new(),
            },
            ..Finding::of_test(test)
        }
    }
}

impl Runs {
    pub fn new(guard: Guard, on_work: Seen) -> Self {
        Self {
            guard,
            on_work,
            on_work_again: None,
            on_base: None,
            without_work: None,
            with_old_tests: None,
            with_old_tests_again: None,
            changed_tests: Vec::new(),
        }
    }
}

impl std::fmt::Display for Guard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Proof => f.write_str("the proof"),
            Self::Suite => f.write_str("accept.suite"),
            Self::Earlier(rows) => write!(f, "the proof of {}", text::list(rows, 10)),
        }
    }
}

impl Facts {
    pub(super) fn is_work_told(&self) -> bool {
        self.work.as_ref().is_some_and(|work| !work.is_shared)
    }

    pub(super) fn all_runs(&self) -> impl Iterator<Item = &Runs> {
        self.proof.iter().chain(&self.guards)
    }

    pub fn suites(&self) -> impl Iterator<Item = &Runs> {
        self.guards.iter().filter(|runs| runs.guard == Guard::Suite)
    }

    /// Whether a suite ran this test on the work.
    pub fn is_in_suite(&self, test: &Test) -> bool {
        self.suites().any(|suite| suite.on_work.status(test).is_some())
    }

    /// Whether another row's new test would not turn the proof green too. Only then can the two share commits.
    pub fn is_proof_its_own(&self) -> bool {
        let names_tests = |runs: &Runs| runs.on_work.tests.has_names();
        let is_comparable = self.proof.iter().any(names_tests) && self.suites().any(names_tests);
        let is_whole_suite = self.is_proof_the_suite || (is_comparable && self.narrow_proof().is_none());
        !is_whole_suite && !self.shares_proof
    }

    /// The row's proof, if it picks tests of its own and is not the whole suite by another name.
    pub(super) fn narrow_proof(&self) -> Option<&Runs> {
        let proof = self.proof.as_ref().filter(|_| !self.is_proof_the_suite)?;
        let names_a_file = self.work.iter().any(|work| !work.named_by_proof.is_empty());
        let mut in_suite = self.suites().flat_map(|suite| suite.on_work.tests.with(Status::Passed));
        let is_a_part = proof.on_work.tests.has_names() && in_suite.any(|test| !proof.on_work.passes(test));
        (names_a_file || is_a_part).then_some(proof)
    }
}
