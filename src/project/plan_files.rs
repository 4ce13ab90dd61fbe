//! Which files are plans, and so are no part of any row's work.

use std::path::{Path, PathBuf};

use super::Project;
use crate::base::error::Result;
use crate::base::id::PlanPath;
use crate::plan::edit::ARCHIVE_FOLDER;

/// The repository's plans, and their archives.
#[derive(Clone, Debug)]
pub struct PlanFiles {
    root: PathBuf,
    plans: Vec<PlanPath>,
}

impl PlanFiles {
    pub fn of(project: &Project) -> Result<Self> {
        let mut plans = Project::plans(&project.repo)?;
        if !plans.contains(&project.plan) {
            plans.push(project.plan.clone());
        }
        let root = project.repo.root().to_owned();
        Ok(Self { root, plans })
    }

    pub fn paths(&self) -> impl Iterator<Item = &PlanPath> {
        self.plans.iter()
    }

    /// The plans and their archive folders, from the root.
    pub fn names(&self) -> Vec<String> {
        let with_archive = |plan: &PlanPath| {
            let archive = Path::new(plan.folder()).join(ARCHIVE_FOLDER);
            [plan.as_str().to_owned(), archive.to_string_lossy().into_owned()]
        };
        self.plans.iter().flat_map(with_archive).collect()
    }

    /// Whether a file, named from the root, is a plan or a page of its archive.
    pub fn has(&self, file: &str) -> bool {
        self.plans.iter().any(|plan| {
            file == plan.as_str() || Path::new(file).starts_with(Path::new(plan.folder()).join(ARCHIVE_FOLDER))
        })
    }

    /// [`PlanFiles::has`], also for a plan's name in other letter case, a link to a plan, and what a plan links to.
    pub fn is_reached_by(&self, file: &str) -> bool {
        let real = |file: &str| self.root.join(file).canonicalize().ok();
        let found = real(file);
        let is_same = |plan: &PlanPath| {
            file.eq_ignore_ascii_case(plan.as_str()) || (found.is_some() && found == real(plan.as_str()))
        };
        self.has(file) || self.plans.iter().any(is_same)
    }
}
