//! A confined command's home folder, which lasts for that command. It has links to what the command may reach of the
//! user's, and their package settings without the logins.

use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::{Caches, Confinement, Rules, logins, user_path};
use crate::base::context::Context;
use crate::base::fs;

const MOST_BYTES: u64 = 1 << 20;
/// The files that name a registry, a mirror or a tool's version.
pub const PACKAGE_SETTINGS: &str = ".npmrc .yarnrc .yarnrc.yml .bunfig.toml .config/pnpm/rc .config/pip/pip.conf
    .pip/pip.conf .config/uv/uv.toml .config/pypoetry/config.toml .condarc .config/go/env .config/mise/config.toml
    .m2/settings.xml .gemrc";
/// The sections of git's config that a test or a download needs. Others name hooks, keys and helpers out of reach.
const GIT_SECTIONS: [&str; 6] = ["user", "init", "safe", "url", "http", "filter"];

pub struct Home<'a> {
    pub context: &'a Context,
    pub path: &'a Path,
}

impl Home<'_> {
    /// Whatever is made first at a place stays, so a file that the user opened is not replaced by its copy.
    pub fn furnish(&self, rules: &Rules, confinement: &Confinement, caches: &Caches, own: &[&Path]) -> io::Result<()> {
        if let Some(users) = self.context.home().and_then(|home| home.canonicalize().ok()) {
            let is_ours = |path: &Path| own.iter().any(|own| path.starts_with(own));
            for path in rules.opened().filter(|path| !is_ours(path)) {
                if let Ok(place) = path.strip_prefix(&users) {
                    self.link(place, path)?;
                }
            }
        }
        for (place, cache) in caches.links() {
            // A command may have put a link on the way, so nothing is made through one.
            if self.link(place.as_ref(), &cache)? && !cache.ancestors().take(2).any(Path::is_symlink) {
                let _ = std::fs::create_dir_all(cache);
            }
        }
        for place in PACKAGE_SETTINGS.split_whitespace() {
            let mut settings = logins::taken_out(&self.users_file(place));
            // With no store of its own, pnpm makes one in the checkout.
            if place == ".config/pnpm/rc" {
                settings += &format!("store-dir={}\n", caches.pnpm_store().display());
            }
            self.write(place, &settings)?;
        }
        let git = [".config/git/config", ".gitconfig"].map(|place| self.users_file(place));
        self.write(".gitconfig", &logins::taken_out(&git_sections(&git.join("\n"))))?;
        furnish_cargo(self.context, confinement, &caches.cargo_home())
    }

    fn users_file(&self, place: &str) -> String {
        user_path(self.context, place).map_or_else(String::new, |path| read(&path))
    }

    fn link(&self, place: &Path, target: &Path) -> io::Result<bool> {
        match self.vacancy(place)? {
            Some(path) => symlink(target, path).map(|()| true),
            None => Ok(false),
        }
    }

    fn write(&self, place: &str, settings: &str) -> io::Result<()> {
        if !settings.trim().is_empty()
            && let Some(path) = self.vacancy(place.as_ref())?
        {
            std::fs::write(path, settings)?;
        }
        Ok(())
    }

    /// Makes the folders for something new. `None` if the place is taken, or lies behind a link.
    fn vacancy(&self, place: &Path) -> io::Result<Option<PathBuf>> {
        let path = self.path.join(place);
        if place.ancestors().any(|part| self.path.join(part).is_symlink()) || path.exists() {
            return Ok(None);
        }
        std::fs::create_dir_all(path.parent().unwrap_or(self.path))?;
        Ok(Some(path))
    }
}

pub fn read(path: &Path) -> String {
    fs::read_text(path, MOST_BYTES).unwrap_or_default()
}

/// cargo looks for settings in each folder above a checkout, and fails on a file that it sees but may not read.
pub fn harmless_cargo_config(context: &Context) -> Option<PathBuf> {
    user_path(context, ".cargo/config.toml").filter(|config| logins::taken_out(&read(config)) == read(config))
}

/// cargo keeps its settings beside its cache, so they are put right before each command.
fn furnish_cargo(context: &Context, confinement: &Confinement, ours: &Path) -> io::Result<()> {
    let users = logins::users_cargo_home(context).unwrap_or_default();
    let is_opened = |path: &Path| confinement.named().any(|open| path.starts_with(open));
    for name in ["config", "config.toml", "credentials.toml"] {
        let (original, copy) = (users.join(name), ours.join(name));
        let wanted = match name {
            _ if is_opened(&original) => read(&original),
            "credentials.toml" => String::new(),
            _ => without_build_folders(&logins::taken_out(&read(&original))),
        };
        if wanted.is_empty() {
            fs::remove(&copy).map_err(io::Error::other)?;
        } else if read(&copy) != wanted {
            // A rename does not follow a link that a command has left there.
            let new = tempfile::NamedTempFile::new_in(ours)?;
            std::fs::write(&new, wanted)?;
            new.persist(copy)?;
        }
    }
    Ok(())
}

/// A build folder or a compiler cache that the user's own builds share is out of reach.
fn without_build_folders(config: &str) -> String {
    let is_shared = |line: &str| {
        ["target-dir", "build-dir", "rustc-wrapper"]
            .iter()
            .any(|key| line.contains(key))
    };
    config.split_inclusive('\n').filter(|line| !is_shared(line)).collect()
}

fn git_sections(config: &str) -> String {
    let mut is_wanted = false;
    let mut kept = String::new();
    for line in config.split_inclusive('\n') {
        if let Some(header) = line.trim_start().strip_prefix('[') {
            let name = header.split([' ', ']', '.']).next().unwrap_or_default();
            is_wanted = GIT_SECTIONS.iter().any(|section| section.eq_ignore_ascii_case(name));
        }
        if is_wanted {
            kept += line;
        }
    }
    kept
}
