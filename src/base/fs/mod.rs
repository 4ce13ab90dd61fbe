//! Files: bounded reads, atomic and durable writes, and locks that die with their process.

mod lock;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use snafu::{ResultExt, Snafu, ensure};

use crate::base::error::{Advice, Advise, Code};
use crate::base::{fault, text};
pub use lock::Lock;
use lock::{Patience, open_locked};

pub const WRITE_HINT: &str = "free some disk space or fix the permissions, then run the same command again";

#[derive(Debug, Snafu)]
#[snafu(visibility(pub(crate)))]
pub enum Error {
    #[snafu(display("cannot read {}", path.display()))]
    Read { path: PathBuf, source: io::Error },
    #[snafu(display("{} is larger than {}", path.display(), size(*most)))]
    TooLarge { path: PathBuf, most: u64 },
    #[snafu(display("cannot write {}", path.display()))]
    Write { path: PathBuf, source: io::Error },
    #[snafu(display("interrupted while waiting for the lock {}", path.display()))]
    Cancelled { path: PathBuf },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::Read { .. } => Code::UnreadableFile.advise("check the path and its permissions"),
            Self::TooLarge { .. } => Code::InputTooLarge.advise("split or shorten the file"),
            Self::Write { .. } => Code::WriteFailed.advise(WRITE_HINT),
            Self::Cancelled { .. } => Code::Interrupted.advise("run the same command again"),
        }
    }
}

fn size(bytes: u64) -> String {
    if bytes >= 1 << 20 {
        format!("{} MiB", bytes >> 20)
    } else {
        format!("{} KiB", bytes >> 10)
    }
}

/// Whether the error only says that nothing is at the path.
pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// The file's bytes, or `None` if there is no such file. One above `most` bytes is refused unread.
pub fn read(path: &Path, most: u64) -> Result<Option<Vec<u8>>, Error> {
    let file = match File::open(path) {
        Err(error) if is_absent(&error) => return Ok(None),
        opened => opened.context(ReadSnafu { path })?,
    };
    let length = file.metadata().context(ReadSnafu { path })?.len();
    ensure!(length <= most, TooLargeSnafu { path, most });
    let mut bytes = Vec::with_capacity(usize::try_from(length).unwrap_or_default() + 1);
    file.take(most + 1)
        .read_to_end(&mut bytes)
        .context(ReadSnafu { path })?;
    ensure!(bytes.len() as u64 <= most, TooLargeSnafu { path, most });
    Ok(Some(bytes))
}

/// [`read`] as text. A file that is not there is empty.
pub fn read_text(path: &Path, most: u64) -> Result<String, Error> {
    Ok(text::from_bytes(&read(path, most)?.unwrap_or_default()).into_owned())
}

/// [`replace`] with a value as JSON.
pub fn replace_json(path: &Path, value: &impl serde::Serialize) -> Result<(), Error> {
    let bytes = serde_json::to_vec(value)
        .map_err(io::Error::from)
        .context(WriteSnafu { path })?;
    replace(path, &bytes)
}

/// Replaces a file whole or not at all, and durably. It keeps the file's mode, writes through a
/// symbolic link, and creates missing folders.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mode = fs::metadata(&target).ok().map(|old| old.mode());
    write_and_rename(&target, bytes, mode).context(WriteSnafu { path })
}

/// [`replace`] for a script: the result is executable, and a symbolic link is replaced, not followed.
pub fn replace_executable(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    write_and_rename(path, bytes, Some(0o755)).context(WriteSnafu { path })
}

fn write_and_rename(path: &Path, bytes: &[u8], mode: Option<u32>) -> io::Result<()> {
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // One fixed, locked name: the next write reuses what a kill left, so no litter builds up.
    let draft = folder.join(format!(
        ".{}.shadow-new",
        path.file_name().unwrap_or_default().display()
    ));
    let mut file = open_locked(&draft, Patience::Endless)?.ok_or(ErrorKind::WouldBlock)?;
    let written = (|| {
        file.set_len(0)?;
        if let Some(mode) = mode {
            file.set_permissions(fs::Permissions::from_mode(mode))?;
        }
        file.write_all(bytes)?;
        file.sync_all()?;
        fault::point("file-drafted");
        fs::rename(&draft, path)
    })();
    if written.is_err() {
        let _ = fs::remove_file(&draft);
    }
    written?;
    sync_folder(folder);
    Ok(())
}

/// Makes a rename in `folder` durable. The rename is already visible, so it cannot be reported as
/// failed, and some file systems cannot sync a folder at all.
pub fn sync_folder(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}

/// Removes a file, or a folder with all in it, read-only parts included. Absence is success.
pub fn remove(path: &Path) -> Result<(), Error> {
    let removed = match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            make_writable(path);
            fs::remove_dir_all(path)
        }),
        _ => fs::remove_file(path),
    };
    removed
        .or_else(|error| if is_absent(&error) { Ok(()) } else { Err(error) })
        .context(WriteSnafu { path })
}

fn make_writable(folder: &Path) {
    let _ = fs::set_permissions(folder, fs::Permissions::from_mode(0o700));
    for entry in entries(folder).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())) {
        make_writable(&entry.path());
    }
}

/// What a folder holds; nothing if it cannot be read.
pub fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// The path from a repository's root of what is called `word` in `folder`. No file is looked at.
/// `None` for a path that leaves the repository, or is its root.
pub fn from_root(folder: &str, word: &str) -> Option<String> {
    let joined = Path::new(folder).join(word);
    let mut names = Vec::new();
    for part in joined.components() {
        match part {
            Component::Normal(name) => names.push(name.to_str()?),
            Component::ParentDir => _ = names.pop()?,
            Component::CurDir => {}
            Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(names.join("/")).filter(|path| !path.is_empty())
}

/// A path as a message shows it: from `root` if it is below it.
pub fn shown(root: &Path, path: &Path) -> String {
    text::clean(&path.strip_prefix(root).unwrap_or(path).to_string_lossy()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replace_keeps_the_mode_and_the_link_and_leaves_no_draft() {
        let dir = tempfile::tempdir().unwrap();
        let (real, link) = (dir.path().join("real"), dir.path().join("link"));
        fs::write(&real, "old").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        std::os::unix::fs::symlink(&real, &link).unwrap();
        fs::write(dir.path().join(".real.shadow-new"), "left by a kill").unwrap();
        replace(&link, b"new").unwrap();
        assert_eq!(fs::read(&real).unwrap(), b"new");
        assert_eq!(fs::metadata(&real).unwrap().mode() & 0o777, 0o640);
        assert!(link.is_symlink());
        assert_eq!(entries(dir.path()).count(), 2);
    }

    #[test]
    fn a_lock_is_inherited_only_when_it_is_free_and_still_there() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("a/lock");
        let held = Lock::try_take(&path).unwrap().unwrap();
        assert!(Lock::inherit(&path).is_none());
        drop(held);
        Lock::inherit(&path).unwrap().remove().unwrap();
        assert!(Lock::inherit(&path).is_none());
    }
}
