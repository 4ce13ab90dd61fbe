//! What can go wrong with a call, outside its operation.

use snafu::Snafu;

use crate::base::error::{Advice, Advise, Code};

#[derive(Debug, Snafu)]
pub enum Error {
    #[snafu(display("the arguments do not fit this tool: {why}"))]
    Arguments { why: String },
    #[snafu(display("{folder:?} is not in the repository that this server was started in, or in a worktree of it"))]
    OtherRepository { folder: String },
    #[snafu(display("cannot write the result as JSON"))]
    Report { source: serde_json::Error },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::Arguments { .. } => Code::Usage.advise("call it again with the arguments that its schema lists"),
            Self::OtherRepository { .. } => Code::Outside.advise("call it again without `folder`"),
            Self::Report { .. } => Code::WriteFailed.advise("the call itself ran; `status` shows where things stand"),
        }
    }
}
