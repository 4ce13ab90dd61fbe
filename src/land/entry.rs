//! A row that the plan and the board allow to finish, with its work found.

use super::build::{Changes, Shape};
use super::check::{Checked, check};
use super::completion::Completion;
use super::error::Error;
use super::plans::{ServedPlan, merge_plans};

use super::request::{BranchWork, Request, Work};
use super::target::Target;
use crate::base::error::Result;
use crate::base::text;
use crate::board::claim::Proven;
use crate::config::Settings;
use crate::git::Oid;
use crate::plan::{Plan, Row};
use crate::project::commit_message::CommitMessage;
use crate::project::{Project, closing_line};
use crate::status::Snapshot;

#[derive(Debug)]
pub struct Entry {
    pub request: Request,
    pub checked: Checked,
    /// What has to be brought to the target. That is nothing, unless the work is on a branch.
    pub changes: Changes,
    /// The row's own words.
    pub text: String,
    pub settings: Settings,
    /// Where the work starts, if a person has said so.
    pub given_base: Option<Oid>,
}

impl Entry {
    pub fn find(project: &Project, target: &Target, served: &ServedPlan, request: Request) -> Result<Self> {
        let settings = project.settings()?;
        let tip = match request.work {
            Work::Head => served.clean_head(project)?,
            Work::Branch(_) | Work::Arrived { .. } => served.tip(project)?,
        };
        let mut changes = Changes {
            base: tip,
            tip,
            shape: Shape::Merge,
            message: String::new(),
            branch: String::new(),
            target: target.name(),
        };
        // The row is judged as the plan will have it, with a branch's own edits.
        let mut edited = None;
        if let Some(branch) = request.branch() {
            changes.base = base_of(project, target, &request, branch)?;
            changes.tip = branch.tip;
            changes.shape = branch.shape.clone();
            changes.branch.clone_from(&branch.name);
            if let Some((before, after)) = project.plan_at(changes.base)?.zip(project.plan_at(branch.tip)?) {
                // A receipt names a commit of the branch, which a rebase would replace.
                if matches!(branch.shape, Shape::Rebase) && completes_a_row(&before, &after) {
                    changes.shape = Shape::Merge;
                }
                edited = merge_plans([&before, &served.text, &after]);
            }
        }
        if request.shown.is_some_and(|shown| shown != changes.tip) {
            return Err(Error::Changed { row: request.row }.into());
        }
        let plan = edited.as_deref().unwrap_or(&served.text);
        let (checked, text) = check_row(project, &request, plan, &served.text)?;
        if matches!(request.work, Work::Head) {
            Snapshot::new(project, plan).warn_if_unclean(project.context());
        }
        changes.message = message(&changes.shape, target, &checked, &text).worded(&settings);
        Ok(Self {
            given_base: given_base(project, &request)?,
            request,
            checked,
            changes,
            text,
            settings,
        })
    }

    /// The completion that the board had when the row entered.
    pub fn recorded(&self) -> Option<Completion> {
        self.checked.recorded.as_ref().and_then(Completion::of)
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
        let Some(text) = project.plan_at(commit)? else {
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
        let keeps_commits = !matches!(self.changes.shape, Shape::Merge) || repo.contains(commit, self.changes.tip);
        let base = self.changes.base;
        let brings_dropped = !repo.contains(parent, base) && repo.contains(commit, base);
        let fits = repo.is_commit(commit)
            && repo.contains(commit, parent)
            && repo.tree_of(commit).is_ok_and(|its| its == tree);
        (fits && keeps_commits && !brings_dropped).then_some(commit)
    }
}

/// Checks the row in `text`, and gives its words. A branch on which it is accepted already is checked in `open_text`.
pub fn check_row(project: &Project, request: &Request, text: &str, open_text: &str) -> Result<(Checked, String)> {
    let is_accepted_there = text != open_text && Plan::parse(text).row(request.row).is_some_and(Row::is_completed);
    let snapshot = Snapshot::new(project, if is_accepted_there { open_text } else { text });
    let checked = check(&snapshot, request)?;
    Ok((checked, snapshot.row(request.row)?.text().into_owned()))
}

fn base_of(project: &Project, target: &Target, request: &Request, branch: &BranchWork) -> Result<Oid> {
    match branch.base {
        Some(base) => Ok(base),
        None => target.start_of(project, Some(request.row), &branch.name, branch.tip),
    }
}

fn given_base(project: &Project, request: &Request) -> Result<Option<Oid>> {
    let Some(given) = &request.given_base else {
        return Ok(None);
    };
    let found = project.repo.find_commit(given)?;
    let given = text::bounded(given, 80);
    Ok(Some(found.ok_or(Error::NoSuchBase { given })?))
}

/// For the one commit that is made for a squash or a merge.
fn message(shape: &Shape, target: &Target, checked: &Checked, text: &str) -> CommitMessage {
    let message = match shape {
        Shape::Squash(message) => message.clone(),
        Shape::Merge | Shape::Rebase => CommitMessage::work(text)
            .row(checked.row)
            .trailer(closing_line(checked.row)),
    };
    // A forge's squash may keep nothing but the title.
    if matches!(target, Target::Request(_)) {
        message.closing_in_title()
    } else {
        message
    }
}

fn completes_a_row(before: &str, after: &str) -> bool {
    if before == after {
        return false;
    }
    let before = Plan::parse(before);
    let is_newly_completed = |row: &Row<'_>| row.is_completed() && !before.row(row.id).is_some_and(Row::is_completed);
    Plan::parse(after).rows().iter().any(is_newly_completed)
}
