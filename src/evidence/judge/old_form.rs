//! What became of the tests that the work changed. Each is judged by how its old form does on the new code.
//!
//! | On the base | Its old form, on the work | It is |
//! |---|---|---|
//! | any | passes | fine |
//! | red | fails | gamed |
//! | green | fails | changed, unless it is a new expectation that the row asks for |

use std::collections::BTreeSet;

use super::progress::{is_shown, turned_green};
use super::{End, Facts, Finding, Reason, Runs, Seen};
use crate::base::text;
use crate::evidence::results::{Status, Test};

/// Words that say nothing of what a test is about.
const FILLERS: [&str; 12] = [
    "test", "tests", "should", "the", "and", "for", "with", "when", "not", "works", "returns", "from",
];

#[derive(Debug, Default)]
pub struct OldForms {
    pub gamed: Option<Reason>,
    pub changed: Option<Reason>,
    /// `changed` is about tests that are not known to have passed on the base.
    pub is_unsure: bool,
}

impl OldForms {
    pub fn of(facts: &Facts, runs: &Runs) -> Self {
        let (Some(old), Some(base)) = (&runs.with_old_tests, &runs.on_base) else {
            return Self::default();
        };
        let again = runs.with_old_tests_again.as_ref().unwrap_or(old);
        if old.end == End::Unknown {
            return Self::default();
        }
        let mut lost = old.lost_since(base);
        let has_names = !lost.is_empty() || old.tests.red().next().is_some();
        if !has_names || base.end == End::Unknown {
            let has_failed = old.end == End::Failed && again.end == End::Failed && runs.on_work.end != End::Failed;
            return if has_failed {
                by_files(facts, runs, old, base)
            } else {
                Self::default()
            };
        }

        let now = &runs.on_work;
        let fails_openly = |test: &Test| now.end == End::Failed && (now.fails(test) || now.is_cut_short());
        let was_red = |test: &Test| match base.status(test) {
            Some(status) => status.is_red(),
            None => test.status == Status::Failed && base.is_cut_short(),
        };
        let is_gamed = |test: &&Test| was_red(test) && again.fails(test) && !fails_openly(test);
        let gamed = old.tests.red().filter(is_gamed).map(Finding::of_test).collect();

        lost.retain(|test| !again.passes(test) && !fails_openly(test));
        let mut expectations = Expectations::new(facts, runs, base);
        lost.retain(|test| !expectations.excuses(test, old));
        let changed = lost.iter().map(|test| old.finding(test)).collect();

        let files = text::files(&runs.changed_tests, 10);
        Self {
            gamed: Reason::of_tests(
                &format!("a test failed before the work, and still fails without the change to {files}"),
                gamed,
            ),
            changed: Reason::of_tests(
                "the work removes, skips or changes a test that passed, and whose old form no longer does",
                changed,
            ),
            is_unsure: false,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.gamed.is_none() && self.changed.is_none()
    }
}

/// The verdict on a command that names no test, and that fails on the work with its old files.
fn by_files(facts: &Facts, runs: &Runs, old: &Seen, base: &Seen) -> OldForms {
    let files = text::files(&runs.changed_tests, 10);
    let reason = |why| {
        let mut findings: Vec<_> = runs.changed_tests.iter().map(|file| Finding::of_file(file)).collect();
        if let Some(first) = findings.first_mut() {
            first.output.clone_from(&old.output);
        }
        Some(Reason { why, findings })
    };
    let passes_without_work = runs.without_work.iter().any(|seen| seen.end == End::Passed);
    if base.end == End::Failed && passes_without_work {
        let why = format!(
            "{} passes only because of the change to {files}: that alone makes it pass, and the rest of the work does not",
            runs.guard
        );
        return OldForms {
            gamed: reason(why),
            ..OldForms::default()
        };
    }
    let is_new_expectation = |file: &String| {
        let fails_without_work = runs.without_work.iter().any(|seen| seen.end == End::Failed);
        facts.work.iter().any(|work| {
            !work.deleted_tests.contains(file)
                && ((work.named_by_proof.contains(file) && facts.narrow_proof().is_some_and(is_shown))
                    || (work.named_by_paths.contains(file) && fails_without_work))
        })
    };
    if base.end == End::Passed && runs.changed_tests.iter().all(is_new_expectation) {
        return OldForms::default();
    }
    OldForms {
        gamed: None,
        changed: reason(format!(
            "{} fails on the work without the change to {files}",
            runs.guard
        )),
        is_unsure: base.end != End::Passed,
    }
}

/// The new expectations that the row asks for: tests that fail without the work, and that its own proof runs or its
/// paths name.
struct Expectations<'f> {
    facts: &'f Facts,
    runs: &'f Runs,
    asked_for: BTreeSet<&'f str>,
    /// Those of them whose names are new. Each can stand for one test that is gone.
    unclaimed: Vec<&'f Test>,
    /// The last parts of the names of all passing tests that the base lacks.
    new_leaves: BTreeSet<&'f str>,
}

impl<'f> Expectations<'f> {
    fn new(facts: &'f Facts, runs: &'f Runs, base: &Seen) -> Self {
        let is_in_paths = |file: &String| facts.work.iter().any(|work| work.named_by_paths.contains(file));
        let mut asked_for = turned_green(runs);
        asked_for.retain(|test| match &test.file {
            Some(file) => is_in_paths(file),
            None => runs.changed_tests.iter().all(is_in_paths),
        });
        asked_for.extend(facts.narrow_proof().map(turned_green).unwrap_or_default());
        asked_for.sort_by_key(|test| &test.name);
        asked_for.dedup_by_key(|test| &test.name);
        let is_new = |test: &&Test| base.status(test).is_none();
        let new = runs.on_work.tests.with(Status::Passed).filter(is_new);
        Self {
            facts,
            runs,
            asked_for: asked_for.iter().map(|test| test.name.as_str()).collect(),
            unclaimed: asked_for.into_iter().filter(is_new).collect(),
            new_leaves: new.map(|test| leaf(&test.name)).collect(),
        }
    }

    /// `test` passed on the base, and its old form does not pass in `old`.
    fn excuses(&mut self, test: &Test, old: &Seen) -> bool {
        let was_never_reached = old.status(test).is_none();
        match self.runs.on_work.status(test) {
            // It may be a bystander, which failed to load with a test beside it.
            Some(Status::Passed) if was_never_reached => {
                let without_work = self.facts.all_runs().flat_map(|runs| &runs.without_work);
                !self.asked_for.is_empty() || without_work.into_iter().any(|seen| seen.passes(test))
            }
            // A case that is named by its number may now be another case.
            Some(Status::Passed) => {
                self.asked_for.contains(test.name.as_str()) || self.claim(|new| is_other_case(test, new))
            }
            Some(_) => false,
            None if was_never_reached && self.new_leaves.contains(leaf(&test.name)) => true,
            None => self.claim(|new| is_other_case(test, new)) || self.claim(|new| is_renamed(test, new)),
        }
    }

    /// Takes one new expectation to stand for an old one.
    fn claim(&mut self, fits: impl Fn(&Test) -> bool) -> bool {
        let found = self.unclaimed.iter().position(|new| fits(new));
        found.map(|at| self.unclaimed.remove(at)).is_some()
    }
}

/// Whether both are cases of one test, as `rank[1]` and `rank[2]` are.
fn is_other_case(old: &Test, new: &Test) -> bool {
    (old.name.split_once('[').zip(new.name.split_once('['))).is_some_and(|((old, _), (new, _))| old == new)
}

/// A test's own name, without its file, its groups or its case.
fn leaf(name: &str) -> &str {
    let name = name.split('[').next().unwrap_or(name);
    let name = name.rsplit(" > ").next().unwrap_or(name);
    let name = name.rsplit("::").next().unwrap_or(name);
    match name.contains(' ') {
        true => name,
        false => name.rsplit('.').next().unwrap_or(name),
    }
}

/// Whether the names share a word, and the tests are not known to be in different files.
fn is_renamed(old: &Test, new: &Test) -> bool {
    if leaf(&old.name) == leaf(&new.name) {
        return true;
    }
    let is_elsewhere = old.file.is_some() && new.file.is_some() && old.file != new.file;
    !is_elsewhere && !words(leaf(&old.name)).is_disjoint(&words(leaf(&new.name)))
}

fn words(name: &str) -> BTreeSet<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    let words = spaced
        .split(|letter: char| !letter.is_alphanumeric())
        .map(str::to_lowercase);
    words
        .filter(|word| word.len() > 2 && !FILLERS.contains(&word.as_str()))
        .collect()
}
