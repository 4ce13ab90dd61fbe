//! Finds a row's work, whether it is under way, waiting or landed.

use std::path::PathBuf;

use super::Snapshot;
use crate::base::error::Result;
use crate::board::claim::Claim;
use crate::evidence;
use crate::git::Oid;
use crate::git::history::Commit;
use crate::plan::Row;
use crate::workspace::seats::{Binding, RowFolder};
use crate::workspace::{Holder, Trunk, job_folder_with};

/// A row's work is what changed from `base` to `tip`.
#[derive(Clone, Debug)]
pub struct RowWork {
    pub base: Oid,
    /// The commit that a decision about the work names.
    pub tip: Oid,
    /// The branch that keeps it, until it lands.
    pub branch: Option<String>,
    /// Where it is being worked on, so that there may be more than is committed.
    pub folder: Option<PathBuf>,
    pub landed: bool,
}

impl Snapshot<'_> {
    /// `None` if the row has none, or this clone lacks it.
    pub fn work_of(&self, row: &Row<'_>) -> Result<Option<RowWork>> {
        let journal = self.board.journal(self.journal_id(row.id))?;
        let claim = journal.state.claim();
        if row.is_completed() {
            return self.landed_work(row, claim);
        }
        if let Some(work) = self.work_on_a_branch(row, claim)? {
            return Ok(Some(work));
        }
        // A seat may work on the very branch that is checked out here.
        let is_here = |claim: &&Claim| claim.work.branch.as_deref().is_none_or(|branch| self.is_on(branch));
        let is_held_here = journal.state.held().filter(is_here).is_some();
        if !is_held_here && self.unlanded(row, &journal).is_none() {
            return Ok(None);
        }
        let found = evidence::work_of(self.project, &self.plan, row.id)?;
        Ok(found.map(|work| RowWork {
            base: work.base,
            tip: work.tip,
            branch: None,
            folder: is_held_here.then(|| self.project.repo.root().to_owned()),
            landed: false,
        }))
    }

    fn landed_work(&self, row: &Row<'_>, claim: Option<&Claim>) -> Result<Option<RowWork>> {
        let repo = &self.project.repo;
        let landed = |base, tip| RowWork {
            base,
            tip,
            branch: None,
            folder: None,
            landed: true,
        };
        // A run lands a row as one commit, which takes no search of the history.
        if let Some(tip) = claim.and_then(Claim::proven).map(|proven| proven.commit)
            && let Some(Commit {
                parent: Some(parent),
                message,
                ..
            }) = repo.plain_commit(tip)
            && evidence::closed_by(&message).contains(&row.id)
            && repo.head_contains(tip)?
        {
            return Ok(Some(landed(parent, tip)));
        }
        let found = evidence::work_of(self.project, &self.plan, row.id)?;
        Ok(found.map(|work| landed(work.base, work.tip)))
    }

    fn work_on_a_branch(&self, row: &Row<'_>, claim: Option<&Claim>) -> Result<Option<RowWork>> {
        let (repo, plan) = (&self.project.repo, &self.project.plan);
        let Some(trunk) = self.trunk()? else {
            return Ok(None);
        };
        let named = claim.and_then(|claim| claim.work.branch.clone());
        let named = named.filter(|branch| trunk.local.as_ref() != Some(branch));
        let is_held = claim.is_some_and(|claim| claim.expires().is_some());
        let runs_branch = Holder::Run.branch(plan, row.id);
        for branch in named.into_iter().chain([runs_branch.clone()]) {
            let Some(tip) = repo.known_tip(&branch)? else { continue };
            let folder = if !is_held {
                None
            } else if branch == runs_branch {
                job_folder_with(self.project, row.id)
            } else {
                let seats = RowFolder::of_row(repo, plan, row.id)?;
                seats
                    .filter(|seats| seats.binding.branch == branch)
                    .map(|seats| seats.root)
            };
            let claimed_at = claim.and_then(|claim| claim.work.base);
            let base = self.start_of(trunk.clone(), &branch, tip, claimed_at)?;
            if let Some(base) = base.filter(|&base| base != tip || folder.is_some()) {
                return Ok(Some(RowWork {
                    base,
                    tip,
                    branch: Some(branch),
                    folder,
                    landed: false,
                }));
            }
        }
        Ok(None)
    }

    /// The branch that is checked out, or in a seat's own worktree the one that its work is for.
    fn trunk(&self) -> Result<Option<Trunk>> {
        let repo = &self.project.repo;
        let (local, tip) = match Binding::of(repo)? {
            Some(binding) => (Some(binding.target.clone()), repo.branch_tip(&binding.target)?),
            None => repo.head().map(|head| (head.branch, head.commit))?,
        };
        Ok(tip.map(|tip| Trunk {
            tip,
            local,
            tracking: None,
        }))
    }

    fn start_of(&self, mut trunk: Trunk, branch: &str, tip: Oid, claimed_at: Option<Oid>) -> Result<Option<Oid>> {
        let repo = &self.project.repo;
        // Most kept work is one commit on the trunk, which takes no process to tell.
        if let Some(parent) = repo.plain_commit(tip).and_then(|tip| tip.parent)
            && repo.contains(trunk.tip, parent)
        {
            let is_merged = parent != trunk.tip && repo.contains(trunk.tip, tip);
            return Ok(Some(if is_merged { tip } else { parent }));
        }
        // Work for a remote target may build on commits that the local branch has yet to get.
        if let Some(upstream) = trunk.local.as_ref().and_then(|local| repo.upstream_of(local))
            && let Some(remote_tip) = repo.resolve(&upstream.tracking())?
            && let Some(shared) = repo.merge_base(tip, remote_tip)?
            && !repo.contains(trunk.tip, shared)
        {
            trunk.tip = remote_tip;
            trunk.tracking = Some(upstream.tracking());
        }
        trunk.start_of(repo, branch, tip, claimed_at)
    }
}
