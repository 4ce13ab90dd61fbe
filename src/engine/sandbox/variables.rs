//! Which of the user's variables a confined command gets.

use std::ffi::OsString;

use super::{Confinement, logins};
use crate::base::context::Context;
use crate::engine::environment;

/// How build tools are told of a registry, a certificate, a compiler or a version. They pass without any login in them.
const SETTINGS: &str = "\
    CI TERM NO_COLOR SOURCE_DATE_EPOCH CC CXX AR CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH
    PKG_CONFIG_PATH MAKEFLAGS NIX_* *_CA_BUNDLE GIT_SSL_CAINFO GIT_CONFIG_NOSYSTEM GIT_EXEC_PATH RUSTFLAGS
    RUST_BACKTRACE RUSTUP_* CARGO_BUILD_JOBS CARGO_HTTP_* CARGO_NET_* CARGO_PROFILE_* CARGO_REGISTRIES_* GOFLAGS
    GOPROXY GOPRIVATE GONOSUMDB GONOPROXY GOSUMDB GOTOOLCHAIN CGO_* PIP_*_URL PIP_NO_INDEX PIP_CERT PIP_FIND_LINKS
    PIP_TRUSTED_HOST PIP_DEFAULT_TIMEOUT PIP_DISABLE_* UV_*INDEX UV_*_URL UV_NATIVE_TLS UV_PYTHON UV_OFFLINE
    PYENV_VERSION PYTHONDONTWRITEBYTECODE PYTHONUNBUFFERED NODE_ENV NODE_OPTIONS npm_config_registry
    NPM_CONFIG_REGISTRY YARN_NPM_REGISTRY_SERVER COREPACK_ENABLE_* COREPACK_NPM_REGISTRY COREPACK_INTEGRITY_KEYS
    ASDF_*_VERSION";

/// These would lead past a command's own home folder.
pub const PAST_HOME: [&str; 5] = [
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_CACHE_HOME",
    "XDG_STATE_HOME",
    "MISE_CONFIG_DIR",
];

/// The variables that the user named, and the harmless ones.
pub fn inherited(context: &Context, confinement: &Confinement) -> Vec<(OsString, OsString)> {
    let named = environment::named_by_user(context, &confinement.variables);
    let mut passed = Vec::new();
    for (name, value) in environment::allowed(context, &SETTINGS.split_whitespace().collect::<Vec<_>>()) {
        let (name_text, value_text) = (name.to_string_lossy(), value.to_string_lossy());
        let line = format!("{name_text}={value_text}");
        match logins::taken_out(&line) {
            kept if kept == line || name == "PATH" => passed.push((name, value)),
            kept => passed.extend(kept.split_once('=').map(|(_, value)| (name, value.into()))),
        }
    }
    passed.extend(named);
    passed
}
