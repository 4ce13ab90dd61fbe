//! The packet: a pointer to one claimed row, and what a seat needs to start on it.
//!
//! It is a function of the plan, the pointer and what is mounted on this computer. It reads no
//! clock and writes nothing. Values are cleaned as they go in, so none can start a line.

mod budget;
pub mod capability;
mod lines;

use std::path::Path;

use snafu::Snafu;

use crate::base::context::Context;
use crate::base::error::{Advice, Advise, Code};
use crate::base::hint::{Command, hint};
use crate::base::id::{EntityId, PlanPath, Priority, RowId, Seat};
use crate::plan::{Plan, Row};
pub use budget::{Packet, Part};
use capability::Mounts;
use lines::Lines;
pub use lines::resume_and_proof;

/// In characters: one paste.
pub const DEFAULT_BUDGET: usize = 4000;

#[derive(Debug, Snafu)]
#[snafu(display(
    "the packet for {row} needs {needed} characters and the budget is {budget}; \
     the plan's largest part of it is {part} ({size} characters, line {line})"
))]
pub struct Error {
    row: RowId,
    needed: usize,
    budget: usize,
    part: &'static str,
    size: usize,
    line: usize,
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        let Self { line, needed, .. } = self;
        Code::PacketTooLong.advise(hint![
            format!("shorten line {line} (see READ-FIT in "),
            Command::new("lint"),
            format!("), or pass `--max-chars {needed}`")
        ])
    }
}

/// What the repository and the board say about a claim.
#[derive(Clone, Debug)]
pub struct Pointer<'a> {
    /// The top of the worktree, where skills may be mounted.
    pub root: &'a Path,
    pub plan: &'a PlanPath,
    pub project: String,
    /// `None` when HEAD is detached.
    pub branch: Option<&'a str>,
    /// Abbreviated. `None` on an unborn branch.
    pub commit: Option<String>,
    /// The remote's URL, without credentials.
    pub origin: Option<&'a str>,
    pub uncommitted: bool,
    pub unpushed: bool,
    pub entity: EntityId,
    pub seat: &'a Seat,
    pub priority: Priority,
    pub standing: Standing,
    /// Whether the project lands work through pull requests.
    pub uses_pull_requests: bool,
    pub worktree: Option<Worktree<'a>>,
    pub thread: Thread<'a>,
}

/// Whether another seat may still win the row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Confirmed,
    /// The remote has yet to hear of the claim.
    Offline,
    /// The project's board is shared, and this checkout has no remote to ask.
    NoRemote,
}

/// The row's own worktree.
#[derive(Clone, Copy, Debug)]
pub struct Worktree<'a> {
    pub root: &'a Path,
    pub branch: &'a str,
    /// The branch that the work is to be merged into.
    pub target: &'a str,
}

/// What has happened on the row so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Thread<'a> {
    /// A branch with work on the row that the seat does not have checked out.
    pub branch: Option<&'a str>,
    pub note: Option<&'a str>,
    /// Whether this seat left the note while it held the row. If not, the last owner did.
    pub is_checkpoint: bool,
    pub question: Option<&'a str>,
    pub answer: Option<&'a str>,
}

/// Fails as [`build`] would, at less cost.
pub fn check_fits(plan: &Plan<'_>, row: &Row<'_>, pointer: &Pointer<'_>, budget: usize) -> Result<(), Error> {
    fit(&Lines::new(plan, row, pointer), &[], budget).map(drop)
}

/// The packet for `row`, in at most `budget` characters.
pub fn build(
    context: &Context,
    plan: &Plan<'_>,
    row: &Row<'_>,
    pointer: &Pointer<'_>,
    budget: usize,
) -> Result<Packet, Error> {
    build_with(plan, row, pointer, budget, &Mounts::here(context, Some(pointer.root)))
}

fn build_with(
    plan: &Plan<'_>,
    row: &Row<'_>,
    pointer: &Pointer<'_>,
    budget: usize,
    mounts: &Mounts,
) -> Result<Packet, Error> {
    let lines = Lines::new(plan, row, pointer);
    fit(&lines, &lines.optional(mounts), budget)
}

fn fit(lines: &Lines<'_>, optional: &[(Part, Vec<String>)], budget: usize) -> Result<Packet, Error> {
    budget::fit(&lines.fixed(), optional, budget).map_err(|needed| {
        let largest = lines.largest_part();
        Error {
            row: lines.row.id,
            needed,
            budget,
            part: largest.name,
            size: largest.size,
            line: largest.line,
        }
    })
}

#[cfg(test)]
mod tests;
