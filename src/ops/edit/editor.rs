//! Who is editing, and whether a row's claim lets them.

use snafu::Snafu;

use crate::base::error::{Advice, Advise, Code, Result};
use crate::base::hint::{Command, hint};
use crate::base::id::{RowId, Seat};
use crate::board::Board;
use crate::board::claim::State;
use crate::project::Project;
use crate::workspace::seats::Binding;

#[derive(Debug, Snafu)]
pub enum Error {
    #[snafu(display("{row} is held by {holder}, who is working from what it says now"))]
    HeldByAnother { row: RowId, holder: Seat },
    #[snafu(display("{row} is held by {holder}"))]
    Held { row: RowId, holder: Seat },
    #[snafu(display("the board's record of {row} cannot be read, so the row may be held"))]
    Unknown { row: RowId },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::HeldByAnother { holder, .. } => Code::Held.advise(format!(
                "ask {holder} to make the change, or wait until the row is returned"
            )),
            Self::Held { row, .. } => {
                let give_back = Command::new("return")
                    .row(*row)
                    .flag("blocked")
                    .flag("wake")
                    .blank("TEXT");
                Code::Held.advise(hint!["its holder can park it with ", give_back])
            }
            Self::Unknown { row } => Code::UnknownRecord.advise(hint!["run ", Command::new("log").row(*row)]),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Editor {
    /// By default, the seat that this worktree is bound to.
    pub seat: Option<Seat>,
    /// Whether to change a row that another seat holds.
    pub force: bool,
}

impl Editor {
    pub fn ensure_may_change(&self, project: &Project, row: RowId) -> Result<()> {
        if self.force {
            return Ok(());
        }
        let Some(holder) = holder(project, row)? else {
            return Ok(());
        };
        let seat = match &self.seat {
            Some(seat) => Some(seat.clone()),
            None => Binding::of(&project.repo)?.map(|binding| binding.seat),
        };
        if seat.as_ref() != Some(&holder) {
            return Err(Error::HeldByAnother { row, holder }.into());
        }
        Ok(())
    }
}

/// The seat that holds the row, as far as this clone knows. A claim that has expired is still held.
pub fn holder(project: &Project, row: RowId) -> Result<Option<Seat>> {
    let journals = Board::of(&project.repo).rows(project.plan.key(), &[row])?;
    match journals.get(&row).map(|journal| &journal.state) {
        Some(State::Unknown(_)) => Err(Error::Unknown { row }.into()),
        state => Ok(state.and_then(State::held).map(|claim| claim.seat.clone())),
    }
}
