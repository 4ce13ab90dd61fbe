//! One pull request that brings the receipts of all merged rows to the remote's default branch.

use parking_lot::Mutex;

use super::{Error, PullRequest, RemoteBranch, committed_plan};
use crate::base::error::Result;
use crate::base::id::RowId;
use crate::base::text;
use crate::land::completion::Completion;
use crate::project::Project;
use crate::project::commit_message::CommitMessage;

pub struct Receipts {
    pub remote: RemoteBranch,
    /// The default branch's plan, with the receipts so far.
    text: Mutex<String>,
}

impl Receipts {
    pub fn open(project: &Project) -> Result<Self> {
        let remote = RemoteBranch::open_default(project)?;
        let text = committed_plan(project, remote.tip(), &remote.upstream.to_string())?;
        Ok(Self {
            remote,
            text: Mutex::new(text),
        })
    }

    pub fn text(&self) -> String {
        self.text.lock().clone()
    }

    pub fn add(&self, completion: &Completion) -> Result<()> {
        let mut text = self.text.lock();
        *text = completion.apply(&text)?;
        Ok(())
    }

    /// Pushes the plan with the receipts of `rows`, and opens the request.
    pub fn request(&self, project: &Project, rows: &[RowId]) -> Result<PullRequest> {
        let settings = project.settings()?;
        let ids = text::list(rows, usize::MAX);
        let message = CommitMessage::plan("Land the receipts of merged rows")
            .paragraph(format!(
                "The proofs of {ids} passed again on {}.",
                self.remote.tip().short()
            ))
            .worded(&settings);
        project.repo.check_message(&message)?;
        let branch = self.push(project, &message)?;
        let (title, body) = message.split_once("\n\n").unwrap_or((&message, ""));
        PullRequest::new(branch, title.to_owned(), format!("{body}\n")).open(project, &settings)
    }

    /// Gives the branch. One that is there already only moves ahead, so an open request grows and no commit is lost.
    fn push(&self, project: &Project, message: &str) -> Result<String> {
        let Project { repo, plan } = project;
        let tip = self.remote.tip();
        let upstream = self.remote.receipts_branch(plan);
        let tree = repo.tree_with(repo.tree_of(tip)?, plan.as_str(), self.text().as_bytes())?;
        let old = repo.resolve(&upstream.tracking())?;
        let new = match old.filter(|&old| !repo.contains(tip, old)) {
            Some(old) if repo.tree_of(old)? == tree => return Ok(upstream.branch),
            Some(old) if repo.contains(old, tip) => repo.commit_tree(tree, old, message)?,
            Some(old) => repo.commit_merge(tree, [old, tip], message)?,
            None => repo.commit_tree(tree, tip, message)?,
        };
        if !self.remote.send_branch(project, &upstream, old, new)? {
            let target = upstream.to_string();
            return Err(Error::TargetMoving { target }.into());
        }
        Ok(upstream.branch)
    }
}
