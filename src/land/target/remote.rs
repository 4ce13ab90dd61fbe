//! A branch of a remote that work lands on or is proposed for, as this process last saw it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use parking_lot::{Mutex, MutexGuard};

use super::Error;
use crate::base::error::Result;
use crate::base::fault;
use crate::base::id::PlanPath;
use crate::board::{Board, Mode, Writer};
use crate::git::landing::Upstream;
use crate::git::{self, Oid, Pushed, Update};
use crate::land::record::Completions;
use crate::project::Project;
use crate::workspace::Holder;

/// How often a push is made while the branch stands still. A renewal of a lease, or a lock at the server, can fail one.
const PUSHES: usize = 3;
/// Holds the branches of `land --pr`.
const RECEIPT_BRANCHES: &str = "shadow-land";

#[derive(Debug)]
pub struct RemoteBranch {
    pub upstream: Upstream,
    /// What comes along with each fetch.
    refspecs: Vec<String>,
    tip: Mutex<Oid>,
    /// When the last fetch began. It is held through each fetch and push, so that an old answer never follows a new one.
    exchange: Mutex<Instant>,
    has_atomic_pushes: AtomicBool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sent {
    Taken,
    /// Someone else moved the branch first.
    Overtaken,
}

/// This machine's turn to land.
#[derive(Clone, Copy, Debug)]
pub struct HeldTurn<'a> {
    /// Its ref at the remote.
    pub name: &'a str,
    /// The ref that has our copy of that.
    pub copy: &'a str,
    pub id: Oid,
}

impl RemoteBranch {
    /// Fetches it, with the board, the branches that we push and whatever `more` names.
    pub fn open(project: &Project, upstream: Upstream, more: Vec<String>) -> Result<Self> {
        let mut refspecs = vec![upstream.refspec()];
        refspecs.extend(
            [Holder::Run.branches(), RECEIPT_BRANCHES].map(|folder| upstream.beside(&format!("{folder}/*")).refspec()),
        );
        refspecs.extend(more);
        let began = Instant::now();
        let tip = fetch(project, &upstream, &refspecs)?;
        Ok(Self {
            upstream,
            refspecs,
            tip: Mutex::new(tip),
            exchange: Mutex::new(began),
            has_atomic_pushes: AtomicBool::new(true),
        })
    }

    /// The default branch of the remote that the project came from.
    pub fn open_default(project: &Project) -> Result<Self> {
        let remote = project.repo.origin().ok_or(Error::NoDefaultBranch)?;
        let upstream = project
            .repo
            .ask_default_branch(&remote)?
            .ok_or(Error::NoDefaultBranch)?;
        Self::open(project, upstream, Vec::new())
    }

    /// The branch that brings a plan's receipts.
    pub fn receipts_branch(&self, plan: &PlanPath) -> Upstream {
        let key = if *plan == PlanPath::root() {
            String::new()
        } else {
            format!("{}-", plan.key())
        };
        self.upstream.beside(&format!("{RECEIPT_BRANCHES}/{key}receipts"))
    }

    pub fn tip(&self) -> Oid {
        *self.tip.lock()
    }

    /// Learns where it stands now. Threads that ask at once share one fetch.
    pub fn fetch(&self, project: &Project) -> Result<Oid> {
        let asked = Instant::now();
        let mut exchange = self.exchange.lock();
        if *exchange < asked {
            self.fetch_now(project, &mut exchange)?;
        }
        Ok(self.tip())
    }

    fn fetch_now(&self, project: &Project, exchange: &mut MutexGuard<'_, Instant>) -> Result<()> {
        let began = Instant::now();
        let (lost, tip) = (self.tip(), fetch(project, &self.upstream, &self.refspecs)?);
        if !project.repo.contains(tip, lost) {
            let upstream = self.upstream.clone();
            return Err(Error::Rewritten { upstream, lost }.into());
        }
        *self.tip.lock() = tip;
        **exchange = began;
        Ok(())
    }

    /// Moves another branch of the same remote ahead from `old`. False if someone else moved it first.
    pub fn send_branch(&self, project: &Project, branch: &Upstream, old: Option<Oid>, new: Oid) -> Result<bool> {
        Ok(self.send(project, branch, old, new, &Completions::default(), None)? == Sent::Taken)
    }

    /// Moves this branch, or another of the same remote, from `old` to `new`, and completes rows on the board.
    /// Where both cannot be one atomic push, the code goes first. The first push also ends this machine's turn.
    pub fn send(
        &self,
        project: &Project,
        branch: &Upstream,
        old: Option<Oid>,
        new: Oid,
        completions: &Completions,
        turn: Option<HeldTurn<'_>>,
    ) -> Result<Sent> {
        let mut exchange = self.exchange.lock();
        let mut pushes = 0;
        loop {
            let board = Board::of(&project.repo);
            let writer = Writer::new(&board, &project.settings()?, Mode::Online)?;
            let is_atomic = !completions.is_empty()
                && writer.remote() == Some(&branch.remote)
                && self.has_atomic_pushes.load(Ordering::Relaxed);
            if !is_atomic && !completions.is_empty() {
                writer.refresh(project.plan.key())?;
            }
            let prepared = if is_atomic {
                completions.prepare(project, &writer, &branch.remote)?
            } else {
                completions.check_owned(project).map(|()| Vec::new())?
            };
            let mut updates = vec![Update {
                name: branch.name(),
                old,
                new,
            }];
            updates.extend(prepared.iter().map(|prepared| prepared.update.clone()));
            fault::point("landing-prepared");
            let turn = turn.filter(|_| pushes == 0);
            let deleted = turn.map(|turn| (turn.name, turn.id));
            let pushed = project.repo.push_code(&branch.remote, &updates, deleted, is_atomic)?;
            fault::point("landing-pushed");
            if let Pushed::Accepted = pushed {
                project.repo.lock_refs()?.set(&branch.tracking(), new)?;
                if branch.branch == self.upstream.branch {
                    *self.tip.lock() = new;
                }
                if let Some(turn) = turn {
                    project.repo.lock_refs()?.delete(turn.copy)?;
                }
                drop(exchange);
                fault::point("code-sent");
                writer.confirm(&prepared)?;
                return Ok(finish(project, completions));
            }
            if is_atomic && pushed.lacks_atomic() {
                self.has_atomic_pushes.store(false, Ordering::Relaxed);
                continue;
            }
            // Git's words for a lost race and for a refusal are alike, so only ids are compared.
            self.fetch_now(project, &mut exchange)?;
            let now = project.repo.resolve(&branch.tracking())?;
            if now.is_some_and(|now| project.repo.contains(now, new)) {
                return Ok(finish(project, completions));
            }
            pushes += 1;
            let (remote, upstream) = (branch.remote.clone(), branch.clone());
            match pushed {
                _ if now != old => return Ok(Sent::Overtaken),
                Pushed::Unanswered(why) => return Err(Error::NoAnswer { remote, why }.into()),
                Pushed::Rejected(said) if pushes == PUSHES => return Err(Error::PushRefused { upstream, said }.into()),
                _ => git::pause(pushes + 2),
            }
        }
    }
}

/// The code is at the remote, so a board that cannot be written now is no reason to call the landing failed.
fn finish(project: &Project, completions: &Completions) -> Sent {
    if let Err(failure) = completions.record_each(project) {
        let warning = format!("the work is pushed, but the board does not show it yet: {failure}");
        project.context().warn(warning);
    }
    Sent::Taken
}

/// Fetches the board too, in the same connection where one remote has both. If not, the board comes first, so that
/// each completion which is seen has its code seen too.
fn fetch(project: &Project, upstream: &Upstream, refspecs: &[String]) -> Result<Oid> {
    let repo = &project.repo;
    let board = Board::of(repo);
    let writer = Writer::new(&board, &project.settings()?, Mode::Online)?;
    let timeout = repo.network_timeout().duration();
    if writer.remote() == Some(&upstream.remote) {
        writer.fetch_with(&upstream.remote, Some(project.plan.key()), refspecs, timeout)?;
        writer.confirm_location(&upstream.remote)?;
    } else {
        writer.refresh(project.plan.key())?;
        repo.fetch_all(&upstream.remote, refspecs, timeout)?;
    }
    Ok(repo.resolve(&upstream.tracking())?.ok_or_else(|| Error::NoUpstream {
        branch: upstream.branch.clone(),
    })?)
}
