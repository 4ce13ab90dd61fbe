//! Runs the proofs of completed rows again, and finds the commit that broke one.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::base::error::Result;
use crate::base::event::ProofEvent;
use crate::base::id::RowId;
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

/// Runs each distinct command once, side by side on the provers. Each that fails is then run once more.
/// A set-up that fails is an error, and blames no row.
pub fn verify(project: &Project, provers: &Provers, request: &VerifyRows<'_>) -> Result<Vec<Broken>> {
    let context = project.context();
    let folder = project.plan.folder();
    let tree = provers.tree(project, request.commit)?;
    let proofs = evidence::shared_proofs(request.rows.iter().filter_map(|&row| request.plan.row(row)));
    let run = |proof: &SharedProof, purpose: Purpose<'_>| -> Result<Ran> {
        let ran = provers.run(context, &request.trial(proof, folder, tree, purpose))?;
        match ran.step {
            Step::Setup => Err(ran.failure_with_output(request.commit)),
            Step::Proof | Step::Suite => Ok(ran),
        }
    };

    let done = AtomicUsize::new(0);
    let first_runs = parallel::side_by_side(&proofs, provers.count(), |proof| -> Result<Ran> {
        let ran = run(proof, Purpose::Sweep)?;
        context.emit(ProofEvent::Verified {
            done: done.fetch_add(1, Ordering::Relaxed) + 1,
            of: proofs.len(),
            rows: proof.rows.clone(),
            passed: request.failing_rows(proof, &ran).is_empty(),
        });
        Ok(ran)
    });
    let mut failed = Vec::new();
    for (proof, ran) in proofs.iter().zip(first_runs) {
        let ran = ran?;
        let rows = request.failing_rows(proof, &ran);
        failed.extend((!rows.is_empty()).then_some((proof, rows, ran)));
    }
    let repeated = parallel::side_by_side(&failed, provers.count(), |(proof, rows, first)| {
        let question = format!("the proof of {} again", text::list(rows, 3));
        let again = run(proof, Purpose::Repeat(&question))?;
        let flaky = request.failing_rows(proof, &again).is_empty();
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
    let receipts = broken
        .rows
        .iter()
        .flat_map(|&row| request.plan.receipts(row).map(move |entry| (entry.stamp, row)));
    let Some((stamp, row)) = receipts.max() else {
        return Ok(None);
    };
    let receipt = format!("{stamp} {row} PROOF");
    let adders = repo.commits_changing_text(None, request.commit, project.plan.as_str(), &receipt)?;
    let Some(completion) = adders.last() else {
        return Ok(None);
    };
    let mut line = repo.line(request.commit, completion.parent, MOST_COMMITS)?;
    line.truncate(line.partition_point(|commit| repo.contains(commit.id, completion.id)));

    // `None` where the set-up fails.
    let passes = |commit: &Commit| -> Result<Option<bool>> {
        let question = format!("the proof of {row} on {}", commit.id.short());
        let tree = provers.tree(project, commit.id)?;
        let trial = request.trial(&broken.proof, project.plan.folder(), tree, Purpose::Weigh(&question));
        let ran = provers.run(project.context(), &trial)?;
        Ok((ran.step != Step::Setup).then(|| request.failing_rows(&broken.proof, &ran).is_empty()))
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

impl<'a> VerifyRows<'a> {
    fn trial(&self, proof: &'a SharedProof, folder: &'a str, tree: Tree, purpose: Purpose<'a>) -> Trial<'a> {
        Trial {
            argv: &proof.argv,
            folder,
            tree,
            row: proof.first_row(),
            conditions: self.conditions,
            purpose,
        }
    }

    /// A proof that runs no test has lost its test, unless the row's receipt says that it never had one.
    fn failing_rows(&self, proof: &SharedProof, ran: &Ran) -> Vec<RowId> {
        let never_had_a_test =
            |row| Receipt::newest(self.plan, row).is_some_and(|newest| newest.doubts.contains(&Doubt::NoTests));
        let fails = |row: &RowId| !ran.passed() || (ran.ran_no_test && !never_had_a_test(*row));
        proof.rows.iter().copied().filter(fails).collect()
    }
}
