//! One plan in one repository.

use std::path::PathBuf;

/// What the user said about where to work.
#[derive(Clone, Debug, Default)]
pub struct Locator {
    pub repo: Option<PathBuf>,
    pub entity: Option<String>,
    pub plan: Option<PathBuf>,
}
