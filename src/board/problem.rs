//! What a sync reports of our records that did not hold.

use serde::Serialize;

use super::{Error, JournalId};
use crate::board::claim::{Decided, Phase, Record, Refusal, Slot, State};
use crate::git::Remote;

/// Something of ours that did not hold.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SyncProblem {
    /// What happened.
    pub kind: Kind,
    /// A row's id, `priority` or `lanes`.
    pub journal: String,
    /// The same in a sentence.
    pub message: String,
}

/// Why a record or a journal did not hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, schemars(rename = "SyncProblemKind"))]
pub enum Kind {
    /// An unconfirmed write no longer applies, as when another seat published its claim first.
    Lost,
    /// The remote no longer has records that it had confirmed.
    Vanished,
    /// The remote has another history for the journal, and that one counts.
    Restarted,
}

impl SyncProblem {
    fn new(kind: Kind, slot: Slot, message: String) -> Self {
        Self {
            kind,
            journal: slot.to_string(),
            message,
        }
    }

    pub fn is_vanished(&self) -> bool {
        self.kind == Kind::Vanished
    }

    /// An unconfirmed record that does not apply to `state`.
    pub fn lost(record: &Record, state: &State) -> Self {
        Self::new(
            Kind::Lost,
            record.slot(),
            format!("the unconfirmed {} lost: the row {}", named(record), fate(state)),
        )
    }

    pub(super) fn crowded_out(record: &Record, refusal: &Refusal) -> Self {
        // `sync --restore` also gets here, with a record that was confirmed once.
        let unconfirmed = if record.mark.decided == Decided::Remote {
            ""
        } else {
            "unconfirmed "
        };
        Self::new(
            Kind::Lost,
            record.slot(),
            format!("the {unconfirmed}{} lost: {refusal}", named(record)),
        )
    }

    pub(super) fn restarted(journal_id: JournalId, state: &State) -> Self {
        let (slot, fate) = (journal_id.slot, fate(state));
        let message = format!(
            "the journal of {slot} was restarted at the remote, where it {fate}; ours is kept under refs/shadow/lost/"
        );
        Self::new(Kind::Restarted, slot, message)
    }

    pub(super) fn vanished(remote: &Remote, slot: Slot) -> Self {
        Self::new(
            Kind::Vanished,
            slot,
            Error::Vanished {
                remote: remote.clone(),
                slot,
            }
            .to_string(),
        )
    }
}

fn named(record: &Record) -> String {
    let by = record.actor().map(|seat| format!(" by {seat}")).unwrap_or_default();
    format!("{} of {}{by}", record.event, record.slot())
}

fn fate(state: &State) -> String {
    match (state, state.claim()) {
        (State::Unknown(why), _) => format!("is unknown, since {why}"),
        (_, Some(claim)) => match &claim.phase {
            Phase::Held { .. } => format!("is held by {}", claim.seat),
            Phase::Released { .. } => format!("was last held by {}", claim.seat),
            Phase::Completed(proven) => format!("was completed by {} on {proven}", claim.seat),
        },
        (_, None) => "has other records".to_owned(),
    }
}
