//! `hooks`: installs, removes or inspects the git hooks.

use super::init::Setup;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::hint::{Command, hint};
use crate::install::{self, Piece, Step, StepState};
use crate::project::Project;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Install,
    Uninstall,
    Status,
}

pub fn hooks(context: &Context, action: Action) -> Result<Setup> {
    let project = Project::open(context)?;
    let steps = match action {
        Action::Install => install::install(&project, &Piece::HOOKS)?,
        Action::Uninstall => install::uninstall(&project.repo, &Piece::HOOKS)?,
        Action::Status => install::inspect(&project, &Piece::HOOKS)?,
    };
    let is_wanting = |step: &Step| matches!(step.state, StepState::Absent | StepState::Outdated);
    let next = (action != Action::Uninstall && steps.iter().any(is_wanting))
        .then(|| hint!["run ", Command::new("hooks").word("install")].to_string());
    Ok(Setup { steps, next })
}
