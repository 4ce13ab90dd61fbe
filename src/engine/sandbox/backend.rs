//! The system's means of confinement, and which of them works here.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;

use super::{Access, Network, Rules, landlock};
use crate::base::context::Context;
use crate::base::process::{self, Child};
use crate::base::text;

/// The program that confines another.
const WRAPPER: &str = if cfg!(target_os = "macos") {
    "sandbox-exec"
} else {
    "bwrap"
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Backend {
    Bubblewrap(PathBuf),
    /// With the reason why bubblewrap is not used.
    Landlock(String),
    Seatbelt(PathBuf),
}

impl Backend {
    /// The best that works here, or why none does.
    pub fn find(context: &Context) -> Result<Self, String> {
        match working_wrapper(context) {
            Ok(program) if cfg!(target_os = "macos") => Ok(Self::Seatbelt(program)),
            Ok(program) => Ok(Self::Bubblewrap(program)),
            // A debug build can play a kernel that has no Landlock.
            Err(why) if cfg!(debug_assertions) && context.var("SHADOW_TEST_NO_LANDLOCK").is_some() => Err(why),
            Err(why) if landlock::is_available() => Ok(Self::Landlock(why)),
            Err(why) => Err(why),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Bubblewrap(_) => "bubblewrap",
            Self::Landlock(_) => "Landlock",
            Self::Seatbelt(_) => "sandbox-exec",
        }
    }

    /// What a command can still do under it.
    pub fn gaps(&self) -> Option<&'static str> {
        match self {
            Self::Bubblewrap(_) => None,
            Self::Landlock(_) => Some(
                "reach the network and this computer's servers, leave a process behind, \
                 list the names of hidden files, and change a file's mode",
            ),
            Self::Seatbelt(_) => Some("reach this computer's servers, and leave a process behind"),
        }
    }

    /// The same child, confined.
    pub(super) fn wrap(&self, rules: &Rules, child: Child) -> std::io::Result<Child> {
        match self {
            Self::Bubblewrap(program) if rules.tmp.is_some() => {
                Ok(child.behind(program, bubblewrap(rules)).env("TMPDIR", "/tmp"))
            }
            Self::Bubblewrap(program) | Self::Seatbelt(program) => Ok(child.behind(program, wrapper_args(rules))),
            Self::Landlock(_) => landlock::restrict(rules, child),
        }
    }
}

/// The program that confines another, or why there is none.
pub fn wrapper(context: &Context) -> Result<PathBuf, String> {
    process::find(context, WRAPPER).ok_or_else(|| format!("{WRAPPER} is not installed"))
}

/// [`wrapper`], once a trial has shown that the system lets it start.
pub fn working_wrapper(context: &Context) -> Result<PathBuf, String> {
    static TRIED: Mutex<Option<(PathBuf, Result<(), String>)>> = Mutex::new(None);
    let program = wrapper(context)?;
    let mut tried = TRIED.lock();
    if let Some((known, result)) = &*tried
        && *known == program
    {
        return result.clone().map(|()| program);
    }
    let trial = Child::new(context, &program)
        .args(wrapper_args(&Rules::new(Network::Loopback)))
        .args(["/bin/sh", "-c", ":"])
        .dir("/")
        .timeout(Duration::from_secs(20));
    let output = trial.capture().map_err(|error| error.to_string())?;
    let result = match output.ended {
        process::Ended::Code(0) => Ok(()),
        process::Ended::Code(_) => Err(text::bounded(text::from_bytes(&output.stderr).trim(), 300)),
        // That says nothing of the next trial.
        _ => return Err(format!("{WRAPPER} was stopped")),
    };
    *tried = Some((program.clone(), result.clone()));
    result.map(|()| program)
}

/// The arguments of [`wrapper`] that go before a command.
pub fn wrapper_args(rules: &Rules) -> Vec<OsString> {
    if cfg!(target_os = "macos") {
        seatbelt(rules)
    } else {
        bubblewrap(rules)
    }
}

fn bubblewrap(rules: &Rules) -> Vec<OsString> {
    let fixed = "--die-with-parent --unshare-pid --unshare-ipc --new-session --cap-drop ALL \
                 --ro-bind / / --proc /proc --dev /dev";
    let mut args: Vec<_> = fixed.split(' ').map(OsString::from).collect();
    if rules.network != Network::Open {
        args.push("--unshare-net".into());
    }
    for (path, access) in rules.effective() {
        match (access, &rules.tmp) {
            (Access::Private, Some(own)) if path == Path::new("/tmp") => {
                args.extend(["--bind".into(), own.into(), path.into()]);
            }
            (Access::Write, _) => args.extend(["--bind".into(), path.into(), path.into()]),
            (Access::Reveal | Access::ReadOnly, _) => args.extend(["--ro-bind".into(), path.into(), path.into()]),
            (Access::Private | Access::Hide, _) if path.is_dir() => args.extend(["--tmpfs".into(), path.into()]),
            (Access::Private | Access::Hide, _) => args.extend(["--ro-bind".into(), "/dev/null".into(), path.into()]),
        }
    }
    for (link, target) in rules.hidden_links() {
        args.extend(["--symlink".into(), target.into(), link.into()]);
    }
    args.push("--".into());
    args
}

/// Paths go in as parameters, so none needs quoting for the profile's language. A hidden folder can still be passed
/// through on the way to an open one.
fn seatbelt(rules: &Rules) -> Vec<OsString> {
    let mut profile =
        String::from(r#"(version 1)(allow default)(deny file-write*)(allow file-write* (subpath "/dev"))"#);
    if rules.network != Network::Open {
        profile += r#"(deny network-outbound (remote ip))(allow network-outbound (remote ip "localhost:*"))"#;
    }
    let mut args = Vec::new();
    for (n, (path, access)) in rules.effective().enumerate() {
        let under = format!(r#"(subpath (param "P{n}"))"#);
        profile += &match access {
            Access::Write => format!("(allow file-read-data file-write* {under})"),
            Access::Reveal | Access::ReadOnly => format!("(allow file-read-data {under})(deny file-write* {under})"),
            Access::Private | Access::Hide => format!("(deny file-read-data file-write* {under})"),
        };
        let mut parameter = OsString::from(format!("P{n}="));
        parameter.push(path);
        args.extend(["-D".into(), parameter]);
    }
    args.extend(["-p".into(), profile.into()]);
    args
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_macos_profile_denies_writes_then_applies_the_innermost_rule_last() {
        let dir = tempfile::tempdir().unwrap();
        let outer = dir.path().canonicalize().unwrap();
        let inner = outer.join("a \"copy\"");
        std::fs::create_dir(&inner).unwrap();
        let mut rules = Rules::new(Network::Open);
        rules.add(Access::Write, [&inner]);
        rules.add(Access::Hide, [outer.clone(), outer.join("absent")]);
        let profile = concat!(
            r#"(version 1)(allow default)(deny file-write*)(allow file-write* (subpath "/dev"))"#,
            r#"(deny file-read-data file-write* (subpath (param "P0")))"#,
            r#"(allow file-read-data file-write* (subpath (param "P1")))"#,
        );
        let (first, second) = (format!("P0={}", outer.display()), format!("P1={}", inner.display()));
        assert_eq!(seatbelt(&rules), ["-D", &first, "-D", &second, "-p", profile]);
    }
}
