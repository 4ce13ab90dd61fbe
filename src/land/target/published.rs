//! A row's branch at the remote. Its commits are replaced only by the clone that wrote them or went on from them.

use std::path::PathBuf;

use super::Error;
use super::remote::{RemoteBranch, Sent};
use crate::base::error::Result;
use crate::base::fs;
use crate::git::Oid;
use crate::git::landing::Upstream;
use crate::land::record::Completions;
use crate::project::Project;

pub struct Published<'a> {
    project: &'a Project,
    remote: &'a RemoteBranch,
    branch: Upstream,
}

impl<'a> Published<'a> {
    pub fn new(project: &'a Project, remote: &'a RemoteBranch, branch: &str) -> Self {
        let branch = remote.upstream.beside(branch);
        Self {
            project,
            remote,
            branch,
        }
    }

    /// As last fetched.
    fn tip(&self) -> Result<Option<Oid>> {
        Ok(self.project.repo.resolve(&self.branch.tracking())?)
    }

    /// Whether the remote's target had `base` at the last fetch, even one that found it rewritten.
    pub fn may_build_on(&self, base: Oid) -> Result<bool> {
        let repo = &self.project.repo;
        let target = repo.resolve(&self.remote.upstream.tracking())?;
        Ok(target.is_some_and(|target| repo.contains(target, base)))
    }

    /// Lists the tips that this clone may replace.
    fn file(&self) -> PathBuf {
        self.project.repo.sidecar("published").join(&self.branch.branch)
    }

    fn is_known(&self, tip: Oid) -> Result<bool> {
        Ok(fs::read_text(&self.file(), 1024)?.contains(&tip.to_string()))
    }

    fn remember(&self, tips: impl IntoIterator<Item = Oid>) -> Result<()> {
        let lines: String = tips.into_iter().map(|tip| format!("{tip}\n")).collect();
        Ok(fs::replace(&self.file(), lines.as_bytes())?)
    }

    /// Brings the local branch up to the published one, unless it has work of its own.
    pub fn take_up(&self) -> Result<()> {
        let repo = &self.project.repo;
        let Some(tip) = self.tip()? else { return Ok(()) };
        let own = repo.branch_tip(&self.branch.branch)?;
        if own.is_some_and(|own| repo.contains(own, tip)) {
            return self.remember([tip]);
        }
        let has_nothing_new = |own| repo.contains(tip, own) || repo.contains(self.remote.tip(), own);
        if own.is_none_or(has_nothing_new) && repo.worktree_with(&self.branch.branch)?.is_none() {
            repo.move_branch(&self.branch.branch, own, tip)?;
            self.remember([tip])?;
        }
        Ok(())
    }

    /// Points it at `new`, in one push with the completions where the server allows.
    pub fn replace(&self, new: Oid, completions: &Completions) -> Result<()> {
        let taken = || Error::BranchTaken {
            upstream: self.branch.clone(),
        };
        let old = self.tip()?;
        if old == Some(new) {
            return completions.record_each(self.project);
        }
        if let Some(old) = old
            && !self.project.repo.contains(new, old)
            && !self.is_known(old)?
        {
            return Err(taken().into());
        }
        // Both are remembered, since a kill may hide whether the push arrived.
        self.remember(old.into_iter().chain([new]))?;
        match self
            .remote
            .send(self.project, &self.branch, old, new, completions, None)?
        {
            Sent::Taken => Ok(()),
            Sent::Overtaken => Err(taken().into()),
        }
    }

    /// Deletes it once its work has landed, unless someone has added to it.
    pub fn retire(&self) -> Result<()> {
        let repo = &self.project.repo;
        if let Some(tip) = self.tip()?
            && self.is_known(tip)?
        {
            repo.delete_remote_ref(&self.branch.remote, &self.branch.name(), tip)?;
        }
        Ok(fs::remove(&self.file())?)
    }
}
