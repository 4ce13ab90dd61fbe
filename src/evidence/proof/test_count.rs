//! Reads from a command's output whether a test runner ran any test.
//!
//! A command may start several runners, and cargo and go report each target apart, so all summaries are added up.

use super::ran::Outcome;
use crate::base::process::Stream;
use crate::base::text;

/// No summary is longer, so the rest of a line is not kept.
const LINE_BYTES: usize = 400;

/// What a runner says when it has nothing to run. Some of them then fail.
const NOTHING_TO_RUN: [&str; 14] = [
    "ERROR: not found: ",
    "ERROR: file or directory not found: ",
    "error: Justfile does not contain recipe",
    "no tests ran in ",
    "no tests collected",
    "No tests found",
    "No test files found",
    "Error: No test files found",
    "Could not find '",
    "error: no test target named",
    "npm error Missing script",
    "npm ERR! Missing script",
    "[INFO] No tests to run",
    "[INFO] Tests are skipped",
];

#[derive(Debug, PartialEq, Eq)]
enum Summary {
    /// This many tests ran. A negative number takes back tests that another line counts but that did not run.
    Ran(i64),
    /// The runner found nothing to run, which explains a failure.
    NothingToRun,
    /// unittest reports a test that does not exist as one test that failed.
    NoSuchTest,
}

#[derive(Debug, Default)]
pub struct TestCount {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
    /// `None` until a summary has been seen.
    tests: Option<i64>,
    had_nothing_to_run: bool,
}

impl TestCount {
    pub fn read(&mut self, stream: Stream, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let line = match stream {
                Stream::Stdout => &mut self.stdout,
                Stream::Stderr => &mut self.stderr,
            };
            line.extend(piece.iter().take(LINE_BYTES.saturating_sub(line.len())));
            if piece.ends_with(b"\n") {
                let line = std::mem::take(line);
                self.add(&line);
            }
        }
    }

    /// A failure counts only when the runner says that having no test is its cause.
    pub fn ran_no_test(mut self, outcome: &Outcome) -> bool {
        for line in [std::mem::take(&mut self.stdout), std::mem::take(&mut self.stderr)] {
            self.add(&line);
        }
        self.tests.is_some_and(|tests| tests <= 0) && (*outcome == Outcome::Passed || self.had_nothing_to_run)
    }

    fn add(&mut self, line: &[u8]) {
        let Some(summary) = summary(&without_colors(&text::from_bytes(line))) else {
            return;
        };
        let tests = match summary {
            Summary::Ran(tests) => tests,
            Summary::NothingToRun => 0,
            Summary::NoSuchTest => -1,
        };
        self.had_nothing_to_run |= !matches!(summary, Summary::Ran(_));
        self.tests = Some(self.tests.unwrap_or(0).saturating_add(tests));
    }
}

fn without_colors(line: &str) -> String {
    let mut pieces = line.split("\x1b[");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        plain += piece.split_once(char::is_alphabetic).map_or("", |(_, rest)| rest);
    }
    plain
}

fn summary(line: &str) -> Option<Summary> {
    let line = line.trim_matches(|c: char| c == '=' || c.is_whitespace());
    if NOTHING_TO_RUN.iter().any(|start| line.starts_with(start)) {
        return Some(Summary::NothingToRun);
    }
    // With `needed by`, it is a source file that is missing.
    if line.starts_with("make: *** No rule to make target ") && !line.contains("needed by") {
        return Some(Summary::NothingToRun);
    }
    rust(line)
        .or_else(|| go(line))
        .or_else(|| pytest(line))
        .or_else(|| unittest(line))
        .or_else(|| javascript(line))
        .or_else(|| java(line))
        .or_else(|| ruby(line))
}

fn words(line: &str) -> Vec<&str> {
    let words = line.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.is_empty()).collect()
}

/// The sum of the numbers that stand before one of `labels`, as in `3 passed`.
fn before(line: &str, labels: &[&str]) -> Option<i64> {
    let words = words(line);
    let labelled = words.windows(2).filter(|pair| labels.contains(&pair[1]));
    let numbers = labelled.filter_map(|pair| pair[0].parse::<u32>().ok());
    numbers.map(i64::from).reduce(i64::saturating_add)
}

/// The number that follows `label`, as in `Skipped: 3`.
fn after(line: &str, label: &str) -> Option<i64> {
    let (_, rest) = line.split_once(label)?;
    words(rest).first()?.parse::<u32>().ok().map(i64::from)
}

fn starts_with_number(line: &str) -> bool {
    line.starts_with(|c: char| c.is_ascii_digit())
}

fn rust(line: &str) -> Option<Summary> {
    let is_nextest = line.starts_with("Summary [") && line.contains(" run: ");
    if !line.starts_with("test result: ") && !is_nextest {
        return None;
    }
    before(line, &["passed", "failed", "measured"]).map(Summary::Ran)
}

fn go(line: &str) -> Option<Summary> {
    let (status, rest) = line.split_once('\t')?;
    let is_empty = rest.ends_with("[no tests to run]") || rest.ends_with("[no test files]");
    matches!(status.trim_end(), "ok" | "?" | "FAIL").then_some(Summary::Ran((!is_empty).into()))
}

fn pytest(line: &str) -> Option<Summary> {
    let (counts, time) = line.rsplit_once(" in ").filter(|_| starts_with_number(line))?;
    time.split(' ').next()?.strip_suffix('s')?.parse::<f64>().ok()?;
    match before(counts, &["passed", "failed", "error", "errors", "xpassed"]) {
        // pytest leaves out a count of none, so `0 errors in 1.2s` is some other tool's.
        Some(0) => None,
        Some(tests) => Some(Summary::Ran(tests)),
        None if counts.ends_with(" collected") => Some(Summary::Ran(0)),
        None => before(counts, &["skipped", "deselected", "xfailed"]).map(|_| Summary::NothingToRun),
    }
}

fn unittest(line: &str) -> Option<Summary> {
    if line.starts_with("Ran ") && line.contains(" in ") {
        return before(line, &["test", "tests"]).map(Summary::Ran);
    }
    if line.starts_with("OK (") {
        return after(line, "skipped=").map(|skipped| Summary::Ran(-skipped));
    }
    let is_missing = line.starts_with("AttributeError: ") && line.contains("has no attribute 'test");
    is_missing.then_some(Summary::NoSuchTest)
}

fn javascript(line: &str) -> Option<Summary> {
    // jest and vitest
    if line.starts_with("Tests: ") || line.starts_with("Tests  ") {
        let none = || before(line, &["total", "skipped", "todo"]).map(|_| 0);
        return before(line, &["passed", "failed"]).or_else(none).map(Summary::Ran);
    }
    // node --test
    if let Some(count) = line.strip_prefix("# ").or_else(|| line.strip_prefix("ℹ ")) {
        let (label, number) = count.split_once(' ')?;
        let number: u32 = number.parse().ok()?;
        return matches!(label, "pass" | "fail").then_some(Summary::Ran(number.into()));
    }
    // mocha
    let is_mocha = starts_with_number(line) && (line.contains(" passing (") || line.ends_with(" failing"));
    is_mocha
        .then(|| before(line, &["passing", "failing"]))?
        .map(Summary::Ran)
}

fn java(line: &str) -> Option<Summary> {
    if let Some(task) = line.strip_prefix("> Task :") {
        let (name, status) = task.split_once(' ').unwrap_or((task, ""));
        let is_test = name == "test" || name.ends_with(":test");
        return is_test.then(|| Summary::Ran((!matches!(status, "NO-SOURCE" | "SKIPPED")).into()));
    }
    Some(Summary::Ran(after(line, "Tests run: ")? - after(line, "Skipped: ")?))
}

fn ruby(line: &str) -> Option<Summary> {
    if !starts_with_number(line) || !line.contains(" failure") {
        return None;
    }
    let tests = before(line, &["example", "examples", "runs"])?;
    Some(Summary::Ran(tests - before(line, &["pending", "skips"]).unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ran_no_test(output: &str, outcome: &Outcome) -> bool {
        let mut count = TestCount::default();
        for piece in output.as_bytes().chunks(7) {
            count.read(Stream::Stdout, piece);
        }
        count.ran_no_test(outcome)
    }

    #[test]
    fn a_pass_without_a_test_is_seen() {
        for output in [
            "test result: ok. 0 passed; 0 failed; 2 ignored; 0 measured; 5 filtered out; finished in 0.00s",
            "ok  \texample.com/a\t0.002s [no tests to run]\n?   \texample.com/b\t[no test files]\n",
            "\x1b[33m===== \x1b[1m2 skipped\x1b[0m, 1 warning in 0.01s =====\x1b[0m\n",
            "3 tests collected in 0.01s\n",
            "Ran 2 tests in 0.000s\n\nOK (skipped=2)\n",
            "No tests found, exiting with code 0\n",
            "Tests:       2 skipped, 2 total\n",
            "      Tests  1 skipped (1)\n",
            "# tests 1\n# pass 0\n# fail 0\n# skipped 1\n",
            "  0 passing (1ms)\n  1 pending\n",
            "[WARNING] Tests run: 2, Failures: 0, Errors: 0, Skipped: 2\n",
            "> Task :test NO-SOURCE\n",
            "1 example, 0 failures, 1 pending\n",
            "0 runs, 0 assertions, 0 failures, 0 errors, 0 skips\n",
        ] {
            assert!(ran_no_test(output, &Outcome::Passed), "{output}");
        }
    }

    #[test]
    fn one_test_anywhere_or_no_summary_is_no_doubt() {
        for output in [
            "",
            "0 errors, 2 warnings in 1.2s\n",
            "all good\n0 errors found\n0 files skipped\n",
            "test result: ok. 1 passed; 0 failed; 0 ignored\ntest result: ok. 0 passed; 0 failed; 0 ignored\n",
            "?   \texample.com/b\t[no test files]\nok  \texample.com/a\t(cached)\n",
            "1 passed, 9 skipped in 61.20s (0:01:01)\n",
            "Ran 3 tests in 0.000s\n\nOK (skipped=2)\n",
            "Tests:       2 skipped, 1 passed, 3 total\n",
            "ℹ pass 2\nℹ fail 0\n",
            "> Task :a:test NO-SOURCE\n> Task :b:test\n",
            "2 examples, 0 failures, 1 pending\n",
        ] {
            assert!(!ran_no_test(output, &Outcome::Passed), "{output}");
        }
    }

    #[test]
    fn a_failure_is_put_down_to_a_missing_test_only_when_the_runner_says_so() {
        let failed = Outcome::Code(1);
        assert!(ran_no_test(
            "ERROR: not found: a.py::test_b\nno tests ran in 0.01s\n",
            &failed
        ));
        assert!(ran_no_test("error: no test target named `b`\n", &failed));
        assert!(ran_no_test(
            "AttributeError: type object 'T' has no attribute 'test_b'\nRan 1 test in 0.0s\n",
            &failed
        ));
        assert!(ran_no_test(
            "ERROR: not found: a.py::test_b\n1 warning in 0.01s\n",
            &failed
        ));
        assert!(ran_no_test(
            "make: *** No rule to make target 'lint'.  Stop.\n",
            &failed
        ));
        assert!(!ran_no_test(
            "make: *** No rule to make target 'a.c', needed by 'lint'.  Stop.\n",
            &failed
        ));
        assert!(!ran_no_test("1 error in 0.05s\n", &failed));
        assert!(!ran_no_test(
            "test result: ok. 0 passed; 0 failed\nerror: test failed (signal: 6)\n",
            &failed
        ));
    }
}
