//! The secrets that a project's work could come by.

use super::Project;
use crate::base::secret::Values;
use crate::config::Settings;

impl Project {
    /// The values of the secret variables, and those in the files of `accept.copy`, as they are now.
    pub fn secrets(&self, settings: &Settings) -> Values {
        let mut values = Values::of_variables(self.context().vars());
        // The files are copied from this worktree, or else from the clone's first one.
        let mut roots = vec![self.repo.root(), self.repo.main_root()];
        roots.dedup();
        for root in roots {
            for path in settings.accept_copy() {
                values.add_path(root, path);
            }
        }
        values
    }
}
