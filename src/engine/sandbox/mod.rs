//! The one sandbox for whatever runs files that an engine may have written.
//!
//! | File | Job |
//! |---|---|
//! | `confinement` | Whether commands are confined, and what the user has opened |
//! | `rules` | What may be touched, for any backend |
//! | `backend`, `landlock` | bubblewrap, Landlock and sandbox-exec |
//! | `tools`, `caches`, `home`, `variables` | What a command needs in order to build and test |
//! | `fence` | The same rules, for an engine's own sandbox |
//! | `logins` | What it must not get |
//! | `obstacle` | Whether confinement is why it failed |

mod backend;
mod caches;
mod confinement;
mod fence;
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

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

pub use backend::Backend;
pub(super) use backend::{working_wrapper, wrapper, wrapper_args};
pub(super) use caches::Caches;
pub use confinement::{Confinement, Network};
pub(super) use fence::Fence;
use home::Home;
pub(super) use logins::places as credentials;
pub(super) use obstacle::without_remedies;
pub(super) use rules::{Access, Rules};

use super::{Error, ErrorKind, Scratch};
use crate::base::context::Context;
use crate::base::fs;
use crate::base::process::{Child, VariableChanges};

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
            let message = format!("there is no working sandbox: {why}");
            Error::new(ErrorKind::Sandbox, message, Self::INSTALL).unless_interrupted(context)
        })
    }
}

impl<'a> Sandbox<'a> {
    /// For a command that may write the checkout at `root`, and only read the repository's `git_dir`.
    pub fn new(
        context: &'a Context,
        confinement: &'a Confinement,
        root: &'a Path,
        git_dir: &'a Path,
    ) -> Result<Self, Error> {
        let scratch = Scratch::new(context).map_err(Error::setup)?;
        make_folders(&confinement.writable);
        let mut rules = rules_for(context, confinement, root, git_dir);
        rules.add(Access::Write, [scratch.path()]);
        rules.tmp = Some(scratch.folder("tmp").map_err(Error::setup)?);
        Ok(Self {
            context,
            confinement,
            root,
            git_dir,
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
    /// Fails if no sandbox works here.
    pub fn wrap(&mut self, child: Child) -> Result<Child, Error> {
        let context = self.context;
        let backend = Backend::require(context)?;
        let child = child.inheriting(variables::inherited(context, self.confinement));
        let search_path = child.variables().find(|(name, _)| *name == "PATH");
        let search_path = search_path.map(|(_, value)| value.to_owned()).unwrap_or_default();

        self.hide_shared_folders();
        if self.rules.network == Network::Open {
            self.rules.add(Access::Reveal, SERVERS);
        }
        if !matches!(backend, Backend::Bubblewrap(_)) {
            self.rules.add(Access::Reveal, home::harmless_cargo_config(context));
        }
        // A link in the checkout must not open what it points at.
        if !child.program().as_encoded_bytes().contains(&b'/')
            && let Ok(program) = which::which_in(child.program(), Some(&search_path), "/")
            && !program.starts_with(self.root)
        {
            self.reveal_program(&program);
        }
        let child = child.changing_env(self.furnish(&search_path)?);
        self.given = child.variables().map(|(name, _)| name.to_owned()).collect();
        backend.wrap(&self.rules, child).map_err(Error::setup)
    }

    /// Hides other programs' temporary files and sockets.
    pub(super) fn hide_shared_folders(&mut self) {
        if !self.confinement.shows_home {
            self.rules.add(Access::Private, [self.context.temp_dir()]);
            self.rules.add(Access::Private, SHARED);
        }
    }

    /// The same confinement, for an engine to apply to its commands.
    pub(super) fn fence(&mut self, search_path: &OsStr) -> Result<Fence, Error> {
        let variables = self.furnish(search_path)?;
        Ok(Fence {
            variables,
            ..Fence::of(&self.rules)
        })
    }

    /// Opens the tools and the caches, and fills the home folder. Gives the variables that lead to them.
    fn furnish(&mut self, search_path: &OsStr) -> Result<VariableChanges, Error> {
        let (context, confinement) = (self.context, self.confinement);
        let folders = std::env::split_paths(search_path).filter(|folder| !folder.starts_with(self.root));
        tools::reveal(&mut self.rules, context, folders);
        let mut variables = VariableChanges::from([("TMPDIR".into(), Some(self.scratch.path().join("tmp").into()))]);
        if confinement.shows_home {
            return Ok(variables);
        }
        let caches = Caches::of(context, self.root, self.git_dir);
        caches.open(&mut self.rules);
        let [cargo, others] = caches.writable();
        let own = [self.root, self.git_dir, self.scratch.path(), &cargo, &others];
        let home = Home {
            context,
            path: &self.home,
        };
        home.furnish(&self.rules, confinement, &caches, &own)
            .map_err(Error::setup)?;

        let opened_home = context.home().filter(|home| confinement.writable.contains(home));
        let home = opened_home.unwrap_or_else(|| self.home.clone());
        // Java takes the home folder from the system, uv cannot link from its cache across a mount, and mise keeps
        // its record of trusted folders out of reach.
        let mut values: Vec<(&str, PathBuf)> = vec![
            ("MAVEN_OPTS", format!("-Duser.home={}", home.display()).into()),
            ("UV_LINK_MODE", "copy".into()),
            ("MISE_TRUSTED_CONFIG_PATHS", self.root.into()),
            ("HOME", home),
        ];
        values.extend(caches.variables(context, confinement));
        values.extend(tools::managers(context));
        variables.extend(variables::PAST_HOME.map(|name| (name.into(), None)));
        variables.extend(
            values
                .into_iter()
                .map(|(name, value)| (name.into(), Some(value.into()))),
        );
        Ok(variables)
    }

    /// Lets the child start this program, wherever the user keeps it.
    pub(super) fn reveal_program(&mut self, program: &Path) {
        tools::reveal_program(&mut self.rules, self.context, program);
    }
}

/// What a command in the checkout at `root` may touch, before it is given its tools.
pub(super) fn rules_for(context: &Context, confinement: &Confinement, root: &Path, git_dir: &Path) -> Rules {
    let mut rules = Rules::new(confinement.network);
    if !confinement.shows_home {
        rules.add(Access::Private, context.home().into_iter().chain(context.state_dir()));
        rules.add(Access::Private, checkouts(git_dir));
    }
    rules.add(Access::Private, credentials(context));
    rules.add(Access::Hide, &confinement.hidden);
    rules.add(Access::Reveal, &confinement.readable);
    rules.add(Access::Reveal, borrowed_objects(git_dir));
    rules.add(Access::Write, &confinement.writable);
    if confinement.protects_checkout {
        rules.add(Access::ReadOnly, [root]);
    } else {
        rules.add(Access::Write, [root]);
    }
    // The `.git` of a checkout decides what git runs there afterwards.
    let pointer = Some(root.join(".git")).filter(|pointer| !pointer.is_symlink());
    rules.add(Access::ReadOnly, pointer);
    rules.add(Access::ReadOnly, [git_dir]);
    rules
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
