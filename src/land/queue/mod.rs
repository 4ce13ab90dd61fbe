//! What the rows that go to one target share: the provers, and the line in which they wait.
//!
//! Each job calls [`Queue::finish`] on its own thread, which builds and proves that job's row. `line` decides what
//! each row does next, and the thread at the front lands every row that has passed.

mod line;
mod race;
mod shared_line;

use std::time::Duration;

use super::record::Completions;
use super::screen::screen_for_push;
pub use super::target::Destination;
use super::target::{LocalTurns, Published, Target};
use crate::base::error::Result;
use crate::base::id::RowId;
use crate::evidence::proof::Provers;
use crate::git::Oid;
use crate::project::Project;
use crate::workspace::Trunk;
pub(super) use race::Race;
pub(super) use shared_line::{SharedLine, Task};

/// Shared by threads. Each passes its own [`Project`] for the worktree that the queue was made in.
pub struct Queue {
    pub(super) target: Target,
    pub(super) line: SharedLine,
    pub(super) turns: LocalTurns,
    name: String,
    provers: Provers,
}

impl Queue {
    /// For a run. Checks that work can land, and fetches a target that is at a remote.
    pub fn new(project: &Project, destination: Destination, provers: Provers) -> Result<Self> {
        Self::onto(project, Target::open(project, destination)?, provers)
    }

    pub fn onto(project: &Project, target: Target, provers: Provers) -> Result<Self> {
        Ok(Self {
            name: target.name(),
            line: SharedLine::new(target.first_tip(project)?, provers.count()),
            turns: LocalTurns::default(),
            target,
            provers,
        })
    }

    /// The target as git would name it: `main`, or `origin/main`.
    pub fn target(&self) -> &str {
        &self.name
    }

    pub fn into_target(self) -> Target {
        self.target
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
        let served = self.target.served(project)?;
        Ok((served.tip(project)?, served.text))
    }

    /// What tells a branch's own commits from the target's.
    pub fn trunk(&self, project: &Project) -> Result<Trunk> {
        self.target.trunk(project)
    }

    /// Under `--sync`, moves the local branch to the upstream, and completes on the board the rows that landed there.
    pub fn catch_up(&self, project: &Project) -> Result<()> {
        match &self.target {
            Target::Upstream(synced) => synced.catch_up(project),
            _ => Ok(()),
        }
    }

    /// Learns what other machines have done. It does nothing for a local target.
    pub fn refresh(&self, project: &Project) -> Result<()> {
        self.target.fetch(project)?;
        self.catch_up(project)?;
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
        let row = branch
            .rsplit(['-', '/'])
            .next()
            .and_then(|id| RowId::from_bare(id.as_bytes()));
        let base = self.target.start_of(project, row, branch, tip)?;
        // The push would publish commits that the remote has dropped or was never sent, which may hold a secret.
        if !published.may_build_on(base)? {
            return Ok(());
        }
        screen_for_push(project, row, base, tip)?;
        published.replace(tip, &Completions::default())
    }

    /// Deletes the remote's copy of a branch whose work has landed.
    pub(super) fn retire_branch(&self, project: &Project, branch: &str) {
        if let Some(Err(failure)) = self.published(project, branch).map(|published| published.retire()) {
            project.context().warn(failure.message);
        }
    }

    fn published<'a>(&'a self, project: &'a Project, branch: &str) -> Option<Published<'a>> {
        self.target
            .remote()
            .map(|remote| Published::new(project, remote, branch))
    }
}
