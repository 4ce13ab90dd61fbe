//! Our own sandbox: bubblewrap on Linux, sandbox-exec on macOS. It confines evaluations, configured
//! engines, drafted proofs and, on request, all proofs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use super::{Error, ErrorKind, Scratch, environment};
use crate::base::context::Context;
use crate::base::process::{self, Child};
use crate::base::{fs, text};

/// What to do where no sandbox works.
pub(super) const INSTALL: &str = "install bubblewrap (`apt install bubblewrap`) and allow user namespaces";

const PROGRAM: &str = if cfg!(target_os = "macos") {
    "sandbox-exec"
} else {
    "bwrap"
};

/// Where other programs keep credentials, from HOME.
const CREDENTIALS: &[&str] = &[
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".docker",
    ".config/gh",
    ".config/gcloud",
    ".netrc",
    ".git-credentials",
];

/// Confines children. The disk is read-only, the usual credentials are hidden, and the network is open.
/// It has a temporary folder of its own, so it must outlive the children that it wraps.
#[derive(Debug)]
pub struct Sandbox {
    program: PathBuf,
    rules: Rules,
    tmp: Scratch,
}

impl Sandbox {
    /// Fails if no sandbox works here.
    pub fn new(context: &Context) -> Result<Self, Error> {
        let program = working_program(context).map_err(|why| {
            let message = format!("there is no working sandbox: {}", text::bounded(why.trim(), 300));
            Error::new(ErrorKind::Sandbox, message, INSTALL)
        })?;
        let tmp = Scratch::new(context).map_err(Error::setup)?;
        let mut rules = Rules::default();
        rules.add(Access::Write, [tmp.path()]);
        rules.add(Access::Hide, credentials(context));
        Ok(Self { program, rules, tmp })
    }

    /// The variables that carry no secret, for [`Child::only_env`].
    pub fn basic_vars(context: &Context) -> Vec<(OsString, OsString)> {
        environment::allowed(context, &[])
    }

    /// A missing path is made, as a folder.
    pub fn writable(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let paths: Vec<PathBuf> = paths.into_iter().map(Into::into).collect();
        make_folders(&paths);
        self.rules.add(Access::Write, paths);
        self
    }

    /// For paths inside a writable or hidden folder.
    pub fn read_only(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.rules.add(Access::Read, paths);
        self
    }

    pub fn hidden(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.rules.add(Access::Hide, paths);
        self
    }

    /// Makes a checkout writable, but for its `.git`, which decides what git runs there afterwards.
    pub fn worktree(self, root: impl AsRef<Path>) -> Self {
        let root = root.as_ref();
        self.writable([root]).read_only([root.join(".git")])
    }

    /// Leaves only loopback, which on Linux is the sandbox's own.
    pub fn offline(mut self) -> Self {
        self.rules.is_offline = true;
        self
    }

    /// Takes back the hiding of these paths.
    pub(super) fn revealing(mut self, paths: &[PathBuf]) -> Self {
        let is_revealed = |(path, access): &(PathBuf, Access)| *access == Access::Hide && paths.contains(path);
        self.rules.paths.retain(|rule| !is_revealed(rule));
        self
    }

    /// The same child, confined. It must have been given its environment already.
    pub fn wrap(&self, child: Child) -> Child {
        child
            .behind(&self.program, self.rules.args())
            .env("TMPDIR", self.tmp.path())
    }
}

/// Of two rules for one path, the later variant wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Access {
    Write,
    Read,
    Hide,
}

/// What a confined program may touch. The rest of the disk is read-only.
#[derive(Debug, Default)]
pub(super) struct Rules {
    paths: Vec<(PathBuf, Access)>,
    is_offline: bool,
}

impl Rules {
    pub fn add(&mut self, access: Access, paths: impl IntoIterator<Item = impl Into<PathBuf>>) {
        self.paths.extend(paths.into_iter().map(|path| (path.into(), access)));
    }

    /// The arguments of [`program`] that go before a command.
    pub fn args(&self) -> Vec<OsString> {
        if cfg!(target_os = "macos") {
            self.seatbelt()
        } else {
            self.bubblewrap()
        }
    }

    /// Real paths, outer ones first, so that the innermost rule wins. A missing path has nothing to hide or protect.
    fn ordered(&self) -> Vec<(PathBuf, Access)> {
        let resolve = |(path, access): &(PathBuf, Access)| match path.canonicalize() {
            Ok(real) => Some((real, *access)),
            Err(_) => (*access == Access::Write).then(|| (path.clone(), *access)),
        };
        let mut rules: Vec<_> = self.paths.iter().filter_map(resolve).collect();
        rules.sort();
        rules.dedup();
        rules
    }

    fn bubblewrap(&self) -> Vec<OsString> {
        let fixed = "--die-with-parent --unshare-pid --unshare-ipc --new-session --cap-drop ALL \
                     --ro-bind / / --proc /proc --dev /dev";
        let mut args: Vec<_> = fixed.split(' ').map(OsString::from).collect();
        if self.is_offline {
            args.push("--unshare-net".into());
        }
        for (path, access) in &self.ordered() {
            match access {
                Access::Write => args.extend(["--bind".into(), path.into(), path.into()]),
                Access::Read => args.extend(["--ro-bind".into(), path.into(), path.into()]),
                Access::Hide if path.is_dir() => args.extend(["--tmpfs".into(), path.into()]),
                Access::Hide => args.extend(["--ro-bind".into(), "/dev/null".into(), path.into()]),
            }
        }
        args.push("--".into());
        args
    }

    /// Paths go in as parameters, so none needs quoting for the profile's language.
    fn seatbelt(&self) -> Vec<OsString> {
        let mut profile =
            String::from(r#"(version 1)(allow default)(deny file-write*)(allow file-write* (subpath "/dev"))"#);
        if self.is_offline {
            profile += r#"(deny network-outbound (remote ip))(allow network-outbound (remote ip "localhost:*"))"#;
        }
        let mut args = Vec::new();
        for (n, (path, access)) in self.ordered().into_iter().enumerate() {
            let under = format!(r#"(subpath (param "P{n}"))"#);
            profile += &match access {
                Access::Write => format!("(allow file-read* file-write* {under})"),
                Access::Read => format!("(allow file-read* {under})(deny file-write* {under})"),
                Access::Hide => format!("(deny file-read* file-write* {under})"),
            };
            let mut parameter = OsString::from(format!("P{n}="));
            parameter.push(path);
            args.extend(["-D".into(), parameter]);
        }
        args.extend(["-p".into(), profile.into()]);
        args
    }
}

/// Where the usual credentials of other programs are.
pub(super) fn credentials(context: &Context) -> Vec<PathBuf> {
    let Some(home) = context.home() else { return Vec::new() };
    CREDENTIALS.iter().map(|name| home.join(name)).collect()
}

/// A sandbox can only open a folder that exists. If one cannot be made, the sandbox says so.
pub(super) fn make_folders(paths: &[PathBuf]) {
    for path in paths.iter().filter(|path| !path.exists()) {
        let _ = std::fs::create_dir_all(path);
    }
}

/// The sandbox program, or why there is none.
pub(super) fn program(context: &Context) -> Result<PathBuf, String> {
    process::find(context, PROGRAM).ok_or_else(|| format!("{PROGRAM} is not installed"))
}

/// [`program`], once a trial has shown that the system lets it start.
pub(super) fn working_program(context: &Context) -> Result<PathBuf, String> {
    static TRIED: OnceLock<PathBuf> = OnceLock::new();
    let program = program(context)?;
    if TRIED.get() == Some(&program) {
        return Ok(program);
    }
    let trial = Child::new(context, &program)
        .args(Rules::default().args())
        .args(["/bin/sh", "-c", ":"])
        .timeout(Duration::from_secs(20));
    let output = trial.capture().map_err(|error| error.to_string())?;
    if !output.ended.is_success() {
        return Err(text::from_bytes(&output.stderr).into_owned());
    }
    TRIED.get_or_init(|| program.clone());
    Ok(program)
}

/// claude's own sandbox covers `.bashrc`, `.claude/settings.json` and their like with empty read-only
/// files, which stay if it is killed. Git never checks a file out as read-only.
pub fn clear_placeholders(dir: &Path) {
    let dotted = fs::entries(dir).filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"."));
    let settings = Some(dir.join(".claude")).filter(|folder| !folder.is_symlink());
    for entry in dotted.chain(settings.iter().flat_map(|folder| fs::entries(folder))) {
        if entry
            .metadata()
            .is_ok_and(|found| found.is_file() && found.len() == 0 && found.permissions().readonly())
        {
            let _ = fs::remove(&entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_macos_profile_denies_writes_then_applies_the_innermost_rule_last() {
        let dir = tempfile::tempdir().unwrap();
        let outer = dir.path().canonicalize().unwrap();
        let inner = outer.join("a \"copy\"");
        let mut rules = Rules::default();
        rules.add(Access::Write, [&inner]);
        rules.add(Access::Hide, [outer.clone(), outer.join("absent")]);
        let profile = concat!(
            r#"(version 1)(allow default)(deny file-write*)(allow file-write* (subpath "/dev"))"#,
            r#"(deny file-read* file-write* (subpath (param "P0")))"#,
            r#"(allow file-read* file-write* (subpath (param "P1")))"#,
        );
        let (first, second) = (format!("P0={}", outer.display()), format!("P1={}", inner.display()));
        assert_eq!(rules.seatbelt(), ["-D", &first, "-D", &second, "-p", profile]);
    }
}
