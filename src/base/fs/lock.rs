//! Locks that die with their process.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use snafu::{OptionExt, ResultExt};

use super::{CancelledSnafu, Error, WriteSnafu, remove};
use crate::base::context::Context;

/// How often a wait looks at the cancel token.
const TICK: Duration = Duration::from_millis(25);
/// How long a wait goes on after a cancel. Most locks are held for an instant, and the waiter may be saving work.
const AFTER_CANCEL: Duration = Duration::from_secs(1);
/// How long a wait lasts that begins after a cancel, and so is part of the clean-up.
const FOR_CLEAN_UP: Duration = Duration::from_secs(10);

/// How long to wait for a lock that someone else holds.
#[derive(Clone, Copy)]
pub enum Patience<'a> {
    None,
    UntilCancelled(&'a Context),
    Endless,
}

/// An exclusive lock on a file. The operating system releases it when its process dies.
#[derive(Debug)]
pub struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    /// Waits for the lock, creating the file and its folders if need be.
    pub fn wait(context: &Context, path: &Path) -> Result<Self, Error> {
        if let Some(lock) = Self::try_take(path)? {
            return Ok(lock);
        }
        context.trace(|| format!("waiting for the lock {}", path.display()));
        let started = Instant::now();
        let lock = Self::open(path, Patience::UntilCancelled(context))?.context(CancelledSnafu { path })?;
        context.trace(|| format!("took the lock {} after {:.1?}", path.display(), started.elapsed()));
        Ok(lock)
    }

    /// `None` while someone else holds it.
    pub fn try_take(path: &Path) -> Result<Option<Self>, Error> {
        Self::open(path, Patience::None)
    }

    /// The lock on a file that exists and whose holder is gone.
    pub fn inherit(path: &Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        (file.try_lock().is_ok() && is_at(&file, path)).then(|| Self {
            file,
            path: path.to_owned(),
        })
    }

    fn open(path: &Path, patience: Patience<'_>) -> Result<Option<Self>, Error> {
        let file = open_locked(path, patience).or_else(|error| match (error.kind(), path.parent()) {
            (ErrorKind::NotFound, Some(folder)) => {
                fs::create_dir_all(folder).and_then(|()| open_locked(path, patience))
            }
            _ => Err(error),
        });
        let file = file.context(WriteSnafu { path })?;
        // Whatever our umask, another user of a shared repository must be able to open it, or could never lock it.
        if let Some(file) = file
            .as_ref()
            .filter(|file| file.metadata().is_ok_and(|found| found.mode() & 0o044 != 0o044))
        {
            let _ = file.set_permissions(fs::Permissions::from_mode(0o644));
        }
        Ok(file.map(|file| Self {
            file,
            path: path.to_owned(),
        }))
    }

    /// Another descriptor for the same lock. Dropping `self` releases the lock for both.
    pub fn share(&self) -> io::Result<File> {
        self.file.try_clone()
    }

    /// Removes the file while still holding it, so that nobody inherits it.
    pub fn remove(self) -> Result<(), Error> {
        remove(&self.path)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A child that another thread is just starting shares the descriptor until it execs.
        let _ = self.file.unlock();
    }
}

/// `None` if the lock was not free in time.
pub fn open_locked(path: &Path, patience: Patience<'_>) -> io::Result<Option<File>> {
    loop {
        let no_follow = rustix::fs::OFlags::NOFOLLOW.bits().cast_signed();
        let opened = OpenOptions::new()
            .write(true)
            .create(true)
            .truncate(false)
            .custom_flags(no_follow)
            .open(path);
        // In a shared repository the file may be another user's. Reading is enough to lock it.
        let file = opened.or_else(|error| match error.kind() {
            ErrorKind::PermissionDenied => File::open(path).map_err(|_| error),
            _ => Err(error),
        })?;
        let Some(file) = lock(file, patience)? else {
            return Ok(None);
        };
        // The last holder may have renamed or removed the file while we waited.
        if is_at(&file, path) {
            return Ok(Some(file));
        }
    }
}

fn is_at(file: &File, path: &Path) -> bool {
    matches!((file.metadata(), fs::metadata(path)), (Ok(a), Ok(b)) if (a.dev(), a.ino()) == (b.dev(), b.ino()))
}

fn lock(file: File, patience: Patience<'_>) -> io::Result<Option<File>> {
    match patience {
        Patience::None => match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        },
        Patience::UntilCancelled(context) => lock_unless_cancelled(context, file),
        Patience::Endless => lock_blocking(file).map(Some),
    }
}

fn lock_blocking(file: File) -> io::Result<File> {
    loop {
        match file.lock() {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            locked => return locked.map(|()| file),
        }
    }
}

/// The system call cannot be cancelled, so a thread makes it. If nobody waits any more when that thread gets the
/// lock, it drops the file, which frees the lock again.
fn lock_unless_cancelled(context: &Context, file: File) -> io::Result<Option<File>> {
    let (sender, locked) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(lock_blocking(file)))?;
    let mut deadline = context.is_cancelled().then(|| Instant::now() + FOR_CLEAN_UP);
    while deadline.is_none_or(|deadline| Instant::now() < deadline) {
        if let Ok(file) = locked.recv_timeout(TICK) {
            return file.map(Some);
        }
        if context.is_cancelled() {
            deadline.get_or_insert_with(|| Instant::now() + AFTER_CANCEL);
        }
    }
    Ok(None)
}
