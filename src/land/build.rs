//! Makes the commits that a row's work becomes on top of another commit. No ref moves.

use snafu::Snafu;

use super::error::Error;
use super::plans::merge_plans;
use crate::base::error::{Advice, Advise, Code, Result};
use crate::base::text;
use crate::git::Oid;
use crate::git::merge::Merged;
use crate::project::Project;
use crate::project::commit_message::CommitMessage;

/// What becomes of a branch's commits when it lands.
#[derive(Clone, Debug)]
pub enum Shape {
    /// One new commit with this message.
    Squash(CommitMessage),
    /// The very same commits, under a merge commit if the target has moved. Copies, if they sit on a commit that the
    /// target lacks.
    Merge,
    /// Copies with the same authors and messages, or [`Shape::Merge`] where those cannot be made cleanly.
    Rebase,
}

/// The changes from `base` to `tip`.
#[derive(Clone, Debug)]
pub struct Changes {
    pub base: Oid,
    pub tip: Oid,
    pub shape: Shape,
    /// The whole message of the one commit that is made for a squash or a merge.
    pub message: String,
    /// The names of the branch that has them, and of the target.
    pub branch: String,
    pub target: String,
}

#[derive(Clone, Debug, Snafu)]
#[snafu(display("the work conflicts with {target} in {}", text::list(files, 8)))]
pub struct Conflict {
    pub branch: String,
    pub target: String,
    pub files: Vec<String>,
    /// The work on top of the target, with both sides between markers. A binary or deleted file can hold none.
    pub marked: Option<Oid>,
}

impl Advise for Conflict {
    fn advice(&self) -> Advice {
        Code::Conflict.advise(format!(
            "nothing was changed; on the branch {} run `git rebase {}`, resolve each conflict, `git add` the files \
             and `git rebase --continue`, then run the same command again",
            text::shell_word(&self.branch),
            text::shell_word(&self.target)
        ))
    }
}

impl Changes {
    pub fn is_squash(&self) -> bool {
        matches!(self.shape, Shape::Squash(_))
    }

    /// The commit that the work becomes on `onto`.
    pub fn build(&self, project: &Project, onto: Oid) -> Result<Result<Oid, Conflict>> {
        if self.tip == self.base {
            return Ok(Ok(onto));
        }
        let conflict = |files, marked| Conflict {
            branch: self.branch.clone(),
            target: self.target.clone(),
            files,
            marked,
        };
        let merged = graft(project, self.base, self.tip, onto)?;
        // Markers that an engine was given, and left in, count as a conflict still.
        let marked = project.repo.marked_files(onto, merged.tree)?;
        if !merged.conflicts.iter().all(|file| marked.contains(file)) {
            return Ok(Err(conflict(merged.conflicts, None)));
        }
        let commit = self.commit(project, merged.tree, onto)?;
        if !marked.is_empty() {
            return Ok(Err(conflict(marked, Some(commit))));
        }
        Ok(Ok(commit))
    }

    /// A commit with this tree that descends from `onto`.
    pub fn commit(&self, project: &Project, tree: Oid, onto: Oid) -> Result<Oid> {
        let repo = &project.repo;
        match self.shape {
            Shape::Squash(_) if tree == repo.tree_of(onto)? => return Ok(onto),
            Shape::Squash(_) => return Ok(repo.commit_tree(tree, onto, &self.message)?),
            Shape::Merge | Shape::Rebase if self.tip == self.base => return Ok(onto),
            Shape::Merge | Shape::Rebase => {}
        }
        // Otherwise the branch's own commits would bring along some that the target has dropped, or never had.
        let may_keep_commits = repo.contains(onto, self.base);
        if may_keep_commits && repo.contains(self.tip, onto) && tree == repo.tree_of(self.tip)? {
            return Ok(self.tip);
        }
        if (matches!(self.shape, Shape::Rebase) || !may_keep_commits)
            && let Some(copy) = self.replay(project, onto)?
            && repo.tree_of(copy)? == tree
        {
            return Ok(copy);
        }
        if !may_keep_commits {
            return Err(Error::OnDropped {
                branch: self.branch.clone(),
                target: self.target.clone(),
                lost: self.base,
            }
            .into());
        }
        Ok(repo.commit_merge(tree, [onto, self.tip], &self.message)?)
    }

    /// The tree that the work gives on `onto`, unless it conflicts.
    pub fn tree_on(&self, project: &Project, onto: Oid) -> Result<Option<Oid>> {
        let merged = graft(project, self.base, self.tip, onto)?;
        Ok(merged.conflicts.is_empty().then_some(merged.tree))
    }

    fn replay(&self, project: &Project, mut onto: Oid) -> Result<Option<Oid>> {
        let repo = &project.repo;
        let Some(changes) = repo.linear_commits_since(self.base, self.tip)? else {
            return Ok(None);
        };
        for change in changes {
            let merged = graft(project, change.parent, change.commit, onto)?;
            if !merged.conflicts.is_empty() {
                return Ok(None);
            }
            onto = repo.copy_commit(change.commit, merged.tree, onto)?;
        }
        Ok(Some(onto))
    }
}

/// Merges the plan row by row, also in a clone that has not installed our merge driver.
fn graft(project: &Project, base: Oid, work: Oid, onto: Oid) -> Result<Merged> {
    let path = project.plan.as_str();
    let mut merged = project.repo.graft(base, work, onto)?;
    if merged.conflicts.iter().any(|file| file == path)
        && let (Some(base), Some(ours), Some(theirs)) =
            (project.plan_at(base)?, project.plan_at(onto)?, project.plan_at(work)?)
        && let Some(text) = merge_plans([&base, &ours, &theirs])
    {
        merged.tree = project.repo.tree_with(merged.tree, path, text.as_bytes())?;
        merged.conflicts.retain(|file| file != path);
    }
    Ok(merged)
}
