//! One exchange with the remote: a leased push, and if that fails, a look at what the remote holds.

use std::time::{Duration, Instant};

use super::chain::Relation;
use super::names::{BOARD, LOST};
use super::writer::ROUNDS;
use super::{Error, Journal, JournalId, Result, SyncProblem, Writer};
use crate::base::id::PlanKey;
use crate::base::{fault, fs};
use crate::board::claim::{Record, Slot};
use crate::config::RemotePrefix;
use crate::git::{self, Oid, Pushed, RefLock, Remote, Update};

/// Marks that this clone has been told what a write publishes.
const TOLD_MARKER: &str = "told";

/// One ref's move at the remote.
#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub journal_id: JournalId,
    pub old: Option<Oid>,
    pub new: Oid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sent {
    Won,
    /// Another writer came first, so this push can never land. The tracking refs are fresh.
    Overtaken,
}

/// Where a tracking ref's value came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum News {
    /// The remote has just said it.
    FirstHand,
    Old,
}

/// How the moves of one push depend on each other.
#[derive(Clone, Copy, Debug)]
pub(super) enum Atomicity<'a> {
    EachAlone,
    /// All moves land or none does, and none unless the remote's default branch is as last seen, if that is given.
    AllOrNone(Option<&'a Update>),
}

impl Move {
    pub fn under(self, prefix: &RemotePrefix) -> Update {
        Update {
            name: self.journal_id.under(prefix),
            old: self.old,
            new: self.new,
        }
    }
}

impl Writer<'_> {
    /// Fetches a plan's journals, unless that was done already or there is no remote to ask.
    pub fn refresh(&self, key: PlanKey) -> Result<bool> {
        let Some(remote) = self
            .remote()
            .filter(|_| !self.has_fetched.get() && !self.board.is_private(key))
        else {
            return Ok(false);
        };
        self.fetch(remote, Some(key), self.timeout())?;
        self.gather(remote)?;
        Ok(true)
    }

    pub(super) fn timeout(&self) -> Duration {
        self.board.repo.network_timeout().duration()
    }

    /// Fetches the journals of one plan or of all, from wherever the remote's default branch now says that they are.
    pub(super) fn fetch(&self, remote: &Remote, key: Option<PlanKey>, timeout: Duration) -> Result<()> {
        self.fetch_with(remote, key, &[], timeout)
    }

    /// Fetches a plan's journals, and in the same connection what the refspecs in `more` name.
    pub fn fetch_with(&self, remote: &Remote, key: Option<PlanKey>, more: &[String], timeout: Duration) -> Result<()> {
        for _ in 0..ROUNDS {
            let prefix = self.prefix(remote)?;
            let all = self.board.refspec(&prefix).unwrap_or_default();
            let mut refspecs = vec![key.map_or_else(|| all.clone(), |key| all.replace("/*", &format!("/{key}/*")))];
            refspecs.extend_from_slice(more);
            self.fetch_and_locate(remote, refspecs, timeout)?;
            if self.prefix(remote)? == prefix {
                self.has_fetched.set(true);
                fault::point("fetched");
                return Ok(());
            }
        }
        Err(Error::Contended { slot: Slot::Lanes })
    }

    /// The move of `lanes` that goes with `record`, if it needs one.
    pub(super) fn lanes_move(&self, journal_id: JournalId, record: &Record) -> Result<Option<Move>> {
        let Some((lanes, listing)) = self.board.lanes_for(journal_id, record, self.sight())? else {
            return Ok(None);
        };
        let new = self.store(lanes.parent(self.board.repo), &listing)?;
        Ok(Some(Move {
            journal_id: lanes.journal_id,
            old: lanes.lease(),
            new,
        }))
    }

    /// Pushes a journal's move, and with it, atomically, that of `lanes`. Git's words for a lost race and
    /// for a refusal are alike, so only ids are compared.
    pub(super) fn send(&self, remote: &Remote, main: Move, lanes: Option<Move>) -> Result<Sent> {
        let moves: Vec<_> = [main].into_iter().chain(lanes).collect();
        self.send_moves(remote, main, &moves)
            .map_err(|error| error.of_write(main.journal_id.slot))
    }

    pub(super) fn send_moves(&self, remote: &Remote, main: Move, moves: &[Move]) -> Result<Sent> {
        let mut was_refused = false;
        loop {
            let prefix = self.prefix(remote)?;
            if self.gather(remote)? {
                return Ok(if self.has(main)? { Sent::Won } else { Sent::Overtaken });
            }
            let watch = self.watch();
            let atomicity = if moves.len() > 1 || watch.is_some() {
                Atomicity::AllOrNone(watch.as_ref())
            } else {
                Atomicity::EachAlone
            };
            let started = Instant::now();
            let whole = self.timeout();
            let failure = match self.push(remote, moves, atomicity, whole.mul_f32(0.8))? {
                Pushed::Accepted => return Ok(Sent::Won),
                failure if failure.lacks_atomic() && moves.len() > 1 => {
                    return Err(Error::NoAtomic { remote: remote.clone() });
                }
                failure if failure.lacks_atomic() && watch.is_some() => {
                    self.stop_watching(remote)?;
                    continue;
                }
                failure => failure,
            };
            if matches!(failure, Pushed::Rejected(_)) && self.has_sibling_won(moves)? {
                return Ok(Sent::Overtaken);
            }
            let left = whole.saturating_sub(started.elapsed()).max(whole / 10);
            match (self.fetch(remote, Some(main.journal_id.key), left), &failure) {
                (Err(Error::NoAnswer { .. }), Pushed::Unanswered(why)) => {
                    return Err(Error::silent(remote, why.clone()));
                }
                (fetched, _) => fetched?,
            }
            let has_board_moved = self.gather(remote)? || self.prefix(remote)? != prefix;
            if self.has(main)? {
                moves.iter().try_for_each(|moved| self.follow(moved.journal_id))?;
                return Ok(Sent::Won);
            }
            if has_board_moved || self.is_overtaken(remote, moves)? {
                return Ok(Sent::Overtaken);
            }
            match failure {
                Pushed::Unanswered(why) => return Err(Error::silent(remote, why)),
                _ if watch.is_some_and(|watch| Some(watch.new) != self.default_tip()) => {}
                Pushed::Rejected(said) if was_refused => {
                    return Err(Error::Rejected {
                        remote: remote.clone(),
                        prefix,
                        said,
                    });
                }
                // The remote's ref may only have been locked for a moment.
                _ => {
                    was_refused = true;
                    (0..3).for_each(|_| git::pause(3));
                }
            }
        }
    }

    /// Whether another writer in this clone has moved `lanes` on since, so that a fetch would tell nothing new.
    fn has_sibling_won(&self, moves: &[Move]) -> Result<bool> {
        let [main, lanes] = moves else { return Ok(false) };
        let now = self.board.journal(lanes.journal_id)?;
        let is_ours = now
            .confirmed
            .record()
            .is_some_and(|last| last.mark.clone == self.board.clone_id());
        Ok(is_ours && now.lease() != lanes.old && !self.has(*main)?)
    }

    /// Whether, as just fetched, the remote no longer holds what one of the moves expects.
    fn is_overtaken(&self, remote: &Remote, moves: &[Move]) -> Result<bool> {
        for &Move { journal_id, old, .. } in moves {
            let journal = self.board.journal(journal_id)?;
            if journal.seen == old {
                continue;
            }
            if journal.relation == Relation::Behind && journal.base == old {
                return Err(Error::Vanished {
                    remote: remote.clone(),
                    slot: journal_id.slot,
                });
            }
            return self.follow(journal_id).map(|()| true);
        }
        Ok(false)
    }

    /// Whether the remote was last seen to have the move's commit, or a descendant.
    pub(super) fn has(&self, moved: Move) -> Result<bool> {
        let seen = self.board.seen(moved.journal_id)?;
        Ok(self.board.chain(moved.journal_id, seen).has(moved.new, moved.old))
    }

    /// One `git push`. Our refs move only if it is accepted.
    pub(super) fn push(
        &self,
        remote: &Remote,
        moves: &[Move],
        atomicity: Atomicity<'_>,
        timeout: Duration,
    ) -> Result<Pushed> {
        let prefix = self.prefix(remote)?;
        self.announce(remote, &prefix);
        self.suggest_init();
        let mut updates: Vec<_> = moves.iter().map(|moved| moved.under(&prefix)).collect();
        if let Atomicity::AllOrNone(watch) = atomicity {
            updates.extend(watch.cloned());
        }
        fault::point("pushing");
        let is_atomic = matches!(atomicity, Atomicity::AllOrNone(_));
        let pushed = self.board.repo.push_refs(remote, &updates, is_atomic, timeout)?;
        fault::point("pushed");
        if matches!(pushed, Pushed::Accepted) {
            moves.iter().try_for_each(|moved| self.take_in(*moved))?;
        }
        Ok(pushed)
    }

    /// Moves the tracking ref and ours to a commit that the remote has accepted.
    pub(super) fn take_in(&self, Move { journal_id, old, new }: Move) -> Result<()> {
        let lock = self.board.repo.lock_refs()?;
        let seen = self.board.seen(journal_id)?;
        if (seen == old || self.board.chain(journal_id, Some(new)).relation(seen) != Relation::Current)
            && let Some(tracking) = &self.board.tracking
        {
            lock.set(&journal_id.under(tracking), new)?;
        }
        if let Some(problem) = self.advance(&lock, journal_id, News::FirstHand)? {
            self.context.warn(problem.message);
        }
        Ok(())
    }

    /// Says once in a clone what a write publishes.
    fn announce(&self, remote: &Remote, prefix: &RemotePrefix) {
        let repo = self.board.repo;
        if self.board.has_marker(TOLD_MARKER) {
            return;
        }
        self.context.note(format!(
            "claims are published to {remote} ({}) under {prefix}/: the row's id and paths, the seat, its branch, \
             times and notes, and never code or task text.\nTo keep the board local, run `git config shadow.remote none`.",
            repo.shown_url(remote)
        ));
        let _ = fs::replace(&repo.sidecar(TOLD_MARKER), b"");
    }

    /// [`Writer::advance`], as far as what has been fetched can be trusted.
    pub(super) fn follow(&self, journal_id: JournalId) -> Result<()> {
        if self.board.seen(journal_id)? != self.board.repo.read_ref(&journal_id.under(BOARD))? {
            let news = if self.has_fetched.get() {
                News::FirstHand
            } else {
                News::Old
            };
            let problem = self.advance(&self.board.repo.lock_refs()?, journal_id, news)?;
            problem.inspect(|problem| self.context.warn(problem.message.as_str()));
        }
        Ok(())
    }

    /// Fast-forwards our ref to what the remote confirmed, never onto a record that cannot be read.
    /// Only first-hand news replaces our journal with one that was restarted.
    pub(super) fn advance(&self, lock: &RefLock<'_>, journal_id: JournalId, news: News) -> Result<Option<SyncProblem>> {
        let journal = self.board.journal(journal_id)?;
        let is_due = journal.base != journal.own && !journal.is_waiting() && journal.confirmed.record().is_some();
        let is_restarted = journal.relation == Relation::Restarted;
        let Some(base) = journal
            .base
            .filter(|_| is_due && (news == News::FirstHand || !is_restarted))
        else {
            return Ok(None);
        };
        if is_restarted {
            keep(lock, &journal)?;
        }
        lock.swap(&journal_id.under(BOARD), journal.own, base)?;
        Ok(
            (is_restarted && journal_id.slot != Slot::Lanes)
                .then(|| SyncProblem::restarted(journal_id, &journal.state)),
        )
    }
}

/// Keeps our side of a journal under `lost/`.
pub(super) fn keep(lock: &RefLock<'_>, journal: &Journal) -> Result<()> {
    let Some(own) = journal.own else { return Ok(()) };
    Ok(lock.set(&format!("{}-{}", journal.journal_id.under(LOST), own.short()), own)?)
}
