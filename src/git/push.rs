//! Moves a remote's refs.

use std::time::Duration;

use super::program::said;
use super::{Oid, Remote, Repo, Result, Silence};
use crate::base::process::{Ended, Output};
use crate::base::text;

/// The user's pre-push hook may run a whole test suite, so a push that runs it gets this many deadlines.
const DEADLINES_WITH_HOOK: u32 = 20;

/// Moves the remote's `name` to `new` only if it holds `old`.
#[derive(Clone, Debug)]
pub struct Update {
    pub name: String,
    pub old: Option<Oid>,
    pub new: Oid,
}

/// What git reported of a push. Only the remote's refs say what a failed one did.
#[derive(Clone, Debug)]
pub enum Pushed {
    Accepted,
    /// The push is over and will not land later.
    Rejected(String),
    /// It may still land.
    Unanswered(Silence),
}

impl Update {
    /// Changes nothing, but makes an atomic push fail unless the remote's `name` holds `id`.
    pub fn expecting(name: String, id: Oid) -> Self {
        Self {
            name,
            old: Some(id),
            new: id,
        }
    }
}

impl Pushed {
    /// Whether it was refused because the server cannot move several refs as one.
    pub fn lacks_atomic(&self) -> bool {
        matches!(self, Self::Rejected(said) if said.contains("does not support --atomic"))
    }
}

impl Repo {
    /// One leased push, which runs no hook and sends no tag or submodule.
    pub fn push_refs(&self, remote: &Remote, updates: &[Update], is_atomic: bool, timeout: Duration) -> Result<Pushed> {
        let mut flags = vec!["--no-verify"];
        flags.extend(is_atomic.then_some("--atomic"));
        self.push_leased(
            remote,
            &flags,
            &updates.iter().map(Leased::from).collect::<Vec<_>>(),
            timeout,
        )
    }

    /// [`Repo::push_refs`] for code, which goes through the user's pre-push hook: Git LFS uploads there.
    /// The same push deletes the ref that `deleted` names, if it holds that id.
    pub fn push_code(
        &self,
        remote: &Remote,
        updates: &[Update],
        deleted: Option<(&str, Oid)>,
        is_atomic: bool,
    ) -> Result<Pushed> {
        let flags = Vec::from_iter(is_atomic.then_some("--atomic"));
        let timeout = self.network_timeout().duration() * DEADLINES_WITH_HOOK;
        let deletion = deleted.map(|(name, old)| Leased {
            name,
            old: Some(old),
            new: None,
        });
        let refs: Vec<_> = updates.iter().map(Leased::from).chain(deletion).collect();
        self.push_leased(remote, &flags, &refs, timeout)
    }

    /// Deletes the remote's ref if it holds `old`.
    pub fn delete_remote_ref(&self, remote: &Remote, name: &str, old: Oid) -> Result<Pushed> {
        let deletion = Leased {
            name,
            old: Some(old),
            new: None,
        };
        self.push_leased(remote, &["--no-verify"], &[deletion], self.network_timeout().duration())
    }

    fn push_leased(&self, remote: &Remote, flags: &[&str], refs: &[Leased<'_>], timeout: Duration) -> Result<Pushed> {
        let setting = |rest: &str| format!("remote.{}.{rest}", remote.0);
        let mut git = self.online(["-c", "push.negotiate=false", "-c", &setting("mirror=false")], timeout);
        // Git would move the user's remote-tracking branch even for a ref that was only expected, and so weaken
        // their own `--force-with-lease`. It heeds a negative refspec here only beside the same name unnegated.
        for Leased { name, .. } in refs.iter().filter(|leased| leased.old == leased.new) {
            git = git.args([
                "-c",
                &setting(&format!("fetch={name}")),
                "-c",
                &setting(&format!("fetch=^{name}")),
            ]);
        }
        let text = |id: Option<Oid>| id.map(|id| id.to_string()).unwrap_or_default();
        let output = git
            .args(["push", "--porcelain", "--progress", "--no-follow-tags", "--no-signed"])
            .args(["--recurse-submodules=no", "--no-force-if-includes"])
            .args(flags)
            .args(
                refs.iter()
                    .map(|leased| format!("--force-with-lease={}:{}", leased.name, text(leased.old))),
            )
            .args(["--", &self.push_target(remote)?])
            .args(
                refs.iter()
                    .map(|leased| format!("{}:{}", text(leased.new), leased.name)),
            )
            .output()?;
        let pushed = read_push(&output);
        self.context().trace(|| {
            let names: Vec<_> = refs.iter().map(|leased| leased.name).collect();
            format!("pushed {} to {remote}: {pushed:?}", text::list(&names, 4))
        });
        Ok(pushed)
    }

    /// Given a name, git pushes to each of its URLs, and two servers cannot both decide.
    fn push_target(&self, remote: &Remote) -> Result<String> {
        let urls = |key| self.config_all(&format!("remote.{}.{key}", remote.0)).len();
        if urls("pushurl") > 1 || (urls("pushurl") == 0 && urls("url") > 1) {
            self.push_url(remote)
        } else {
            Ok(remote.0.clone())
        }
    }

    /// Pushes the current branch as `git push` would, hooks and all: to its upstream, or to the same name at `remote`.
    pub fn push_branch(&self, branch: &str, remote: &Remote) -> Result<Result<(), String>> {
        if let Some(folder) = self.unpushed_submodule(branch)? {
            return Ok(Err(format!(
                "it points a submodule at a commit that no remote has; push that from {} first",
                folder.display()
            )));
        }
        let upstream = self
            .config(&format!("branch.{branch}.remote"))
            .filter(|name| name != ".");
        let pushed_to = self
            .config(&format!("branch.{branch}.pushRemote"))
            .or_else(|| self.config("remote.pushDefault"));
        let to = pushed_to
            .or_else(|| upstream.clone())
            .unwrap_or_else(|| remote.0.clone());
        // A branch cut from the trunk may track it, and must not be pushed onto it.
        let follows =
            self.config("push.default").is_some_and(|mode| mode == "upstream") && upstream.as_ref() == Some(&to);
        let name = self.config(&format!("branch.{branch}.merge")).filter(|_| follows);
        let refspec = format!(
            "refs/heads/{branch}:{}",
            name.unwrap_or_else(|| format!("refs/heads/{branch}"))
        );
        let git = self.online(["push"], self.network_timeout().duration() * DEADLINES_WITH_HOOK);
        let output = git
            .args(upstream.is_none().then_some("--set-upstream"))
            .args(["--", &to, &refspec])
            .output()?;
        Ok(if output.ended.is_success() {
            Ok(())
        } else {
            Err(said(&output))
        })
    }
}

/// An [`Update`], or a deletion.
struct Leased<'a> {
    name: &'a str,
    old: Option<Oid>,
    new: Option<Oid>,
}

impl<'a> From<&'a Update> for Leased<'a> {
    fn from(update: &'a Update) -> Self {
        Self {
            name: &update.name,
            old: update.old,
            new: Some(update.new),
        }
    }
}

/// Whether an HTTP server, or a proxy before it, turned the push away. Git reports that as a lost connection.
fn is_forbidden(output: &Output) -> bool {
    let stderr = text::from_bytes(&output.stderr);
    ["400", "403", "405", "422"]
        .iter()
        .any(|status| stderr.contains(&format!("RPC failed; HTTP {status}")))
}

pub(super) fn read_push(output: &Output) -> Pushed {
    let stdout = text::from_bytes(&output.stdout);
    let failures: Vec<_> = stdout.lines().filter(|line| line.starts_with("!\t")).collect();
    let is_over = match failures.as_slice() {
        _ if is_forbidden(output) => true,
        [] => matches!(
            Silence::of(output),
            Silence::Unreachable(_) | Silence::WantsCredentials(_)
        ),
        _ => !failures.iter().any(|line| line.contains("[remote failure]")),
    };
    match output.ended {
        Ended::Code(0) => Pushed::Accepted,
        Ended::Code(_) if is_over => {
            let reason = failures
                .first()
                .and_then(|line| line.rsplit('\t').next())
                .map(|why| format!("{why}\n"));
            Pushed::Rejected(reason.unwrap_or_default() + &said(output))
        }
        _ => Pushed::Unanswered(Silence::of(output)),
    }
}
