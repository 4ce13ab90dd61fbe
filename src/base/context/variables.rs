//! The only reader of the environment's variables.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::Context;

/// The environment that an operation reads, and that its children get.
#[derive(Clone, Debug, Default)]
pub struct Variables {
    /// Whether this process's own variables lie under `added`.
    pub is_inherited: bool,
    pub added: BTreeMap<OsString, OsString>,
}

impl Context {
    pub fn variables(&self) -> &Variables {
        &self.variables
    }

    /// A variable's value, even a blank one.
    pub fn raw_var(&self, name: &str) -> Option<OsString> {
        match self.variables.added.get(OsStr::new(name)) {
            Some(value) => Some(value.clone()),
            None if self.variables.is_inherited => std::env::var_os(name),
            None => None,
        }
    }

    /// A variable's value. A blank one counts as unset.
    pub fn var_os(&self, name: &str) -> Option<OsString> {
        self.raw_var(name)
            .filter(|value| !value.as_encoded_bytes().trim_ascii().is_empty())
    }

    /// [`Context::var_os`] as text.
    pub fn var(&self, name: &str) -> Option<String> {
        self.var_os(name).map(|value| value.to_string_lossy().into_owned())
    }

    /// Every variable.
    pub fn vars(&self) -> BTreeMap<OsString, OsString> {
        let mut all = BTreeMap::new();
        if self.variables.is_inherited {
            all.extend(std::env::vars_os());
        }
        all.extend(self.variables.added.clone());
        all
    }

    pub fn home(&self) -> Option<PathBuf> {
        self.var_os("HOME").map(PathBuf::from)
    }

    /// Where this computer's own files go: `$XDG_STATE_HOME/shadow`, else `~/.local/state/shadow`.
    pub fn state_dir(&self) -> Option<PathBuf> {
        let xdg = self
            .var_os("XDG_STATE_HOME")
            .map(PathBuf::from)
            .filter(|dir| dir.is_absolute());
        Some(xdg.or_else(|| Some(self.home()?.join(".local/state")))?.join("shadow"))
    }

    pub fn temp_dir(&self) -> PathBuf {
        self.var_os("TMPDIR").map_or_else(|| "/tmp".into(), PathBuf::from)
    }
}
