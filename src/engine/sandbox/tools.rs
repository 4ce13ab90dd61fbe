//! The toolchains that a confined command may read, although they lie in a hidden folder.

use std::path::{Path, PathBuf};

use super::{Access, Rules, user_path};
use crate::base::context::Context;
use crate::base::fs;

/// The variable that names a toolchain's folder, and where that is under HOME without it.
const MANAGERS: [(&str, &str); 10] = [
    ("RUSTUP_HOME", ".rustup"),
    ("PYENV_ROOT", ".pyenv"),
    ("RBENV_ROOT", ".rbenv"),
    ("NVM_DIR", ".nvm"),
    ("VOLTA_HOME", ".volta"),
    ("FNM_DIR", ".local/share/fnm"),
    ("ASDF_DATA_DIR", ".asdf"),
    ("MISE_DATA_DIR", ".local/share/mise"),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"),
    ("SDKMAN_DIR", ".sdkman"),
];
/// Other toolchains, and the files that choose a version, under HOME.
const OTHERS: &str = ".local/lib .local/share/uv/tools .local/share/pipx .local/pipx .local/share/pypoetry .nix-profile
    .bun/bin .deno/bin .jdks sdk .conda/envs miniconda3 anaconda3 miniforge3 micromamba Library/Python Library/Java
    .tool-versions .python-version .nvmrc .node-version";
/// Variables that name a toolchain, or the certificates that it trusts.
const PATH_VARS: &str = "GOROOT JAVA_HOME CONDA_PREFIX VIRTUAL_ENV ASDF_DIR PNPM_HOME SSL_CERT_FILE SSL_CERT_DIR
    NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT CARGO_HTTP_CAINFO";
/// What names and programs need of `/run`, where the sockets of the user's session and of docker are hidden.
const SYSTEM: &str = "/etc/resolv.conf /run/systemd/resolve /run/nscd /run/current-system /run/opengl-driver";

/// The variable and the folder of each version manager that is installed.
pub fn managers(context: &Context) -> Vec<(&'static str, PathBuf)> {
    let locate = |(name, usual): (&'static str, &str)| {
        let folder = context
            .var_os(name)
            .map(PathBuf::from)
            .or_else(|| user_path(context, usual))?;
        folder.is_dir().then_some((name, folder))
    };
    MANAGERS.into_iter().filter_map(locate).collect()
}

/// Opens the usual toolchains, and whatever `search_path` finds.
pub fn reveal(rules: &mut Rules, context: &Context, search_path: impl Iterator<Item = PathBuf>) {
    let mut known: Vec<_> = managers(context).into_iter().map(|(_, folder)| folder).collect();
    known.extend(OTHERS.split_whitespace().filter_map(|place| user_path(context, place)));
    let named = PATH_VARS.split_whitespace().filter_map(|name| context.var_os(name));
    known.extend(named.map(PathBuf::from));
    known.extend(SYSTEM.split(' ').map(PathBuf::from));
    let home = context.home().unwrap_or_default();
    known.retain(|path| path.is_absolute() && !home.starts_with(path));
    rules.add(Access::Reveal, known);

    let mut seen = Vec::new();
    for folder in search_path.filter(|folder| folder.is_absolute()) {
        if home.starts_with(&folder) || seen.contains(&folder) {
            continue;
        }
        let was_hidden = folder.canonicalize().is_ok_and(|real| rules.hides(&real));
        rules.add(Access::Reveal, [folder.as_path(), installation(&folder, &home)]);
        if was_hidden {
            let links = fs::entries(&folder).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
            links.for_each(|link| reveal_program(rules, context, &link.path()));
        }
        seen.push(folder);
    }
}

/// Opens a program, and the installation that it is part of.
pub fn reveal_program(rules: &mut Rules, context: &Context, program: &Path) {
    let Ok(real) = program.canonicalize() else { return };
    rules.add(Access::Reveal, [program]);
    let packages = real
        .ancestors()
        .filter(|folder| folder.ends_with("node_modules"))
        .last();
    let bin = real.parent().filter(|folder| folder.ends_with("bin"));
    let home = context.home().unwrap_or_default();
    rules.add(Access::Reveal, packages.or(bin.map(|bin| installation(bin, &home))));
}

/// The folder above `bin` if that holds one program's libraries, else `bin` itself. A project's checkout is never
/// taken for one, since it may have an `.env`.
fn installation<'a>(bin: &'a Path, home: &Path) -> &'a Path {
    let is_installation = |above: &&Path| {
        let has_libraries = ["lib", "libexec", "pkg"].iter().any(|name| above.join(name).is_dir());
        let is_shared = home.starts_with(above) || above.ends_with(".local");
        bin.ends_with("bin") && has_libraries && !is_shared && !above.join(".git").exists()
    };
    bin.parent().filter(is_installation).unwrap_or(bin)
}
