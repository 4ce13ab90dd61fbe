//! What the work broke of a suite or of an earlier row's proof. A failure counts only if it came twice.

use super::{End, Facts, Finding, Guard, Reason, Runs, Seen};
use crate::evidence::results::{Status, Test};

#[derive(Debug, Default)]
pub struct Breaks<'r> {
    /// Why this is `breaks-earlier`.
    pub reason: Option<Reason>,
    /// The command fails through the work, and for more than the tests that `reason` names.
    pub has_new_failure: bool,
    /// Something failed, and then passed.
    pub is_flaky: bool,
    pub flaky: Vec<&'r Test>,
    pub already_failing: Vec<&'r Test>,
}

impl<'r> Breaks<'r> {
    pub fn of(facts: &Facts, runs: &'r Runs) -> Self {
        let now = &runs.on_work;
        let again = runs.on_work_again.as_ref().unwrap_or(now);
        let Some(base) = runs.on_base.as_ref().filter(|base| base.end != End::Unknown) else {
            // Nothing shows that the suite failed before.
            let has_failed = runs.guard == Guard::Suite && now.end == End::Failed;
            return Self {
                has_new_failure: has_failed && again.end != End::Passed,
                is_flaky: has_failed && again.end == End::Passed,
                ..Self::default()
            };
        };
        // A skip that the work wrote into a test file is judged by that test's old form.
        let is_skip_by_edit =
            |test: &Test| !now.fails(test) && now.end == End::Passed && !runs.changed_tests.is_empty();
        let mut lost = now.lost_since(base);
        lost.retain(|test| !is_skip_by_edit(test));
        let mut new = new_failures(facts, base, now);
        let flaky: Vec<_> = lost
            .iter()
            .chain(&new)
            .copied()
            .filter(|test| again.passes(test))
            .collect();
        lost.retain(|test| !again.passes(test));
        new.retain(|test| again.fails(test));

        let is_worse = |seen: &Seen| base.end == End::Passed && matches!(seen.end, End::Failed | End::NoTest);
        let is_unexplained = |seen: &Seen| is_worse(seen) && seen.tests.red().next().is_none();
        let fails_whole = lost.is_empty() && is_unexplained(again);
        let findings = lost.iter().map(|test| now.finding(test)).collect();
        let what = match &runs.guard {
            Guard::Earlier(_) => format!(
                "{} has a test that passes without the work, and not with it",
                runs.guard
            ),
            Guard::Proof | Guard::Suite => "a test passes without the work, and not with it".to_owned(),
        };
        let is_suites_own_failure = runs.guard == Guard::Suite && now.end == End::Failed;
        let reason = Reason::of_tests(&what, findings).or_else(|| {
            let is_broken = fails_whole || (!new.is_empty() && is_worse(again));
            (is_broken && !is_suites_own_failure).then(|| whole_command(runs, again))
        });
        Self {
            has_new_failure: fails_whole || !new.is_empty(),
            is_flaky: !flaky.is_empty() || (is_worse(now) && again.end == End::Passed),
            flaky,
            already_failing: now.tests.red().filter(|test| base.fails(test)).collect(),
            reason,
        }
    }

    pub fn is_broken(&self) -> bool {
        self.reason.is_some() || self.has_new_failure
    }
}

/// The failing tests that the base lacks, and not just because it never got as far.
fn new_failures<'r>(facts: &Facts, base: &Seen, now: &'r Seen) -> Vec<&'r Test> {
    // A runner that stops at its first failure gets further once that is mended.
    let got_as_far = base.end != End::Failed || (!base.is_cut_short() && base.tests.red().all(|test| now.fails(test)));
    let written = facts.work.iter().flat_map(|work| &work.written_tests);
    let is_in_written_file = |test: &Test| written.clone().any(|file| Some(file) == test.file.as_ref());
    let is_new = |test: &&Test| match base.status(test) {
        None => got_as_far || is_in_written_file(test),
        Some(status) => status == Status::Skipped,
    };
    now.tests
        .red()
        .filter(|test| now.end == End::Failed && is_new(test))
        .collect()
}

fn whole_command(runs: &Runs, seen: &Seen) -> Reason {
    let how = if seen.end == End::NoTest {
        "runs no test"
    } else {
        "fails"
    };
    Reason {
        why: format!("{} passes without the work, and {how} with it", runs.guard),
        findings: vec![Finding {
            output: seen.output.clone(),
            ..Finding::default()
        }],
    }
}
