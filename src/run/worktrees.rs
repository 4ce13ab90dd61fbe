//! Where rows are worked on, and the clearing away of what a kill left there.

use std::path::PathBuf;

use super::Run;
use super::branch::Branch;
use super::choice::is_a_jobs;
use crate::base::error::Result;
use crate::base::fs;
use crate::base::id::RowId;
use crate::engine::calls::claim_on;
use crate::git::RowWorktree;
use crate::plan::{Plan, Row};
use crate::project::{BRANCHES, Project, branch_for};

impl Run<'_> {
    fn worktree_name(&self, row: RowId) -> String {
        format!("{BRANCHES}-{}-{}", self.plan.key(), row.bare())
    }

    pub fn worktree<'r>(&self, project: &'r Project, row: RowId) -> RowWorktree<'r> {
        let root = self.worktrees.join(self.worktree_name(row));
        let worktree = project.repo.worktree(root, branch_for(&self.plan, row));
        worktree.never_committing(&self.settings.accept_copy())
    }

    /// The file whose lock gives the use of a row's worktree and branch.
    pub fn worktree_lock(&self, project: &Project, row: RowId) -> PathBuf {
        project.repo.sidecar(&format!("run/{}.lock", self.worktree_name(row)))
    }

    /// Removes worktrees with nothing unsaved, one of which may be half made and would stop git from adding another,
    /// and the branches of rows that had landed.
    pub fn sweep(&self, project: &Project) -> Result<()> {
        let (_, text) = self.queue.plan(project)?;
        let plan = Plan::parse(&text);
        project.repo.sweep_checkouts();
        let branches = project.repo.list_refs(&format!("refs/heads/{BRANCHES}"))?;
        let row_of = |name: &String| {
            let row = RowId::from_bare(name.rsplit(['-', '/']).next()?.as_bytes())?;
            (format!("{BRANCHES}/{name}") == branch_for(&self.plan, row)).then_some(row)
        };
        for row in branches.keys().filter_map(row_of) {
            let Some(lock) = fs::Lock::try_take(&self.worktree_lock(project, row))? else {
                continue;
            };
            let is_completed = plan.row(row).is_some_and(Row::is_completed);
            if let Err(failure) = self.sweep_row(project, row, is_completed) {
                self.context.warn(failure.message);
            }
            lock.remove()?;
        }
        Ok(())
    }

    fn sweep_row(&self, project: &Project, row: RowId, is_completed: bool) -> Result<()> {
        let worktree = self.worktree(project, row);
        worktree.follow_move()?;
        if worktree.has_unsaved_work() {
            if is_completed {
                let folder = worktree.root().display();
                self.context.warn(format!(
                    "{row} is completed, and {folder} has work on it that is not committed"
                ));
            }
            return Ok(());
        }
        if is_completed && self.has_landed(project, row, &worktree)? {
            return Ok(worktree.discard()?);
        }
        Ok(worktree.close()?)
    }

    /// Whether the target has a completed row's branch, as it is or squashed by a run.
    fn has_landed(&self, project: &Project, row: RowId, worktree: &RowWorktree<'_>) -> Result<bool> {
        let branch = Branch::read(self, project, row, worktree.tip()?)?;
        let claim = claim_on(project, row)?.filter(|claim| is_a_jobs(&claim.seat));
        // A completion that was rebuilt from its receipt names no branch.
        let proven = claim.as_ref().and_then(|claim| claim.proven());
        let by_a_run =
            proven.is_some_and(|proven| proven.branch.as_deref().is_none_or(|name| name == worktree.branch()));
        Ok(branch.progress.is_none() || (by_a_run && branch.persons_tip.is_none()))
    }
}
