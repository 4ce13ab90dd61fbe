//! `approve`: lands work that waits for a person. It is a run that calls no engine.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;
use snafu::Snafu;

use super::accept::{Accept, accept};
use crate::base::context::Context;
use crate::base::error::{Advice, Advise, Code, Failure, Result};
use crate::base::hint::{Command, hint, then_again};
use crate::base::id::{RowId, Seat};
use crate::base::{fs, person, text};
use crate::git::Oid;
use crate::plan::Row;
use crate::project::Project;
use crate::run::{self, Approval, Shown, Worked};
use crate::run_log::{Flags, Records, Trouble};
use crate::status::{RowStatus, RowWork, Snapshot};
use crate::workspace::Holder;

/// The name of its run.
const NAME: &str = "approve";

#[derive(Debug, Snafu)]
enum Error {
    #[snafu(display("{row} has no work that waits for approval in this clone"))]
    NotWaiting { row: RowId },
    #[snafu(display("the work on {row} was made for {target}, which is not checked out"))]
    OtherTarget { row: RowId, target: String },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::NotWaiting { row } => {
                Code::WrongState.advise(hint![Command::new("show").row(*row), " says where it stands"])
            }
            Self::OtherTarget { target, .. } => {
                Code::LeftBranch.advise(then_again(&format!("run `git switch {}`", text::shell_word(target))))
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Approve {
    pub rows: Vec<RowId>,
    /// The last commit of the work that the person saw, if they name it.
    pub seen: Option<Oid>,
}

/// What became of the work that a person approved.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Approved {
    /// The rows that were proven again, as `run` reports them.
    pub rows: Vec<Worked>,
    /// The rows that a seat held, and whose work was merged for it.
    pub merged: Vec<RowId>,
    /// The rows that had landed, or had a pull request, already.
    pub already: Vec<RowId>,
}

/// How the last run that took a row was started. What a person decides about the row goes the same way.
#[derive(Debug, Default)]
pub(super) struct Night {
    pub flags: Flags,
    target: Option<String>,
}

impl Night {
    pub fn of(project: &Project, row: RowId) -> Result<Self> {
        let last = Records::of(&project.repo, &project.plan).runs_of(row)?.pop();
        Ok(last.map_or_else(Self::default, |run| Self {
            flags: run.setup.flags,
            target: Some(run.setup.target),
        }))
    }
}

/// A second press of a button waits for the first, and then finds nothing left to do.
pub(super) fn one_decision_at_a_time(project: &Project) -> Result<fs::Lock> {
    Ok(fs::Lock::wait(
        project.context(),
        &project.repo.sidecar("run/decisions.lock"),
    )?)
}

/// No row is proven unless all of them wait, unchanged.
pub fn approve(context: &Context, request: Approve) -> Result<Approved> {
    person::require(context, "approve work")?;
    let project = &Project::open(context)?;
    let _lock = one_decision_at_a_time(project)?;
    let text = project.read()?;
    let snapshot = Snapshot::new(project, &text);
    snapshot.journals()?;
    let troubles = snapshot.records().troubles()?;
    let mut approved = Approved::default();
    let mut of_seats = Vec::new();
    let mut by_flags = BTreeMap::<_, BTreeMap<_, _>>::new();
    for &id in &request.rows {
        let row = snapshot.row(id)?;
        let night = Night::of(project, id)?;
        let work = snapshot.work_of(row)?;
        let seat = seat_at_work(&snapshot, row, work.as_ref())?;
        let standing = Standing {
            trouble: troubles.of(&snapshot.plan, row),
            tip: work.map(|work| work.tip),
            has_seat: seat.is_some(),
        };
        match (shown(&snapshot, row, standing, &night, request.seen)?, seat) {
            (None, _) => approved.already.push(id),
            (Some(shown), Some((seat, folder))) => of_seats.push((id, seat, folder, shown)),
            (Some(shown), None) => drop(by_flags.entry(night.flags).or_default().insert(id, shown)),
        }
    }
    let person = project
        .repo
        .config("user.name")
        .unwrap_or_else(|| "a person".to_owned());
    for (row, seat, folder, shown) in of_seats {
        let mut merge = Accept::new(row, seat);
        merge.merge = true;
        merge.request.approved_by = Some(person.clone());
        merge.request.shown = Some(shown.commit);
        merge.request.passes_screen = shown.was_screened;
        merge.request.allow = shown.doubts;
        let there = Project::at(&context.confining(), &folder, project.plan.clone())?;
        accept(&there.own_context(), merge)?;
        approved.merged.push(row);
    }
    for (flags, rows) in by_flags {
        let approval = Approval {
            person: person.clone(),
            rows,
            flags,
        };
        let ran = run::run(context, &run::Request::approving(NAME.parse()?, approval))?;
        match ran.failure {
            Some(failure) if ran.rows.iter().all(|row| row.error.is_none()) => return Err(failure),
            _ => approved.rows.extend(ran.rows),
        }
    }
    Ok(approved)
}

/// How a row stands now.
struct Standing<'a> {
    trouble: Option<&'a Trouble>,
    /// The last commit of its work.
    tip: Option<Oid>,
    /// Whether a seat is at work on it.
    has_seat: bool,
}

/// What the person was shown of a row's work. `None` if nothing is left to approve.
fn shown(
    snapshot: &Snapshot<'_>,
    row: &Row<'_>,
    Standing { trouble, tip, has_seat }: Standing<'_>,
    night: &Night,
    seen: Option<Oid>,
) -> Result<Option<Shown>> {
    let repo = &snapshot.project.repo;
    let Some((trouble, commit)) = trouble.and_then(|trouble| Some((trouble, trouble.kept?))) else {
        return match snapshot.status(row) {
            RowStatus::Completed | RowStatus::NotLanded => Ok(None),
            _ => Err(Error::NotWaiting { row: row.id }.into()),
        };
    };
    // After a kill the run itself has to look, since it must give its claim back.
    let is_resumed = matches!(snapshot.status(row), RowStatus::Held | RowStatus::NotLanded) && !has_seat;
    let is_unchanged = is_resumed || tip == Some(commit);
    if !is_unchanged || seen.is_some_and(|seen| seen != commit) {
        return Err(Failure::from(run::Error::Changed { row: row.id }));
    }
    let is_local = !night.flags.syncs() && !night.flags.opens_requests();
    if let Some(target) = night.target.clone().filter(|_| is_local)
        && repo.branch_tip(&target)?.is_some()
        && repo.head()?.branch.as_ref() != Some(&target)
    {
        return Err(Error::OtherTarget { row: row.id, target }.into());
    }
    Ok(Some(Shown {
        commit,
        doubts: trouble.doubts.clone(),
        was_screened: trouble.screened,
    }))
}

/// The seat that holds the row and has its work checked out, with that folder. A run's job is no such seat.
fn seat_at_work(snapshot: &Snapshot<'_>, row: &Row<'_>, work: Option<&RowWork>) -> Result<Option<(Seat, PathBuf)>> {
    let project = snapshot.project;
    let journal = project.journal(row.id)?;
    let Some((claim, branch)) = journal.state.held().zip(work.and_then(|work| work.branch.as_ref())) else {
        return Ok(None);
    };
    if *branch == Holder::Run.branch(&project.plan, row.id) {
        return Ok(None);
    }
    Ok(project
        .repo
        .worktree_with(branch)?
        .map(|folder| (claim.seat.clone(), folder)))
}
