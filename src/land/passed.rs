//! What a row that has passed becomes: its commit, its completion and its pull request.

use std::sync::Arc;

use super::check::Checked;
use super::completion::Completion;
use super::entry::{Entry, check_row};
use super::error::Error;
use super::outcome::{Done, Reached};
use super::record::{Completions, receipt_time};
use super::request::Work;
use super::target::{Published, PullRequest, RemoteBranch, Target};
use super::verdict::Verdict;
use crate::base::error::Result;
use crate::base::{fault, text};
use crate::evidence::proof::Provers;
use crate::evidence::{Receipt, ReceiptNote};
use crate::git::Oid;
use crate::project::commit_message::CommitMessage;
use crate::project::{Project, closing_line};
use crate::status::Snapshot;

/// A row that has passed, with all that any thread needs to land it.
#[derive(Clone, Debug)]
pub struct Passed {
    pub entry: Arc<Entry>,
    /// What it was built on.
    pub on: Oid,
    pub verdict: Verdict,
}

impl Passed {
    pub fn done(&self, completion: Completion, reached: Reached, changed: bool) -> Done {
        Done {
            completion,
            reached,
            verdict: Some(self.verdict.clone()),
            changed,
        }
    }

    /// The completion for the plan `text`. It is added to `owed`, unless the board has one.
    pub fn complete(
        &self,
        project: &Project,
        text: &str,
        checked: &Checked,
        commit: Oid,
        owed: &mut Completions,
    ) -> Result<Completion> {
        let request = &self.entry.request;
        owed.mode = request.mode;
        let branch = match &request.work {
            Work::Arrived { is_reverted: true, .. } => return Err(Error::Reverted { row: checked.row }.into()),
            Work::Arrived { is_found, .. } => return self.complete_arrived(project, *is_found),
            Work::Branch(branch) => Some(branch.name.clone()),
            Work::Head => project.repo.head()?.branch,
        };
        let mut proven = self.verdict.proven(commit, branch.as_deref());
        let approval = request
            .approved_by
            .as_ref()
            .map(|person| format!("approved by {person}"));
        for remark in request.examined.iter().chain(&approval) {
            proven.receipt = Receipt::with_remark(&proven.receipt, remark);
        }
        // The plan gets the receipt of the newer pass, under the time that the board has.
        if let Some(recorded) = &checked.recorded {
            return Ok(Completion::new(checked, proven, recorded.mark.time));
        }
        let time = receipt_time(&Snapshot::new(project, text), checked.row);
        owed.rows.push((checked.action(proven.clone()), time));
        Ok(Completion::new(checked, proven, time))
    }

    /// The receipt is the recorded one, so that two clones write the same line, with what this pass adds to it.
    fn complete_arrived(&self, project: &Project, is_found: bool) -> Result<Completion> {
        let row = self.verdict.row;
        let mut completion = self.entry.recorded().ok_or(Error::NotProven { row })?;
        let mut notes = self.verdict.notes.clone();
        if !is_found && self.verdict.weighed.ran.is_none() {
            notes.push(ReceiptNote::WorkNotFound);
        }
        for note in notes {
            project.context().warn(format!("the receipt of {row} will say: {note}"));
            completion.proven.receipt = Receipt::with_note(&completion.proven.receipt, note);
        }
        Ok(completion)
    }

    /// For the commit that completes the row in the plan.
    pub fn flip_message(&self, completion: &Completion) -> CommitMessage {
        let Entry { request, text, .. } = &*self.entry;
        if !matches!(request.work, Work::Arrived { .. }) {
            return completion.message(text);
        }
        let message = CommitMessage::plan(format!("Land {}: {text}", request.row)).row(request.row);
        match self.verdict.weighed.ran {
            Some(_) => message.paragraph(format!("The proof passed again on {}.", self.on.short())),
            None => message,
        }
    }

    /// The row's work on top of `parent`, which has the files that were proven. The row is checked again in its plan.
    pub fn commit_on(
        &self,
        project: &Project,
        target: &Target,
        provers: &Provers,
        parent: Oid,
    ) -> Result<(Oid, Checked)> {
        let Self { entry, on, verdict } = self;
        let repo = &project.repo;
        let not_as_proven = || Error::NotAsProven { row: verdict.row };
        let mut commit = verdict.commit;
        if *on != parent {
            let tree = entry.changes.tree_on(project, parent)?.ok_or_else(not_as_proven)?;
            commit = entry.changes.commit(project, tree, parent)?;
        }
        let before = target.plan_at(project, parent)?;
        let after = target.plan_at(project, commit)?;
        let (checked, _) = check_row(project, &entry.request, &after, &before)?;
        if let Some(recorded) = entry.recorded_commit(project, &checked, repo.tree_of(commit)?, parent) {
            commit = recorded;
        }
        let is_as_proven = provers.tree(project, commit)?.content == verdict.content
            && (checked.proof, checked.claim) == (entry.checked.proof, entry.checked.claim)
            && repo.contains(commit, parent);
        if !is_as_proven {
            return Err(not_as_proven().into());
        }
        Ok((commit, checked))
    }

    /// The tip of a pull request, which has a commit that closes the row.
    pub fn commit_for_request(&self, project: &Project) -> Result<Oid> {
        let Self { entry, on, verdict } = self;
        let tree = project.repo.tree_of(verdict.commit)?;
        if let Some(recorded) = entry.recorded_commit(project, &entry.checked, tree, *on) {
            return Ok(recorded);
        }
        let kept_commits = !entry.changes.is_squash() && verdict.commit == entry.changes.tip;
        if verdict.commit == *on || kept_commits {
            return Ok(project.repo.commit_tree(tree, verdict.commit, &entry.changes.message)?);
        }
        Ok(verdict.commit)
    }

    /// Pushes the work as the row's branch, with its completion, and opens the request.
    pub fn propose(
        &self,
        project: &Project,
        remote: &RemoteBranch,
        tip: Oid,
        owed: &Completions,
    ) -> Result<PullRequest> {
        let Entry { request, changes, .. } = &*self.entry;
        Published::new(project, remote, &changes.branch).replace(tip, owed)?;
        fault::point("run-proposed");
        let mut words = CommitMessage::work("").paragraph(request.branch().map_or("", |branch| &branch.summary));
        for line in self.verdict.summary() {
            words = words.paragraph(line);
        }
        // All text from the engine or the proof is indented, so that a server shows it as it is and acts on none of it.
        let words = words.worded(&Default::default());
        let body = format!(
            "{}\n{}\n",
            text::indented(words.trim(), "    "),
            closing_line(request.row)
        );
        let title = changes.message.lines().next().unwrap_or_default();
        PullRequest::new(changes.branch.clone(), title.to_owned(), body).open(project, &self.entry.settings)
    }
}
