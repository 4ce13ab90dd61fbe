//! Where proven work goes, and what this process knows of that place.

use std::sync::Mutex;

use super::branch::{Branch, plan_at};
use super::completions::Completions;
use super::remote::RemoteBranch;
use super::turns::RemoteTurns;
use super::{Error, locked};
use crate::base::error::Result;
use crate::board::{Board, Mode, Writer};
use crate::config::{AcceptMode, RemotePrefix, Settings};
use crate::git::Oid;
use crate::land::{self, Completion};
use crate::project::Project;
use crate::status::Snapshot;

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
    /// From `--sync` and `--pr`, else from the settings.
    pub fn choose(sync: bool, pr: bool, settings: &Settings) -> Self {
        if sync {
            Self::Sync
        } else if pr || settings.accept_mode() == AcceptMode::PullRequest {
            Self::PullRequest
        } else {
            Self::Local
        }
    }
}

pub enum Target {
    Local(Branch),
    Sync(Box<Synced>),
    PullRequest(Box<Requested>),
}

pub struct Synced {
    pub remote: RemoteBranch,
    pub turns: RemoteTurns,
    follower: Branch,
    /// Whether the user has been told that the local branch is left behind. It is held while that branch moves.
    has_warned: Mutex<bool>,
}

pub struct Requested {
    pub remote: RemoteBranch,
    /// The last answer of [`Target::plan`], since finding the merged rows reads history.
    plan: Mutex<Option<(Oid, String)>>,
}

impl Target {
    pub fn open(project: &Project, destination: Destination) -> Result<Self> {
        Ok(match destination {
            Destination::Local => Self::Local(Branch::checked_out(project)?),
            Destination::Sync => Self::Sync(Box::new(Synced::open(project)?)),
            Destination::PullRequest => Self::PullRequest(Box::new(Requested {
                remote: RemoteBranch::open_default(project)?,
                plan: Mutex::default(),
            })),
        })
    }

    pub fn destination(&self) -> Destination {
        match self {
            Self::Local(_) => Destination::Local,
            Self::Sync(_) => Destination::Sync,
            Self::PullRequest(_) => Destination::PullRequest,
        }
    }

    pub fn remote(&self) -> Option<&RemoteBranch> {
        match self {
            Self::Local(_) => None,
            Self::Sync(synced) => Some(&synced.remote),
            Self::PullRequest(requested) => Some(&requested.remote),
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Local(branch) => branch.name.clone(),
            Self::Sync(synced) => synced.remote.upstream.to_string(),
            Self::PullRequest(requested) => requested.remote.upstream.to_string(),
        }
    }

    pub fn tip(&self, project: &Project) -> Result<Oid> {
        match self {
            Self::Local(branch) => branch.tip(project),
            Self::Sync(synced) => Ok(synced.remote.tip()),
            Self::PullRequest(requested) => Ok(requested.remote.tip()),
        }
    }

    /// The plan in a commit that is, or will be, the target's.
    pub fn plan_at(&self, project: &Project, commit: Oid) -> Result<String> {
        Ok(plan_at(project, commit)?.ok_or_else(|| Error::NoPlan {
            plan: project.plan.clone(),
            target: self.name(),
        })?)
    }

    pub fn plan(&self, project: &Project) -> Result<(Oid, String)> {
        let tip = self.tip(project)?;
        let Self::PullRequest(requested) = self else {
            return Ok((tip, self.plan_at(project, tip)?));
        };
        let mut known = locked(&requested.plan);
        if let Some(plan) = known.as_ref().filter(|(at, _)| *at == tip) {
            return Ok(plan.clone());
        }
        let text = with_merged_rows(project, &self.plan_at(project, tip)?, tip)?;
        Ok(known.insert((tip, text)).clone())
    }

    pub fn refresh(&self, project: &Project) -> Result<()> {
        match self {
            Self::Local(_) => {}
            Self::Sync(synced) => {
                synced.remote.fetch(project)?;
                synced.catch_up(project)?;
            }
            Self::PullRequest(requested) => {
                requested.remote.fetch(project)?;
                *locked(&requested.plan) = None;
            }
        }
        Ok(())
    }
}

impl Synced {
    fn open(project: &Project) -> Result<Self> {
        let follower = Branch::checked_out(project)?;
        let upstream = project
            .repo
            .upstream_of(&follower.name)
            .ok_or_else(|| Error::NoUpstream {
                branch: follower.name.clone(),
            })?;
        let turns = RemoteTurns::new(&board_prefix(project)?, &upstream);
        Ok(Self {
            remote: RemoteBranch::open(project, upstream, vec![turns.refspec()])?,
            turns,
            follower,
            has_warned: Mutex::default(),
        })
    }

    pub fn catch_up(&self, project: &Project) -> Result<()> {
        self.follow(project);
        let text = plan_at(project, self.remote.tip())?.unwrap_or_default();
        let owed = || Completions::owed(&Snapshot::new(project, &text));
        if owed()?.is_empty() {
            return Ok(());
        }
        // Most often the lander was about to complete the board, and has by now.
        self.remote.fetch(project)?;
        if let Err(failure) = owed()?.record_each(project) {
            project
                .context()
                .warn(format!("the board lacks a row that has landed: {failure}"));
        }
        Ok(())
    }

    /// Moves the local branch to the upstream's tip. The run works from the upstream, and goes on if it cannot.
    pub fn follow(&self, project: &Project) {
        let mut has_warned = locked(&self.has_warned);
        let why = match self.move_follower(project) {
            Ok(true) => return,
            Ok(false) => "it has other commits, which are left out".to_owned(),
            Err(failure) => failure.message,
        };
        if !std::mem::replace(&mut *has_warned, true) {
            let (branch, upstream) = (&self.follower.name, &self.remote.upstream);
            let warning = format!("{branch} does not follow {upstream}: {why}; `git pull` when the run is over");
            project.context().warn(warning);
        }
    }

    fn move_follower(&self, project: &Project) -> Result<bool> {
        let from = self.follower.tip(project)?;
        let to = self.remote.tip();
        if from == to || !project.repo.contains(to, from) {
            return Ok(from == to);
        }
        self.follower.advance(project, from, to)?;
        Ok(true)
    }
}

/// The prefix under which the remote keeps the board.
fn board_prefix(project: &Project) -> Result<RemotePrefix> {
    let board = Board::of(&project.repo);
    let writer = Writer::new(&board, &project.settings()?, Mode::Online)?;
    let prefix = writer.remote().map(|remote| writer.prefix(remote));
    Ok(prefix.transpose()?.unwrap_or_default())
}

/// The plan as it will be once the merged rows have their receipts.
fn with_merged_rows(project: &Project, text: &str, tip: Oid) -> Result<String> {
    let mut merged = text.to_owned();
    for row in land::arrived(&Snapshot::new(project, text), tip)? {
        // A row whose proof was edited since it passed stays open.
        if let Some(Ok(completed)) = Completion::of(&row.record).map(|done| done.apply(&merged)) {
            merged = completed;
        }
    }
    Ok(merged)
}
