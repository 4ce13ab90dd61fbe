//! `cargo test` and nextest.
//!
//! cargo prints a target's name on another stream than its tests, so a test's name does not include it.

use super::{Status, Test, TestResults};

#[derive(Default)]
pub struct Reader {
    /// How many targets have started and not ended.
    running: usize,
    /// A test whose own output came between its name and its result.
    waiting: Option<String>,
    /// The failures of the current target.
    failed: Vec<Test>,
    /// The place in `failed` of the test whose output is being printed.
    printing: Option<usize>,
    /// The compiler's errors.
    errors: Test,
}

impl Reader {
    pub fn read(&mut self, line: &str, results: &mut TestResults) {
        if line.starts_with("test result: ") {
            self.running = self.running.saturating_sub(1);
            self.end_target(results);
        } else if let Some(name) = line
            .strip_prefix("---- ")
            .and_then(|rest| rest.strip_suffix(" stdout ----"))
        {
            self.printing = self.failed.iter().position(|test| test.name == plain_name(name));
        } else if line == "failures:" {
            self.printing = None;
        } else if let Some((status, name)) = nextest_line(line) {
            self.add(name.to_owned(), status, results);
            self.printing = self.failed.len().checked_sub(1).filter(|_| status.is_red());
        } else if let Some(test) = self.printing.and_then(|at| self.failed.get_mut(at)) {
            test.add_output(line);
        } else if starts_target(line) {
            self.running += 1;
        } else if self.running > 0 {
            self.read_test(line, results);
        } else {
            self.read_build(line, results);
        }
    }

    pub fn finish(mut self, results: &mut TestResults) {
        self.end_target(results);
        results.is_unfinished |= self.running > 0;
    }

    fn read_test(&mut self, line: &str, results: &mut TestResults) {
        let result = match line.strip_prefix("test ").and_then(|rest| rest.split_once(" ...")) {
            Some((name, result)) => {
                self.waiting = Some(plain_name(name));
                result.trim_start()
            }
            None => line,
        };
        let status = match result {
            _ if result.starts_with("ok") => Status::Passed,
            _ if result.starts_with("FAILED") => Status::Failed,
            _ if result.starts_with("ignored") => Status::Skipped,
            _ => return,
        };
        if let Some(name) = self.waiting.take() {
            self.add(name, status, results);
        }
    }

    fn read_build(&mut self, line: &str, results: &mut TestResults) {
        if let Some(rest) = line.strip_prefix("error: could not compile ") {
            let target = rest.split(" due to ").next().unwrap_or(rest);
            results.add(Test {
                output: self.errors.output.clone(),
                ..Test::new(target.replace('`', ""), Status::NotLoaded)
            });
        } else if line.starts_with("error") || !self.errors.output.is_empty() {
            self.errors.add_output(line);
        }
    }

    fn add(&mut self, name: String, status: Status, results: &mut TestResults) {
        match status {
            Status::Failed => self.failed.push(Test::new(name, status)),
            _ => results.add(Test::new(name, status)),
        }
    }

    fn end_target(&mut self, results: &mut TestResults) {
        self.printing = None;
        for mut test in self.failed.drain(..) {
            if let Some((file, line)) = place_of_panic(&test.output) {
                test.file = Some(file.to_owned());
                test.line = Some(line);
            }
            results.add(test);
        }
    }
}

fn starts_target(line: &str) -> bool {
    let count = line.strip_prefix("running ").and_then(|rest| rest.split_once(' '));
    count.is_some_and(|(number, noun)| number.parse::<u32>().is_ok() && ["test", "tests"].contains(&noun))
}

/// Without a doc test's line, which any edit above it changes, or the label of a test that should panic.
fn plain_name(name: &str) -> String {
    let name = name.split(" (line ").next().unwrap_or(name);
    name.trim_end_matches(" - should panic").to_owned()
}

/// As in `PASS [   0.004s] (1/3) sums::triple triple_works`. The name is the one that cargo would give.
fn nextest_line(line: &str) -> Option<(Status, &str)> {
    let (word, rest) = line.trim_start().split_once(" [")?;
    let status = match word {
        "PASS" | "LEAK" => Status::Passed,
        "SKIP" => Status::Skipped,
        "FAIL" | "TIMEOUT" | "SIGABRT" | "SIGSEGV" => Status::Failed,
        _ if word.starts_with("TRY ") && word.ends_with(" PASS") => Status::Passed,
        _ => return None,
    };
    let (time, names) = rest.split_once("] ")?;
    let is_time = time.trim().is_empty() || time.ends_with('s');
    Some((status, names.rsplit_once(' ').filter(|_| is_time)?.1))
}

fn place_of_panic(output: &str) -> Option<(&str, u32)> {
    let mut parts = output.split_once(" panicked at ")?.1.split(':');
    let file = parts.next().filter(|file| !file.starts_with('/'))?;
    Some((file, parts.next()?.parse().ok()?))
}
