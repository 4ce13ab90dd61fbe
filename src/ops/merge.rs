//! `accept --merge`: sends this worktree's branch through the queue.

use snafu::Snafu;

use super::accept::{Accept, Accepted, accept, push_branch};
use super::worktree::clear_merged;
use crate::base::context::Context;
use crate::base::error::{Advice, Advise, Code, Result};
use crate::base::hint::{Command, hint};
use crate::base::id::{RowId, Seat};
use crate::base::text;
use crate::board::{Board, JournalId, Writer};
use crate::config::AcceptMode;
use crate::evidence::proof::Provers;
use crate::git::Oid;
use crate::land::queue::{self, Branch, Outcome, Queue, Shape, Submission};
use crate::land::{self, Completion, ServedPlan};
use crate::project::Project;
use crate::project::computer;
use crate::status::{self, Snapshot};
use crate::workspace::seats::Binding;

#[derive(Debug, Snafu)]
enum Error {
    #[snafu(display("this project merges through pull requests"))]
    PullRequests { row: RowId, seat: Seat },
    #[snafu(display("HEAD is detached, so there is no branch to merge"))]
    Detached,
    #[snafu(display("found no branch to merge {branch} into"))]
    NoTarget { branch: String },
    #[snafu(display("the work conflicts with {target} in {}", text::list(files, 8)))]
    Conflict { target: String, files: Vec<String> },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::PullRequests { row, seat } => Code::Usage.advise(hint![
                "run ",
                Command::new("accept").row(*row).by(seat).flag("board-only"),
                ", then push the branch and open a request"
            ]),
            Self::Detached => Code::Detached.advise("run `git switch -c NAME`, then the same command again"),
            Self::NoTarget { .. } => Code::NoUpstream.advise("check the target out in the clone's first worktree"),
            Self::Conflict { target, .. } => Code::Conflict.advise(format!(
                "nothing was changed; in the work's worktree run `git rebase {}`, resolve each conflict, `git add` \
                 the files and `git rebase --continue`, then run the same command again",
                text::shell_word(target)
            )),
        }
    }
}

/// On the target itself there is nothing to merge, and this is a plain accept. So is a dry run.
pub fn merge(context: &Context, request: Accept) -> Result<Accepted> {
    let project = &status::open_for(context, &request.seat)?;
    let settings = project.settings()?;
    if settings.accept_mode() == AcceptMode::PullRequest {
        let Accept { row, seat, .. } = request;
        return Err(Error::PullRequests { row, seat }.into());
    }
    let branch = project.repo.head()?.branch.ok_or(Error::Detached)?;
    let (home, target) = find_target(project, &branch)?;
    if target.name == branch || request.dry_run {
        return accept(context, request);
    }
    project.repo.sweep_checkouts();
    let work = ServedPlan::read(project)?.clean_head(project)?;
    let name = target.name.clone();
    let queue = Queue::onto(&home, target, Provers::new(&home, 1)?)?;
    let mut accepted = match landed_before(&home, &queue, &request)? {
        Some(completion) => Accepted::of(&completion),
        None => submit(project, &home, &queue, &request, work, branch)?,
    };
    accepted.landed = true;
    accepted.had_worktree = Binding::of(&project.repo)?.is_some();
    drop(queue);
    computer::remember(&home.repo, &home.plan);
    let board = Board::of(&home.repo);
    accepted.confirmed = board
        .journal(JournalId::of_row(home.plan.key(), request.row))?
        .is_confirmed();
    accepted.pushed = request.push.unwrap_or(settings.accept_push()) && push_branch(&home, &name)?;
    clear_merged(project, &request.seat);
    Ok(accepted)
}

/// The branch that `branch` merges into, and the project in the worktree that has it, or else in this one.
fn find_target(project: &Project, branch: &str) -> Result<(Project, Branch)> {
    let repo = &project.repo;
    let checked_out = repo.checked_out_branches()?;
    let first = checked_out
        .iter()
        .find(|(root, name)| root == repo.main_root() && name != branch);
    let name = match (Binding::of(repo)?, first) {
        (Some(binding), _) => binding.target,
        (None, Some((_, name))) => name.clone(),
        (None, None) => default_branch(project)?.ok_or_else(|| Error::NoTarget {
            branch: branch.to_owned(),
        })?,
    };
    let Some((root, _)) = checked_out.iter().find(|(_, other)| *other == name) else {
        return Ok((
            project.clone(),
            Branch {
                name,
                is_checked_out: false,
            },
        ));
    };
    let home = Project::at(project.context(), root, project.plan.clone())?;
    let target = Branch::checked_out(&home)?;
    Ok((home, target))
}

/// The local branch that is named like the remote's default, else `main` or `master`.
fn default_branch(project: &Project) -> Result<Option<String>> {
    let repo = &project.repo;
    for name in repo.trunk_names()? {
        if repo.branch_tip(&name)?.is_some() {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

/// The seat's own completion, if the target shows it already.
fn landed_before(home: &Project, queue: &Queue, request: &Accept) -> Result<Option<Completion>> {
    let (_, text) = queue.plan(home)?;
    let snapshot = Snapshot::new(home, &text);
    let writer = Writer::new(&snapshot.board, &home.settings()?, request.mode)?;
    writer.settle_for(snapshot.journal_id(request.row), &request.seat)?;
    if !snapshot.plan.row(request.row).is_some_and(|row| row.is_completed()) {
        return Ok(None);
    }
    let record = land::recorded_by(&snapshot, &writer, request.row, &request.seat)?;
    Ok(record.as_ref().and_then(Completion::of))
}

fn submit(
    project: &Project,
    home: &Project,
    queue: &Queue,
    request: &Accept,
    work: Oid,
    branch: String,
) -> Result<Accepted> {
    let submission = Submission {
        strictness: request.strictness,
        allow: request.allow.clone(),
        given_base: request.given_base(project)?,
        timeout: request.timeout,
        ..Submission::new(request.check(), work, branch, Shape::Rebase)
    };
    let target = queue.target().to_owned();
    let rebase = format!("`git rebase {}`", text::shell_word(&target));
    match queue.submit(home, submission, &|_| {})? {
        Outcome::Landed {
            tip,
            completion,
            verdict,
        } => {
            verdict
                .warnings()
                .into_iter()
                .for_each(|warning| project.context().warn(warning));
            let merged = format!("merged into {target}, which is now at {}", tip.short());
            project.context().note(merged);
            if let Err(why) = follow(project, work, tip) {
                let warning =
                    format!("this branch was not moved to {target}: {why}\nrun {rebase} before you go on here");
                project.context().warn(warning);
            }
            Ok(Accepted {
                evidence: verdict.evidence,
                changed: true,
                ..Accepted::of(&completion)
            })
        }
        Outcome::Conflict { files, .. } => Err(Error::Conflict { target, files }.into()),
        Outcome::Failed { verdict, .. } | Outcome::Requested { verdict, .. } => {
            let failure = verdict
                .failure()
                .unwrap_or_else(|| land::Error::NotProven { row: request.row }.into());
            let failure = land::with_missing_files(failure, project);
            if verdict.commit == work {
                return Err(failure);
            }
            let hint = hint![
                format!("{target} has moved, so run {rebase} to see what was proven; "),
                failure.hint.clone()
            ];
            Err(failure.with_hint(hint))
        }
    }
}

/// Moves the author's branch to what has landed, as a rebase would have. One that has newer commits stays.
fn follow(project: &Project, work: Oid, tip: Oid) -> Result<()> {
    let lock = project.lock()?;
    let repo = &project.repo;
    if repo.head()?.commit != Some(work) {
        return Ok(());
    }
    let files = repo.endangered(work, &repo.changed_files(work, tip)?)?;
    if !files.is_empty() {
        return Err(queue::Error::InTheWay { files }.into());
    }
    Ok(lock.reset_keeping_edits(tip)?)
}
