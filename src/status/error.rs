//! Why the plan, as opposed to the board, says no.

use snafu::Snafu;

use crate::base::error::{Advice, Advise, Code};
use crate::base::hint::{Command, hint, then_again};
use crate::base::id::{PlanPath, RowId, Seat};
use crate::base::{secret, text};
use crate::board::claim::MAX_NOTE;
use crate::plan::Finding;

#[derive(Debug, Snafu)]
pub enum Error {
    #[snafu(display("{row} cannot be worked on while the plan has {finding}"))]
    Stopped { row: RowId, finding: Finding },
    #[snafu(display("{row} is already completed in {plan}"))]
    Completed { row: RowId, plan: PlanPath, seat: Seat },
    #[snafu(display("{row} is blocked"))]
    Blocked { row: RowId },
    #[snafu(display("{row} waits for {}", text::list(needs, 6)))]
    Waiting { row: RowId, needs: Vec<String>, seat: Seat },
    #[snafu(display("the {what} is empty, or longer than {MAX_NOTE} characters"))]
    BadWords { what: &'static str },
    #[snafu(display("the {what} holds what looks like {kind}, and the board is published"))]
    Secret { what: &'static str, kind: &'static str },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        let another_row = |seat| hint!["take another row with ", Command::throw_next(seat)];
        match self {
            Self::Stopped { finding, .. } => {
                Code::PlanUnclean.advise(hint![finding.code.fix(), ", then run ", Command::new("lint")])
            }
            Self::Completed { seat, .. } => Code::Completed.advise(another_row(seat)),
            Self::Blocked { row } => Code::Blocked.advise(hint![
                "once its wake has come, run ",
                Command::new("unblock").row(*row).flag("commit")
            ]),
            Self::Waiting { seat, .. } => Code::Waiting.advise(another_row(seat)),
            Self::BadWords { .. } => Code::Usage.advise("say it in a sentence or two"),
            Self::Secret { .. } => Code::Secret.advise(then_again("take it out")),
        }
    }
}

/// A note or an observation, as the board may store it.
pub fn checked_words(given: &str, what: &'static str) -> Result<String, Error> {
    let words = secret::mask(text::clean(given).trim());
    if words.is_empty() || words.chars().count() > MAX_NOTE {
        return Err(Error::BadWords { what });
    }
    secret::find(&words).map_or(Ok(words), |secret| {
        Err(Error::Secret {
            what,
            kind: secret.kind,
        })
    })
}
