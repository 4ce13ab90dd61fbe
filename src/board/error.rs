//! Why a board could not be read or written.

use snafu::Snafu;

use crate::base::error::{Advice, Advise, Code};
use crate::base::hint::{Command, hint};
use crate::base::{fs, text};
use crate::board::claim::{Refusal, Slot, Unreadable};
use crate::config::RemotePrefix;
use crate::git::{self, Remote, Silence};

#[derive(Debug, Snafu)]
pub enum Error {
    #[snafu(transparent)]
    Refused {
        #[snafu(source(from(Refusal, Box::new)))]
        source: Box<Refusal>,
    },
    #[snafu(display("{}the remote {remote} {why}", slot.map(|slot| format!("the write to {slot} is not confirmed and may still land: ")).unwrap_or_default()))]
    NoAnswer {
        remote: Remote,
        why: Silence,
        slot: Option<Slot>,
    },
    #[snafu(display("{refusal}, as last seen; to make sure, the remote {remote} was asked, but it {why}"))]
    Unverified {
        refusal: Box<Refusal>,
        remote: Remote,
        why: Silence,
    },
    #[snafu(display("the remote {remote} refused a push to {prefix}/\n{said}"))]
    Rejected {
        remote: Remote,
        prefix: RemotePrefix,
        said: String,
    },
    #[snafu(display(
        "the journal of {slot} vanished or moved backwards at the remote {remote}, as `git push --mirror` makes it"
    ))]
    Vanished { remote: Remote, slot: Slot },
    #[snafu(display("{slot} kept moving under other writers"))]
    Contended { slot: Slot },
    #[snafu(display("the record for {slot} was not stored, since other clones would find that {why}"))]
    Unfit { slot: Slot, why: Unreadable },
    #[snafu(display("git config sets shadow.remote to {name:?}, and there is no such remote"))]
    MissingRemote { name: String },
    #[snafu(display("it is not clear which remote holds the board: {}", text::list(remotes, 8)))]
    UnclearRemote { remotes: Vec<Remote> },
    #[snafu(display("the remote {remote} does not support atomic pushes, which a claim on a row with `paths` needs"))]
    NoAtomic { remote: Remote },
    #[snafu(transparent)]
    Git { source: git::Error },
}

/// The board's files are all in the git folder.
impl From<fs::Error> for Error {
    fn from(error: fs::Error) -> Self {
        git::Error::from(error).into()
    }
}

impl Error {
    pub(super) fn silent(remote: &Remote, why: Silence) -> Self {
        Self::NoAnswer {
            remote: remote.clone(),
            why,
            slot: None,
        }
    }

    /// A failed exchange with `remote`, as the board words it.
    pub(super) fn of_exchange(remote: &Remote, error: git::Error) -> Self {
        match error {
            git::Error::Silent { why, .. } => Self::silent(remote, why),
            error => error.into(),
        }
    }

    /// The same error, for a write to `slot` that is kept as an attempt.
    pub(super) fn of_write(self, slot: Slot) -> Self {
        match self {
            Self::NoAnswer { remote, why, .. } => Self::NoAnswer {
                remote,
                why,
                slot: Some(slot),
            },
            error => error,
        }
    }

    /// The board's own no, as opposed to a fault.
    pub fn refusal(&self) -> Option<&Refusal> {
        if let Self::Refused { source } = self {
            Some(source)
        } else {
            None
        }
    }
}

/// Whether a server's refusal speaks of a commit's author, committer or signature.
fn is_about_identity(said: &str) -> bool {
    const WORDS: [&str; 9] = [
        "author",
        "committer",
        "email",
        "e-mail",
        "signed",
        "unsigned",
        "signature",
        "signatures",
        "gpg",
    ];
    let said = said.to_lowercase();
    let mut words = said.split(|c: char| !c.is_alphanumeric() && c != '-');
    said.contains("shadow@localhost") || words.any(|word| WORDS.contains(&word))
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        let choose = |name: &str| {
            let hint =
                format!("run `git config shadow.remote {name}`, or `git config shadow.remote none` for a local board");
            Code::NoRemote.advise(hint)
        };
        match self {
            Self::Refused { source } => source.advice(),
            Self::NoAnswer {
                why: Silence::WantsCredentials(_),
                remote,
                ..
            } => Code::RemoteUnknown.advise(format!(
                "set up a credential helper or an ssh agent so that `git ls-remote {}` needs no typing, then run the \
                     same command again",
                text::shell_word(remote.as_str())
            )),
            Self::NoAnswer { slot: Some(_), .. } => Code::RemoteUnknown
                .advise("run the same command again, which is safe, or add `--offline` to go on unconfirmed"),
            Self::NoAnswer { .. } | Self::Unverified { .. } => {
                Code::RemoteUnknown.advise("run the same command again when the remote answers")
            }
            Self::NoAtomic { .. } => Code::RemoteRefused.advise(
                "keep the board on a server that has them, with `git config shadow.remote NAME` in every clone, or \
                 have a person take `paths` out of the plan's rows",
            ),
            Self::Rejected { said, .. } if is_about_identity(said) => Code::RemoteRefused.advise(
                "it has a rule on who may commit: run `git config shadow.identity user` to write the board with your \
                 own name and address, and `git config shadow.sign true` if commits must be signed",
            ),
            Self::Rejected { .. } => Code::RemoteRefused.advise(
                "if it takes only branches, commit `remote-prefix: refs/heads/shadow-board` in shadow.yaml on the default \
                 branch; if you cannot write to it, choose another with `git config shadow.remote NAME`, or keep the \
                 board local with `git config shadow.remote none`",
            ),
            Self::Vanished { .. } => Code::Vanished.advise(hint!["put it back with ", Command::new("sync").flag("restore")]),
            Self::Contended { .. } => Code::Contended.advise("run the same command again"),
            Self::Unfit { .. } => {
                Code::TooLarge.advise("give the row fewer or shorter `paths`, or wait for other claims to end")
            }
            Self::MissingRemote { .. } => choose("NAME"),
            Self::UnclearRemote { remotes } => {
                choose(&text::shell_word(remotes.first().map_or("NAME", Remote::as_str)))
            }
            Self::Git { source } => source.advice(),
        }
    }
}
