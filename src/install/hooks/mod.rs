//! The two git hooks. A user's own hook keeps running, and comes back byte for byte.
//!
//! A shell hook gets our marked block after its first line. Any other hook, and a link, is set
//! aside and called from our script.

mod backup;
pub mod block;
pub mod confined;
mod dry_run;
mod manager;

use std::path::{Path, PathBuf};

use snafu::ResultExt;

use crate::base::error::Result;
use crate::base::{fault, fs};
use backup::Backup;
use block::{HASH, splice};
pub use dry_run::is_dry_run;
use manager::{Manager, is_executable};

/// A larger hook is a compiled program.
const MOST_BYTES: u64 = 1 << 20;
const SHELLS: [&str; 5] = ["sh", "bash", "dash", "ksh", "zsh"];
/// What hook managers rename a hook to when they take its place.
const DISPLACED: [&str; 2] = ["legacy", "old"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    PreCommit,
    PrePush,
}

impl Hook {
    pub const ALL: [Self; 2] = [Self::PreCommit, Self::PrePush];

    pub fn name(self) -> &'static str {
        match self {
            Self::PreCommit => "pre-commit",
            Self::PrePush => "pre-push",
        }
    }

    pub fn purpose(self) -> &'static str {
        match self {
            Self::PreCommit => "refuses a commit that breaks a plan",
            Self::PrePush => "publishes claims made offline",
        }
    }

    fn script(self) -> &'static str {
        match self {
            Self::PreCommit => include_str!("../../../hooks/pre-commit"),
            Self::PrePush => include_str!("../../../hooks/pre-push"),
        }
    }

    /// The script's opening lines, and its block.
    fn parts(self) -> (&'static [u8], &'static [u8]) {
        let script = self.script();
        script.as_bytes().split_at(script.find(HASH.begin).unwrap_or_default())
    }

    /// One line of shell that runs our command, where `remote` is how a manager spells the hook's first argument.
    ///
    /// Teammates who lack the program run it too. It has no quote or colon, so it fits in YAML, TOML and JSON as it is.
    fn command(self, remote: &str) -> String {
        match self {
            Self::PreCommit => "if command -v git-shadow >/dev/null; then git shadow lint --staged || exit; \
                 else echo git-shadow is not on PATH, so no plan was checked >&2; fi"
                .to_owned(),
            Self::PrePush => {
                format!("if command -v git-shadow >/dev/null; then git shadow push --from-hook {remote} || true; fi")
            }
        }
    }

    /// The command as a line among others in a hook's script.
    fn shell_line(self) -> String {
        self.command("\"$1\"")
    }
}

/// How one hook stands.
#[derive(Debug)]
pub enum HookStatus {
    Absent,
    /// `beside_own` if a hook of the user's runs too.
    Installed {
        beside_own: bool,
    },
    /// Our block is there, but it is another release's, or git cannot run the file.
    Outdated,
    /// The user has added our command to this file of theirs.
    Added {
        file: PathBuf,
    },
    /// The user has added our command to `file`, but git does not run that here until they run `fix`.
    Dormant {
        file: PathBuf,
        fix: String,
    },
    /// It is not ours to write. The user adds `lines` to `file`.
    Manual {
        reason: String,
        file: PathBuf,
        lines: String,
    },
}

/// What stands at a hook's path.
enum Found {
    Nothing,
    /// A file with our block in this place.
    Ours(Vec<u8>, std::ops::Range<usize>),
    /// A shell script, and where its first line ends.
    Shell(Vec<u8>, usize),
    Other,
}

impl Found {
    fn at(path: &Path) -> Result<Self> {
        let file = match path.symlink_metadata() {
            Err(error) if fs::is_absent(&error) => return Ok(Self::Nothing),
            found => found.context(fs::ReadSnafu { path })?,
        };
        if !file.is_file() || file.len() > MOST_BYTES {
            return Ok(Self::Other);
        }
        let bytes = fs::read(path, MOST_BYTES)?.unwrap_or_default();
        Ok(match (HASH.find(&bytes, path)?, shell_line_end(&bytes)) {
            (Some(span), _) => Self::Ours(bytes, span),
            (None, Some(end)) if is_executable(path) => Self::Shell(bytes, end),
            (None, _) => Self::Other,
        })
    }
}

fn shell_line_end(bytes: &[u8]) -> Option<usize> {
    let end = memchr::memchr(b'\n', bytes)?;
    let line = std::str::from_utf8(&bytes[..end]).ok()?.strip_prefix("#!")?;
    let mut programs = line.split([' ', '\t']).filter_map(|word| word.rsplit('/').next());
    let program = programs.find(|program| !matches!(*program, "" | "env" | "-S"))?;
    SHELLS.contains(&program).then_some(end + 1)
}

/// The hooks of one clone.
pub struct Hooks {
    folder: PathBuf,
    backup: Backup,
    manager: Option<Manager>,
}

impl Hooks {
    /// `configured` is the value of `core.hooksPath`.
    pub fn of(root: &Path, common_dir: &Path, configured: Option<&Path>) -> Result<Self> {
        let folder = common_dir.join("hooks");
        Ok(Self {
            backup: Backup::beside(&folder),
            manager: Manager::detect(root, &folder, configured)?,
            folder,
        })
    }

    fn path(&self, hook: Hook) -> PathBuf {
        self.folder.join(hook.name())
    }

    pub fn status(&self, hook: Hook) -> Result<HookStatus> {
        let path = self.path(hook);
        let manual = |reason, file, lines| HookStatus::Manual { reason, file, lines };
        let found = Found::at(&path)?;
        match &self.manager {
            // Its settings are here, but it has not taken the hook over.
            Some(manager) if !manager.is_elsewhere && matches!(found, Found::Ours(..)) => {}
            Some(manager) => {
                return Ok(
                    match (manager.file_that_calls_us(hook)?, manager.missing_install(hook)?) {
                        (Some(file), None) => HookStatus::Added { file },
                        (Some(file), Some(fix)) => HookStatus::Dormant { file, fix },
                        (None, _) => manual(manager.reason().to_owned(), manager.file(hook), manager.lines(hook)),
                    },
                );
            }
            None => {}
        }
        let (opening, block) = hook.parts();
        let links_to_other = |target: PathBuf| {
            Hook::ALL
                .iter()
                .any(|other| self.folder.join(&target) == self.path(*other))
        };
        Ok(match found {
            Found::Ours(bytes, span) if bytes[span.clone()] == *block && is_executable(&path) => {
                HookStatus::Installed {
                    beside_own: self.backup.holds(hook) || splice(&bytes, span, b"") != opening,
                }
            }
            Found::Ours(..) => HookStatus::Outdated,
            Found::Nothing => HookStatus::Absent,
            _ if manager::calls_us(&path, hook)? => match manager::missing_mode(&path) {
                Some(fix) => HookStatus::Dormant { file: path, fix },
                None => HookStatus::Added { file: path },
            },
            _ if self.backup.holds(hook) && !self.backup.holds_current(hook) => {
                let reason = format!(
                    "an earlier hook of yours still waits at {}",
                    self.backup.path(hook).display()
                );
                manual(reason, path, hook.shell_line())
            }
            _ if path.is_dir() || path.read_link().is_ok_and(links_to_other) => manual(
                "your hook would not work from another place".to_owned(),
                path,
                hook.shell_line(),
            ),
            Found::Shell(..) | Found::Other => HookStatus::Absent,
        })
    }

    /// Does nothing unless the hook is absent or outdated.
    pub fn install(&self, hook: Hook) -> Result<()> {
        if !matches!(self.status(hook)?, HookStatus::Absent | HookStatus::Outdated) {
            return Ok(());
        }
        let path = self.path(hook);
        let (_, block) = hook.parts();
        match Found::at(&path)? {
            Found::Nothing => fs::replace_executable(&path, hook.script().as_bytes())?,
            Found::Ours(bytes, span) if is_executable(&path) => fs::replace(&path, &splice(&bytes, span, block))?,
            Found::Ours(bytes, span) => fs::replace_executable(&path, &splice(&bytes, span, block))?,
            Found::Shell(bytes, end) => fs::replace(&path, &splice(&bytes, end..end, block))?,
            Found::Other => {
                self.backup.keep(hook)?;
                fault::point("hook-set-aside");
                fs::replace_executable(&path, hook.script().as_bytes())?;
            }
        }
        Ok(())
    }

    /// Whether there was anything of ours. This works whoever manages the hooks now.
    pub fn uninstall(&self, hook: Hook) -> Result<bool> {
        let path = self.path(hook);
        let displaced = DISPLACED.map(|extension| path.with_extension(extension));
        let mut removed = false;
        for path in [&path]
            .into_iter()
            .chain(&displaced)
            .filter(|_| !self.folder.is_symlink())
        {
            if let Found::Ours(bytes, span) = Found::at(path)? {
                let rest = splice(&bytes, span, b"");
                match (rest == hook.parts().0, self.backup.holds(hook)) {
                    (true, true) => self.backup.restore(hook, path)?,
                    (true, false) => fs::remove(path)?,
                    (false, _) => fs::replace(path, &rest)?,
                }
                removed = true;
                fault::point("hook-removed");
            }
        }
        if self.backup.holds_current(hook) || (self.backup.holds(hook) && path.symlink_metadata().is_err()) {
            self.backup.restore(hook, &path)?;
        }
        self.backup.tidy();
        Ok(removed)
    }

    /// A hook of the user's that is set aside.
    pub fn waiting(&self, hook: Hook) -> Option<PathBuf> {
        self.backup.holds(hook).then(|| self.backup.path(hook))
    }
}
