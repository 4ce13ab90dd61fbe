//! The step that sets `accept.strict`.

use crate::base::error::Result;
use crate::base::{fs, yaml};
use crate::config::edit::{self, Wish};
use crate::config::{FILE_NAME, Strictness};
use crate::install::{Addition, Step, StepState};
use crate::project::Project;

const NAME: &str = "strict";

/// The agents' wish gives way to any value that the project has chosen.
pub fn set(project: &Project, wish: Wish) -> Result<Step> {
    let settings = project.settings()?;
    let is_settled = match wish {
        Wish::Strict => settings.accept_strict() == Strictness::All,
        Wish::Agents => settings.has_chosen_strictness(),
    };
    if is_settled {
        return Ok(Step::new(NAME, StepState::Present, effect(settings.accept_strict())));
    }
    let path = project.repo.root().join(FILE_NAME);
    let old = fs::read(&path, yaml::MAX_BYTES as u64)?.unwrap_or_default();
    match edit::with_strictness(&old, wish).filter(|_| !path.is_symlink()) {
        Some(new) => {
            fs::replace(&path, &new)?;
            Ok(Step::new(NAME, StepState::Added, effect(wish.strictness())))
        }
        None => Ok(Step {
            add: Some(Addition {
                file: FILE_NAME.to_owned(),
                lines: format!("accept:\n  strict: {}", wish.value()),
            }),
            ..Step::new(
                NAME,
                StepState::Manual,
                format!("{FILE_NAME} is a link, or is not laid out one key a line"),
            )
        }),
    }
}

/// Takes out only the line that `init --agents` wrote.
pub fn unset(project: &Project) -> Result<Option<Step>> {
    let path = project.repo.root().join(FILE_NAME);
    let old = fs::read(&path, yaml::MAX_BYTES as u64)?.unwrap_or_default();
    match edit::without_agents_strictness(&old).filter(|_| !path.is_symlink()) {
        None => return Ok(None),
        Some(rest) if rest.is_empty() => fs::remove(&path)?,
        Some(rest) => fs::replace(&path, &rest)?,
    }
    Ok(Some(Step::new(NAME, StepState::Removed, FILE_NAME)))
}

fn effect(strictness: Strictness) -> String {
    let effect = match strictness {
        Strictness::Off => "accept only warns of its doubts",
        Strictness::Cheats => "accept refuses work that cheats its proof",
        Strictness::All => "accept refuses on any doubt",
    };
    format!("{FILE_NAME}: {effect}")
}
