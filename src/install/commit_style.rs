//! Notices a repository whose commit messages commitlint checks.

use super::{Addition, Step, StepState};
use crate::base::error::Result;
use crate::base::fs;
use crate::config::{self, CommitStyle};
use crate::project::Project;

/// Commitlint's settings files start with one of these, whatever their extension.
const STEMS: [&str; 2] = [".commitlintrc", "commitlint.config."];
const MOST_PACKAGE_BYTES: u64 = 1 << 20;

/// The lines to add to the settings, if commitlint is set up here and nothing yet says how to word our commits.
pub fn suggestion(project: &Project) -> Result<Option<Step>> {
    let settings = project.settings()?;
    if settings.commit_style() != CommitStyle::Plain || settings.commit_template().is_some() {
        return Ok(None);
    }
    Ok(commitlint_file(project).map(|file| Step {
        add: Some(Addition {
            file: config::FILE_NAME.to_owned(),
            lines: "commit:\n  style: conventional".to_owned(),
        }),
        ..Step::new(
            "commit-style",
            StepState::Manual,
            format!("{file} sets up commitlint, which may refuse our commits"),
        )
    }))
}

fn commitlint_file(project: &Project) -> Option<String> {
    let root = project.repo.root();
    let names = fs::entries(root).filter_map(|entry| entry.file_name().into_string().ok());
    let own_file = names
        .filter(|name| STEMS.iter().any(|stem| name.starts_with(stem)))
        .min();
    let in_package = || {
        let bytes = fs::read(&root.join("package.json"), MOST_PACKAGE_BYTES).ok()??;
        let package: serde_json::Value = serde_json::from_slice(&bytes).ok()?;
        package.get("commitlint").map(|_| "package.json".to_owned())
    };
    own_file.or_else(in_package)
}
