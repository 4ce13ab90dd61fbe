//! Keeps a writer's [`Location`] true.
//!
//! A clone remembers what it found, and at which commit of the remote's default branch. Each push then also expects
//! that commit, and so fails, with no further round trip, if the settings may have changed.

use std::collections::BTreeSet;
use std::time::Duration;

use super::location::{DefaultBranch, FILE, Location, Prefix, USUAL_BRANCHES};
use super::names::SEEN;
use super::{Error, JournalId, Result, Writer};
use crate::base::id::PlanPath;
use crate::base::{fs, yaml};
use crate::config::{self, RemotePrefix, Settings};
use crate::git::{self, Listing, Oid, Remote, Update};

/// Matches the end of every journal's ref, under any prefix.
const ANY_JOURNAL: &str = "????????????/*";
const MOST_FORMER_PREFIXES: usize = 16;

impl Writer<'_> {
    /// Where the remote keeps the board. The remote is asked only if this clone does not know, or has cause to doubt.
    pub fn prefix(&self, remote: &Remote) -> Result<RemotePrefix> {
        self.locate(remote)?;
        let location = self.location.borrow();
        Ok(location
            .as_ref()
            .map(|location| location.prefix.0.clone())
            .unwrap_or_default())
    }

    pub(super) fn locate(&self, remote: &Remote) -> Result<()> {
        if self.location.borrow().is_some() {
            return Ok(());
        }
        match self.recall(remote)? {
            Some(location) => self.remember(remote, location)?,
            None => self.ask_location(remote)?,
        }
        self.warn_if_private(remote);
        Ok(())
    }

    /// What this clone remembers, unless something that it has fetched or edited since speaks against that.
    fn recall(&self, remote: &Remote) -> Result<Option<Location>> {
        let board = self.board;
        let Some(mut location) = board.remembered(remote).filter(|location| location.can_watch) else {
            return Ok(None);
        };
        let is_current = match location.branch.take() {
            Some(branch) => {
                location.branch = board.caught_up(remote, branch)?;
                location.branch.is_some()
            }
            None => board.usual_tip(remote)?.is_none(),
        };
        let is_right =
            is_current && board.choose(location.branch.as_ref(), self.own_prefix.as_ref())? == location.prefix.0;
        Ok(is_right.then_some(location))
    }

    /// Asks the remote for its default branch, and for the prefixes under which it has journals.
    fn ask_location(&self, remote: &Remote) -> Result<()> {
        let globs = [USUAL_BRANCHES[0], USUAL_BRANCHES[1], ANY_JOURNAL];
        let listing = self.board.repo.list_remote(remote, &globs);
        let listing = listing.map_err(|error| Error::of_exchange(remote, error))?;
        let branch = self
            .read_default_branch(remote, &listing)
            .map_err(|error| Error::of_exchange(remote, error))?;
        let prefix = Prefix(self.board.choose(branch.as_ref(), self.own_prefix.as_ref())?);
        let earlier = self.board.remembered(remote);
        let was_ours = |other: &Prefix| {
            earlier
                .iter()
                .any(|earlier| earlier.prefix == *other || earlier.former.contains(other))
        };
        let has_project = branch.as_ref().is_some_and(|branch| branch.has_project);
        let former = prefixes_in(&listing).filter(|other| *other != prefix && (has_project || was_ours(other)));
        let location = Location {
            remote: self.board.describe(remote),
            former: former.take(MOST_FORMER_PREFIXES).collect(),
            can_watch: earlier.as_ref().is_none_or(|earlier| earlier.can_watch),
            branch,
            prefix,
        };
        self.is_location_fresh.set(true);
        self.remember(remote, location)
    }

    fn read_default_branch(&self, remote: &Remote, listing: &Listing) -> git::Result<Option<DefaultBranch>> {
        let repo = self.board.repo;
        let tip_of = |wanted: &str| listing.refs.iter().find(|(name, _)| name == wanted).map(|(_, id)| *id);
        let named = listing
            .head
            .as_deref()
            .filter(|name| name.starts_with("refs/heads/"))
            .zip(tip_of("HEAD"));
        let usual = || USUAL_BRANCHES.into_iter().find_map(|name| Some((name, tip_of(name)?)));
        let Some((name, mut tip)) = named.or_else(usual) else {
            return Ok(None);
        };
        if !repo.is_commit(tip) {
            repo.fetch_all(remote, &[branch_refspec(name)], self.timeout())?;
            tip = repo.read_ref(&branch_copy())?.unwrap_or(tip);
        }
        let settings = repo.published_file(remote, tip, config::FILE_NAME, yaml::MAX_BYTES as u64)?;
        Ok(Some(DefaultBranch {
            name: name.to_owned(),
            tip,
            has_project: settings.is_some() || repo.has_path(tip, PlanPath::FILE_NAME)?,
            prefix: settings
                .and_then(|bytes| Settings::remote_prefix_in(&bytes))
                .map(Prefix),
        }))
    }

    fn remember(&self, remote: &Remote, location: Location) -> Result<()> {
        let repo = self.board.repo;
        let earlier = self.board.remembered(remote);
        if earlier.as_ref() != Some(&location) {
            let lock = repo.lock_refs()?;
            // Else a plain `git fetch` would go on reading the old place.
            let refspec = self.board.refspec(&location.prefix.0).unwrap_or_default();
            if repo.board_refspecs(remote).iter().any(|old| *old != refspec) {
                repo.set_board_refspec(lock.held(), remote, &refspec)?;
            }
            fs::replace_json(&repo.sidecar(FILE), &location)?;
        }
        self.location.replace(Some(location));
        Ok(())
    }

    fn change_location(&self, remote: &Remote, change: impl FnOnce(&mut Location)) -> Result<()> {
        let Some(mut location) = self.location.borrow().clone() else {
            return Ok(());
        };
        change(&mut location);
        self.remember(remote, location)
    }

    fn default_branch(&self) -> Option<DefaultBranch> {
        self.location.borrow().as_ref()?.branch.clone()
    }

    /// The commit that the remote's default branch was last seen at.
    pub(super) fn default_tip(&self) -> Option<Oid> {
        self.default_branch().map(|branch| branch.tip)
    }

    /// What a push must expect, unless the remote has only just been asked.
    pub(super) fn watch(&self) -> Option<Update> {
        let branch = self.default_branch().filter(|_| !self.is_location_fresh.get())?;
        Some(Update::expecting(branch.name, branch.tip))
    }

    /// For a server that turns out to have no atomic pushes.
    pub(super) fn stop_watching(&self, remote: &Remote) -> Result<()> {
        self.change_location(remote, |location| location.can_watch = false)?;
        self.ask_location(remote)
    }

    /// Fetches the refspecs, and with them the default branch, to see whether the board has moved.
    pub(super) fn fetch_and_locate(&self, remote: &Remote, mut refspecs: Vec<String>, timeout: Duration) -> Result<()> {
        let repo = self.board.repo;
        let fetch = |refspecs: &[String]| {
            repo.fetch_all(remote, refspecs, timeout)
                .map_err(|error| Error::of_exchange(remote, error))
        };
        let Some(branch) = self.default_branch() else {
            return fetch(&refspecs);
        };
        refspecs.push(branch_refspec(&branch.name));
        match fetch(&refspecs) {
            Err(Error::Git {
                source: git::Error::BranchGone { branch: gone, .. },
            }) if branch.name == format!("refs/heads/{gone}") => {
                refspecs.pop();
                return fetch(&refspecs).and_then(|()| self.ask_location(remote));
            }
            fetched => fetched?,
        }
        let Some(moved) = repo
            .read_ref(&branch_copy())?
            .and_then(|tip| self.board.moved_to(branch, tip))
        else {
            return self.ask_location(remote);
        };
        self.is_location_fresh.set(true);
        self.change_location(remote, |location| location.branch = Some(moved))
    }

    /// Asks the remote where the board is, unless it has just said so, and brings together what is elsewhere.
    pub fn confirm_location(&self, remote: &Remote) -> Result<()> {
        if !self.is_location_fresh.get() {
            self.ask_location(remote)?;
        }
        self.gather(remote).map(drop)
    }

    pub(super) fn has_ungathered(&self) -> bool {
        self.location
            .borrow()
            .as_ref()
            .is_some_and(|location| !location.former.is_empty())
    }

    /// Copies the journals of former prefixes to the present one, and says whether there were any.
    pub(super) fn gather(&self, remote: &Remote) -> Result<bool> {
        if !self.has_ungathered() || self.is_gathering.replace(true) {
            return Ok(false);
        }
        let former = self
            .location
            .borrow()
            .iter()
            .flat_map(|location| location.former.clone())
            .collect::<Vec<_>>();
        let copied = former
            .iter()
            .try_for_each(|Prefix(old)| self.copy_journals(remote, old));
        self.is_gathering.set(false);
        copied?;
        self.change_location(remote, |location| location.former.retain(|old| !former.contains(old)))?;
        Ok(true)
    }

    fn warn_if_private(&self, remote: &Remote) {
        if let Some(Location {
            branch: Some(branch),
            prefix: Prefix(prefix),
            ..
        }) = &*self.location.borrow()
            && branch.has_project
            && branch.prefix.is_none()
            && *prefix != RemotePrefix::default()
        {
            self.context.warn(format!(
                "`remote-prefix` is not yet on the default branch of {remote}, so clones without it may claim the same rows"
            ));
        }
    }
}

/// Our own copy of the remote's default branch. The user's remote-tracking branch moves only when they fetch.
fn branch_copy() -> String {
    format!("{SEEN}/default")
}

fn branch_refspec(name: &str) -> String {
    format!("+{name}:{}", branch_copy())
}

/// The prefixes that have a ref named like a journal's.
fn prefixes_in(listing: &Listing) -> impl Iterator<Item = Prefix> {
    let prefix_of = |name: &'_ str| {
        let (at, _) = name.rmatch_indices('/').nth(1)?;
        name[at + 1..].parse::<JournalId>().ok().map(|_| name[..at].to_owned())
    };
    let prefixes: BTreeSet<_> = listing.refs.iter().filter_map(|(name, _)| prefix_of(name)).collect();
    prefixes.into_iter().filter_map(|prefix| prefix.try_into().ok())
}
