//! Keeps a lander with a slow proof from losing every race for the target.
//!
//! Turns only save work. What lands is decided by moving the branch from the very commit that was proven on.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::remote::{HeldTurn, RemoteBranch};
use crate::base::error::{Interrupted, Result};
use crate::base::fs;
use crate::base::id::Nonce;
use crate::config::RemotePrefix;
use crate::git::landing::Upstream;
use crate::git::{Oid, Pushed, Update};
use crate::project::Project;

/// Where this clone keeps its copies of the remote's turns.
const COPIES: &str = "refs/shadow-turns";
/// Added to twice the time of the last try, for the length of a turn.
const SPARE: Duration = Duration::from_secs(10);
const LONGEST_TURN: Duration = Duration::from_secs(3600);
const SHORTEST_PAUSE: Duration = Duration::from_millis(150);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);

/// Among the processes of one clone, one at a time has rows in line.
#[derive(Debug, Default)]
pub struct LocalTurns(Mutex<Weak<fs::Lock>>);

impl LocalTurns {
    /// This process's rows share the turn, but no more of them join once another process is waiting for it.
    pub fn take(&self, project: &Project) -> Result<Arc<fs::Lock>> {
        let lock = |name: &str| fs::Lock::wait(project.context(), &project.repo.git_dir().join(name));
        let mut shared = self.0.lock();
        let _next_in_line = lock("shadow-landing-next.lock")?;
        if let Some(turn) = shared.upgrade() {
            return Ok(turn);
        }
        let turn = Arc::new(lock("shadow-landing.lock")?);
        *shared = Arc::downgrade(&turn);
        Ok(turn)
    }
}

/// Among machines, one that keeps losing puts a ref at the remote, and the others hold their pushes while it is there.
#[derive(Debug)]
pub struct RemoteTurns {
    name: String,
    copy: String,
    ours: Mutex<Option<Oid>>,
    /// The last turn that this machine ended: its own, or one that outlasted its length.
    spent: Mutex<Option<Oid>>,
}

/// Ends with this machine's next landing, or else when dropped.
pub struct RemoteTurn<'a> {
    turns: &'a RemoteTurns,
    project: &'a Project,
    upstream: &'a Upstream,
    id: Oid,
    ends: Instant,
}

impl RemoteTurns {
    pub fn new(prefix: &RemotePrefix, upstream: &Upstream) -> Self {
        let key = blake3::hash(upstream.branch.as_bytes()).to_hex();
        Self {
            name: format!("{prefix}/turns/{key:.16}"),
            copy: format!("{COPIES}/{key:.16}"),
            ours: Mutex::default(),
            spent: Mutex::default(),
        }
    }

    /// A pattern, since a fetch fails for a plain name that is absent.
    pub fn refspec(&self) -> String {
        format!("+{}*:{}*", self.name, self.copy)
    }

    /// This machine's turn, if the last fetch showed it.
    pub fn held(&self, project: &Project) -> Option<HeldTurn<'_>> {
        let id = self.current(project).ok()??;
        (Some(id) == *self.ours.lock()).then_some(HeldTurn {
            name: &self.name,
            copy: &self.copy,
            id,
        })
    }

    /// Another machine's turn, if the last fetch showed one.
    pub fn of_another(&self, project: &Project) -> Result<Option<Oid>> {
        let ours = *self.ours.lock();
        Ok(self.current(project)?.filter(|turn| Some(*turn) != ours))
    }

    fn current(&self, project: &Project) -> Result<Option<Oid>> {
        let spent = *self.spent.lock();
        Ok(project.repo.read_ref(&self.copy)?.filter(|turn| Some(*turn) != spent))
    }

    /// Fetches until no other machine has the turn. Its length is timed here, so that clocks need not agree.
    pub fn wait(&self, project: &Project, remote: &RemoteBranch) -> Result<()> {
        let mut last_seen = None;
        let mut since = Instant::now();
        loop {
            remote.fetch(project)?;
            let Some(turn) = self.of_another(project)? else {
                return Ok(());
            };
            if last_seen.replace(turn) != Some(turn) {
                since = Instant::now();
            }
            let left = length_of(project, turn).saturating_sub(since.elapsed());
            if left.is_zero() {
                self.end(project, &remote.upstream, turn);
                return Ok(());
            }
            // Each turn starts with short pauses, or the machine that has waited longest would be last to see it end.
            let pause = (since.elapsed() / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            sleep(project, pause.min(left))?;
        }
    }

    /// Asks for time enough for a try that last took `needed`. `None` if the server will not keep the ref.
    pub fn take<'a>(
        &'a self,
        project: &'a Project,
        remote: &'a RemoteBranch,
        needed: Duration,
    ) -> Result<Option<RemoteTurn<'a>>> {
        let repo = &project.repo;
        let seconds = (needed * 2 + SPARE).as_secs();
        let id = repo.write_entry(
            None,
            project.context().now(),
            &format!("{seconds} seconds\n\n{}\n", Nonce::random()),
        )?;
        loop {
            self.wait(project, remote)?;
            let old = repo.read_ref(&self.copy)?;
            *self.ours.lock() = Some(id);
            let update = Update {
                name: self.name.clone(),
                old,
                new: id,
            };
            let timeout = repo.network_timeout().duration();
            let pushed = repo.push_refs(&remote.upstream.remote, &[update], false, timeout)?;
            remote.fetch(project)?;
            let now = repo.read_ref(&self.copy)?;
            if now == Some(id) || matches!(pushed, Pushed::Accepted) {
                let upstream = &remote.upstream;
                return Ok(Some(RemoteTurn {
                    turns: self,
                    project,
                    upstream,
                    id,
                    ends: Instant::now() + Duration::from_secs(seconds),
                }));
            }
            if now == old {
                return Ok(None);
            }
        }
    }

    /// If this fails, the others wait until the turn's length has passed.
    fn end(&self, project: &Project, upstream: &Upstream, turn: Oid) {
        *self.spent.lock() = Some(turn);
        let _ = project.repo.delete_remote_ref(&upstream.remote, &self.name, turn);
    }
}

impl RemoteTurn<'_> {
    pub fn lasts(&self) -> bool {
        Instant::now() < self.ends && self.is_held()
    }

    fn is_held(&self) -> bool {
        self.turns.held(self.project).is_some_and(|held| held.id == self.id)
    }
}

impl Drop for RemoteTurn<'_> {
    fn drop(&mut self) {
        if self.is_held() {
            self.turns.end(self.project, self.upstream, self.id);
        }
    }
}

fn length_of(project: &Project, turn: Oid) -> Duration {
    let message = project.repo.read_entry(turn, 200).message.unwrap_or_default();
    let seconds = message.split(' ').next().and_then(|seconds| seconds.parse().ok());
    Duration::from_secs(seconds.unwrap_or(0)).min(LONGEST_TURN)
}

fn sleep(project: &Project, length: Duration) -> Result<()> {
    let began = Instant::now();
    while began.elapsed() < length {
        if project.context().is_cancelled() {
            return Err(Interrupted.into());
        }
        std::thread::sleep(Duration::from_millis(25));
    }
    Ok(())
}
