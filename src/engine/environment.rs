//! An engine's environment is an allow-list: other programs' secrets stay out, and so do the
//! variables by which an engine would think that it runs inside another.

use std::ffi::OsString;

use crate::base::context::Context;

const BASICS: &str = "PATH HOME USER LOGNAME SHELL LANG LANGUAGE LC_* TZ TMPDIR XDG_CONFIG_HOME XDG_DATA_HOME
    XDG_CACHE_HOME XDG_STATE_HOME HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
    SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS";
/// Where version managers and compilers keep their files. Some engines are started through one.
const TOOLCHAINS: &str = "CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN GOPATH GOROOT JAVA_HOME VIRTUAL_ENV CONDA_PREFIX
    PYENV_ROOT NVM_DIR VOLTA_HOME PNPM_HOME ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR MISE_CONFIG_DIR DEVELOPER_DIR SDKROOT";

/// The variables that every engine gets, those that match `own`, and those that `SHADOW_HOST_ENV` names.
/// In a pattern, a `*` stands for any start or end.
pub fn allowed(context: &Context, own: &[&str]) -> Vec<(OsString, OsString)> {
    let listed = BASICS.split_whitespace().chain(TOOLCHAINS.split_whitespace());
    named_by_user(context, &listed.chain(own.iter().copied()).collect::<Vec<_>>())
}

/// The variables that match `patterns`, and those that `SHADOW_HOST_ENV` names.
pub fn named_by_user(context: &Context, patterns: &[impl AsRef<str>]) -> Vec<(OsString, OsString)> {
    let extra = context.var("SHADOW_HOST_ENV").unwrap_or_default();
    let patterns = patterns.iter().map(AsRef::as_ref);
    let patterns: Vec<_> = patterns.chain(extra.split([',', ' ', '\n'])).collect();
    let is_allowed = |name: &str| patterns.iter().any(|pattern| matches(pattern, name));
    context
        .vars()
        .into_iter()
        .filter(|(name, _)| name.to_str().is_some_and(is_allowed))
        .collect()
}

fn matches(pattern: &str, name: &str) -> bool {
    pattern.split_once('*').map_or(pattern == name, |(start, end)| {
        name.starts_with(start) && name.ends_with(end)
    })
}
