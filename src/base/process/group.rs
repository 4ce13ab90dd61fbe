//! A process group that ends even when we are killed.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

use crate::base::fs;

/// SIGTERM comes first, since a program that put its own children in other groups ends them only then.
/// `$1` is the respite, and `$2` is the group as `kill` names it.
const GUARD: &str = r#"trap '' TERM INT HUP TTIN TTOU; read _; [ "$1" = 0 ] || command -p sleep "$1"
kill -s TERM -- "$2"; command -p sleep 1; kill -s KILL -- "$2""#;

/// Its guard is a shell that waits on a pipe from us. However we die, the pipe closes and the shell kills the group.
/// Until we reap the group's leader, its id cannot be given to anyone else.
#[derive(Debug)]
pub struct Group {
    guard: std::process::Child,
    /// `None` where the guard leads the group.
    leader: Option<std::process::Child>,
}

impl Group {
    /// A group for one child. If we die, it has `respite`, in whole seconds, to finish by itself.
    pub(super) fn new(respite: Duration) -> io::Result<Self> {
        Ok(Self {
            guard: start_guard(respite, "0")?,
            leader: None,
        })
    }

    /// A group for many children, one after another, which spares each the start of a guard.
    /// The guard stays outside, so it outlives the kill that follows each child. The leader exits at once.
    pub fn reusable() -> io::Result<Self> {
        let leader = super::spawn::child(shell().args(["-c", ":"]).stdin(Stdio::null()))?;
        Ok(Self {
            guard: start_guard(Duration::ZERO, &format!("-{}", leader.id()))?,
            leader: Some(leader),
        })
    }

    pub(super) fn admit(&self, command: &mut Command) {
        command.process_group(self.id().as_raw_pid());
    }

    pub(super) fn signal(&self, signal: Signal) {
        let _ = kill_process_group(self.id(), signal);
    }

    fn id(&self) -> Pid {
        Pid::from_child(self.leader.as_ref().unwrap_or(&self.guard))
    }
}

impl Drop for Group {
    /// Dismisses the guard and the leader alone.
    fn drop(&mut self) {
        for child in std::iter::once(&mut self.guard).chain(&mut self.leader) {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

fn start_guard(respite: Duration, group: &str) -> io::Result<std::process::Child> {
    let args = ["-c", GUARD, "guard", &respite.as_secs().to_string(), group];
    super::spawn::child(shell().args(args).stdin(Stdio::piped()))
}

/// A silent shell that leads a new group.
fn shell() -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.env_clear().current_dir("/").process_group(0);
    shell.stdout(Stdio::null()).stderr(Stdio::null());
    shell
}

/// A process and its descendants, as far as the system lists them. Linux does.
pub fn family(head: Pid) -> Vec<Pid> {
    let mut members = vec![head];
    let mut next = 0;
    while let Some(member) = members.get(next) {
        let threads = fs::entries(format!("/proc/{}/task", member.as_raw_pid()).as_ref());
        members.extend(threads.flat_map(|thread| children_of(&thread.path())));
        next += 1;
    }
    members
}

/// `thread` is a folder under `/proc`.
pub fn children_of(thread: &Path) -> Vec<Pid> {
    let children = std::fs::read_to_string(thread.join("children")).unwrap_or_default();
    children
        .split_whitespace()
        .filter_map(|child| Pid::from_raw(child.parse().ok()?))
        .collect()
}
