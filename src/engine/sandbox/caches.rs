//! The caches of confined commands. Each repository has its own, which the user's builds never read.

use std::path::{Path, PathBuf};

use super::{Access, Confinement, Rules, make_folders, user_path};
use crate::base::context::Context;

/// The variable that names a cache, and where that is under HOME without it. A variable gives the cache a path that
/// stays the same from one command to the next, which build tools need in order to stay warm.
const BY_VARIABLE: [(&str, &str); 15] = [
    ("XDG_CACHE_HOME", ".cache"),
    ("CARGO_HOME", ".cargo"),
    ("GOPATH", "go"),
    ("GOCACHE", ".cache/go-build"),
    ("PIP_CACHE_DIR", ".cache/pip"),
    ("UV_CACHE_DIR", ".cache/uv"),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"),
    ("POETRY_CACHE_DIR", ".cache/pypoetry"),
    ("PRE_COMMIT_HOME", ".cache/pre-commit"),
    ("npm_config_cache", ".npm"),
    ("COREPACK_HOME", ".cache/node/corepack"),
    ("pnpm_config_store_dir", PNPM_STORE),
    ("YARN_GLOBAL_FOLDER", ".yarn/berry"),
    ("BUN_INSTALL_CACHE_DIR", ".bun/install/cache"),
    ("GRADLE_USER_HOME", ".gradle"),
];
/// The caches that tools find through HOME alone.
const BY_LINK: [&str; 6] = [
    ".cache",
    "Library/Caches",
    ".m2/repository",
    ".m2/wrapper",
    ".nuget/packages",
    ".gem",
];
const PNPM_STORE: &str = ".local/share/pnpm/store";

#[derive(Clone, Debug)]
pub struct Caches {
    folder: PathBuf,
}

impl Caches {
    /// Those of a checkout of the repository that has this git folder. Engines work in the state folder, and share
    /// none with proofs, so that a dependency which an engine patches in its cache proves nothing.
    pub fn of(context: &Context, root: &Path, git_dir: &Path) -> Self {
        let state = context.state_dir().and_then(|state| state.canonicalize().ok());
        let is_for_work = state.is_some_and(|state| root.canonicalize().is_ok_and(|root| root.starts_with(state)));
        let all = user_path(context, ".cache/shadow").unwrap_or_else(|| context.temp_dir().join("shadow-caches"));
        let key = blake3::hash(git_dir.as_os_str().as_encoded_bytes()).to_hex();
        Self {
            folder: all
                .join(format!("{key:.12}"))
                .join(if is_for_work { "work" } else { "proofs" }),
        }
    }

    pub fn open(&self, rules: &mut Rules) {
        make_folders(&self.writable());
        rules.add(Access::Write, self.writable());
    }

    /// We write cargo's settings into the first, so a command must not be able to put a link in its place.
    pub fn writable(&self) -> [PathBuf; 2] {
        [self.cargo_home(), self.folder.join("home")]
    }

    pub fn cargo_home(&self) -> PathBuf {
        self.folder.join("cargo")
    }

    pub fn pnpm_store(&self) -> PathBuf {
        self.path_of(PNPM_STORE)
    }

    fn path_of(&self, place: &str) -> PathBuf {
        match place {
            ".cargo" => self.cargo_home(),
            _ => self.folder.join("home").join(place),
        }
    }

    /// What points each tool at its cache: ours, or the user's own if they have opened that.
    pub fn variables(&self, context: &Context, confinement: &Confinement) -> Vec<(&'static str, PathBuf)> {
        let locate = |(name, place): (&'static str, &str)| {
            let users = context
                .var_os(name)
                .map(PathBuf::from)
                .or_else(|| user_path(context, place));
            match users {
                Some(users) if confinement.writable.iter().any(|open| users.starts_with(open)) => Some((name, users)),
                // The links in the command's home folder lead to what the user opened in theirs.
                Some(users) if place == ".cache" && confinement.named().any(|open| open.starts_with(&users)) => None,
                _ => Some((name, self.path_of(place))),
            }
        };
        BY_VARIABLE.into_iter().filter_map(locate).collect()
    }

    /// Places under HOME, each with the folder that it stands for.
    pub fn links(&self) -> impl Iterator<Item = (&'static str, PathBuf)> {
        BY_LINK.into_iter().map(|place| (place, self.path_of(place)))
    }
}
