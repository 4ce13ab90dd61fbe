//! Adds one commit of a person's own deciding to the target, such as a revert. Nothing is proven.

use super::outcome::Reached;
use super::queue::Queue;
use super::record::Completions;
use super::target::{Error, Published, PullRequest, Sent, Target};
use crate::base::error::Result;
use crate::base::text;
use crate::git::Oid;
use crate::project::Project;

/// How often the target may move before this gives up.
const TRIES: usize = 5;

/// A commit to make, on whatever the target's tip is by then.
pub struct Amendment<'a> {
    pub message: String,
    /// Its branch, where it has to go through a pull request.
    pub branch: String,
    /// The tree that it has on a given parent.
    pub tree_on: &'a dyn Fn(Oid) -> Result<Oid>,
}

impl Queue {
    pub(super) fn amend(&self, project: &Project, amendment: &Amendment<'_>) -> Result<Reached> {
        let repo = &project.repo;
        let _turn = self.turns.take(project)?;
        for _ in 0..TRIES {
            self.target.fetch(project)?;
            let tip = self.tip(project)?;
            let tree = (amendment.tree_on)(tip)?;
            if tree == repo.tree_of(tip)? {
                return Ok(Reached::Target(tip));
            }
            let commit = repo.commit_tree(tree, tip, &amendment.message)?;
            if let Some(reached) = self.send(project, amendment, tip, commit)? {
                return Ok(reached);
            }
        }
        let target = self.target().to_owned();
        Err(Error::TargetMoving { target }.into())
    }

    /// `None` if the target is no longer at `tip`.
    fn send(&self, project: &Project, amendment: &Amendment<'_>, tip: Oid, commit: Oid) -> Result<Option<Reached>> {
        let no_rows = &Completions::default();
        let has_moved = match (&self.target, self.target.remote()) {
            (Target::Local(branch), _) => {
                branch.check_room(project, tip, commit)?;
                branch.advance(project, tip, commit)?
            }
            (Target::Upstream(synced), Some(remote)) => {
                let sent = remote.send(project, &remote.upstream, Some(tip), commit, no_rows, None)?;
                synced.follow(project);
                sent == Sent::Taken
            }
            (_, Some(remote)) => {
                Published::new(project, remote, &amendment.branch).replace(commit, no_rows)?;
                let (title, body) = amendment.message.split_once("\n\n").unwrap_or((&amendment.message, ""));
                // A person's words are indented, so that a server shows them as they are.
                let body = text::indented(body, "    ");
                let request = PullRequest::new(amendment.branch.clone(), title.to_owned(), body);
                return Ok(Some(Reached::Request(request.open(project, &project.settings()?)?)));
            }
            (_, None) => return Err(project.repo.detached("change").into()),
        };
        Ok(has_moved.then_some(Reached::Target(commit)))
    }
}
