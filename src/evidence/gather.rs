//! Finds the facts that the judge needs, by looking at the work and by running commands on trees made from it.
//!
//! It needs two commits and a command. A run is made only if the verdict can depend on it.

mod covered;
mod fitted;
mod trees;

use super::base::WorkBase;
use super::earlier::{Touched, shared_proofs, standing_rows};
use super::judge::{Breaks, End, Evidence, Facts, Guard, OldForms, Policy, Reason, RowKind, Runs, WorkFacts, judge};
use super::results::Status;
use super::rules::{Rules, settings_at};
use super::split::{Split, named_by};
use super::test_files::{Named, TestFiles};
use crate::base::error::Result;
use crate::base::id::RowId;
use crate::base::time::Span;
use crate::config;
use crate::evidence::proof::{Conditions, Provers, Purpose, Ran, Step, Tree};
use crate::git::Oid;
use crate::git::trees::Change;
use crate::plan::{self, Doubt, Glob, Plan};
use crate::project::Project;
use covered::Coverage;
use trees::{Command, OldTests, seen_on_work};

/// The row whose work is weighed.
#[derive(Clone, Debug)]
pub struct Subject {
    pub row: RowId,
    pub kind: RowKind,
    /// Its proof, if that is a command.
    pub command: Option<Vec<String>>,
    pub paths: Vec<Glob>,
    /// Whether a completed row has the same proof.
    pub shares_proof: bool,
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
    /// A commit from before the work, on which a failing suite is tried. It is the base, where that is known.
    pub before: Option<Oid>,
    pub work: Tree,
    /// Without this only the proof and the suite run, and the doubts are those that show at a glance.
    pub weighs: bool,
}

/// What came of an inquiry.
#[derive(Clone, Debug, Default)]
pub struct Weighed {
    /// The proof, or the set-up if that failed. `None` for a row that has no command.
    pub ran: Option<Ran>,
    /// Whether the proof passed, or failed only where it may.
    pub is_proven: bool,
    /// The suite, if the work broke it.
    pub failed_suite: Option<Ran>,
    /// Whether a suite fails, and did so before the work.
    pub suite_failed_before: bool,
    /// Whether the work is known to change nothing but plans.
    pub is_empty: bool,
    /// Whether commits that were weighed as another row's work can count for this one too.
    pub may_share_work: bool,
    pub evidence: Evidence,
}

impl Weighed {
    /// Whether nothing stops the work.
    pub fn passes(&self) -> bool {
        self.failed_run().is_none() && self.evidence.refusals().next().is_none()
    }

    /// The set-up, proof or suite that failed.
    pub fn failed_run(&self) -> Option<&Ran> {
        let failed_proof = self.ran.as_ref().filter(|_| !self.is_proven);
        failed_proof.or(self.failed_suite.as_ref())
    }
}

/// What can be seen of the work without running anything.
struct Examined {
    base: Oid,
    changes: Vec<Change>,
    /// What the row's own proof names.
    named: Named,
    split: Split,
}

impl Inquiry<'_> {
    /// A command that fails is a result, and not an error.
    pub fn conduct(&self, policy: &Policy) -> Result<Weighed> {
        let examined = self.examine()?;
        let mut facts = self.first_facts(&examined);
        let mut weighed = Weighed {
            is_empty: facts.work.as_ref().is_some_and(|work| work.is_empty),
            ..Weighed::default()
        };
        let mut proof = None;
        if let Some(argv) = &self.subject.command {
            let command = self.first_run(Guard::Proof, argv, self.subject.row, examined.base)?;
            let ran = command.ran.clone();
            // The suite's own runs will show whether each failure is an old one.
            let is_excused = policy.allowed.contains(&Doubt::AlreadyFailing) && facts.is_proof_the_suite;
            if ran.passed() || (is_excused && ran.has_failing_tests() && self.is_plan_at_root()) {
                facts.proof = Some(Runs::new(Guard::Proof, seen_on_work(&ran)));
                proof = Some(command);
            }
            weighed.ran = Some(ran);
        }
        weighed.is_proven = proof.is_some() || weighed.ran.is_none();
        if weighed.is_proven {
            let mut guards = self.run_suites(&examined, &mut facts)?;
            if let Some(proof) = proof.filter(|_| self.weighs && !examined.changes.is_empty()) {
                self.weigh(&examined, &proof, &mut guards, &mut facts)?;
            }
            for (at, command) in guards.iter().enumerate() {
                self.explain_failure(&examined, command, &mut facts, at)?;
            }
            blame_suites(&guards, &facts, policy, &mut weighed);
        }
        weighed.may_share_work = facts.is_proof_its_own();
        weighed.evidence = judge(&facts, policy);
        Ok(weighed)
    }

    fn examine(&self) -> Result<Examined> {
        let base = self.base.map_or(self.work.commit, |base| base.commit);
        let mut changes = self.project.repo.changes(base, self.work.commit)?;
        changes.retain(|change| !self.provers.is_plan(&change.path.text()));
        let argv = self.subject.command.as_deref().unwrap_or_default();
        let named = named_by(&self.project.repo, base, argv, self.folder_of(&Guard::Proof))?;
        Ok(Examined {
            split: self.split(base, &changes, &named)?,
            base,
            changes,
            named,
        })
    }

    fn first_facts(&self, examined: &Examined) -> Facts {
        let Examined { split, named, .. } = examined;
        let files = examined.changes.iter().map(|change| change.path.text());
        let written: Vec<_> = split.changed.iter().chain(&split.added).cloned().collect();
        let those = |is_named: &dyn Fn(&str) -> bool| written.iter().filter(|file| is_named(file)).cloned().collect();
        let work = WorkFacts {
            is_empty: examined.changes.is_empty(),
            is_shared: self.base.is_some_and(|base| base.is_shared),
            outside_paths: files.filter(|file| self.is_outside(file)).collect(),
            deleted_tests: split.deleted.clone(),
            named_by_proof: those(&|file| named.has_exactly(file)),
            named_by_paths: those(&|file| self.test_files(named).is_named_by_paths(file)),
            written_tests: written,
        };
        let is_suite = |argv: &Vec<String>| self.suites().contains(argv) || self.rules.suite().as_ref() == Some(argv);
        Facts {
            kind: self.subject.kind,
            work: self.base.map(|_| work),
            has_paths: !self.subject.paths.is_empty(),
            shares_proof: self.subject.shares_proof,
            is_proof_the_suite: self.subject.command.as_ref().is_some_and(is_suite),
            ..Facts::default()
        }
    }

    fn suites(&self) -> Vec<Vec<String>> {
        self.rules.suites().iter().map(|suite| suite.to_vec()).collect()
    }

    /// Gives one command for each of the guards that it adds to the facts.
    fn run_suites(&self, examined: &Examined, facts: &mut Facts) -> Result<Vec<Command>> {
        let mut commands = Vec::new();
        let has_passed = facts.proof.iter().any(|proof| proof.on_work.end == End::Passed);
        let suites = match self.rules.suite() {
            // The proof has run them all, as one command.
            Some(all) if has_passed && self.subject.command.as_ref() == Some(&all) && self.is_plan_at_root() => {
                vec![all]
            }
            _ => self.suites(),
        };
        for argv in suites {
            let command = self.first_run(Guard::Suite, &argv, self.subject.row, examined.base)?;
            facts.guards.push(Runs::new(Guard::Suite, seen_on_work(&command.ran)));
            commands.push(command);
        }
        Ok(commands)
    }

    /// Adds the facts that take more runs. Runs on one tree stay together, so that they can share a checkout.
    fn weigh(&self, examined: &Examined, proof: &Command, guards: &mut Vec<Command>, facts: &mut Facts) -> Result<()> {
        let is_shared = self.base.is_some_and(|base| base.is_shared);
        if !is_shared {
            self.run_earlier_proofs(examined, guards, facts)?;
        }
        let without_work = self.without_work(proof, examined.base, &examined.split)?;
        let needs_base = without_work.is_cut_short() && proof.ran.tests.has_names();
        let twin = guards.iter().position(|guard| guard.is_same_as(proof));
        if let Some(at) = twin {
            facts.guards[at].without_work = Some(without_work.clone());
        }
        // A suite that runs the proof's tests runs their old forms too, unless the proof's own script has changed.
        let is_in_suite = proof.ran.tests.iter().all(|test| facts.is_in_suite(test))
            && without_work
                .tests
                .with(Status::Failed)
                .all(|test| facts.is_in_suite(test));
        let is_covered = twin.is_some()
            || (proof.ran.tests.has_names()
                && is_in_suite
                && !examined.split.changed.iter().any(|file| examined.named.runs(file)));
        if let Some(runs) = &mut facts.proof {
            runs.without_work = Some(without_work);
        }

        let old_tests = self.old_tests(&examined.split)?;
        if let Some(old_tests) = old_tests.as_ref().filter(|_| !is_covered) {
            self.try_old_tests(examined, old_tests, proof, facts, None)?;
        }
        for (at, guard) in guards.iter().enumerate() {
            // A script is a test of the command that runs it. For this row's proof it may be the code under test.
            let runs_a_change = examined
                .changes
                .iter()
                .any(|change| guard.named.runs(&change.path.text()));
            if runs_a_change && twin != Some(at) {
                let its_split = self.split(examined.base, &examined.changes, &guard.named)?;
                if let Some(old_tests) = self.old_tests(&its_split)? {
                    self.try_old_tests(examined, &old_tests, guard, facts, Some(at))?;
                }
            } else if let Some(old_tests) = &old_tests {
                self.try_old_tests(examined, old_tests, guard, facts, Some(at))?;
            }
        }
        // Where the new tests did not load, only the base can say which of them are new.
        if needs_base && is_covered && guards.first().is_some_and(|guard| guard.guard == Guard::Suite) {
            let at = twin.unwrap_or(0);
            self.run_on_base(examined, &guards[at], &mut facts.guards[at])?;
        }
        if !is_shared {
            facts.fitted = self.find_fitted(examined, facts)?;
        }
        Ok(())
    }

    /// Runs the proofs of the completed rows that the work touches, unless a suite has run their tests.
    ///
    /// The plan is read from the base, so that the work cannot retire a proof that it breaks.
    fn run_earlier_proofs(&self, examined: &Examined, guards: &mut Vec<Command>, facts: &mut Facts) -> Result<()> {
        let repo = &self.project.repo;
        let text = repo.text_at(examined.base, self.project.plan.as_str(), plan::MAX_BYTES)?;
        let plan = Plan::parse(&text);
        let folder = self.project.plan.folder();
        let suites = guards.iter().map(|suite| (suite.argv.as_slice(), &*suite.ran.tests));
        let coverage = Coverage::new(repo, self.work.commit, suites);
        let mut proofs = Vec::new();
        for proof in shared_proofs(standing_rows(&plan)) {
            if Some(&proof.argv) != self.subject.command.as_ref() && !coverage.covers(&proof.argv, folder) {
                proofs.push((named_by(repo, examined.base, &proof.argv, folder)?, proof));
            }
        }
        // Nothing says which tests a runner will pick, so a changed test file touches every earlier proof.
        if examined.split.changed.is_empty() {
            let touched = Touched::by(examined.base, &examined.changes);
            let completed = proofs.iter().flat_map(|(_, proof)| proof.rows.iter().copied());
            let rows = touched.rows_by_history(repo, completed)?;
            proofs.retain(|(named, proof)| {
                proof.rows.iter().any(|row| rows.contains(row)) || touched.is_named(proof, named)
            });
        }
        for (_, proof) in proofs {
            let guard = Guard::Earlier(proof.rows.clone());
            let command = self.first_run(guard.clone(), &proof.argv, proof.first_row(), examined.base)?;
            facts.guards.push(Runs::new(guard, seen_on_work(&command.ran)));
            guards.push(command);
        }
        Ok(())
    }

    /// Runs a command with its old tests. `at` is its place among the guards, and `None` for the row's own proof.
    fn try_old_tests(
        &self,
        examined: &Examined,
        old_tests: &OldTests<'_>,
        command: &Command,
        facts: &mut Facts,
        at: Option<usize>,
    ) -> Result<()> {
        let Some(mut runs) = at.map_or(facts.proof.as_ref(), |at| facts.guards.get(at)).cloned() else {
            return Ok(());
        };
        if runs.on_work.end == End::Unknown || (runs.on_work.end == End::Failed && !runs.on_work.tests.has_names()) {
            return Ok(());
        }
        let (old, tree) = self.with_old_tests(old_tests, command)?;
        let is_green = old.is_green() || (old.end == End::NoTest && !old.tests.has_names());
        runs.with_old_tests = Some(old);
        runs.changed_tests.clone_from(&old_tests.split.changed);
        if !is_green {
            self.run_on_base(examined, command, &mut runs)?;
        }
        let is_in_paths = facts.work.iter().any(|work| !work.named_by_paths.is_empty());
        if is_in_paths && runs.without_work.is_none() && !OldForms::of(facts, &runs).is_empty() {
            runs.without_work = Some(self.without_work(command, examined.base, old_tests.split)?);
        }
        if !OldForms::of(facts, &runs).is_empty() {
            let question = format!("{} with the old tests again", command.guard);
            runs.with_old_tests_again = Some(self.on_variant(tree, command, Purpose::Repeat(&question))?);
        }
        match at {
            Some(at) => facts.guards[at] = runs,
            None => facts.proof = Some(runs),
        }
        Ok(())
    }

    /// Finds out whether what fails on the work passed before it, and whether it fails again.
    fn explain_failure(&self, examined: &Examined, command: &Command, facts: &mut Facts, at: usize) -> Result<()> {
        let on_work = &facts.guards[at].on_work;
        let is_weighed = self.weighs && !examined.changes.is_empty();
        if on_work.is_green() || on_work.end == End::Unknown || (command.ran.passed() && !is_weighed) {
            return Ok(());
        }
        self.run_on_base(examined, command, &mut facts.guards[at])?;
        if Breaks::of(facts, &facts.guards[at]).is_broken() {
            let question = format!("{} again", command.guard);
            let again = self.on_work(command, Purpose::Repeat(&question))?;
            facts.guards[at].on_work_again = Some(seen_on_work(&again));
        }
        Ok(())
    }

    fn run_on_base(&self, examined: &Examined, command: &Command, runs: &mut Runs) -> Result<()> {
        if let Some(before) = self.before.filter(|_| runs.on_base.is_none()) {
            runs.on_base = Some(self.on_base(command, before, &examined.split)?);
        }
        Ok(())
    }

    fn find_fitted(&self, examined: &Examined, facts: &Facts) -> Result<Vec<Reason>> {
        let before = facts.proof.iter().flat_map(|proof| &proof.without_work);
        let red_files = before.flat_map(|seen| seen.tests.red()).map(|test| test.file.clone());
        let work = fitted::Work {
            commit: self.work.commit,
            changes: &examined.changes,
            tests: &self.test_files(&examined.named),
            red_files: red_files.collect(),
        };
        fitted::find(&self.project.repo, &work)
    }

    fn is_plan_at_root(&self) -> bool {
        self.project.plan.folder().trim_matches('/').is_empty()
    }

    fn is_outside(&self, file: &str) -> bool {
        let paths = &self.subject.paths;
        !paths.is_empty() && !paths.iter().any(|glob| glob.matches(file)) && !self.rules.is_shared_path(file)
    }

    fn test_files<'t>(&'t self, named: &'t Named) -> TestFiles<'t> {
        TestFiles {
            rules: self.rules,
            paths: &self.subject.paths,
            scripts: &named.scripts,
        }
    }

    /// Sorts the work into the tests of a command that names `named`, and the rest.
    fn split(&self, base: Oid, changes: &[Change], named: &Named) -> Result<Split> {
        let repo = &self.project.repo;
        let tests = self.test_files(named);
        let mut split = Split::of(repo, changes, &tests, &named.package_scripts)?;
        let changes_settings = changes.iter().any(|change| change.path.text() == config::FILE_NAME);
        if changes_settings && !tests.is_claimed_as_work(config::FILE_NAME) {
            split.add_settings(settings_at(repo, base)?, settings_at(repo, self.work.commit)?);
        }
        Ok(split)
    }
}

/// A suite that the work broke stops it under any strictness, unless all that broke are tests and that is allowed.
fn blame_suites(commands: &[Command], facts: &Facts, policy: &Policy, weighed: &mut Weighed) {
    for (command, runs) in commands.iter().zip(&facts.guards) {
        if runs.guard != Guard::Suite || command.ran.passed() {
            continue;
        }
        let breaks = Breaks::of(facts, runs);
        // Nobody can allow a row's own proof to fail in a new way.
        if breaks.is_broken() && weighed.ran.as_ref().is_some_and(|ran| !ran.passed()) {
            weighed.is_proven = false;
        }
        let is_allowed = !breaks.has_new_failure && policy.allowed.contains(&Doubt::BreaksEarlier);
        if command.ran.step == Step::Setup || (breaks.is_broken() && !is_allowed) {
            weighed.failed_suite.get_or_insert_with(|| command.ran.clone());
        } else if runs.on_base.iter().any(|base| base.end != End::Passed) {
            weighed.suite_failed_before = true;
        }
    }
}
