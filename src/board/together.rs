//! Several claims in one push. Claims that have paths all move `lanes`, so of pushes made side by side only one wins.

use super::attempt::Attempt;
use super::exchange::{Move, Sent};
use super::{JournalId, Result, Writer};
use crate::base::id::PlanPath;
use crate::base::time::Stamp;
use crate::board::claim::action::Throw;
use crate::board::claim::{Action, Body, Claim, Record};
use crate::git::Remote;

/// How often the claims are decided again as one, because another writer came first.
const SHARED_ROUNDS: usize = 3;

impl Writer<'_> {
    /// Makes all the claims or none, and gives those that stand. Put each of the others to [`Writer::write`], also
    /// after an error: that gives its own refusal, and settles a push that got no answer.
    pub fn throw_together(&self, plan: &PlanPath, throws: &[Throw], time: Stamp) -> Result<Vec<Claim>> {
        let is_in_batch = |record: &Record| {
            let row = record.claim().map(|claim| claim.row);
            throws.iter().any(|throw| row == Some(throw.row))
        };
        let Some(remote) = self.remote_for(plan)? else {
            return Ok(Vec::new());
        };
        if !Attempt::dead(self.board, Some(plan.key()), is_in_batch)?.is_empty() {
            return Ok(Vec::new());
        }
        for _ in 0..SHARED_ROUNDS {
            if let Some(claims) = self.try_together(remote, plan, throws, time)? {
                return Ok(claims);
            }
        }
        Ok(Vec::new())
    }

    /// `None` if nothing was claimed, and what this clone knows of the remote has changed.
    fn try_together(
        &self,
        remote: &Remote,
        plan: &PlanPath,
        throws: &[Throw],
        time: Stamp,
    ) -> Result<Option<Vec<Claim>>> {
        let mut decided = Vec::new();
        for throw in throws {
            let journal_id = JournalId::of_row(plan.key(), throw.row);
            let action = Action::Throw(throw.clone());
            match self.decide_at(remote, journal_id, &action, &self.mark(plan, time))? {
                Some(decision) => decided.push((decision.main, decision.record)),
                None => return Ok(None),
            }
        }
        let Some(lanes) = self.shared_lanes_move(&decided)? else {
            return Ok(Some(Vec::new()));
        };
        let begin =
            |(main, record): &(Move, Record)| Attempt::begin(self.board.repo, main.journal_id, main.new, record);
        let attempts = decided.iter().map(begin).collect::<Result<Vec<_>>>()?;
        let moves: Vec<_> = decided.iter().map(|(main, _)| *main).chain([lanes]).collect();
        let sent = self.send_moves(remote, moves[0], &moves)?;
        for attempt in attempts {
            attempt.end(self.board.repo)?;
        }
        if sent == Sent::Overtaken {
            return Ok(None);
        }
        let mut claims = Vec::new();
        for (main, record) in &decided {
            if self.still_stands(main.journal_id, record)? {
                claims.extend(record.claim().cloned());
            }
        }
        Ok(Some(claims))
    }

    /// The one move of `lanes` that lists all these claims. `None` unless each has paths that the others leave free.
    fn shared_lanes_move(&self, decided: &[(Move, Record)]) -> Result<Option<Move>> {
        let [(first_move, first), others @ ..] = decided else {
            return Ok(None);
        };
        let Some((journal, mut listing)) = self.board.lanes_for(first_move.journal_id, first, self.sight())? else {
            return Ok(None);
        };
        let Body::Lanes(listed) = &mut listing.body else {
            return Ok(None);
        };
        for (_, record) in others {
            let Some(lane) = record.claim().and_then(|claim| claim.lane(self.context.now())) else {
                return Ok(None);
            };
            if listed.iter().any(|other| other.is_in_the_way_of(lane.row, &lane.paths)) {
                return Ok(None);
            }
            listed.retain(|other| other.row != lane.row);
            listed.push(lane);
        }
        Ok(Some(Move {
            journal_id: journal.journal_id,
            old: journal.lease(),
            new: self.store(journal.parent(self.board.repo), &listing)?,
        }))
    }
}
