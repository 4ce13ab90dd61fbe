//! Moves our refs by compare-and-swap. gix's own transactions compare with a `packed-refs` that was loaded too early.
//!
//! Git's lock on a ref is the file `REF.lock`. We make ours as a second name of a draft in our own folder. A lock that
//! is the same file as the draft, found while we hold the clone's lock, is therefore a dead writer's of ours. Any
//! other may belong to a live git, and is waited for.

use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::error::Doing;
use super::lock_wait::LockWait;
use super::{Error, Oid, Repo, Result};
use crate::base::{fault, fs};

/// How long another program is given to let go of a ref's lock.
const PATIENCE: Duration = Duration::from_secs(10);
/// These only repeat what a remote said, and decide nothing. `git fetch` writes them, and may be killed.
const COPIES: [&str; 2] = ["refs/shadow/remotes/", "refs/shadow/seen/"];
/// No live fetch holds a lock on one of the [`COPIES`] for this long.
const ABANDONED_AFTER: Duration = Duration::from_secs(10);

/// The right to move our refs. Every writer in the clone holds it, and never across the network.
#[derive(Debug)]
pub struct RefLock<'a> {
    repo: &'a Repo,
    held: fs::Lock,
}

/// Git's lock on one loose ref, holding the value that the ref will get. Dropping it lets go.
struct Locked {
    target: PathBuf,
    lock: PathBuf,
    draft: PathBuf,
    is_held: bool,
}

impl Repo {
    pub fn lock_refs(&self) -> Result<RefLock<'_>> {
        let path = self.sidecar("board.lock");
        self.make_folder(path.parent().unwrap_or(&path))
            .writing(path.display())?;
        Ok(RefLock {
            repo: self,
            held: fs::Lock::wait(self.context(), &path)?,
        })
    }
}

impl RefLock<'_> {
    /// For a git that must not outlive this lock.
    pub fn held(&self) -> &fs::Lock {
        &self.held
    }

    /// Moves the ref to `new`, durably, if it holds `old`. Says whether it did.
    pub fn swap(&self, name: &str, old: Option<Oid>, new: Oid) -> Result<bool> {
        if self.repo.is_reftable {
            return self.swap_through_git(name, old, new);
        }
        let locked = self.lock_ref(name, &format!("{new}\n"))?;
        fault::point("ref-drafted");
        if self.repo.read_ref(name)? != old {
            return Ok(false);
        }
        locked.commit().writing(name)?;
        fault::point("ref-moved");
        Ok(true)
    }

    fn swap_through_git(&self, name: &str, old: Option<Oid>, new: Oid) -> Result<bool> {
        let expected = old.map(|old| old.to_string()).unwrap_or_default();
        let git = self
            .repo
            .git(["-c", "core.fsync=all", "-c", "reftable.lockTimeout=5000"]);
        let update = git.args(["update-ref", "--no-deref", name, &new.to_string(), &expected]);
        match update.locking(Some(&self.held)).run() {
            Err(_) if self.repo.read_ref(name)? != old => Ok(false),
            updated => updated.map(|_| true),
        }
    }

    /// Points the ref at `new`, whatever it holds.
    pub fn set(&self, name: &str, new: Oid) -> Result<()> {
        loop {
            let old = self.repo.read_ref(name)?;
            if old == Some(new) || self.swap(name, old, new)? {
                return Ok(());
            }
        }
    }

    pub fn delete(&self, name: &str) -> Result<()> {
        let repo = self.repo;
        if !repo.is_reftable {
            let locked = self.lock_ref(name, "")?;
            fs::remove(&locked.target)?;
        }
        // Only git rewrites packed-refs: its lock, left by a kill, would break `git gc`.
        if repo.read_ref(name)?.is_some() {
            repo.git(["update-ref", "--no-deref", "-d", name])
                .locking(Some(&self.held))
                .run()?;
        }
        Ok(())
    }

    /// Removes the lock on a ref if its holder is dead, and says whether the ref is now free. A writer of ours is
    /// known to be dead. A `git fetch` that has long held one of the [`COPIES`] is taken to be.
    fn clear_dead_lock(&self, name: &str) -> Result<bool> {
        let lock = self.lock_file(name);
        let is_copy = COPIES.iter().any(|folder| name.starts_with(folder));
        let is_dead =
            is_same_file(&lock, &self.draft_file(name)) || (is_copy && self.repo.is_older(&lock, ABANDONED_AFTER));
        if is_dead {
            fs::remove(&lock)?;
        }
        Ok(!lock.exists())
    }

    fn lock_file(&self, name: &str) -> PathBuf {
        self.repo.common_dir().join(name).with_added_extension("lock")
    }

    fn draft_file(&self, name: &str) -> PathBuf {
        self.repo
            .sidecar(&format!("ref-{}", &blake3::hash(name.as_bytes()).to_hex()[..16]))
    }

    fn lock_ref(&self, name: &str, value: &str) -> Result<Locked> {
        let mut locked = Locked {
            target: self.repo.common_dir().join(name),
            lock: self.lock_file(name),
            draft: self.draft_file(name),
            is_held: false,
        };
        self.clear_dead_lock(name)?;
        // An old draft may by now be another name of the ref itself, so it is never written again.
        fs::remove(&locked.draft)?;
        self.create(&locked.draft, value).writing(name)?;
        fault::point("ref-to-be-locked");
        let mut wait = LockWait::new(self.repo.context(), &locked.lock);
        let mut missing_folders = 0;
        loop {
            match self.try_lock(&locked, value) {
                Ok(()) => break,
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    if !self.clear_dead_lock(name)? && wait.elapsed() > PATIENCE {
                        return Err(Error::Locked {
                            path: locked.lock.clone(),
                        });
                    }
                }
                // Packing removes an empty folder at any moment. A lasting failure is the disk's.
                Err(error) if fs::is_absent(&error) && missing_folders < 20 => missing_folders += 1,
                Err(error) => return Err(error).writing(name),
            }
            wait.pause()?;
        }
        locked.is_held = true;
        Ok(locked)
    }

    fn try_lock(&self, Locked { lock, draft, .. }: &Locked, value: &str) -> io::Result<()> {
        self.repo.make_folder(lock.parent().unwrap_or(lock))?;
        match std::fs::hard_link(draft, lock) {
            // Some shared folders have no hard links. There, a lock that a kill leaves is for a person to remove.
            Err(error) if error.kind() != ErrorKind::AlreadyExists => self.create(lock, value),
            linked => linked,
        }
    }

    /// Writes a new file durably, or leaves none.
    fn create(&self, path: &Path, value: &str) -> io::Result<()> {
        let mut file = std::fs::File::create_new(path)?;
        let mut fill = || {
            gix_fs::set_shared_repository_permissions(path, self.repo.sharing())?;
            file.write_all(value.as_bytes())?;
            if value.is_empty() { Ok(()) } else { file.sync_all() }
        };
        fill().inspect_err(|_| drop(std::fs::remove_file(path)))
    }
}

impl Repo {
    /// Waits, at most until `deadline`, for the locks that are now on our copies of a remote's refs.
    pub(super) fn wait_for_locked_copies(&self, deadline: Instant) -> Result<()> {
        for lock in COPIES.iter().flat_map(|folder| self.ref_locks(folder)) {
            let name = lock.strip_prefix(self.common_dir()).unwrap_or(&lock).with_extension("");
            let mut wait = LockWait::new(self.context(), &lock);
            while !self.lock_refs()?.clear_dead_lock(&name.to_string_lossy())? && Instant::now() < deadline {
                wait.pause()?;
            }
        }
        Ok(())
    }

    /// The lock files of the loose refs below `folder`.
    pub fn ref_locks(&self, folder: &str) -> Vec<PathBuf> {
        let mut locks = Vec::new();
        let mut folders = vec![self.common_dir().join(folder)];
        while let Some(folder) = folders.pop() {
            for entry in fs::entries(&folder) {
                let path = entry.path();
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push(path);
                } else if path.extension().is_some_and(|end| end == "lock") {
                    locks.push(path);
                }
            }
        }
        locks
    }

    /// Whether the file was last written longer ago than `age`.
    pub fn is_older(&self, path: &Path, age: Duration) -> bool {
        let written = path.symlink_metadata().and_then(|file| file.modified());
        written.is_ok_and(|at| {
            self.context()
                .system_time()
                .duration_since(at)
                .is_ok_and(|since| since > age)
        })
    }
}

impl Locked {
    fn commit(mut self) -> io::Result<()> {
        std::fs::rename(&self.lock, &self.target)?;
        self.is_held = false;
        self.target.parent().inspect(|folder| fs::sync_folder(folder));
        Ok(())
    }
}

impl Drop for Locked {
    fn drop(&mut self) {
        if self.is_held {
            let _ = std::fs::remove_file(&self.lock);
        }
        // While our lock stands, the draft is what shows it to be ours.
        if !is_same_file(&self.lock, &self.draft) {
            let _ = std::fs::remove_file(&self.draft);
        }
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    let id = |path: &Path| path.symlink_metadata().map(|file| (file.dev(), file.ino()));
    id(a).is_ok_and(|a| id(b).is_ok_and(|b| a == b))
}
