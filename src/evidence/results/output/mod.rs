//! Reads test results from what a command prints, line by line as it arrives.
//!
//! A command may start several runners. turbo and pnpm run them side by side, and put each one's name before its
//! lines, so every such name gets readers of its own.

mod cargo;
mod go;
mod spec;
mod summary;
mod tap;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{Status, Test, TestResults, without_root};
use crate::base::process::Stream;
use crate::base::text;

/// The rest of a longer line is not kept.
const LINE_BYTES: usize = 2000;
const MOST_TASKS: usize = 500;
/// How much of a script is searched for its import of `node:test`.
const SCRIPT_BYTES: u64 = 64 << 10;

pub struct OutputReader {
    root: PathBuf,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
    /// By the name before their lines, which is empty for most commands.
    tasks: BTreeMap<String, Readers>,
    results: TestResults,
}

#[derive(Default)]
struct Readers {
    cargo: cargo::Reader,
    go: go::Reader,
    spec: spec::Reader,
    tap: tap::Reader,
}

impl OutputReader {
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            stdout: Vec::new(),
            stderr: Vec::new(),
            tasks: BTreeMap::new(),
            results: TestResults::default(),
        }
    }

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

    pub fn finish(mut self) -> TestResults {
        for line in [std::mem::take(&mut self.stdout), std::mem::take(&mut self.stderr)] {
            self.add(&line);
        }
        for readers in std::mem::take(&mut self.tasks).into_values() {
            readers.cargo.finish(&mut self.results);
            readers.go.finish(&mut self.results);
            let tap = readers.tap.finish(&mut self.results);
            for test in tap.into_iter().chain(readers.spec.finish()) {
                let test = self.as_script(test);
                self.results.add(test);
            }
        }
        self.results
    }

    fn add(&mut self, line: &[u8]) {
        let line = text::from_bytes(line);
        let mut line = console::strip_ansi_codes(line.trim_end());
        if line.contains('/') {
            line = without_root(&line, &self.root).into();
        }
        let (task, line) = split_task(&line)
            .filter(|_| self.tasks.len() < MOST_TASKS)
            .unwrap_or(("", &line));
        summary::read(line, &mut self.results);
        let readers = self.tasks.entry(task.to_owned()).or_default();
        readers.cargo.read(line, &mut self.results);
        readers.go.read(line, &mut self.results);
        readers.spec.read(line);
        readers.tap.read(line);
    }

    /// `node --test` reports a file as one test if it did not load, if it ran no test, or if it is a plain script.
    fn as_script(&self, test: Test) -> Test {
        let ending = test.name.rsplit_once('.').map_or("", |(_, ending)| ending);
        let path = self.root.join(&test.name);
        if !["js", "mjs", "cjs", "ts", "mts", "cts"].contains(&ending) || !path.is_file() {
            return test;
        }
        let mut start = Vec::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(SCRIPT_BYTES).read_to_end(&mut start));
        let has_tests = read.is_ok() && text::from_bytes(&start).contains("node:test");
        Test {
            status: match test.status {
                Status::Passed if has_tests => Status::Skipped,
                Status::Failed if has_tests => Status::NotLoaded,
                status => status,
            },
            file: Some(test.name.clone()),
            ..test
        }
    }
}

/// Parts a line that starts with `PACKAGE:test: ` or `FOLDER test: `.
fn split_task(line: &str) -> Option<(&str, &str)> {
    let (task, rest) = line.split_once(": ").or_else(|| Some((line.strip_suffix(':')?, "")))?;
    let (package, script) = task.split_once([':', ' '])?;
    let is_name = package.starts_with(|c: char| c.is_alphanumeric() || "@./".contains(c));
    let is_test_script = script == "test" || script.starts_with("test:") && !script.contains(' ');
    (is_name && is_test_script).then_some((task, rest))
}

/// How many spaces start the line, and the rest.
fn indented(line: &str) -> (usize, &str) {
    let rest = line.trim_start_matches(' ');
    (line.len() - rest.len(), rest)
}

/// The groups that are open in nested output, each with its indent.
#[derive(Default)]
struct Groups(Vec<(usize, String)>);

impl Groups {
    fn open(&mut self, indent: usize, name: &str) {
        self.close(indent);
        self.0.push((indent, name.to_owned()));
    }

    fn close(&mut self, indent: usize) {
        self.0.retain(|(open, _)| *open < indent);
    }

    /// The full name of a test at this indent.
    fn name(&mut self, indent: usize, test: &str) -> String {
        self.close(indent);
        let groups = self.0.iter().map(|(_, group)| group.as_str());
        groups.chain([test]).collect::<Vec<_>>().join(" > ")
    }
}
