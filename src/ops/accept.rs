//! `accept`: completes a row where its work stands, or merges this worktree's branch into its target.

use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::{Failure, Result};
use crate::base::hint::hint;
use crate::base::id::{RowId, Seat};
use crate::base::{person, text};
use crate::board::claim::Proven;
use crate::config::AcceptMode;
use crate::evidence::proof::Provers;
use crate::evidence::{Evidence, Receipt};
use crate::git::Oid;
use crate::land::queue::Queue;
use crate::land::target::head::Push;
use crate::land::target::{Branch, Error, Target};
use crate::land::{self, BranchWork, Done, Outcome, Reached, Refusal, Request, ServedPlan, Shape, Work};
use crate::plan::Plan;
use crate::project::{Project, computer};
use crate::run_log::{Cause, Flags, Records, Trouble};
use crate::status;
use crate::workspace::clear_merged;
use crate::workspace::seats::Binding;

#[derive(Clone, Debug)]
pub struct Accept {
    /// Its work is HEAD's.
    pub request: Request,
    /// Brings the work to the branch that it started from.
    pub merge: bool,
    /// Leaves the plan to `land`, as `accept.mode: pull-request` also does.
    pub board_only: bool,
    /// `None` leaves it to the settings.
    pub push: Option<bool>,
}

impl Accept {
    pub fn new(row: RowId, seat: Seat) -> Self {
        Self {
            request: Request::new(row, seat, Work::Head),
            merge: false,
            board_only: false,
            push: None,
        }
    }
}

/// A row that is completed, or that a dry run would complete.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Accepted {
    /// The row's id.
    pub row: RowId,
    /// The seat that completed it.
    pub seat: Seat,
    #[serde(flatten)]
    pub proven: Proven,
    #[serde(flatten)]
    pub evidence: Evidence,
    /// Whether the plan shows it.
    pub landed: bool,
    /// False when there was nothing left to do, and in a dry run.
    pub changed: bool,
    /// Whether the branch was pushed.
    pub pushed: bool,
    /// False while the remote has yet to confirm the completion.
    pub confirmed: bool,
    /// Whether this was a dry run.
    pub dry_run: bool,
    /// Whether the work was merged from the row's own worktree. The next row then needs one too.
    #[serde(skip)]
    pub had_worktree: bool,
}

pub fn accept(context: &Context, accept: Accept) -> Result<Accepted> {
    let mut request = accept.request.clone();
    if !request.allow.is_empty() {
        person::require(context, "allow a doubt")?;
    }
    if request.proof_changed {
        person::require(context, "agree to another proof")?;
    }
    // Against an old enough commit, any row has work and a test that was red.
    if request.given_base.is_some() {
        person::require(context, "say where a row's work starts")?;
    }
    let project = &status::open_for(context, &request.seat)?;
    let (home, target) = choose_target(project, &accept)?;
    let pushes = !request.dry_run && accept.push.unwrap_or(project.settings()?.accept_push());
    let push = pushes.then(|| push_for(project, &target, &request)).transpose()?;
    project.repo.sweep_checkouts();
    if !request.dry_run {
        land::restage_plan(project)?;
    }
    if let Target::Local(_) = target {
        request.work = Work::Branch(Box::new(this_branch(project)?));
    }
    let queue = Queue::onto(&home, target, Provers::new(&home, 1)?)?;
    let done = match queue.finish(&home, request.clone(), &|_| {})? {
        Outcome::Done(done) => *done,
        Outcome::Refused(refusal) => {
            keep_for_approval(&home, &queue, &request, &refusal)?;
            return Err(explain(project, &refusal, &request, queue.target()));
        }
    };
    for warning in done.verdict.iter().flat_map(|verdict| verdict.warnings()) {
        context.warn(warning);
    }
    if let (Some(branch), Reached::Target(tip), true) = (request.branch(), &done.reached, done.changed) {
        follow(project, branch.tip, *tip, queue.target());
    }
    drop(queue);
    let mut accepted = Accepted::of(&home, done, request.dry_run)?;
    if request.dry_run {
        return Ok(accepted);
    }
    computer::remember(&home.repo, &home.plan);
    if let Some(push) = push {
        accepted.pushed = push.send(&home)?;
    }
    if request.branch().is_some() {
        accepted.had_worktree = Binding::of(&project.repo)?.is_some();
        clear_merged(project, &request.seat);
    }
    Ok(accepted)
}

/// The target, and the project in the worktree that has it. On the target itself there is nothing to merge.
fn choose_target(project: &Project, accept: &Accept) -> Result<(Project, Target)> {
    let needs_request = project.settings()?.accept_mode() == AcceptMode::PullRequest;
    if accept.merge && needs_request {
        return Err(pull_requests_only(&accept.request));
    }
    if accept.merge {
        let branch = project.repo.branch_to("merge")?;
        let (home, target) = Branch::above(project, &branch)?;
        if target.name != branch {
            return Ok((home, Target::Local(target)));
        }
    }
    let target = if accept.board_only || needs_request {
        Target::Board
    } else {
        Target::Head
    };
    Ok((project.clone(), target))
}

fn pull_requests_only(Request { row, seat, .. }: &Request) -> Failure {
    let seat = seat.clone();
    Error::PullRequests { row: *row, seat }.into()
}

fn push_for(project: &Project, target: &Target, request: &Request) -> Result<Push> {
    if let Target::Local(branch) = target {
        return Ok(Push::of_branch(&branch.name));
    }
    let repo = &project.repo;
    if project.settings()?.accept_mode() == AcceptMode::PullRequest
        && let Some(branch) = repo.head()?.branch
        && repo.trunk_names()?.contains(&branch)
    {
        return Err(pull_requests_only(request));
    }
    Push::of_head(project)
}

fn this_branch(project: &Project) -> Result<BranchWork> {
    Ok(BranchWork {
        name: project.repo.branch_to("merge")?,
        tip: ServedPlan::read(project)?.clean_head(project)?,
        shape: Shape::Rebase,
        base: None,
        engines_base: None,
        summary: String::new(),
    })
}

/// Notes what the screen has stopped, so that `approve` lets through that very commit and no later one.
fn keep_for_approval(home: &Project, queue: &Queue, request: &Request, refusal: &Refusal) -> Result<()> {
    let (Refusal::Screened(objections), Some(branch)) = (refusal, request.branch()) else {
        return Ok(());
    };
    let (_, text) = queue.plan(home)?;
    let plan = Plan::parse(&text);
    let Some(row) = plan
        .row(request.row)
        .filter(|_| objections.can_be_approved() && !request.dry_run)
    else {
        return Ok(());
    };
    let trouble = Trouble {
        cause: Cause::Refused,
        why: text::bounded(&objections.to_string(), 600),
        doubts: Vec::new(),
        failed_runs: 0,
        at: home.context().now(),
        kept: Some(branch.tip),
        row_hash: Trouble::hash_of(&plan, row),
        flags: Flags::default(),
        screened: true,
    };
    Ok(Records::of(&home.repo, &home.plan).set_trouble(home.context(), row.id, trouble)?)
}

/// A refusal, with what its seat needs to see the same in this worktree.
fn explain(project: &Project, refusal: &Refusal, request: &Request, target: &str) -> Failure {
    let failure = land::with_missing_files(refusal.failure(), project);
    match (refusal, request.branch()) {
        (Refusal::Verdict(verdict), Some(branch)) if verdict.commit != branch.tip => {
            let rebase = text::shell_word(target);
            let moved = format!("{target} has moved, so run `git rebase {rebase}` to see what was proven; ");
            let hint = hint![moved, failure.hint.clone()];
            failure.with_hint(hint)
        }
        _ => failure,
    }
}

/// Moves the author's branch from `work` to what has landed, as a rebase would have. One with newer commits stays.
fn follow(project: &Project, work: Oid, tip: Oid, target: &str) {
    let context = project.context();
    context.note(format!("merged into {target}, which is now at {}", tip.short()));
    let moved = || -> Result<()> {
        let lock = project.lock()?;
        let repo = &project.repo;
        if repo.head()?.commit != Some(work) {
            return Ok(());
        }
        let files = repo.endangered(work, &repo.changed_files(work, tip)?)?;
        if !files.is_empty() {
            return Err(Error::InTheWay { files }.into());
        }
        Ok(lock.reset_keeping_edits(tip)?)
    };
    if let Err(why) = moved() {
        let rebase = text::shell_word(target);
        context.warn(format!(
            "this branch was not moved to {target}: {why}\nrun `git rebase {rebase}` before you go on here"
        ));
    }
}

impl Accepted {
    fn of(project: &Project, done: Done, dry_run: bool) -> Result<Self> {
        let Done {
            completion, verdict, ..
        } = done;

        Ok(Self {
            row: completion.row,
            seat: completion.seat,
            evidence: match verdict {
                Some(verdict) => verdict.weighed.evidence,
                None => Receipt::evidence_in(&completion.proven.receipt),
            },
            proven: completion.proven,
            landed: matches!(done.reached, Reached::Target(_)),
            changed: done.changed,
            pushed: false,
            confirmed: project.journal(completion.row)?.is_confirmed(),
            dry_run,
            had_worktree: false,
        })
    }
}

#[cfg(test)]
mod tests;
