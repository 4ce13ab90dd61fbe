//! Finds a branch that has a row's work, here or at the remote.

use super::{Oid, Remote, Repo, Result};

impl Repo {
    /// The newest tip that this clone has of a branch, its own or the remote's. The name may come from another clone.
    pub fn known_tip(&self, branch: &str) -> Result<Option<Oid>> {
        if !is_branch_name(branch) {
            return Ok(None);
        }
        let own = self.branch_tip(branch)?;
        let fetched = match self.board_remote().remote() {
            Some(remote) => self.resolve(&format!("refs/remotes/{}/{branch}", remote.as_str()))?,
            None => None,
        };
        Ok(match (own, fetched) {
            (Some(own), Some(fetched)) if self.contains(fetched, own) => Some(fetched),
            _ => own.or(fetched),
        })
    }

    /// Brings the remote's copy of a branch, if it has one and answers.
    pub fn try_fetch_work(&self, remote: &Remote, branch: &str) -> Result<()> {
        if !is_branch_name(branch) {
            return Ok(());
        }
        let refspec = format!("+refs/heads/{branch}:refs/remotes/{}/{branch}", remote.as_str());
        self.fetch_refs(remote, &refspec, self.network_timeout().duration())
            .map(drop)
    }

    /// The tip of a branch's upstream, as the last fetch saw it.
    pub fn upstream_tip(&self, branch: &str) -> Result<Option<Oid>> {
        let Ok(name) = gix::refs::FullName::try_from(format!("refs/heads/{branch}")) else {
            return Ok(None);
        };
        let direction = gix::remote::Direction::Fetch;
        match self.gix.branch_remote_tracking_ref_name(name.as_ref(), direction) {
            Some(Ok(upstream)) => self.resolve(&upstream.as_bstr().to_string()),
            Some(Err(_)) | None => Ok(None),
        }
    }
}

fn is_branch_name(name: &str) -> bool {
    gix::refs::FullName::try_from(format!("refs/heads/{name}")).is_ok()
}
