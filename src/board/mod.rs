//! The board: one journal of records for each row, kept in refs.
//!
//! [`Board`] reads, and writes nothing. [`Writer`] puts one request to whoever decides: this clone's
//! lock, or the remote.

mod attempt;
mod chain;
pub mod claim;
mod clones;
mod error;
mod exchange;
mod gather;
mod journal;
mod lanes;
mod local;
mod locate;
mod location;
mod names;
mod private;
mod problem;
mod remote;
mod replay;
mod sync;
mod together;
mod writer;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;

use crate::base::fs;
use crate::base::id::{CloneId, PlanKey, RowId};
use crate::config::{RemotePrefix, Settings};
use crate::git::{self, Oid, Remote, RemoteChoice, Repo};
use chain::Chain;
pub use clones::{Clones, JournalCopy};
pub use error::Error;
use journal::Decider;
pub use journal::Journal;
pub use names::JournalId;
use names::{BOARD, LOST, REMOTES};
pub use problem::SyncProblem;
pub use remote::Prepared;
pub use sync::{IfVanished, Publish, Synced};
pub use writer::{Mode, Writer};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Marks, beside the refs, that some journal may hold an offline record, or one decided with no remote.
const OFFLINE_MARKER: &str = "has-offline";
const LOCAL_MARKER: &str = "has-local";
/// Marks a clone with no remote whose settings, at its last write, said that the board is shared.
const SHARED_MARKER: &str = "is-shared";

/// The board of every plan in a clone.
#[derive(Debug)]
pub struct Board<'a> {
    repo: &'a Repo,
    choice: RemoteChoice,
    /// Where the remote's journals were last seen.
    tracking: Option<String>,
    decider: Cell<Decider>,
    /// The plans whose claims this clone decides although it has a remote.
    private: RefCell<BTreeSet<PlanKey>>,
}

impl<'a> Board<'a> {
    pub fn of(repo: &'a Repo) -> Self {
        let choice = repo.board_remote();
        let tracking = choice.remote().map(|remote| format!("{REMOTES}/{}", remote.as_str()));
        let is_local = choice == RemoteChoice::Local && !has_marker(repo, SHARED_MARKER);
        let decider = Cell::new(if is_local { Decider::ThisClone } else { Decider::Remote });
        let board = Self {
            repo,
            choice,
            tracking,
            decider,
            private: RefCell::default(),
        };
        board.private.replace(board.private_plans());
        board
    }

    /// The remote that decides.
    pub fn remote(&self) -> Option<&Remote> {
        self.choice.remote()
    }

    /// The remote that decides this plan's claims. None does until the plan has been pushed.
    pub fn remote_of(&self, key: PlanKey) -> Option<&Remote> {
        self.remote().filter(|_| !self.is_private(key))
    }

    /// Fails when git config does not make clear who decides.
    pub fn check_choice(&self) -> Result<()> {
        match &self.choice {
            RemoteChoice::Local | RemoteChoice::Remote(_) => Ok(()),
            RemoteChoice::Missing(name) => Err(Error::MissingRemote {
                name: crate::base::text::bounded(name, 100),
            }),
            RemoteChoice::Unclear(remotes) => Err(Error::UnclearRemote {
                remotes: remotes.clone(),
            }),
        }
    }

    /// Whether this clone has the last word. It has not if there is a remote, or if the board is shared and out of reach.
    pub fn is_local(&self) -> bool {
        self.decider.get() == Decider::ThisClone
    }

    fn decider(&self, key: PlanKey) -> Decider {
        if self.is_private(key) {
            Decider::ThisClone
        } else {
            self.decider.get()
        }
    }

    /// Takes note of `board: shared`, for this write and for later readers, who do not open the settings.
    fn follow_settings(&self, settings: &Settings) -> Result<()> {
        if self.choice != RemoteChoice::Local || self.is_local() != settings.is_board_shared() {
            return Ok(());
        }
        let _lock = self.repo.lock_refs()?;
        if settings.is_board_shared() {
            fs::replace(&self.repo.sidecar(SHARED_MARKER), b"")?;
            self.decider.set(Decider::Remote);
        } else {
            fs::remove(&self.repo.sidecar(SHARED_MARKER))?;
            self.decider.set(Decider::ThisClone);
        }
        Ok(())
    }

    fn chain(&self, journal_id: JournalId, tip: Option<Oid>) -> Chain<'a> {
        Chain::new(self.repo, journal_id, tip)
    }

    /// The fetch refspec that brings the remote's board.
    pub fn refspec(&self, prefix: &RemotePrefix) -> Option<String> {
        Some(format!("+{prefix}/*:{}/*", self.tracking.as_ref()?))
    }

    /// Names this clone's clock. A copy of the clone, or another machine with the same path, differs.
    pub fn clone_id(&self) -> CloneId {
        let folder = self.repo.common_dir();
        let found = folder
            .metadata()
            .map(|found| format!("{} {:?}", found.ino(), found.created().ok()));
        CloneId::of(&[
            folder.as_os_str().as_encoded_bytes(),
            found.unwrap_or_default().as_bytes(),
        ])
    }

    /// Whether a write may be waiting for the remote. It costs two `stat` calls.
    pub fn may_have_unconfirmed(&self) -> bool {
        self.has_marker(OFFLINE_MARKER) || (!self.is_local() && self.has_marker(LOCAL_MARKER))
    }

    /// Whether this clone has a remote and has never heard what that holds.
    pub fn is_unheard(&self) -> bool {
        self.remote()
            .is_some_and(|remote| self.repo.board_refspecs(remote).is_empty())
            && !self.repo.has_fetched_refs()
            && self.private.borrow().is_empty()
    }

    fn has_marker(&self, name: &str) -> bool {
        has_marker(self.repo, name)
    }

    pub fn journal(&self, journal_id: JournalId) -> Result<Journal> {
        let seen = self.seen(journal_id)?;
        let own = self.repo.read_ref(&journal_id.under(BOARD))?;
        Ok(Journal::read(
            self.chain(journal_id, own),
            seen,
            self.decider(journal_id.key),
        ))
    }

    /// What the remote was last seen to hold.
    fn seen(&self, journal_id: JournalId) -> git::Result<Option<Oid>> {
        self.tracking
            .as_ref()
            .map_or(Ok(None), |tracking| self.repo.read_ref(&journal_id.under(tracking)))
    }

    /// The journals that these rows have. The cost does not grow with the rest of the board.
    pub fn rows(&self, key: PlanKey, rows: &[RowId]) -> Result<BTreeMap<RowId, Journal>> {
        let names: Vec<_> = rows.iter().map(RowId::bare).collect();
        let tips = self.tips(Some(key), |folder| self.repo.find_refs(folder, &names))?;
        Ok(self
            .read_all(tips)
            .filter_map(|journal| Some((journal.journal_id.row()?, journal)))
            .collect())
    }

    /// Every journal, of one plan or of all.
    pub fn journals(&self, key: Option<PlanKey>) -> Result<Vec<Journal>> {
        Ok(self.read_all(self.list(key)?).collect())
    }

    /// The journals that `is_wanted`, and any other that may be held, unknown or unconfirmed.
    pub fn live(&self, key: Option<PlanKey>, is_wanted: impl Fn(JournalId) -> bool) -> Result<Vec<Journal>> {
        let all = self.list(key)?;
        let is_settled = !self.may_have_unconfirmed();
        let mut read = BTreeMap::new();
        // These need only a look at their last commit, whose id is in `ids`.
        let mut quiet = Vec::new();
        let mut ids = Vec::new();
        for (journal_id, tips) in all {
            match (tips.own.or(tips.seen), tips.seen.or(tips.own)) {
                (Some(own), Some(seen))
                    if own == seen && (is_settled || tips.seen.is_some()) && !is_wanted(journal_id) =>
                {
                    quiet.push((journal_id, tips));
                    ids.push(own);
                }
                _ => drop(read.insert(journal_id, tips)),
            }
        }
        let are_over = self.repo.test_entries(&ids, claim::MAX_BYTES, claim::is_over);
        read.extend(
            quiet
                .into_iter()
                .zip(are_over)
                .filter_map(|(journal, is_over)| (!is_over).then_some(journal)),
        );
        Ok(self.read_all(read).collect())
    }

    /// The rows that have a journal.
    pub fn row_ids(&self, key: PlanKey) -> Result<Vec<RowId>> {
        Ok(self.list(Some(key))?.keys().filter_map(JournalId::row).collect())
    }

    /// The last records of the journals that lost to the remote's, in no order.
    pub fn lost(&self, key: PlanKey) -> Result<Vec<claim::Record>> {
        let tips = self.repo.list_refs(&format!("{LOST}/{key}"))?;
        let mut records = Vec::new();
        for (name, tip) in tips {
            let Some((slot, _)) = name.split_once('-') else {
                continue;
            };
            let Ok(slot) = slot.parse() else { continue };
            records.extend(self.chain(JournalId { key, slot }, Some(tip)).state().record().cloned());
        }
        Ok(records)
    }

    fn list(&self, key: Option<PlanKey>) -> Result<BTreeMap<JournalId, Tips>> {
        self.tips(key, |folder| self.repo.list_refs(folder))
    }

    /// Pairs our refs with the tracking refs. A name that is not a journal's is another tool's.
    fn tips(
        &self,
        key: Option<PlanKey>,
        read: impl Fn(&str) -> git::Result<BTreeMap<String, Oid>>,
    ) -> Result<BTreeMap<JournalId, Tips>> {
        let journal_ids = |top: &str| {
            let found = read(&key.map_or_else(|| top.to_owned(), |key| format!("{top}/{key}")))?;
            let journal_id = move |name: &str| match key {
                Some(key) => Some(JournalId {
                    key,
                    slot: name.parse().ok()?,
                }),
                None => name.parse().ok(),
            };
            Ok::<_, Error>(
                found
                    .into_iter()
                    .filter_map(move |(name, id)| Some((journal_id(&name)?, id))),
            )
        };
        let seen = self.tracking.as_deref().map(journal_ids).transpose()?;
        let mut tips: BTreeMap<_, _> = journal_ids(BOARD)?
            .map(|(journal_id, id)| {
                (
                    journal_id,
                    Tips {
                        own: Some(id),
                        seen: None,
                    },
                )
            })
            .collect();
        for (journal_id, id) in seen.into_iter().flatten() {
            tips.entry(journal_id).or_default().seen = Some(id);
        }
        Ok(tips)
    }

    fn read_all(&self, tips: BTreeMap<JournalId, Tips>) -> impl Iterator<Item = Journal> {
        tips.into_iter().map(|(journal_id, tips)| {
            Journal::read(
                self.chain(journal_id, tips.own),
                tips.seen,
                self.decider(journal_id.key),
            )
        })
    }
}

/// A marker that cannot be looked for counts as there, which is the careful reading of each.
fn has_marker(repo: &Repo, name: &str) -> bool {
    !repo.sidecar(name).metadata().is_err_and(|error| fs::is_absent(&error))
}

/// What our ref and the tracking ref of one journal hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Tips {
    own: Option<Oid>,
    seen: Option<Oid>,
}
