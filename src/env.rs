//! The clock and the environment's variables.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::time::Stamp;

/// A variable's value; a blank one counts as unset.
pub fn var_os(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.as_encoded_bytes().trim_ascii().is_empty())
}

/// [`var_os`] as text.
pub fn var(name: &str) -> Option<String> {
    var_os(name).map(|value| value.to_string_lossy().into_owned())
}

pub fn home() -> Option<PathBuf> {
    var_os("HOME").map(PathBuf::from)
}

/// Where this computer's own files go: `$XDG_STATE_HOME/shadow`, else `~/.local/state/shadow`.
pub fn state_dir() -> Option<PathBuf> {
    let xdg = var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|dir| dir.is_absolute());
    Some(xdg.or_else(|| Some(home()?.join(".local/state")))?.join("shadow"))
}

/// Whether a person could answer a prompt.
pub fn is_attended() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// The time. A test build takes it from `SHADOW_TEST_NOW` when that is set.
pub fn now() -> Stamp {
    #[cfg(debug_assertions)]
    if let Some(pinned) = var("SHADOW_TEST_NOW").as_deref().and_then(Stamp::read) {
        return pinned;
    }
    let elapsed = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    Stamp::from_unix(elapsed.as_secs().try_into().unwrap_or(i64::MAX))
}
