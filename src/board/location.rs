//! Where the remote keeps the board, as far as this clone knows.
//!
//! The settings on the remote's default branch decide, so that all clones agree whatever they have checked out.

use serde::{Deserialize, Serialize};

use super::{Board, Result};
use crate::base::yaml;
use crate::config::{self, RemotePrefix, Settings};
use crate::git::{Oid, Remote};

pub(super) const FILE: &str = "location.json";
/// The default branch of a remote whose HEAD names none.
pub(super) const USUAL_BRANCHES: [&str; 2] = ["refs/heads/main", "refs/heads/master"];

/// What a clone last learnt from the remote. Losing it costs one round trip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Location {
    /// The remote's name and URL.
    pub remote: String,
    pub branch: Option<DefaultBranch>,
    pub prefix: Prefix,
    /// Other prefixes whose journals have yet to be copied to `prefix`.
    pub former: Vec<Prefix>,
    /// False for a server without atomic pushes, which is asked before every write instead.
    pub can_watch: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct DefaultBranch {
    /// With its `refs/heads/`.
    pub name: String,
    pub tip: Oid,
    /// What its settings say.
    pub prefix: Option<Prefix>,
    /// False for a repository that only keeps boards, where each prefix may be another project's.
    pub has_project: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(super) struct Prefix(pub RemotePrefix);

impl TryFrom<String> for Prefix {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map(Self)
    }
}

impl From<Prefix> for String {
    fn from(prefix: Prefix) -> Self {
        prefix.0.to_string()
    }
}

impl Board<'_> {
    /// Where the remote keeps the board, as far as this clone can tell without asking. Writes do not rely on it.
    pub fn prefix(&self, settings: &Settings) -> Result<RemotePrefix> {
        let own = settings.remote_prefix();
        let Some(remote) = self.remote() else {
            return Ok(own.cloned().unwrap_or_default());
        };
        let known = self.remembered(remote).and_then(|location| location.branch);
        if let Some(branch) = known
            .map(|branch| self.caught_up(remote, branch))
            .transpose()?
            .flatten()
        {
            return self.choose(Some(&branch), own);
        }
        let published = self
            .usual_tip(remote)?
            .and_then(|tip| self.prefix_at(tip).ok().flatten());
        Ok(published.or_else(|| own.cloned()).unwrap_or_default())
    }

    pub(super) fn remembered(&self, remote: &Remote) -> Option<Location> {
        let bytes = std::fs::read(self.repo.sidecar(FILE)).ok()?;
        let location: Location = serde_json::from_slice(&bytes).ok()?;
        (location.remote == self.describe(remote)).then_some(location)
    }

    pub(super) fn describe(&self, remote: &Remote) -> String {
        format!("{} {}", remote.as_str(), self.repo.shown_url(remote))
    }

    /// The commit that plain git last fetched of the remote's branch.
    pub(super) fn tracked_tip(&self, remote: &Remote, branch: &str) -> Result<Option<Oid>> {
        let branch = branch.trim_start_matches("refs/heads/");
        Ok(self
            .repo
            .resolve(&format!("refs/remotes/{}/{branch}", remote.as_str()))?)
    }

    pub(super) fn usual_tip(&self, remote: &Remote) -> Result<Option<Oid>> {
        let tips = ["HEAD"].into_iter().chain(USUAL_BRANCHES);
        tips.map(|branch| self.tracked_tip(remote, branch))
            .find_map(Result::transpose)
            .transpose()
    }

    /// The branch at the newest commit that this clone has of it. `None` if its settings may differ there.
    pub(super) fn caught_up(&self, remote: &Remote, branch: DefaultBranch) -> Result<Option<DefaultBranch>> {
        if !self.repo.is_commit(branch.tip) {
            return Ok(None);
        }
        Ok(match self.tracked_tip(remote, &branch.name)? {
            Some(tip) if !self.repo.contains(branch.tip, tip) => self.moved_to(branch, tip),
            _ => Some(branch),
        })
    }

    /// The branch at another commit. `None` if its settings may differ there.
    pub(super) fn moved_to(&self, branch: DefaultBranch, tip: Oid) -> Option<DefaultBranch> {
        let is_same = tip == branch.tip || self.repo.is_unchanged_since(branch.tip, tip, config::FILE_NAME);
        is_same.then_some(DefaultBranch { tip, ..branch })
    }

    fn prefix_at(&self, commit: Oid) -> Result<Option<RemotePrefix>> {
        let file = self.repo.file_at(commit, config::FILE_NAME, yaml::MAX_BYTES as u64)?;
        Ok(file.and_then(|bytes| Settings::remote_prefix_in(&bytes)))
    }

    /// The default branch's prefix. If it sets none, this worktree's counts, unless the default branch once had
    /// that one and has dropped it.
    pub(super) fn choose(&self, branch: Option<&DefaultBranch>, own: Option<&RemotePrefix>) -> Result<RemotePrefix> {
        if let Some(Prefix(published)) = branch.and_then(|branch| branch.prefix.as_ref()) {
            return Ok(published.clone());
        }
        let Some(own) = own else {
            return Ok(RemotePrefix::default());
        };
        let fork = match (branch, self.repo.head()?.commit) {
            (Some(branch), Some(head)) => self.repo.merge_base(head, branch.tip)?,
            _ => None,
        };
        // A partial clone may lack the old settings. The prefix then counts, with the warning of `warn_if_private`.
        let was_dropped = fork.is_some_and(|fork| self.prefix_at(fork).is_ok_and(|old| old.as_ref() == Some(own)));
        Ok(if was_dropped {
            RemotePrefix::default()
        } else {
            own.clone()
        })
    }
}
