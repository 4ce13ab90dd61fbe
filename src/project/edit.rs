//! Changes the plan's file beside other writers, and commits that change alone.

use super::{Error, Project};
use crate::base::error::Result;
use crate::base::{fault, fs};
use crate::git::{Oid, WorktreeLock};
use crate::plan;
use crate::project::commit_message::CommitMessage;

/// Text in, text out. For a commit it is also given HEAD's and the index's text, where those differ.
type Change<'a> = &'a dyn Fn(&str) -> Result<String>;

impl Project {
    /// Held by whoever writes or commits a plan in this worktree, and by a reader that must not see it half done.
    pub fn lock(&self) -> Result<WorktreeLock<'_>> {
        Ok(self.repo.lock_worktree()?)
    }

    /// Applies `change` to the file, and says whether anything changed. With a message it also commits
    /// the change, but no other edit of the plan and no other file; if that fails, all is as it was.
    pub fn edit(&self, commit: Option<&CommitMessage>, change: impl Fn(&str) -> Result<String>) -> Result<bool> {
        if commit.is_some() {
            self.repo.check_can_commit()?;
        }
        let message = commit.map(|message| self.word(message)).transpose()?;
        let commit = message.as_deref();
        let lock = self.lock()?;
        // Putting the old file back by its second name needs no room on the disk.
        let old = self.repo.git_dir().join("shadow-plan.old");
        // Only a kill leaves that name behind.
        if old.exists() {
            lock.catch_up_index(self.plan.as_str())?;
        }
        let before = self.read()?;
        let after = change(&before)?;
        let head = self.repo.head()?.commit;
        let is_clean = commit.is_some() && self.is_committed(head, &before)?;
        fs::remove(&old)?;
        if after != before {
            let _ = commit.map(|_| std::fs::hard_link(self.file(), &old));
            fs::replace(&self.file(), after.as_bytes())?;
            fault::point("plan-written");
        }
        let committed = match commit {
            None => Ok(false),
            Some(_) if is_clean && after == before => Ok(false),
            Some(message) if is_clean => self.commit_whole(&lock, message),
            Some(message) => self.commit_part(&lock, &after, &change, message),
        };
        if committed.is_err() && after != before && self.read().is_ok_and(|now| now == after) {
            std::fs::rename(&old, self.file()).or_else(|_| fs::replace(&self.file(), before.as_bytes()))?;
        }
        fs::remove(&old)?;
        fault::point("plan-committed");
        Ok(committed? || after != before)
    }

    /// The message as this repository's settings word it.
    pub fn word(&self, message: &CommitMessage) -> Result<String> {
        Ok(message.worded(&self.settings()?))
    }

    fn commit_whole(&self, lock: &WorktreeLock<'_>, message: &str) -> Result<bool> {
        lock.commit_files(&[self.plan.as_str()], message)?;
        Ok(true)
    }

    /// The plan has edits of the user's, or of a run that was killed. The index is changed before HEAD,
    /// so that no moment shows the change as staged to be undone.
    fn commit_part(&self, lock: &WorktreeLock<'_>, working: &str, change: Change<'_>, message: &str) -> Result<bool> {
        let (repo, path) = (&self.repo, self.plan.as_str());
        let staged = match repo.staged(path)? {
            Some((id, mode)) => repo.blob(id, plan::MAX_BYTES)?.map(|bytes| (mode, bytes)),
            None => None,
        };
        let restaged = staged.as_ref().and_then(|(mode, old)| {
            let new = change(std::str::from_utf8(old).ok()?)
                .ok()
                .filter(|new| new.as_bytes() != old)?;
            Some((*mode, old, new))
        });
        if let Some((mode, _, new)) = &restaged {
            lock.stage_bytes(path, *mode, new.as_bytes())?;
            fault::point("plan-staged");
        }
        let committed = self.commit_on_head(lock, working, change, message);
        if let (Err(_), Some((mode, old, _))) = (&committed, restaged) {
            lock.stage_bytes(path, mode, old)?;
        }
        committed
    }

    fn commit_on_head(
        &self,
        lock: &WorktreeLock<'_>,
        working: &str,
        change: Change<'_>,
        message: &str,
    ) -> Result<bool> {
        for _ in 0..8 {
            let Some((head, served)) = self.served()? else {
                return self.commit_whole(lock, message);
            };
            let why = |failure: crate::base::error::Failure| Error::OnUncommitted {
                plan: self.plan.clone(),
                why: failure.message,
            };
            let changed = change(&served).map_err(why)?;
            if changed == served {
                return Ok(false);
            }
            if changed == working {
                return self.commit_whole(lock, message);
            }
            if lock.commit_bytes(head, self.plan.as_str(), changed.as_bytes(), message)? {
                return Ok(true);
            }
        }
        Err(Error::Contended {
            plan: self.plan.clone(),
        }
        .into())
    }

    /// HEAD, and the plan as it has it.
    pub fn served(&self) -> Result<Option<(Oid, String)>> {
        let Some(head) = self.repo.head()?.commit else {
            return Ok(None);
        };
        Ok(self.plan_at(head)?.map(|text| (head, text)))
    }
}
