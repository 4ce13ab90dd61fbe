//! Which plan the user means.

use std::path::PathBuf;

use crate::base::text;

/// What the user said about where to work.
#[derive(Clone, Debug, Default)]
pub struct Locator {
    pub repo: Option<PathBuf>,
    pub entity: Option<String>,
    pub plan: Option<PathBuf>,
}

impl Locator {
    /// The flags that lead a hint back to the same place, each after a space.
    pub fn flags(&self) -> String {
        let path = |path: &Option<PathBuf>| path.as_ref().map(|path| path.to_string_lossy().into_owned());
        let given = [
            ("repo", path(&self.repo)),
            ("entity", self.entity.clone()),
            ("plan", path(&self.plan)),
        ];
        given
            .iter()
            .filter_map(|(flag, value)| Some(format!(" --{flag} {}", text::shell_word(value.as_ref()?))))
            .collect()
    }
}
