//! Tells a branch's own commits from those that it only started from.

use super::Holder;
use crate::base::error::Result;
use crate::git::{Oid, Repo};

/// The branch that work is to land on.
#[derive(Clone, Debug)]
pub struct Trunk {
    pub tip: Oid,
    /// The local branch: the target itself, or the one that is checked out beside a remote target.
    pub local: Option<String>,
    /// The ref that has our copy of a remote target.
    pub tracking: Option<String>,
}

impl Trunk {
    /// The commit after which the work on `branch` begins. `None` if the two have no history in common.
    ///
    /// The target may lack that commit. A commit that the target has dropped or amended, or that the local branch has
    /// and the remote was never sent, is no part of the work, though the branch was made on it. `claimed_at` is the
    /// commit that the row's first claim started from.
    pub fn start_of(&self, repo: &Repo, branch: &str, tip: Oid, claimed_at: Option<Oid>) -> Result<Option<Oid>> {
        let Some(shared) = repo.merge_base(tip, self.tip)? else {
            return Ok(None);
        };
        if shared == tip {
            return Ok(Some(shared));
        }
        let claimed_at = claimed_at.filter(|&claimed| repo.contains(tip, claimed));
        let mut starts = Vec::new();
        if let Some(tracking) = &self.tracking {
            starts.extend(repo.reflog_fork_point(tracking, tip)?);
        }
        if let Some(local) = self.local.as_ref().filter(|local| *local != branch) {
            let local = format!("refs/heads/{local}");
            let mut fork = repo.reflog_fork_point(&local, tip)?.filter(|&fork| fork != shared);
            if let Some(newest) = fork
                && is_own(repo, branch, newest, claimed_at)?
            {
                fork = match claimed_at {
                    Some(claimed) => repo.reflog_fork_point(&local, claimed)?,
                    None => None,
                };
            }
            starts.extend(fork);
        }
        // We make these branches at the claim, so that holds even where the reflogs have forgotten it.
        if Holder::names(branch) {
            starts.extend(claimed_at);
        }
        let newer = |one: Oid, other: Oid| if repo.contains(other, one) { other } else { one };
        Ok(Some(starts.into_iter().fold(shared, newer)))
    }
}

/// Whether a commit that the local branch has had is the row's work after all, because:
/// - it was made on the row's branch, which was merged and then taken back; or
/// - it was made on the local branch after the claim, and moved to a new branch from there.
fn is_own(repo: &Repo, branch: &str, commit: Oid, claimed_at: Option<Oid>) -> Result<bool> {
    if claimed_at.is_some_and(|claimed| repo.contains(claimed, commit)) {
        return Ok(false);
    }
    let moves = repo.moves_of(&format!("refs/heads/{branch}"), 1000)?;
    let was_made_there = moves
        .iter()
        .any(|one| one.to == commit && one.why.starts_with("commit"));
    let began_with_it = moves.last().is_none_or(|first| repo.contains(first.to, commit));
    Ok(was_made_there || (began_with_it && !Holder::names(branch)))
}
