//! The history of a plan's journals.

use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::id::{Nonce, Priority, RowId, Seat};
use crate::base::time::Stamp;
use crate::board::claim::{Body, Event, Proven, Record, Slot, State};
use crate::board::{Board, JournalId};
use crate::project::Project;
use crate::status::Snapshot;

#[derive(Clone, Debug, Default)]
pub struct Log {
    /// `None` for every row, and the plan's priority.
    pub row: Option<RowId>,
    pub limit: Option<usize>,
}

/// What the board has recorded.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct History {
    /// Newest first.
    pub events: Vec<Logged>,
    /// How many there are, with those past the limit.
    pub total: usize,
}

/// One record.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Logged {
    /// Null when the record is unreadable; `note` says why.
    pub event: Option<Event>,
    /// When it was made.
    pub time: Option<Stamp>,
    /// The row that it concerns.
    pub row: Option<RowId>,
    /// Whose claim it was.
    pub seat: Option<Seat>,
    /// Who acted, when that was another seat.
    pub by: Option<Seat>,
    /// When the lease was to end.
    pub expires: Option<Stamp>,
    /// What a return or a renewal left for the next reader.
    pub note: Option<String>,
    /// What a return asked a person.
    pub question: Option<String>,
    /// The answer, when this record gave one.
    pub answer: Option<String>,
    /// What the proof passed on.
    pub proven: Option<Proven>,
    /// The priority that it set.
    pub priority: Option<Priority>,
    /// False until the remote has confirmed it.
    pub confirmed: bool,
}

impl Logged {
    fn of(record: &Record) -> Self {
        let mut logged = Self {
            event: Some(record.event),
            time: Some(record.mark.time),
            ..Self::default()
        };
        if let Body::Priority(priority) = record.body {
            logged.priority = Some(priority);
        }
        let Some(claim) = record.claim() else {
            return logged;
        };
        logged.seat = Some(claim.seat.clone());
        if let Some(answer) = record.answer() {
            logged.by = answer.by.clone();
            logged.answer = Some(answer.text.clone());
            return logged;
        }
        logged.by = record.actor().filter(|&actor| *actor != claim.seat).cloned();
        logged.expires = claim.expires();
        logged.proven = claim.proven().cloned();
        logged.question = claim.open_question().map(str::to_owned);
        logged.note = match record.event {
            Event::Return => claim.note.clone(),
            Event::Renew => claim.checkpoint().map(str::to_owned),
            _ => None,
        };
        logged
    }
}

pub fn log(context: &Context, Log { row, limit }: Log) -> Result<History> {
    let project = &Project::open(context)?;
    let board = Board::of(&project.repo);
    let key = project.plan.key();
    let journals = match row {
        Some(row) => vec![board.journal(JournalId::of_row(key, row))?],
        None => board.journals(Some(key))?,
    };
    let mut events: Vec<(Option<(Stamp, Nonce)>, Logged)> = Vec::new();
    for journal in journals.iter().filter(|journal| journal.journal_id.slot != Slot::Lanes) {
        // Ancestry orders one journal, whatever its stamps say. They only interleave it with the others.
        let mut latest = None;
        for (state, confirmed) in journal.history(&board) {
            let logged = match &state {
                State::At(record) => {
                    let at = (record.mark.time, record.mark.nonce);
                    latest = Some(latest.map_or(at, |latest| at.min(latest)));
                    Logged::of(record)
                }
                State::Unknown(why) => Logged {
                    note: Some(why.to_string()),
                    ..Logged::default()
                },
                State::Empty => continue,
            };
            events.push((
                latest,
                Logged {
                    row: journal.journal_id.row(),
                    confirmed,
                    ..logged
                },
            ));
        }
    }
    if events.is_empty() {
        let text = project.read()?;
        if let Some(row) = row {
            Snapshot::new(project, &text).row(row)?;
        }
    }
    events.sort_by_key(|(at, _)| at.map(std::cmp::Reverse));
    let total = events.len();
    Ok(History {
        events: events
            .into_iter()
            .take(limit.unwrap_or(total))
            .map(|(_, logged)| logged)
            .collect(),
        total,
    })
}
