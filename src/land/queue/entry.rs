//! One row in the queue: what is asked, what is checked before its turn, and one try at proving it.

use super::branch::{merge_plans, plan_at};
use super::candidate::{Candidate, Conflict, Shape, Work};
use super::{Error, PullRequest, Queue};
use crate::base::context::CancelToken;
use crate::base::error::Result;
use crate::base::fault;
use crate::base::id::Nonce;
use crate::base::time::Span;
use crate::board::claim::Proven;
use crate::config::{Settings, Strictness};
use crate::git::Oid;
use crate::land::{self, Base, Check, Checked, Completion, Prove, Verdict};
use crate::plan::{Doubt, Plan, Row};
use crate::project::commit_message::CommitMessage;
use crate::project::{Project, closing_line};
use crate::status::Snapshot;

#[derive(Clone, Debug)]
pub struct Submission {
    /// The row and its seat.
    pub check: Check,
    /// The claim under which the work was done, since two clones may share a seat's name.
    pub claim: Option<Nonce>,
    /// The tip of `branch`.
    pub work: Oid,
    pub branch: String,
    /// Where the branch left the target, if the caller has found that out.
    pub base: Option<Oid>,
    pub shape: Shape,
    /// The engine's own words, for a pull request.
    pub summary: String,
    /// The least strictness. The settings can ask for more.
    pub strictness: Strictness,
    /// Doubts to allow beside the row's own.
    pub allow: Vec<Doubt>,
    /// Where a person says that the work starts.
    pub given_base: Option<Oid>,
    pub timeout: Option<Span>,
}

impl Submission {
    pub fn new(check: Check, work: Oid, branch: String, shape: Shape) -> Self {
        Self {
            check,
            claim: None,
            work,
            branch,
            base: None,
            shape,
            summary: String::new(),
            strictness: Strictness::Off,
            allow: Vec::new(),
            given_base: None,
            timeout: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Waiting,
    Proving,
}

#[derive(Debug)]
pub enum Outcome {
    Landed {
        tip: Oid,
        completion: Completion,
        verdict: Verdict,
    },
    Requested {
        request: PullRequest,
        verdict: Verdict,
    },
    /// The proof failed, or a doubt refused the work, on `rebased`: the work on top of code that has landed.
    Failed {
        verdict: Verdict,
        rebased: Oid,
    },
    /// `marked` is the work on top of the target, with both sides between markers. Not every file can hold those.
    Conflict {
        files: Vec<String>,
        marked: Option<Oid>,
    },
}

/// A submission that the plan and the board allow.
#[derive(Debug)]
pub struct Entry {
    pub submission: Submission,
    pub checked: Checked,
    pub work: Work,
    /// The row's own words.
    pub text: String,
    pub settings: Settings,
}

#[derive(Debug)]
pub enum Tried {
    Conflict(Conflict),
    Proven(Box<Verdict>),
}

impl Entry {
    pub fn check(queue: &Queue, project: &Project, submission: Submission) -> Result<Self> {
        let settings = project.settings()?;
        let (tip, text) = queue.plan(project)?;
        let base = match submission.base {
            Some(base) => base,
            None => queue.base_of(project, submission.work)?,
        };
        if !project.repo.contains(tip, base) && !matches!(submission.shape, Shape::Squash(_)) {
            let (branch, target) = (submission.branch, queue.name.clone());
            return Err(Error::OnDropped {
                branch,
                target,
                lost: base,
            }
            .into());
        }
        refuse_copied_files(project, base, submission.work)?;

        // The row is judged as the plan will have it, with the branch's own edits.
        let edits = plan_at(project, base)?.zip(plan_at(project, submission.work)?);
        let shape = match (&submission.shape, &edits) {
            // A receipt names a commit of the branch, which a rebase would replace.
            (Shape::Rebase, Some((before, after))) if completes_a_row(before, after) => Shape::Merge,
            (shape, _) => shape.clone(),
        };
        let edited = edits.and_then(|(before, after)| merge_plans([&before, &text, &after]));
        let (checked, text) = check_row(project, &submission, edited.as_deref().unwrap_or(&text), &text)?;
        let message = match &submission.shape {
            Shape::Squash(message) => message.clone(),
            Shape::Merge | Shape::Rebase => CommitMessage::work(&text)
                .row(checked.row)
                .trailer(closing_line(checked.row)),
        };
        let work = Work {
            base,
            tip: submission.work,
            shape,
            message: message.worded(&settings),
        };
        Ok(Self {
            submission,
            checked,
            work,
            text,
            settings,
        })
    }

    /// Merges the work with `on`, tells `built` the result, and proves that.
    pub fn try_on(
        &self,
        queue: &Queue,
        project: &Project,
        on: Oid,
        cancel: CancelToken,
        built: impl FnOnce(Oid) -> Result<()>,
    ) -> Result<Tried> {
        let commit = match self.work.build(project, on)? {
            Candidate::Clean(commit) => commit,
            Candidate::Conflict(conflict) => return Ok(Tried::Conflict(conflict)),
        };
        built(commit)?;
        fault::point("run-rebased");
        let base = self.submission.given_base.map_or(Base::Exact(on), Base::Given);
        let prove = Prove {
            strictness: self.submission.strictness,
            allow: self.submission.allow.clone(),
            timeout: self.submission.timeout,
            ..Prove::new(&self.checked, base, commit, &self.settings)
        };
        let context = project.context().with_cancel(cancel);
        let project = Project::at(&context, project.repo.root(), project.plan.clone())?;
        Ok(Tried::Proven(Box::new(land::prove(&project, &queue.provers, &prove)?)))
    }

    /// The completion that the row would get on `commit`, with a receipt that says nothing.
    pub fn trial_completion(&self, project: &Project, commit: Oid) -> Completion {
        let proven = Proven {
            commit,
            branch: None,
            receipt: "pass".to_owned(),
        };
        Completion::new(&self.checked, proven, project.context().now())
    }

    /// What the rows behind this one are built on: its work, and a plan that shows it completed. Their evidence then
    /// includes its proof, as it would once it has landed.
    pub fn guess(&self, project: &Project, commit: Oid) -> Result<Oid> {
        let repo = &project.repo;
        let Some(text) = plan_at(project, commit)? else {
            return Ok(commit);
        };
        let completed = self.trial_completion(project, commit).apply(&text)?;
        let tree = repo.tree_with(repo.tree_of(commit)?, project.plan.as_str(), completed.as_bytes())?;
        Ok(repo.scratch_commit(tree, commit)?)
    }

    /// The commit that the board names for this row, if it is the same work on `parent`. Landing that one keeps
    /// the board true after a kill.
    pub fn recorded_commit(&self, project: &Project, checked: &Checked, tree: Oid, parent: Oid) -> Option<Oid> {
        let repo = &project.repo;
        let commit = checked.recorded.as_ref()?.claim()?.proven()?.commit;
        let keeps_commits = !matches!(self.work.shape, Shape::Merge) || repo.contains(commit, self.work.tip);
        let fits = repo.is_commit(commit)
            && repo.contains(commit, parent)
            && repo.tree_of(commit).is_ok_and(|its| its == tree);
        (fits && keeps_commits).then_some(commit)
    }
}

fn completes_a_row(before: &str, after: &str) -> bool {
    let before = Plan::parse(before);
    let is_newly_completed = |row: &Row<'_>| row.is_completed() && !before.row(row.id).is_some_and(Row::is_completed);
    Plan::parse(after).rows().iter().any(is_newly_completed)
}

/// Checks the row in `text`, and gives its words. A branch on which it is accepted already is checked in `open_text`.
pub fn check_row(project: &Project, submission: &Submission, text: &str, open_text: &str) -> Result<(Checked, String)> {
    let row = submission.check.row;
    let is_completed = Plan::parse(text).row(row).is_some_and(Row::is_completed);
    let snapshot = Snapshot::new(project, if is_completed { open_text } else { text });
    let checked = land::check(&snapshot, &submission.check)?;
    if submission.claim.is_some_and(|claim| checked.claim != Some(claim)) {
        return Err(Error::ClaimReplaced { row }.into());
    }
    Ok((checked, snapshot.row(row)?.text().into_owned()))
}

pub fn refuse_copied_files(project: &Project, base: Oid, work: Oid) -> Result<()> {
    let settings = project.settings()?;
    let copied = settings.accept_copy();
    if copied.is_empty() {
        return Ok(());
    }
    let is_copied = |file: &String| copied.iter().any(|path| std::path::Path::new(file).starts_with(path));
    for path in project.repo.changed_files(base, work)?.into_iter().filter(is_copied) {
        // A file that is committed already, or that the work deletes, is no copy.
        if !project.repo.has_path(base, &path)? {
            return Err(Error::CopiedFile { path }.into());
        }
    }
    Ok(())
}
