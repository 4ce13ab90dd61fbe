//! `amp`: the packet for a claim that a seat holds. It writes nothing and uses no network.

mod site;

use serde::Serialize;
use snafu::Snafu;

use crate::base::context::Context;
use crate::base::error::{Advice, Advise, Code, Failure, Result};
use crate::base::hint::{Command, hint};
use crate::base::id::{EntityId, PlanPath, RowId, Seat};
use crate::base::time::Stamp;
use crate::board::Journal;
use crate::board::claim::{Claim, Refusal};
use crate::config::Settings;
use crate::packet::{self, Part};
use crate::plan::Row;
use crate::project::Project;
use crate::status::{ClaimKind, HeldClaim, Snapshot};
use crate::workspace::EarlierWork;
use crate::workspace::seats::{Binding, RowFolder};
pub(super) use site::{Holding, Site};

#[derive(Debug, Snafu)]
pub enum Error {
    #[snafu(display("{seat} holds no claim in {plan}"))]
    NoClaim { seat: Seat, plan: PlanPath },
    #[snafu(display("{seat} holds no claim in {plan}: its unconfirmed claim on {row} lost, {winner}"))]
    LostClaim {
        seat: Seat,
        plan: PlanPath,
        row: RowId,
        winner: String,
    },
    #[snafu(display("{seat} holds {row}, but that row is {what} {plan}"))]
    NeedsRecovery {
        seat: Seat,
        row: RowId,
        what: &'static str,
        plan: PlanPath,
    },
    #[snafu(display("{seat} holds {row} on {}, and this branch's plan has no such open row", branch.as_deref().unwrap_or("another branch")))]
    Elsewhere {
        seat: Seat,
        row: RowId,
        branch: Option<String>,
    },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::NoClaim { seat, .. } => Code::NoClaim.advise(hint![
                "claim a row with ",
                Command::throw_next(seat),
                ", or look for the seat with ",
                Command::new("status").flag("all").by(seat)
            ]),
            Self::LostClaim { seat, .. } => {
                Code::ClaimLost.advise(hint!["take another row with ", Command::throw_next(seat)])
            }
            Self::Elsewhere { seat, row, .. } => Code::NeedsRecovery.advise(hint![
                "go to that branch, and run ",
                Command::new("amp").row(*row).by(seat)
            ]),
            Self::NeedsRecovery { seat, row, .. } => Code::NeedsRecovery.advise(hint![
                "close the claim with ",
                Command::new("return").row(*row).by(seat)
            ]),
        }
    }
}

/// A held claim and its packet.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Resume {
    /// The row that is held.
    pub row: RowId,
    /// Who holds it.
    pub seat: Seat,
    /// The id of this plan in this repository.
    pub entity: EntityId,
    /// The plan's path from the repository's root.
    pub plan: PlanPath,
    /// The top of the worktree whose plan was read.
    pub root: String,
    /// The row's own worktree, if `throw --worktree` made one. The work is done there.
    pub worktree: Option<String>,
    /// The branch that has the work.
    pub branch: Option<String>,
    /// When another seat may adopt the claim.
    pub expires: Option<Stamp>,
    /// False while another seat may still win the row.
    pub confirmed: bool,
    /// The text to give an agent.
    pub packet: String,
    /// The characters in `packet`.
    pub chars: usize,
    /// The parts that did not fit, in the order in which they were dropped.
    pub dropped: Vec<Part>,
    /// The packet's size, as stderr gives it.
    #[serde(skip)]
    pub summary: String,
}

#[derive(Clone, Debug)]
pub struct Amp {
    pub seat: Seat,
    /// `None` takes the row that this worktree was made for, else the seat's oldest claim.
    pub row: Option<RowId>,
    /// The most characters that the packet may have.
    pub budget: usize,
}

impl Amp {
    pub fn by(seat: Seat) -> Self {
        Self {
            seat,
            row: None,
            budget: packet::DEFAULT_BUDGET,
        }
    }
}

pub fn amp(context: &Context, request: Amp) -> Result<Resume> {
    let project = crate::status::open_for(context, &request.seat)?;
    resume(&project, request)
}

/// [`amp`] in a project that is open.
pub(super) fn resume(project: &Project, request: Amp) -> Result<Resume> {
    let Amp { ref seat, row, budget } = request;
    let text = project.read()?;
    let snapshot = Snapshot::new(project, &text);
    snapshot.warn_if_unclean(project.context());
    let row = match row {
        Some(row) => Some(row),
        None => Binding::held_row(project, seat)?,
    };
    let (journal, claim) = held_by(&snapshot, seat, row).map_err(|failure| mention_fetch(&snapshot, failure))?;
    let row = workable(&snapshot, &claim)?;
    warn_about(&snapshot, row, &journal, &claim);
    // A seat must be able to find its way back while someone mends the settings.
    let settings = project.settings().unwrap_or_else(|failure| {
        project.context().warn(failure.message);
        Settings::default()
    });
    let site = Site::of(project, &text)?;
    let folder = RowFolder::of_row(&project.repo, &project.plan, row.id)?;
    let folder = folder.filter(|folder| folder.binding.seat == *seat);
    let elsewhere = match folder {
        Some(_) => None,
        None => EarlierWork::of(&project.repo, &claim, site.commit)?,
    };
    let holding = Holding {
        seat,
        standing: Holding::standing(journal.is_confirmed(), &snapshot, &settings),
        settings: &settings,
        claim: Some(&claim),
        branch: elsewhere.map(|work| work.branch),
        folder,
    };
    site.resume(&snapshot, row, &holding, budget)
}

fn mention_fetch(snapshot: &Snapshot<'_>, failure: Failure) -> Failure {
    if snapshot.board.remote().is_none() || !matches!(failure.code, Code::NoClaim | Code::NotHeld) {
        return failure;
    }
    let fetch = hint!["if it was claimed in another clone, run ", Command::new("fetch")];
    let hint = hint![fetch, " first; else ", failure.hint.clone()];
    failure.with_hint(hint)
}

fn held_by(snapshot: &Snapshot<'_>, seat: &Seat, row: Option<RowId>) -> Result<(Journal, Claim)> {
    let journal = match row {
        Some(row) => snapshot.board.journal(snapshot.journal_id(row))?,
        None => resume_point(snapshot, seat)?,
    };
    let id = journal.journal_id.row().ok_or_else(|| no_claim(snapshot, seat))?;
    if journal.state.record().is_none() {
        snapshot.row(id)?;
    }
    let explained = |refusal: Refusal| lost(snapshot, seat, row).map_or(refusal.into(), Failure::from);
    let claim = journal.state.owned_by(id, seat).map_err(explained)?.clone();
    Ok((journal, claim))
}

/// The oldest claim on a row that can be worked on; failing that, one that needs recovery.
fn resume_point(snapshot: &Snapshot<'_>, seat: &Seat) -> Result<Journal> {
    let rank = |journal: &Journal| {
        let claim = journal.state.held().filter(|claim| claim.seat == *seat)?;
        Some((workable(snapshot, claim).is_err(), claim.since, claim.id))
    };
    let best = |journals: Vec<Journal>| {
        journals
            .into_iter()
            .filter(|journal| rank(journal).is_some())
            .min_by_key(rank)
    };
    let found = match best(snapshot.open_journals()?.into_values().collect()) {
        None => best(snapshot.board.live(Some(snapshot.key), |_| false)?),
        found => found,
    };
    Ok(found.ok_or_else(|| lost(snapshot, seat, None).unwrap_or_else(|| no_claim(snapshot, seat)))?)
}

fn no_claim(snapshot: &Snapshot<'_>, seat: &Seat) -> Error {
    Error::NoClaim {
        seat: seat.clone(),
        plan: snapshot.project.plan.clone(),
    }
}

/// The claim's row, unless the plan has completed, blocked or dropped it.
pub(super) fn workable<'d, 'a>(snapshot: &'d Snapshot<'a>, claim: &Claim) -> Result<&'d Row<'a>, Error> {
    let what = match snapshot.open_row(claim.row) {
        Ok(row) => return Ok(row),
        Err(what) => what,
    };
    let held = snapshot.claim_on(claim.row);
    if let Some(HeldClaim { seat, row, branch, .. }) = held.filter(|held| held.kind == ClaimKind::Elsewhere) {
        return Err(Error::Elsewhere { seat, row, branch });
    }
    Err(Error::NeedsRecovery {
        seat: claim.seat.clone(),
        row: claim.row,
        what,
        plan: snapshot.project.plan.clone(),
    })
}

/// Names who won, if this seat's newest unconfirmed claim lost and the winner is still there to name.
fn lost(snapshot: &Snapshot<'_>, seat: &Seat, only: Option<RowId>) -> Option<Error> {
    let journals = snapshot.open_journals().ok()?;
    let losers = snapshot
        .board
        .lost(snapshot.key)
        .ok()?
        .into_iter()
        .chain(journals.values().flat_map(|journal| journal.lost.clone()));
    let is_ours = |claim: &Claim| claim.seat == *seat && only.is_none_or(|row| row == claim.row);
    let loser = losers
        .filter(|record| record.claim().is_some_and(is_ours))
        .max_by_key(|record| record.mark.nonce)?;
    let Claim { row, paths, .. } = loser.claim()?;
    let winner = match journals.get(row).and_then(|journal| journal.state.claim()) {
        Some(claim) if claim.seat == *seat => return None,
        Some(claim) if claim.expires().is_some() => format!("and {} holds it", claim.seat),
        Some(claim) if claim.proven().is_some() => format!("and {} completed it", claim.seat),
        _ => {
            let lane = snapshot
                .board
                .lanes(snapshot.key)
                .ok()?
                .into_iter()
                .find(|lane| lane.is_in_the_way_of(*row, paths))?;
            format!("since {} holds {}, whose paths overlap", lane.seat, lane.row)
        }
    };
    Some(Error::LostClaim {
        seat: seat.clone(),
        plan: snapshot.project.plan.clone(),
        row: *row,
        winner,
    })
}

fn warn_about(snapshot: &Snapshot<'_>, row: &Row<'_>, journal: &Journal, claim: &Claim) {
    let context = snapshot.project.context();
    if let Some(expires) = claim.expires().filter(|&expires| expires <= snapshot.now) {
        context.warn(hint![
            format!(
                "the lease on {} expired at {expires}, so another seat may adopt it; run ",
                row.id
            ),
            Command::new("renew").row(row.id).by(&claim.seat)
        ]);
    }
    let record = journal.state.record();
    if let Some(record) = record.filter(|record| record.is_from_the_future(snapshot.now)) {
        context.warn(format!(
            "the claim is stamped {}, in the future; check the clocks",
            record.mark.time
        ));
    }
    if claim.proof != row.proof_hash() {
        context.warn(format!(
            "the proof of {} has changed since it was claimed, and accept will refuse it",
            row.id
        ));
    }
}

/// The packet for a claim, which the seat must hold.
pub fn packet_for_engine(project: &Project, seat: &Seat, row: RowId) -> Result<String> {
    let request = Amp {
        row: Some(row),
        budget: crate::engine::calls::PACKET_BUDGET,
        ..Amp::by(seat.clone())
    };
    Ok(resume(project, request)?.packet)
}
