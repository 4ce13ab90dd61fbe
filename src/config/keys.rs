//! Every key of `shadow.yaml`. The comment on each is what `config --explain`, the manual and the JSON Schema say.

use schemars::JsonSchema;
use serde::Deserialize;

use super::RemotePrefix;
use super::setting::Setting;
use super::values::{
    AcceptMode, Argv, BoardUse, CacheFolder, CommitStyle, CommitTemplate, Count, Host, InnerPath, Lenses, List,
    Strictness, Timeout, Version,
};
use crate::base::time::Span;
use crate::plan::Glob;

const LEASE: Span = Span::seconds(8 * 3600);
const ACCEPT_TIMEOUT: Span = Span::seconds(900);
const LENSES: [&str; 2] = ["correctness", "simplicity"];

/// The settings of git shadow for one repository. Every key is optional.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[serde(expecting = "`key: value` lines")]
pub struct Settings {
    /// the version of this file's format, which is 1
    pub(super) version: Setting<Version>,
    /// where the remote keeps the board
    pub(super) remote_prefix: Setting<RemotePrefix>,
    /// `shared` marks a claim as unconfirmed when it is made in a checkout that has no remote
    pub(super) board: Setting<BoardUse>,
    /// how long until a claim can be adopted
    pub(super) lease: Setting<Span>,
    /// what review looks for
    pub(super) adversarial_lenses: Setting<Lenses>,
    #[serde(deserialize_with = "section")]
    pub(super) accept: Accept,
    #[serde(deserialize_with = "section")]
    pub(super) commit: Commit,
    #[serde(deserialize_with = "section")]
    pub(super) run: Run,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[serde(expecting = "indented `key: value` lines")]
#[schemars(inline)]
pub struct Accept {
    /// installs the project in a checkout before a proof; detected unless set, or `none`
    pub setup: Setting<Argv>,
    /// globs of the files that your own set-up reads; it then runs again only when one of them changes
    pub setup_inputs: Setting<List<Glob>>,
    /// how long a proof may run
    pub timeout: Setting<Timeout>,
    /// whether accept pushes the branch
    pub push: Setting<bool>,
    /// whether doubts stop a row: yes (`cheats`), even `already-green` on a DoD row (`true`), or no (`false`)
    pub strict: Setting<Strictness>,
    /// the tests that no row may break; detected unless set, or `none`
    pub suite: Setting<Argv>,
    /// globs of the test files, in place of the usual folders and names
    pub tests: Setting<List<Glob>>,
    /// globs of files that any row may change, such as a changelog; by default the lock files
    pub shared_paths: Setting<List<Glob>>,
    /// ignored files, such as .env, to copy into each proof's checkout and each engine's worktree
    pub copy: Setting<List<InnerPath>>,
    /// ignored folders, such as target, that stay in a checkout from one proof to the next; detected unless set, or `none`
    pub keep: Setting<List<InnerPath>>,
    /// whether proven work goes straight to the branch, or through a pull request
    pub mode: Setting<AcceptMode>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[serde(expecting = "indented `key: value` lines")]
#[schemars(inline)]
pub struct Commit {
    /// how our commit messages are worded; `conventional` passes commitlint's conventional preset
    pub style: Setting<CommitStyle>,
    /// the first line of our commit messages, with {subject} and {row} filled in
    pub template: Setting<CommitTemplate>,
    /// whether an engine's work goes through your commit hooks
    pub hooks: Setting<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[serde(expecting = "indented `key: value` lines")]
#[schemars(inline)]
pub struct Run {
    /// files whose text goes into each engine's prompt, in place of AGENTS.md or CLAUDE.md
    pub instructions: Setting<List<InnerPath>>,
    /// hosts that an engine's commands may reach, such as a package registry
    pub hosts: Setting<List<Host>>,
    /// folders outside the worktree that engines and confined commands may write, such as ~/.cache/huggingface
    pub writable: Setting<List<CacheFolder>>,
    /// `false` gives an engine's code your rights; `true` also confines the proofs of a plain accept or verify
    pub sandbox_proofs: Setting<bool>,
    /// files and folders in your home folder that confined commands may read, such as ~/.npmrc
    pub readable: Setting<List<CacheFolder>>,
    /// variables that confined commands get although they may hold a secret, such as DATABASE_URL
    pub env: Setting<List<String>>,
    /// whether a confined proof may reach the network, and servers on this computer
    pub proof_network: Setting<bool>,
    /// the engine that writes tests to break each row's work before it lands
    pub examiner: Setting<String>,
    /// how many proofs may run at once
    pub provers: Setting<Count>,
    /// opens a pull request, with {branch}, {title} and {body} filled in as whole arguments
    pub pr_command: Setting<Argv>,
}

/// A section with no lines under it sets nothing.
fn section<'de, D: serde::Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

/// Each accessor supplies its own default. A command is a program and its arguments, and is never empty.
impl Settings {
    pub fn remote_prefix(&self) -> Option<&RemotePrefix> {
        self.remote_prefix.get()
    }

    pub fn is_board_shared(&self) -> bool {
        self.board.get() == Some(&BoardUse::Shared)
    }

    pub fn lease(&self) -> Span {
        self.lease.get().copied().unwrap_or(LEASE)
    }

    /// Never empty.
    pub fn lenses(&self) -> Vec<&str> {
        match self.adversarial_lenses.get() {
            Some(Lenses(lenses)) => lenses.iter().map(String::as_str).collect(),
            None => LENSES.to_vec(),
        }
    }

    pub fn accept_setup(&self) -> Option<&[String]> {
        self.accept.setup.words()
    }

    pub fn accept_setup_inputs(&self) -> &[Glob] {
        self.accept.setup_inputs.items()
    }

    pub fn accept_timeout(&self) -> Span {
        self.accept.timeout.get().map_or(ACCEPT_TIMEOUT, |timeout| timeout.0)
    }

    pub fn accept_push(&self) -> bool {
        self.accept.push.or_default()
    }

    pub fn accept_strict(&self) -> Strictness {
        self.accept.strict.or_default()
    }

    /// Whether the file gives `accept.strict` any value, `false` included.
    pub fn has_chosen_strictness(&self) -> bool {
        self.accept.strict.get().is_some()
    }

    pub fn accept_suite(&self) -> Option<&[String]> {
        self.accept.suite.words()
    }

    /// `None` leaves it to the usual folders and names.
    pub fn accept_tests(&self) -> Option<&[Glob]> {
        self.accept.tests.get().map(|list| list.0.as_slice())
    }

    pub fn accept_shared_paths(&self) -> &[Glob] {
        self.accept.shared_paths.items()
    }

    /// Paths from the repository's root, with no `..` in them.
    pub fn accept_copy(&self) -> Vec<&str> {
        self.accept.copy.items().iter().map(|path| path.0.as_str()).collect()
    }

    /// Paths from the repository's root, with no `..` in them.
    pub fn accept_keep(&self) -> Vec<&str> {
        self.accept.keep.items().iter().map(|path| path.0.as_str()).collect()
    }

    pub fn accept_mode(&self) -> AcceptMode {
        self.accept.mode.or_default()
    }

    pub fn commit_style(&self) -> CommitStyle {
        self.commit.style.or_default()
    }

    pub fn commit_template(&self) -> Option<&str> {
        self.commit.template.get().map(|template| template.0.as_str())
    }

    pub fn commit_hooks(&self) -> bool {
        self.commit.hooks.get().copied().unwrap_or(true)
    }

    /// `None` leaves it to AGENTS.md, else CLAUDE.md.
    pub fn run_instructions(&self) -> Option<Vec<&str>> {
        let List(paths) = self.run.instructions.get()?;
        Some(paths.iter().map(|path| path.0.as_str()).collect())
    }

    pub fn run_hosts(&self) -> Vec<&str> {
        self.run.hosts.items().iter().map(|host| host.0.as_str()).collect()
    }

    /// Absolute paths. Without a home folder, those that start with `~/` are left out. So is any that holds the whole
    /// home folder, which would leave nothing of the sandbox.
    pub fn run_writable(&self, home: Option<&std::path::Path>) -> Vec<std::path::PathBuf> {
        let folders = self.run.writable.items().iter();
        folders
            .filter_map(|folder| expanded(folder, home))
            .filter(|folder| home.is_none_or(|home| !home.starts_with(folder)))
            .collect()
    }

    /// `None` leaves it to the command: see [`crate::base::context::Context::confining`].
    pub fn run_sandbox_proofs(&self) -> Option<bool> {
        self.run.sandbox_proofs.get().copied()
    }

    /// Absolute paths. Without a home folder, those that start with `~/` are left out.
    pub fn run_readable(&self, home: Option<&std::path::Path>) -> Vec<std::path::PathBuf> {
        let paths = self.run.readable.items().iter();
        paths.filter_map(|path| expanded(path, home)).collect()
    }

    pub fn run_env(&self) -> &[String] {
        self.run.env.items()
    }

    pub fn run_proof_network(&self) -> bool {
        self.run.proof_network.or_default()
    }

    pub fn run_examiner(&self) -> Option<&str> {
        self.run.examiner.get().map(String::as_str)
    }

    pub fn run_provers(&self) -> usize {
        self.run.provers.get().map_or(1, |count| count.0.into())
    }

    pub fn run_pr_command(&self) -> Option<&[String]> {
        self.run.pr_command.words()
    }
}

fn expanded(CacheFolder(path): &CacheFolder, home: Option<&std::path::Path>) -> Option<std::path::PathBuf> {
    match path.strip_prefix("~/") {
        Some(rest) => Some(home?.join(rest)),
        None => Some(path.into()),
    }
}
