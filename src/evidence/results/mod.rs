//! The result of each test that a command ran, from the command as it stands.
//!
//! There are three sources. `probe` has Python's and JavaScript's runners report to a file, `output` reads what the
//! other runners print, and `junit` reads the XML files that the command wrote.

mod junit;
mod output;
mod probe;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::base::context::Context;
use crate::base::fs;
use crate::base::process::{Child, Stream};
pub use output::OutputReader;
pub use probe::PYTHON_HOOK;
use probe::Probe;

/// Tests past this many are not kept, unless they fail.
const MOST_TESTS: usize = 200_000;
/// Only this many failures keep their output.
const MOST_OUTPUTS: usize = 200;
/// What is kept of one test's output.
const OUTPUT_BYTES: usize = 4 << 10;

/// Where tests share a name, the later variant stands for them all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// It was skipped, or is expected to fail.
    #[default]
    Skipped,
    Passed,
    Failed,
    /// A file, package or group failed before its tests could run. It stands in for them.
    NotLoaded,
}

impl Status {
    pub fn is_red(self) -> bool {
        matches!(self, Self::Failed | Self::NotLoaded)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Test {
    /// The same in every checkout.
    pub name: String,
    pub status: Status,
    /// From the repository's root, if the runner says.
    pub file: Option<String>,
    pub line: Option<u32>,
    /// Why it failed. Empty for a test that did not.
    pub output: String,
}

impl Test {
    fn new(name: impl Into<String>, status: Status) -> Self {
        Self {
            name: name.into(),
            status,
            ..Self::default()
        }
    }

    fn add_output(&mut self, line: &str) {
        if self.output.len() < OUTPUT_BYTES {
            self.output.extend([line, "\n"]);
        }
    }
}

/// What the test runners of one command reported. It is empty where none is known.
#[derive(Clone, Debug, Default)]
pub struct TestResults {
    tests: BTreeMap<String, Test>,
    outputs: usize,
    /// A runner started and never reached its end.
    pub is_unfinished: bool,
    /// How many tests ran by the runners' summaries, which counts only where they name none.
    counted: Option<i64>,
    /// A runner said that it found nothing to run, which explains a failure.
    had_nothing_to_run: bool,
}

impl TestResults {
    /// Whether any test is known by name.
    pub fn has_names(&self) -> bool {
        !self.tests.is_empty()
    }

    /// `None` for a test that is absent.
    pub fn get(&self, name: &str) -> Option<&Test> {
        self.tests.get(name)
    }

    pub fn status(&self, name: &str) -> Option<Status> {
        self.get(name).map(|test| test.status)
    }

    /// In the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = &Test> {
        self.tests.values()
    }

    pub fn with(&self, status: Status) -> impl Iterator<Item = &Test> {
        self.iter().filter(move |test| test.status == status)
    }

    /// Those that failed, or failed to load.
    pub fn red(&self) -> impl Iterator<Item = &Test> {
        self.iter().filter(|test| test.status.is_red())
    }

    /// Those whose names begin with `start`.
    pub fn starting_with<'a>(&'a self, start: &'a str) -> impl Iterator<Item = &'a Test> {
        let from_there = self.tests.range(start.to_owned()..).map(|(_, test)| test);
        from_there.take_while(move |test| test.name.starts_with(start))
    }

    /// Whether a runner ran no test, or exited 0 before its end. A command that failed counts only when the runner
    /// says that having no test is the cause.
    pub fn ran_no_test(&self, passed: bool) -> bool {
        let ran_none = match self.has_names() {
            true => self.iter().all(|test| test.status == Status::Skipped),
            false => self.counted.is_some_and(|tests| tests <= 0),
        };
        match passed {
            true => ran_none || self.is_unfinished,
            false => ran_none && self.had_nothing_to_run,
        }
    }

    /// Passes each test's output through `clean`.
    pub fn cleaned(mut self, clean: impl Fn(&str) -> String) -> Self {
        for test in self.tests.values_mut().filter(|test| !test.output.is_empty()) {
            test.output = clean(&test.output);
        }
        self
    }

    fn add(&mut self, mut test: Test) {
        if self.tests.len() >= MOST_TESTS + usize::from(test.status.is_red()) * MOST_OUTPUTS {
            return;
        }
        if test.status.is_red() && self.outputs < MOST_OUTPUTS {
            self.outputs += 1;
            test.output.truncate(test.output.floor_char_boundary(OUTPUT_BYTES));
        } else {
            test.output = String::new();
        }
        match self.tests.entry(test.name.clone()) {
            Entry::Vacant(free) => _ = free.insert(test),
            Entry::Occupied(mut taken) if taken.get().status < test.status => _ = taken.insert(test),
            Entry::Occupied(_) => {}
        }
    }

    fn count(&mut self, tests: i64) {
        self.counted = Some(self.counted.unwrap_or(0).saturating_add(tests));
    }
}

impl FromIterator<Test> for TestResults {
    fn from_iter<T: IntoIterator<Item = Test>>(tests: T) -> Self {
        let mut results = Self::default();
        tests.into_iter().for_each(|test| results.add(test));
        results
    }
}

/// Listens to one command at a time. Give the child to [`Listener::attach`], and its output to [`Listener::read`].
pub struct Listener {
    root: PathBuf,
    probe: Probe,
    output: OutputReader,
}

impl Listener {
    /// `root` is the checkout in which the command runs.
    pub fn new(context: &Context, root: &Path) -> Result<Self, fs::Error> {
        let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        let path = context.temp_dir();
        Ok(Self {
            output: OutputReader::new(&root),
            probe: Probe::new(&path, &root).map_err(|source| fs::Error::Write { path, source })?,
            root,
        })
    }

    /// The command must be able to read and write this folder.
    pub fn folder(&self) -> &Path {
        self.probe.folder()
    }

    /// Adds to a few of the child's variables, so it comes after whatever sets them.
    pub fn attach(&mut self, context: &Context, child: Child) -> Child {
        self.probe.attach(context, child)
    }

    pub fn read(&mut self, stream: Stream, bytes: &[u8]) {
        self.output.read(stream, bytes);
    }

    /// What the command reported. The next one starts afresh.
    pub fn finish(&mut self) -> TestResults {
        let mut results = std::mem::replace(&mut self.output, OutputReader::new(&self.root)).finish();
        self.probe.take_reports(&self.root, &mut results);
        if !results.has_names() {
            junit::add_reports(&self.root, self.probe.attached, &mut results);
        }
        results
    }
}

/// The text without the checkout's own path, which differs from run to run.
fn without_root(text: &str, root: &Path) -> String {
    let root = format!("{}/", root.display());
    text.replace(&format!("file://{root}"), "").replace(&root, "")
}
