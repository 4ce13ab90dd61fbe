//! `review`: finds a row's changes, and has a model read them.

use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::id::RowId;
use crate::base::text;
use crate::engine::calls::review::{Reading, Review};
use crate::engine::calls::task::Task;
use crate::engine::calls::{Choices, CleanCheckout, Error, ReportedFailure};
use crate::engine::{Engine, Purpose};
use crate::git::Oid;
use crate::project::Project;
use crate::status::Snapshot;

#[derive(Debug)]
pub struct ReviewRow {
    pub row: RowId,
    /// Where the changes begin. `None` means the row's own changes.
    pub base: Option<String>,
    pub choices: Choices,
}

/// What a model found in a row's changes.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Reviewed {
    /// Its id.
    pub row: RowId,
    /// The engine that read them.
    #[cfg_attr(test, schemars(with = "String"))]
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
    let snapshot = Snapshot::new(project, &text);
    let task = Task::find(&snapshot.plan, &project.plan, row)?;
    let (base, tip) = range(&snapshot, row, base.as_deref())?;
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
fn range(snapshot: &Snapshot<'_>, row: RowId, base: Option<&str>) -> Result<(Oid, Option<Oid>)> {
    let repo = &snapshot.project.repo;
    let head = repo.head()?.commit.ok_or(Error::Unborn)?;
    if let Some(given) = base {
        let fork = repo.find_commit(given)?.map(|other| repo.merge_base(head, other));
        let given = text::bounded(given, 80);
        return Ok((fork.transpose()?.flatten().ok_or(Error::NoBase { given })?, None));
    }
    let found = snapshot.row(row)?;
    match snapshot.work_of(found)? {
        Some(work) if !work.landed && work.tip == head => Ok((work.base, None)),
        Some(work) => Ok((work.base, Some(work.tip))),
        None if found.is_completed() => Err(Error::NoChanges { row }.into()),
        None => Ok((head, None)),
    }
}
