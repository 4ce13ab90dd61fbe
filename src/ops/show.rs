//! Everything about one row.

use crate::base::context::Context;
use crate::base::error::{Failure, Result};
use crate::base::id::{RowId, Seat};
use crate::base::text;
use crate::board::Journal;
use crate::project::Project;
use crate::status::{Depth, RowDetail, Snapshot};

#[derive(Clone, Debug)]
pub struct Show {
    pub row: RowId,
    /// Whom the next step is for. `None` is a person.
    pub seat: Option<Seat>,
}

pub fn show(context: &Context, request: Show) -> Result<RowDetail> {
    let project = Project::open(context)?;
    let text = project.read()?;
    let snapshot = Snapshot::new(&project, &text);
    let row = snapshot.row(request.row).map_err(|failure| {
        match snapshot.board.journal(snapshot.journal_id(request.row)) {
            Ok(journal) => with_holder(failure, &journal),
            Err(_) => failure,
        }
    })?;
    let mut details = snapshot.details(&[row], request.seat.as_ref(), Depth::Past)?;
    Ok(details.remove(0))
}

/// A row that this plan lacks may have been added, and claimed, on another branch.
fn with_holder(mut failure: Failure, journal: &Journal) -> Failure {
    if let Some(claim) = journal.state.held() {
        let branch = text::bounded(claim.work.branch.as_deref().unwrap_or("another branch"), 200);
        failure.message = format!("{}; {} holds it on {branch}", failure.message, claim.seat);
    }
    failure
}
