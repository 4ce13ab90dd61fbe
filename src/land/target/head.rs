//! The worktree's own HEAD as a target. The user's git commits the plan, so their identity, signing and hooks apply.

use super::Error;
use crate::base::error::{Code, Failure, Result};
use crate::git::Oid;
use crate::land::completion::Completion;
use crate::land::error::Error as RowError;
use crate::land::plans::ServedPlan;
use crate::land::screen::screen_agents_push;
use crate::project::Project;
use crate::project::commit_message::CommitMessage;

/// The plan and HEAD may have changed while the proof ran on `proven`. The board is not told of a pass that they
/// cannot take.
pub fn check_takes(project: &Project, completion: &Completion, proven: Oid) -> Result<()> {
    let now = ServedPlan::read(project)?;
    if !now.head.is_some_and(|head| project.repo.contains(head, proven)) {
        return Err(RowError::HeadMoved { row: completion.row }.into());
    }
    if !now.is_committed {
        completion.apply(&project.read()?)?;
    }
    completion.apply(&now.text).map(drop)
}

/// Commits the completion of work that was proven on `proven`. False if the plan showed it already.
pub fn commit(project: &Project, completion: &Completion, proven: Oid, message: &CommitMessage) -> Result<bool> {
    if !project.repo.head_contains(proven)? {
        let Completion { row, proven, seat, .. } = completion.clone();
        return Err(RowError::Elsewhere { row, proven, seat }.into());
    }
    project
        .edit(Some(message), |text| completion.apply(text))
        .map_err(|failure| {
            let not_committed = Failure::from(RowError::NotCommitted {
                row: completion.row,
                why: failure.message.clone(),
            });
            match failure.code {
                Code::GitFailed | Code::WriteFailed => not_committed,
                Code::MessageRefused => not_committed.with_hint(failure.hint),
                _ => failure,
            }
        })
}

/// The branch that `--push` is to push. It is found before anything is done, so that a refusal changes nothing.
pub struct Push {
    /// `None` only where there is no remote either.
    branch: Option<String>,
}

impl Push {
    pub fn of_head(project: &Project) -> Result<Self> {
        let branch = project.repo.head()?.branch;
        if branch.is_none() && project.repo.origin().is_some() {
            return Err(project.repo.detached("push").into());
        }
        Ok(Self { branch })
    }

    pub fn of_branch(name: &str) -> Self {
        Self {
            branch: Some(name.to_owned()),
        }
    }

    /// False if there is nowhere to push it.
    pub fn send(&self, project: &Project) -> Result<bool> {
        let (Some(remote), Some(branch)) = (project.repo.origin(), &self.branch) else {
            project.context().warn("there is no remote to push to");
            return Ok(false);
        };
        let repo = &project.repo;
        let mut published = repo.upstream_tip(branch)?;
        for trunk in repo.trunk_names()? {
            published = published.or(repo.resolve(&format!("refs/remotes/{}/{trunk}", remote.as_str()))?);
        }
        if let Some((base, tip)) = published.zip(repo.branch_tip(branch)?) {
            screen_agents_push(project, base, tip)?;
        }
        match repo.push_branch(branch, &remote)? {
            Ok(()) => Ok(true),
            Err(why) => Err(Error::NotPushed { why }.into()),
        }
    }
}
