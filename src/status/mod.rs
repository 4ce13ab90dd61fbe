//! The one read model: a plan and its board, read together.
//!
//! | File | Answers |
//! |---|---|
//! | `rows` | Where does a row stand, and why? Which rows can be claimed? |
//! | `claims` | Who holds what? |
//! | `next` | What moves a row on, and what should a seat do? |
//! | `tally` | How many rows have each status? |
//! | `attention` | What needs a person? |
//! | `decisions` | What can a person do about each such thing? |
//! | `detail`, `past` | What is there to say about one row, and what happened to it? |
//! | `work` | Where is a row's work? |
//! | `reopened` | Has this plan undone a completion that the board still has? |
//! | `entities` | Which plans does a view cover? |

mod attention;
mod claims;
mod decisions;
mod detail;
mod entities;
mod error;
mod next;
mod past;
mod reopened;
mod rows;
mod tally;
mod work;

pub use attention::{Attention, Concern, meaning_of};
pub use claims::{ClaimKind, HeldClaim};
pub use decisions::next_for_landed;
pub use detail::{Depth, RowDetail};
pub use entities::{Location, Reach, each_entity, open_for};
pub use error::{Error, checked_words};
pub use next::Next;
pub use past::Happening;
pub use rows::{Expired, RowStatus};
pub use tally::Tally;
pub use work::RowWork;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::OnceLock;

use crate::base::context::Context;
use crate::base::error::{Failure, Result};
use crate::base::hint::{Command, hint};
use crate::base::id::{Nonce, PlanKey, Priority, RowId, Seat};
use crate::base::secret;
use crate::base::time::Stamp;
use crate::board::claim::{Lane, Record};
use crate::board::{Board, Clones, Journal, JournalId, Writer};
use crate::plan::{self, GlobIndex, Health, Plan, Row, State};
use crate::project::Project;
use crate::run_log::{Records, RunHistory, Troubles};

pub type Journals = BTreeMap<RowId, Journal>;

/// The plan is parsed at once. The board is read when it is first asked about, and only then.
pub struct Snapshot<'a> {
    pub project: &'a Project,
    pub text: &'a str,
    pub plan: Plan<'a>,
    health: OnceLock<Health>,
    pub board: Board<'a>,
    /// The boards of the entity's other clones, where a view covers the computer.
    others: Vec<Board<'a>>,
    pub key: PlanKey,
    pub now: Stamp,
    board_state: OnceLock<Result<BoardState>>,
    branch: OnceLock<Option<String>>,
    wakes: OnceLock<HashMap<RowId, String>>,
    troubles: OnceLock<Troubles>,
    dead_runs: OnceLock<Vec<RunHistory>>,
    /// The ids of the claims that were made from this worktree.
    made_here: OnceLock<Vec<Nonce>>,
    reverted: reopened::Reverted,
}

/// What the board said when it was read.
struct BoardState {
    /// At least those of the open rows.
    journals: Journals,
    /// The claims whose paths are taken.
    lanes: Vec<Lane>,
    /// Places in `lanes`.
    taken_paths: GlobIndex<usize>,
    /// One for each row, in plan order.
    statuses: OnceLock<Vec<RowStatus>>,
    claims: OnceLock<Vec<HeldClaim>>,
}

impl BoardState {
    fn new(journals: Journals, lanes: Vec<Lane>) -> Self {
        let mut taken_paths = GlobIndex::default();
        for (at, lane) in lanes.iter().enumerate() {
            lane.paths.iter().for_each(|glob| taken_paths.insert(glob, at));
        }
        Self {
            journals,
            lanes,
            taken_paths,
            statuses: OnceLock::new(),
            claims: OnceLock::new(),
        }
    }
}

impl<'a> Snapshot<'a> {
    pub fn new(project: &'a Project, text: &'a str) -> Self {
        let plan = Plan::parse(text);
        let now = project.context().now();
        Self {
            project,
            text,
            health: OnceLock::new(),
            plan,
            board: Board::of(&project.repo),
            others: Vec::new(),
            key: project.plan.key(),
            now,
            board_state: OnceLock::new(),
            branch: OnceLock::new(),
            wakes: OnceLock::new(),
            troubles: OnceLock::new(),
            dead_runs: OnceLock::new(),
            made_here: OnceLock::new(),
            reverted: Default::default(),
        }
    }

    pub fn health(&self) -> &Health {
        self.health.get_or_init(|| self.plan.health(self.now))
    }

    /// Forgets what was read of the board, so that the next question sees a fetch or a write made since.
    pub fn reread_board(&mut self) {
        self.board_state.take();
    }

    /// Takes these journals, which cover the open rows, in place of reading them again.
    fn use_journals(&self, journals: Journals) {
        self.board_state.get_or_init(|| self.with_lanes(journals));
    }

    /// Reads each journal in whichever clone has it newest. `live` must have every row that one of them shows as held.
    fn use_other_clones(&mut self, others: Vec<Board<'a>>, live: impl Iterator<Item = RowId>) -> Result<()> {
        self.others = others;
        let rows: BTreeSet<_> = self.open_rows().chain(live).collect();
        let newest = self.clones().rows(self.key, &Vec::from_iter(rows))?;
        let journals: Journals = newest.into_iter().map(|(row, copy)| (row, copy.journal)).collect();
        let held = journals.values().filter_map(|journal| journal.state.held());
        let lanes = held.filter_map(|claim| claim.lane(claim.since)).collect();
        self.board_state = OnceLock::from(Ok(BoardState::new(journals, lanes)));
        Ok(())
    }

    fn with_lanes(&self, journals: Journals) -> Result<BoardState> {
        let lanes = self.board.lanes_given(self.key, &journals)?;
        Ok(BoardState::new(journals, lanes))
    }

    fn board_state(&self) -> Result<&BoardState> {
        let read = || self.with_lanes(self.open_journals()?);
        self.board_state.get_or_init(read).as_ref().map_err(Failure::clone)
    }

    /// The journals that the statuses come from: at least those of the open rows.
    pub fn journals(&self) -> Result<&Journals> {
        Ok(&self.board_state()?.journals)
    }

    /// Whether this worktree is known to have the branch checked out.
    pub fn is_on(&self, branch: &str) -> bool {
        let read = || self.project.repo.head().ok()?.branch;
        self.branch.get_or_init(read).as_deref() == Some(branch)
    }

    pub fn records(&self) -> Records {
        Records::of(&self.project.repo, &self.project.plan)
    }

    /// The rows that this clone's runs could not land, or found broken.
    fn troubles(&self) -> &Troubles {
        self.troubles.get_or_init(|| self.or_warn(self.records().troubles()))
    }

    /// For what only adds to a view. The plan and the board can be shown without it.
    pub fn or_warn<T: Default>(&self, read: Result<T, impl Into<Failure>>) -> T {
        read.map_err(Into::into).unwrap_or_else(|failure: Failure| {
            self.project.context().warn(hint![format!("{failure}; "), failure.hint]);
            T::default()
        })
    }

    pub fn clones(&self) -> Clones<'_> {
        Clones {
            own: &self.board,
            others: &self.others,
        }
    }

    /// A row that is not there may only have failed to parse, and the error says so.
    pub fn row(&self, id: RowId) -> Result<&Row<'a>> {
        plan::edit::find(&self.plan, id).map_err(|error| {
            let mut failure = Failure::from(error);
            if !self.health().is_clean() {
                failure.message = format!("{}, and it {}", failure.message, self.health().summary());
                failure.hint = hint!["run ", Command::new("lint")];
            }
            failure
        })
    }

    pub fn journal_id(&self, row: RowId) -> JournalId {
        JournalId::of_row(self.key, row)
    }

    /// Reads afresh the journals of the rows that are not completed. Those of finished work are never opened.
    pub fn open_journals(&self) -> Result<Journals> {
        Ok(self.board.rows(self.key, &self.open_rows().collect::<Vec<_>>())?)
    }

    pub fn open_rows(&self) -> impl Iterator<Item = RowId> {
        self.plan
            .rows()
            .iter()
            .filter(|row| !row.is_completed())
            .map(|row| row.id)
    }

    /// The board's priority, else the Brief's.
    pub fn priority(&self) -> Result<Priority> {
        Ok(self
            .clones()
            .priority(self.key)?
            .unwrap_or_else(|| self.plan.brief().priority()))
    }

    pub fn newest_receipt(&self, row: RowId) -> Option<Stamp> {
        self.plan.receipts(row).map(|receipt| receipt.stamp).max()
    }

    /// The record that completed the row, if this plan has yet to show it.
    pub fn unlanded<'j>(&self, row: &Row<'_>, journal: &'j Journal) -> Option<&'j Record> {
        let record = journal
            .state
            .record()
            .filter(|record| record.claim().is_some_and(|claim| claim.proven().is_some()))?;
        (!row.is_completed() && !self.is_undone(row.id, record)).then_some(record)
    }

    /// What both `throw` and `accept` ask of a row's own line.
    pub fn check_open(&self, row: &Row<'_>, seat: &Seat) -> Result<(), Error> {
        if let Some(finding) = self.health().stops(row) {
            return Err(Error::Stopped {
                row: row.id,
                finding: finding.clone(),
            });
        }
        match row.state {
            State::Completed => Err(Error::Completed {
                row: row.id,
                plan: self.project.plan.clone(),
                seat: seat.clone(),
            }),
            State::Blocked => Err(Error::Blocked { row: row.id }),
            State::Pending | State::InProgress => Ok(()),
        }
    }

    /// Refuses a row that waits, and says where each need stands after asking the remote.
    pub fn check_needs(&self, row: &Row<'_>, seat: &Seat, writer: &Writer<'_>, context: &Context) -> Result<()> {
        let needs = self.plan.waits_for(row);
        if needs.is_empty() {
            return Ok(());
        }
        if let Err(error) = writer.refresh(self.key) {
            context.warn(error.to_string());
        }
        let journals = self.board.rows(self.key, &needs)?;
        let describe = |id: &RowId| {
            let journal = journals.get(id);
            let unlanded = self
                .plan
                .row(*id)
                .zip(journal)
                .and_then(|(need, journal)| self.unlanded(need, journal));
            let proven = unlanded
                .and_then(Record::claim)
                .and_then(|claim| Some((&claim.seat, claim.proven()?)));
            match (proven, journal.and_then(|journal| journal.state.held())) {
                (Some((by, proven)), _) => format!("{id} (proven by {by} on {proven}, not landed)"),
                (None, Some(claim)) => format!("{id} (held by {})", claim.seat),
                (None, None) => id.to_string(),
            }
        };
        Err(Error::Waiting {
            row: row.id,
            needs: needs.iter().map(describe).collect(),
            seat: seat.clone(),
        }
        .into())
    }

    pub fn warn_if_unclean(&self, context: &Context) {
        if !self.health().is_clean() {
            let summary = format!("the plan {}; run ", self.health().summary());
            context.warn(hint![summary, Command::new("lint")]);
        }
    }
}

/// Rows, pages and graphs get passed around, so a text that holds a secret is withheld.
pub fn shareable(words: &str) -> String {
    if secret::find(words).is_some() {
        return "(withheld: it holds a secret)".to_owned();
    }
    let lines: Vec<_> = words.lines().map(crate::base::text::clean).collect();
    secret::mask(&lines.join("\n"))
}
