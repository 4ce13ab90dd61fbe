//! The one sandbox for whatever runs files that an engine may have written.
//!
//! | File | Job |
//! |---|---|
//! | `confinement` | Whether commands are confined, and what the user has opened |
//! | `rules` | What may be touched, for any backend |
//! | `backend`, `landlock` | bubblewrap, Landlock and sandbox-exec |
//! | `tools`, `caches`, `home`, `variables` | What a command needs in order to build and test |
//! | `logins` | What it must not get |
//! | `obstacle` | Whether confinement is why it failed |

mod backend;
mod caches;
mod confinement;
mod home;
#[cfg(target_os = "linux")]
mod landlock;
mod logins;
mod obstacle;
mod rules;
mod tools;
mod variables;

#[cfg(not(target_os = "linux"))]
mod landlock {
    pub fn is_available() -> bool {
        false
    }

    pub fn restrict(_: &super::Rules, _: super::Child) -> std::io::Result<super::Child> {
        Err(std::io::ErrorKind::Unsupported.into())
    }
}

use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub use backend::Backend;
pub(super) use backend::{working_wrapper, wrapper, wrapper_args};
use caches::Caches;
pub use confinement::{Confinement, Network};
use home::Home;
pub(super) use logins::places as credentials;
pub(super) use rules::{Access, Rules};

use super::{Error, ErrorKind, Scratch};
use crate::base::context::Context;
use crate::base::fs;
use crate::base::process::Child;

/// Where other programs keep their temporary files and their sockets.
const SHARED: [&str; 3] = ["/tmp", "/var/tmp", "/run"];
/// The sockets of this computer's databases, which count as network.
const SERVERS: [&str; 3] = ["/run/postgresql", "/run/mysqld", "/run/redis"];

/// Confines one child. It holds the child's home and temporary folders, so it must outlive it.
#[derive(Debug)]
pub struct Sandbox<'a> {
    context: &'a Context,
    confinement: &'a Confinement,
    root: &'a Path,
    git_dir: &'a Path,
    backend: Backend,
    rules: Rules,
    home: PathBuf,
    /// The names of the child's variables.
    given: Vec<OsString>,
    scratch: Scratch,
}

impl Backend {
    /// What to do where no sandbox works.
    pub const INSTALL: &'static str = "install bubblewrap (`apt install bubblewrap`) and allow user namespaces";

    /// The sandbox that confined commands get here.
    pub fn require(context: &Context) -> Result<Self, Error> {
        Self::find(context).map_err(|why| {
            if context.is_cancelled() {
                return Error::named("the sandbox", ErrorKind::Interrupted, "");
            }
            Error::new(
                ErrorKind::Sandbox,
                format!("there is no working sandbox: {why}"),
                Self::INSTALL,
            )
        })
    }
}

impl<'a> Sandbox<'a> {
    /// For a command that may write the checkout at `root`, and only read the repository's `git_dir`.
    /// Fails if no sandbox works here.
    pub fn new(
        context: &'a Context,
        confinement: &'a Confinement,
        root: &'a Path,
        git_dir: &'a Path,
    ) -> Result<Self, Error> {
        let backend = Backend::require(context)?;
        let scratch = Scratch::new(context).map_err(Error::setup)?;
        let mut rules = Rules::new(confinement.network);
        rules.tmp = Some(scratch.folder("tmp").map_err(Error::setup)?);

        rules.add(Access::Private, SHARED);
        rules.add(Access::Private, [context.temp_dir()].into_iter().chain(context.home()));
        rules.add(Access::Private, context.state_dir());
        rules.add(Access::Private, checkouts(git_dir));
        rules.add(Access::Private, credentials(context));
        rules.add(Access::Hide, &confinement.hidden);

        make_folders(&confinement.writable);
        rules.add(Access::Reveal, &confinement.readable);
        rules.add(Access::Write, &confinement.writable);
        rules.add(Access::Write, [root, scratch.path()]);
        // The `.git` of a checkout decides what git runs there afterwards.
        rules.add(
            Access::ReadOnly,
            Some(root.join(".git")).filter(|pointer| !pointer.is_symlink()),
        );
        rules.add(Access::ReadOnly, [git_dir]);
        rules.add(Access::Reveal, borrowed_objects(git_dir));
        Ok(Self {
            context,
            confinement,
            root,
            git_dir,
            backend,
            rules,
            home: scratch.folder("home").map_err(Error::setup)?,
            given: Vec::new(),
            scratch,
        })
    }

    /// For a set-up, which may download, and for an engine, which has to reach its provider.
    pub fn with_network(mut self) -> Self {
        self.rules.network = Network::Open;
        self
    }

    /// The same child, confined. It keeps the variables that were set for it, and inherits only harmless ones.
    pub fn wrap(&mut self, child: Child) -> Result<Child, Error> {
        let context = self.context;
        let child = child.inheriting(variables::inherited(context, self.confinement));
        let caches = Caches::of(context, self.git_dir);
        make_folders(&caches.writable());
        self.rules.add(Access::Write, caches.writable());
        self.reveal_tools(&child);

        let home = Home {
            context,
            path: &self.home,
        };
        let [cargo, others] = caches.writable();
        let own = [self.root, self.git_dir, self.scratch.path(), &cargo, &others];
        home.furnish(&self.rules, self.confinement, &caches, &own)
            .map_err(Error::setup)?;

        let child = child.without_env(variables::PAST_HOME);
        let opened_home = context.home().filter(|home| self.confinement.writable.contains(home));
        let mut child = child
            .env("HOME", opened_home.as_ref().unwrap_or(&self.home))
            .env("TMPDIR", self.scratch.path().join("tmp"));
        for (name, folder) in caches
            .variables(context, self.confinement)
            .into_iter()
            .chain(tools::managers(context))
        {
            child = child.env(name, folder);
        }
        // Java takes the home folder from the system, uv cannot link from its cache across a mount, and mise keeps
        // its record of trusted folders out of reach.
        let child = child
            .env("MAVEN_OPTS", format!("-Duser.home={}", self.home.display()))
            .env("UV_LINK_MODE", "copy")
            .env("MISE_TRUSTED_CONFIG_PATHS", self.root);
        self.given = child.variables().map(|(name, _)| name.to_owned()).collect();
        self.backend.wrap(&self.rules, child).map_err(Error::setup)
    }

    fn reveal_tools(&mut self, child: &Child) {
        let search_path = child.variables().find(|(name, _)| *name == "PATH");
        let search_path = search_path.map(|(_, value)| value).unwrap_or_default();
        // A link in the checkout must not open what it points at.
        let folders = std::env::split_paths(search_path).filter(|folder| !folder.starts_with(self.root));
        tools::reveal(&mut self.rules, self.context, folders);
        let is_name = !child.program().as_encoded_bytes().contains(&b'/');
        if is_name
            && let Ok(program) = which::which_in(child.program(), Some(search_path), "/")
            && !program.starts_with(self.root)
        {
            tools::reveal_program(&mut self.rules, self.context, &program);
        }
        if self.rules.network == Network::Open {
            self.rules.add(Access::Reveal, SERVERS);
        }
        // cargo looks for settings in each folder above the checkout, and fails on a file that it may not read.
        if !matches!(self.backend, Backend::Bubblewrap(_))
            && let Some(config) = user_path(self.context, ".cargo/config.toml")
            && logins::taken_out(&home::read(&config)) == home::read(&config)
        {
            self.rules.add(Access::Reveal, [config]);
        }
    }

    /// Lets the child start this program, wherever the user keeps it.
    pub(super) fn reveal_program(&mut self, program: &Path) {
        tools::reveal_program(&mut self.rules, self.context, program);
    }
}

/// A path that is given from HOME, in the folder to which an XDG variable may have moved it.
fn user_path(context: &Context, place: &str) -> Option<PathBuf> {
    let moved = [
        ("XDG_CONFIG_HOME", ".config/"),
        ("XDG_CACHE_HOME", ".cache/"),
        ("XDG_DATA_HOME", ".local/share/"),
    ];
    for (name, usual) in moved {
        if let Some(rest) = place.strip_prefix(usual)
            && let Some(folder) = context
                .var_os(name)
                .map(PathBuf::from)
                .filter(|folder| folder.is_absolute())
        {
            return Some(folder.join(rest));
        }
    }
    Some(context.home()?.join(place))
}

/// Every checkout of the repository. Their ignored files hold secrets, and a proof must not test their files.
fn checkouts(git_dir: &Path) -> Vec<PathBuf> {
    let linked = fs::entries(&git_dir.join("worktrees")).map(|record| {
        let pointer = home::read(&record.path().join("gitdir"));
        record.path().join(pointer.trim_end())
    });
    let pointers = linked
        .chain([git_dir.to_owned()])
        .filter(|pointer| pointer.ends_with(".git"));
    pointers
        .filter_map(|pointer| Some(pointer.parent()?.to_owned()))
        .collect()
}

/// The object folders of other repositories that a `git clone --reference` relies on.
fn borrowed_objects(git_dir: &Path) -> Vec<PathBuf> {
    let objects = git_dir.join("objects");
    let listed = home::read(&objects.join("info/alternates"));
    listed.lines().map(|line| objects.join(line)).collect()
}

/// A sandbox can only open a folder that exists.
pub(super) fn make_folders(paths: &[PathBuf]) {
    for path in paths.iter().filter(|path| !path.exists()) {
        let _ = std::fs::create_dir_all(path);
    }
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
