//! The rules that a branch must keep before any of it is run, landed or pushed.
//!
//! A new rule is a variant of [`Objection`], and a function that [`screen`] calls.

mod leaks;
mod self_running;

use std::path::Path;

use leaks::{Leak, find_leaks};
use snafu::Snafu;

use super::build::Changes;
use super::check::Checked;
use super::request::Request;
use crate::base::error::{Advice, Advise, Code, Failure, Result};
use crate::base::hint::{Command, Hint, hint, then_again};
use crate::base::id::{PlanPath, RowId};
use crate::base::{person, text};
use crate::engine::calls::task::{Forbidden, forbidden_change};
use crate::evidence;
use crate::git::Oid;
use crate::git::history::Reach;
use crate::plan::{Glob, Plan, Row};
use crate::project::{PlanFiles, Project};

const MOST_SHOWN: usize = 20;

#[derive(Clone, Debug, Snafu)]
pub enum Objection {
    #[snafu(transparent)]
    Forbidden { source: Forbidden },
    #[snafu(display("the work commits {path}, which accept.copy names"))]
    CopiedFile { path: String },
    #[snafu(display("the work holds a secret: {}", text::list(leaks, MOST_SHOWN)))]
    Secrets { row: Option<RowId>, leaks: Vec<Leak> },
    #[snafu(display(
        "the work changes what will run by itself, and the row's paths do not name it: {}",
        text::list(files, MOST_SHOWN)
    ))]
    SelfRunning { row: Option<RowId>, files: Vec<String> },
    #[snafu(display("a commit on {branch} completes {row} in the plan, which only its proof may do"))]
    CompletedByHand { branch: String, row: RowId },
    #[snafu(display("a commit on {branch} changes the {what} of {row}, which is another row"))]
    OtherRow {
        branch: String,
        row: RowId,
        what: &'static str,
    },
}

/// All that is wrong with one piece of work, so that nobody lets through what they were not shown.
#[derive(Clone, Debug, Snafu)]
#[snafu(display("{first}{}", others.iter().map(|other| format!("\n{other}")).collect::<String>()))]
pub struct Objections {
    first: Objection,
    others: Vec<Objection>,
}

impl Advise for Objection {
    fn advice(&self) -> Advice {
        match self {
            Self::Forbidden { source } => source.advice(),
            Self::CopiedFile { .. } => Code::Secret.advise(then_again("take that file out of the branch's commits")),
            Self::Secrets { row, .. } => Code::Secret.advise(hint![
                "take it out of every commit; if it is no secret, ",
                for_a_person(*row)
            ]),
            Self::SelfRunning { row, .. } => Code::NeedsPerson.advise(hint!["if that is meant, ", for_a_person(*row)]),
            Self::CompletedByHand { .. } | Self::OtherRow { .. } => {
                Code::PlanEdited.advise(then_again("set that row back on the branch, and commit"))
            }
        }
    }
}

fn for_a_person(row: Option<RowId>) -> Hint {
    match row {
        Some(row) => hint![
            "a person reads the work and lets it through with ",
            Command::new("approve").row(row)
        ],
        None => hint!["a person reads the work and pushes it"],
    }
}

impl Advise for Objections {
    fn advice(&self) -> Advice {
        self.first.advice()
    }
}

impl Objection {
    /// An engine can change files, but neither a plan nor the commits that a person made. A file that runs by itself may
    /// be the very task, so an engine is not asked to undo that.
    fn can_engine_mend(&self) -> bool {
        match self {
            Self::Forbidden { .. } | Self::Secrets { .. } => true,
            Self::CopiedFile { .. }
            | Self::SelfRunning { .. }
            | Self::CompletedByHand { .. }
            | Self::OtherRow { .. } => false,
        }
    }

    fn can_be_approved(&self) -> bool {
        matches!(self, Self::Secrets { .. } | Self::SelfRunning { .. })
    }
}

impl Objections {
    fn of(mut found: Vec<Objection>) -> Option<Self> {
        if found.is_empty() {
            return None;
        }
        let first = found.remove(0);
        Some(Self { first, others: found })
    }

    fn iter(&self) -> impl Iterator<Item = &Objection> {
        std::iter::once(&self.first).chain(&self.others)
    }

    /// Whether the work waits for a person, who can let it through as it is.
    pub fn can_be_approved(&self) -> bool {
        self.iter().all(Objection::can_be_approved)
    }

    /// What an engine is told. `None` if no engine can mend them all.
    pub fn complaint(&self) -> Option<String> {
        let can_mend = self.iter().all(Objection::can_engine_mend);
        can_mend.then(|| format!("It was refused because {self}. Undo that."))
    }
}

/// Work that is on the target already, or that a seat accepts where it stands, brings nothing and is not screened.
pub fn screen(
    project: &Project,
    request: &Request,
    checked: &Checked,
    changes: &Changes,
) -> Result<Option<Objections>> {
    let Some(branch) = request.branch() else {
        return Ok(None);
    };
    let repo = &project.repo;
    let base = changes.base;
    let files = repo.changed_files(base, branch.tip)?;
    let plans = PlanFiles::of(project)?;
    let mut found = private_files(project, base, &files)?;
    if let Some(engines_base) = branch.engines_base {
        let engines_files = if engines_base == base {
            files.clone()
        } else {
            repo.changed_files(engines_base, branch.tip)?
        };
        let forbidden = forbidden_change(&engines_files, &plans, &checked.subject.paths);
        found.extend(forbidden.map(Objection::from));
    }
    // An engine's edit of a plan is forbidden whatever it does, so only what others committed is read row by row.
    let persons_tip = branch.engines_base.unwrap_or(branch.tip);
    for plan in plans
        .paths()
        .filter(|plan| files.iter().any(|file| file == plan.as_str()))
    {
        found.extend(changed_row(project, plan, request, changes, persons_tip)?);
    }
    // A squash leaves behind what a later commit took out again.
    let reach = if changes.is_squash() {
        Reach::Files
    } else {
        Reach::History
    };
    let row = Some(request.row);
    found.extend(secrets(project, row, [base, branch.tip], reach)?);
    found.extend(self_running_files(project, row, &files, &checked.subject.paths)?);
    found.retain(|objection| !(request.passes_screen && objection.can_be_approved()));
    Ok(Objections::of(found))
}

/// Fails if a branch whose work did not land must not leave this machine either. A pushed workflow runs on any branch.
pub fn screen_for_push(project: &Project, row: Option<RowId>, base: Oid, tip: Oid) -> Result<()> {
    let files = project.repo.changed_files(base, tip)?;
    let plan = project.plan_at(base)?.unwrap_or_default();
    let paths = row.and_then(|row| Plan::parse(&plan).row(row).map(Row::paths));
    let mut found = private_files(project, base, &files)?;
    found.extend(secrets(project, row, [base, tip], Reach::History)?);
    found.extend(self_running_files(project, row, &files, &paths.unwrap_or_default())?);
    match Objections::of(found) {
        Some(objections) => Err(Failure::from(objections).about("the branch stays on this computer")),
        None => Ok(()),
    }
}

/// Fails if an agent's push of its own branch would publish a secret. A person's is theirs to judge.
pub fn screen_agents_push(project: &Project, base: Oid, tip: Oid) -> Result<()> {
    if person::require(project.context(), "push a secret").is_ok() {
        return Ok(());
    }
    match secrets(project, None, [base, tip], Reach::History)? {
        Some(objection) => Err(Failure::from(objection).about("the row is completed, but nothing was pushed")),
        None => Ok(()),
    }
}

fn secrets(project: &Project, row: Option<RowId>, ends: [Oid; 2], reach: Reach) -> Result<Option<Objection>> {
    let known = project.secrets(&project.settings()?);
    let leaks = find_leaks(&project.repo, ends, reach, &known)?;
    Ok((!leaks.is_empty()).then_some(Objection::Secrets { row, leaks }))
}

fn self_running_files(
    project: &Project,
    row: Option<RowId>,
    files: &[String],
    paths: &[Glob],
) -> Result<Option<Objection>> {
    let in_config = self_running::places_in_config(&project.repo, &project.settings()?);
    let unasked = files
        .iter()
        .filter(|file| self_running::runs_unasked(file, &in_config, paths));
    let files: Vec<_> = unasked.map(|file| text::bounded(file, 200)).collect();
    Ok((!files.is_empty()).then_some(Objection::SelfRunning { row, files }))
}

fn private_files(project: &Project, base: Oid, files: &[String]) -> Result<Vec<Objection>> {
    let settings = project.settings()?;
    let copied = settings.accept_copy();
    let is_copied = |file: &&String| copied.iter().any(|path| Path::new(file).starts_with(path));
    for file in files.iter().filter(is_copied) {
        // A file that is committed already, or that the work deletes, is no copy.
        if !project.repo.has_path(base, file)? {
            let path = text::bounded(file, 200);
            return Ok(vec![Objection::CopiedFile { path }]);
        }
    }
    Ok(Vec::new())
}

/// Work may add rows and notes, but changes no row's state, and no other row's proof, unless the board shows that a
/// command did so: the row was accepted, or this seat handed it back.
fn changed_row(
    project: &Project,
    plan: &PlanPath,
    request: &Request,
    changes: &Changes,
    tip: Oid,
) -> Result<Option<Objection>> {
    let owner = project.with_plan(plan.clone());
    let before = owner.plan_at(changes.base)?.unwrap_or_default();
    let after = owner.plan_at(tip)?.unwrap_or_default();
    let (before, after) = (Plan::parse(&before), Plan::parse(&after));

    for old in before.rows() {
        let is_own = *plan == project.plan && old.id == request.row;
        let new = after.row(old.id);
        let Some(what) = difference((&before, old), (&after, new)) else {
            continue;
        };
        let journal = owner.journal(old.id)?;
        let claim = journal.state.claim();
        let branch = changes.branch.clone();
        let row = old.id;
        if new.is_some_and(Row::is_completed) && !old.is_completed() {
            let proof = new.map(Row::proof_hash);
            let is_accepted = claim.is_some_and(|claim| claim.proven().is_some() && Some(claim.proof) == proof);
            if !is_accepted {
                return Ok(Some(Objection::CompletedByHand { branch, row }));
            }
            continue;
        }
        let was_this_seats = what == "state" && claim.is_some_and(|claim| claim.seat == request.seat);
        if !is_own && !was_this_seats {
            return Ok(Some(Objection::OtherRow { branch, row, what }));
        }
    }
    Ok(None)
}

/// The part of a row that a plan's edit changes, of those that say whether it is done.
fn difference(
    (before, old): (&Plan<'_>, &Row<'_>),
    (after, new): (&Plan<'_>, Option<&Row<'_>>),
) -> Option<&'static str> {
    let Some(new) = new else { return Some("state") };
    let is_retired = |plan| evidence::is_retired(plan, old.id);
    if new.proof_hash() != old.proof_hash()
        || new.scope_hash() != old.scope_hash()
        || (old.is_completed() && is_retired(after) != is_retired(before))
    {
        return Some("proof");
    }
    (new.state != old.state).then_some("state")
}
