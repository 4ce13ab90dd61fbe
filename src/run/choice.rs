//! Which rows a run takes, and why it leaves the others. Nothing here writes, or uses the network.

use std::collections::{HashMap, HashSet};

use super::claims::Identity;
use super::{Error, Request};
use crate::base::error::Result;
use crate::base::hint::{Command, Hint, hint};
use crate::base::id::{RowId, Seat};
use crate::base::text;
use crate::board::claim::{Claim, Record};
use crate::engine::redact;
use crate::land::queue::Destination;
use crate::plan::{self, Proof, Row, State};
use crate::run_log::{Cause, PassedOver, Trouble, Troubles};
use crate::status::{RowStatus, Snapshot};
use crate::workspace::Holder;

/// How many of the rows that are not taken get a line each.
const MOST_LISTED: usize = 200;

/// How a run comes to hold a row.
#[derive(Clone, Debug)]
pub enum Way {
    /// An earlier run under this name holds it, or has proven it and not landed it.
    Resume(Box<Claim>),
    Throw,
    /// Another machine's run held it, and its lease has ended.
    Adopt,
}

/// Why a run leaves a row that it is aimed at.
enum Reason<'a> {
    Status,
    NoCommand,
    Contradiction { line: usize },
    Trouble(&'a Trouble),
}

pub struct Chooser<'a> {
    snapshot: &'a Snapshot<'a>,
    request: &'a Request,
    identity: &'a Identity,
    troubles: &'a Troubles,
    is_sync: bool,
    /// The open rows that the run is aimed at: those that were put first, those in progress, then the rest.
    aimed: Vec<&'a Row<'a>>,
    /// The line of the contradiction that would keep each of these rows from completing.
    contradicted: HashMap<RowId, usize>,
}

/// Fails if the request names a row or a milestone that the plan lacks.
pub fn check_aim(snapshot: &Snapshot<'_>, request: &Request) -> Result<()> {
    for &row in &request.rows {
        snapshot.row(row)?;
    }
    match &request.milestone {
        Some(name) if plan::edit::find_milestone(&snapshot.plan, name)?.is_none() => {
            let name = text::bounded(name, 80);
            Err(Error::NoMilestone { name }.into())
        }
        _ => Ok(()),
    }
}

impl<'a> Chooser<'a> {
    pub fn new(
        snapshot: &'a Snapshot<'a>,
        request: &'a Request,
        identity: &'a Identity,
        troubles: &'a Troubles,
        destination: Destination,
    ) -> Result<Self> {
        snapshot.journals()?;
        let plan = &snapshot.plan;
        let milestone = match &request.milestone {
            Some(name) => plan::edit::find_milestone(plan, name)?,
            None => None,
        };
        let is_aimed = |row: &&Row<'_>| {
            let is_in_milestone = milestone
                .zip(plan.milestone_of(row))
                .is_some_and(|(a, b)| a.line == b.line);
            let wants_all = request.rows.is_empty() && request.milestone.is_none();
            !row.is_completed() && (wants_all || is_in_milestone || request.rows.contains(&row.id))
        };
        let mut aimed: Vec<_> = plan.rows().iter().filter(is_aimed).collect();
        let ranks = plan.ranks();
        aimed.sort_by_key(|row| (ranks.sort_key(row.id), row.state != State::InProgress));
        Ok(Self {
            snapshot,
            request,
            identity,
            troubles,
            is_sync: destination == Destination::Sync,
            aimed,
            contradicted: plan
                .contradicted()
                .into_iter()
                .map(|(row, (_, item))| (row, item.line))
                .collect(),
        })
    }

    /// The rows that can be taken now, best first. What an earlier run left comes before all else.
    pub fn candidates(&self, taken: &HashSet<RowId>) -> Result<Vec<(&'a Row<'a>, Way)>> {
        let mut found = Vec::new();
        for &row in self.aimed.iter().filter(|row| !taken.contains(&row.id)) {
            if let Some(way) = self.way_to(row)? {
                found.push((row, way));
            }
        }
        found.sort_by_key(|(_, way)| match way {
            Way::Resume(claim) if claim.proven().is_some() => 0,
            Way::Resume(_) => 1,
            Way::Throw | Way::Adopt => 2,
        });
        Ok(found)
    }

    fn way_to(&self, row: &Row<'_>) -> Result<Option<Way>> {
        let status = self.snapshot.status(row);
        if !matches!(status, RowStatus::Ready | RowStatus::Held | RowStatus::NotLanded) || !has_command(row) {
            return Ok(None);
        }
        let record = self.record_of(row);
        let own = record
            .filter(|record| self.identity.made(record))
            .and_then(Record::claim);
        let resume = || own.map(|claim| Way::Resume(Box::new(claim.clone())));
        let way = match status {
            RowStatus::Ready => Way::Throw,
            RowStatus::Held if own.is_some() => return Ok(resume()),
            RowStatus::Held if record.is_some_and(|record| self.is_adoptable(row, record)) => Way::Adopt,
            RowStatus::NotLanded if self.kept_tip(row)?.is_some() => return Ok(resume()),
            _ => return Ok(None),
        };
        Ok(self.objection(row)?.is_none().then_some(way))
    }

    /// Why the run would leave the row even if it were ready.
    fn objection(&self, row: &Row<'_>) -> Result<Option<Reason<'a>>> {
        if !has_command(row) {
            return Ok(Some(if row.is_gate() {
                Reason::Status
            } else {
                Reason::NoCommand
            }));
        }
        if let Some(&line) = self.contradicted.get(&row.id) {
            return Ok(Some(Reason::Contradiction { line }));
        }
        let trouble = self.troubles.of(&self.snapshot.plan, row);
        let trouble = trouble.filter(|trouble| trouble.is_passed_over() && !self.request.rows.contains(&row.id));
        Ok(match trouble {
            Some(trouble) if trouble.kept == self.kept_tip(row)? => Some(Reason::Trouble(trouble)),
            _ => None,
        })
    }

    fn record_of(&self, row: &Row<'_>) -> Option<&'a Record> {
        self.snapshot.journals().ok()?.get(&row.id)?.state.record()
    }

    fn kept_tip(&self, row: &Row<'_>) -> Result<Option<crate::git::Oid>> {
        let project = self.snapshot.project;
        Ok(project.repo.branch_tip(&Holder::Run.branch(&project.plan, row.id))?)
    }

    /// Whether a run made the claim. A person's is never adopted.
    fn is_a_runs(&self, claim: &Claim) -> bool {
        let branch = Holder::Run.branch(&self.snapshot.project.plan, claim.row);
        self.identity.has_seat(&claim.seat) || (claim.work.branch == Some(branch) && is_a_jobs(&claim.seat))
    }

    fn is_adoptable(&self, row: &Row<'_>, record: &Record) -> bool {
        let from = record.adoptable_from(self.snapshot.board.clone_id());
        self.is_sync
            && from.is_some_and(|from| from <= self.snapshot.now)
            && record.claim().is_some_and(|claim| self.is_a_runs(claim))
            && self.snapshot.plan.is_ready(row)
    }

    /// Whether someone else holds a row that this run could adopt later, or one that stands in the way of its own.
    pub fn waits_for_others(&self, taken: &HashSet<RowId>) -> Result<bool> {
        let snapshot = self.snapshot;
        let others_claim = |row: &Row<'_>| {
            let record = self.record_of(row).filter(|record| !self.identity.made(record))?;
            let claim = record.claim().filter(|_| snapshot.status(row) == RowStatus::Held)?;
            Some((claim, record.adoptable_from(snapshot.board.clone_id())? > snapshot.now))
        };
        let live = snapshot.plan.rows().iter().filter_map(others_claim);
        let live: Vec<_> = live.filter_map(|(claim, is_live)| is_live.then_some(claim)).collect();
        let held: HashSet<_> = live.iter().map(|claim| claim.row).collect();
        let lanes: Vec<_> = live.iter().filter_map(|claim| claim.lane(claim.since)).collect();
        for row in self.aimed.iter().filter(|row| !taken.contains(&row.id)) {
            let is_held_up = match snapshot.status(row) {
                RowStatus::Held => others_claim(row).is_some_and(|(claim, is_live)| is_live && self.is_a_runs(claim)),
                RowStatus::Waiting => snapshot.plan.waits_for(row).iter().any(|need| held.contains(need)),
                RowStatus::Crowded => lanes.iter().any(|lane| lane.is_in_the_way_of(row.id, &row.paths())),
                _ => false,
            };
            if is_held_up && self.objection(row)?.is_none() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether any row has one of these statuses.
    pub fn has_any(&self, statuses: &[RowStatus], taken: &HashSet<RowId>) -> bool {
        let mut rows = self.snapshot.plan.rows().iter().filter(|row| !taken.contains(&row.id));
        rows.any(|row| statuses.contains(&self.snapshot.status(row)))
    }

    /// The rows that the run would take if each landed, in an order in which it could.
    pub fn foresee(&self) -> Result<Vec<&'a Row<'a>>> {
        let mut order: Vec<_> = self
            .candidates(&HashSet::new())?
            .into_iter()
            .map(|(row, _)| row)
            .collect();
        let mut open_needs = HashMap::new();
        let mut waiters = HashMap::<_, Vec<_>>::new();
        for &row in &self.aimed {
            if self.snapshot.status(row) == RowStatus::Waiting && self.objection(row)?.is_none() {
                let needs = self.snapshot.plan.waits_for(row);
                open_needs.insert(row.id, needs.len());
                needs
                    .into_iter()
                    .for_each(|need| waiters.entry(need).or_default().push(row));
            }
        }
        let mut next = 0;
        while let Some(landed) = order.get(next) {
            next += 1;
            for waiter in waiters.remove(&landed.id).unwrap_or_default() {
                let open = open_needs.entry(waiter.id).or_insert(1);
                *open -= 1;
                if *open == 0 {
                    order.push(waiter);
                }
            }
        }
        Ok(order)
    }

    /// The rows that the run is aimed at and has not taken, each with the reason.
    pub fn passed_over(&self, taken: &HashSet<RowId>) -> Result<Vec<PassedOver>> {
        let mut rows: Vec<_> = self.aimed.iter().filter(|row| !taken.contains(&row.id)).collect();
        // A row that only waits for others says least, so those are the ones to be cut.
        rows.sort_by_cached_key(|row| self.snapshot.status(row) == RowStatus::Waiting);
        rows.truncate(MOST_LISTED);
        rows.into_iter().map(|row| self.explain(row)).collect()
    }

    fn explain(&self, row: &Row<'_>) -> Result<PassedOver> {
        let status = self.snapshot.status(row);
        let reason = match status {
            RowStatus::Ready => self.objection(row)?,
            _ => Some(Reason::Status),
        };
        let plan = &self.snapshot.plan;
        let is_unapproved = |need: &RowId| {
            let trouble = plan.row(*need).and_then(|need| self.troubles.of(plan, need));
            trouble.is_some_and(|trouble| trouble.cause == Cause::Held)
        };
        let unapproved: Vec<_> = plan.waits_for(row).into_iter().filter(is_unapproved).collect();
        let (why, next) = match reason {
            None => ("ready, but the run stopped first".to_owned(), None),
            Some(Reason::Status) if !unapproved.is_empty() => {
                let rows = text::list(&unapproved, 8);
                let approve = unapproved.iter().copied().fold(Command::new("approve"), Command::row);
                (
                    format!("waiting for {rows}, whose work waits for approval"),
                    Some(hint![approve]),
                )
            }
            Some(Reason::Status) if matches!(status, RowStatus::Waiting | RowStatus::Crowded | RowStatus::Held) => {
                (self.snapshot.why(row), None)
            }
            Some(Reason::Status) => (self.snapshot.why(row), self.snapshot.next_for_row(row, None)),
            Some(Reason::NoCommand) => (
                "its proof is not a command, so only a person or an attended agent can judge it".to_owned(),
                self.snapshot.next_for_row(row, None),
            ),
            Some(Reason::Contradiction { line }) => (
                format!("the contradiction at line {line} would stop its accept"),
                Some(hint!["settle it, mark it RESOLVED, and run ", Command::new("lint")]),
            ),
            Some(Reason::Trouble(trouble)) => {
                let what = match trouble.cause {
                    Cause::Held => "its work waits for approval".to_owned(),
                    Cause::Refused => "its work was refused".to_owned(),
                    Cause::Failed => format!("it has failed in {} runs", trouble.failed_runs),
                };
                (
                    format!("{what}: {}", trouble.why),
                    self.snapshot.next_for_row(row, None),
                )
            }
        };
        Ok(PassedOver {
            row: row.id,
            text: title(row),
            why: text::bounded(&redact(&why), 400),
            next: next.as_ref().map(Hint::to_string),
        })
    }
}

/// A row's text, for a line of a report.
pub fn title(row: &Row<'_>) -> String {
    text::bounded(&redact(&row.text()), 200)
}

fn has_command(row: &Row<'_>) -> bool {
    matches!(row.proof(), Some(Proof::Cmd(_)))
}

/// Whether the seat ends as a job's does. A person who takes a row over from a run keeps the run's branch.
pub fn is_a_jobs(seat: &Seat) -> bool {
    let number = seat.as_str().rsplit_once('-').map(|(_, number)| number);
    number.is_some_and(|number| number.parse::<u8>().is_ok())
}
