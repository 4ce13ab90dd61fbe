//! The entities on this computer.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Error, Project};
use crate::base::context::Context;
use crate::base::error::{Failure, Result};
use crate::base::hint::{Command, hint};
use crate::base::id::{EntityId, PlanPath};
use crate::base::text;
use crate::git::Repo;
use crate::plan::Plan;
use crate::project::computer;

/// A clone that pointers lead to. It is only a place, so it can be opened on any thread.
#[derive(Clone, Debug)]
pub struct Known {
    root: PathBuf,
    plans: Vec<PlanPath>,
}

/// A pointer that leads to nothing that can be read.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Lost {
    /// The folder that it leads to.
    pub root: String,
    /// Why that cannot be read.
    pub problem: String,
}

impl Known {
    /// The current worktree, then the other clones, the most recently used first.
    pub fn all(context: &Context) -> Vec<Self> {
        let here = Repo::here(context).ok();
        let mut all: Vec<_> = here.iter().map(|repo| Self::at(repo.root())).collect();
        for pointer in computer::pointers(context) {
            let is_here = here.as_ref().is_some_and(|repo| repo.main_root() == pointer.root);
            match all.iter_mut().find(|known| is_here || known.root == pointer.root) {
                Some(known) => known.plans.push(pointer.plan),
                None => all.push(Self {
                    root: pointer.root,
                    plans: vec![pointer.plan],
                }),
            }
        }
        all
    }

    pub fn at(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            plans: Vec::new(),
        }
    }

    pub fn lost(&self, problem: String) -> Lost {
        Lost {
            root: self.root.to_string_lossy().into_owned(),
            problem,
        }
    }

    /// The clone's plans on its current branch, and those that pointers name.
    pub fn open(&self, context: &Context) -> Result<Vec<Project>, Lost> {
        let lost = |problem| self.lost(problem);
        if !self.root.join(".git").exists() {
            let above = self
                .root
                .ancestors()
                .skip(1)
                .find(|folder| folder.is_dir())
                .unwrap_or(&self.root);
            let search = Command::new("status").flag("root").word(above.display());
            let problem = hint!["it was moved or deleted; ", search, " finds it again or forgets it"];
            return Err(lost(problem.to_string()));
        }
        let opened = Repo::at(context, &self.root)
            .map_err(Failure::from)
            .and_then(|repo| Ok((Project::plans(&repo)?, repo)));
        let (mut plans, repo) = opened.map_err(|failure| lost(failure.message))?;
        if repo.root() != self.root {
            return Err(lost("its .git is damaged".to_owned()));
        }
        for plan in &self.plans {
            if !plans.contains(plan) {
                plans.push(plan.clone());
            }
        }
        Ok(plans
            .into_iter()
            .map(|plan| Project {
                repo: repo.clone(),
                plan,
            })
            .collect())
    }

    /// One clone of each entity: the current one, else the one used last.
    pub fn projects(context: &Context) -> Vec<Project> {
        let mut seen = HashSet::new();
        Self::every_clone(context)
            .filter(|project| project.file().exists() && seen.insert(project.entity()))
            .collect()
    }

    /// Each entity once for each clone that has it.
    pub fn every_clone(context: &Context) -> impl Iterator<Item = Project> {
        Self::all(context)
            .into_iter()
            .flat_map(|known| known.open(context).unwrap_or_default())
    }

    /// The entity with this id, project name, or start of an id.
    pub(super) fn find(context: &Context, given: &str) -> Result<Project> {
        let projects = Self::projects(context);
        let ids: Vec<EntityId> = projects.iter().map(Project::entity).collect();
        if let Some(at) = ids.iter().position(|id| id.to_string() == given) {
            return Ok(projects[at].clone());
        }
        let name = |project: &Project| project.name(project.read().ok().as_deref().map(Plan::parse).as_ref());
        let names: Vec<_> = projects.iter().map(name).collect();
        let mut found: Vec<_> = (0..ids.len())
            .filter(|&at| names[at].eq_ignore_ascii_case(given))
            .collect();
        if found.is_empty() && !given.is_empty() {
            found.extend((0..ids.len()).filter(|&at| ids[at].to_string().starts_with(given)));
        }
        let given = text::bounded(given, 64);
        match found.as_slice() {
            [only] => Ok(projects[*only].clone()),
            [] => Err(Error::NoEntity {
                nearest: text::nearest(&given, names),
                given,
            }
            .into()),
            several => Err(Error::SeveralEntities {
                given,
                ids: several.iter().map(|&at| ids[at]).collect(),
            }
            .into()),
        }
    }
}
