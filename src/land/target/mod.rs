//! Where proven work goes, and what this process knows of that place.

mod branch;
mod error;
pub mod head;
mod published;
mod pull_request;
mod receipts;
mod remote;
mod turns;
mod upstream;

use parking_lot::Mutex;

use super::arrival::with_merged_rows;
use super::plans::ServedPlan;
use crate::base::error::Result;
use crate::base::id::RowId;
use crate::config::{AcceptMode, Settings};
use crate::git::Oid;
use crate::project::Project;
use crate::workspace::Trunk;
pub use branch::Branch;
pub use error::Error;
pub(super) use published::Published;
pub use pull_request::PullRequest;
pub use receipts::Receipts;
pub(super) use remote::{RemoteBranch, Sent};
pub(super) use turns::{LocalTurns, RemoteTurn};
pub(super) use upstream::Synced;

/// The kind of target that a run lands on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// The branch that is checked out.
    Local,
    /// That branch's upstream.
    Sync,
    /// A pull request for each row.
    PullRequest,
}

impl Destination {
    /// From `--sync` and `--pr`. A project that merges through pull requests gets them whatever is asked.
    pub fn choose(sync: bool, pr: bool, settings: &Settings) -> Self {
        if pr || settings.accept_mode() == AcceptMode::PullRequest {
            Self::PullRequest
        } else if sync {
            Self::Sync
        } else {
            Self::Local
        }
    }
}

pub enum Target {
    /// The board alone: the plan is left to `land`.
    Board,
    /// This worktree's HEAD, which has the work already.
    Head,
    /// A branch of this clone.
    Local(Branch),
    /// The upstream of the branch that is checked out.
    Upstream(Box<Synced>),
    /// A pull request for each row, to the remote's default branch.
    Request(Box<Requested>),
    /// One pull request for the receipts of all rows whose work that branch has.
    Receipts(Box<Receipts>),
}

pub struct Requested {
    pub remote: RemoteBranch,
    /// The last plan that was served, since finding the merged rows reads history.
    plan: Mutex<Option<ServedPlan>>,
}

impl Target {
    pub fn open(project: &Project, destination: Destination) -> Result<Self> {
        Ok(match destination {
            Destination::Local => Self::Local(Branch::checked_out(project)?),
            Destination::Sync => Self::Upstream(Box::new(Synced::open(project)?)),
            Destination::PullRequest => Self::Request(Box::new(Requested {
                remote: RemoteBranch::open_default(project)?,
                plan: Mutex::default(),
            })),
        })
    }

    pub fn destination(&self) -> Destination {
        match self {
            Self::Board | Self::Head | Self::Local(_) => Destination::Local,
            Self::Upstream(_) => Destination::Sync,
            Self::Request(_) | Self::Receipts(_) => Destination::PullRequest,
        }
    }

    /// Whether rows are built on each other, and so wait in line.
    pub fn has_line(&self) -> bool {
        matches!(self, Self::Local(_) | Self::Upstream(_))
    }

    pub fn remote(&self) -> Option<&RemoteBranch> {
        match self {
            Self::Board | Self::Head | Self::Local(_) => None,
            Self::Upstream(synced) => Some(&synced.remote),
            Self::Request(requested) => Some(&requested.remote),
            Self::Receipts(receipts) => Some(&receipts.remote),
        }
    }

    /// As git would name it.
    pub fn name(&self) -> String {
        match (self, self.remote()) {
            (Self::Local(branch), _) => branch.name.clone(),
            (_, Some(remote)) => remote.upstream.to_string(),
            (_, None) => "HEAD".to_owned(),
        }
    }

    /// As last seen: this uses no network.
    pub fn tip(&self, project: &Project) -> Result<Oid> {
        match (self, self.remote()) {
            (Self::Local(branch), _) => branch.tip(project),
            (_, Some(remote)) => Ok(remote.tip()),
            (_, None) => match project.repo.head()?.commit {
                Some(head) => Ok(head),
                None => Ok(ServedPlan::read(project)?.tip(project)?),
            },
        }
    }

    /// The tip, provided that commits can be made for a target that takes ours.
    pub fn first_tip(&self, project: &Project) -> Result<Oid> {
        if matches!(self, Self::Board | Self::Head) {
            return self.tip(project);
        }
        project.repo.check_can_commit()?;
        Ok(self.served(project)?.tip(project)?)
    }

    /// Fails if a move from one commit to another would meet uncommitted files.
    pub fn check_room(&self, project: &Project, from: Oid, to: Oid) -> Result<()> {
        match self {
            Self::Local(branch) => branch.check_room(project, from, to),
            _ => Ok(()),
        }
    }

    /// The plan in a commit that is, or will be, the target's.
    pub fn plan_at(&self, project: &Project, commit: Oid) -> Result<String> {
        committed_plan(project, commit, &self.name())
    }

    /// The plan that rows are checked in.
    pub fn served(&self, project: &Project) -> Result<ServedPlan> {
        if matches!(self, Self::Board | Self::Head) {
            return ServedPlan::read(project);
        }
        let tip = self.tip(project)?;
        match self {
            Self::Receipts(receipts) => Ok(ServedPlan::at(tip, receipts.text())),
            Self::Request(requested) => {
                let mut known = requested.plan.lock();
                if let Some(plan) = known.as_ref().filter(|plan| plan.head == Some(tip)) {
                    return Ok(plan.clone());
                }
                let text = with_merged_rows(project, &self.plan_at(project, tip)?, tip)?;
                Ok(known.insert(ServedPlan::at(tip, text)).clone())
            }
            _ => Ok(ServedPlan::at(tip, self.plan_at(project, tip)?)),
        }
    }

    /// Learns where a target that others move stands now. Receipts are all made for the one commit.
    pub fn fetch(&self, project: &Project) -> Result<()> {
        match self {
            Self::Board | Self::Head | Self::Local(_) | Self::Receipts(_) => {}
            Self::Upstream(synced) => drop(synced.remote.fetch(project)?),
            Self::Request(requested) => {
                requested.remote.fetch(project)?;
                *requested.plan.lock() = None;
            }
        }
        Ok(())
    }

    pub fn trunk(&self, project: &Project) -> Result<Trunk> {
        let local = match self {
            Self::Local(branch) => Some(branch.name.clone()),
            _ => project.repo.head()?.branch,
        };
        Ok(Trunk {
            tip: self.tip(project)?,
            local,
            tracking: self.remote().map(|remote| remote.upstream.tracking()),
        })
    }

    /// Where the own commits of a row's branch begin.
    pub fn start_of(&self, project: &Project, row: Option<RowId>, branch: &str, tip: Oid) -> Result<Oid> {
        let claim = row.map(|row| project.claim_on(row)).transpose()?.flatten();
        let claimed_at = claim.and_then(|claim| claim.work.base);
        let start = self.trunk(project)?.start_of(&project.repo, branch, tip, claimed_at)?;
        Ok(start.ok_or_else(|| Error::Unrelated { target: self.name() })?)
    }
}

fn committed_plan(project: &Project, commit: Oid, target: &str) -> Result<String> {
    Ok(project.plan_at(commit)?.ok_or_else(|| Error::NoPlan {
        plan: project.plan.clone(),
        target: target.to_owned(),
    })?)
}
