//! Which branch has a row's work.

use crate::base::error::Result;
use crate::base::id::RowId;
use crate::board::claim::Claim;
use crate::board::{Board, JournalId};
use crate::git::{Oid, Repo};
use crate::project::Project;
use crate::status::Snapshot;
use crate::workspace::seats::{Binding, RowFolder};

/// This worktree's branch, if the row's work seems to have moved to it. `None` keeps the branch that the board names.
pub fn branch_with_work(project: &Project, board: &Board<'_>, row: RowId) -> Result<Option<String>> {
    let Project { repo, plan } = project;
    let head = repo.head()?;
    let (Some(branch), Some(commit)) = (head.branch, head.commit) else {
        return Ok(None);
    };
    if let Some(binding) = Binding::of(repo)? {
        return Ok(binding.is_for(plan, row).then_some(branch));
    }
    if is_shared(repo, &branch)? || RowFolder::of_row(repo, plan, row)?.is_some() {
        return Ok(None);
    }
    let journal = board.journal(JournalId::of_row(plan.key(), row))?;
    let recorded = journal.state.claim().and_then(|claim| claim.work.branch.as_deref());
    let has_nothing_new = match recorded {
        Some(recorded) => repo.known_tip(recorded)?.is_some_and(|tip| repo.contains(tip, commit)),
        None => false,
    };
    Ok((!has_nothing_new).then_some(branch))
}

/// A seat that is back on such a branch has left its work behind, and has not moved it there.
fn is_shared(repo: &Repo, branch: &str) -> Result<bool> {
    Ok(matches!(branch, "trunk" | "develop") || repo.trunk_names()?.iter().any(|name| name == branch))
}

/// A branch on which an earlier owner of the row left commits.
#[derive(Clone, Debug)]
pub struct EarlierWork {
    pub branch: String,
    /// `None` if this clone has no such branch.
    pub tip: Option<Oid>,
}

impl EarlierWork {
    /// What the owner before `claim` left, unless `head` already has all of it.
    pub fn before(snapshot: &Snapshot<'_>, claim: &Claim, head: Option<Oid>) -> Result<Option<Self>> {
        let journal = snapshot.board.journal(snapshot.journal_id(claim.row))?;
        let mut claims = journal
            .history(&snapshot.board)
            .map(|(state, _)| state.claim().cloned());
        let last = claims.find(|old| old.as_ref().is_none_or(|old| old.id != claim.id));
        match last.flatten().filter(|last| last.proven().is_none()) {
            Some(last) => Self::of(&snapshot.project.repo, &last, head),
            None => Ok(None),
        }
    }

    /// The branch that `claim` names, unless `head` already has all of its work.
    pub fn of(repo: &Repo, claim: &Claim, head: Option<Oid>) -> Result<Option<Self>> {
        let Some(branch) = claim.work.branch.clone() else {
            return Ok(None);
        };
        if is_shared(repo, &branch)? {
            return Ok(None);
        }
        let tip = repo.known_tip(&branch)?;
        let is_spent = |tip| claim.work.base == Some(tip) || head.is_some_and(|head| repo.contains(head, tip));
        Ok((!tip.is_some_and(is_spent)).then_some(Self { branch, tip }))
    }
}
