//! Commits one file and nothing else, through the user's git so that their identity, signing and hooks apply.

use std::io::Write;
use std::time::{Duration, Instant};

use gix::objs::Kind;
use gix::state::InProgress;

use super::error::Doing;
use super::program::{patiently, pause, said};
use super::{Error, Git, Oid, Repo, Result};
use crate::base::process::{self, Scope};
use crate::base::{fault, fs};

/// Set, to the worktree's git folder, for the hooks of a commit that we make.
const COMMITTING_VAR: &str = "SHADOW_COMMITTING";

/// In a worktree's git folder.
pub(super) const WORKTREE_LOCK: &str = "shadow-plan.lock";

/// The right to write a plan in this worktree, to commit there, and to move its branch.
#[derive(Debug)]
pub struct WorktreeLock<'a> {
    pub(super) repo: &'a Repo,
    held: Option<fs::Lock>,
}

impl Repo {
    /// A hook of our own commit does not wait, since the holder is waiting for that hook.
    pub fn lock_worktree(&self) -> Result<WorktreeLock<'_>> {
        let path = self.git_dir().join(WORKTREE_LOCK);
        let held = if self.is_our_commit() {
            fs::Lock::try_take(&path)?
        } else {
            Some(fs::Lock::wait(self.context(), &path)?)
        };
        Ok(WorktreeLock { repo: self, held })
    }

    /// Whether we run as a hook of a commit that another process of ours is making here.
    pub fn is_our_commit(&self) -> bool {
        self.context()
            .var_os(COMMITTING_VAR)
            .is_some_and(|folder| folder == self.git_dir())
    }

    /// Whether the next commit brings in others' commits: a merge, squash, rebase, `am`, cherry-pick or revert.
    pub fn is_taking_other_commits(&self) -> Result<bool> {
        Ok(self.operation()?.is_some_and(|operation| operation != "bisect")
            || self.git_dir().join("SQUASH_MSG").exists())
    }

    /// The git operation that is under way in this worktree.
    fn operation(&self) -> Result<Option<&'static str>> {
        let has_ref = |name| Ok::<_, Error>(self.git(["rev-parse", "-q", "--verify", name]).ask()?.is_some());
        Ok(match self.gix.state() {
            Some(InProgress::Merge) => Some("merge"),
            Some(InProgress::CherryPick | InProgress::CherryPickSequence) => Some("cherry-pick"),
            Some(InProgress::Revert | InProgress::RevertSequence) => Some("revert"),
            Some(InProgress::Bisect) => Some("bisect"),
            Some(_) => Some("rebase"),
            None if self.is_reftable && has_ref("CHERRY_PICK_HEAD")? => Some("cherry-pick"),
            None => None,
        })
    }

    /// Fails unless the checked-out branch and its index could be moved now. Nothing is changed.
    pub fn check_can_move_branch(&self) -> Result<()> {
        let (Some(branch), Some(tip)) = (self.movable_branch()?, self.head()?.commit) else {
            return Ok(());
        };
        let lock = self.lock_worktree()?;
        let index_lock = self.git_dir().join("index.lock");
        // An editor's `git status` holds it for a moment.
        let started = Instant::now();
        while index_lock.exists() && started.elapsed() < Duration::from_secs(5) {
            pause(2);
        }
        if index_lock.exists() {
            return Err(Error::Locked { path: index_lock });
        }
        let tip = self.head()?.commit.unwrap_or(tip);
        let rehearsal = format!("start\nupdate refs/heads/{branch} {tip}\nprepare\nabort\n");
        patiently(|| lock.git(&["update-ref", "--stdin"]).stdin(rehearsal.as_str()))
    }

    /// Fails unless a commit could be made here now.
    pub fn check_can_commit(&self) -> Result<()> {
        if let Some(operation) = self.operation()? {
            return Err(Error::UnderWay { operation });
        }
        let is_set = |key| self.config(key).is_some_and(|value| !value.trim().is_empty());
        let is_blanked = ["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"]
            .map(|name| self.context().raw_var(name))
            .contains(&Some("".into()));
        if is_set("user.name") && is_set("user.email") && !is_blanked {
            return Ok(());
        }
        for role in ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"] {
            self.git(["var", role]).ask()?.ok_or(Error::NoIdentity)?;
        }
        Ok(())
    }

    /// Fails if the user's commit-msg hook refuses the message.
    pub fn check_message(&self, message: &str) -> Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(self.context().temp_dir()).writing("a commit message")?;
        writeln!(file, "{message}").writing("a commit message")?;
        match self
            .git(["hook", "run", "--ignore-missing", "commit-msg", "--"])
            .arg(file.path())
            .output()?
        {
            output if output.ended.is_success() => Ok(()),
            output => Err(Error::MessageRefused {
                subject: message.lines().next().unwrap_or_default().to_owned(),
                said: said(&output),
            }),
        }
    }

    /// Git does not say which hook stopped a commit, so the one that settings can satisfy is asked again.
    fn explain_failed_commit(&self, message: &str, error: Error) -> Error {
        match (&error, self.check_message(message)) {
            (Error::Failed { .. }, Err(refused @ Error::MessageRefused { .. })) => refused,
            _ => error,
        }
    }

    /// The blob and mode that the real index holds for a file.
    pub fn staged(&self, path: &str) -> Result<Option<(Oid, u32)>> {
        let (file, hash) = (self.git_dir().join("index"), self.gix.object_hash());
        let index = gix::index::File::at_or_default(file, hash, true, Default::default()).reading("the index")?;
        Ok(index
            .entry_by_path(path.into())
            .map(|entry| (Oid(entry.id), entry.mode.bits())))
    }
}

impl WorktreeLock<'_> {
    /// A git that writes this worktree's index or branch.
    pub(super) fn git(&self, args: &[&str]) -> Git {
        self.repo.git(args).locking(self.held.as_ref())
    }

    fn git_commit(&self, message: &str) -> Git {
        let git = self
            // Other commands wait for our lock meanwhile, so housekeeping is left to the user's next commit.
            .git(&["-c", "maintenance.auto=false"])
            // Under `commit.cleanup=strip`, a subject that starts with a ticket such as `#12` would be a comment.
            .args(["commit", "--quiet", "--cleanup=whitespace", "-m", message])
            .env(COMMITTING_VAR, self.repo.git_dir());
        // A hook or a signing key may have a question for the terminal.
        if process::is_in_foreground() {
            git.scope(Scope::Shared)
        } else {
            git
        }
    }

    /// Commits these files as they are in the worktree. Other staged work stays staged, and a failure changes nothing.
    pub fn commit_files(&self, paths: &[&str], message: &str) -> Result<()> {
        let spec = |path: &&str| format!(":(top,literal){path}");
        let mut new = Vec::new();
        for path in paths {
            new.extend(self.repo.staged(path)?.is_none().then(|| spec(path)));
        }
        let on_new = |args: &[&str]| {
            if new.is_empty() {
                Ok(())
            } else {
                patiently(|| self.git(args).args(&new))
            }
        };
        let commit = || {
            self.git_commit(message)
                .args(["--only", "--"])
                .args(paths.iter().map(spec))
        };
        on_new(&["add", "--intent-to-add", "--"])
            .and_then(|()| patiently(commit).map_err(|error| self.repo.explain_failed_commit(message, error)))
            .inspect_err(|_| {
                drop(on_new(&[
                    "rm",
                    "--quiet",
                    "--cached",
                    "--force",
                    "--ignore-unmatch",
                    "--",
                ]))
            })
    }

    /// Commits `bytes` as the file on top of `parent`, and touches neither the worktree nor the index.
    /// False, with nothing done, if HEAD is no longer `parent`.
    pub fn commit_bytes(&self, parent: Oid, path: &str, bytes: &[u8], message: &str) -> Result<bool> {
        let index = self.repo.git_dir().join("shadow-index");
        fs::remove(&index.with_added_extension("lock"))?;
        let git = |args: &[&str]| self.repo.git(args).env("GIT_INDEX_FILE", &index);
        let mode = self
            .repo
            .blob_at(parent, path)?
            .map_or(0o100_644, |(_, mode)| mode.into());
        let blob = self.repo.write_durably(Kind::Blob, bytes)?;
        let committed = (|| {
            git(&["read-tree", &parent.to_string()]).run()?;
            git(&[
                "update-index",
                "--add",
                "--cacheinfo",
                &format!("{mode:o},{blob},{path}"),
            ])
            .run()?;
            fault::point("index-drafted");
            if self.repo.head()?.commit != Some(parent) {
                return Ok(false);
            }
            let made = self.git_commit(message).env("GIT_INDEX_FILE", &index).run();
            made.map_err(|error| self.repo.explain_failed_commit(message, error))?;
            self.keep_if_on(parent, path, blob)
        })();
        fs::remove(&index)?;
        committed
    }

    /// `git commit` reads HEAD afresh. If a commit slipped in just before, ours undoes it, and is taken back.
    fn keep_if_on(&self, parent: Oid, path: &str, blob: Oid) -> Result<bool> {
        let Some(made) = self.repo.head()?.commit else {
            return Ok(false);
        };
        let below = self
            .repo
            .gix
            .find_commit(made.0)
            .reading("HEAD")?
            .parent_ids()
            .next()
            .map(|id| Oid(id.detach()));
        let has_blob = |commit| Ok::<_, Error>(self.repo.blob_at(commit, path)?.is_some_and(|(id, _)| id == blob));
        match below {
            Some(below) if below != parent && has_blob(made)? && !has_blob(below)? => self
                .git(&["update-ref", "HEAD", &below.to_string(), &made.to_string()])
                .run()
                .map(|_| false),
            _ => Ok(true),
        }
    }

    /// Mends the index after a `git commit` of this one file that was killed once it had moved the branch. The index
    /// then still has the file as the commit before had it, and the user's next commit would put that back.
    pub fn catch_up_index(&self, path: &str) -> Result<()> {
        let repo = self.repo;
        let Some(head) = repo.head()?.commit else { return Ok(()) };
        let Some((now, mode)) = repo.blob_at(head, path)? else {
            return Ok(());
        };
        let parent = repo.gix.find_commit(head.0).reading("HEAD")?.parent_ids().next();
        let before = match parent.map(|id| Oid(id.detach())).filter(|&id| repo.is_commit(id)) {
            Some(parent) => repo.blob_at(parent, path)?.map(|(id, _)| id),
            None => None,
        };
        let staged = repo.staged(path)?.map(|(id, _)| id);
        if staged != before || staged == Some(now) {
            return Ok(());
        }
        let entry = format!("{mode:o},{now},{path}");
        patiently(|| self.git(&["update-index", "--add", "--cacheinfo", &entry]))
    }

    /// Puts `bytes` in the real index as the file.
    pub fn stage_bytes(&self, path: &str, mode: u32, bytes: &[u8]) -> Result<()> {
        let entry = format!("{mode:o},{},{path}", self.repo.write_durably(Kind::Blob, bytes)?);
        patiently(|| self.git(&["update-index", "--cacheinfo", &entry]))
    }
}
