//! Brings finished work to its target: merge it, prove the result, and move the target ahead.
//!
//! Each job calls [`Queue::submit`] on its own thread, which builds and proves that job's row. `line` decides
//! what each row does next, and the thread at the front lands every row that has passed.

mod branch;
mod candidate;
mod completions;
mod entry;
mod error;
mod landing;
mod line;
mod published;
mod pull_request;
mod remote;
mod shared_line;
mod submit;
mod target;
mod turns;

pub use branch::{Branch, plan_at};
pub use candidate::Shape;
pub use entry::{Outcome, Step, Submission};
pub use error::Error;
pub use pull_request::PullRequest;
pub use remote::RemoteBranch;
pub use target::Destination;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::base::error::Result;
use crate::evidence::proof::Provers;
use crate::git::Oid;
use crate::project::Project;
use completions::Completions;
use published::Published;
use shared_line::SharedLine;
use target::Target;
use turns::LocalTurns;

/// Shared by threads. Each passes its own [`Project`] for the worktree that the queue was made in.
pub struct Queue {
    target: Target,
    name: String,
    provers: Provers,
    line: SharedLine,
    turns: LocalTurns,
}

impl Queue {
    /// Checks that work can land, and fetches a target that is at a remote.
    pub fn new(project: &Project, destination: Destination, provers: Provers) -> Result<Self> {
        Self::with_target(project, Target::open(project, destination)?, provers)
    }

    /// For a branch of this clone that need not be checked out.
    pub fn onto(project: &Project, branch: Branch, provers: Provers) -> Result<Self> {
        Self::with_target(project, Target::Local(branch), provers)
    }

    fn with_target(project: &Project, target: Target, provers: Provers) -> Result<Self> {
        project.repo.check_can_commit()?;
        let (tip, _) = target.plan(project)?;
        Ok(Self {
            name: target.name(),
            line: SharedLine::new(tip, provers.count()),
            turns: LocalTurns::default(),
            target,
            provers,
        })
    }

    /// The target as git would name it: `main`, or `origin/main`.
    pub fn target(&self) -> &str {
        &self.name
    }

    pub fn destination(&self) -> Destination {
        self.target.destination()
    }

    pub fn provers(&self) -> &Provers {
        &self.provers
    }

    /// The sum of the times for which rows lacked only a free prover.
    pub fn waited_for_provers(&self) -> Duration {
        self.line.waited_for_provers()
    }

    /// As last seen: this uses no network.
    pub fn tip(&self, project: &Project) -> Result<Oid> {
        self.target.tip(project)
    }

    /// The tip, and its plan. For pull requests, the rows whose work has been merged show as completed.
    pub fn plan(&self, project: &Project) -> Result<(Oid, String)> {
        self.target.plan(project)
    }

    /// Where a branch left the target. After a forced push, that may be a commit which the target has dropped.
    /// A local target may have dropped a commit because the user moved it to this very branch, so that is no base.
    fn base_of(&self, project: &Project, work: Oid) -> Result<Oid> {
        if self.target.remote().is_some()
            && let Some(dropped) = self.dropped_below(project, work)?
        {
            return Ok(dropped);
        }
        let target = self.name.clone();
        let base = project.repo.merge_base(work, self.tip(project)?)?;
        Ok(base.ok_or(Error::Unrelated { target })?)
    }

    /// The newest commit of `work` that the target has had, if the target has since been rewritten without it.
    pub fn dropped_below(&self, project: &Project, work: Oid) -> Result<Option<Oid>> {
        let repo = &project.repo;
        let name = match self.target.remote() {
            Some(remote) => remote.upstream.tracking(),
            None => format!("refs/heads/{}", self.name),
        };
        let Some(tip) = repo.resolve(&name)? else {
            return Ok(None);
        };
        let fork = repo.reflog_fork_point(&name, work)?;
        Ok(fork.filter(|&fork| !repo.contains(tip, fork)))
    }

    /// Under `--sync`, moves the local branch to the upstream, and completes on the board the rows that landed there.
    pub fn catch_up(&self, project: &Project) -> Result<()> {
        match &self.target {
            Target::Sync(synced) => synced.catch_up(project),
            Target::Local(_) | Target::PullRequest(_) => Ok(()),
        }
    }

    /// Learns what other machines have done. It does nothing for a local target.
    pub fn refresh(&self, project: &Project) -> Result<()> {
        self.target.refresh(project)?;
        self.line.observe(|| self.tip(project))
    }

    /// Brings a row's branch up to what another machine has published, as last fetched.
    pub fn take_up_branch(&self, project: &Project, branch: &str) -> Result<()> {
        self.published(project, branch)
            .map_or(Ok(()), |published| published.take_up())
    }

    /// Pushes a row's branch, so that anyone can go on from it. It does nothing for a local target.
    pub fn publish_branch(&self, project: &Project, branch: &str) -> Result<()> {
        let (Some(published), Some(tip)) = (self.published(project, branch), project.repo.branch_tip(branch)?) else {
            return Ok(());
        };
        // The push would bring back what was dropped, which may be a leaked secret.
        if self.dropped_below(project, tip)?.is_some() {
            return Ok(());
        }
        entry::refuse_copied_files(project, self.base_of(project, tip)?, tip)?;
        published.replace(tip, &Completions::default())
    }

    fn published<'a>(&'a self, project: &'a Project, branch: &str) -> Option<Published<'a>> {
        self.target
            .remote()
            .map(|remote| Published::new(project, remote, branch))
    }
}

/// No lock here guards a state that a panic can leave half changed.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
