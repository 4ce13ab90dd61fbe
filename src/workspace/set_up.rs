//! Readies a workspace for work. A set-up that still serves is not run again.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::seats::read_json;
use super::{Holder, Workspace};
use crate::base::error::Result;
use crate::base::fs;
use crate::base::process::VariableChanges;
use crate::engine::calls;
use crate::evidence::Rules;
use crate::evidence::proof::{self, Conditions, Installed, Output, Site};
use crate::git::checkout::JobNumber;

/// What is known of a folder's last set-up.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct LastSetUp {
    /// The folders that set-up or builds fill, from the root.
    pub kept_folders: Vec<String>,
    /// `None` if it failed, or cannot serve twice.
    installed: Option<Installed>,
}

impl Workspace<'_> {
    /// Copies `accept.copy` in and runs the project's set-up, which may need the network that an agent's sandbox lacks.
    /// Then it brings back the ignored files of earlier work.
    pub fn set_up(&self, job: &JobNumber) -> Result<()> {
        let repo = &self.home.repo;
        let conditions = self.conditions()?;
        let last = self.last_set_up();
        let inputs = conditions.setup_fingerprint();
        let installed = last.as_ref().and_then(|last| last.installed.as_ref());
        let still_serves = installed.is_some_and(|it| it.is_for(inputs.as_deref()) && it.is_intact(self.root()));
        let note = |installed| {
            let kept_folders = conditions.kept_folders();
            fs::replace_json(
                &self.last_set_up_file(),
                &LastSetUp {
                    kept_folders,
                    installed,
                },
            )
        };
        if !still_serves {
            note(None)?;
        }
        let made = self.noting_what_is_made(|| {
            // A set-up may count on a fresh checkout. The last row's work has been taken out.
            if !still_serves && last.is_some() && self.holder == Holder::Run && conditions.setup_command().is_some() {
                self.worktree.remove_ignored(&conditions.build_folders())?;
            }
            repo.copy_ignored(&self.settings.accept_copy(), self.root())?;
            if still_serves {
                Ok(())
            } else {
                self.run_set_up(&conditions, job)
            }
        })?;
        note(conditions.installed(self.root(), &made))?;
        self.bring_ignored_back()
    }

    /// What gives an engine's commands the tools that a proof has.
    pub fn variables(&self) -> Result<VariableChanges> {
        let install = self.conditions()?.install;
        Ok(install.variables(self.home.context(), self.root(), self.home.plan.folder(), None))
    }

    fn conditions(&self) -> Result<Conditions> {
        let repo = &self.home.repo;
        // A row that has landed in this run may have changed the set-up.
        let settings = self.home.settings()?;
        let rules = Rules::new(repo, &settings, repo.head()?.commit)?;
        rules.conditions(repo.context()).at(repo, self.worktree.tip()?)
    }

    fn run_set_up(&self, conditions: &Conditions, job: &JobNumber) -> Result<()> {
        let (repo, context) = (&self.home.repo, self.home.context());
        if self.holder == Holder::Seat && conditions.setup_command().is_some() {
            context.note("running accept.setup in the row's worktree");
        }
        let site = Site {
            context: &repo.trusting(context, self.root()),
            root: self.root(),
            git_dir: repo.common_dir(),
            conditions,
            row: self.row,
            job: job.get(),
            output: match self.holder {
                Holder::Seat => Output::Shown,
                Holder::Run => Output::Hidden,
            },
        };
        match proof::set_up(&site)? {
            // Nobody asked for it, and a seat can install by hand.
            Some(ran) if !ran.passed() && self.holder == Holder::Seat && conditions.setup.is_none() => {
                context.warn(format!("the detected set-up {}: {}", ran.outcome, ran.command));
                Ok(())
            }
            Some(ran) if !ran.passed() => {
                let (how, output) = (ran.outcome.to_string(), ran.last_lines(10) + &ran.obstacle_line());
                Err(calls::Error::Setup { how, output }.into())
            }
            // What it left that git does not ignore would be committed as the engine's work.
            Some(_) if self.holder == Holder::Run => Ok(self.worktree.tidy()?),
            _ => Ok(()),
        }
    }

    /// `None` also if its file is damaged, which only costs a set-up.
    pub(super) fn last_set_up(&self) -> Option<LastSetUp> {
        read_json(self.last_set_up_file()).ok()?
    }

    fn last_set_up_file(&self) -> PathBuf {
        self.worktree.record().join("shadow-set-up.json")
    }
}
