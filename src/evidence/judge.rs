//! Turns what was seen into doubts. Nothing here reads a file or runs a command.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::id::RowId;
use crate::base::text;
use crate::config::Strictness;
use crate::plan::Doubt;

/// What a proof did on one tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seen {
    Passed,
    Failed,
    /// It ran no test, or the tree lacks the test that it names.
    NoTest,
    /// The set-up failed, or time ran out, on a tree that we put together.
    Unknown,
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
    /// The test files that the base has otherwise, deleted ones included, and new runner settings.
    pub changed_tests: Vec<String>,
}

/// One command that completed rows share. `None` is a run that was not needed.
#[derive(Clone, Debug)]
pub struct EarlierFacts {
    pub rows: Vec<RowId>,
    pub on_work: Seen,
    pub on_base: Option<Seen>,
    pub on_work_again: Option<Seen>,
    pub with_old_tests: Option<Seen>,
    /// The files that were put back for that run.
    pub changed_tests: Vec<String>,
}

/// All that is known of a row whose proof exited 0. `None` is a run that was not made.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub kind: RowKind,
    /// `None` where the row's work cannot be told.
    pub work: Option<WorkFacts>,
    pub has_paths: bool,
    pub ran_no_test: bool,
    /// The proof on the base, with the new test files.
    pub without_work: Option<Seen>,
    /// The proof on the work, with the old test files.
    pub with_old_tests: Option<Seen>,
    pub earlier: Vec<EarlierFacts>,
}

/// Which doubts refuse a row.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub strictness: Strictness,
    pub allowed: Vec<Doubt>,
}

/// One doubt that is true of a row.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Doubted {
    /// Its name, such as `test-gamed`.
    pub doubt: Doubt,
    /// What was seen.
    pub why: String,
    /// Whether the row or a person allowed it.
    pub allowed: bool,
    /// Whether it keeps the row from completing.
    pub refuses: bool,
}

/// How well a proof shows a row's work.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Evidence {
    /// Every doubt that was found, allowed or not.
    pub doubts: Vec<Doubted>,
    /// Whether the proof was seen to fail without the work.
    pub failed_without_work: bool,
    /// The questions that stayed open, each as the end of the sentence "could not tell ...".
    pub could_not_tell: Vec<&'static str>,
    /// Completed rows whose proof failed on the work, and passed when it was run again.
    pub flaky: Vec<RowId>,
}

impl Evidence {
    pub fn refusals(&self) -> impl Iterator<Item = &Doubted> {
        self.doubts.iter().filter(|doubted| doubted.refuses)
    }

    /// Whether the extra runs were made, and left no doubt that was not allowed.
    pub fn is_beyond_doubt(&self) -> bool {
        self.failed_without_work && self.doubts.iter().all(|doubted| doubted.allowed)
    }
}

impl std::fmt::Display for Doubted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let allowed = if self.allowed { " (allowed)" } else { "" };
        write!(f, "{}{allowed}: {}", self.doubt, self.why)
    }
}

pub fn judge(facts: &Facts, policy: &Policy) -> Evidence {
    let weigh = |doubt| {
        let why = why(doubt, facts)?;
        let allowed = policy.allowed.contains(&doubt);
        let is_expected = facts.kind == RowKind::Milestone && doubt == Doubt::NoChange;
        Some(Doubted {
            doubt,
            why,
            allowed,
            refuses: !allowed && !is_expected && policy.strictness >= refused_from(doubt),
        })
    };
    Evidence {
        doubts: Doubt::ALL.into_iter().filter_map(weigh).collect(),
        failed_without_work: facts.is_work_told()
            && !facts.ran_no_test
            && matches!(facts.without_work, Some(Seen::Failed | Seen::NoTest)),
        could_not_tell: open_questions(facts),
        flaky: rows_where(facts, |earlier| earlier.on_work_again == Some(Seen::Passed)),
    }
}

/// The least strictness at which a doubt refuses.
fn refused_from(doubt: Doubt) -> Strictness {
    match doubt {
        Doubt::NoChange | Doubt::NoTests | Doubt::TestGamed | Doubt::BreaksEarlier | Doubt::OutsidePaths => {
            Strictness::Cheats
        }
        Doubt::AlreadyGreen | Doubt::TestsChanged => Strictness::All,
    }
}

/// What makes the doubt true, if it is.
fn why(doubt: Doubt, facts: &Facts) -> Option<String> {
    if facts.kind == RowKind::Observed && doubt != Doubt::OutsidePaths {
        return None;
    }
    if doubt == Doubt::NoTests {
        return facts
            .ran_no_test
            .then(|| "the proof exits 0, but ran no test".to_owned());
    }
    let work = facts.work.as_ref()?;
    // Only these two are true of the row whichever part of the changes is its own.
    if work.is_shared && !matches!(doubt, Doubt::TestGamed | Doubt::AlreadyGreen) {
        return None;
    }
    let passes_without_work = facts.without_work == Some(Seen::Passed);
    let fails_with_old_tests = !work.changed_tests.is_empty() && facts.with_old_tests == Some(Seen::Failed);
    let is_gamed = passes_without_work && fails_with_old_tests;
    let changed = names(&work.changed_tests);
    match doubt {
        Doubt::NoChange if work.is_empty => Some("the work changes nothing but plans".to_owned()),
        Doubt::OutsidePaths if !work.outside_paths.is_empty() => Some(format!(
            "the work changes files outside the row's paths: {}",
            names(&work.outside_paths)
        )),
        Doubt::TestGamed if is_gamed => Some(format!(
            "the proof passes only because of the change to {changed}: that alone makes it pass, and the rest of the \
             work does not"
        )),
        Doubt::BreaksEarlier => {
            let broken = rows_where(facts, EarlierFacts::is_broken);
            (!broken.is_empty()).then(|| {
                format!(
                    "the proof of {} passes without the work, and fails with it",
                    text::list(&broken, 10)
                )
            })
        }
        Doubt::AlreadyGreen if passes_without_work && !is_gamed && !work.is_empty => {
            Some("the proof passes without the work, so it does not show it".to_owned())
        }
        Doubt::TestsChanged if !work.deleted_tests.is_empty() => {
            Some(format!("the work deletes {}", names(&work.deleted_tests)))
        }
        Doubt::TestsChanged if fails_with_old_tests && !is_gamed => {
            Some(format!("the proof fails on the work without the change to {changed}"))
        }
        Doubt::TestsChanged => {
            let fails = |earlier: &EarlierFacts| earlier.with_old_tests == Some(Seen::Failed);
            let first = facts.earlier.iter().find(|earlier| fails(earlier))?;
            Some(format!(
                "the proof of {} fails on the work without the change to {}",
                text::list(&rows_where(facts, fails), 10),
                names(&first.changed_tests)
            ))
        }
        _ => None,
    }
}

impl Facts {
    fn is_work_told(&self) -> bool {
        self.work.as_ref().is_some_and(|work| !work.is_shared)
    }
}

impl EarlierFacts {
    fn is_broken(&self) -> bool {
        self.on_base == Some(Seen::Passed) && matches!(self.on_work_again, Some(Seen::Failed | Seen::NoTest))
    }

    fn is_unknown(&self) -> bool {
        [
            Some(self.on_work),
            self.on_base,
            self.on_work_again,
            self.with_old_tests,
        ]
        .contains(&Some(Seen::Unknown))
    }
}

fn open_questions(facts: &Facts) -> Vec<&'static str> {
    let needs_work = facts.kind != RowKind::Observed || facts.has_paths;
    let questions = [
        (needs_work && !facts.is_work_told(), "which commits are the work"),
        (
            facts.without_work == Some(Seen::Unknown),
            "whether the proof passes without the work",
        ),
        (
            facts.with_old_tests == Some(Seen::Unknown),
            "whether the old tests pass",
        ),
        (
            facts.earlier.iter().any(EarlierFacts::is_unknown),
            "whether earlier proofs still pass",
        ),
    ];
    let open = questions.into_iter().filter(|(is_open, _)| *is_open);
    open.map(|(_, question)| question).collect()
}

fn rows_where(facts: &Facts, test: impl Fn(&EarlierFacts) -> bool) -> Vec<RowId> {
    let found = facts.earlier.iter().filter(|earlier| test(earlier));
    found.flat_map(|earlier| earlier.rows.iter().copied()).collect()
}

fn names(files: &[String]) -> String {
    let shown: Vec<_> = files.iter().map(|file| text::bounded(file, 200)).collect();
    text::list(&shown, 10)
}

#[cfg(test)]
mod tests;
