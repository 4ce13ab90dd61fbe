//! What this clone remembers about its seats. None of it is published.
//!
//! | File | Remembers |
//! |---|---|
//! | `.git/shadow/seats.json` | The worktree and the conversation that each claim was made from |
//! | `.git/shadow/marks/` | What the hooks have done, so that nothing happens twice |
//! | `.git/worktrees/NAME/shadow-seat.json` | The seat and row that `throw --worktree` bound to that worktree |

mod acting;
mod binding;
mod conversation;
mod marks;
mod origins;

pub use acting::{Acting, seat};
pub use binding::{Binding, RowFolder};
pub use conversation::{Agent, Conversation};
pub use marks::Mark;
pub use origins::Origin;

use std::path::PathBuf;

use snafu::Snafu;

use crate::base::error::{Advice, Advise, Code};
use crate::base::hint::{Command, hint};
use crate::base::id::{RowId, Seat};
use crate::base::{fs, text};

#[derive(Debug, Snafu)]
pub enum Error {
    #[snafu(display("this command needs a seat, from `--by SEAT` or SHADOW_SEAT{}", claimed_here(held)))]
    NoSeat { held: Vec<(Seat, RowId)> },
    #[snafu(display("this command needs a row's id"))]
    NoRow { seat: Seat },
    #[snafu(display("cannot make sense of {}", path.display()))]
    Damaged { path: PathBuf, source: serde_json::Error },
    #[snafu(transparent)]
    File { source: fs::Error },
}

fn claimed_here(held: &[(Seat, RowId)]) -> String {
    if held.is_empty() {
        return String::new();
    }
    let claims: Vec<_> = held.iter().map(|(seat, row)| format!("{seat} claimed {row}")).collect();
    format!("; from this worktree, {}", text::list(&claims, 5))
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::NoSeat { held } => Code::Usage.advise(match held.as_slice() {
                [(seat, row)] => hint![
                    "if that claim is yours, resume it with ",
                    Command::new("amp").row(*row).by(seat),
                    "; else pick a seat name that no other agent uses"
                ],
                _ => hint!["add `--by NAME`, with a name that no other agent uses"],
            }),
            Self::NoRow { seat } => Code::Usage.advise(hint![Command::new("status").by(seat), " lists the ids"]),
            Self::Damaged { .. } => {
                Code::UnreadableFile.advise("delete that file; the claims are on the board, not in it")
            }
            Self::File { source } => source.advice(),
        }
    }
}

/// One of our JSON files, or `None` if there is no such file.
pub(super) fn read_json<T: serde::de::DeserializeOwned>(path: PathBuf) -> Result<Option<T>, Error> {
    let Some(bytes) = fs::read(&path, 16 << 20)? else {
        return Ok(None);
    };
    serde_json::from_slice(&bytes).map_err(|source| Error::Damaged { path, source })
}
