//! Whether the work turned a test of its own proof from red to green.

use super::{End, Facts, Finding, Reason, Runs};
use crate::evidence::results::{Status, Test};

pub fn no_tests(proof: &Runs) -> Option<Reason> {
    let why = match proof.on_work.tests.is_unfinished {
        true => "the proof exits 0, but its test runner never reached its end",
        false => "the proof exits 0, but ran no test",
    };
    (proof.on_work.end == End::NoTest).then(|| Reason::plain(why))
}

/// The tests that pass on the work, and without it fail, are skipped or cannot be reached.
pub fn turned_green(runs: &Runs) -> Vec<&Test> {
    let Some(before) = &runs.without_work else {
        return Vec::new();
    };
    if before.end == End::Unknown || (before.end == End::Passed && !before.tests.has_names()) {
        return Vec::new();
    }
    let passing = runs.on_work.tests.with(Status::Passed);
    passing.filter(|test| !before.passes(test)).collect()
}

/// [`turned_green`], less the tests that were red only because a new one beside them did not load.
pub fn worth_naming<'f>(facts: &Facts, proof: &'f Runs) -> Vec<&'f Test> {
    let all = turned_green(proof);
    let is_own_failure = |test: &Test| proof.without_work.iter().any(|before| before.fails(test));
    let passed_before = |test: &Test| {
        facts
            .all_runs()
            .flat_map(|runs| &runs.on_base)
            .any(|base| base.passes(test))
    };
    let mut new = all.clone();
    new.retain(|test| is_own_failure(test) || !passed_before(test));
    if new.is_empty() { all } else { new }
}

pub fn is_shown(proof: &Runs) -> bool {
    let failed_before = |end| matches!(end, End::Failed | End::NoTest);
    match proof.on_work.end {
        End::Passed if proof.without_work.iter().any(|before| failed_before(before.end)) => true,
        End::Passed | End::Failed => !turned_green(proof).is_empty(),
        End::NoTest | End::Unknown => false,
    }
}

pub fn already_green(proof: &Runs) -> Option<Reason> {
    let before = proof.without_work.as_ref()?;
    if before.end == End::Unknown || proof.on_work.end == End::NoTest || is_shown(proof) {
        return None;
    }
    Some(Reason::plain(match proof.on_work.tests.has_names() {
        true => "no test goes from red to green, so the proof does not show the work",
        false => "the proof passes without the work, so it does not show it",
    }))
}

/// The tests that are red without the work, and that the work got past without making them pass.
pub fn dodged(proof: &Runs) -> Option<Reason> {
    let before = proof.without_work.as_ref().filter(|before| before.end == End::Failed)?;
    let now = &proof.on_work;
    // A test's cases may be made from the code, and so change their names with it.
    let has_other_cases = |test: &Test| {
        let stem = test.name.strip_suffix(']').and_then(|name| name.split_once('['));
        let stem = stem.or_else(|| test.name.rsplit_once('/').filter(|(parent, _)| parent.contains("::")));
        stem.is_some_and(|(stem, _)| now.tests.starting_with(stem).any(|case| case.status == Status::Passed))
    };
    let is_dodged = |test: &&Test| match now.status(test) {
        Some(Status::Passed) => false,
        Some(Status::Skipped) => true,
        Some(Status::Failed | Status::NotLoaded) => now.end != End::Failed,
        None => test.status == Status::Failed && now.end == End::Passed && !has_other_cases(test),
    };
    let findings = before.tests.red().filter(is_dodged).map(Finding::of_test).collect();
    let what = "the proof gets past a test that fails without the work, and does not pass with it";
    Reason::of_tests(what, findings)
}
