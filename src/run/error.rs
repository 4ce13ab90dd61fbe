//! Why a run refuses, or a row does not land, beyond what the engine, the queue or the board has to say.

use snafu::Snafu;

use crate::base::error::{Advice, Advise, Code};
use crate::base::hint::{Command, Hint, hint, then_again};
use crate::base::id::{PlanPath, RowId, Seat};
use crate::base::text;
use crate::project;

#[derive(Debug, Snafu)]
pub enum Error {
    #[snafu(display("another run is working on this plan as {name}"))]
    AlreadyRunning { name: Seat },
    #[snafu(display("{plan} has changes that are not committed, and a run reads only the committed plan"))]
    PlanUncommitted { plan: PlanPath },
    #[snafu(display("the plan has no milestone {name:?}"))]
    NoMilestone { name: String },
    #[snafu(display("--review needs claude, codex or cursor-agent among the engines"))]
    NoReviewer,
    #[snafu(display("shadow.notify is not a command: {why}"))]
    BadNotify { why: String },
    #[snafu(display("{row} was not taken: {why}"))]
    NotTaken { row: RowId, why: String, next: Hint },
    #[snafu(display("the review found {}: {}", text::count(found.len(), "grave fault"), found.join("; ")))]
    Findings { row: RowId, found: Vec<String> },
    #[snafu(display("the pre-commit hook refuses the work:\n{said}"))]
    HookRefused { said: String },
    #[snafu(display("the commit-msg hook refuses the message:\n{said}"))]
    MessageRefused { said: String },
    #[snafu(display("the work is proven, and waits for approval"))]
    Held { row: RowId },
    #[snafu(display("a test of the examiner's fails on the work:\n{shown}"))]
    Caught { row: RowId, shown: String },
    #[snafu(display("the work is proven, but could not be examined: {why}"))]
    NotExamined { row: RowId, why: String },
    #[snafu(display("the work on {row} has changed since it was reported"))]
    Changed { row: RowId },
    #[snafu(display("the engine asks: {question}"))]
    Asked { row: RowId, question: String },
    #[snafu(display(
        "the proof of {} fails on {target}, though it passed when it landed",
        text::list(rows, 8)
    ))]
    Broken { rows: Vec<RowId>, target: String },
    #[snafu(display("a job ended on a fault in this program: {said}"))]
    Panicked { said: String },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::AlreadyRunning { .. } => Code::AlreadyRunning.advise("wait for it, or give another name with --by"),
            Self::PlanUncommitted { plan } => Code::PlanUncommitted.advise(project::commit_hint(plan)),
            Self::NoMilestone { .. } => Code::NoMilestone.advise(hint![Command::new("list"), " shows the milestones"]),
            Self::NoReviewer => Code::EngineUnfit.advise("add one with --engine, or leave out --review"),
            Self::BadNotify { .. } => {
                Code::BadSettings.advise("set it with `git config shadow.notify 'PROGRAM ARGUMENTS'`")
            }
            Self::NotTaken { next, .. } => Code::NothingReady.advise(next.clone()),
            Self::HookRefused { .. } => Code::HookRefused.advise(then_again("mend the kept branch")),
            Self::MessageRefused { .. } => {
                Code::MessageRefused.advise(then_again("set `commit.style` or `commit.template` in shadow.yaml"))
            }
            Self::Held { row }
            | Self::Caught { row, .. }
            | Self::NotExamined { row, .. }
            | Self::Findings { row, .. } => Code::NeedsPerson.advise(decide(*row)),
            Self::Changed { row } => {
                Code::HeadMoved.advise(hint![Command::new("run").row(*row), " judges it as it is now"])
            }
            Self::Asked { row, .. } => Code::NeedsPerson.advise(hint![
                "a person answers with ",
                Command::new("unblock").row(*row).flag("note").blank("ANSWER")
            ]),
            Self::Broken { .. } => {
                Code::VerifyFailed.advise(hint![Command::new("verify").flag("blame"), " finds what broke it"])
            }
            Self::Panicked { .. } => Code::Panicked.advise("please report this; the same command resumes"),
        }
    }
}

/// For work that waits for a person.
fn decide(row: RowId) -> Hint {
    hint![
        "a person looks at it with ",
        Command::new("diff").row(row),
        ", and takes it with ",
        Command::new("approve").row(row)
    ]
}
