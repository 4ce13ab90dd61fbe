//! The programs on this computer.

use super::check::Check;
use crate::base::context::Context;
use crate::base::error::{Failure, Result};
use crate::base::{process, text};
use crate::engine::{Backend, Engine, ErrorKind, Runner};
use crate::git;

const OLDEST_GIT: (u32, u32) = (2, 39);

pub(super) fn git_version(context: &Context, name: &'static str) -> Result<Check> {
    let (version, numbers) = git::install::version(context)?;
    let (major, minor) = OLDEST_GIT;
    Ok(match numbers {
        Some(numbers) if numbers >= OLDEST_GIT => Check::ok(name, version),
        _ => Check::problem(
            name,
            format!("{version} is too old"),
            format!("install git {major}.{minor} or newer"),
        ),
    })
}

pub(super) fn program(context: &Context) -> Check {
    let name = "program";
    let this = std::env::current_exe()
        .and_then(|path| path.canonicalize())
        .unwrap_or_default();
    let folder = text::shell_word(&this.parent().unwrap_or(&this).to_string_lossy());
    match process::find(context, "git-shadow").and_then(|path| path.canonicalize().ok()) {
        None => Check::problem(
            name,
            "git-shadow is not on PATH, so hooks and merges cannot use it",
            format!("add {folder} to PATH"),
        ),
        Some(found) if found.parent() != this.parent() => Check::warning(
            name,
            format!("git runs another copy, {}", found.display()),
            format!("put {folder} first on PATH"),
        ),
        Some(_) => Check::ok(name, concat!("git-shadow ", env!("CARGO_PKG_VERSION"), " is on PATH")),
    }
}

/// Only `run`, `draft`, `eval` and the MCP server need one, so its absence is no problem for the rest.
pub(super) fn sandbox(context: &Context) -> Check {
    let name = "sandbox";
    let backend = match Backend::require(context).map_err(Failure::from) {
        Ok(backend) => backend,
        Err(Failure { message, hint, .. }) => return Check::warning(name, message, hint),
    };
    let mut detail = format!("{} confines an engine's code", backend.name());
    if let Some(gaps) = backend.gaps() {
        detail += &format!(", which can still {gaps}");
    }
    match backend {
        Backend::Landlock(why) => Check::warning(name, format!("{detail} ({why})"), Backend::INSTALL),
        Backend::Bubblewrap(_) | Backend::Seatbelt(_) => Check::ok(name, detail),
    }
}

/// `None` for an engine that the user never asked for.
pub(super) fn engine(context: &Context, engine: Engine) -> Option<Check> {
    let name = "engine";
    let runner = match Runner::find(context, engine).map_err(Failure::from) {
        Ok(runner) => runner,
        Err(Failure { message, hint, .. }) => {
            let is_named = engine.program_var().and_then(|name| context.var_os(name)).is_some();
            return is_named.then(|| Check::warning(name, message, hint));
        }
    };
    let Some(version) = runner.version() else {
        let detail = format!("{engine} is at {} but does not start", runner.program().display());
        return Some(Check::warning(name, detail, format!("install {engine} again")));
    };
    Some(match runner.login() {
        Ok(login) => Check::ok(name, format!("{engine} ({version}) is logged in, and uses {login}")),
        Err(error) if error.kind() == ErrorKind::LoggedOut => {
            let detail = format!("{engine} ({version}) is not logged in");
            Check::warning(name, detail, Failure::from(error).hint)
        }
        Err(error) => {
            let Failure { message, hint, .. } = error.into();
            Check::warning(name, message, hint)
        }
    })
}
