//! Runs the proofs of completed rows again, and finds the commit that broke one.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::event::ProofEvent;
use crate::base::id::{PlanPath, RowId};
use crate::base::time::Stamp;
use crate::base::{parallel, text};
use crate::evidence::proof::{Conditions, Outcome, Provers, Purpose, Ran, Step, Tree, Trial};
use crate::evidence::{self, Receipt, SharedProof};
use crate::git::Oid;
use crate::git::history::Commit;
use crate::plan::{Doubt, Plan};
use crate::project::Project;

/// How far back from HEAD a break is looked for.
const MOST_COMMITS: usize = 50_000;

#[derive(Clone, Copy, Debug)]
pub struct VerifyRows<'a> {
    pub plan: &'a Plan<'a>,
    /// Those without a `cmd` proof are passed over.
    pub rows: &'a [RowId],
    pub commit: Oid,
    pub conditions: &'a Conditions,
}

/// One command that did not pass, and the rows that it proves.
#[derive(Clone, Debug)]
pub struct Broken {
    pub rows: Vec<RowId>,
    /// It may have exited 0 and run no test.
    pub ran: Ran,
    /// Whether it passed when it was run again, on a checkout of its own.
    pub flaky: bool,
    proof: SharedProof,
}

impl Broken {
    /// Whether a program is missing from this computer, which says nothing of the rows. One that is named by a path
    /// is the repository's own.
    pub fn could_not_start(&self) -> bool {
        let missing = match self.ran.outcome {
            Outcome::NotFound | Outcome::NotStarted(_) => self.proof.argv.first().map(String::as_str),
            // A shell ends with `NAME: not found`, or `NAME: command not found`.
            Outcome::Code(127) if self.ran.output.ends_with("not found") => self.ran.output.rsplit(": ").nth(1),
            _ => None,
        };
        missing.is_some_and(|program| !program.contains('/'))
    }
}

/// All that it takes to run and judge one proof. Unlike a [`Project`], threads can share it.
struct Verifier<'a> {
    request: &'a VerifyRows<'a>,
    provers: &'a Provers,
    context: &'a Context,
    root: &'a Path,
    plan_path: &'a PlanPath,
}

/// Runs each distinct command once, side by side on the provers. Each that fails is then run once more.
/// A set-up that fails is an error, and blames no row.
pub fn verify(project: &Project, provers: &Provers, request: &VerifyRows<'_>) -> Result<Vec<Broken>> {
    let verifier = Verifier::new(project, provers, request);
    let tree = provers.tree(project, request.commit)?;
    let proofs = evidence::shared_proofs(request.rows.iter().filter_map(|&row| request.plan.row(row)));
    let run = |proof: &SharedProof, purpose: Purpose<'_>| -> Result<(Vec<RowId>, Ran)> {
        let ran = verifier.run(proof, tree, purpose)?;
        match ran.step {
            Step::Setup => Err(ran.failure_with_output(request.commit)),
            Step::Proof | Step::Suite => Ok((verifier.broken_rows(proof, &ran)?, ran)),
        }
    };
    let done = AtomicUsize::new(0);
    let first_runs = parallel::side_by_side(&proofs, provers.count(), |proof| -> Result<_> {
        let (rows, ran) = run(proof, Purpose::Sweep)?;
        verifier.context.emit(ProofEvent::Verified {
            done: done.fetch_add(1, Ordering::Relaxed) + 1,
            of: proofs.len(),
            rows: proof.rows.clone(),
            passed: rows.is_empty(),
        });
        Ok((rows, ran))
    });
    let mut failed = Vec::new();
    for (proof, first) in proofs.iter().zip(first_runs) {
        let (rows, ran) = first?;
        failed.extend((!rows.is_empty()).then_some((proof, rows, ran)));
    }
    let repeated = parallel::side_by_side(&failed, provers.count(), |(proof, rows, first)| {
        let question = format!("the proof of {} again", text::list(rows, 3));
        let (still_broken, again) = run(proof, Purpose::Repeat(&question))?;
        let flaky = still_broken.is_empty();
        Ok(Broken {
            rows: rows.clone(),
            ran: if flaky { first.clone() } else { again },
            flaky,
            proof: (*proof).clone(),
        })
    });
    repeated.into_iter().collect()
}

/// The first commit at which a proof fails, of those since its row's newest receipt that HEAD's branch has had as
/// its tip. `None` if that cannot be told.
pub fn first_broken_commit(
    project: &Project,
    provers: &Provers,
    request: &VerifyRows<'_>,
    broken: &Broken,
) -> Result<Option<Commit>> {
    let repo = &project.repo;
    let verifier = Verifier::new(project, provers, request);
    let Some((stamp, row)) = request.receipts(&broken.rows).max() else {
        return Ok(None);
    };
    let Some(completion) = &request.commit_of_receipt(project, stamp, row)? else {
        return Ok(None);
    };
    let mut line = repo.line(request.commit, completion.parent, MOST_COMMITS)?;
    line.truncate(line.partition_point(|commit| repo.contains(commit.id, completion.id)));
    // `None` where the set-up fails.
    let passes = |commit: &Commit| -> Result<Option<bool>> {
        let ran = verifier.run_at(project, &broken.proof, row, commit.id)?;
        Ok((ran.step != Step::Setup).then_some(verifier.broken_rows(&broken.proof, &ran)?.is_empty()))
    };
    match line.last().map(passes).transpose()?.flatten() {
        Some(true) => {}
        // The row passed on its own branch, so the merge that brought it here broke it.
        Some(false) if passes(completion)? == Some(true) => return Ok(line.pop()),
        Some(false) | None => return Ok(None),
    }
    // The line is newest first, so the failing end has the lower place.
    let mut failing = 0;
    let mut passing = line.len() - 1;
    while passing > failing + 1 {
        let middle = failing.midpoint(passing);
        match passes(&line[middle])? {
            Some(true) => passing = middle,
            Some(false) => failing = middle,
            None => return Ok(None),
        }
    }
    Ok(Some(line.swap_remove(failing)))
}

impl VerifyRows<'_> {
    fn receipts(&self, rows: &[RowId]) -> impl Iterator<Item = (Stamp, RowId)> {
        let of_row = |&row| self.plan.receipts(row).map(move |entry| (entry.stamp, row));
        rows.iter().flat_map(of_row)
    }

    /// The commit that added a receipt to the plan.
    fn commit_of_receipt(&self, project: &Project, stamp: Stamp, row: RowId) -> Result<Option<Commit>> {
        let (plan, receipt) = (project.plan.as_str(), format!("{stamp} {row} PROOF"));
        Ok(project
            .repo
            .commits_changing_text(None, self.commit, plan, &receipt)?
            .pop())
    }
}

impl<'a> Verifier<'a> {
    fn new(project: &'a Project, provers: &'a Provers, request: &'a VerifyRows<'a>) -> Self {
        Self {
            request,
            provers,
            context: project.context(),
            root: project.repo.root(),
            plan_path: &project.plan,
        }
    }

    fn run(&self, proof: &SharedProof, tree: Tree, purpose: Purpose<'_>) -> Result<Ran> {
        let trial = Trial {
            argv: &proof.argv,
            folder: self.plan_path.folder(),
            tree,
            row: proof.first_row(),
            conditions: self.request.conditions,
            purpose,
        };
        self.provers.run(self.context, &trial)
    }

    /// Runs the proof of `row` on an earlier commit.
    fn run_at(&self, project: &Project, proof: &SharedProof, row: RowId, commit: Oid) -> Result<Ran> {
        let question = format!("the proof of {row} on {}", commit.short());
        self.run(proof, self.provers.tree(project, commit)?, Purpose::Weigh(&question))
    }

    /// The rows of a proof against which this run of it counts.
    fn broken_rows(&self, proof: &SharedProof, ran: &Ran) -> Result<Vec<RowId>> {
        let receipt = |row: &RowId| Receipt::newest(self.request.plan, *row);
        let mut rows = proof.rows.clone();
        if ran.passed() {
            // A proof that runs no test has lost its test, unless the row's receipt says that it never had one.
            let had_a_test = |row: &RowId| receipt(row).is_none_or(|newest| !newest.doubts.contains(&Doubt::NoTests));
            rows.retain(|row| ran.ran_no_test && had_a_test(row));
            return Ok(rows);
        }
        let mut beside_failures = rows.clone();
        beside_failures.retain(|row| receipt(row).is_some_and(|newest| newest.suite_failed_before));
        if ran.has_failing_tests() && self.failed_so_at_first(proof, &beside_failures, ran)? {
            rows.retain(|row| !beside_failures.contains(row));
        }
        Ok(rows)
    }

    /// Whether each test that fails did so when the first of `rows` was completed.
    fn failed_so_at_first(&self, proof: &SharedProof, rows: &[RowId], ran: &Ran) -> Result<bool> {
        let Some((stamp, row)) = self.request.receipts(rows).min() else {
            return Ok(false);
        };
        let project = &Project::at(self.context, self.root, self.plan_path.clone())?;
        let Some(first) = self.request.commit_of_receipt(project, stamp, row)? else {
            return Ok(false);
        };
        let then = self.run_at(project, proof, row, first.id)?.tests;
        Ok(ran.tests.red().all(|test| then.status(&test.name) == Some(test.status)))
    }
}
