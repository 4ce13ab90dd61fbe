//! Sets the project up and runs its suite once, as a row's proof will find them.

use snafu::{Snafu, ensure};

use crate::base::error::{Advice, Advise, Code, Result};
use crate::base::hint::{Command, hint};
use crate::base::id::RowId;
use crate::base::{process, text};
use crate::config::Detectable;
use crate::evidence::Rules;
use crate::evidence::proof::{Outcome, Provers, Purpose, Ran, Step, Trial};
use crate::git::Oid;
use crate::plan::{Proof, Row};
use crate::project::Project;
use crate::project::stack::Stack;

/// Prints each of its arguments that is not a program.
const FIND_MISSING: &str = r#"for name; do command -v -- "$name" >/dev/null || echo "$name"; done"#;
/// With this a shell or a package manager says that a program was not found.
const NOT_FOUND: i32 = 127;

#[derive(Debug, Snafu)]
enum Error {
    #[snafu(display("the project is installed with {tool}, as {marker} says, and {tool} is not on PATH"))]
    NoTool { tool: &'static str, marker: String },
    #[snafu(display("the package of {marker} depends on {path}, which a checkout elsewhere does not have beside it"))]
    Outside { marker: String, path: String },
    #[snafu(display("the proof of {row} runs {program}, which is not found once the project is set up"))]
    NoProgram { row: RowId, program: String },
    #[snafu(display("the suite `{}` {} before any work, so it could guard no row{said}", ran.command, ran.outcome))]
    Suite { ran: Box<Ran>, said: String },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::NoTool { tool, .. } => {
                Code::SetupFailed.advise(format!("install {tool}, or set `accept.setup` in shadow.yaml"))
            }
            Self::Outside { .. } => Code::SetupFailed.advise(
                "depend on it by an absolute path that `run.readable` names, or as a submodule or a published version",
            ),
            Self::NoProgram { row, .. } => Code::ProofNotFound.advise(hint![
                "install it, add it to the project's dependencies, or change the proof with ",
                Command::new("edit").row(*row).flag("proof").blank("cmd COMMAND")
            ]),
            Self::Suite { ran, .. } if matches!(ran.outcome, Outcome::TimedOut(_)) => {
                Code::ProofTimeout.advise("raise `accept.timeout` in shadow.yaml, or set a quicker `accept.suite`")
            }
            Self::Suite { .. } => {
                Code::SuiteFailed.advise("install what it lacks, or set another `accept.suite` in shadow.yaml")
            }
        }
    }
}

/// What a rehearsal saw that stops nothing.
#[derive(Debug)]
pub struct Rehearsed {
    /// The run of each suite. One that fails here still guards the tests that pass.
    pub suites: Vec<Ran>,
}

/// Fails if no work on `rows` could be proven on top of `commit`. The provers keep the set-up and the suite's result.
pub fn rehearse(project: &Project, provers: &Provers, commit: Oid, rows: &[&Row<'_>]) -> Result<Rehearsed> {
    let context = project.context();
    let settings = project.settings()?;
    let stack = Stack::at(&project.repo, commit)?;
    if settings.detects(Detectable::Setup) {
        check_packages(project, &stack)?;
    }
    let rules = Rules::new(&project.repo, &settings, [commit])?;
    let trial = Trial {
        argv: &[],
        folder: "",
        tree: provers.tree(project, commit)?,
        row: rows.first().map_or_else(|| "0000".parse(), |row| Ok(row.id))?,
        conditions: &rules.conditions(context),
        purpose: Purpose::Suite,
    };
    let run = |trial: &Trial<'_>| {
        let ran = provers.run(context, trial)?;
        match ran.step {
            Step::Setup => Err(ran.failure_with_output(commit)),
            Step::Proof | Step::Suite => Ok(ran),
        }
    };

    let programs = programs_to_find(rows, &stack);
    let mut find = Vec::from(["/bin/sh", "-c", FIND_MISSING, "sh"].map(str::to_owned));
    find.extend(programs.iter().map(|(_, program)| program.clone()));
    let missing = run(&Trial {
        argv: &find,
        purpose: Purpose::Sweep,
        ..trial
    })?;
    let is_missing = |(_, program): &(RowId, String)| missing.output.lines().any(|line| line == program);
    if let Some((row, program)) = programs.into_iter().find(is_missing) {
        let program = text::bounded(&program, 120);
        return Err(Error::NoProgram { row, program }.into());
    }

    let mut suites = Vec::new();
    for argv in rules.suites() {
        let ran = run(&Trial { argv, ..trial })?;
        if is_hopeless(&ran) {
            let said: String = ran.last_lines(5).lines().map(|line| format!("\n{line}")).collect();
            let said = said + &ran.obstacle_line();
            let ran = Box::new(ran);
            return Err(Error::Suite { ran, said }.into());
        }
        suites.push(ran);
    }
    Ok(Rehearsed { suites })
}

/// A suite whose tests fail, or do not build, is not: mending that may be the work.
fn is_hopeless(suite: &Ran) -> bool {
    match suite.outcome {
        Outcome::Passed => false,
        Outcome::Code(NOT_FOUND) => true,
        Outcome::Code(_) | Outcome::Signal(_) => suite.obstacle.is_some() && !suite.tests.has_names(),
        Outcome::NotFound | Outcome::NotStarted(_) | Outcome::TimedOut(_) | Outcome::Outgrew => true,
    }
}

/// What would make the detected set-up fail with words that hide the cause.
fn check_packages(project: &Project, stack: &Stack) -> Result<(), Error> {
    for package in stack.packages() {
        let marker = &package.marker;
        let tool = package.program();
        ensure!(
            process::find(project.context(), tool).is_some(),
            NoToolSnafu { tool, marker }
        );
        if let Some(path) = package.outside.first() {
            let path = text::bounded(path, 120);
            return OutsideSnafu { marker, path }.fail();
        }
    }
    Ok(())
}

/// Each program that a proof starts, once, with the first row that needs it. Left out are those that work may bring:
/// a file of the repository, and a package that some task names.
fn programs_to_find(rows: &[&Row<'_>], stack: &Stack) -> Vec<(RowId, String)> {
    let can_install = stack.installs().next().is_some();
    let is_named = |program: &str| {
        let is_word = |c: char| c.is_alphanumeric() || "-_".contains(c);
        rows.iter().any(|row| {
            let text = row.text();
            text.split(|c| !is_word(c))
                .any(|word| word.eq_ignore_ascii_case(program))
        })
    };
    let mut programs: Vec<(RowId, String)> = Vec::new();
    for row in rows {
        if let Some(Proof::Cmd(argv)) = row.proof()
            && let Some(program) = argv.into_iter().next()
            && (program.starts_with('/') || !program.contains('/'))
            && programs.iter().all(|(_, known)| *known != program)
            && !(can_install && is_named(&program))
        {
            programs.push((row.id, program));
        }
    }
    programs
}

impl Rehearsed {
    /// A line for each suite that fails before any work.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let failing = self.suites.iter().filter(|ran| !ran.passed());
        failing.map(|ran| {
            let last = ran.last_lines(1);
            let effect = match ran.tests.red().count() {
                0 => "it names no failing test, so a row that has it as its proof lands only once it passes".to_owned(),
                red => format!(
                    "{} will count only against a row whose proof someone chose",
                    text::count(red, "failing test")
                ),
            };
            format!(
                "the suite `{}` {} before any work; {effect}: {last}{}",
                ran.command,
                ran.outcome,
                ran.obstacle_line()
            )
        })
    }
}
