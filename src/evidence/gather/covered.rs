//! Whether a suite has run the tests of an earlier row's proof, which then needs no run of its own.
//!
//! It has if the proof calls the suite's runner and only narrows it, to tests that the suite is seen to have run.

use std::path::Path;

use crate::evidence::manifest::package_script;
use crate::evidence::results::{Status, TestResults};
use crate::git::{Oid, Repo};

const FILE_BYTES: u64 = 1 << 20;
/// Words that start a runner without changing what it tests.
const LAUNCHERS: [&str; 12] = [
    "uv", "poetry", "run", "exec", "npx", "pnpm", "yarn", "bunx", "python", "python3", "-m", "--locked",
];
/// Each runner, and the word that must follow it.
const RUNNERS: [(&str, &str); 10] = [
    ("pytest", ""),
    ("unittest", ""),
    ("jest", ""),
    ("vitest", ""),
    ("mocha", ""),
    ("node", "--test"),
    ("bun", "test"),
    ("go", "test"),
    ("cargo", "test"),
    ("cargo", "nextest"),
];
/// Flags that change only what is printed, or when a run stops.
const QUIET_FLAGS: [&str; 14] = [
    "--",
    "-q",
    "-qq",
    "-v",
    "-vv",
    "-x",
    "--quiet",
    "--silent",
    "--verbose",
    "--run",
    "--offline",
    "--locked",
    "--exact",
    "--lib",
];
/// Flags that pick tests, by the word that follows.
const PICKING_FLAGS: [&str; 8] = [
    "-k",
    "-t",
    "-g",
    "--grep",
    "-run",
    "--test",
    "--test-name-pattern",
    "-count",
];

pub struct Coverage<'a> {
    repo: &'a Repo,
    /// The work.
    commit: Oid,
    package: String,
    suites: Vec<(&'a [String], &'a TestResults)>,
}

/// A call of a test runner.
struct Call {
    runner: String,
    args: Vec<String>,
}

impl<'a> Coverage<'a> {
    pub fn new(repo: &'a Repo, commit: Oid, suites: impl Iterator<Item = (&'a [String], &'a TestResults)>) -> Self {
        Self {
            repo,
            commit,
            package: repo.text_at(commit, "package.json", FILE_BYTES).unwrap_or_default(),
            suites: suites.collect(),
        }
    }

    /// `folder` is where the proof runs.
    pub fn covers(&self, proof: &[String], folder: &str) -> bool {
        for (suite, tests) in self.suites.iter().filter(|_| folder.trim_matches('/').is_empty()) {
            let args = match proof.strip_prefix(*suite) {
                Some(args) => Some(args.to_vec()),
                None => self
                    .call(proof)
                    .filter(|call| self.runs(suite, call))
                    .map(|call| call.args),
            };
            if let Some(args) = args
                && self.only_narrow(&args, suite, tests)
            {
                return true;
            }
        }
        false
    }

    /// Whether any command of the suite calls the same runner.
    fn runs(&self, suite: &[String], call: &Call) -> bool {
        let line = self.script(suite).map_or_else(|| suite.join(" "), |(line, _)| line);
        line.split(|c: char| c.is_whitespace() || "/;&|'\"".contains(c))
            .any(|word| word == call.runner)
    }

    /// The script of `package.json` that the command runs, and the words that are added to it.
    fn script<'w>(&self, argv: &'w [String]) -> Option<(String, &'w [String])> {
        let (manager, rest) = argv.split_first()?;
        let at = rest.iter().position(|word| word != "run" && !word.starts_with('-'))?;
        let is_script = ["npm", "pnpm", "yarn"].contains(&manager.as_str()) || (manager == "bun" && at > 0);
        Some((
            package_script(&self.package, &rest[at]).filter(|_| is_script)?,
            &rest[at + 1..],
        ))
    }

    fn call(&self, argv: &[String]) -> Option<Call> {
        let words = match self.script(argv) {
            Some((line, _)) if line.contains(['&', ';', '|']) => return None,
            Some((line, added)) => [shell_words::split(&line).ok()?.as_slice(), added].concat(),
            None => argv.to_vec(),
        };
        let name = |word: &String| word.rsplit('/').next().unwrap_or_default().to_owned();
        let mut words = words
            .into_iter()
            .skip_while(|word| LAUNCHERS.contains(&name(word).as_str()));
        let runner = name(&words.next()?);
        let mut args: Vec<_> = words.collect();
        let (_, second) = RUNNERS.iter().find(|(known, second)| {
            *known == runner && (second.is_empty() || args.first().is_some_and(|word| word == second))
        })?;
        args.drain(..usize::from(!second.is_empty()));
        args.retain(|word| word != "run" && word != "discover");
        Some(Call { runner, args })
    }

    fn only_narrow(&self, args: &[String], suite: &[String], tests: &TestResults) -> bool {
        let mut args = args.iter().map(String::as_str);
        while let Some(word) = args.next() {
            let flag = word.split('=').next().unwrap_or(word);
            let is_package = ["-p", "--package"].contains(&flag) && suite.iter().any(|word| word == "--workspace");
            if PICKING_FLAGS.contains(&flag) || is_package {
                if flag == word {
                    args.next();
                }
            } else if word.starts_with('-') {
                if !QUIET_FLAGS.contains(&word) && !suite.iter().any(|own| own == word) {
                    return false;
                }
            } else if !self.has_run(word, tests) {
                return false;
            }
        }
        true
    }

    /// Whether the suite ran what an operand names: a test, a file, a folder or a part of a name.
    fn has_run(&self, operand: &str, tests: &TestResults) -> bool {
        let operand = operand
            .trim_start_matches("./")
            .trim_end_matches("...")
            .trim_end_matches(['/', '.']);
        let mut ran = tests.iter().filter(|test| test.status != Status::Skipped);
        if operand.is_empty() {
            return true;
        }
        let is_in = |file: &String| Path::new(file).starts_with(operand);
        if ran.any(|test| test.name.contains(operand) || test.file.iter().any(is_in)) {
            return true;
        }
        // Some runners name no file, so the file must name one of their tests.
        let text = self.repo.text_at(self.commit, operand, FILE_BYTES).unwrap_or_default();
        let mut leaves = tests
            .with(Status::Passed)
            .filter_map(|test| test.name.rsplit(" > ").next());
        leaves.any(|leaf| {
            ['"', '\'', '`']
                .iter()
                .any(|quote| text.contains(&format!("{quote}{leaf}{quote}")))
        })
    }
}
