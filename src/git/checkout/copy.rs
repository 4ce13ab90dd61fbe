//! Copies the ignored files that `accept.copy` names into a working tree of ours.

use std::path::{Path, PathBuf};

use snafu::{ResultExt, Snafu};

use crate::base::error::{Advice, Advise, Code, Result};
use crate::base::fs;
use crate::git::Repo;

#[derive(Debug, Snafu)]
enum Error {
    #[snafu(display("accept.copy names {path}, which git does not ignore"))]
    NotIgnored { path: String },
    #[snafu(display("accept.copy names {path}, which leads outside the repository"))]
    Outside { path: String },
    #[snafu(display("cannot copy {}", path.display()))]
    Copy { path: PathBuf, source: std::io::Error },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::NotIgnored { .. } => {
                Code::BadSettings.advise("add it to .gitignore, or commit it and take it out of `accept.copy`")
            }
            Self::Outside { .. } => {
                Code::BadSettings.advise("put the file itself in the repository, or have `accept.setup` fetch it")
            }
            Self::Copy { .. } => Code::WriteFailed.advise(fs::WRITE_HINT),
        }
    }
}

impl Repo {
    /// Copies files and folders, named from the root, from this worktree or else the clone's first one. A path that
    /// neither has is passed over, and nothing that `to` has already is replaced.
    pub fn copy_ignored(&self, paths: &[&str], to: &Path) -> Result<()> {
        for &path in paths {
            let Some(source) = self.source_to_copy(path)? else {
                continue;
            };
            let target = to.join(path);
            if leaves(to, &target) {
                return Err(Error::Outside { path: path.to_owned() }.into());
            }
            let parent = target.parent().unwrap_or(to);
            std::fs::create_dir_all(parent)
                .and_then(|()| copy_all(&source, &target))
                .context(CopySnafu { path: source })?;
        }
        Ok(())
    }

    /// Where [`Repo::copy_ignored`] would read a path. It is an error unless that is ignored and inside the worktree.
    pub fn source_to_copy(&self, path: &str) -> Result<Option<PathBuf>> {
        let mut roots = [self.root(), self.main_root()].into_iter();
        let Some((root, source)) = roots.find_map(|root| Some((root, root.join(path).canonicalize().ok()?))) else {
            return Ok(None);
        };
        if !source.starts_with(root) || source.starts_with(root.join(".git")) {
            return Err(Error::Outside { path: path.to_owned() }.into());
        }
        // A rule such as `build/` matches a name only if that is known to be a folder.
        let is_folder = root.join(path).symlink_metadata().is_ok_and(|found| found.is_dir());
        let name = format!("./{}{}", path.trim_end_matches('/'), if is_folder { "/" } else { "" });
        if self.git(["check-ignore", "--quiet", "--", &name]).ask()?.is_none() {
            return Err(Error::NotIgnored { path: path.to_owned() }.into());
        }
        Ok(Some(source))
    }
}

/// Whether a link in the folders above `target` leads out of `root`.
fn leaves(root: &Path, target: &Path) -> bool {
    let nearest = target.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok());
    !nearest
        .zip(root.canonicalize().ok())
        .is_some_and(|(nearest, root)| nearest.starts_with(root))
}

/// Links are copied as links, and never written through.
fn copy_all(source: &Path, target: &Path) -> std::io::Result<()> {
    let kind = source.symlink_metadata()?.file_type();
    match target.symlink_metadata() {
        Ok(there) if there.is_dir() && kind.is_dir() => {}
        Ok(_) => return Ok(()),
        Err(_) if kind.is_dir() => std::fs::create_dir(target)?,
        Err(_) if kind.is_symlink() => return std::os::unix::fs::symlink(source.read_link()?, target),
        Err(_) if kind.is_file() => return std::fs::copy(source, target).map(drop),
        // A socket or a pipe.
        Err(_) => return Ok(()),
    }
    for entry in source.read_dir()? {
        let name = entry?.file_name();
        copy_all(&source.join(&name), &target.join(&name))?;
    }
    Ok(())
}
