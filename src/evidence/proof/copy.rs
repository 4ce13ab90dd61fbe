//! A throwaway copy that is set up as a prover's checkout is, so that a model can work in it, or have its commands tried.

use std::path::{Path, PathBuf};

use super::command::{Conditions, Output, Site};
use super::ran::{Ran, Step};
use super::setup::set_up;
use crate::base::error::Result;
use crate::base::id::RowId;
use crate::base::process::VariableChanges;
use crate::engine::calls::copy::ConfinedCopy;
use crate::git::IsolatedCheckout;
use crate::project::Project;

pub struct TrialCopy<'a> {
    project: &'a Project,
    copy: ConfinedCopy,
    conditions: Conditions,
}

impl<'a> TrialCopy<'a> {
    /// The copy's commit decides what is detected. Confined commands do not see the repository itself.
    pub fn new(project: &'a Project, copy: ConfinedCopy, conditions: Conditions) -> Result<Self> {
        let mut conditions = conditions.at(&project.repo, copy.commit)?;
        conditions.confinement = (conditions.confinement).map(|confinement| copy.confine(confinement, project));
        Ok(Self {
            project,
            copy,
            conditions,
        })
    }

    pub fn root(&self) -> &Path {
        self.copy.root()
    }

    pub fn checkout(&self) -> &IsolatedCheckout {
        &self.copy.checkout
    }

    /// Nothing that the set-up leaves counts as a change. No ignored file is copied in, since those hold secrets.
    /// Returns the run if it failed.
    pub fn set_up(&self, row: RowId) -> Result<Option<Ran>> {
        let job = self.project.repo.take_job_number()?;
        let ran = set_up(&self.site(row, job.get()))?;
        if ran.as_ref().is_some_and(Ran::passed) {
            self.checkout().tidy()?;
        }
        Ok(ran.filter(|ran| !ran.passed()))
    }

    /// Runs a proof in the plan's folder.
    pub fn prove(&self, row: RowId, argv: &[String]) -> Result<Ran> {
        let job = self.project.repo.take_job_number()?;
        (self.site(row, job.get())).run(Step::Proof, argv, self.project.plan.folder())
    }

    /// Where a proof finds a program.
    pub fn find(&self, row: RowId, name: &str) -> Option<PathBuf> {
        self.site(row, 1).find(name, self.project.plan.folder())
    }

    /// What gives a model's commands the tools that a proof has.
    pub fn variables(&self) -> VariableChanges {
        let project = self.project;
        (self.conditions.install).variables(project.context(), self.root(), project.plan.folder(), None)
    }

    fn site(&self, row: RowId, job: usize) -> Site<'_> {
        Site {
            context: self.project.context(),
            root: self.root(),
            git_dir: self.project.repo.common_dir(),
            conditions: &self.conditions,
            row,
            job,
            output: Output::Hidden,
        }
    }
}
