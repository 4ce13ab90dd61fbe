//! Copies a remote's refs into refs of ours.

use std::time::{Duration, Instant, UNIX_EPOCH};

use super::lock_wait::LockWait;
use super::network::answer;
use super::program::{pause, said};
use super::{Error, Remote, Repo, Result, Silence};
use crate::base::fs;
use crate::base::id::Nonce;
use crate::base::process::Ended;
use crate::base::time::Stamp;

/// Fetches that update the same refs at once all fail, so they take turns.
const LOCK: &str = "fetch.lock";
/// These two files name the fetch that began last, and the one that succeeded last.
const BEGUN: &str = "fetch.begun";
const DONE: &str = "fetch.done";
/// What git says when a push or a plain `git fetch` in this clone is moving the same ref.
const PASSING: [&str; 5] = [
    "lock",
    "unable to update local ref",
    "bad object",
    "not our ref",
    "reference",
];
const TRIES: usize = 7;

impl Repo {
    /// Makes the refs that the refspecs map to a copy of the remote's, reading from the URL that we push to.
    /// Callers that wait for their turn at the same time, and ask for the same, share one fetch.
    pub fn fetch_all(&self, remote: &Remote, refspecs: &[String], timeout: Duration) -> Result<()> {
        let deadline = Instant::now() + timeout;
        let read = |name| std::fs::read_to_string(self.sidecar(name)).ok();
        let begun_before = read(BEGUN);
        let path = self.sidecar(LOCK);
        let mut wait = LockWait::new(self.context(), &path);
        let _lock = loop {
            match fs::Lock::try_take(&path)? {
                Some(lock) => break lock,
                None if Instant::now() >= deadline => {
                    return Err(Error::Silent {
                        remote: remote.to_string(),
                        why: Silence::Hung,
                    });
                }
                None => wait.pause()?,
            }
        };
        let wanted = format!("{} {}", remote.0, refspecs.join(" "));
        let begun = read(BEGUN);
        let is_newer_than_our_call = begun != begun_before && begun == read(DONE);
        if is_newer_than_our_call && begun.is_some_and(|fetch| fetch.split_once(' ').unzip().1 == Some(&wanted)) {
            return Ok(());
        }
        // A lost or torn note only costs a waiter a fetch of its own.
        let draft = self.sidecar("fetch.draft");
        let this = format!("{} {wanted}", Nonce::random());
        let note = |name| std::fs::write(&draft, &this).and_then(|()| std::fs::rename(&draft, self.sidecar(name)));
        let _ = note(BEGUN);
        self.fetch_patiently(remote, refspecs, deadline)?;
        let _ = note(DONE);
        Ok(())
    }

    /// [`Repo::fetch_all`] for a caller that can go on without it. Says whether the remote had the refs and answered.
    pub fn fetch_refs(&self, remote: &Remote, refspec: &str, timeout: Duration) -> Result<bool> {
        match self.fetch_all(remote, &[refspec.to_owned()], timeout) {
            Err(Error::Silent { .. } | Error::BranchGone { .. }) => Ok(false),
            fetched => fetched.map(|()| true),
        }
    }

    fn fetch_patiently(&self, remote: &Remote, refspecs: &[String], deadline: Instant) -> Result<()> {
        let source = self.read_source(remote)?;
        let keep_tags = format!("remote.{}.pruneTags=false", remote.0);
        let mut tries = 0;
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            let output = self
                .online(["-c", "fetch.pruneTags=false", "-c", &keep_tags], left)
                .args([
                    "fetch",
                    "--quiet",
                    "--prune",
                    "--no-tags",
                    "--no-write-fetch-head",
                    "--refmap=",
                ])
                .args([
                    "--recurse-submodules=no",
                    "--no-auto-maintenance",
                    "--no-write-commit-graph",
                ])
                .args(["--", &source])
                .args(refspecs)
                .output()?;
            tries += 1;
            if let Some(branch) = missing_branch(&said(&output)) {
                let default = self.ask_default_branch(remote)?;
                return Err(Error::BranchGone {
                    remote: remote.to_string(),
                    branch: branch.to_owned(),
                    default: default.map(|upstream| upstream.branch),
                });
            }
            let has_failed = !output.ended.is_success() && output.ended != Ended::TimedOut;
            if !(has_failed && tries < TRIES && PASSING.iter().any(|words| said(&output).contains(words))) {
                return answer(remote, output).map(drop);
            }
            self.wait_for_locked_copies(deadline)?;
            pause(tries);
        }
    }

    /// When [`Repo::fetch_all`] last succeeded in this clone.
    pub fn last_fetch(&self) -> Option<Stamp> {
        let time = self.sidecar(DONE).metadata().ok()?.modified().ok()?;
        let seconds = time.duration_since(UNIX_EPOCH).ok()?.as_secs();
        Some(Stamp::from_unix(seconds.try_into().ok()?))
    }

    /// Whether [`Repo::fetch_all`] has ever run in this clone.
    pub fn has_fetched_refs(&self) -> bool {
        self.sidecar(LOCK).exists()
    }
}

/// The branch that a fetch asked for by name, and that the remote lacks.
fn missing_branch(said: &str) -> Option<&str> {
    let mut lines = said.lines();
    lines.find_map(|line| line.strip_prefix("fatal: couldn't find remote ref refs/heads/"))
}
