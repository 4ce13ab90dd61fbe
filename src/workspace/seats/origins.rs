//! Where in this clone each claim was made.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Conversation, Error, Mark, read_json};
use crate::base::error::Result;
use crate::base::fs;
use crate::base::hint::Command;
use crate::base::id::{Nonce, PlanPath, RowId, Seat};
use crate::board::claim::Claim;
use crate::board::{Board, JournalId};
use crate::git::Repo;

const FILE: &str = "seats.json";
const LOCK: &str = "seats.lock";

/// The worktree and conversation that a claim was made from. The claim may have ended since: the board knows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub plan: PlanPath,
    pub row: RowId,
    pub seat: Seat,
    /// The claim's id.
    pub claim: Nonce,
    pub conversation: Option<Conversation>,
    /// The worktree's git folder, from the shared one. It is empty for the clone's first worktree.
    worktree: String,
}

impl Origin {
    /// A claim that is being made from `repo`'s worktree.
    pub fn new(repo: &Repo, plan: &PlanPath, claim: &Claim, conversation: Option<Conversation>) -> Self {
        Self {
            plan: plan.clone(),
            row: claim.row,
            seat: claim.seat.clone(),
            claim: claim.id,
            conversation,
            worktree: worktree_name(repo),
        }
    }

    /// Those of the whole clone, oldest first. It reads one small file.
    pub fn all(repo: &Repo) -> Result<Vec<Self>, Error> {
        Ok(read_json(repo.sidecar(FILE))?.unwrap_or_default())
    }

    /// Those of the claims that were made from this worktree, or that it was made for.
    pub fn here(repo: &Repo) -> Result<Vec<Self>, Error> {
        let binding = super::Binding::of(repo)?;
        let is_bound = |origin: &Self| {
            binding
                .as_ref()
                .is_some_and(|binding| binding.is_for(&origin.plan, origin.row))
        };
        let mut origins = Self::all(repo)?;
        origins.retain(|origin| origin.is_in(repo) || is_bound(origin));
        Ok(origins)
    }

    /// Those that are wanted, and whose claims are still held. It opens the board only if one is wanted.
    pub fn held(repo: &Repo, is_wanted: impl Fn(&Self) -> bool) -> Result<Vec<Self>> {
        let board = std::cell::LazyCell::new(|| Board::of(repo));
        let mut held = Vec::new();
        for origin in Self::all(repo)?.into_iter().filter(is_wanted) {
            if origin.is_held(&board)? {
                held.push(origin);
            }
        }
        Ok(held)
    }

    /// A command of this claim's seat on its row.
    pub fn command(&self, verb: &'static str) -> Command {
        Command::new(verb).row(self.row).by(&self.seat).in_plan(&self.plan)
    }

    pub fn is_in(&self, repo: &Repo) -> bool {
        self.worktree == worktree_name(repo)
    }

    /// Whether the conversation made the claim. Where none was known, a seat that is named after it counts.
    pub fn belongs_to(&self, conversation: &Conversation) -> bool {
        self.conversation.as_ref() == Some(conversation) || conversation.gave_its_name_to(&self.seat)
    }

    /// Whether this very claim is still held, as far as this clone has heard.
    pub fn is_held(&self, board: &Board<'_>) -> Result<bool> {
        let journal = board.journal(JournalId::of_row(self.plan.key(), self.row))?;
        Ok(journal.state.held().is_some_and(|claim| claim.id == self.claim))
    }

    /// Stores it in place of the row's last one, and forgets those of this plan's rows that are not `is_open`.
    pub fn remember(self, repo: &Repo, is_open: impl Fn(RowId) -> bool) -> Result<(), Error> {
        edit(repo, |origins| {
            origins.retain(|old| old.plan != self.plan || (old.row != self.row && is_open(old.row)));
            origins.push(self);
        })
    }

    /// Gives the seat's claims on these rows to the conversation that now acts as that seat.
    pub fn move_to(
        conversation: &Conversation,
        repo: &Repo,
        plan: &PlanPath,
        seat: &Seat,
        rows: &[RowId],
    ) -> Result<(), Error> {
        let must_move = |origin: &Self| {
            origin.plan == *plan
                && origin.seat == *seat
                && rows.contains(&origin.row)
                && origin.conversation.as_ref() != Some(conversation)
        };
        if !Self::all(repo)?.iter().any(must_move) {
            return Ok(());
        }
        edit(repo, |origins| {
            for origin in origins.iter_mut().filter(|origin| must_move(origin)) {
                origin.conversation = Some(conversation.clone());
            }
        })
    }
}

/// A damaged file is started afresh, since the board has everything that matters.
fn edit(repo: &Repo, change: impl FnOnce(&mut Vec<Origin>)) -> Result<(), Error> {
    let _lock = fs::Lock::wait(repo.context(), &repo.sidecar(LOCK))?;
    let mut origins = match Origin::all(repo) {
        Err(Error::Damaged { .. }) => Vec::new(),
        read => read?,
    };
    change(&mut origins);
    Mark::forget_other_claims(repo, origins.iter().map(|origin| origin.claim))?;
    Ok(fs::replace_json(&repo.sidecar(FILE), &origins)?)
}

fn worktree_name(repo: &Repo) -> String {
    let below = repo.git_dir().strip_prefix(repo.common_dir());
    below.unwrap_or(Path::new("")).to_string_lossy().into_owned()
}
