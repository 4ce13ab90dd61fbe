//! Gathers what the repository and the board contribute to a packet.

use super::Resume;
use crate::base::error::Result;
use crate::base::id::Seat;
use crate::board::claim::Claim;
use crate::config::{AcceptMode, Settings};
use crate::git::{Oid, Repo};
use crate::packet::{self, Pointer, Standing, Thread, Worktree};
use crate::plan::Row;
use crate::project::Project;
use crate::status::Snapshot;
use crate::workspace::seats::RowFolder;

/// The ref that a plan was read at.
pub struct Site {
    pub branch: Option<String>,
    pub commit: Option<Oid>,
    origin: Option<String>,
    uncommitted: bool,
    unpushed: bool,
}

/// A seat's hold on a row.
pub struct Holding<'a> {
    pub seat: &'a Seat,
    pub standing: Standing,
    pub settings: &'a Settings,
    /// `None` until the row is claimed.
    pub claim: Option<&'a Claim>,
    /// The row's own worktree.
    pub folder: Option<RowFolder>,
    /// A branch with work on the row that the seat does not have checked out.
    pub branch: Option<String>,
}

impl Site {
    /// For `text`, which was read from the working file.
    pub fn of(project: &Project, text: &str) -> Result<Self> {
        let head = project.repo.head()?;
        let is_committed = project.is_committed(head.commit, text)?;
        Ok(Self {
            uncommitted: !is_committed,
            ..Self::at(&project.repo, head.branch, head.commit)?
        })
    }

    /// For a plan that was read from a branch's tip.
    pub fn of_branch(repo: &Repo, branch: &str, tip: Oid) -> Result<Self> {
        Self::at(repo, Some(branch.to_owned()), Some(tip))
    }

    fn at(repo: &Repo, branch: Option<String>, commit: Option<Oid>) -> Result<Self> {
        let origin = repo.origin();
        let upstream = match &branch {
            Some(branch) if origin.is_some() => repo.upstream_tip(branch)?,
            _ => None,
        };
        let is_pushed = upstream
            .zip(commit)
            .is_some_and(|(tip, commit)| repo.contains(tip, commit));
        Ok(Self {
            uncommitted: false,
            unpushed: origin.is_some() && !is_pushed,
            origin: origin.map(|origin| repo.shown_url(&origin)),
            branch,
            commit,
        })
    }

    /// Fails if the lines that never drop are over the budget. Nothing that a claim brings is among them.
    pub fn check_packet_fits(
        &self,
        snapshot: &Snapshot<'_>,
        row: &Row<'_>,
        holding: &Holding<'_>,
        budget: usize,
    ) -> Result<()> {
        let pointer = self.pointer(snapshot, holding)?;
        Ok(packet::check_fits(&snapshot.plan, row, &pointer, budget)?)
    }

    pub fn resume(
        &self,
        snapshot: &Snapshot<'_>,
        row: &Row<'_>,
        holding: &Holding<'_>,
        budget: usize,
    ) -> Result<Resume> {
        let project = snapshot.project;
        let pointer = self.pointer(snapshot, holding)?;
        let packet = packet::build(project.context(), &snapshot.plan, row, &pointer, budget)?;
        let folder = holding.folder.as_ref();
        let recorded = holding.claim.and_then(|claim| claim.work.branch.as_ref());
        let own_branch = folder.map(|folder| &folder.binding.branch);
        Ok(Resume {
            row: row.id,
            seat: holding.seat.clone(),
            entity: pointer.entity,
            plan: project.plan.clone(),
            root: project.repo.root().to_string_lossy().into_owned(),
            worktree: folder.map(|folder| folder.root.to_string_lossy().into_owned()),
            branch: own_branch.or(holding.branch.as_ref()).or(recorded).cloned(),
            expires: holding.claim.and_then(Claim::expires),
            confirmed: holding.standing == Standing::Confirmed,
            summary: packet.summary(),
            chars: packet.used,
            dropped: packet.dropped,
            packet: packet.text,
        })
    }

    fn pointer<'a>(&'a self, snapshot: &'a Snapshot<'_>, holding: &'a Holding<'_>) -> Result<Pointer<'a>> {
        let project = snapshot.project;
        let claim = holding.claim;
        let answer = claim.and_then(|claim| claim.answer.as_ref());
        Ok(Pointer {
            root: project.repo.root(),
            plan: &project.plan,
            project: project.name(Some(&snapshot.plan)),
            branch: self.branch.as_deref(),
            commit: self.commit.map(|commit| commit.short()),
            origin: self.origin.as_deref(),
            uncommitted: self.uncommitted,
            unpushed: self.unpushed,
            entity: project.entity(),
            seat: holding.seat,
            priority: snapshot.priority()?,
            standing: holding.standing,
            uses_pull_requests: holding.settings.accept_mode() == AcceptMode::PullRequest,
            worktree: holding.folder.as_ref().map(|folder| Worktree {
                root: &folder.root,
                branch: &folder.binding.branch,
                target: &folder.binding.target,
            }),
            thread: Thread {
                branch: holding.branch.as_deref(),
                note: claim.and_then(|claim| claim.note.as_deref()),
                is_checkpoint: claim.is_some_and(|claim| claim.is_checkpoint),
                question: claim.and_then(|claim| claim.question.as_deref()),
                answer: answer.map(|answer| answer.text.as_str()),
            },
        })
    }
}

impl Holding<'_> {
    /// How a write stands, given whether the remote has confirmed it.
    pub fn standing(is_confirmed: bool, snapshot: &Snapshot<'_>, settings: &Settings) -> Standing {
        match snapshot.board.remote() {
            Some(_) if is_confirmed => Standing::Confirmed,
            Some(_) => Standing::Offline,
            None if settings.is_board_shared() => Standing::NoRemote,
            None => Standing::Confirmed,
        }
    }
}
