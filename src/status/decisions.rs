//! What a person can do about each thing that needs one. None of this is advice for a seat.

use super::{Attention, Concern, Snapshot};
use crate::base::hint::{Command, Hint, hint};
use crate::base::id::RowId;
use crate::base::text;
use crate::plan::Row;
use crate::run_log::{Cause, Trouble};

impl Snapshot<'_> {
    pub(super) fn next_for_attention(&self, item: &Attention) -> Option<Hint> {
        let row = || self.plan.row(item.row?);
        match item.kind {
            Concern::Lint => Some(hint![Command::new("lint"), " says how to mend each line"]),
            Concern::Contradiction => Some(self.next_for_contradiction(item.line?)),
            Concern::Killed | Concern::Expired | Concern::Leftover => {
                self.next_for_claim(&self.claim_on(item.row?)?, None)
            }
            Concern::Approval | Concern::Refused | Concern::Failed => {
                Some(next_for_trouble(item.row?, self.troubles().of(&self.plan, row()?)?))
            }
            Concern::Regressed
            | Concern::Question
            | Concern::Gate
            | Concern::NotLanded
            | Concern::Unknown
            | Concern::Doubted
            | Concern::HandedBack
            | Concern::Blocked => self.next_for_row(row()?, None),
        }
    }

    /// For a completed row whose receipt has doubts that nobody has allowed.
    pub(super) fn next_for_doubted(&self, row: &Row<'_>) -> Hint {
        let mut doubts = row.allow();
        doubts.extend(self.unexpected_doubts(row));
        let doubts = text::list(&doubts, usize::MAX).replace(' ', "");
        let allow = Command::new("edit").row(row.id).flag("allow").word(doubts);
        hint![
            see(row.id),
            "; keep it with ",
            allow.flag("commit"),
            ", ",
            redo_or_reject(row.id)
        ]
    }
}

/// For a row that a run did not land.
pub(super) fn next_for_trouble(row: RowId, trouble: &Trouble) -> Hint {
    if trouble.cause != Cause::Failed {
        let approve = Command::new("approve").row(row);
        return hint![see(row), "; take it with ", approve, ", ", redo_or_reject(row)];
    }
    let tries = hint![Command::new("report").row(row), " shows each try"];
    let again = trouble.flags.added_to(Command::new("run").row(row));
    let when = if trouble.is_passed_over() {
        "; try again with "
    } else {
        "; the next run tries again, or try now with "
    };
    match trouble.kept {
        Some(_) => hint![tries, when, again, ", ", redo_or_reject(row)],
        None => hint![tries, when, again, ", or say more with ", redo(row)],
    }
}

/// For landed work that nothing speaks against.
pub fn next_for_landed(row: RowId) -> Hint {
    hint!["if it is not what you wanted, ", redo_or_reject(row)]
}

fn see(row: RowId) -> Hint {
    hint![Command::new("diff").row(row), " shows the work"]
}

fn redo(row: RowId) -> Command {
    Command::new("redo").row(row).flag("note").blank("NOTE")
}

fn redo_or_reject(row: RowId) -> Hint {
    hint![
        "send it back with ",
        redo(row),
        ", or drop it with ",
        Command::new("reject").row(row).flag("why").blank("REASON")
    ]
}
