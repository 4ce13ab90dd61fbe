//! A git folder that hooks may write, in place of the repository's own.

use std::path::Path;

use super::{RowWorktree, SPARSE_PATTERNS};
use crate::base::fs;
use crate::git::error::Doing;
use crate::git::{Git, Oid, Result};

impl RowWorktree<'_> {
    /// Makes `git_dir`, in which all that the branch has since `base` is staged. It has the repository's refs and
    /// settings, and borrows its objects, so a hook can stash and add as it does before any commit.
    pub fn stage_in(&self, git_dir: &Path, base: Oid) -> Result<()> {
        let (context, common) = (&self.repo.wary_context(), self.repo.common_dir());
        let clone = ["clone", "--quiet", "--mirror", "--shared", "--template="];
        Git::in_folder(context, self.repo.root(), clone)
            .arg(common)
            .arg(git_dir)
            .run()?;
        let git = |args: &[&str]| Git::in_checkout(context, &self.root, git_dir).args(args);
        git(&["config", "--remove-section", "remote.origin"]).ask()?;
        let config = git_dir.join("config");
        let own = std::fs::read_to_string(&config).reading(config.display())?;
        let users = serde_json::json!(common.join("config").to_string_lossy());
        let sparse = self.record().join(SPARSE_PATTERNS).exists();
        let whole = format!("{own}[include]\npath = {users}\n[core]\nbare = false\nsparseCheckout = {sparse}\n");
        std::fs::write(&config, whole).writing(config.display())?;
        git(&["update-ref", "--no-deref", "HEAD", &base.to_string()]).run()?;

        std::fs::create_dir_all(git_dir.join("info")).writing(git_dir.display())?;
        let is_index = |name: &String| name == "index" || name.starts_with("sharedindex.");
        let indexes = fs::entries(&self.record()).filter_map(|entry| entry.file_name().into_string().ok());
        let mut copied: Vec<_> = indexes.filter(is_index).map(|name| (self.record(), name)).collect();
        copied.push((self.record(), SPARSE_PATTERNS.to_owned()));
        copied.extend(["info/exclude", "info/attributes"].map(|name| (common.to_owned(), name.to_owned())));
        for (folder, name) in copied.iter().filter(|(folder, name)| folder.join(name).exists()) {
            std::fs::copy(folder.join(name), git_dir.join(name)).writing(name)?;
        }
        self.repo.lend_keys(git_dir)
    }
}
