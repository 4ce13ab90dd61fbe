//! What can go wrong in a repository.

use std::path::PathBuf;

use snafu::Snafu;

use super::Silence;
use crate::base::error::{Advice, Advise, Code, with_causes};
use crate::base::hint::then_again;
use crate::base::{fs, process, text};

type Cause = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, Snafu)]
#[snafu(visibility(pub(super)))]
pub enum Error {
    #[snafu(display("{} is not in a git repository", path.display()))]
    NoRepository { path: PathBuf },
    #[snafu(display("cannot open the repository at {}", path.display()))]
    Open { path: PathBuf, source: Cause },
    #[snafu(display("the repository at {} has no working tree here", path.display()))]
    Bare { path: PathBuf },
    #[snafu(display("the repository uses extensions.{name}, which this release does not know"))]
    Extension { name: String },
    #[snafu(display("cannot read {what}"))]
    Read { what: String, source: Cause },
    #[snafu(display("cannot write {what}"))]
    Write { what: String, source: Cause },
    #[snafu(display("`git {command}` failed: {said}"))]
    Failed { command: String, said: String },
    #[snafu(display("git could not sign a commit with {signer}: {said}"))]
    Signing { signer: String, said: String },
    #[snafu(display("the remote {remote} has no branch {branch} any more"))]
    BranchGone {
        remote: String,
        branch: String,
        /// The remote's default branch now, if it has one.
        default: Option<String>,
    },
    #[snafu(display("the branch {branch} has nothing left to land, but stays: {why}"))]
    BranchStays { branch: String, why: String },
    #[snafu(display("the remote {remote} {why}"))]
    Silent { remote: String, why: Silence },
    #[snafu(display("another program holds the lock {}", path.display()))]
    Locked { path: PathBuf },
    #[snafu(display("the commit-msg hook refused the message {subject:?}\n{said}"))]
    MessageRefused { subject: String, said: String },
    #[snafu(display("the name of the current branch, {name}, is not UTF-8"))]
    BranchName { name: String },
    #[snafu(display("HEAD is detached in {}, so there is no branch to {to}", root.display()))]
    Detached { root: PathBuf, to: &'static str },
    #[snafu(display("git has no name and email to make a commit with"))]
    NoIdentity,
    #[snafu(display("a {operation} is under way in this worktree"))]
    UnderWay { operation: &'static str },
    #[snafu(transparent)]
    Spawn { source: process::Error },
    #[snafu(transparent)]
    File { source: fs::Error },
}

impl Error {
    /// A sandbox refuses writes in these words on Linux and on macOS. Wrong permissions read otherwise.
    fn is_read_only(&self) -> bool {
        let said = with_causes(self);
        said.contains("Read-only file system") || said.contains("Operation not permitted")
    }
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::Write { .. }
            | Self::Failed { .. }
            | Self::File {
                source: fs::Error::Write { .. },
            } if self.is_read_only() => Code::ReadOnlyGit.advise(
                "the git folder is read-only here, as codex's sandbox makes it; ask the user to allow it with \
                 `codex --add-dir \"$(git rev-parse --git-common-dir)\" --add-dir \"$(git rev-parse --git-dir)\"`",
            ),
            Self::Signing { .. } => Code::CommitFailed.advise(then_again("unlock or mend the signing key")),
            Self::BranchGone { remote, default, .. } => {
                let follow = format!("{remote}/{}", default.as_deref().unwrap_or("BRANCH"));
                Code::NoUpstream.advise(then_again(&format!(
                    "if it was renamed, run `git fetch --prune {} && git branch --set-upstream-to {}`",
                    text::shell_word(remote),
                    text::shell_word(&follow)
                )))
            }
            Self::Silent { .. } => Code::RemoteUnknown.advise("run the same command again when the remote answers"),
            Self::Locked { path } => Code::Contended.advise(format!(
                "run the same command again; if no git command is running here, first run `rm {}`",
                text::shell_word(&path.to_string_lossy())
            )),
            Self::MessageRefused { .. } => Code::MessageRefused.advise(
                "word our commits to suit the hook, by committing `commit.style: conventional` or a `commit.template` \
                 such as 'OPS-12 {subject}' in shadow.yaml; then run the same command again",
            ),
            Self::Detached { .. } => Code::Detached.advise(then_again("`git switch` to a branch there")),
            Self::BranchName { .. } => Code::BadRepository.advise("rename it with `git branch -m NAME`"),
            Self::NoRepository { .. } => {
                Code::NoRepository.advise("go to a repository, name one with `--repo PATH`, or run `git init`")
            }
            Self::Open { path, .. } => Code::BadRepository.advise(format!(
                "`git -C {} status` says what is wrong",
                text::shell_word(&path.to_string_lossy())
            )),
            Self::Bare { .. } => Code::NoRepository.advise("run it in a clone, or in a `git worktree`"),
            Self::Extension { .. } => Code::BadRepository.advise("upgrade this program, or use a fresh clone"),
            Self::Read { .. } => Code::UnreadableRepository.advise("check the repository with `git fsck`"),
            Self::Write { .. } => Code::WriteFailed.advise(fs::WRITE_HINT),
            Self::Failed { .. } | Self::BranchStays { .. } => {
                Code::GitFailed.advise(then_again("fix what git reports"))
            }
            Self::NoIdentity => Code::NoIdentity.advise(
                "run `git config user.name NAME` and `git config user.email ADDRESS`, then the same command again",
            ),
            Self::UnderWay { .. } => Code::UnderWay.advise(then_again("finish or abort it as `git status` says")),
            Self::Spawn { source } => source.advice(),
            Self::File { source } => source.advice(),
        }
    }
}

/// Names what was being read or written when gix or the system failed.
pub(super) trait Doing<T> {
    fn reading(self, what: impl ToString) -> Result<T, Error>;
    fn writing(self, what: impl ToString) -> Result<T, Error>;
}

impl<T, E: Into<Cause>> Doing<T> for Result<T, E> {
    fn reading(self, what: impl ToString) -> Result<T, Error> {
        self.map_err(|cause| Error::Read {
            what: what.to_string(),
            source: cause.into(),
        })
    }

    fn writing(self, what: impl ToString) -> Result<T, Error> {
        self.map_err(|cause| Error::Write {
            what: what.to_string(),
            source: cause.into(),
        })
    }
}
