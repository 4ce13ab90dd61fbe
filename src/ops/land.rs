//! Flips the rows that were proven elsewhere and whose work has arrived on this branch.

use schemars::JsonSchema;
use serde::Serialize;

use super::accept::{check_can_push, push};
use crate::base::context::Context;
use crate::base::error::{Failure, Result};
use crate::base::hint::hint;
use crate::base::id::RowId;
use crate::base::time::Span;
use crate::board::{Mode, Writer};
use crate::evidence::proof::Provers;
use crate::git::Oid;
use crate::land::{self, Arrival, Completion, Error, ProvenRow, ServedPlan};
use crate::plan::Proof;
use crate::project::Project;
use crate::project::commit_message::CommitMessage;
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
#[derive(Debug, Default, Serialize, JsonSchema)]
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
#[derive(Debug, Serialize, JsonSchema)]
pub struct Left {
    /// The row's id.
    pub row: RowId,
    /// Why it did not.
    pub reason: String,
}

pub fn land(context: &Context, request: Land) -> Result<Landed> {
    let project = &Project::open(context)?;
    let settings = project.settings()?;
    if request.push.unwrap_or(settings.accept_push()) {
        check_can_push(project)?;
    }
    project.repo.sweep_checkouts();
    land::restage_plan(project)?;
    let served = ServedPlan::read(project)?;
    let head = served.head.ok_or_else(|| Error::Uncommitted {
        plan: project.plan.clone(),
    })?;
    let snapshot = Snapshot::new(project, &served.text);
    let named = request.row.map(|id| snapshot.row(id)).transpose()?;
    let writer = Writer::new(&snapshot.board, &settings, request.mode)?;
    writer.refresh(snapshot.key)?;
    snapshot.warn_if_unclean(context);

    let mut rows = land::proven_rows(&snapshot, head)?;
    rows.retain(|proven| request.row.is_none_or(|id| id == proven.row));
    if let Some(row) = named.filter(|row| rows.is_empty() && !row.is_completed()) {
        return Err(Error::NotProven { row: row.id }.into());
    }
    let landing = Landing {
        project,
        head,
        request: &request,
        writer: &writer,
        provers: Provers::new(project, 1)?,
    };
    let mut report = Landed::default();
    for proven in &rows {
        landing.land(proven, &mut report)?;
    }
    if let Some(unknown) = rows.iter().find(|proven| proven.arrival == Arrival::Unknown)
        && named.is_none()
    {
        let shallow = Failure::from(Error::Shallow { row: unknown.row });
        if report.landed.is_empty() && report.failed.is_empty() {
            return Err(shallow);
        }
        context.warn(hint![format!("{shallow}; "), shallow.hint]);
    }
    let pushes = request
        .push
        .unwrap_or(settings.accept_push() && !report.landed.is_empty());
    report.pushed = pushes && push(project)?;
    Ok(report)
}

struct Landing<'a> {
    project: &'a Project,
    head: Oid,
    request: &'a Land,
    writer: &'a Writer<'a>,
    provers: Provers,
}

impl Landing<'_> {
    /// A row that fails is reported, unless it is the one that was asked for.
    fn land(&self, proven: &ProvenRow, report: &mut Landed) -> Result<()> {
        let row = proven.row;
        let done = Completion::of(&proven.record).ok_or(Error::NotProven { row })?;
        let is_named = self.request.row.is_some();
        match proven.arrival {
            Arrival::TakenBack if is_named => return Err(Error::TakenBack { row }.into()),
            Arrival::TakenBack => return Ok(()),
            Arrival::NotHere | Arrival::Unknown if !is_named => {
                let reason = format!("{} proved it on {}", done.seat, done.proven);
                report.waiting.push(Left { row, reason });
                return Ok(());
            }
            Arrival::Here | Arrival::NotHere | Arrival::Unknown => {}
        }
        self.project.repo.check_can_commit()?;
        match self.flip(proven) {
            Ok(()) => report.landed.push(row),
            Err(failure) if is_named || self.project.context().is_cancelled() => return Err(failure),
            Err(Failure { message, hint, .. }) => {
                self.project.context().note(hint![format!("for {row}, "), hint]);
                report.failed.push(Left { row, reason: message });
            }
        }
        Ok(())
    }

    fn flip(&self, proven: &ProvenRow) -> Result<()> {
        let Self { project, head, .. } = *self;
        let id = proven.row;
        let served = ServedPlan::read(project)?;
        let snapshot = Snapshot::new(project, &served.text);
        let row = snapshot.row(id)?;
        if row.is_completed() {
            return Ok(());
        }
        let done = land::complete_arrived(
            &snapshot,
            &self.provers,
            self.writer,
            proven,
            head,
            self.request.timeout,
        )
        .map_err(|failure| land::with_missing_files(failure, project))?;
        if !project.repo.head_contains(head)? {
            return Err(Error::HeadMoved { row: id }.into());
        }
        let mut message = CommitMessage::plan(format!("Land {id}: {}", row.text())).row(id);
        if let Some(Proof::Cmd(_)) = row.proof() {
            message = message.paragraph(format!("The proof passed again on {}.", head.short()));
        }
        done.commit(project, &message).map(drop)
    }
}
