//! One command's way to the board.

use std::cell::{Cell, RefCell};

use super::lanes::Sight;
use super::location::Location;
use super::{Board, Error, JournalId, Result};
use crate::base::context::Context;
use crate::base::fs;
use crate::base::hint::{Command, hint};
use crate::base::id::{Nonce, PlanPath};
use crate::base::time::Stamp;
use crate::board::claim::{Action, Decided, Mark, Record};
use crate::config::{RemotePrefix, Settings};
use crate::git::{Oid, Remote};

/// How often a write decides again because another writer came first.
pub(super) const ROUNDS: usize = 40;
/// Marks that this clone has been told to run `init`.
const INIT_MARKER: &str = "told-init";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// The remote decides, if there is one.
    #[default]
    Online,
    /// The write is made here and marked unconfirmed.
    Offline,
}

/// It remembers having fetched, so it is made anew after anything slow.
pub struct Writer<'a> {
    pub board: &'a Board<'a>,
    /// What this worktree's settings say. The remote's default branch outranks it.
    pub(super) own_prefix: Option<RemotePrefix>,
    /// Whether the settings speak of a board at the remote.
    pub(super) is_shared_by_settings: bool,
    /// Where the remote keeps the board, once [`Writer::locate`] has run.
    pub(super) location: RefCell<Option<Location>>,
    /// Whether the remote has just shown that `location` is still right.
    pub(super) is_location_fresh: Cell<bool>,
    /// Whether journals are being copied from a former prefix, which itself takes pushes.
    pub(super) is_gathering: Cell<bool>,
    pub(super) context: &'a Context,
    pub(super) has_fetched: Cell<bool>,
    mode: Mode,
}

impl<'a> Writer<'a> {
    pub fn new(board: &'a Board<'a>, settings: &Settings, mode: Mode) -> Result<Self> {
        board.check_choice()?;
        board.follow_settings(settings)?;
        Ok(Self {
            board,
            own_prefix: settings.remote_prefix().cloned(),
            is_shared_by_settings: settings.is_board_shared() || settings.remote_prefix().is_some(),
            location: RefCell::new(None),
            is_location_fresh: Cell::new(false),
            context: board.repo.context(),
            is_gathering: Cell::new(false),
            has_fetched: Cell::new(false),
            mode,
        })
    }

    /// The remote that this writer talks to.
    pub fn remote(&self) -> Option<&'a Remote> {
        self.board.remote().filter(|_| self.mode == Mode::Online)
    }

    /// Whether what this writer writes is final. If not, it is unconfirmed until a sync.
    pub fn confirms(&self) -> bool {
        self.remote().is_some() || self.board.is_local()
    }

    /// Puts one action to the board. When it returns a record, that record is durable and decided.
    pub fn write(&self, plan: &PlanPath, action: impl Into<Action>, time: Stamp) -> Result<Record> {
        let action = &action.into().masked();
        let journal_id = JournalId {
            key: plan.key(),
            slot: action.slot(),
        };
        let remote = self.remote_for(plan)?;
        let mark = self.mark(plan, time);
        match remote {
            Some(remote) => self.write_at(remote, journal_id, action, &mark),
            None => self.write_here(journal_id, action, mark),
        }
    }

    pub(super) fn mark(&self, plan: &PlanPath, time: Stamp) -> Mark {
        let decided = match self.remote() {
            _ if self.board.is_private(plan.key()) => Decided::Local,
            Some(_) => Decided::Remote,
            None if self.board.is_local() => Decided::Local,
            None => Decided::Offline,
        };
        Mark {
            plan: plan.clone(),
            time,
            nonce: Nonce::ordered(self.context.system_time()),
            clone: self.board.clone_id(),
            decided,
        }
    }

    /// Says once, in a clone that shares its plan, that a pull would merge the plan as plain text.
    pub(super) fn suggest_init(&self) {
        let repo = self.board.repo;
        let is_shared = self.board.remote().is_some() && self.board.private.borrow().is_empty();
        if !is_shared || repo.has_merge_driver() || self.board.has_marker(INIT_MARKER) {
            return;
        }
        self.context.note(hint![
            "run ",
            Command::new("init"),
            " once in this clone, so that a pull merges the plan row by row"
        ]);
        let _ = fs::replace(&repo.sidecar(INIT_MARKER), b"");
    }

    pub(super) fn sight(&self) -> Sight {
        if self.has_fetched.get() {
            Sight::Fresh
        } else {
            Sight::Confirmed
        }
    }

    /// Writes a record's commit. No ref points at it yet.
    pub(super) fn store(&self, parent: Option<Oid>, record: &Record) -> Result<Oid> {
        let message = record.encode().map_err(|why| Error::Unfit {
            slot: record.slot(),
            why,
        })?;
        Ok(self.board.repo.write_entry(parent, record.mark.time, &message)?)
    }

    /// [`Writer::store`] for several in a row; gives the last.
    pub(super) fn store_all(&self, parent: Option<Oid>, records: &[Record]) -> Result<Option<Oid>> {
        records
            .iter()
            .try_fold(parent, |parent, record| self.store(parent, record).map(Some))
    }
}
