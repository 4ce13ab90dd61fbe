//! What every exchange with a remote shares. It goes through the user's git, so that their ssh and credential
//! settings apply.

use std::time::Duration;

use super::program::said;
use super::{Error, Git, Oid, Remote, Repo, Result, Silence};
use crate::base::process::{Ended, Output, Scope};
use crate::base::text;
use crate::base::time::Span;

const DEADLINE: Span = Span::seconds(30);

/// Some of a remote's refs.
#[derive(Debug, Default)]
pub struct Listing {
    /// The full name of the branch that its HEAD names.
    pub head: Option<String>,
    pub refs: Vec<(String, Oid)>,
}

impl Silence {
    pub(super) fn of(output: &Output) -> Self {
        const ASKS: [&str; 6] = [
            "terminal prompts disabled",
            "could not read Username",
            "could not read Password",
            "Authentication failed",
            "Permission denied (",
            "Host key verification failed",
        ];
        let said = said(output);
        match output.ended {
            Ended::TimedOut => Self::Hung,
            _ if ASKS.iter().any(|words| said.contains(words)) => Self::WantsCredentials(said),
            _ if has_sent(output) => Self::Dropped(said),
            _ => Self::Unreachable(said),
        }
    }
}

/// Git counts the objects before it sends any, so a push that failed without the count sent nothing.
fn has_sent(output: &Output) -> bool {
    output
        .stderr
        .split(|&byte| byte == b'\n' || byte == b'\r')
        .any(|line| line.starts_with(b"Total "))
}

impl Repo {
    /// How long one exchange with a remote may take: `shadow.timeout`, in seconds or with a unit.
    pub fn network_timeout(&self) -> Span {
        let given = self.config("shadow.timeout").unwrap_or_default();
        given
            .parse()
            .or_else(|_| format!("{given}s").parse())
            .unwrap_or(DEADLINE)
    }

    /// The remote's `HEAD`, and its refs whose names end as one of the globs says.
    pub fn list_remote(&self, remote: &Remote, globs: &[&str]) -> Result<Listing> {
        let git = self.online(["ls-remote", "--symref", "--"], self.network_timeout().duration());
        let output = git.arg(self.read_source(remote)?).arg("HEAD").args(globs).output()?;
        let mut listing = Listing::default();
        for line in text::from_bytes(&answer(remote, output)?).lines() {
            let Some((value, name)) = line.split_once('\t') else {
                continue;
            };
            match value.strip_prefix("ref: ") {
                Some(branch) if name == "HEAD" => listing.head = Some(branch.to_owned()),
                _ => listing.refs.extend(value.parse().ok().map(|id| (name.to_owned(), id))),
            }
        }
        Ok(listing)
    }

    /// A file at the root of one of the remote's commits. A partial clone has git fetch what it lacks.
    pub fn published_file(&self, remote: &Remote, commit: Oid, name: &str, most: u64) -> Result<Option<Vec<u8>>> {
        let id = match self.blob_at(commit, name) {
            Ok(entry) => entry.map(|(id, _)| id),
            Err(_) => {
                let git = self.online(
                    ["ls-tree", "--full-tree", "--object-only"],
                    self.network_timeout().duration(),
                );
                let listed = answer(remote, git.arg(commit.to_string()).arg(name).output()?)?;
                text::from_bytes(&listed).trim().parse().ok()
            }
        };
        id.map_or(Ok(None), |id| self.blob(id, most))
    }

    /// What to fetch from, so that we read the repository that we push to.
    pub(super) fn read_source(&self, remote: &Remote) -> Result<String> {
        if self.pushes_elsewhere(remote) {
            self.push_url(remote)
        } else {
            Ok(remote.0.clone())
        }
    }

    fn pushes_elsewhere(&self, remote: &Remote) -> bool {
        let config = self.gix.config_snapshot();
        let mut rewrites = config.plumbing().sections_by_name("url").into_iter().flatten();
        self.config(&format!("remote.{}.pushurl", remote.0)).is_some()
            || rewrites.any(|section| section.value("pushInsteadOf").is_some())
    }

    pub(super) fn push_url(&self, remote: &Remote) -> Result<String> {
        self.git(["remote", "get-url", "--push", "--", &remote.0]).run()
    }

    pub(super) fn online<'a>(&self, args: impl IntoIterator<Item = &'a str>, timeout: Duration) -> Git {
        // A relative URL means the same from every worktree.
        let git = self
            .guarded_git(self.main_root())
            .args(args)
            .env("GIT_DIR", self.git_dir());
        let git = git.env("GIT_WORK_TREE", self.root()).timeout(timeout);
        if self.context().can_prompt() {
            return git;
        }
        let git = git
            .scope(Scope::Lenient)
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GCM_INTERACTIVE", "never");
        // ssh opens the terminal itself unless it is told to ask a program.
        match self.context().var_os("SSH_ASKPASS") {
            Some(_) => git,
            None => git.env("SSH_ASKPASS", "false").env("SSH_ASKPASS_REQUIRE", "force"),
        }
    }
}

/// The stdout of an exchange that succeeded.
pub(super) fn answer(remote: &Remote, output: Output) -> Result<Vec<u8>> {
    if output.ended.is_success() {
        return Ok(output.stdout);
    }
    Err(Error::Silent {
        remote: remote.to_string(),
        why: Silence::of(&output),
    })
}
