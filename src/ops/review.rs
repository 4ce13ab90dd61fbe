//! `review`: finds a row's changes, and has a model read them.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::id::RowId;
use crate::base::text;
use crate::engine::calls::review::{Reading, Review};
use crate::engine::calls::task::Task;
use crate::engine::calls::{Choices, CleanCheckout, Error, ReportedFailure, claim_on};
use crate::engine::{Engine, Purpose};
use crate::evidence::work_of;
use crate::git::Oid;
use crate::plan::Plan;
use crate::project::Project;
use crate::workspace::Holder;

#[derive(Debug)]
pub struct ReviewRow {
    pub row: RowId,
    /// Where the changes begin. `None` means the row's own changes.
    pub base: Option<String>,
    pub choices: Choices,
}

/// What a model found in a row's changes.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Reviewed {
    /// Its id.
    pub row: RowId,
    /// The engine that read them.
    #[schemars(with = "String")]
    pub engine: Engine,
    /// Where the changes begin.
    pub base: Oid,
    /// Where they end; null when they end in the worktree.
    pub tip: Option<Oid>,
    /// The files that they touch.
    pub files: Vec<String>,
    #[serde(flatten)]
    pub review: Review,
    /// The first lens that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ReportedFailure>,
}

pub fn review(context: &Context, ReviewRow { row, base, choices }: ReviewRow) -> Result<Reviewed> {
    let project = &Project::open(context)?;
    let repo = &project.repo;
    let text = project.read()?;
    let settings = project.settings()?;
    let plan = Plan::parse(&text);
    let task = Task::find(&plan, &project.plan, row)?;
    let (base, tip) = range(project, &plan, row, base.as_deref())?;
    let diff = repo.diff(base, tip, project.plan.as_str())?;
    if diff.files.is_empty() {
        return Err(Error::NoChanges { row }.into());
    }
    let request = choices.request(Purpose::Review).dir(repo.root());
    let runner = choices.runner(&request, context)?;
    let checkout = match tip {
        Some(tip) => CleanCheckout::of_commit(repo, tip)?,
        None => CleanCheckout::of_worktree(repo)?,
    };
    let root = checkout.root();

    let lenses = settings.lenses();
    let (files, engine) = (text::count(diff.files.len(), "file"), runner.engine());
    context.note(format!(
        "{engine} is reading {files} changed since {} for {}",
        base.short(),
        text::list(&lenses, 8)
    ));
    let mut review = Reading {
        task: &task,
        diff: &diff,
        root,
        lenses: &lenses,
    }
    .make(&runner, checkout.read_by(request), choices.max_usd)?;
    let error = review.failure.take().map(ReportedFailure::of);
    Ok(Reviewed {
        row,
        engine,
        base,
        tip,
        files: diff.files,
        review,
        error,
    })
}

/// Where the row's changes begin and end. With no end they run to the worktree.
fn range(project: &Project, plan: &Plan<'_>, row: RowId, base: Option<&str>) -> Result<(Oid, Option<Oid>)> {
    let repo = &project.repo;
    let head = repo.head()?.commit.ok_or(Error::Unborn)?;
    let fork = |other: Option<Oid>| other.map_or(Ok(None), |other| repo.merge_base(head, other));
    if let Some(given) = base {
        return Ok((
            fork(repo.find_commit(given)?)?.ok_or_else(|| Error::NoBase {
                given: text::bounded(given, 80),
            })?,
            None,
        ));
    }
    let kept = repo
        .branch_tip(&Holder::Run.branch(&project.plan, row))?
        .filter(|&kept| !repo.contains(head, kept));
    if let Some(base) = fork(kept)? {
        return Ok((base, kept));
    }
    let claim = claim_on(project, row)?;
    let is_proven = plan.row(row).is_some_and(|row| row.is_completed())
        || claim.as_ref().is_some_and(|claim| claim.proven().is_some());
    if !is_proven && claim.is_none() {
        return Ok((head, None));
    }
    match work_of(project, plan, row)? {
        Some(work) => Ok((work.base, is_proven.then_some(work.tip))),
        None if is_proven => Err(Error::NoChanges { row }.into()),
        None => Ok((head, None)),
    }
}
