//! Readies a workspace for work.

use super::{Holder, Workspace};
use crate::base::error::Result;
use crate::engine::calls;
use crate::evidence::proof::{self, Conditions, Output, Site};
use crate::git::checkout::JobNumber;

impl Workspace<'_> {
    /// Copies `accept.copy` in and runs `accept.setup`, which may need the network that an agent's sandbox lacks. Then
    /// it brings back the ignored files of earlier work.
    pub fn set_up(&self, job: &JobNumber) -> Result<()> {
        self.noting_what_is_made(|| {
            self.home.repo.copy_ignored(&self.settings.accept_copy(), self.root())?;
            self.run_set_up(job)
        })?;
        self.bring_ignored_back()
    }

    fn run_set_up(&self, job: &JobNumber) -> Result<()> {
        let (repo, context) = (&self.home.repo, self.home.context());
        // A row that has landed in this run may have changed the set-up.
        let settings = self.home.settings()?;
        let conditions = Conditions::of(context, &settings).at(repo, self.worktree.tip()?)?;
        if self.holder == Holder::Seat && conditions.setup_command().is_some() {
            context.note("running accept.setup in the row's worktree");
        }
        let site = Site {
            context: &repo.trusting(context, self.root()),
            root: self.root(),
            git_dir: repo.common_dir(),
            conditions: &conditions,
            row: self.row,
            job: job.get(),
            output: match self.holder {
                Holder::Seat => Output::Shown,
                Holder::Run => Output::Hidden,
            },
        };
        match proof::set_up(&site)? {
            Some(ran) if !ran.passed() => {
                let (how, output) = (ran.outcome.to_string(), ran.last_lines(10));
                Err(calls::Error::Setup { how, output }.into())
            }
            // What it left that git does not ignore would be committed as the engine's work.
            Some(_) if self.holder == Holder::Run => Ok(self.worktree.tidy()?),
            _ => Ok(()),
        }
    }
}
