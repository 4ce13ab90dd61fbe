//! `renew`: starts a new lease on a claim, and may leave a checkpoint.

use serde::Serialize;
use snafu::Snafu;

use super::amp;
use super::board_write::{explain_refusal, with_writer};
use crate::base::context::Context;
use crate::base::error::{Advice, Advise, Code, Failure, Result};
use crate::base::hint::{Command, hint};
use crate::base::id::{RowId, Seat};
use crate::base::text;
use crate::base::time::{Span, Stamp};
use crate::board::claim::action;
use crate::board::{Board, Mode, Writer};
use crate::project::Project;
use crate::status::checked_words;
use crate::workspace::branch_with_work;
use crate::workspace::seats::{Binding, Conversation, Origin};

#[derive(Debug, Snafu)]
#[snafu(display("a note is for one row, and {seat} holds {}", text::list(rows, 12)))]
struct SeveralRows {
    seat: Seat,
    rows: Vec<RowId>,
}

impl Advise for SeveralRows {
    fn advice(&self) -> Advice {
        let renew = Command::new("renew").blank("ID").by(&self.seat);
        Code::Usage.advise(hint!["name it: ", renew.flag("note").blank("TEXT")])
    }
}

#[derive(Clone, Debug)]
pub struct Renew {
    pub seat: Seat,
    /// `None` renews the row that this worktree was made for, else all that the seat holds in this plan.
    pub row: Option<RowId>,
    /// `None` leaves it to the settings.
    pub lease: Option<Span>,
    /// A checkpoint, which the next packet carries.
    pub note: Option<String>,
    /// Hooks will find the claims by it from now on. `None` leaves it to the environment.
    pub conversation: Option<Conversation>,
    pub mode: Mode,
}

/// The claims that have a new lease.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Renewed {
    /// The first of `rows`.
    pub row: RowId,
    /// Every row that was renewed.
    pub rows: Vec<RowId>,
    /// Who holds them.
    pub seat: Seat,
    /// When the new lease ends.
    pub expires: Stamp,
    /// The checkpoint that was saved.
    pub note: Option<String>,
    /// False until the remote has confirmed it.
    pub confirmed: bool,
}

pub fn renew(context: &Context, request: Renew) -> Result<Renewed> {
    let seat = &request.seat;
    let note = request.note.as_deref().map(|note| checked_words(note, "note"));
    let note = note.transpose()?;
    let project = &crate::status::open_for(context, seat)?;
    let now = context.now();
    let lease = request.lease.unwrap_or(project.settings()?.lease());
    let (rows, confirmed) = with_writer(project, request.mode, |board, writer| {
        let rows = rows_to_renew(project, board, writer, &request)?;
        let branch = match rows[..] {
            [] => None,
            [row] => branch_with_work(project, board, row)?,
            _ if note.is_none() => None,
            _ => {
                let seat = seat.clone();
                return Err(SeveralRows { seat, rows }.into());
            }
        };
        // One claim that was adopted does not keep the others from being renewed.
        let mut refused = None;
        for &row in &rows {
            let renew = action::Renew {
                note: note.clone(),
                branch: branch.clone(),
                ..action::Renew::new(row, seat.clone(), lease)
            };
            match writer.write(&project.plan, renew, now) {
                Ok(_) => {}
                Err(error) if error.refusal().is_some() => refused = refused.or(Some(error)),
                Err(error) => return Err(error.into()),
            }
        }
        match refused {
            Some(error) => Err(explain_refusal(project, error)),
            None => Ok(rows),
        }
    })?;
    let Some(&row) = rows.first() else {
        project.read()?;
        let plan = project.plan.clone();
        return Err(amp::Error::NoClaim {
            seat: request.seat,
            plan,
        }
        .into());
    };
    if let Some(conversation) = request.conversation.or_else(|| Conversation::of(context, seat))
        && let Err(error) = Origin::move_to(&conversation, &project.repo, &project.plan, seat, &rows)
    {
        context.warn(format!("hooks will not find this claim: {}", Failure::from(error)));
    }
    Ok(Renewed {
        row,
        rows,
        seat: request.seat,
        expires: now.plus(lease),
        note,
        confirmed,
    })
}

fn rows_to_renew(project: &Project, board: &Board<'_>, writer: &Writer<'_>, request: &Renew) -> Result<Vec<RowId>> {
    if let Some(row) = request.row {
        return Ok(vec![row]);
    }
    if let Some(row) = Binding::held_row(project, &request.seat)? {
        return Ok(vec![row]);
    }
    let key = project.plan.key();
    let held = || -> Result<Vec<RowId>> {
        let journals = board.live(Some(key), |_| false)?;
        let claims = journals.iter().filter_map(|journal| journal.state.held());
        let own = claims.filter(|claim| claim.seat == request.seat);
        Ok(own.map(|claim| claim.row).collect())
    };
    let rows = held()?;
    if rows.is_empty() && project.read().is_ok() && writer.refresh(key)? {
        return held();
    }
    Ok(rows)
}
