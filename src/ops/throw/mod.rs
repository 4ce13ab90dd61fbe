//! `throw`: claims a row, either the one that is named or the best that is free.

mod claim;
mod next;
mod source;
mod thrower;

use snafu::Snafu;

use super::amp::Resume;
use crate::base::context::Context;
use crate::base::error::{Advice, Advise, Code, Result};
use crate::base::hint::Hint;
use crate::base::id::{RowId, Seat};
use crate::base::text;
use crate::base::time::Span;
use crate::board::{Board, Mode};
use crate::packet;
use crate::project::{Known, Project};
use crate::workspace::seats::Conversation;
use source::Source;
use thrower::Thrower;

#[derive(Clone, Debug)]
pub struct Throw {
    pub which: Which,
    pub seat: Seat,
    /// `None` leaves it to the settings.
    pub lease: Option<Span>,
    /// Whether a claim whose lease has ended may be taken over.
    pub adopt: bool,
    /// Whether a row that was proven but never landed may be claimed.
    pub reopen: bool,
    /// Whether the row gets a branch and a worktree of its own.
    pub worktree: bool,
    /// `None` leaves it to the environment.
    pub conversation: Option<Conversation>,
    pub mode: Mode,
    /// The most characters that the packet may have.
    pub budget: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Which {
    Row(RowId),
    /// The best free row of this plan.
    Next,
    /// The best free row of any plan on this computer.
    NextOnComputer,
}

#[derive(Debug)]
pub enum Thrown {
    Claimed(Box<Resume>),
    NothingReady(NothingReady),
}

#[derive(Debug, Snafu)]
#[snafu(display("no row is free to claim: {why}"))]
pub struct NothingReady {
    why: String,
    hint: Hint,
}

impl Advise for NothingReady {
    fn advice(&self) -> Advice {
        Code::NothingReady.advise(self.hint.clone())
    }
}

impl Thrown {
    /// For a front end that reports an empty hand as a refusal.
    pub fn claimed(self) -> Result<Resume> {
        match self {
            Self::Claimed(resume) => Ok(*resume),
            Self::NothingReady(nothing) => Err(nothing.into()),
        }
    }
}

impl Throw {
    /// Takes the best free row of this plan.
    pub fn by(seat: Seat) -> Self {
        Self {
            which: Which::Next,
            seat,
            lease: None,
            adopt: false,
            reopen: false,
            worktree: false,
            conversation: None,
            mode: Mode::Online,
            budget: packet::DEFAULT_BUDGET,
        }
    }
}

pub fn throw(context: &Context, request: Throw) -> Result<Thrown> {
    match request.which {
        Which::Row(row) => {
            let source = Source::read(Project::open(context)?, &request)?;
            let board = Board::of(&source.project.repo);
            let resume = Thrower::new(&source, &board, &request)?.take_by_id(row)?;
            Ok(Thrown::Claimed(Box::new(resume)))
        }
        Which::Next => next::best_of(context, vec![Project::open(context)?], &request),
        Which::NextOnComputer => {
            let thrown = next::best_of(context, Known::projects(context), &request)?;
            if let Thrown::Claimed(resume) = &thrown {
                let folder = resume.worktree.as_ref().unwrap_or(&resume.root);
                context.note(format!("the work is in {}", text::shell_word(folder)));
            }
            Ok(thrown)
        }
    }
}
