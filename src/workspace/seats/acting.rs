//! Fills in the seat and the row where a request leaves them out.

use super::{Binding, Error, Origin, RowFolder};
use crate::base::context::Context;
use crate::base::error::{Code, Result};
use crate::base::id::{RowId, Seat};
use crate::board::Board;
use crate::project::Project;

/// The seat that was named, else the one in `SHADOW_SEAT`, else the one that this worktree is bound to.
pub fn seat(context: &Context, named: Option<Seat>) -> Result<Seat> {
    if let Some(seat) = named {
        return Ok(seat);
    }
    if let Some(name) = context.var("SHADOW_SEAT") {
        return Ok(name.parse()?);
    }
    let repo = match Project::open(context) {
        Err(failure) if failure.code == Code::NoRepository => return Err(Error::NoSeat { held: Vec::new() }.into()),
        opened => opened?.repo,
    };
    if let Some(binding) = Binding::of(&repo)? {
        return Ok(binding.seat);
    }
    let board = Board::of(&repo);
    let mut held = Vec::new();
    for origin in Origin::here(&repo)? {
        if origin.is_held(&board)? {
            held.push((origin.seat, origin.row));
        }
    }
    Err(Error::NoSeat { held }.into())
}

/// Who acts on which row.
#[derive(Clone, Debug)]
pub struct Acting {
    pub seat: Seat,
    pub row: RowId,
}

impl Acting {
    /// In a bound worktree, the seat and the row may both be left out.
    pub fn find(context: &Context, named: Option<Seat>, row: Option<RowId>) -> Result<Self> {
        let seat = seat(context, named)?;
        if let Some(row) = row {
            return Ok(Self { seat, row });
        }
        let project = Project::open(context)?;
        match Binding::of(&project.repo)?.filter(|binding| binding.plan == project.plan) {
            Some(Binding { row, .. }) => Ok(Self { seat, row }),
            None => Err(Error::NoRow { seat }.into()),
        }
    }

    /// The context in which to prove the work: in the row's own worktree, if that has commits which this one lacks.
    pub fn where_the_work_is(&self, context: &Context) -> Result<Context> {
        let Some(other) = worktree_with_work(&Project::open(context)?, &self.seat, self.row)? else {
            return Ok(context.clone());
        };
        context.note(format!(
            "the work on {} is in {}",
            self.row,
            other.repo.root().display()
        ));
        Ok(other.own_context())
    }
}

/// The seat's worktree for the row, unless HEAD already has all of its commits.
fn worktree_with_work(project: &Project, seat: &Seat, row: RowId) -> Result<Option<Project>> {
    let Project { repo, plan } = project;
    let Some(folder) = RowFolder::of_row(repo, plan, row)? else {
        return Ok(None);
    };
    if folder.binding.seat != *seat || folder.root == repo.root() {
        return Ok(None);
    }
    let other = project.in_worktree(&folder.root)?;
    let (Some(ours), Some(theirs)) = (repo.head()?.commit, other.repo.head()?.commit) else {
        return Ok(None);
    };
    Ok((!repo.contains(ours, theirs)).then_some(other))
}
