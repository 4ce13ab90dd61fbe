//! Reads how many tests ran from a runner's closing line, for the runners and flags that name no test.
//!
//! A command may start several runners, and cargo and go report each target apart, so all summaries are added up.

use super::TestResults;

/// What a runner says when it has nothing to run. Some of them then fail.
const NOTHING_TO_RUN: [&str; 18] = [
    "error: no tests to run",
    "No projects matched the filters",
    "No tasks were executed",
    "NX   No tasks were run",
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

pub fn read(line: &str, results: &mut TestResults) {
    let Some(summary) = summary(line) else { return };
    results.had_nothing_to_run |= !matches!(summary, Summary::Ran(_));
    results.count(match summary {
        Summary::Ran(tests) => tests,
        Summary::NothingToRun => 0,
        Summary::NoSuchTest => -1,
    });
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
