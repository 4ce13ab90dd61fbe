//! The copy of a plan that a throw chooses from.

use super::Throw;
use crate::base::error::{Code, Failure, Result};
use crate::base::id::RowId;
use crate::config::Settings;
use crate::git::Oid;
use crate::ops::amp::Site;
use crate::plan::{self, Plan};
use crate::project::{self, Project};
use crate::workspace::Target;
use crate::workspace::seats::Binding;

pub(super) struct Source {
    pub project: Project,
    pub text: String,
    pub settings: Settings,
    pub site: Site,
    /// The branch that the row's worktree is to start from, if one was asked for.
    pub target: Option<Target>,
}

impl Source {
    /// The working file; or for a row that gets a worktree, the plan as the target's tip has it.
    /// A row that is claimed from another row's worktree always gets one, since that branch is for the other row.
    pub fn read(project: Project, throw: &Throw) -> Result<Self> {
        if !throw.worktree && Binding::of(&project.repo)?.is_none() {
            let text = project.read()?;
            return Ok(Self {
                settings: project.settings()?,
                site: Site::of(&project, &text)?,
                target: None,
                project,
                text,
            });
        }
        let (target, text) = Target::with_plan(&project)?;
        let project = target.home.clone();
        Ok(Self {
            settings: project.settings()?,
            site: Site::of_branch(&project.repo, &target.branch, target.tip)?,
            target: Some(target),
            project,
            text,
        })
    }

    /// A row may be missing only because the edit that adds it is not committed.
    pub fn explain_missing(&self, failure: Failure) -> Failure {
        if failure.code == Code::NoRow && self.has_unseen_rows() {
            return failure.with_hint(project::commit_hint(&self.project.plan));
        }
        failure
    }

    /// Whether the working file has a row that the committed plan lacks.
    pub fn has_unseen_rows(&self) -> bool {
        if self.target.is_none() {
            return false;
        }
        let working = self.project.read().unwrap_or_default();
        let committed = Plan::parse(&self.text);
        let is_unseen = |row: &plan::Row<'_>| committed.row(row.id).is_none();
        Plan::parse(&working).rows().iter().any(is_unseen)
    }

    /// The open rows that the branch's upstream has deleted, as far as the last fetch saw.
    pub fn deleted_upstream(&self, plan: &Plan<'_>) -> Result<Vec<RowId>> {
        let repo = &self.project.repo;
        let (Some(head), Some(branch)) = (self.site.commit, &self.site.branch) else {
            return Ok(Vec::new());
        };
        let Some(upstream) = repo.upstream_tip(branch)?.filter(|&tip| !repo.contains(head, tip)) else {
            return Ok(Vec::new());
        };
        let theirs = self.text_at(upstream)?;
        let theirs = Plan::parse(&theirs);
        let open = plan.rows().iter().filter(|row| !row.is_completed());
        let mut missing: Vec<_> = open.map(|row| row.id).filter(|&id| theirs.row(id).is_none()).collect();
        if missing.is_empty() {
            return Ok(missing);
        }
        // The rest were added here, and the upstream has yet to get them.
        let shared = match repo.merge_base(head, upstream)? {
            Some(fork) => self.text_at(fork)?,
            None => String::new(),
        };
        let shared = Plan::parse(&shared);
        missing.retain(|&id| shared.row(id).is_some());
        Ok(missing)
    }

    fn text_at(&self, commit: Oid) -> Result<String> {
        let Project { repo, plan } = &self.project;
        Ok(repo.text_at(commit, plan.as_str(), plan::MAX_BYTES)?)
    }
}
