//! What set-up puts in a clone's config and attributes, and how to take it out again.

use crate::base::context::Context;
use std::path::{Path, PathBuf};

use super::{Git, Remote, Repo, Result};
use crate::base::fs::Lock;
use crate::base::id::PlanPath;

const DRIVER_KEY: &str = "merge.shadow.driver";
/// Git takes a driver that cannot be run for a conflict, so the fallback is spelled out.
const DRIVER: &str = "if command -v git-shadow >/dev/null 2>&1; then git-shadow merge-driver %O %A %B %L %P; \
    else git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B; fi";
/// Where our refspecs lead, and no one else's.
const TRACKING: &str = ":refs/shadow/remotes/";

impl Repo {
    /// `core.hooksPath`, with `~` expanded.
    pub fn hooks_path(&self) -> Option<PathBuf> {
        let value = PathBuf::from(self.config("core.hooksPath")?);
        Some(
            value
                .strip_prefix("~")
                .ok()
                .zip(self.context().home())
                .map_or(value.clone(), |(rest, home)| home.join(rest)),
        )
    }

    /// The file that gives a config key its value; `None` if the environment or `-c` does.
    pub fn config_file_of(&self, section: &str, name: &str) -> Option<PathBuf> {
        let config = self.gix.config_snapshot();
        let last = config
            .plumbing()
            .sections_by_name(section)?
            .filter(|section| section.value(name).is_some())
            .last()?;
        last.meta()
            .path
            .as_deref()
            .map(|path| path.canonicalize().unwrap_or_else(|_| path.to_owned()))
    }

    /// The attributes of this clone alone, which no commit carries.
    pub fn attributes_file(&self) -> PathBuf {
        self.common_dir().join("info/attributes")
    }

    pub fn has_merge_driver(&self) -> bool {
        self.config(DRIVER_KEY).as_deref() == Some(DRIVER)
    }

    pub fn set_merge_driver(&self, held: &Lock) -> Result<()> {
        self.configure(held, &["--replace-all", DRIVER_KEY, DRIVER])
    }

    /// Whether there was one.
    pub fn unset_merge_driver(&self, held: &Lock) -> Result<bool> {
        self.unset(held, DRIVER_KEY, ".*")
    }

    /// The remote's fetch refspecs that bring a board.
    pub fn board_refspecs(&self, remote: &Remote) -> Vec<String> {
        self.config_all(&fetch_key(remote))
            .into_iter()
            .filter(|refspec| refspec.contains(TRACKING))
            .collect()
    }

    /// Makes this the remote's only refspec for a board.
    pub fn set_board_refspec(&self, held: &Lock, remote: &Remote, refspec: &str) -> Result<()> {
        self.configure(held, &["--replace-all", &fetch_key(remote), refspec, TRACKING])
    }

    /// Whether there was one.
    pub fn unset_board_refspecs(&self, held: &Lock, remote: &Remote) -> Result<bool> {
        self.unset(held, &fetch_key(remote), TRACKING)
    }

    fn unset(&self, held: &Lock, key: &str, pattern: &str) -> Result<bool> {
        let is_set = self
            .git(["config", "--local", "--get-all", key, pattern])
            .find()?
            .is_some();
        if is_set {
            self.configure(held, &["--unset-all", key, pattern])?;
        }
        Ok(is_set)
    }

    /// `held` is the lock under which set-up is done.
    fn configure(&self, held: &Lock, args: &[&str]) -> Result<()> {
        self.git(["config", "--local"])
            .args(args)
            .locking(Some(held))
            .run()
            .map(drop)
    }
}

fn fetch_key(remote: &Remote) -> String {
    format!("remote.{}.fetch", remote.as_str())
}

/// The attributes line that gives a plan the merge driver.
pub fn attribute_line(plan: &PlanPath) -> String {
    if plan.as_str().rsplit('/').next() == Some(PlanPath::FILE_NAME) {
        return format!("{} merge=shadow", PlanPath::FILE_NAME);
    }
    // Escaped once as a glob, and once more as a C string.
    let escaped = |c: char| match c {
        '*' | '?' | '[' => format!(r"\\{c}"),
        '\\' => r"\\\\".to_owned(),
        _ if c == '"' || c.is_ascii_control() => format!("\\{:03o}", u32::from(c)),
        _ => c.to_string(),
    };
    format!(
        "\"/{}\" merge=shadow",
        plan.as_str().chars().map(escaped).collect::<String>()
    )
}

/// The user's git: its version as it prints it, and the first two numbers of that.
pub fn version(context: &Context) -> Result<(String, Option<(u32, u32)>)> {
    let said = Git::in_folder(context, Path::new("/"), ["version"]).run()?;
    let version = said.trim_start_matches("git version ");
    let mut numbers = version
        .split(|c: char| !c.is_ascii_digit())
        .map(|number| number.parse().ok());
    Ok((
        version.to_owned(),
        numbers.next().flatten().zip(numbers.next().flatten()),
    ))
}
