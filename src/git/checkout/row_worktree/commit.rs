//! Commits what an engine has left in a row's worktree.

use super::RowWorktree;
use crate::base::{fault, fs, text};
use crate::git::checkout::ignored_links;
use crate::git::error::Doing;
use crate::git::program::said;
use crate::git::{Error, Oid, Result};

/// The largest file that is compared with its committed bytes.
const MOST_BYTES: u64 = 64 << 20;

impl RowWorktree<'_> {
    /// Makes whatever the worktree holds one commit on `parent`, unless that has it already. Gives the branch's new tip.
    /// Commits that were made in the worktree since `parent` become part of it. The `private` paths are left out,
    /// whatever the work does to the ignore rules.
    pub fn commit_all(&self, parent: Oid, message: &str, private: &[String]) -> Result<Oid> {
        let mut left_out = ignored_links(&self.repo.wary_context(), &self.root, &self.record())?;
        left_out.extend_from_slice(private);
        self.stage_all(parent)?;
        left_out.extend(self.only_converted(parent)?);
        if !left_out.is_empty() {
            self.unstage(parent, &left_out)?;
        }
        let tree = self.git(&["write-tree"]).oid()?;
        let saved = if tree == self.repo.tree_of(parent)? {
            parent
        } else {
            self.repo.commit_draft(tree, parent, message)?
        };
        fault::point("work-committed");
        if self.repo.branch_tip(&self.branch)? != Some(saved) {
            self.write_ref(&["update-ref", "-m", "save", &self.reference(), &saved.to_string()])?;
        }
        self.write_ref(&["symbolic-ref", "HEAD", &self.reference()])?;
        Ok(saved)
    }

    fn stage_all(&self, parent: Oid) -> Result<()> {
        let unwatched = self.unwatched_files()?;
        for flag in ["--no-assume-unchanged", "--no-skip-worktree"] {
            if !unwatched.is_empty() {
                let update = self.git(&["update-index", flag, "-z", "--stdin"]);
                update.stdin(unwatched.join("\0")).run()?;
            }
        }
        let add = self.git(&["add", "--all"]).args(self.is_sparse().then_some("--sparse"));
        let added = add.output()?;
        let is_nested = text::from_bytes(&added.stderr).contains("adding embedded git repository");
        if added.ended.is_success() && !is_nested {
            return Ok(());
        }
        // So that the next try meets the same warning.
        self.unstage(parent, &[".".to_owned()])?;
        Err(Error::Failed {
            command: "add".into(),
            said: said(&added),
        })
    }

    fn unstage(&self, parent: Oid, paths: &[String]) -> Result<()> {
        let reset = self.git(&["--literal-pathspecs", "reset", "--quiet", &parent.to_string()]);
        let reset = reset.args(["--pathspec-from-file=-", "--pathspec-file-nul"]);
        reset.stdin(paths.join("\0")).run().map(drop)
    }

    /// The staged files that are still as the checkout wrote them. Git converts such a file when it was committed before
    /// an attribute such as `text` covered it. It is an error if a submodule's pointer is staged, since the commit that
    /// it names may be in this worktree alone.
    fn only_converted(&self, parent: Oid) -> Result<Vec<String>> {
        let diff = self.git(&["diff-index", "--cached", "--ignore-submodules=none", "-z"]);
        let staged = diff.arg(parent.to_string()).items()?;
        let mut untouched = Vec::new();
        for [change, path] in staged.as_chunks().0 {
            match change.trim_start_matches(':').split(' ').collect::<Vec<_>>()[..] {
                [_, "160000", ..] => return Err("the work changes a submodule").writing("a commit"),
                [old_mode, mode @ ("100644" | "100755"), ..]
                    if old_mode == mode && self.is_untouched(parent, path)? =>
                {
                    untouched.push(path.clone());
                }
                _ => {}
            }
        }
        Ok(untouched)
    }

    fn is_untouched(&self, parent: Oid, path: &str) -> Result<bool> {
        let committed = self.repo.file_at(parent, path, MOST_BYTES);
        let (Ok(Some(committed)), Ok(Some(written))) = (committed, fs::read(&self.root.join(path), MOST_BYTES)) else {
            return Ok(false);
        };
        let is_kept = |byte: &&u8| **byte != b'\r';
        if !committed.iter().filter(is_kept).eq(written.iter().filter(is_kept)) {
            return Ok(false);
        }
        let checked_out = self.git(&["cat-file", "--filters", &format!("{parent}:{path}")]);
        Ok(checked_out.bytes()? == written)
    }
}
