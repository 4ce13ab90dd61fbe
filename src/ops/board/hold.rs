//! The small writes: keeping a claim, giving it back, and ranking a plan.

use serde::Serialize;

use super::error::checked_words;
use super::{Desk, Error};
use crate::board::{self, Board, Mode, Place, Writer};
use crate::claim::{Claim, Phase, Record, Refusal, Request};
use crate::error::Result;
use crate::id::{EntityId, Priority, RowId, Seat};
use crate::notify::Notify;
use crate::plan::{self, Plan};
use crate::project::Project;
use crate::time::{Span, Stamp};
use crate::{computer, env, fault};

/// Opens the way to a project's board, and leaves its pointer if `write` succeeds.
fn with_writer<T>(
    project: &Project,
    mode: Mode,
    notify: &dyn Notify,
    write: impl FnOnce(&Board<'_>, &Writer<'_>) -> Result<T>,
) -> Result<(T, bool)> {
    let board = Board::of(&project.repo);
    let writer = Writer::new(&board, &project.settings()?, mode, notify)?;
    let written = write(&board, &writer)?;
    if project.file().exists() {
        computer::remember(&project.repo, &project.plan);
    }
    Ok((written, writer.remote().is_some() || board.remote().is_none()))
}

/// An id that nobody holds and the plan lacks is more likely a slip, or the wrong plan.
fn explain(project: &Project, error: board::Error) -> crate::error::Failure {
    let Some(Refusal::NotHeld { row, .. }) = error.refusal() else { return error.into() };
    let in_plan = project.read().and_then(|text| Desk::new(project, &text).row(*row).map(drop));
    in_plan.err().unwrap_or_else(|| error.into())
}

#[derive(Debug, Serialize)]
pub struct Renewed {
    /// The first of `rows`.
    pub row: RowId,
    pub rows: Vec<RowId>,
    pub seat: Seat,
    pub expires: Stamp,
    pub confirmed: bool,
}

/// Starts a new lease on one claim, or on all that the seat holds in this plan.
pub fn renew(
    project: &Project,
    seat: &Seat,
    row: Option<RowId>,
    lease: Option<Span>,
    mode: Mode,
    notify: &dyn Notify,
) -> Result<Renewed> {
    let (key, now, lease) = (project.plan.key(), env::now(), lease.unwrap_or(project.settings()?.lease()));
    let (rows, confirmed) = with_writer(project, mode, notify, |board, writer| {
        let held = || {
            let journals = board.live(Some(key), |_| false)?;
            let claims = journals.iter().filter_map(|journal| journal.state.held()).filter(|claim| claim.seat == *seat);
            Ok::<Vec<_>, board::Error>(claims.map(|claim| claim.row).collect())
        };
        let mut rows = row.map_or_else(held, |row| Ok(vec![row]))?;
        if rows.is_empty() && project.read().is_ok() && writer.refresh(key)? {
            rows = held()?;
        }
        // One claim that was adopted does not keep the others from being renewed.
        let renew = |&row: &RowId| {
            writer.write(&project.plan, &Request::Renew { row, seat: seat.clone(), claim: None, lease }, now)
        };
        let mut refused = None;
        for renewed in rows.iter().map(renew) {
            match renewed {
                Err(error) if error.refusal().is_some() => refused = refused.or(Some(error)),
                renewed => drop(renewed?),
            }
        }
        refused.map_or(Ok(rows), |error| Err(explain(project, error)))
    })?;
    let Some(&row) = rows.first() else {
        project.read()?;
        return Err(Error::NoClaim { seat: seat.clone(), plan: project.plan.clone() }.into());
    };
    Ok(Renewed { row, rows, seat: seat.clone(), expires: now.plus(lease), confirmed })
}

#[derive(Clone, Debug)]
pub struct Release {
    pub row: RowId,
    pub seat: Seat,
    pub note: Option<String>,
    pub force: bool,
    pub block: Option<Block>,
    pub mode: Mode,
}

/// Also blocks the row in the plan.
#[derive(Clone, Debug)]
pub struct Block {
    pub wake: String,
    pub commit: bool,
}

#[derive(Debug, Serialize)]
pub struct Released {
    pub row: RowId,
    pub seat: Seat,
    /// Who held it.
    pub owner: Seat,
    pub blocked: bool,
    pub confirmed: bool,
}

pub fn release(project: &Project, release: &Release, notify: &dyn Notify) -> Result<Released> {
    let Release { row, ref seat, force, ref block, mode, .. } = *release;
    let note = release.note.as_deref().filter(|note| force || !note.trim().is_empty());
    let note = note.map(|note| checked_words(note, "note")).transpose()?;
    let wake = block.as_ref().map_or("", |block| &block.wake);
    let blocking = |text: &str| Ok(plan::edit::block(text, row, note.as_deref(), wake)?);
    if let Some(block) = block {
        blocking(&project.read()?)?;
        block.commit.then(|| project.repo.check_can_commit()).transpose()?;
    }
    let request = Request::Return { row, seat: seat.clone(), claim: None, note: note.clone(), force };
    let (record, confirmed) = with_writer(project, mode, notify, |board, writer| {
        writer.write(&project.plan, &request, env::now()).or_else(|error| {
            // A run that was killed after the board's write has only the plan left to do.
            let last = board.journal(Place::of_row(project.plan.key(), row))?.state.record().cloned();
            let is_half_done = |last: &Record| block.is_some() && error.refusal().is_some() && request.is_met_by(last);
            last.filter(is_half_done).ok_or_else(|| explain(project, error))
        })
    })?;
    if let Some(block) = block {
        fault::point("returned");
        project.edit(block.commit.then(|| format!("Block {row}")).as_deref(), blocking)?;
    }
    let owner = match record.claim() {
        Some(Claim { seat: owner, phase: Phase::Released { .. }, .. }) => owner.clone(),
        _ => seat.clone(),
    };
    Ok(Released { row, seat: seat.clone(), owner, blocked: block.is_some(), confirmed })
}

#[derive(Debug, Serialize)]
pub struct Prioritized {
    pub entity: EntityId,
    pub project: String,
    pub priority: Priority,
    pub confirmed: bool,
}

pub fn prioritize(project: &Project, priority: Priority, mode: Mode, notify: &dyn Notify) -> Result<Prioritized> {
    let name = project.name(Some(&Plan::parse(&project.read()?)));
    let write = |_: &Board<'_>, writer: &Writer<'_>| {
        Ok(writer.write(&project.plan, &Request::Priority(priority), env::now())?)
    };
    let (_, confirmed) = with_writer(project, mode, notify, write)?;
    Ok(Prioritized { entity: project.entity(), project: name, priority, confirmed })
}
