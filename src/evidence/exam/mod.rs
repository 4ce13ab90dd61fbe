//! A second engine tries to break work that has passed. Only a test that fails counts, and the machine decides that.
//!
//! `desk` gives the examiner its copy and its task, and takes its new tests. This file runs them.

mod desk;

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use snafu::Snafu;

use super::proof::{Conditions, Outcome, Provers, Purpose, Ran, Step, Trial};
use super::results::{Status, Test};
use super::rules::Rules;
use super::test_files::{Role, TestFiles};
use crate::base::error::{Advice, Advise, Code, Failure, Result};
use crate::base::hint::then_again;
use crate::base::id::RowId;
use crate::base::time::Span;
use crate::git::Oid;
use crate::git::trees::Version;
use crate::project::{PlanFiles, Project};
pub use desk::Desk;

/// Work that changes only tests and files with these endings has no code to examine.
const NOT_CODE: [&str; 10] = ["md", "mdx", "rst", "txt", "adoc", "png", "jpg", "jpeg", "gif", "svg"];
/// A shell ends so on a script that it cannot read, and on a program that it cannot start.
const NOT_STARTED: [i32; 3] = [2, 126, 127];
/// The examiner's tests may take this long, beyond a few times what the work's own took.
const SPARE_SECONDS: f64 = 15.0;
const OUTPUT_LINES: usize = 30;

#[derive(Debug, Snafu)]
#[snafu(display("the suite fails already and names no tests, so a new test that failed would not show"))]
pub struct CannotTell;

impl Advise for CannotTell {
    fn advice(&self) -> Advice {
        Code::SuiteFailed.advise(then_again("make the suite pass"))
    }
}

/// The work between two commits, and the commands that would run a new test of it.
pub struct Exam<'a> {
    project: &'a Project,
    provers: &'a Provers,
    rules: Rules,
    conditions: Conditions,
    row: RowId,
    base: Oid,
    work: Oid,
    /// Each with the folder that it runs in.
    commands: Vec<(Vec<String>, &'a str)>,
}

/// A file that the examiner wrote.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NewFile {
    pub path: String,
    pub text: String,
    pub is_executable: bool,
}

/// A test of the examiner's that fails on the work.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Catch {
    /// Its name. Under a runner that names no tests, that is its file.
    pub test: String,
    /// The file that it is in.
    pub file: String,
    /// Why it fails.
    pub output: String,
}

/// What came of an examiner's tests.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// How many passed or failed.
    pub ran: usize,
    pub caught: Vec<Catch>,
    /// The files of the tests that caught something, and the helpers and data beside them.
    pub files: Vec<NewFile>,
}

impl<'a> Exam<'a> {
    /// New tests run in the suite, or in `proof` if the project has none.
    pub fn new(
        project: &'a Project,
        provers: &'a Provers,
        row: RowId,
        proof: Option<Vec<String>>,
        [base, work]: [Oid; 2],
    ) -> Result<Self> {
        let rules = Rules::new(&project.repo, &project.settings()?, [base, work])?;
        let mut commands: Vec<_> = rules.suites().into_iter().map(|suite| (suite.to_vec(), "")).collect();
        if commands.is_empty() {
            commands.extend(proof.map(|proof| (proof, project.plan.folder())));
        }
        Ok(Self {
            project,
            provers,
            conditions: rules.conditions(project.context()),
            rules,
            row,
            base,
            work,
            commands,
        })
    }

    /// Why the work is not examined, if it is not.
    pub fn exemption(&self, is_chore: bool) -> Result<Option<&'static str>> {
        Ok(if is_chore {
            Some("it is a chore")
        } else if !self.has_code()? {
            Some("it changes no code")
        } else {
            None
        })
    }

    fn has_code(&self) -> Result<bool> {
        let plans = PlanFiles::of(self.project)?;
        let is_code = |file: &String| {
            let ending = Path::new(file).extension().and_then(|ending| ending.to_str());
            let is_prose = ending.is_some_and(|ending| NOT_CODE.contains(&ending));
            !plans.has(file) && !is_prose && self.role(file) == Role::Work
        };
        Ok(self
            .project
            .repo
            .changed_files(self.base, self.work)?
            .iter()
            .any(is_code))
    }

    /// Fails unless a new test's failure could be told: the commands pass on the work, or name their tests.
    fn check_can_tell(&self) -> Result<()> {
        let runs = self.run(self.work, &self.conditions, Purpose::Suite)?;
        if runs.is_empty() || runs.iter().any(|ran| !ran.passed() && !ran.tests.has_names()) {
            return Err(CannotTell.into());
        }
        Ok(())
    }

    /// Runs the files on the work, all together. If anything is amiss, each test file then runs alone, since one that
    /// hangs or does not load can keep the others from running. A test counts only if it fails twice.
    pub fn try_files(&self, files: &[NewFile]) -> Result<Findings> {
        let (tests, helpers): (Vec<_>, Vec<_>) = files.iter().partition(|file| file.holds_tests());
        let mut findings = Findings::default();
        if tests.is_empty() {
            return Ok(findings);
        }
        let before = self.run(self.work, &self.conditions, Purpose::Suite)?;
        let conditions = self.bounded_by(&before);
        let question = "the examiner's tests";
        let together = self.run(self.with(files)?, &conditions, Purpose::Weigh(question))?;
        if together.iter().all(Ran::passed) && together.iter().all(|ran| ran.tests.has_names()) {
            let new = new_tests(&before, &together, "");
            findings.ran = new.values().filter(|test| test.status == Status::Passed).count();
            return Ok(findings);
        }
        for file in tests {
            let commit = self.with(helpers.iter().copied().chain([file]))?;
            let run =
                |purpose| Ok::<_, Failure>(new_tests(&before, &self.run(commit, &conditions, purpose)?, &file.path));
            let mut first = run(Purpose::Weigh(question))?;
            first.retain(|_, test| matches!(test.status, Status::Passed | Status::Failed));
            findings.ran += first.len();
            first.retain(|_, test| test.status == Status::Failed);
            if first.is_empty() {
                continue;
            }
            let again = run(Purpose::Repeat("the examiner's failing tests again"))?;
            let fails_again = |test: &Test| {
                again
                    .get(&test.name)
                    .is_some_and(|again| again.status == Status::Failed)
            };
            // A file with a flaky test in it would break later rows at random.
            if first.values().all(fails_again) {
                findings.files.push(file.clone());
                findings.caught.extend(first.into_values().map(|test| Catch {
                    test: test.name,
                    file: file.path.clone(),
                    output: test.output,
                }));
            }
        }
        if !findings.caught.is_empty() {
            findings.files.extend(helpers.into_iter().cloned());
        }
        Ok(findings)
    }

    /// Those of `caught` that are not seen to pass on the work, which has their files. Skipping one does not mend it.
    pub fn still_failing(&self, caught: &[Catch]) -> Result<Vec<Catch>> {
        let runs = self.run(self.work, &self.conditions, Purpose::Suite)?;
        let failed_run = runs.iter().find(|ran| !ran.passed());
        let mut failing = Vec::new();
        for catch in caught {
            let output = match runs.iter().find_map(|ran| ran.tests.get(&catch.test)) {
                Some(test) if test.status == Status::Passed => continue,
                Some(test) if test.status.is_red() && !test.output.is_empty() => test.output.clone(),
                _ => match failed_run {
                    Some(ran) => ran.last_lines(OUTPUT_LINES),
                    None if catch.test == catch.file => continue,
                    None => "It no longer runs.".to_owned(),
                },
            };
            failing.push(Catch {
                output,
                ..catch.clone()
            });
        }
        Ok(failing)
    }

    /// A child of the work that also has these files.
    pub fn with<'f>(&self, files: impl IntoIterator<Item = &'f NewFile>) -> Result<Oid> {
        let repo = &self.project.repo;
        let mut versions = Vec::new();
        for file in files {
            let mode = if file.is_executable { 0o100_755 } else { 0o100_644 };
            let id = repo.write_blob(file.text.as_bytes())?;
            versions.push((file.path.as_str().into(), Some(Version { mode, id })));
        }
        Ok(repo.commit_with(self.work, &versions)?)
    }

    fn run(&self, commit: Oid, conditions: &Conditions, purpose: Purpose<'_>) -> Result<Vec<Ran>> {
        let tree = self.provers.tree(self.project, commit)?;
        let run = |(argv, folder): &(Vec<String>, &str)| {
            let trial = Trial {
                argv,
                folder,
                tree,
                row: self.row,
                conditions,
                purpose,
            };
            self.provers.run(self.project.context(), &trial)
        };
        self.commands.iter().map(run).collect()
    }

    fn bounded_by(&self, before: &[Ran]) -> Conditions {
        let longest = before.iter().map(|ran| ran.seconds).fold(0.0, f64::max);
        let enough = Span::seconds((longest * 5.0 + SPARE_SECONDS) as u32);
        let timeout = self.conditions.timeout.min(enough);
        self.conditions.clone().with_timeout(Some(timeout))
    }

    fn role(&self, file: &str) -> Role {
        let files = TestFiles {
            rules: &self.rules,
            paths: &[],
            scripts: &[],
        };
        files.role(file)
    }
}

impl Catch {
    /// Its name, and its file unless the name has that.
    pub fn title(&self) -> String {
        if self.test.contains(&self.file) {
            return self.test.clone();
        }
        format!("{}, in {}", self.test, self.file)
    }
}

impl NewFile {
    /// As opposed to a helper, or data for a test. Cargo takes any file right under `tests` for tests.
    fn holds_tests(&self) -> bool {
        let path = Path::new(&self.path);
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_script = [".rs", ".sh", ".js", ".mjs", ".cjs", ".ts"]
            .iter()
            .any(|ending| name.ends_with(ending));
        let is_in_tests = path.parent().is_some_and(|folder| {
            ["test", "tests", "__tests__"]
                .iter()
                .any(|tests| folder.ends_with(tests))
        });
        name.contains("test") || name.contains("spec") || (is_script && is_in_tests)
    }
}

/// The tests that the runs `after` have and those `before` had not. For a runner that names none, the whole of `file`
/// is one test, which the exit code decides. Nothing is believed of a run that did not reach its end.
fn new_tests(before: &[Ran], after: &[Ran], file: &str) -> BTreeMap<String, Test> {
    let mut new = BTreeMap::new();
    for (before, after) in before.iter().zip(after) {
        let status = match (after.step, &after.outcome) {
            (Step::Setup, _) => continue,
            (_, Outcome::Passed) => Status::Passed,
            (_, Outcome::Code(code)) if NOT_STARTED.contains(code) => Status::NotLoaded,
            (_, Outcome::Code(_)) => Status::Failed,
            _ => continue,
        };
        if before.tests.has_names() {
            let added = after.tests.iter().filter(|test| before.tests.get(&test.name).is_none());
            for mut test in added.cloned() {
                if test.output.is_empty() {
                    test.output = after.last_lines(OUTPUT_LINES);
                }
                new.insert(test.name.clone(), test);
            }
        } else if new.get(file).is_none_or(|test: &Test| test.status < status) {
            let test = Test {
                name: file.to_owned(),
                status,
                output: after.last_lines(OUTPUT_LINES),
                ..Test::default()
            };
            new.insert(file.to_owned(), test);
        }
    }
    new
}
