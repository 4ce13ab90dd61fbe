//! Why the board says no. Agents do what hints say, so none of these offers to break a live claim.

use snafu::Snafu;

use super::{Lane, Proven, Slot, Unreadable};
use crate::base::error::{Advice, Advise, Code};
use crate::base::hint::{Command, hint};
use crate::base::id::{RowId, Seat};
use crate::base::text;
use crate::base::time::Stamp;

#[derive(Clone, Debug, Snafu)]
pub enum Refusal {
    #[snafu(display("{row} is held by {owner}{} {expires}", if *is_adoptable { ", whose lease ended at" } else { " until" }))]
    Held {
        row: RowId,
        owner: Seat,
        asker: Seat,
        expires: Stamp,
        is_adoptable: bool,
    },
    #[snafu(display("{row} is held by {owner}, not by {asker}"))]
    NotYours { row: RowId, owner: Seat, asker: Seat },
    #[snafu(display("nobody holds {row}"))]
    NotHeld { row: RowId, asker: Seat },
    #[snafu(display("{by} ended {asker}'s claim on {row}: {note}"))]
    TakenBack {
        row: RowId,
        by: Seat,
        note: String,
        asker: Seat,
    },
    #[snafu(display("{row} was claimed anew by {asker} meanwhile"))]
    Retaken { row: RowId, asker: Seat },
    #[snafu(display("{row} is already completed: {by} proved it on {proven}"))]
    Completed {
        row: RowId,
        by: Seat,
        proven: Box<Proven>,
        asker: Seat,
    },
    #[snafu(display("{row} is proven, not landed: {by} proved it on {proven}, and this plan does not show that yet"))]
    NotLanded {
        row: RowId,
        by: Seat,
        proven: Box<Proven>,
        asker: Seat,
    },
    #[snafu(display("the paths of {row} overlap those of {}, held by {} ({})", lane.row, lane.seat, text::list(&lane.paths, 3)))]
    Overlap { row: RowId, lane: Lane, asker: Seat },
    #[snafu(display("{row} waits for a person to answer: {question}"))]
    NeedsPerson { row: RowId, question: String, asker: Seat },
    #[snafu(display("{row} waits on no question"))]
    NoQuestion { row: RowId },
    #[snafu(display("the state of {slot} is unknown: {why}"))]
    Unknown { slot: Slot, why: Unreadable },
}

impl Advise for Refusal {
    fn advice(&self) -> Advice {
        let another = |seat: &Seat| hint!["take another row with ", Command::throw_next(seat)];
        let on = |verb, row: &RowId, seat: &Seat| Command::new(verb).row(*row).by(seat);
        match self {
            Self::Held { row, owner, asker, .. } if owner == asker => Code::Held.advise(hint![
                "if that claim is yours, resume it with ",
                on("amp", row, asker),
                "; else run ",
                Command::throw_next(asker)
            ]),
            Self::Held {
                row,
                asker,
                is_adoptable: true,
                ..
            } => {
                let adopt = Command::new("throw").flag("adopt-expired").row(*row).by(asker);
                Code::Held.advise(hint![
                    "take it over with ",
                    adopt,
                    ", or run ",
                    Command::throw_next(asker)
                ])
            }
            Self::Held { asker, .. } => Code::Held.advise(another(asker)),
            Self::NotYours { asker, .. } => Code::NotOwner.advise(another(asker)),
            Self::NotHeld { row, asker } => Code::NotHeld.advise(hint!["claim it with ", on("throw", row, asker)]),
            Self::TakenBack { asker, .. } => Code::NotHeld.advise(another(asker)),
            Self::Retaken { row, asker } => {
                Code::NotOwner.advise(hint!["see the new claim with ", on("amp", row, asker)])
            }
            Self::Completed { asker, .. } => Code::Completed.advise(another(asker)),
            Self::NotLanded { row, asker, .. } => Code::NotLanded.advise(hint![
                "merge that work and run ",
                Command::new("land"),
                ", or ",
                another(asker),
                "; if that work was thrown away, claim the row again with ",
                on("throw", row, asker).flag("reopen")
            ]),
            Self::Overlap { asker, .. } => Code::PathsOverlap.advise(another(asker)),
            Self::NeedsPerson { asker, .. } => {
                Code::NeedsPerson.advise(hint!["leave it to a person, and ", another(asker)])
            }
            Self::NoQuestion { row } => {
                Code::WrongState.advise(hint!["see its state with ", Command::new("show").row(*row)])
            }
            Self::Unknown {
                why: Unreadable::Newer(_),
                ..
            } => Code::UnknownRecord.advise(hint![
                "upgrade this program; ",
                Command::new("status"),
                " lists the rows that it can work on"
            ]),
            Self::Unknown { .. } => Code::UnknownRecord.advise(hint![
                "run ",
                Command::new("sync"),
                "; if that does not mend it, ask a person to look at it"
            ]),
        }
    }
}
