//! Why a workflow refuses, beyond what the engine, the board or git has to say.

use std::path::PathBuf;

use snafu::Snafu;

use crate::base::error::{Advice, Advise, Code};
use crate::base::hint::{Command, hint, then_again};
use crate::base::id::{PlanPath, RowId};
use crate::base::text;

#[derive(Debug, Snafu)]
pub enum Error {
    #[snafu(display("cannot read the {what} from stdin"))]
    Stdin { what: &'static str, source: std::io::Error },
    #[snafu(display("cannot read the schema in {}: {why}", path.display()))]
    SchemaFile { path: PathBuf, why: String },
    #[snafu(display("work needs a seat that holds a claim"))]
    NoSeat,
    #[snafu(display("{} was refused a tool: {}", engine, text::list(tools, 8)))]
    Denied {
        engine: crate::engine::Engine,
        tools: Vec<String>,
    },
    #[snafu(display("{plan} has no row {row}"))]
    NoRow { plan: PlanPath, row: RowId },
    #[snafu(display("this branch has no commit yet"))]
    Unborn,
    #[snafu(display("{given:?} names no commit that shares history with HEAD"))]
    NoBase { given: String },
    #[snafu(display("found no changes to review for {row}"))]
    NoChanges { row: RowId },
    #[snafu(display("only a person can judge {row}: its proof is not a `cmd`"))]
    NoCommand { row: RowId },
    #[snafu(display("the setup command {how}{}", if output.is_empty() { String::new() } else { format!(":\n{output}") }))]
    Setup { how: String, output: String },
    #[snafu(display("the work changes files outside the row's paths: {}", text::list(files, 8)))]
    OutsidePaths { files: Vec<String> },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::Stdin { .. } => Code::BadRequest.advise("pipe it in as UTF-8 text"),
            Self::SchemaFile { .. } => Code::BadRequest.advise("give --schema a file that holds one JSON Schema"),
            Self::NoSeat => Code::Usage.advise("add `--by SEAT`"),
            Self::Denied { .. } => {
                Code::ToolDenied.advise("the answer may be incomplete; ask only for what the purpose allows")
            }
            Self::NoRow { .. } => Code::NoRow.advise(hint![Command::new("list"), " shows the ids"]),
            Self::Unborn => Code::PlanUncommitted.advise(then_again("commit the plan")),
            Self::NoBase { .. } => Code::Usage.advise("give --base a branch or a commit"),
            Self::NoChanges { row } => Code::NoChanges.advise(hint![
                "say where the work began with ",
                Command::new("review").row(*row).flag("base").blank("COMMIT")
            ]),
            Self::NoCommand { .. } => Code::NoCommand.advise("pick a row with a `cmd` proof"),
            Self::Setup { .. } => {
                Code::SetupFailed.advise(then_again("fix `accept.setup` in shadow.yaml and commit it"))
            }
            Self::OutsidePaths { .. } => {
                Code::OutsidePaths.advise("name them in the row's `paths`, or undo the change")
            }
        }
    }
}
