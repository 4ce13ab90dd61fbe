//! Makes the commits that a row's work becomes on top of another commit. No ref moves.

use super::branch::{merge_plans, plan_at};
use crate::base::error::Result;
use crate::git::Oid;
use crate::git::merge::Merged;
use crate::project::Project;
use crate::project::commit_message::CommitMessage;

/// What becomes of a branch's commits when it lands.
#[derive(Clone, Debug)]
pub enum Shape {
    /// One new commit with this message.
    Squash(CommitMessage),
    /// The very same commits, under a merge commit if the target has moved.
    Merge,
    /// Copies with the same authors and messages, or [`Shape::Merge`] where those cannot be made cleanly.
    Rebase,
}

/// The changes from `base` to `tip`.
#[derive(Clone, Debug)]
pub struct Work {
    pub base: Oid,
    pub tip: Oid,
    pub shape: Shape,
    /// The whole message of the one commit that is made for a squash or a merge.
    pub message: String,
}

#[derive(Debug)]
pub enum Candidate {
    Clean(Oid),
    Conflict(Conflict),
}

#[derive(Clone, Debug)]
pub struct Conflict {
    pub files: Vec<String>,
    /// The work on top of the target, with both sides between markers. A binary or deleted file can hold none.
    pub marked: Option<Oid>,
}

impl Work {
    pub fn is_squash(&self) -> bool {
        matches!(self.shape, Shape::Squash(_))
    }

    pub fn build(&self, project: &Project, onto: Oid) -> Result<Candidate> {
        let repo = &project.repo;
        let merged = graft(project, self.base, self.tip, onto)?;
        // Markers that an engine was given, and left in, count as a conflict still.
        let marked = repo.marked_files(onto, merged.tree)?;
        if !merged.conflicts.iter().all(|file| marked.contains(file)) {
            return Ok(Candidate::Conflict(Conflict {
                files: merged.conflicts,
                marked: None,
            }));
        }
        let commit = self.commit(project, merged.tree, onto)?;
        Ok(if marked.is_empty() {
            Candidate::Clean(commit)
        } else {
            Candidate::Conflict(Conflict {
                files: marked,
                marked: Some(commit),
            })
        })
    }

    /// A commit with this tree that descends from `onto`.
    pub fn commit(&self, project: &Project, tree: Oid, onto: Oid) -> Result<Oid> {
        let repo = &project.repo;
        let merge = || repo.commit_merge(tree, [onto, self.tip], &self.message);
        Ok(match self.shape {
            Shape::Squash(_) if tree == repo.tree_of(onto)? => onto,
            Shape::Squash(_) => repo.commit_tree(tree, onto, &self.message)?,
            _ if self.tip == self.base => onto,
            _ if repo.contains(self.tip, onto) && tree == repo.tree_of(self.tip)? => self.tip,
            Shape::Merge => merge()?,
            Shape::Rebase => match self.replay(project, onto)? {
                Some(tip) if repo.tree_of(tip)? == tree => tip,
                _ => merge()?,
            },
        })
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
        && let (Some(base), Some(ours), Some(theirs)) = (
            plan_at(project, base)?,
            plan_at(project, onto)?,
            plan_at(project, work)?,
        )
        && let Some(text) = merge_plans([&base, &ours, &theirs])
    {
        merged.tree = project.repo.tree_with(merged.tree, path, text.as_bytes())?;
        merged.conflicts.retain(|file| file != path);
    }
    Ok(merged)
}
