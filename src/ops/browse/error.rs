//! Why the page has nowhere to go, or a request from it is not met.

use std::io;
use std::path::PathBuf;

use snafu::Snafu;

use crate::base::error::{Advice, Advise, Code};
use crate::base::hint::{Command, hint};
use crate::base::id::RowId;

#[derive(Debug, Snafu)]
#[snafu(visibility(pub(super)))]
pub enum Error {
    #[snafu(display("{} is there already, and is not a web page that browse wrote", path.display()))]
    NotOurPage { path: PathBuf },
    #[snafu(display("neither HOME nor XDG_STATE_HOME says where the page can go"))]
    Nowhere,
    #[snafu(display("cannot serve the page on this computer's loopback address"))]
    Listen { source: io::Error },
    #[snafu(display("this is not a request that the page makes"))]
    BadRequest,
    #[snafu(display("that project is not on the page any more"))]
    NoEntity,
    #[snafu(display("another decision about this is being carried out"))]
    Busy,
    #[snafu(display("this has changed since you looked at it, so nothing was done"))]
    Changed,
    #[snafu(display("{why}"))]
    NotLanded { row: RowId, why: String },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::BadRequest | Self::NoEntity => Code::Usage.advise("load the page again"),
            Self::NotLanded { row, .. } => {
                Code::NotLanded.advise(hint![Command::new("report").row(*row), " shows each try"])
            }
            Self::Busy | Self::Changed => Code::WrongState.advise("look at it again"),
            Self::NotOurPage { .. } => Code::Usage.advise("name another file, or use `--out -` for stdout"),
            Self::Nowhere => {
                Code::Usage.advise("name a file for it, as in `--out board.html`, or use `--out -` for stdout")
            }
            Self::Listen { .. } => {
                Code::CannotRun.advise("add `--out board.html`, which keeps a file current with no server")
            }
        }
    }
}
