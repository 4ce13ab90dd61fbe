//! Where each row of a plan stands, by the plan and the board together.

use serde::{Deserialize, Serialize};

use super::Snapshot;
use crate::base::error::Result;
use crate::base::id::RowId;
use crate::base::text;
use crate::board::Journal;
use crate::board::claim::{self, Lane};
use crate::plan::{Proof, Row, State};

/// Where a row stands, by the plan and the board together.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum RowStatus {
    /// Any seat may claim it now.
    Ready,
    /// A seat has claimed it. The lease may have expired.
    Held,
    /// Completed on the board, and open in this plan.
    #[value(alias = "not_landed")]
    NotLanded,
    /// It was handed back with a question, which a person must answer.
    #[value(alias = "needs_person")]
    NeedsPerson,
    /// It needs rows that are not completed.
    Waiting,
    /// Ready, but for a held row whose paths overlap its own.
    Crowded,
    /// A gate whose needs are met: the person that it names may close it.
    Gated,
    /// Parked in the plan.
    Blocked,
    /// A blocking lint finding concerns it.
    Broken,
    /// Its record cannot be read.
    Unknown,
    /// Completed in the plan.
    Completed,
}

impl RowStatus {
    /// What follows a count of such rows, as in `2 waiting for held paths`.
    pub fn words(self) -> &'static str {
        match self {
            Self::Ready => "ready",
            Self::Held => "held",
            Self::NotLanded => "proven but not landed",
            Self::NeedsPerson => "waiting for an answer",
            Self::Waiting => "waiting",
            Self::Crowded => "waiting for held paths",
            Self::Gated => "gated",
            Self::Blocked => "blocked",
            Self::Broken => "stopped by lint",
            Self::Unknown => "unknown",
            Self::Completed => "completed",
        }
    }
}

/// What a throw does with a claim whose lease has run out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expired {
    Leave,
    Adopt,
}

impl<'a> Snapshot<'a> {
    /// The row if the plan has it open. Otherwise the words that go between "it is" and the plan's name.
    pub fn open_row(&self, id: RowId) -> Result<&Row<'a>, &'static str> {
        match self.plan.row(id).map(|row| (row, row.state)) {
            Some((row, State::Pending | State::InProgress)) => Ok(row),
            Some((_, State::Completed)) => Err("completed in"),
            Some((_, State::Blocked)) => Err("blocked in"),
            None if self.health().is_clean() => Err("gone from"),
            None => Err("gone from, or does not parse in,"),
        }
    }

    /// When the board cannot be read, every open row is unknown. [`Snapshot::journals`] gives the cause.
    pub fn status(&self, row: &Row<'_>) -> RowStatus {
        if row.is_completed() {
            return RowStatus::Completed;
        }
        let Ok(journals) = self.journals() else {
            return RowStatus::Unknown;
        };
        match journals.get(&row.id) {
            Some(journal) if matches!(journal.state, claim::State::Unknown(_)) => RowStatus::Unknown,
            Some(journal) if self.unlanded(row, journal).is_some() => RowStatus::NotLanded,
            _ if row.state == State::Blocked => RowStatus::Blocked,
            Some(journal) if journal.state.held().is_some() => RowStatus::Held,
            _ if self.question(row.id).is_some() => RowStatus::NeedsPerson,
            _ => self.status_if_free(row),
        }
    }

    /// The status with its reason, as in `held by codex` or `waiting for ~ab12`.
    pub fn why(&self, row: &Row<'_>) -> String {
        let status = self.status(row);
        self.reason(row, status).unwrap_or_else(|| status.words().to_owned())
    }

    fn reason(&self, row: &Row<'_>, status: RowStatus) -> Option<String> {
        Some(match status {
            RowStatus::Ready | RowStatus::Completed => return None,
            RowStatus::Held => {
                let claim = self.claim_on(row.id)?;
                let branch = claim.branch.filter(|branch| !self.is_on(branch));
                let place = branch.map(|branch| format!(" on {branch}")).unwrap_or_default();
                let lease = if claim.expired { ", lease expired" } else { "" };
                format!("held by {}{place}{lease}", claim.seat)
            }
            RowStatus::NotLanded => {
                let claim = self.journal(row.id)?.state.claim()?;
                format!("proven by {} on {}, not landed", claim.seat, claim.proven()?)
            }
            RowStatus::NeedsPerson => format!("waiting for an answer to: {}", self.question(row.id)?),
            RowStatus::Waiting => match self.plan.waits_for(row).as_slice() {
                [] => return None,
                needs => format!("waiting for {}", text::list(needs, 3)),
            },
            RowStatus::Crowded => {
                let lane = self.lane_in_the_way(row)?;
                format!("waiting for paths that {} holds with {}", lane.seat, lane.row)
            }
            RowStatus::Gated => match row.proof()? {
                Proof::Gate { person } => format!("a gate for {}", text::bounded(&person, 60)),
                _ => return None,
            },
            RowStatus::Blocked => {
                let owned = |(row, wake)| (row, String::from(wake));
                let wakes = self
                    .wakes
                    .get_or_init(|| self.plan.wakes().into_iter().map(owned).collect());
                format!("blocked until {}", wakes.get(&row.id)?)
            }
            RowStatus::Broken => format!("stopped by {}", self.health().stops(row)?),
            RowStatus::Unknown => match &self.journal(row.id)?.state {
                claim::State::Unknown(why) => format!("unknown, since {why}"),
                _ => return None,
            },
        })
    }

    /// What a row was handed back with, while nobody has answered it.
    pub fn question(&self, row: RowId) -> Option<&str> {
        self.journal(row)?.state.claim()?.open_question()
    }

    /// Every row with its status, in plan order.
    pub fn rows(&self) -> Result<impl Iterator<Item = (&Row<'a>, RowStatus)>> {
        let rows = self.plan.rows();
        let work_out = || rows.iter().map(|row| self.status(row)).collect();
        let statuses = self.board_state()?.statuses.get_or_init(work_out);
        Ok(rows.iter().zip(statuses.iter().copied()))
    }

    /// Where an open row would stand if nobody held it.
    pub(super) fn status_if_free(&self, row: &Row<'_>) -> RowStatus {
        if self.health().stops(row).is_some() {
            RowStatus::Broken
        } else if row.is_gate() && self.plan.waits_for(row).is_empty() {
            RowStatus::Gated
        } else if !self.plan.is_ready(row) {
            RowStatus::Waiting
        } else if self.lane_in_the_way(row).is_some() {
            RowStatus::Crowded
        } else {
            RowStatus::Ready
        }
    }

    /// A claim on another row whose paths overlap this row's.
    pub(super) fn lane_in_the_way(&self, row: &Row<'_>) -> Option<&Lane> {
        let state = self.board_state().ok().filter(|state| !state.lanes.is_empty())?;
        let places = state.taken_paths.overlapping_row(row).into_iter();
        places.map(|&at| &state.lanes[at]).find(|lane| lane.row != row.id)
    }

    /// A row's journal, for a caller that has its status and so knows whether the board was read.
    pub(super) fn journal(&self, row: RowId) -> Option<&Journal> {
        self.journals().ok()?.get(&row)
    }

    /// Whether this clone may take over the claim on a held row now.
    pub(super) fn is_adoptable(&self, row: &Row<'_>) -> bool {
        let record = self.journal(row.id).and_then(|journal| journal.state.record());
        let expired = record.filter(|record| record.claim().and_then(claim::Claim::expires) <= Some(self.now));
        let from = expired.and_then(|record| record.adoptable_from(self.board.clone_id()));
        from.is_some_and(|from| from <= self.now) && self.status_if_free(row) == RowStatus::Ready
    }

    /// The rows that a throw would get: those that were put first, those in progress, then the rest in plan order.
    pub fn claimable(&self, expired: Expired) -> Result<Vec<&Row<'a>>> {
        let is_claimable = |&(row, status): &(&Row<'_>, RowStatus)| match status {
            RowStatus::Held => expired == Expired::Adopt && self.is_adoptable(row),
            status => status == RowStatus::Ready,
        };
        let mut rows: Vec<_> = self.rows()?.filter(is_claimable).map(|(row, _)| row).collect();
        let ranks = self.plan.ranks();
        rows.sort_by_key(|row| (ranks.sort_key(row.id), row.state != State::InProgress));
        Ok(rows)
    }
}
