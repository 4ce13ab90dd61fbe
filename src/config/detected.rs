//! The settings that are read from the project's own files, unless `shadow.yaml` gives a value or `none`.

use super::Settings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detectable {
    Setup,
    Suite,
    SharedPaths,
    Keep,
}

impl Detectable {
    pub const ALL: [Self; 4] = [Self::Setup, Self::Suite, Self::SharedPaths, Self::Keep];

    pub fn key(self) -> &'static str {
        match self {
            Self::Setup => "accept.setup",
            Self::Suite => "accept.suite",
            Self::SharedPaths => "accept.shared-paths",
            Self::Keep => "accept.keep",
        }
    }
}

impl Settings {
    /// Whether the file leaves this setting to detection.
    pub fn detects(&self, setting: Detectable) -> bool {
        match setting {
            Detectable::Setup => self.accept.setup.get().is_none(),
            Detectable::Suite => self.accept.suite.get().is_none(),
            Detectable::SharedPaths => self.accept.shared_paths.get().is_none(),
            Detectable::Keep => self.accept.keep.get().is_none(),
        }
    }
}
