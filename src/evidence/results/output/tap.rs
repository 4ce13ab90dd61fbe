//! TAP, as `node --test`, tape, bats and others print it.

use super::{Groups, Status, Test, TestResults, indented};
use crate::evidence::results::MOST_TESTS;

#[derive(Default)]
pub struct Reader {
    /// A line such as `ok 1` is TAP only beside a version or a plan.
    has_version: bool,
    has_plan: bool,
    /// How many tests a plan at the start promised that have not come yet.
    promised: usize,
    /// How many came since the last plan.
    came: usize,
    groups: Groups,
    /// tape names a test in a comment, and reports its assertions. They are all taken for that test.
    comment: Option<String>,
    has_subtests: bool,
    /// Comments since the last test, in which node prints why a file did not load.
    printed: Test,
    tests: Vec<Test>,
    /// The indent of the last test.
    last_indent: usize,
    is_in_details: bool,
}

impl Reader {
    pub fn read(&mut self, line: &str) {
        let (indent, line) = indented(line);
        if self.is_in_details && indent > self.last_indent {
            self.read_detail(line);
        } else if line == "---" && indent > self.last_indent {
            self.is_in_details = true;
        } else if line.starts_with("TAP version ") && indent == 0 {
            self.has_version = true;
            self.has_plan = false;
        } else if let Some(name) = line.strip_prefix("# Subtest: ") {
            self.has_subtests = true;
            self.groups.open(indent, name);
        } else if let Some(comment) = line.strip_prefix("# ") {
            self.comment = Some(comment.to_owned());
            self.printed.add_output(comment);
        } else if let Some(count) = plan(line).filter(|_| indent == 0) {
            self.has_plan = true;
            self.promised += if self.came == 0 { count } else { 0 };
            self.came = 0;
        } else if let Some((status, name)) = test_line(line) {
            self.add(indent, status, name);
        }
    }

    pub fn finish(self, results: &mut TestResults) -> Vec<Test> {
        if !self.has_version && !self.has_plan {
            return Vec::new();
        }
        results.count(0);
        results.is_unfinished |= !self.has_plan || self.promised > 0;
        self.tests
    }

    fn add(&mut self, indent: usize, status: Status, name: &str) {
        if indent == 0 {
            match self.promised {
                0 => self.came += 1,
                _ => self.promised -= 1,
            }
        }
        let is_tape = self.has_version && !self.has_plan && !self.has_subtests;
        let name = match &self.comment {
            Some(comment) if is_tape => comment.clone(),
            _ => self.groups.name(indent, name),
        };
        let printed = std::mem::take(&mut self.printed).output;
        let children = format!("{name} > ");
        let children = self
            .tests
            .iter()
            .rev()
            .take_while(|test| test.name.starts_with(&children));
        // A group says no more than its tests do, unless it fails by itself.
        let status = match children.map(|test| test.status).max() {
            None => Some(status),
            Some(worst) if status.is_red() && !worst.is_red() => Some(Status::NotLoaded),
            Some(_) => None,
        };
        self.last_indent = indent;
        self.is_in_details = false;
        match status.filter(|_| self.tests.len() < MOST_TESTS) {
            Some(status) => self.tests.push(Test {
                output: printed,
                ..Test::new(name, status)
            }),
            // Its details belong to no test.
            None => self.last_indent = usize::MAX,
        }
    }

    fn read_detail(&mut self, line: &str) {
        let Some(test) = self.tests.last_mut() else { return };
        if line == "..." {
            self.is_in_details = false;
        } else if line == "type: 'suite'" && test.status == Status::Passed {
            // It has no tests.
            test.status = Status::Skipped;
        } else if let Some(place) = line.strip_prefix("location: ") {
            let mut parts = place.trim_matches('\'').split(':');
            test.file = parts.next().map(str::to_owned);
            test.line = parts.next().and_then(|line| line.parse().ok());
        } else if test.status.is_red()
            && !["duration_ms:", "type:", "failureType:"]
                .iter()
                .any(|key| line.starts_with(key))
        {
            test.add_output(line);
        }
    }
}

fn plan(line: &str) -> Option<usize> {
    let count = line.strip_prefix("1..")?.split(" #").next()?;
    count.parse::<u32>().ok()?.try_into().ok()
}

fn test_line(line: &str) -> Option<(Status, &str)> {
    let (status, rest) = match line.strip_prefix("not ok ") {
        Some(rest) => (Status::Failed, rest),
        None => (Status::Passed, line.strip_prefix("ok ")?),
    };
    let (described, directive) = rest.split_once(" # ").unwrap_or((rest, ""));
    let name = described.trim_start_matches(|c: char| c.is_ascii_digit()).trim_start();
    let name = name.strip_prefix("- ").unwrap_or(name);
    let directive = directive.to_lowercase();
    let is_skipped = directive.starts_with("skip") || directive.starts_with("todo");
    Some((
        if is_skipped { Status::Skipped } else { status },
        if name.is_empty() { described } else { name },
    ))
}
