//! A settings folder for one call, which holds none of the user's instructions, hooks or servers.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use snafu::ResultExt;

use super::Scratch;
use super::adapter::Facts;
use crate::base::context::Context;
use crate::base::fs;

const LOGIN_BYTES: u64 = 1 << 20;

/// The login is linked, not copied, so no credential is stored and a refreshed one is not lost.
pub struct Home {
    pub path: PathBuf,
    /// The user's login file, and our link to it.
    login: Option<(PathBuf, PathBuf)>,
    /// A temporary folder that stays writable inside the evaluation sandbox.
    pub tmp: PathBuf,
    scratch: Scratch,
}

impl Home {
    pub fn new(context: &Context, facts: &Facts) -> Result<Self, fs::Error> {
        let scratch = Scratch::new(context)?;
        let path = scratch.folder("home")?;
        let tmp = scratch.folder("tmp")?;
        let users = facts.settings_folder(context);
        let mut login = None;
        for &name in facts.login_file.iter().chain(facts.settings_files) {
            if let Some(original) = users.as_ref().and_then(|users| users.join(name).canonicalize().ok()) {
                let link = path.join(name);
                symlink(&original, &link).context(fs::WriteSnafu { path: &link })?;
                if facts.login_file == Some(name) {
                    login = Some((original, link));
                }
            }
        }
        Ok(Self {
            path,
            login,
            tmp,
            scratch,
        })
    }

    /// What the engine must be able to write: these folders, and the login that it may refresh.
    pub fn writable(&self) -> Vec<PathBuf> {
        let login = self.login.iter().map(|(original, _)| original.clone());
        login.chain([self.scratch.path().to_owned()]).collect()
    }

    pub fn write(&self, name: &str, text: &str) -> Result<(), fs::Error> {
        let path = self.path.join(name);
        let folder = path.parent().unwrap_or(&self.path);
        let written = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, text));
        written.context(fs::WriteSnafu { path })
    }

    /// Makes a stand-in for HOME, with a link to each of its entries but those named. A version manager's
    /// shim, or a command that fetches a token, still finds its files there.
    pub fn user_folder_without(&self, real: Option<&Path>, left_out: &[&str]) -> Result<PathBuf, fs::Error> {
        let folder = self.scratch.folder("user")?;
        for entry in real.into_iter().flat_map(fs::entries) {
            if !left_out.iter().any(|name| entry.file_name() == *name) {
                let link = folder.join(entry.file_name());
                symlink(entry.path(), &link).context(fs::WriteSnafu { path: &link })?;
            }
        }
        Ok(folder)
    }
}

impl Drop for Home {
    /// An engine that saves by renaming has replaced the link, and the old token may be void by now.
    fn drop(&mut self) {
        if let Some((original, link)) = &self.login
            && link.symlink_metadata().is_ok_and(|found| found.is_file())
            && let Ok(Some(refreshed)) = fs::read(link, LOGIN_BYTES)
            && serde_json::from_slice::<serde_json::Value>(&refreshed).is_ok_and(|login| login.is_object())
        {
            let _ = fs::replace(original, &refreshed);
        }
    }
}
