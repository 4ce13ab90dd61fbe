//! Rehearses what landing a row takes, so that a fault which every row would meet shows before an engine is paid.

mod project;

use crate::base::error::Result;
use crate::project::Project;
use crate::project::commit_message::CommitMessage;
pub use project::rehearse;

/// All three checks, the cheapest first. They leave nothing behind but, where commits are signed, one unreachable commit.
pub fn check(project: &Project) -> Result<()> {
    can_commit(project)?;
    can_move_branch(project)?;
    can_make_worktree(project)
}

/// Git has an identity, signs if it is set to, and the commit-msg hook takes our wording.
pub fn can_commit(project: &Project) -> Result<()> {
    let repo = &project.repo;
    repo.check_can_commit()?;
    let row = "ab12".parse()?;
    let message = project.word(&CommitMessage::plan(format!("Accept {row}: a task is done")).row(row))?;
    repo.check_message(&message)?;
    if let Some(head) = repo.head()?.commit
        && repo.config_flag("commit.gpgSign")
    {
        repo.commit_tree(repo.tree_of(head)?, head, &message)?;
    }
    Ok(())
}

/// No lock or hook keeps the checked-out branch where it is.
pub fn can_move_branch(project: &Project) -> Result<()> {
    Ok(project.repo.check_can_move_branch()?)
}

/// HEAD can be checked out elsewhere, through the repository's filters and with its submodules, and what
/// `accept.copy` names may be copied there.
pub fn can_make_worktree(project: &Project) -> Result<()> {
    for path in project.settings()?.accept_copy() {
        project.repo.source_to_copy(path)?;
    }
    if let Some(head) = project.repo.head()?.commit {
        project.repo.checkout(head)?;
    }
    Ok(())
}
