//! The trees that are made from the base and the work, and how one command runs on each.

use super::Inquiry;
use crate::base::error::{Code, Result};
use crate::base::id::RowId;
use crate::evidence::judge::{End, Guard, Seen};
use crate::evidence::proof::{Bound, Conditions, Outcome, Purpose, Ran, Step, Tree, Trial};
use crate::evidence::split::{Split, named_by};
use crate::evidence::test_files::Named;
use crate::git::Oid;

/// How many lines of a command's output a doubt can show.
const OUTPUT_LINES: usize = 60;

/// A command that has run on the work.
pub struct Command {
    pub guard: Guard,
    pub argv: Vec<String>,
    /// The row that it is told it runs for.
    row: RowId,
    folder: String,
    pub named: Named,
    pub ran: Ran,
}

/// A tree that is not the work itself, and how commands run on it.
pub struct Variant {
    tree: Tree,
    conditions: Conditions,
}

/// The work with its changed test files put back.
pub struct OldTests<'a> {
    pub split: &'a Split,
    /// Without the test files that the work adds.
    alone: Variant,
    /// With those files.
    beside_added: Variant,
}

impl Command {
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.argv == other.argv && self.folder == other.folder
    }

    fn trial<'t>(&'t self, tree: Tree, conditions: &'t Conditions, purpose: Purpose<'t>) -> Trial<'t> {
        Trial {
            argv: &self.argv,
            folder: &self.folder,
            tree,
            row: self.row,
            conditions,
            purpose,
        }
    }
}

impl Inquiry<'_> {
    pub(super) fn folder_of(&self, guard: &Guard) -> &str {
        match guard {
            Guard::Suite => "",
            Guard::Proof | Guard::Earlier(_) => self.project.plan.folder(),
        }
    }

    /// Runs a command on the work. What it names is read from `base`.
    pub(super) fn first_run(&self, guard: Guard, argv: &[String], row: RowId, base: Oid) -> Result<Command> {
        let folder = self.folder_of(&guard);
        let trial = Trial {
            argv,
            folder,
            tree: self.work,
            row,
            conditions: self.conditions,
            purpose: match guard {
                Guard::Proof => Purpose::Proof,
                Guard::Suite => Purpose::Suite,
                Guard::Earlier(_) => Purpose::Sweep,
            },
        };
        Ok(Command {
            ran: self.provers.run(self.project.context(), &trial)?,
            named: named_by(&self.project.repo, base, argv, folder)?,
            argv: argv.to_vec(),
            folder: folder.to_owned(),
            guard,
            row,
        })
    }

    pub(super) fn on_work(&self, command: &Command, purpose: Purpose<'_>) -> Result<Ran> {
        let trial = command.trial(self.work, self.conditions, purpose);
        self.provers.run(self.project.context(), &trial)
    }

    /// On the base as it was.
    pub(super) fn on_base(&self, command: &Command, base: Oid, split: &Split) -> Result<Seen> {
        let mut variant = self.variant(base, split.old_setup(self.conditions))?;
        variant.conditions.bound = Bound::after(&command.ran);
        let question = format!("{} on the base", command.guard);
        let ran = self.run_on(&variant, command, Purpose::Weigh(&question))?;
        Ok(ran.map_or_else(unknown, |ran| match ran.outcome {
            // A suite that never ends has failed, with the work or without it.
            Outcome::TimedOut(_) if command.guard == Guard::Suite => seen_on_work(&ran),
            // This is remembered from other work, whose run needed less.
            Outcome::Outgrew if variant.conditions.bound.is_none() => unknown(),
            _ => seen(&ran),
        }))
    }

    /// On the base, with the work's tests.
    pub(super) fn without_work(&self, command: &Command, base: Oid, split: &Split) -> Result<Seen> {
        let commit = self.project.repo.commit_with(base, &split.new_tests)?;
        let mut variant = self.variant(commit, self.conditions.setup.clone())?;
        variant.conditions.bound = Bound::after(&command.ran);
        let question = format!("{} without the work", command.guard);
        self.on_variant(&variant, command, Purpose::Weigh(&question))
    }

    /// `None` if the work changes no test.
    pub(super) fn old_tests<'s>(&self, split: &'s Split) -> Result<Option<OldTests<'s>>> {
        if split.changed.is_empty() {
            return Ok(None);
        }
        let with = |files: &[_]| {
            let commit = self.project.repo.commit_with(self.work.commit, files)?;
            self.variant(commit, split.old_setup(self.conditions))
        };
        Ok(Some(OldTests {
            split,
            alone: with(&split.old_tests)?,
            beside_added: with(&split.old_tests_beside_added())?,
        }))
    }

    /// Gives the tree that counts, too. The added test files are left out, since they may need a changed helper. They
    /// stay if the command names one, or if the code does not load without them, as with Rust's `mod tests;`.
    pub(super) fn with_old_tests<'o>(&self, old: &'o OldTests<'_>, command: &Command) -> Result<(Seen, &'o Variant)> {
        let question = format!("{} with the old tests", command.guard);
        let on = |variant| Ok((self.on_variant(variant, command, Purpose::Weigh(&question))?, variant));
        let split = old.split;
        if split.is_new_test_named(&self.project.repo, old.alone.tree.commit, &command.named)? {
            if split.changed.iter().any(|file| command.named.has(file)) {
                return on(&old.beside_added);
            }
            let end = End::NoTest;
            return Ok((Seen { end, ..unknown() }, &old.alone));
        }
        // Earlier proofs share a checkout, but a failure is believed only from a clean one.
        if matches!(command.guard, Guard::Earlier(_)) {
            let seen = self.on_variant(&old.alone, command, Purpose::Sweep)?;
            if seen.end != End::Failed {
                return Ok((seen, &old.alone));
            }
        }
        let alone = on(&old.alone)?;
        if alone.0.is_cut_short() && !split.added.is_empty() {
            let beside = on(&old.beside_added)?;
            if !beside.0.is_cut_short() {
                return Ok(beside);
            }
        }
        Ok(alone)
    }

    pub(super) fn on_variant(&self, variant: &Variant, command: &Command, purpose: Purpose<'_>) -> Result<Seen> {
        let ran = self.run_on(variant, command, purpose)?;
        Ok(ran.as_ref().map_or_else(unknown, seen))
    }

    fn variant(&self, commit: Oid, setup: Option<Vec<String>>) -> Result<Variant> {
        Ok(Variant {
            tree: self.provers.tree(self.project, commit)?,
            conditions: Conditions {
                setup,
                timeout: self.timeout.unwrap_or(self.rules.longest_timeout()),
                ..self.conditions.clone()
            },
        })
    }

    /// `None` if the tree cannot be checked out.
    fn run_on(&self, variant: &Variant, command: &Command, purpose: Purpose<'_>) -> Result<Option<Ran>> {
        let context = self.project.context();
        match self
            .provers
            .run(context, &command.trial(variant.tree, &variant.conditions, purpose))
        {
            Ok(ran) => Ok(Some(ran)),
            Err(failure)
                if matches!(failure.code, Code::CheckoutFailed | Code::GitFailed) && !context.is_cancelled() =>
            {
                context.warn(failure.message);
                Ok(None)
            }
            Err(failure) => Err(failure),
        }
    }
}

/// The work is no tree of our making, so a command that runs out of time on it has failed.
pub fn seen_on_work(ran: &Ran) -> Seen {
    let seen = seen(ran);
    match (ran.step, &ran.outcome) {
        (Step::Setup, _) => seen,
        (_, Outcome::TimedOut(_)) => Seen {
            end: End::Failed,
            ..seen
        },
        // A suite that fails has failed, whatever the cause.
        (Step::Suite, outcome) if *outcome != Outcome::Passed => Seen {
            end: End::Failed,
            ..seen
        },
        _ => seen,
    }
}

fn seen(ran: &Ran) -> Seen {
    Seen {
        end: match (ran.step, &ran.outcome) {
            (Step::Setup, _) | (_, Outcome::TimedOut(_)) => End::Unknown,
            _ if ran.ran_no_test => End::NoTest,
            (_, Outcome::Passed) => End::Passed,
            _ => End::Failed,
        },
        tests: ran.tests.clone(),
        output: ran.last_lines(OUTPUT_LINES),
    }
}

fn unknown() -> Seen {
    Seen {
        end: End::Unknown,
        tests: Default::default(),
        output: String::new(),
    }
}
