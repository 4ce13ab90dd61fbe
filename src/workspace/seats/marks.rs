//! Empty files by which hooks that run at once, or again, agree on which of them acts.

use std::io::ErrorKind;
use std::path::PathBuf;

use super::Conversation;
use crate::base::fs;
use crate::base::id::Nonce;
use crate::git::Repo;

const FOLDER: &str = "marks";
const STOPPED: &str = "stopped-";

#[derive(Clone, Copy, Debug)]
pub enum Mark<'a> {
    /// The conversation's stop has been turned back for this claim.
    Stopped(&'a Conversation, Nonce),
    /// The conversation was compacted, and has yet to get its packet again.
    Compacted(&'a Conversation),
}

impl Mark<'_> {
    /// True for the one caller that made it. It is not synced to disk: a crash costs at most one more reminder.
    pub fn set(self, repo: &Repo) -> Result<bool, fs::Error> {
        let path = self.path(repo);
        let made = std::fs::create_dir_all(repo.sidecar(FOLDER)).and_then(|()| std::fs::File::create_new(&path));
        match made {
            Ok(_) => Ok(true),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(source) => Err(fs::Error::Write { path, source }),
        }
    }

    /// True for the one caller that took it away.
    pub fn take(self, repo: &Repo) -> Result<bool, fs::Error> {
        let path = self.path(repo);
        match std::fs::remove_file(&path) {
            Ok(()) => Ok(true),
            Err(error) if fs::is_absent(&error) => Ok(false),
            Err(source) => Err(fs::Error::Write { path, source }),
        }
    }

    pub(super) fn forget_other_claims(repo: &Repo, claims: impl Iterator<Item = Nonce>) -> Result<(), fs::Error> {
        let kept: Vec<_> = claims.map(|claim| format!("{STOPPED}{claim}")).collect();
        for entry in fs::entries(&repo.sidecar(FOLDER)) {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with(STOPPED) && !kept.iter().any(|start| name.starts_with(start)) {
                fs::remove(&entry.path())?;
            }
        }
        Ok(())
    }

    fn path(self, repo: &Repo) -> PathBuf {
        repo.sidecar(FOLDER).join(match self {
            Self::Stopped(conversation, claim) => format!("{STOPPED}{claim}-{}", conversation.as_str()),
            Self::Compacted(conversation) => format!("compacted-{}", conversation.as_str()),
        })
    }
}
