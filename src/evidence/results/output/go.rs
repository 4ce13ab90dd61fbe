//! `go test -v`, which names a package only after its tests.

use std::collections::BTreeMap;

use super::{Status, Test, TestResults};

#[derive(Default)]
pub struct Reader {
    /// The current package's tests. One that has started counts as failed until it is seen to end.
    tests: BTreeMap<String, Test>,
    /// The test whose output is being printed.
    printing: Option<String>,
    /// Whether the package's program printed its own last word.
    has_ended: bool,
    /// What is printed outside any test, such as the compiler's errors.
    errors: Test,
}

impl Reader {
    pub fn read(&mut self, line: &str, results: &mut TestResults) {
        if let Some(name) = ["=== RUN ", "=== CONT ", "=== NAME "]
            .iter()
            .find_map(|start| line.strip_prefix(start))
        {
            self.printing = Some(self.test(name.trim()).name.clone());
        } else if let Some((status, name)) = result_line(line) {
            self.test(name).status = status;
            self.printing = Some(name.to_owned());
        } else if line == "PASS" || line == "FAIL" {
            self.has_ended = !self.tests.is_empty();
            self.printing = None;
        } else if let Some((word, rest)) = line.split_once('\t')
            && ["ok  ", "FAIL"].contains(&word)
            && let Some(package) = rest.split(['\t', ' ']).next()
        {
            self.end_package(package, word == "FAIL", results);
        } else if let Some(test) = self.printing.as_ref().and_then(|name| self.tests.get_mut(name)) {
            test.add_output(line);
        } else if line.contains(".go:") || line.starts_with("panic: ") {
            self.errors.add_output(line);
        }
    }

    /// Tests that no package claims are dropped, as their names could not be compared.
    pub fn finish(self, results: &mut TestResults) {
        results.is_unfinished |= !self.tests.is_empty() && !self.has_ended;
    }

    fn test(&mut self, name: &str) -> &mut Test {
        let started = || Test::new(name, Status::Failed);
        self.tests.entry(name.to_owned()).or_insert_with(started)
    }

    fn end_package(&mut self, package: &str, has_failed: bool, results: &mut TestResults) {
        if has_failed && !self.tests.values().any(|test| test.status.is_red()) {
            results.add(Test {
                output: self.errors.output.clone(),
                ..Test::new(package, Status::NotLoaded)
            });
        }
        results.is_unfinished |= !self.tests.is_empty() && !self.has_ended;
        let tests = std::mem::take(&mut self.tests);
        for (name, test) in &tests {
            // A test passes even if all of its subtests were skipped.
            let start = format!("{name}/");
            let subtests = tests
                .range(start.clone()..)
                .take_while(|(name, _)| name.starts_with(&start));
            let worst = subtests.map(|(_, subtest)| subtest.status).max();
            results.add(Test {
                name: format!("{package}::{name}"),
                status: match (test.status, worst) {
                    (Status::Passed, Some(Status::Skipped)) => Status::Skipped,
                    (status, _) => status,
                },
                ..test.clone()
            });
        }
        self.has_ended = false;
        self.printing = None;
    }
}

/// As in `--- PASS: TestRank (0.00s)`. A test's own output may come before it on the line.
fn result_line(line: &str) -> Option<(Status, &str)> {
    let (word, rest) = line.rsplit_once("--- ")?.1.split_once(": ")?;
    let status = match word {
        "PASS" => Status::Passed,
        "FAIL" => Status::Failed,
        "SKIP" => Status::Skipped,
        _ => return None,
    };
    Some((status, rest.strip_suffix("s)")?.rsplit_once(" (")?.0))
}
