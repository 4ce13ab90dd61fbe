//! Runs the user's `git`.

use crate::base::context::Context;
use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::{Error, Repo, Result};
use crate::base::process::{Child, Ended, Group, Output, Scope};
use crate::base::{fs, text};

/// The variables that point git at a repository, or at a part of one. A hook inherits them.
pub const LOCATION_VARS: [&str; 13] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// No git is waited for longer than this, whatever hook or filter it runs.
const LONGEST: Duration = Duration::from_secs(3600);
/// How long a signer has once we are interrupted, while the work is being saved.
const LAST_SIGNATURE: Duration = Duration::from_secs(3);

/// One run of `git`: in English, with stdin closed. By default it may finish if we alone are killed.
/// One that takes a lock which the user's own git needs too must be [`Git::locking`].
#[derive(Debug)]
pub struct Git {
    child: Child,
    verb: Option<String>,
    /// The program that it asks for a signature.
    signer: Option<String>,
}

impl Repo {
    /// `git` at the top of this worktree, with the real index.
    pub fn git(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git {
        let git = self.guarded_git(self.root()).args(args);
        if self.context().var_os("GIT_DIR").is_none() {
            return git;
        }
        git.on_files(self.root(), self.git_dir())
    }
}

impl Git {
    /// `git` in any folder, whatever repository the environment names.
    pub fn in_folder(context: &Context, folder: &Path, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let child = Child::new(context, "git")
            .dir(folder)
            .without_env(LOCATION_VARS)
            .env("LANGUAGE", "C")
            .timeout(LONGEST)
            .scope(Scope::Shared)
            // It is git that saves the work and gives claims back.
            .despite_earlier_interrupt();
        let git = Self {
            child,
            verb: None,
            signer: None,
        };
        git.args(args)
    }

    /// At the top of these files and with this git folder, whatever their `.git` says.
    pub(super) fn on_files(self, root: &Path, git_dir: &Path) -> Self {
        self.with(|child| child.dir(root).env("GIT_DIR", git_dir).env("GIT_WORK_TREE", root))
    }

    fn with(mut self, change: impl FnOnce(Child) -> Child) -> Self {
        self.child = change(self.child);
        self
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        let is_verb = |word: &&str| !word.starts_with('-') && !word.contains(['=', '/']);
        self.verb = self
            .verb
            .or_else(|| arg.as_ref().to_str().filter(is_verb).map(str::to_owned));
        self.with(|child| child.arg(arg))
    }

    pub fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        args.into_iter().fold(self, Self::arg)
    }

    pub fn env(self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.with(|child| child.env(name, value))
    }

    pub fn stdin(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.with(|child| child.stdin(bytes))
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        self.with(|child| child.timeout(timeout))
    }

    pub fn scope(self, scope: Scope) -> Self {
        self.with(|child| child.scope(scope))
    }

    pub(super) fn in_group(self, group: Option<Arc<Group>>) -> Self {
        self.with(|child| child.in_group(group))
    }

    /// For a git that writes a ref, the config or the user's index. It is not cut short with us, since a lock file
    /// that it left would stop other gits, and `held` is not free for our successor until it has ended.
    pub(super) fn locking(self, held: Option<&fs::Lock>) -> Self {
        let git = self.scope(Scope::Lenient);
        match held {
            Some(lock) => git.with(|child| child.keeping(lock)),
            None => git,
        }
    }

    /// For a git that signs a commit. The signer may wait for a passphrase that nobody is there to type, so it gets
    /// twice as long as a remote does.
    pub(super) fn signing(self, repo: &Repo) -> Self {
        let format = repo.config("gpg.format").unwrap_or_else(|| "openpgp".to_owned());
        let signer = repo
            .config(&format!("gpg.{format}.program"))
            .unwrap_or_else(|| match format.as_str() {
                "ssh" => "ssh-keygen".to_owned(),
                "x509" => "gpgsm".to_owned(),
                _ => repo.config("gpg.program").unwrap_or_else(|| "gpg".to_owned()),
            });
        let patience = if repo.context().is_cancelled() {
            LAST_SIGNATURE
        } else {
            repo.network_timeout().duration() * 2
        };
        Self {
            signer: Some(text::bounded(&signer, 200)),
            ..self.timeout(patience)
        }
    }

    /// Becomes git, with our terminal. It returns only if git cannot start.
    pub(super) fn replace_this_process(self) -> Error {
        self.child.replace_this_process().into()
    }

    /// However it ended.
    pub fn output(self) -> Result<Output> {
        Ok(self.child.capture()?)
    }

    /// Its stdout. Any exit but 0 is an error that quotes git.
    pub fn bytes(self) -> Result<Vec<u8>> {
        let output = self.child.capture()?;
        if output.ended.is_success() {
            return Ok(output.stdout);
        }
        if let Some(signer) = self.signer {
            let said = said(&output);
            return Err(Error::Signing { signer, said });
        }
        Err(Error::Failed {
            command: self.verb.unwrap_or_default(),
            said: said(&output),
        })
    }

    /// [`Git::bytes`] as text, without the last newline.
    pub fn run(self) -> Result<String> {
        Ok(text::from_bytes(&self.bytes()?).trim_end_matches('\n').to_owned())
    }

    /// For a look-up that git ends with exit 1 when there is no such thing. Any other failure is an error.
    pub fn find(self) -> Result<Option<String>> {
        let output = self.child.capture()?;
        match output.ended {
            Ended::Code(0) => Ok(Some(text::from_bytes(&output.stdout).trim_end_matches('\n').to_owned())),
            Ended::Code(1) => Ok(None),
            _ => Err(Error::Failed {
                command: self.verb.unwrap_or_default(),
                said: said(&output),
            }),
        }
    }

    /// For a question that git answers by its exit code: its stdout, or `None` on any exit but 0.
    pub fn ask(self) -> Result<Option<String>> {
        match self.run() {
            Err(Error::Failed { .. }) => Ok(None),
            answered => answered.map(Some),
        }
    }
}

/// Runs it again while another git, such as an editor's `git status`, holds the index or moves HEAD.
pub(super) fn patiently(git: impl Fn() -> Git) -> Result<()> {
    let mut round = 0;
    loop {
        match git().run() {
            Err(Error::Failed { said, .. })
                if round < 10 && (said.contains(".lock': File exists") || said.contains("cannot lock ref 'HEAD'")) =>
            {
                round += 1;
                pause(round);
            }
            ran => return ran.map(drop),
        }
    }
}

/// Waits a random time that grows with `round`, so that rivals fall out of step.
pub fn pause(round: usize) {
    let most = 10 << round.min(6);
    std::thread::sleep(Duration::from_millis(crate::base::id::random_below(most) as u64));
}

/// The end of what a failed git had to say, less progress meters and passwords.
pub(super) fn said(output: &Output) -> String {
    const NOISE: [&str; 7] = [
        "Enumerating obj",
        "Counting obj",
        "Delta compression",
        "Compressing obj",
        "Writing obj",
        "Total ",
        "hint:",
    ];
    let stream = if output.stderr.trim_ascii().is_empty() {
        &output.stdout
    } else {
        &output.stderr
    };
    let stream = text::from_bytes(stream);
    let lines = stream.split(['\r', '\n']).map(str::trim);
    let lines: Vec<_> = lines
        .filter(|line| !line.is_empty() && !NOISE.iter().any(|noise| line.starts_with(noise)))
        .collect();
    let tidy = |line: &&str| {
        let words: Vec<_> = line
            .split(' ')
            .map(|word| without_secrets(word).unwrap_or(word.to_owned()))
            .collect();
        text::bounded(&words.join(" "), 300)
    };
    match (lines.as_slice(), output.ended) {
        ([], Ended::Code(code)) => format!("exit code {code}"),
        ([], Ended::TimedOut) => "it did not end in time".to_owned(),
        ([], _) => "it was stopped".to_owned(),
        _ => lines[lines.len().saturating_sub(12)..]
            .iter()
            .map(tidy)
            .collect::<Vec<_>>()
            .join("\n"),
    }
}

/// A `scheme://` URL without its user, password, query and fragment; `None` for any other text.
pub(super) fn without_secrets(url: &str) -> Option<String> {
    let (scheme, rest) = url.split_once("://")?;
    // A password typed into a URL may hold a bare `/`, `?` or `#`, so look past them for its `@`.
    let authority = rest.split('/').next().unwrap_or_default();
    let is_host = |part: &str| {
        part.rsplit_once(':')
            .is_none_or(|(_, port)| port.parse::<u16>().is_ok())
    };
    let searched = if authority.contains('@') || is_host(authority) {
        authority
    } else {
        rest
    };
    let rest = &rest[searched.rfind('@').map_or(0, |at| at + 1)..];
    Some(format!(
        "{scheme}://{}",
        rest.split(['?', '#']).next().unwrap_or_default()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_loses_its_secrets_and_nothing_else() {
        for (url, shown) in [
            (
                "https://me:pw@example.com/a/b.git?token=x#y",
                "https://example.com/a/b.git",
            ),
            ("https://me:p@w@example.com:8443/a", "https://example.com:8443/a"),
            ("https://me:p/w?@example.com/a", "https://example.com/a"),
            ("https://example.com/@scope/a", "https://example.com/@scope/a"),
            ("file:///srv/a.git", "file:///srv/a.git"),
        ] {
            assert_eq!(without_secrets(url).unwrap(), shown);
        }
    }
}
