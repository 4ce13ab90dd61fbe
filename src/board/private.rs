//! Keeps the claims of a plan that was never published in this clone.
//!
//! No other clone has such a plan's rows, so this one has the last word on them. Each write asks the remote whether
//! that is still so. Once it is not, the claims count as unconfirmed, as offline ones do, and that write publishes them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Board, Error, Result, Writer};
use crate::base::hint::{Command, hint};
use crate::base::id::{PlanKey, PlanPath};
use crate::base::{fs, text};
use crate::git::{Oid, Remote};
use crate::plan::{self, Plan};

/// Has a file for each plan whose claims were kept here, with the plan's path.
const FOLDER: &str = "private-plans";
/// Marks that the user has run `push` or `sync`.
const ASKED_MARKER: &str = "asked-to-publish";

impl Board<'_> {
    /// Whether this clone has a remote, and keeps this plan's claims from it.
    pub(super) fn is_private(&self, key: PlanKey) -> bool {
        self.private.borrow().contains(&key)
    }

    /// The plans that were private at their last write, less those that plain git has pushed or fetched since.
    pub(super) fn private_plans(&self) -> BTreeSet<PlanKey> {
        let Some(remote) = self.remote() else {
            return BTreeSet::new();
        };
        let read = |entry: std::fs::DirEntry| std::fs::read_to_string(entry.path()).ok()?.parse::<PlanPath>().ok();
        let marked = fs::entries(&self.repo.sidecar(FOLDER)).filter_map(read);
        // After a failed read, to call its claims unconfirmed is the careful answer.
        let private = marked.filter(|plan| self.is_known_published(remote, plan).is_ok_and(|is| !is));
        private.map(|plan| plan.key()).collect()
    }

    /// From now on, the claims of every plan go to the remote.
    pub fn publish_all_plans(&self) -> Result<()> {
        if self.remote().is_some() && !self.has_marker(ASKED_MARKER) {
            fs::replace(&self.repo.sidecar(ASKED_MARKER), b"")?;
            self.private.take();
        }
        Ok(())
    }

    /// Whether the user has asked, or the refs that are quick to read show the plan or its claims at the remote.
    fn is_known_published(&self, remote: &Remote, plan: &PlanPath) -> Result<bool> {
        let repo = self.repo;
        let has_asked = self.has_marker(ASKED_MARKER)
            || !repo.board_refspecs(remote).is_empty()
            || repo.config("shadow.remote").is_some_and(|name| !name.is_empty());
        if has_asked || self.has_plan(self.usual_tip(remote)?, plan) {
            return Ok(true);
        }
        let own_branch = repo.head()?.branch.unwrap_or_default();
        if !own_branch.is_empty() && self.has_plan(self.tracked_tip(remote, &own_branch)?, plan) {
            return Ok(true);
        }
        let journals = format!("{}/{}/{}", super::REMOTES, remote.as_str(), plan.key());
        Ok(!repo.list_refs(&journals)?.is_empty())
    }

    /// Someone else's document of the same name is not the plan. One that cannot be read may be.
    fn has_plan(&self, tip: Option<Oid>, plan: &PlanPath) -> bool {
        let Some(tip) = tip else { return false };
        match self.repo.file_at(tip, plan.as_str(), plan::MAX_BYTES) {
            Ok(Some(bytes)) => has_our_rows(&text::from_bytes(&bytes)),
            Ok(None) => false,
            Err(_) => true,
        }
    }

    fn private_file(&self, key: PlanKey) -> PathBuf {
        self.repo.sidecar(FOLDER).join(key.to_string())
    }
}

/// Most plans show it at once, and are not parsed.
fn has_our_rows(text: &str) -> bool {
    text.contains("| proof:") || !Plan::parse(text).is_foreign()
}

impl<'a> Writer<'a> {
    /// The remote that decides this plan's claims. `None` if there is none, if this writer is offline, or if the plan is
    /// private. Whatever publishes a claim asks this first.
    pub fn remote_for(&self, plan: &PlanPath) -> Result<Option<&'a Remote>> {
        let Some(remote) = self.remote() else { return Ok(None) };
        let board = self.board;
        let file = board.private_file(plan.key());
        if self.is_published(remote, plan)? {
            board.private.borrow_mut().remove(&plan.key());
            if file.exists() {
                self.publish_plan(remote, plan.key())?;
                fs::remove(&file)?;
            }
            return Ok(Some(remote));
        }
        if !file.exists() {
            fs::replace(&file, plan.as_str().as_bytes())?;
            self.context.note(hint![
                format!(
                    "{remote} does not have {plan}, so its claims stay in this clone. Whoever shares it should run "
                ),
                Command::new("init"),
                " before pushing it"
            ]);
        }
        board.private.borrow_mut().insert(plan.key());
        Ok(None)
    }

    fn is_published(&self, remote: &Remote, plan: &PlanPath) -> Result<bool> {
        let board = self.board;
        let repo = board.repo;
        if self.is_shared_by_settings || board.is_known_published(remote, plan)? {
            return Ok(true);
        }
        let fetched = repo.list_refs(&format!("refs/remotes/{}", remote.as_str()))?;
        if fetched
            .into_values()
            .any(|tip| repo.is_commit(tip) && board.has_plan(Some(tip), plan))
        {
            return Ok(true);
        }
        // This only reads: the globs are matched here, and not sent.
        let journals = format!("{}/*", plan.key());
        let listing = repo.list_remote(remote, &["refs/heads/*", &journals]);
        let listing = listing.map_err(|error| Error::of_exchange(remote, error))?;
        for (name, tip) in &listing.refs {
            let tip = match name.as_str() {
                "HEAD" if !repo.is_commit(*tip) => {
                    self.confirm_location(remote)?;
                    self.default_tip()
                }
                _ => Some(*tip).filter(|tip| repo.is_commit(*tip)),
            };
            if name.contains(journals.trim_end_matches('*')) || board.has_plan(tip, plan) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn publish_plan(&self, remote: &Remote, key: PlanKey) -> Result<()> {
        let journals = self.board.journals(Some(key))?;
        for journal in journals.iter().filter(|journal| journal.is_waiting()) {
            let (_, problems) = self.publish(remote, journal.journal_id)?;
            for problem in problems {
                self.context.warn(problem.message);
            }
        }
        Ok(())
    }
}
