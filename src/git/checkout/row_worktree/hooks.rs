//! Puts a row's work through the user's commit hooks.

use std::path::PathBuf;
use std::time::Duration;

use super::RowWorktree;
use crate::base::text;
use crate::git::error::Doing;
use crate::git::{Oid, Repo, Result};

/// A hook's complaint.
#[derive(Debug)]
pub enum HookRefusal {
    /// From `pre-commit`, with its output.
    Work(String),
    /// From `commit-msg`, with its output.
    Message(String),
}

impl Repo {
    /// The user's own hooks. Those in a row's worktree could have been changed by the work.
    fn commit_hooks_folder(&self) -> PathBuf {
        self.root()
            .join(self.hooks_path().unwrap_or_else(|| self.common_dir().join("hooks")))
    }

    /// The scripts that would judge a commit made in this worktree.
    pub fn commit_hooks(&self) -> Vec<PathBuf> {
        let folder = self.commit_hooks_folder();
        let hooks = ["pre-commit", "commit-msg"].into_iter().map(|name| folder.join(name));
        hooks.filter(|hook| hook.is_file()).collect()
    }
}

impl RowWorktree<'_> {
    /// Runs `pre-commit` and `commit-msg` as for a commit of all that the branch has since `base`.
    /// Call it between [`RowWorktree::begin_work`] and [`RowWorktree::save`], which keeps what a formatter changed.
    pub fn run_commit_hooks(&self, base: Oid, message: &str, timeout: Duration) -> Result<Option<HookRefusal>> {
        self.write_ref(&["update-ref", "--no-deref", "HEAD", &base.to_string()])?;
        if let Some(output) = self.run_hook(&["pre-commit"], timeout)? {
            return Ok(Some(HookRefusal::Work(output)));
        }
        let file = self.record().join("COMMIT_EDITMSG");
        std::fs::write(&file, format!("{message}\n")).writing(file.display())?;
        let refused = self.run_hook(&["commit-msg", "--", &file.to_string_lossy()], timeout)?;
        Ok(refused.map(HookRefusal::Message))
    }

    /// The hook's output, if it fails.
    fn run_hook(&self, call: &[&str], timeout: Duration) -> Result<Option<String>> {
        let folder = format!("core.hooksPath={}", self.repo.commit_hooks_folder().display());
        let hook = self.git(&["-c", &folder, "hook", "run", "--ignore-missing"]).args(call);
        let output = hook.timeout(timeout).output()?;
        let said = || text::from_bytes(&[output.stdout.as_slice(), &output.stderr].concat()).into_owned();
        Ok((!output.ended.is_success()).then(said))
    }
}
