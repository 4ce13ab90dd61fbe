//! What the small writes to the board share.

use crate::base::error::Result;
use crate::board::claim::Refusal;
use crate::board::{self, Board, Mode, Writer};
use crate::project::Project;
use crate::project::computer;
use crate::status::Snapshot;

/// Opens the way to a project's board, and leaves its pointer if `write` succeeds. Also says whether the write is
/// confirmed.
pub fn with_writer<T>(
    project: &Project,
    mode: Mode,
    write: impl FnOnce(&Board<'_>, &Writer<'_>) -> Result<T>,
) -> Result<(T, bool)> {
    let board = Board::of(&project.repo);
    let writer = Writer::new(&board, &project.settings()?, mode)?;
    let written = write(&board, &writer)?;
    if project.file().exists() {
        computer::remember(&project.repo, &project.plan);
    }
    Ok((written, writer.confirms()))
}

/// An id that nobody holds and the plan lacks is more likely a slip, or the wrong plan.
pub fn explain_refusal(project: &Project, error: board::Error) -> crate::base::error::Failure {
    let Some(Refusal::NotHeld { row, .. }) = error.refusal() else {
        return error.into();
    };
    let in_plan = project
        .read()
        .and_then(|text| Snapshot::new(project, &text).row(*row).map(drop));
    in_plan.err().unwrap_or_else(|| error.into())
}
