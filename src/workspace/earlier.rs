//! Which branch has a row's work.

use super::Holder;
use super::seats::{Binding, RowFolder};
use crate::base::error::Result;
use crate::base::id::RowId;
use crate::base::time::Stamp;
use crate::board::claim::Claim;
use crate::board::{Board, JournalId};
use crate::git::{Oid, Remote, Repo};
use crate::project::Project;

/// More commits than a seat makes for one row.
const MOST_COMMITS: usize = 1000;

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
    /// What the owners before `claim` left, unless `head` already has all of it.
    pub fn before(project: &Project, claim: &Claim, head: Option<Oid>) -> Result<Option<Self>> {
        let named = match last_claim(project, claim)? {
            Some((last, _)) if last.proven().is_some() => return Ok(None),
            Some((last, _)) => Self::of(&project.repo, &last, head)?,
            None => None,
        };
        Self::furthest(project, claim, head, named, &[Holder::Seat, Holder::Run])
    }

    /// What a seat left, for a run to go on from. Nobody is there to look, so a branch of the seat's own naming counts
    /// only if all that it has over `target` was committed while the seat held the row.
    pub fn of_a_seat(project: &Project, claim: &Claim, target: Oid) -> Result<Option<Self>> {
        let Project { repo, plan } = project;
        let mut named = None;
        if let Some((last, ended)) = last_claim(project, claim)?
            && last.proven().is_none()
            && let Some(work) = Self::of(repo, &last, Some(target))?
            && work.branch != Holder::Run.branch(plan, claim.row)
            && repo.head()?.branch.as_ref() != Some(&work.branch)
        {
            if work.branch == Holder::Seat.branch(plan, claim.row) || work.was_made_under(repo, &last, ended, target)? {
                named = Some(work.fetched(repo, repo.board_remote().remote())?).filter(|work| work.tip.is_some());
            } else if work.tip.is_some() {
                let (row, branch) = (claim.row, crate::base::text::bounded(&work.branch, 200));
                let warning = format!("{row} does not go on from {branch}, which may have other work too");
                project.context().warn(warning);
            }
        }
        Self::furthest(project, claim, Some(target), named, &[Holder::Seat])
    }

    fn was_made_under(&self, repo: &Repo, claim: &Claim, ended: Stamp, target: Oid) -> Result<bool> {
        let Some(tip) = self.tip else { return Ok(false) };
        let commits = repo.commits_between(Some(target), tip, MOST_COMMITS)?;
        Ok(claim.work.base.is_some_and(|base| repo.contains(target, base))
            && commits
                .iter()
                .all(|commit| (claim.since..=ended).contains(&commit.authored)))
    }

    /// `named`, unless one of these holders' branches in this clone goes further.
    fn furthest(
        project: &Project,
        claim: &Claim,
        head: Option<Oid>,
        named: Option<Self>,
        holders: &[Holder],
    ) -> Result<Option<Self>> {
        let (repo, mut best) = (&project.repo, named);
        for holder in holders {
            let branch = holder.branch(&project.plan, claim.row);
            let Some(tip) = repo
                .branch_tip(&branch)?
                .filter(|&tip| !is_spent(repo, claim, head, tip))
            else {
                continue;
            };
            let best_tip = best.as_ref().and_then(|best| best.tip);
            if best_tip.is_none_or(|best| best != tip && repo.contains(tip, best)) {
                best = Some(Self { branch, tip: Some(tip) });
            }
        }
        Ok(best)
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
        let is_spent = tip.is_some_and(|tip| is_spent(repo, claim, head, tip));
        Ok((!is_spent).then_some(Self { branch, tip }))
    }

    /// The last owner may have pushed the branch from another machine.
    pub fn fetched(self, repo: &Repo, remote: Option<&Remote>) -> Result<Self> {
        if let Some(remote) = remote {
            repo.try_fetch_work(remote, &self.branch)?;
        }
        Ok(Self {
            tip: repo.known_tip(&self.branch)?,
            ..self
        })
    }
}

fn is_spent(repo: &Repo, claim: &Claim, head: Option<Oid>, tip: Oid) -> bool {
    claim.work.base == Some(tip) || head.is_some_and(|head| repo.contains(head, tip))
}

/// The claim before `claim`, and when it ended.
fn last_claim(project: &Project, claim: &Claim) -> Result<Option<(Claim, Stamp)>> {
    let board = Board::of(&project.repo);
    let journal = board.journal(JournalId::of_row(project.plan.key(), claim.row))?;
    let mut states = journal.history(&board).map(|(state, _)| state);
    let last = states.find(|state| state.claim().is_none_or(|old| old.id != claim.id));
    Ok(last.and_then(|state| Some((state.claim()?.clone(), state.record()?.mark.time))))
}
