//! Clears away what earlier runs left of rows that have landed since.

use super::Run;
use super::choice::is_a_jobs;
use crate::base::error::Result;
use crate::base::fs;
use crate::base::id::RowId;
use crate::git::Oid;
use crate::plan::{Plan, Row};
use crate::project::Project;
use crate::workspace::{self, Branch, Holder};

impl Run<'_> {
    pub fn sweep(&self, project: &Project) -> Result<()> {
        let (_, text) = self.queue.plan(project)?;
        let plan = Plan::parse(&text);
        project.repo.sweep_checkouts();
        let staying = workspace::sweep(project, &self.settings);
        let branches = Holder::Run.branches();
        for (name, tip) in project.repo.list_refs(&format!("refs/heads/{branches}"))? {
            let Some(row) = Holder::Run.row_of(&self.plan, &format!("{branches}/{name}")) else {
                continue;
            };
            if !plan.row(row).is_some_and(Row::is_completed) {
                continue;
            }
            if let Some((_, folder)) = staying.iter().find(|(other, _)| *other == row) {
                let folder = folder.display();
                let warning = format!("{row} is completed, and {folder} has work on it that is not committed");
                self.context.warn(warning);
            } else if let Err(failure) = self.delete_if_landed(project, row, tip) {
                self.context.warn(failure.message);
            }
        }
        Ok(())
    }

    /// Deletes a completed row's branch if the target has it, as it is or squashed by a run.
    fn delete_if_landed(&self, project: &Project, row: RowId, tip: Oid) -> Result<()> {
        let Some(lock) = fs::Lock::try_take(&workspace::row_lock(project, row))? else {
            return Ok(());
        };
        let name = Holder::Run.branch(&self.plan, row);
        let claim = project.claim_on(row)?.filter(|claim| is_a_jobs(&claim.seat));
        // A completion that was rebuilt from its receipt names no branch.
        let proven = claim.as_ref().and_then(|claim| claim.proven());
        let by_a_run = proven.is_some_and(|proven| proven.branch.as_ref().is_none_or(|proven| *proven == name));
        let has_landed = |branch: Branch| branch.progress.is_none() || (by_a_run && branch.persons_tip.is_none());
        if Branch::read(project, &self.queue.trunk(project)?, row, tip)?.is_some_and(has_landed) {
            project.repo.delete_branch(&name)?;
        }
        Ok(lock.remove()?)
    }
}
