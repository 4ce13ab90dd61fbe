//! Tells the files that work left outside its commits from those that can be made again.
//!
//! A file can be made again if it is still as set-up or `accept.copy` left it, or lies in a cache or a build folder.
//! Any other ignored file may be source that an ignore rule caught. It is kept beside the workspace, and comes back
//! when the row is next worked on.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use snafu::ResultExt;

use super::{Holder, Workspace, for_job};
use crate::base::error::Result;
use crate::base::fs;
use crate::git::checkout::row_worktree::{Difference, Uncommitted};

/// In the worktree's git folder: the [`Leftover::mark`] of all that set-up made, one on each line.
const MADE: &str = "shadow-ignored";
/// Names that only tools use. So is any folder with a `CACHEDIR.TAG`, such as Cargo's `target`.
const CACHES: [&str; 16] = [
    "node_modules",
    "__pycache__",
    ".venv",
    ".shadow-venv",
    ".tox",
    ".nox",
    ".hypothesis",
    ".coverage",
    ".gradle",
    ".next",
    ".nyc_output",
    ".turbo",
    ".eslintcache",
    ".pnp.cjs",
    ".DS_Store",
    ".cc-writes",
];
const CACHE_EXTENSIONS: [&str; 3] = ["pyc", "egg-info", "tsbuildinfo"];

/// One file that no commit has, or a whole cache.
struct Leftover {
    /// From the workspace's root.
    path: PathBuf,
    /// The file or folder above it that git listed.
    listed: PathBuf,
    kind: Kind,
    /// Changes whenever the file does.
    mark: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Cache,
    Ignored,
    Uncommitted,
    UncommittedInSubmodule,
}

impl Workspace<'_> {
    /// Where the work's ignored files are while the row has no folder.
    pub fn ignored_folder(&self) -> PathBuf {
        self.ignored_folder_of(self.holder)
    }

    fn ignored_folder_of(&self, holder: Holder) -> PathBuf {
        let name = holder.file_name(&self.home.plan, self.row);
        for_job::jobs_folder(&self.home.repo).join(format!("{name}.ignored"))
    }

    /// The ignored files that the work made, as git lists them: a folder stands for all that is in it.
    pub fn new_ignored(&self) -> Result<Vec<String>> {
        let ignored = self.works(Kind::Ignored)?.into_iter();
        let mut listed: Vec<_> = ignored.map(|file| file.listed.to_string_lossy().into_owned()).collect();
        listed.dedup();
        Ok(listed)
    }

    pub(super) fn has_uncommitted_work(&self) -> Result<bool> {
        Ok(self.all_of_the_works()?.iter().any(|file| file.kind != Kind::Ignored))
    }

    pub(super) fn change_in_a_submodule(&self) -> Result<Option<PathBuf>> {
        if !self.root().join(".gitmodules").exists() {
            return Ok(None);
        }
        Ok(self.works(Kind::UncommittedInSubmodule)?.pop().map(|file| file.path))
    }

    /// Runs `set_up`, and notes all that is then in the folder and was not the work's before, however it ends. Gives
    /// those files, less caches.
    pub(super) fn noting_what_is_made(&self, set_up: impl FnOnce() -> Result<()>) -> Result<Vec<String>> {
        let works: HashSet<_> = self.all_of_the_works()?.into_iter().map(|file| file.path).collect();
        fs::remove(&self.made_file())?;
        let outcome = set_up();
        let mut made = self.leftovers()?;
        made.retain(|file| file.kind != Kind::Cache && !works.contains(&file.path));
        let marks: Vec<_> = made.iter().map(|file| file.mark.as_str()).collect();
        fs::replace(&self.made_file(), marks.join("\n").as_bytes())?;
        outcome?;
        Ok(made
            .iter()
            .map(|file| file.path.to_string_lossy().into_owned())
            .collect())
    }

    /// Has ignored files count as the work's from now on, though no set-up was noted.
    pub(super) fn note_work(&self) -> Result<()> {
        if !self.made_file().exists() {
            fs::replace(&self.made_file(), b"")?;
        }
        Ok(())
    }

    pub(super) fn set_ignored_aside(&self) -> Result<()> {
        // A job that was killed during its set-up has called no engine there.
        if self.holder == Holder::Run && !self.made_file().exists() {
            return Ok(());
        }
        let kept = self.ignored_folder();
        for file in self.works(Kind::Ignored)? {
            move_file(&file.path, self.root(), &kept)?;
        }
        Ok(())
    }

    /// A kept file takes the place of one that set-up made, and of no other. A seat also gets a run's. An engine does
    /// not get a seat's, which may be a person's secrets.
    pub(super) fn bring_ignored_back(&self) -> Result<()> {
        for holder in [self.holder, Holder::Run] {
            let kept = self.ignored_folder_of(holder);
            if !kept.is_dir() {
                continue;
            }
            let made = self.made()?;
            let is_replaceable = |file: &Leftover| file.kind == Kind::Ignored && made.contains(&file.mark);
            let replaceable = self.leftovers()?.into_iter().filter(is_replaceable);
            let replaceable: HashSet<_> = replaceable.map(|file| file.path).collect();
            let mut is_emptied = true;
            for path in files_in(&kept, Path::new(""), &|_| false)? {
                if replaceable.contains(&path) || is_free(self.root(), &path) {
                    move_file(&path, &kept, self.root())?;
                } else {
                    is_emptied = false;
                }
            }
            if is_emptied {
                fs::remove(&kept)?;
            }
        }
        Ok(())
    }

    fn made_file(&self) -> PathBuf {
        self.worktree.record().join(MADE)
    }

    fn made(&self) -> Result<HashSet<String>> {
        let marks = fs::read_text(&self.made_file(), 1 << 30)?;
        Ok(marks.lines().map(str::to_owned).collect())
    }

    fn works(&self, kind: Kind) -> Result<Vec<Leftover>> {
        let mut files = self.all_of_the_works()?;
        files.retain(|file| file.kind == kind);
        Ok(files)
    }

    /// All that cannot be made again.
    fn all_of_the_works(&self) -> Result<Vec<Leftover>> {
        let (made, mut files) = (self.made()?, self.leftovers()?);
        files.retain(|file| file.kind != Kind::Cache && !made.contains(&file.mark));
        Ok(files)
    }

    fn leftovers(&self) -> Result<Vec<Leftover>> {
        let mut found = Vec::new();
        if !self.worktree.exists() {
            return Ok(found);
        }
        let mut builds = self.last_set_up().unwrap_or_default().kept_folders;
        builds.extend(self.settings.accept_keep().into_iter().map(str::to_owned));
        for listed in self.worktree.uncommitted()? {
            let is_cache = |path: &Path| self.is_cache(&listed, path, &builds);
            let paths = match listed.difference {
                Difference::Changed => vec![listed.path.clone()],
                Difference::Ignored | Difference::Untracked => files_in(self.root(), &listed.path, &is_cache)?,
            };
            for path in paths {
                let kind = match listed.difference {
                    _ if is_cache(&path) => Kind::Cache,
                    Difference::Ignored => Kind::Ignored,
                    _ if listed.is_in_submodule => Kind::UncommittedInSubmodule,
                    _ => Kind::Uncommitted,
                };
                let file = self.root().join(&path).symlink_metadata().ok();
                let version = file.map(|file| (file.ino(), file.len(), file.mtime(), file.mtime_nsec()));
                let mark = blake3::hash(format!("{path:?} {:?} {version:?}", listed.difference).as_bytes());
                found.push(Leftover {
                    mark: format!("{:.24}", mark.to_hex()),
                    listed: listed.path.clone(),
                    path,
                    kind,
                });
            }
        }
        Ok(found)
    }

    /// Whether `path`, which git listed or is inside what it listed, is a cache or one of `builds`, or lies in one.
    fn is_cache(&self, listed: &Uncommitted, path: &Path, builds: &[String]) -> bool {
        let could_be = match listed.difference {
            Difference::Ignored => true,
            // Our ignore rules do not reach into a submodule.
            Difference::Untracked => listed.is_in_submodule,
            Difference::Changed => false,
        };
        let is_one = |folder: &Path| {
            CACHES.iter().any(|name| folder.ends_with(name))
                || CACHE_EXTENSIONS
                    .iter()
                    .any(|end| folder.extension() == Some(end.as_ref()))
                || builds.iter().any(|build| folder == Path::new(build))
                || self.root().join(folder).join("CACHEDIR.TAG").exists()
        };
        could_be && path.ancestors().filter(|folder| *folder != Path::new("")).any(is_one)
    }
}

/// The files and links at or under `path`, all from `root`. A folder that `is_whole` stands for what is in it.
fn files_in(root: &Path, path: &Path, is_whole: &dyn Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    // Without its last `/`, with which a link would be followed.
    let place: PathBuf = root.join(path).components().collect();
    if place.is_symlink() || !place.is_dir() || is_whole(path) {
        return Ok(vec![path.components().collect()]);
    }
    let mut files = Vec::new();
    for entry in place.read_dir().context(fs::ReadSnafu { path: &place })? {
        let name = entry.context(fs::ReadSnafu { path: &place })?.file_name();
        files.extend(files_in(root, &path.join(name), is_whole)?);
    }
    Ok(files)
}

/// Whether nothing is at `path`, and no link or file is above it.
fn is_free(root: &Path, path: &Path) -> bool {
    let kind = |path: &Path| root.join(path).symlink_metadata().ok();
    kind(path).is_none() && path.ancestors().filter_map(kind).all(|above| above.is_dir())
}

/// Moves `path` from one folder to the other, which may be on another disk.
fn move_file(path: &Path, from: &Path, to: &Path) -> Result<()> {
    let (source, target) = (from.join(path), to.join(path));
    let copy = |_| match source.read_link() {
        Ok(link) => std::os::unix::fs::symlink(link, &target),
        Err(_) => std::fs::copy(&source, &target).map(drop),
    };
    std::fs::create_dir_all(target.parent().unwrap_or(to))
        .and_then(|()| std::fs::rename(&source, &target).or_else(copy))
        .context(fs::WriteSnafu { path: &target })?;
    fs::remove(&source)?;
    // Only the folders that this has emptied go.
    for folder in path.ancestors().skip(1).filter(|folder| *folder != Path::new("")) {
        let _ = std::fs::remove_dir(from.join(folder));
    }
    Ok(())
}
