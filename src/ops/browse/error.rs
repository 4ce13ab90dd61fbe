//! Why the page has nowhere to go.

use std::io;
use std::path::PathBuf;

use snafu::Snafu;

use crate::base::error::{Advice, Advise, Code};

#[derive(Debug, Snafu)]
#[snafu(visibility(pub(super)))]
pub enum Error {
    #[snafu(display("{} is there already, and is not a web page that browse wrote", path.display()))]
    NotOurPage { path: PathBuf },
    #[snafu(display("neither HOME nor XDG_STATE_HOME says where the page can go"))]
    Nowhere,
    #[snafu(display("cannot serve the page on this computer's loopback address"))]
    Listen { source: io::Error },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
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
