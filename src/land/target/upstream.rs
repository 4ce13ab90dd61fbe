//! A local branch's upstream as a target, which several machines share. The local branch follows it.

use parking_lot::Mutex;

use super::Error;
use super::branch::Branch;
use super::remote::RemoteBranch;
use super::turns::RemoteTurns;
use crate::base::error::Result;
use crate::board::{Board, Mode, Writer};
use crate::config::RemotePrefix;
use crate::land::record::Completions;
use crate::project::Project;
use crate::status::Snapshot;

pub struct Synced {
    pub remote: RemoteBranch,
    pub turns: RemoteTurns,
    follower: Branch,
    /// Whether the user has been told that the local branch is left behind. It is held while that branch moves.
    has_warned: Mutex<bool>,
}

impl Synced {
    pub fn open(project: &Project) -> Result<Self> {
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
        let text = project.plan_at(self.remote.tip())?.unwrap_or_default();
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
        let mut has_warned = self.has_warned.lock();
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
