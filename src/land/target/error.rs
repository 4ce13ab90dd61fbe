//! Why work cannot be brought to its target.

use snafu::Snafu;

use crate::base::error::{Advice, Advise, Code};
use crate::base::hint::{Command, hint, then_again};
use crate::base::id::{PlanPath, RowId, Seat};
use crate::base::text;
use crate::git::landing::{UnderWay, Upstream};
use crate::git::{Oid, Remote, Silence};
use crate::project;

#[derive(Debug, Snafu)]
pub enum Error {
    #[snafu(display("found no branch to merge {branch} into"))]
    NoTarget { branch: String },
    #[snafu(display("a {} of {} is under way in {}", busy.operation, busy.branch, busy.root.display()))]
    Busy { busy: UnderWay },
    #[snafu(display("this project merges through pull requests"))]
    PullRequests { row: RowId, seat: Seat },
    #[snafu(display("the work is accepted, but the branch was not pushed: {why}"))]
    NotPushed { why: String },
    #[snafu(display("{target} is no longer checked out here"))]
    LeftTarget { target: String },
    #[snafu(display("{plan} is not committed on {target}"))]
    NoPlan { plan: PlanPath, target: String },
    #[snafu(display("{plan} has changes that are not committed, on lines that the landing changes too"))]
    PlanInTheWay { plan: PlanPath },
    #[snafu(display("landing would overwrite uncommitted files: {}", text::list(files, 8)))]
    InTheWay { files: Vec<String> },
    #[snafu(display("the work has no history in common with {target}"))]
    Unrelated { target: String },
    #[snafu(display("{target} kept moving during the proof"))]
    TargetMoving { target: String },
    #[snafu(display("{branch} has no upstream to land on"))]
    NoUpstream { branch: String },
    #[snafu(display("there is no remote with a default branch to send a pull request to"))]
    NoDefaultBranch,
    #[snafu(display("{upstream} was rewritten: it no longer has the commit {}", lost.short()))]
    Rewritten { upstream: Upstream, lost: Oid },
    #[snafu(display("{remote} {why}"))]
    NoAnswer { remote: Remote, why: Silence },
    #[snafu(display("the push to {upstream} was refused: {said}"))]
    PushRefused { upstream: Upstream, said: String },
    #[snafu(display("{upstream} has commits that this clone has not built on"))]
    BranchTaken { upstream: Upstream },
    #[snafu(display("{branch} is pushed, but run.pr-command {how}"))]
    RequestFailed { branch: String, how: String },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        let word = text::shell_word;
        match self {
            Self::NoTarget { .. } => Code::NoUpstream.advise("check the target out in the clone's first worktree"),
            Self::Busy { .. } => Code::UnderWay.advise(then_again("wait until that is over; nothing was changed")),
            Self::PullRequests { row, seat } => Code::Usage.advise(hint![
                "on a branch of your own, run ",
                Command::new("accept").row(*row).by(seat).flag("board-only"),
                ", then push the branch and open a request"
            ]),
            Self::NotPushed { .. } => Code::PushPending.advise("run `git pull --rebase && git push`"),
            Self::TargetMoving { .. } => Code::Contended.advise("run the same command again"),
            Self::LeftTarget { target } => {
                Code::LeftBranch.advise(then_again(&format!("run `git switch {}`", word(target))))
            }
            Self::NoPlan { .. } => {
                Code::PlanUncommitted.advise(then_again("commit the plan, and push it if that is a remote branch"))
            }
            Self::PlanInTheWay { plan } => Code::PlanUncommitted.advise(project::commit_hint(plan)),
            Self::InTheWay { .. } => Code::InTheWay.advise(then_again("commit, stash or move them")),
            Self::Unrelated { target } => {
                Code::Conflict.advise(then_again(&format!("rebase the work on {}", word(target))))
            }
            Self::NoUpstream { branch } => Code::NoUpstream.advise(then_again(&format!(
                "run `git push --set-upstream origin {}`",
                word(branch)
            ))),
            Self::NoDefaultBranch => {
                Code::NoUpstream.advise(then_again("add a remote, and push the default branch to it"))
            }
            Self::Rewritten { .. } => Code::TargetRewritten.advise(hint![
                "if that was meant, the same command goes on from the new history; ",
                Command::new("status"),
                " shows the rows that it dropped as not landed"
            ]),
            Self::NoAnswer { .. } => Code::RemoteUnknown.advise("run the same command again once the remote answers"),
            Self::PushRefused { .. } => Code::PushRefused.advise(hint![
                "fix what is reported, then run the same command again; for a protected branch, use ",
                Command::new("run").flag("pr")
            ]),
            Self::BranchTaken { upstream } => Code::PersonCommits.advise(then_again(&format!(
                "merge {upstream} into the branch {}, or delete it at the remote",
                word(&upstream.branch)
            ))),
            Self::RequestFailed { .. } => {
                Code::RequestFailed.advise(then_again("fix `run.pr-command` in shadow.yaml, or its login"))
            }
        }
    }
}
