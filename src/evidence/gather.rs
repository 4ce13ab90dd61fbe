//! Finds the facts that the judge needs, by looking at the work and by running proofs on trees made from it.

use super::base::WorkBase;
use super::earlier::{SharedProof, Touched, shared_proofs, standing_rows};
use super::judge::{EarlierFacts, Facts, RowKind, Seen, WorkFacts};
use super::rules::{Rules, settings_at};
use super::split::{Split, named_by};
use super::test_files::{Named, TestFiles};
use crate::base::error::{Code, Result};
use crate::base::id::RowId;
use crate::base::text;
use crate::base::time::Span;
use crate::config;
use crate::evidence::proof::{Conditions, Outcome, Provers, Purpose, Ran, Step, Tree, Trial};
use crate::git::Oid;
use crate::git::trees::Change;
use crate::plan::{self, Glob, Plan};
use crate::project::Project;

/// The row whose work is weighed.
#[derive(Clone, Debug)]
pub struct Subject {
    pub row: RowId,
    pub kind: RowKind,
    /// Its proof, if that is a command.
    pub command: Option<Vec<String>>,
    pub paths: Vec<Glob>,
}

/// Weighs the work between two commits.
pub struct Inquiry<'a> {
    pub project: &'a Project,
    pub provers: &'a Provers,
    pub subject: &'a Subject,
    pub rules: &'a Rules,
    /// How commands run on the work.
    pub conditions: &'a Conditions,
    /// For each command, if the caller chose it.
    pub timeout: Option<Span>,
    /// `None` where the work cannot be told.
    pub base: Option<WorkBase>,
    pub work: Tree,
}

/// What can be seen of the work without running anything.
pub struct Examined {
    pub facts: Facts,
    changes: Vec<Change>,
    /// What the row's own proof names.
    named: Named,
    split: Split,
}

/// A tree that is not the work itself, and how proofs run on it.
struct Variant {
    tree: Tree,
    conditions: Conditions,
}

/// The work with its changed test files put back.
struct OldTests<'a> {
    split: &'a Split,
    /// Without the test files that the work adds.
    alone: Variant,
    /// With those files.
    beside_added: Variant,
}

impl Inquiry<'_> {
    pub fn examine(&self) -> Result<Examined> {
        let base = self.base.map_or(self.work.commit, |base| base.commit);
        let mut changes = self.project.repo.changes(base, self.work.commit)?;
        changes.retain(|change| !self.provers.is_plan(&change.path.text()));
        let named = self.named_by(base, self.subject.command.as_deref().unwrap_or_default())?;
        let split = self.split(base, &changes, &named)?;
        let files = changes.iter().map(|change| change.path.text());
        let work = WorkFacts {
            is_empty: changes.is_empty(),
            is_shared: self.base.is_some_and(|base| base.is_shared),
            outside_paths: files.filter(|file| self.is_outside(file)).collect(),
            deleted_tests: split.deleted.clone(),
            changed_tests: split.changed.clone(),
        };
        Ok(Examined {
            facts: Facts {
                kind: self.subject.kind,
                work: self.base.map(|_| work),
                has_paths: !self.subject.paths.is_empty(),
                ..Facts::default()
            },
            changes,
            named,
            split,
        })
    }

    /// Adds the facts that take more runs. The row's own proof has passed on the work.
    /// Runs on one tree stay together, so that they can share a checkout and a set-up.
    pub fn weigh(&self, examined: &mut Examined) -> Result<()> {
        let (
            Some(WorkBase {
                commit: base,
                is_shared,
            }),
            Some(command),
        ) = (self.base, &self.subject.command)
        else {
            return Ok(());
        };
        if examined.changes.is_empty() {
            return Ok(());
        }
        let row = self.subject.row;
        let split = &examined.split;
        let touched = if is_shared {
            Vec::new()
        } else {
            self.touched_proofs(examined, base)?
        };
        let mut earlier = self.try_earlier(&touched, &self.variant(base, split.old_setup(self.conditions))?)?;

        let with_new_tests = self.project.repo.commit_with(base, &split.new_tests)?;
        let without_work = self.variant(with_new_tests, self.conditions.setup.clone())?;
        let question = Purpose::Weigh("the proof without the work");
        examined.facts.without_work = Some(self.on_variant(&without_work, row, command, question)?);

        let old_tests = self.old_tests(split)?;
        if let Some(old_tests) = &old_tests {
            let question = "the proof with the old tests";
            let seen = self.with_old_tests(old_tests, row, command, &examined.named, question)?;
            examined.facts.with_old_tests = Some(seen);
        }
        for ((proof, named), facts) in touched.iter().zip(&mut earlier) {
            if facts.on_work != Seen::Passed {
                continue;
            }
            // An earlier proof's script is a test of that proof alone: for this row it may be the code under test.
            if examined.changes.iter().any(|change| named.runs(&change.path.text())) {
                let its_split = self.split(base, &examined.changes, named)?;
                self.try_old_tests(self.old_tests(&its_split)?.as_ref(), proof, named, facts)?;
            } else {
                self.try_old_tests(old_tests.as_ref(), proof, named, facts)?;
            }
        }
        examined.facts.earlier = earlier;
        Ok(())
    }

    /// Whether a suite is seen to fail, or to run out of time, on a commit from before the work.
    pub fn is_suite_failing_on(&self, commit: Oid, suite: &[String]) -> Result<bool> {
        let before = self.variant(commit, self.conditions.setup.clone())?;
        let question = Purpose::Weigh("accept.suite without the work");
        let trial = Trial {
            folder: "",
            conditions: &before.conditions,
            ..self.trial(before.tree, self.subject.row, suite, question)
        };
        let ran = self.provers.run(self.project.context(), &trial)?;
        Ok(ran.step != Step::Setup && !ran.passed())
    }

    pub fn trial<'t>(&'t self, tree: Tree, row: RowId, argv: &'t [String], purpose: Purpose<'t>) -> Trial<'t> {
        Trial {
            argv,
            folder: self.project.plan.folder(),
            tree,
            row,
            conditions: self.conditions,
            purpose,
        }
    }

    fn is_outside(&self, file: &str) -> bool {
        let paths = &self.subject.paths;
        !paths.is_empty() && !paths.iter().any(|glob| glob.matches(file)) && !self.rules.is_shared_path(file)
    }

    fn named_by(&self, base: Oid, argv: &[String]) -> Result<Named> {
        named_by(&self.project.repo, base, argv, self.project.plan.folder())
    }

    /// Sorts the work into the tests of a proof that names `named`, and the rest.
    fn split(&self, base: Oid, changes: &[Change], named: &Named) -> Result<Split> {
        let repo = &self.project.repo;
        let tests = TestFiles {
            rules: self.rules,
            paths: &self.subject.paths,
            scripts: &named.scripts,
        };
        let mut split = Split::of(repo, changes, &tests, &named.package_scripts)?;
        let changes_settings = changes.iter().any(|change| change.path.text() == config::FILE_NAME);
        if changes_settings && !tests.is_claimed_as_work(config::FILE_NAME) {
            split.add_settings(settings_at(repo, base)?, settings_at(repo, self.work.commit)?);
        }
        Ok(split)
    }

    /// The plan is read from the base, so that the work cannot retire a proof that it breaks.
    fn earlier_proofs(&self, base: Oid) -> Result<Vec<(SharedProof, Named)>> {
        let bytes = self
            .project
            .repo
            .file_at(base, self.project.plan.as_str(), plan::MAX_BYTES)?;
        let text = text::from_bytes(bytes.as_deref().unwrap_or_default());
        let plan = Plan::parse(&text);
        let mut proofs = shared_proofs(standing_rows(&plan));
        proofs.retain(|proof| Some(&proof.argv) != self.subject.command.as_ref());
        let with_names = |proof: SharedProof| self.named_by(base, &proof.argv).map(|named| (proof, named));
        proofs.into_iter().map(with_names).collect()
    }

    /// Nothing says which tests a runner will pick, so a changed test file touches every earlier proof.
    fn touched_proofs(&self, examined: &Examined, base: Oid) -> Result<Vec<(SharedProof, Named)>> {
        let mut proofs = self.earlier_proofs(base)?;
        if !examined.split.changed.is_empty() {
            return Ok(proofs);
        }
        let touched = Touched::by(base, &examined.changes);
        let completed = proofs.iter().flat_map(|(proof, _)| proof.rows.iter().copied());
        let rows = touched.rows_by_history(&self.project.repo, completed)?;
        proofs
            .retain(|(proof, named)| proof.rows.iter().any(|row| rows.contains(row)) || touched.is_named(proof, named));
        Ok(proofs)
    }

    fn try_earlier(&self, proofs: &[(SharedProof, Named)], base: &Variant) -> Result<Vec<EarlierFacts>> {
        let mut earlier = Vec::new();
        for (proof, _) in proofs {
            earlier.push(EarlierFacts {
                rows: proof.rows.clone(),
                on_work: self.on_work(proof, Purpose::Sweep)?,
                on_base: None,
                on_work_again: None,
                with_old_tests: None,
                changed_tests: Vec::new(),
            });
        }
        for ((proof, _), facts) in proofs.iter().zip(&mut earlier) {
            self.explain_failure(proof, facts, base)?;
        }
        Ok(earlier)
    }

    /// Finds out whether an earlier proof that failed on the work passed before it, and whether it fails again.
    fn explain_failure(&self, proof: &SharedProof, facts: &mut EarlierFacts, base: &Variant) -> Result<()> {
        if !matches!(facts.on_work, Seen::Failed | Seen::NoTest) {
            return Ok(());
        }
        let rows = text::list(&proof.rows, 3);
        let question = format!("the proof of {rows} without the work");
        facts.on_base = Some(self.on_variant(base, proof.first_row(), &proof.argv, Purpose::Weigh(&question))?);
        if facts.on_base == Some(Seen::Passed) {
            let question = format!("the proof of {rows} again");
            facts.on_work_again = Some(self.on_work(proof, Purpose::Repeat(&question))?);
        }
        Ok(())
    }

    /// `None` if the work changes no test.
    fn old_tests<'s>(&self, split: &'s Split) -> Result<Option<OldTests<'s>>> {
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

    /// The old tests have failed only if they do so both without the added test files and beside them. An added test
    /// may need a changed helper, and the code may need an added file, as Rust's `mod tests;` does.
    fn with_old_tests(
        &self,
        old: &OldTests<'_>,
        row: RowId,
        argv: &[String],
        named: &Named,
        question: &str,
    ) -> Result<Seen> {
        let on = |variant| self.on_variant(variant, row, argv, Purpose::Weigh(question));
        if old
            .split
            .is_new_test_named(&self.project.repo, old.alone.tree.commit, named)?
        {
            let names_an_old_test = old.split.changed.iter().any(|file| named.has(file));
            return if names_an_old_test {
                on(&old.beside_added)
            } else {
                Ok(Seen::NoTest)
            };
        }
        match on(&old.alone)? {
            Seen::Failed => on(&old.beside_added),
            seen => Ok(seen),
        }
    }

    /// Earlier proofs share a checkout, but a failure is believed only from a clean one.
    fn try_old_tests(
        &self,
        old: Option<&OldTests<'_>>,
        proof: &SharedProof,
        named: &Named,
        facts: &mut EarlierFacts,
    ) -> Result<()> {
        let Some(old) = old else { return Ok(()) };
        let mut seen = self.on_variant(&old.alone, proof.first_row(), &proof.argv, Purpose::Sweep)?;
        if seen == Seen::Failed {
            let question = format!("the proof of {} with the old tests", text::list(&proof.rows, 3));
            seen = self.with_old_tests(old, proof.first_row(), &proof.argv, named, &question)?;
        }
        facts.with_old_tests = Some(seen);
        facts.changed_tests.clone_from(&old.split.changed);
        Ok(())
    }

    /// The work is no tree of our making, so a proof that runs out of time on it has failed.
    fn on_work(&self, proof: &SharedProof, purpose: Purpose<'_>) -> Result<Seen> {
        let trial = self.trial(self.work, proof.first_row(), &proof.argv, purpose);
        let ran = self.provers.run(self.project.context(), &trial)?;
        Ok(match (ran.step, &ran.outcome) {
            (Step::Proof, Outcome::TimedOut(_)) => Seen::Failed,
            _ => seen(&ran),
        })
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

    fn on_variant(&self, variant: &Variant, row: RowId, argv: &[String], purpose: Purpose<'_>) -> Result<Seen> {
        let trial = Trial {
            conditions: &variant.conditions,
            ..self.trial(variant.tree, row, argv, purpose)
        };
        match self.provers.run(self.project.context(), &trial) {
            Ok(ran) => Ok(seen(&ran)),
            Err(failure)
                if matches!(failure.code, Code::CheckoutFailed | Code::GitFailed)
                    && !self.project.context().is_cancelled() =>
            {
                self.project.context().warn(failure.message);
                Ok(Seen::Unknown)
            }
            Err(failure) => Err(failure),
        }
    }
}

fn seen(ran: &Ran) -> Seen {
    match (ran.step, &ran.outcome) {
        (Step::Setup, _) | (_, Outcome::TimedOut(_)) => Seen::Unknown,
        _ if ran.ran_no_test => Seen::NoTest,
        (_, Outcome::Passed) => Seen::Passed,
        _ => Seen::Failed,
    }
}
