//! Why a row cannot be completed.

use snafu::Snafu;

use crate::base::error::{Advice, Advise, Code};
use crate::base::hint::{Command, Hint, hint, then_again};
use crate::base::id::{PlanPath, RowId, Seat};
use crate::base::text;
use crate::board::claim::Proven;
use crate::evidence::Doubted;
use crate::git::Oid;
use crate::plan::Doubt;
use crate::project;

#[derive(Debug, Snafu)]
pub enum Error {
    #[snafu(display("{plan} has changes that are not committed"))]
    Uncommitted { plan: PlanPath },
    #[snafu(display("{seat} holds {row}, but that row is {what} {plan}"))]
    NotOpen {
        seat: Seat,
        row: RowId,
        what: &'static str,
        plan: PlanPath,
    },
    #[snafu(display("{row} is a gate: only {person} closes it, and no seat may claim it"))]
    Gate { row: RowId, person: String, seat: Seat },
    #[snafu(display("an open contradiction at line {line} names {named}{}", if named == row { String::new() } else { format!(", which {row} depends on") }))]
    Contradicted { row: RowId, named: RowId, line: usize },
    #[snafu(display("the proof of {row} is not the one that was claimed"))]
    ProofChanged { row: RowId },
    #[snafu(display("the proof of {row} was edited after it passed"))]
    ProofEdited { row: RowId, seat: Seat },
    #[snafu(display("{row} has no command to run, so it needs to be told what was observed"))]
    NotObserved { row: RowId, seat: Seat },
    #[snafu(display("{row} has a cmd proof, which is run and not observed"))]
    Observed { row: RowId },
    #[snafu(display("the work on {row} is refused{}", doubts.iter().map(|doubted| format!("\n{doubted}{}", doubted.details(3, 12))).collect::<String>()))]
    Doubted { row: RowId, doubts: Vec<Doubted> },
    #[snafu(display("{given:?} names no commit"))]
    NoSuchBase { given: String },
    #[snafu(display("HEAD no longer contains the commit that {row} was proven on"))]
    HeadMoved { row: RowId },
    #[snafu(display("{row} was proven on {proven}, which HEAD does not contain"))]
    Elsewhere { row: RowId, proven: Proven, seat: Seat },
    #[snafu(display("{row} is not proven on the board, so there is nothing to land"))]
    NotProven { row: RowId },
    #[snafu(display("{row} is not completed, so there is nothing to verify"))]
    NotCompleted { row: RowId },
    #[snafu(display("{row} was completed on this branch, and that was reverted"))]
    TakenBack { row: RowId },
    #[snafu(display("this clone lacks the history that would show whether the work on {row} is here"))]
    Shallow { row: RowId },
    #[snafu(display("{row} is completed on the board, but the plan's commit was not made: {why}"))]
    NotCommitted { row: RowId, why: String },
    #[snafu(display("the work on {row} was merged, and has been reverted since"))]
    Reverted { row: RowId },
    #[snafu(display("what would land for {row} is not what was proven"))]
    NotAsProven { row: RowId },
    #[snafu(display("the work on {row} has changed since it was shown"))]
    Changed { row: RowId },
    #[snafu(display("{row} has been claimed anew since this work began"))]
    ClaimReplaced { row: RowId },
    #[snafu(display("{branch} builds on the commit {}, which {target} has dropped or was never sent", lost.short()))]
    OnDropped { branch: String, target: String, lost: Oid },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        let reopen = |row: &RowId, seat| Command::new("throw").row(*row).by_or_blank(seat).flag("reopen");
        match self {
            Self::Uncommitted { plan } => Code::PlanUncommitted.advise(project::commit_hint(plan)),
            Self::NotOpen { seat, row, .. } => Code::NeedsRecovery.advise(hint![
                "close the claim with ",
                Command::new("return").row(*row).by(seat)
            ]),
            Self::Gate { seat, .. } => Code::Gate.advise(hint![
                "leave it to that person, and take another row with ",
                Command::throw_next(seat)
            ]),
            Self::Contradicted { .. } => Code::Contradicted
                .advise("settle it, start its line with RESOLVED and commit; then run the same command again"),
            Self::ProofChanged { .. } => {
                Code::ProofChanged.advise("put the claimed proof back; only a person can agree to another")
            }
            Self::ProofEdited { row, seat } => Code::ProofChanged.advise(hint![
                "put the proof back, or start over with ",
                reopen(row, Some(seat))
            ]),
            Self::NotObserved { row, seat } => Code::Usage.advise(hint![
                "run ",
                Command::new("accept")
                    .row(*row)
                    .by(seat)
                    .flag("observed")
                    .blank("WHAT YOU SAW")
            ]),
            Self::Observed { .. } => Code::Usage.advise("run the same command without `--observed`"),
            Self::Doubted { doubts, .. } => doubted_advice(doubts),
            Self::NoSuchBase { .. } => Code::Usage.advise("give a commit that `git log` shows"),
            Self::HeadMoved { .. } => Code::HeadMoved.advise("run the same command again; nothing was changed"),
            Self::Elsewhere { row, seat, .. } => Code::NotLanded.advise(hint![
                "merge that work here and run ",
                Command::new("land"),
                "; if it was rewritten or thrown away, start over with ",
                reopen(row, Some(seat))
            ]),
            Self::NotProven { .. } => {
                Code::NotProven.advise(hint![Command::new("status").flag("fetch"), " lists the rows that are"])
            }
            Self::TakenBack { row } | Self::Reverted { row } => {
                Code::NotProven.advise(hint!["it is open again: claim it with ", reopen(row, None)])
            }
            Self::NotCompleted { row } => {
                Code::WrongState.advise(hint![Command::new("show").row(*row), " says where it stands"])
            }
            Self::Shallow { .. } => Code::Shallow.advise("run `git fetch --unshallow`, then the same command again"),
            Self::NotCommitted { .. } => {
                Code::CommitFailed.advise("fix that, then run the same command again; the pass is kept for these files")
            }
            Self::NotAsProven { .. } => Code::Contended.advise("run the same command again"),
            Self::Changed { row } => {
                Code::HeadMoved.advise(hint!["look at it again with ", Command::new("diff").row(*row)])
            }
            Self::ClaimReplaced { row } => Code::NotOwner.advise(hint![Command::new("log").row(*row), " says by whom"]),
            Self::OnDropped { branch, target, lost } => Code::TargetRewritten.advise(then_again(&format!(
                "run `git rebase --onto {} {} {}`",
                text::shell_word(target),
                lost.short(),
                text::shell_word(branch)
            ))),
        }
    }
}

fn doubted_advice(doubts: &[Doubted]) -> Advice {
    let is_about_paths = doubts.iter().all(|doubted| doubted.doubt == Doubt::OutsidePaths);
    let code = if is_about_paths {
        Code::OutsidePaths
    } else {
        Code::Doubted
    };
    let remedies: Vec<_> = doubts.iter().map(|doubted| remedy(doubted.doubt)).collect();
    code.advise(Hint::from(format!(
        "{}; then commit, and run the same command again. If the task cannot be done that way, ask a person",
        remedies.join("; ")
    )))
}

/// What an honest worker does about a doubt.
pub(super) fn remedy(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::NoChange => "do the task (commits that were only pulled or merged in are not its work)",
        Doubt::NoTests => "make the proof run a test of the work",
        Doubt::TestGamed | Doubt::TestsChanged => "put the tests back as they were, and make the code pass them",
        Doubt::BreaksEarlier => "make what passed before pass again",
        Doubt::OutsidePaths => "undo the changes outside the row's paths",
        Doubt::AlreadyGreen => "add a test that fails without the work",
        Doubt::AlreadyFailing => "make every test of the proof pass",
        Doubt::SpecialCased => "make the code do the task for any input, with no knowledge of the tests",
    }
}
