//! The third step: the board. A seat that lost its claim while the proof ran stops here.

use super::check::Checked;
use crate::base::error::Result;
use crate::base::fault;
use crate::base::id::RowId;
use crate::base::time::{Span, Stamp};
use crate::board::claim::{Action, Proven, Record};
use crate::board::{Mode, Writer};
use crate::status::Snapshot;

/// The time to give a completion. A receipt that is no older than a completion says that the completion has landed,
/// so this is later than every receipt that the row has.
pub fn receipt_time(snapshot: &Snapshot<'_>, row: RowId) -> Stamp {
    let now = snapshot.project.context().now();
    let newest = snapshot.newest_receipt(row);
    newest.map_or(now, |newest| now.max(newest.plus(Span::seconds(1))))
}

/// Completes the row on the board. If the seat has done that already, this gives the record that it made then.
pub fn record(snapshot: &Snapshot<'_>, row: &Checked, proven: Proven, mode: Mode) -> Result<Record> {
    if let Some(recorded) = &row.recorded {
        return Ok(recorded.clone());
    }
    let project = snapshot.project;
    let action = Action::from(row.action(proven));
    let writer = Writer::new(&snapshot.board, &project.settings()?, mode)?;
    let record = match writer.write(&project.plan, &action, receipt_time(snapshot, row.row)) {
        Ok(record) => record,
        Err(error) => {
            // The same command, run twice at once, may have got there first.
            let journal = snapshot.board.journal(snapshot.journal_id(row.row))?;
            let is_twin = |last: &&Record| action.is_met_by(last) && last.claim().map(|done| done.id) == row.claim;
            let twin = journal.state.record().filter(is_twin);
            twin.filter(|_| error.refusal().is_some()).cloned().ok_or(error)?
        }
    };
    fault::point("fenced");
    Ok(record)
}
