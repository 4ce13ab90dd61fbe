//! Turns what was seen into doubts. Nothing here reads a file or runs a command.
//!
//! The rule is that some test which was red is now green, because of the code, and nothing that was green got worse.
//! `progress` looks for the first half, `breaks` for the second, and `old_form` at the tests that the work changed.

mod breaks;
mod facts;
mod old_form;
mod progress;

use serde::{Deserialize, Serialize};

use super::results::Test;
use crate::base::id::RowId;
use crate::base::{secret, text};
use crate::config::Strictness;
use crate::plan::Doubt;
pub use breaks::Breaks;
pub use facts::{End, Facts, Guard, RowKind, Runs, Seen, WorkFacts};
pub use old_form::OldForms;

/// How many findings a doubt keeps.
const MOST_FINDINGS: usize = 10;
/// How many names a list of tests keeps.
const MOST_NAMES: usize = 1000;

/// Which doubts refuse a row.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub strictness: Strictness,
    pub allowed: Vec<Doubt>,
    /// The row itself says that it turns no test green.
    pub is_chore: bool,
}

/// One test or line that makes a doubt true.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(rename = "DoubtFinding"))]
pub struct Finding {
    /// The test's name, as its runner gives it.
    pub test: Option<String>,
    /// From the repository's root.
    pub file: Option<String>,
    /// From 1. For a test that the work changed, it is the line in the old file.
    pub line: Option<u32>,
    /// What the test printed when it failed, or the lines in question.
    pub output: String,
}

/// One doubt that is true of a row.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Doubted {
    /// Its name, such as `test-gamed`.
    pub doubt: Doubt,
    /// What was seen.
    pub why: String,
    /// The first ten tests or lines that show it.
    pub findings: Vec<Finding>,
    /// Whether the row or a person allowed it.
    pub allowed: bool,
    /// Whether it keeps the row from completing.
    pub refuses: bool,
}

/// How well a proof shows a row's work.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Evidence {
    /// Every doubt that was found, allowed or not.
    pub doubts: Vec<Doubted>,
    /// Whether the proof was seen to fail without the work.
    pub failed_without_work: bool,
    /// The tests that pass with the work and not without it, at most 1,000.
    pub red_to_green: Vec<String>,
    /// Whether the proof named no test, so that the work was judged by exit codes and files.
    pub by_exit_code: bool,
    /// Whether no test went from red to green, as the row said that none would.
    pub chore: bool,
    /// The questions that stayed open, each as the end of the sentence "could not tell ...".
    pub could_not_tell: Vec<&'static str>,
    /// Completed rows whose proof failed on the work, and passed when it was run again.
    pub flaky: Vec<RowId>,
    /// The suite's tests that did so. It is `accept.suite` where the suite names none.
    pub flaky_tests: Vec<String>,
    /// The suite's tests that fail, as they did before the work.
    pub already_failing: Vec<String>,
}

/// A reason for a doubt.
#[derive(Clone, Debug)]
pub struct Reason {
    pub why: String,
    pub findings: Vec<Finding>,
}

impl Evidence {
    pub fn refusals(&self) -> impl Iterator<Item = &Doubted> {
        self.doubts.iter().filter(|doubted| doubted.refuses)
    }

    /// Each doubt by name, allowed or not.
    pub fn doubts_raised(&self) -> Vec<Doubt> {
        self.doubts.iter().map(|doubted| doubted.doubt).collect()
    }

    /// One line for each thing that a reviewer should know, beside the doubts.
    pub fn remarks(&self) -> Vec<String> {
        let questions = self.could_not_tell.iter();
        let mut lines: Vec<_> = questions.map(|question| format!("could not tell {question}")).collect();
        if !self.flaky.is_empty() {
            let rows = text::list(&self.flaky, 10);
            lines.push(format!("the proof of {rows} is flaky: it failed, and then passed"));
        }
        if !self.flaky_tests.is_empty() {
            let tests = text::list(&self.flaky_tests, 3);
            lines.push(format!("{tests} is flaky: it failed, and then passed"));
        }
        lines
    }

    /// Whether the extra runs were made, and left no doubt that was not allowed.
    pub fn is_beyond_doubt(&self) -> bool {
        (self.failed_without_work || self.chore) && self.doubts.iter().all(|doubted| doubted.allowed)
    }
}

impl Finding {
    fn of_test(test: &Test) -> Self {
        Self {
            test: Some(shown_name(test)),
            file: test.file.as_deref().map(|file| text::bounded(file, 200)),
            line: test.line,
            output: test.output.clone(),
        }
    }

    fn of_file(file: &str) -> Self {
        Self {
            file: Some(text::bounded(file, 200)),
            ..Self::default()
        }
    }

    /// As in `tests/a.py:12: test_rank`. Empty if neither is known.
    pub fn heading(&self) -> String {
        let place = self.file.as_ref().map(|file| match self.line {
            Some(line) => format!("{file}:{line}"),
            None => file.clone(),
        });
        let parts: Vec<_> = place.into_iter().chain(self.test.clone()).collect();
        parts.join(": ")
    }

    /// At most `most` lines of the output: its start and its end, since runners differ in where they put the cause.
    pub fn excerpt(&self, most: usize) -> Vec<String> {
        let lines = self.output.lines().filter(|line| !line.trim().is_empty());
        let mut lines: Vec<_> = lines.map(|line| text::bounded(line, 200)).collect();
        if lines.len() > most {
            lines.splice(most / 2..=lines.len() - most.div_ceil(2).max(1), ["...".to_owned()]);
        }
        lines
    }
}

impl Doubted {
    /// Indented lines to follow the doubt's own: the first findings, each with `most` lines of output.
    pub fn details(&self, findings: usize, most: usize) -> String {
        let mut details = String::new();
        let says_more = |finding: &&Finding| finding.line.is_some() || !finding.output.is_empty();
        for finding in self.findings.iter().filter(says_more).take(findings) {
            let heading = finding.heading();
            if !heading.is_empty() {
                details += &format!("\n  {heading}");
            }
            details.extend(finding.excerpt(most).iter().map(|line| format!("\n    {line}")));
        }
        details
    }
}

impl std::fmt::Display for Doubted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let allowed = if self.allowed { " (allowed)" } else { "" };
        write!(f, "{}{allowed}: {}", self.doubt, self.why)
    }
}

impl Reason {
    fn plain(why: impl Into<String>) -> Self {
        Self {
            why: why.into(),
            findings: Vec::new(),
        }
    }

    /// `what` is followed by the tests' names. `None` if there are no findings.
    fn of_tests(what: &str, findings: Vec<Finding>) -> Option<Self> {
        let tests: Vec<_> = findings.iter().filter_map(|finding| finding.test.as_ref()).collect();
        let why = format!("{what}: {}", text::list(&tests, 3));
        (!findings.is_empty()).then_some(Self { why, findings })
    }

    fn of_files(what: &str, files: &[String]) -> Option<Self> {
        (!files.is_empty()).then(|| Self {
            why: format!("{what} {}", text::files(files, 10)),
            findings: files.iter().map(|file| Finding::of_file(file)).collect(),
        })
    }
}

pub fn judge(facts: &Facts, policy: &Policy) -> Evidence {
    let mut reasons = reasons(facts);
    let is_green = |(doubt, _): &(Doubt, Reason)| *doubt == Doubt::AlreadyGreen;
    let chore = policy.is_chore && reasons.iter().any(is_green);
    reasons.retain(|reason| !(chore && is_green(reason)));
    let weigh = |doubt| {
        let own = reasons.iter().filter(|(of, _)| *of == doubt);
        doubted(doubt, own.map(|(_, reason)| reason), facts.kind, policy)
    };
    let mut evidence = Evidence {
        doubts: Doubt::ALL.into_iter().filter_map(weigh).collect(),
        chore,
        could_not_tell: open_questions(facts),
        ..Evidence::default()
    };
    if let Some(proof) = facts.proof.as_ref().filter(|proof| proof.without_work.is_some()) {
        evidence.by_exit_code = !proof.on_work.tests.has_names();
        if facts.is_work_told() && progress::is_shown(proof) {
            evidence.failed_without_work = true;
            evidence.red_to_green = test_names(progress::worth_naming(facts, proof));
        }
    }
    for runs in &facts.guards {
        let breaks = Breaks::of(facts, runs);
        match &runs.guard {
            Guard::Earlier(rows) if breaks.is_flaky => evidence.flaky.extend(rows),
            Guard::Earlier(_) | Guard::Proof => {}
            Guard::Suite => {
                if breaks.is_flaky && breaks.flaky.is_empty() {
                    evidence.flaky_tests.push("accept.suite".to_owned());
                }
                evidence.flaky_tests.extend(test_names(breaks.flaky));
                evidence.already_failing.extend(test_names(breaks.already_failing));
            }
        }
    }
    evidence
}

fn doubted<'r>(
    doubt: Doubt,
    reasons: impl Iterator<Item = &'r Reason>,
    kind: RowKind,
    policy: &Policy,
) -> Option<Doubted> {
    let mut whys: Vec<&str> = Vec::new();
    let mut findings = Vec::new();
    for reason in reasons {
        // Several commands may run the same test.
        let is_known = |finding: &&Finding| {
            findings
                .iter()
                .any(|known: &Finding| known.heading() == finding.heading())
        };
        let new: Vec<_> = reason.findings.iter().filter(|finding| !is_known(finding)).collect();
        if whys.is_empty() || (!whys.contains(&reason.why.as_str()) && new.len() == reason.findings.len()) {
            whys.push(&reason.why);
        }
        findings.extend(new.into_iter().take(MOST_FINDINGS).cloned());
    }
    whys.truncate(3);
    findings.truncate(MOST_FINDINGS);
    // A milestone's other rows may have met its definition of done already.
    let is_refused = match (kind, doubt) {
        (RowKind::Milestone, Doubt::NoChange) => false,
        (RowKind::Milestone, Doubt::AlreadyGreen) => policy.strictness == Strictness::All,
        _ => policy.strictness > Strictness::Off,
    };
    let allowed = policy.allowed.contains(&doubt);
    (!whys.is_empty()).then(|| Doubted {
        doubt,
        why: whys.join("; "),
        findings,
        allowed,
        refuses: is_refused && !allowed,
    })
}

fn reasons(facts: &Facts) -> Vec<(Doubt, Reason)> {
    let mut reasons = Vec::new();
    let mut add = |doubt, reason: Option<Reason>| reasons.extend(reason.map(|reason| (doubt, reason)));
    add(Doubt::NoTests, facts.proof.as_ref().and_then(progress::no_tests));
    let Some(work) = &facts.work else { return reasons };
    // Where another row's work is mixed in, only what the proof itself shows is known to be true of this row.
    if !work.is_shared {
        let outside = "the work changes files outside the row's paths:";
        add(Doubt::OutsidePaths, Reason::of_files(outside, &work.outside_paths));
    }
    if facts.kind == RowKind::Observed {
        return reasons;
    }
    let old_forms: Vec<_> = facts.all_runs().map(|runs| OldForms::of(facts, runs)).collect();
    let dodged = facts.proof.as_ref().and_then(progress::dodged);
    let is_gamed = dodged.is_some() || old_forms.iter().any(|old| old.gamed.is_some());
    add(Doubt::TestGamed, dodged);
    for old in old_forms {
        add(Doubt::TestGamed, old.gamed);
        let is_explained = work.is_shared || (is_gamed && old.is_unsure);
        add(Doubt::TestsChanged, old.changed.filter(|_| !is_explained));
    }
    if !is_gamed {
        add(
            Doubt::AlreadyGreen,
            facts.proof.as_ref().and_then(progress::already_green),
        );
    }
    if work.is_shared {
        let why = "its commits were weighed as another row's work, and its proof cannot tell the two apart";
        add(Doubt::NoChange, (!facts.is_proof_its_own()).then(|| Reason::plain(why)));
        return reasons;
    }
    if work.is_empty {
        add(
            Doubt::NoChange,
            Some(Reason::plain("the work changes nothing but plans")),
        );
    }
    for runs in &facts.guards {
        add(Doubt::BreaksEarlier, Breaks::of(facts, runs).reason);
    }
    // A suite that names its tests has shown what a deleted file was worth.
    if !is_gamed && !facts.suites().any(|suite| suite.on_work.tests.has_names()) {
        add(
            Doubt::TestsChanged,
            Reason::of_files("the work deletes", &work.deleted_tests),
        );
    }
    for fitted in &facts.fitted {
        add(Doubt::SpecialCased, Some(fitted.clone()));
    }
    reasons
}

fn open_questions(facts: &Facts) -> Vec<&'static str> {
    let is_unknown = |seen: &Option<Seen>| seen.as_ref().is_some_and(|seen| seen.end == End::Unknown);
    let needs_work = facts.kind != RowKind::Observed || facts.has_paths;
    let mut earlier = facts.guards.iter().filter(|runs| runs.guard != Guard::Suite);
    let questions = [
        (needs_work && !facts.is_work_told(), "which commits are the work"),
        (
            facts.proof.iter().any(|proof| is_unknown(&proof.without_work)),
            "whether the proof passes without the work",
        ),
        (
            facts.all_runs().any(|runs| is_unknown(&runs.with_old_tests)),
            "whether the old tests pass",
        ),
        (
            earlier.any(|runs| {
                runs.on_work.end == End::Unknown || is_unknown(&runs.on_base) || is_unknown(&runs.on_work_again)
            }),
            "whether earlier proofs still pass",
        ),
    ];
    let open = questions.into_iter().filter(|(is_open, _)| *is_open);
    open.map(|(_, question)| question).collect()
}

fn test_names(tests: Vec<&Test>) -> Vec<String> {
    let first = tests.into_iter().take(MOST_NAMES);
    first.map(shown_name).collect()
}

/// The name of a test's case may hold the values that it was given.
fn shown_name(test: &Test) -> String {
    text::bounded(&secret::mask(&test.name), 200)
}

#[cfg(test)]
mod tests;
