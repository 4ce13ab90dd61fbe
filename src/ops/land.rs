//! `land`: completes the rows that were proven elsewhere and whose work has been merged, here or by a pull request.

use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::{Failure, Result};
use crate::base::hint::hint;
use crate::base::id::RowId;
use crate::base::time::Span;
use crate::board::{Board, Mode, Writer};
use crate::config::AcceptMode;
use crate::evidence::proof::Provers;
use crate::land::queue::Queue;
use crate::land::target::head::Push;
use crate::land::target::{PullRequest, Receipts, Target};
use crate::land::{self, Arrival, Error, ProvenRow, Request};
use crate::project::Project;
use crate::status::Snapshot;

#[derive(Clone, Debug, Default)]
pub struct Land {
    /// A row whose work is here, whatever the history says.
    pub row: Option<RowId>,
    /// `None` leaves these two to the settings.
    pub push: Option<bool>,
    pub timeout: Option<Span>,
    pub mode: Mode,
}

/// What became of the rows that the board has completed and the plan had not.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Landed {
    /// The rows that the plan now shows as completed.
    pub landed: Vec<RowId>,
    /// Proven rows whose work is not on this branch.
    pub waiting: Vec<Left>,
    /// Rows whose work is here, and that could not be flipped.
    pub failed: Vec<Left>,
    /// Whether the branch was pushed.
    pub pushed: bool,
}

/// A row that did not land.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Left {
    /// The row's id.
    pub row: RowId,
    /// Why it did not.
    pub reason: String,
}

/// The rows under `landed` are completed by the request, once it is merged.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct LandRequested {
    #[serde(flatten)]
    pub rows: Landed,
    /// The request, if any row has a receipt to bring.
    pub request: Option<PullRequest>,
}

impl Land {
    /// Whether the settings ask for a pull request. Saying how to push, or to stay offline, overrules them.
    pub fn wants_request(&self, context: &Context) -> Result<bool> {
        if self.push.is_some() || self.mode != Mode::Online {
            return Ok(false);
        }
        Ok(Project::open(context)?.settings()?.accept_mode() == AcceptMode::PullRequest)
    }
}

/// Commits each receipt on this branch.
pub fn land(context: &Context, request: Land) -> Result<Landed> {
    let project = &Project::open(context)?;
    let settings = project.settings()?;
    let wants_push = request.push.unwrap_or(settings.accept_push());
    let push = wants_push.then(|| Push::of_head(project)).transpose()?;
    land::restage_plan(project)?;
    let queue = Queue::onto(project, Target::Head, Provers::new(project, 1)?)?;
    let board = Board::of(&project.repo);
    Writer::new(&board, &settings, request.mode)?.refresh(project.plan.key())?;
    let mut rows = proven_rows(project, &queue, request.row)?;
    rows.retain(|proven| request.row.is_none_or(|named| named == proven.row));
    let mut report = land_rows(project, &queue, &rows, &request)?;
    if let Some(push) = push.filter(|_| request.push.is_some() || !report.landed.is_empty()) {
        report.pushed = push.send(project)?;
    }
    Ok(report)
}

/// Brings all receipts to the remote's default branch in one pull request.
pub fn land_by_request(context: &Context, request: Land) -> Result<LandRequested> {
    let project = &Project::open(context)?;
    let target = Target::Receipts(Box::new(Receipts::open(project)?));
    let queue = Queue::onto(project, target, Provers::new(project, 1)?)?;
    let mut rows = land_rows(project, &queue, &proven_rows(project, &queue, request.row)?, &request)?;
    let request = match queue.into_target() {
        Target::Receipts(receipts) if !rows.landed.is_empty() => Some(receipts.request(project, &rows.landed)?),
        _ => None,
    };
    rows.pushed = request.is_some();
    Ok(LandRequested { rows, request })
}

/// Fails if the row that is `named` is neither among them nor completed.
fn proven_rows(project: &Project, queue: &Queue, named: Option<RowId>) -> Result<Vec<ProvenRow>> {
    project.repo.sweep_checkouts();
    let (tip, text) = queue.plan(project)?;
    let snapshot = Snapshot::new(project, &text);
    snapshot.warn_if_unclean(project.context());
    let rows = land::proven_rows(&snapshot, tip)?;
    if let Some(row) = named
        && !snapshot.row(row)?.is_completed()
        && rows.iter().all(|proven| proven.row != row)
    {
        return Err(Error::NotProven { row }.into());
    }
    Ok(rows)
}

/// A row that fails is reported, unless it is the only one and was asked for by name.
fn land_rows(project: &Project, queue: &Queue, rows: &[ProvenRow], request: &Land) -> Result<Landed> {
    let context = project.context();
    let mut report = Landed::default();
    let mut shallow = None;
    for proven in rows {
        let row = proven.row;
        let claim = proven.record.claim().ok_or(Error::NotProven { row })?;
        let is_named = request.row == Some(row);
        match proven.arrival {
            Arrival::TakenBack if is_named => return Err(Error::TakenBack { row }.into()),
            Arrival::TakenBack => continue,
            Arrival::NotHere | Arrival::Unknown if !is_named => {
                let place = claim.proven().ok_or(Error::NotProven { row })?;
                let reason = format!("{} proved it on {place}", claim.seat);
                report.waiting.push(Left { row, reason });
                if proven.arrival == Arrival::Unknown {
                    shallow.get_or_insert(Failure::from(Error::Shallow { row }));
                }
                continue;
            }
            Arrival::Here | Arrival::Reverted | Arrival::NotHere | Arrival::Unknown => {}
        }
        project.repo.check_can_commit()?;
        let finish = Request {
            timeout: request.timeout,
            mode: request.mode,
            ..Request::new(row, claim.seat.clone(), proven.work())
        };
        match queue.finish(project, finish, &|_| {}).and_then(land::Outcome::done) {
            Ok(_) => report.landed.push(row),
            Err(failure) => {
                let failure = land::with_missing_files(failure, project);
                if (is_named && rows.len() == 1) || context.is_cancelled() {
                    return Err(failure);
                }
                context.note(hint![format!("for {row}, "), failure.hint]);
                let reason = failure.message;
                report.failed.push(Left { row, reason });
            }
        }
    }
    match shallow {
        Some(shallow) if report.landed.is_empty() && report.failed.is_empty() => return Err(shallow),
        Some(shallow) => context.warn(hint![format!("{shallow}; "), shallow.hint]),
        None => {}
    }
    Ok(report)
}
