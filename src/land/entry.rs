//! A row that the plan and the board allow to finish, with its work found; and one try at proving it.

use super::build::{Changes, Shape};
use super::check::{Checked, check};
use super::completion::Completion;
use super::error::Error;
use super::outcome::Refusal;
use super::plans::{ServedPlan, merge_plans, plan_at};
use super::prove::{Base, Prove, prove};
use super::request::{BranchWork, Request, Work};
use super::target::Target;
use super::verdict::Verdict;
use crate::base::context::CancelToken;
use crate::base::error::Result;
use crate::base::{fault, text};
use crate::board::claim::Proven;
use crate::config::{Settings, Strictness};
use crate::evidence::proof::Provers;
use crate::evidence::{self, Doubted, Receipt};
use crate::git::Oid;
use crate::plan::{Doubt, Plan, Row};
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
    given_base: Option<Oid>,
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
            if let Some((before, after)) = plan_at(project, changes.base)?.zip(plan_at(project, branch.tip)?) {
                // A receipt names a commit of the branch, which a rebase would replace.
                if matches!(branch.shape, Shape::Rebase) && completes_a_row(&before, &after) {
                    changes.shape = Shape::Merge;
                }
                edited = merge_plans([&before, &served.text, &after]);
            }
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

    /// Builds the work on `on`, tells `built` the result, and proves that. Gives a verdict only if it passes.
    pub fn try_on(
        &self,
        project: &Project,
        provers: &Provers,
        on: Oid,
        cancel: CancelToken,
        built: impl FnOnce(Oid) -> Result<()>,
    ) -> Result<Result<Verdict, Refusal>> {
        let commit = match self.changes.build(project, on)? {
            Ok(commit) => commit,
            Err(conflict) => return Ok(Err(Refusal::Conflict(conflict))),
        };
        built(commit)?;
        fault::point("run-rebased");
        let context = project.context().with_cancel(cancel);
        let project = Project::at(&context, project.repo.root(), project.plan.clone())?;
        let mut verdict = prove(&project, provers, &self.what_to_prove(on, commit))?;
        self.weigh_from_first_base(&project, provers, &mut verdict)?;
        if !verdict.passes() {
            return Ok(Err(Refusal::Verdict(Box::new(verdict))));
        }
        Ok(Ok(verdict))
    }

    /// The row's test may be green already through its own earlier work, which has landed or went with another row's.
    /// The base of that work still shows it going from red to green. Every other doubt is about the new work alone.
    fn weigh_from_first_base(&self, project: &Project, provers: &Provers, verdict: &mut Verdict) -> Result<()> {
        let is_green = |doubted: &Doubted| doubted.doubt == Doubt::AlreadyGreen && !doubted.allowed;
        if !verdict.evidence.doubts.iter().any(is_green) {
            return Ok(());
        }
        let first_base = match self.base_before_landing(project, verdict)? {
            None => self.base_of_shared_work(project, provers, verdict.commit)?,
            found => found,
        };
        let Some(first_base) = first_base else { return Ok(()) };
        let from_first = Prove {
            base: Base::Exact(first_base),
            ..self.what_to_prove(first_base, verdict.commit)
        };
        let shown = prove(project, provers, &from_first)?.evidence;
        if shown.failed_without_work {
            verdict.evidence.doubts.retain(|doubted| !is_green(doubted));
            verdict.evidence.failed_without_work = true;
            verdict.evidence.red_to_green = shown.red_to_green;
        }
        Ok(())
    }

    /// The row's first base, if it has landed since and was sent back.
    fn base_before_landing(&self, project: &Project, verdict: &Verdict) -> Result<Option<Oid>> {
        let repo = &project.repo;
        let text = plan_at(project, verdict.commit)?.unwrap_or_default();
        let receipt = Receipt::newest(&Plan::parse(&text), verdict.row).and_then(|receipt| receipt.commit);
        let landed = receipt.map(|digits| repo.find_commit(digits)).transpose()?;
        let has_landed_since = |base| landed.is_some_and(|landed| landed.is_none_or(|it| !repo.contains(base, it)));
        let first_base = self.checked.origin.base;
        Ok(first_base.filter(|&base| repo.is_commit(base) && has_landed_since(base)))
    }

    /// Where the work at HEAD starts, if some of its commits were weighed as another row's.
    fn base_of_shared_work(&self, project: &Project, provers: &Provers, head: Oid) -> Result<Option<Oid>> {
        if !matches!(self.request.work, Work::Head) || self.given_base.is_some() || !self.checked.may_share_work() {
            return Ok(None);
        }
        let (row, origin) = (self.checked.row, self.checked.origin.with_shared_work());
        let base = evidence::base_of_work(&project.repo, row, &origin, head, &|file| provers.is_plan(file))?;
        Ok(base.filter(|base| base.is_shared).map(|base| base.commit))
    }

    fn what_to_prove(&self, on: Oid, commit: Oid) -> Prove<'_> {
        let request = &self.request;
        let base = match (&request.work, self.given_base) {
            (Work::Arrived { .. }, _) => Base::Arrived,
            (_, Some(given)) => Base::Given(given),
            (Work::Head, None) => Base::OfClaim,
            (Work::Branch(_), None) => Base::Exact(on),
        };
        let mut prove = Prove {
            strictness: request.strictness,
            allow: request.allow.clone(),
            weighs_all: request.dry_run,
            timeout: request.timeout,
            ..Prove::new(&self.checked, base, commit, &self.settings)
        };
        if let (Base::Arrived, Some(recorded)) = (base, self.recorded()) {
            // No doubt may be new since the work was judged.
            let earlier = Receipt::evidence_in(&recorded.proven.receipt).doubts;
            prove.allow.extend(earlier.iter().map(|doubted| doubted.doubt));
            prove.strictness = Strictness::Cheats;
        }
        prove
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
