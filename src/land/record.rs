//! Tells the board that rows are completed. A seat that lost its claim while the proof ran stops here.

use crate::base::error::Result;
use crate::base::id::RowId;
use crate::base::time::{Span, Stamp};
use crate::board::claim::action::Accept;
use crate::board::claim::{Claim, Proven};
use crate::board::{Board, Mode, Prepared, Writer};
use crate::evidence::{Receipt, ReceiptKind};
use crate::git::{Pushed, Remote};
use crate::project::Project;
use crate::status::Snapshot;

/// The time to give a completion. A receipt that is no older than a completion says that the completion has landed,
/// so this is later than every receipt that the row has.
pub fn receipt_time(snapshot: &Snapshot<'_>, row: RowId) -> Stamp {
    let now = snapshot.project.context().now();
    let newest = snapshot.newest_receipt(row);
    newest.map_or(now, |newest| now.max(newest.plus(Span::seconds(1))))
}

/// The completions that go with one move of a branch, each with the time that its receipt has.
#[derive(Debug, Default)]
pub struct Completions {
    pub rows: Vec<(Accept, Stamp)>,
    pub mode: Mode,
}

impl Completions {
    /// The claims that the board shows as held, though the plan has their receipts. That is what a push of the code
    /// leaves when the board could not go with it.
    pub fn owed(snapshot: &Snapshot<'_>) -> Result<Self> {
        let mut owed = Self::default();
        for journal in snapshot.board.live(Some(snapshot.key), |_| false)? {
            if let Some(claim) = journal.state.held() {
                owed.rows.extend(from_receipt(snapshot, claim)?);
            }
        }
        Ok(owed)
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The records, decided and ready to be pushed.
    pub fn prepare(&self, project: &Project, writer: &Writer<'_>, remote: &Remote) -> Result<Vec<Prepared>> {
        let prepare =
            |(accept, time): &(Accept, Stamp)| Ok(writer.prepare(remote, &project.plan, accept.clone(), *time)?);
        self.rows.iter().map(prepare).collect()
    }

    /// Fails unless each claim still stands, as far as this clone has heard.
    pub fn check_owned(&self, project: &Project) -> Result<()> {
        for (accept, _) in &self.rows {
            let journal = project.journal(accept.row)?;
            journal.state.owned_by(accept.row, &accept.seat)?;
        }
        Ok(())
    }

    /// Records all of them or none. False if they cannot go as one, and nothing is known to be recorded.
    pub fn record_together(&self, project: &Project) -> Result<bool> {
        if self.rows.len() < 2 {
            return self.record_each(project).map(|()| true);
        }
        let board = Board::of(&project.repo);
        let writer = Writer::new(&board, &project.settings()?, self.mode)?;
        let Some(remote) = writer.remote_for(&project.plan)? else {
            return Ok(false);
        };
        let prepared = self.prepare(project, &writer, remote)?;
        let updates: Vec<_> = prepared.iter().map(|prepared| prepared.update.clone()).collect();
        let timeout = project.repo.network_timeout().duration();
        let is_taken = matches!(
            project.repo.push_refs(remote, &updates, true, timeout)?,
            Pushed::Accepted
        );
        if is_taken {
            writer.confirm(&prepared)?;
        }
        Ok(is_taken)
    }

    /// Records them one by one. One that the board has already, from us or from a clone that saw its receipt, is done.
    pub fn record_each(&self, project: &Project) -> Result<()> {
        let board = Board::of(&project.repo);
        let writer = Writer::new(&board, &project.settings()?, self.mode)?;
        for (accept, time) in &self.rows {
            let is_recorded = || -> Result<bool> {
                let journal = project.journal(accept.row)?;
                let claim = journal.state.claim();
                Ok(claim.is_some_and(|claim| Some(claim.id) == accept.claim && claim.proven().is_some()))
            };
            if !is_recorded()?
                && let Err(error) = writer.write(&project.plan, accept.clone(), *time)
                && !is_recorded()?
            {
                return Err(error.into());
            }
        }
        Ok(())
    }
}

/// The completion that a receipt of this very claim stands for.
fn from_receipt(snapshot: &Snapshot<'_>, claim: &Claim) -> Result<Option<(Accept, Stamp)>> {
    let row = snapshot.plan.row(claim.row).filter(|row| row.is_completed());
    let entry = snapshot.plan.receipts(claim.row).max_by_key(|entry| entry.stamp);
    let Some((row, entry)) = row.zip(entry).filter(|(_, entry)| entry.stamp >= claim.since) else {
        return Ok(None);
    };
    let receipt = Receipt::read(entry.text);
    let is_its_own = receipt.kind == ReceiptKind::Accept && receipt.seat == Some(claim.seat.as_str());
    let Some(commit) = receipt.commit.filter(|_| is_its_own) else {
        return Ok(None);
    };
    let Some(commit) = snapshot.project.repo.find_commit(commit)? else {
        return Ok(None);
    };
    let accept = Accept {
        row: claim.row,
        seat: claim.seat.clone(),
        claim: Some(claim.id),
        proof: row.proof_hash(),
        proven: Proven {
            commit,
            branch: None,
            receipt: receipt.result.to_owned(),
        },
    };
    Ok(Some((accept, entry.stamp)))
}
