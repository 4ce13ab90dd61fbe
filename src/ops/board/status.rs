//! Finds the entities to show, in one repository or on the whole computer, and surveys each.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use serde::Serialize;

use super::{Desk, Direction, Overview, Survey};
use crate::board::{Board, Journal, Place};
use crate::error::{Advise, Exit, Failure, Result};
use crate::id::{EntityId, PlanKey, PlanPath, RowId, Seat};
use crate::notify::Notify;
use crate::plan::Plan;
use crate::project::{Known, Locator, Lost, Project};
use crate::{computer, git};

/// How far to look.
#[derive(Clone, Debug)]
pub enum Reach {
    /// The plan that the locator means. Outside a repository, the computer.
    Here,
    Computer,
    /// The repositories below a folder, whose pointers are rebuilt on the way.
    Below(PathBuf),
}

#[derive(Debug, Serialize)]
pub struct Status {
    /// By priority.
    pub entities: Vec<Overview>,
    pub unreadable: Vec<Lost>,
    /// Whether commands must name their entity.
    #[serde(skip)]
    pub is_wide: bool,
    /// How many claims the seat's filter hid.
    #[serde(skip)]
    pub hidden: usize,
    #[serde(skip)]
    pub exit: Exit,
}

pub fn status(at: &Locator, reach: &Reach, seat: Option<&Seat>, fetch: bool, notify: &dyn Notify) -> Result<Status> {
    let exit = std::sync::Mutex::new(Exit::Done);
    let prepare = |project: &Project| {
        let board = Board::of(&project.repo);
        if let Err(error) = board.check_choice() {
            notify.warn(&format!("{error}; {}", error.advice().hint));
        } else if fetch {
            let fetched = super::sync(project, Direction::Fetch, notify).map(|report| report.warn(notify));
            let ended = fetched.unwrap_or_else(|failure| {
                notify.warn(&format!("showing what was last seen, since {failure}"));
                failure.advice.exit
            });
            let _ = exit.lock().map(|mut exit| *exit = ended.max(*exit));
        }
    };
    let Found { mut entities, unreadable, is_wide } = each_entity(at, reach, &prepare, &Overview::of)?;
    entities.sort_by_key(|entity| (!entity.present, entity.priority));
    let mut hidden = 0;
    for entity in &mut entities {
        hidden += entity.claims.extract_if(.., |claim| seat.is_some_and(|seat| claim.seat != *seat)).count();
    }
    Ok(Status { entities, unreadable, is_wide, hidden, exit: exit.into_inner().unwrap_or(Exit::Unknown) })
}

pub struct Found<T> {
    pub entities: Vec<T>,
    pub unreadable: Vec<Lost>,
    pub is_wide: bool,
}

type Prepare<'a> = &'a (dyn Fn(&Project) + Sync);
type View<'a, T> = &'a (dyn Fn(&Survey<'_>) -> Result<T> + Sync);

/// Calls `prepare` once for each repository, then `view` for each of its entities.
pub fn each_entity<T: Send>(at: &Locator, reach: &Reach, prepare: Prepare<'_>, view: View<'_, T>) -> Result<Found<T>> {
    let clones = match reach {
        Reach::Here => match Project::open(at) {
            Err(failure) if failure.advice.code == "no-repository" && at.flags().is_empty() => Known::all(),
            opened => return here(&opened?, at, prepare, view),
        },
        Reach::Computer => Known::all(),
        Reach::Below(root) => {
            let root = root.canonicalize().map_err(|_| git::Error::NoRepository { path: root.clone() })?;
            computer::forget_moved(&root);
            computer::search(&root).iter().map(|root| Known::at(root)).collect()
        }
    };
    let visit = |known: &Known| {
        let mut projects = known.open()?;
        projects.first().map(prepare);
        if matches!(reach, Reach::Below(_)) {
            projects.iter().for_each(|project| computer::remember(&project.repo, &project.plan));
        }
        let (mut texts, mut unreadable) = (Vec::new(), Vec::new());
        projects.retain(|project| match project.try_read() {
            Ok(text) => text.map(|text| texts.push(text)).is_some(),
            Err(failure) => {
                unreadable.push(known.lost(failure.message));
                false
            }
        });
        let repo = projects.first().cloned().or_else(|| known.open().ok()?.pop());
        let views = repo.map(|repo| survey_all(&repo, &projects, &texts, view)).transpose();
        Ok((views.map_err(|failure| known.lost(failure.message))?.unwrap_or_default(), unreadable))
    };
    let mut found = Found { entities: Vec::new(), unreadable: Vec::new(), is_wide: true };
    let mut seen = HashSet::new();
    for visited in in_parallel(&clones, &visit) {
        let (views, unreadable) = visited.unwrap_or_else(|lost| (Vec::new(), vec![lost]));
        found.entities.extend(views.into_iter().filter(|(id, _)| seen.insert(*id)).map(|(_, view)| view));
        found.unreadable.extend(unreadable);
    }
    Ok(found)
}

/// The chosen plan and those that it names; with none chosen or near, all that the repository has.
fn here<T>(project: &Project, at: &Locator, prepare: Prepare<'_>, view: View<'_, T>) -> Result<Found<T>> {
    prepare(project);
    let text = project.try_read()?;
    let is_chosen = at.plan.is_some() || at.entity.is_some();
    let names_others = |text: &str| project.plan == PlanPath::root() && !Plan::parse(text).brief().plans().is_empty();
    let mut plans = Vec::new();
    if !is_chosen && text.as_deref().is_none_or(names_others) {
        plans = Project::plans(&project.repo)?;
        plans.retain(|plan| *plan != project.plan);
    }
    let mut projects: Vec<_> = text.iter().map(|_| project.clone()).collect();
    let (mut texts, mut unreadable): (Vec<_>, _) = (text.into_iter().collect(), Vec::new());
    for other in plans.into_iter().map(|plan| project.with_plan(plan)) {
        match other.read() {
            Ok(text) => (texts.push(text), projects.push(other)).0,
            Err(failure) => unreadable.push(Known::at(project.repo.root()).lost(failure.message)),
        }
    }
    let mut views = survey_all(project, &projects, &texts, view)?;
    views.retain(|(id, _)| !is_chosen || *id == project.entity());
    if views.is_empty() {
        project.read()?;
    }
    let is_wide = views.iter().any(|(id, _)| *id != project.entity());
    Ok(Found { entities: views.into_iter().map(|(_, view)| view).collect(), unreadable, is_wide })
}

/// Surveys these plans of one repository with one pass over its board, then the plans that only claims still name.
fn survey_all<T>(
    any: &Project,
    projects: &[Project],
    texts: &[String],
    view: View<'_, T>,
) -> Result<Vec<(EntityId, T)>> {
    let desks: Vec<_> = projects.iter().zip(texts).map(|(project, text)| Desk::new(project, text)).collect();
    let is_open = |place: Place| {
        let row =
            desks.iter().find(|desk| desk.key == place.key).zip(place.row()).and_then(|(desk, id)| desk.plan.row(id));
        row.is_some_and(|row| !row.is_completed())
    };
    let mut by_plan: BTreeMap<PlanKey, BTreeMap<RowId, Journal>> = BTreeMap::new();
    for journal in Board::of(&any.repo).live(None, is_open)? {
        if let Some(row) = journal.place.row() {
            by_plan.entry(journal.place.key).or_default().insert(row, journal);
        }
    }
    let show =
        |desk: &Desk<'_>, journals| Ok::<_, Failure>((desk.project.entity(), view(&Survey::with(desk, journals)?)?));
    let mut views = Vec::new();
    for desk in &desks {
        views.push(show(desk, by_plan.remove(&desk.key).unwrap_or_default())?);
    }
    for journals in by_plan.into_values() {
        let held =
            journals.values().find(|journal| journal.state.held().is_some()).and_then(|journal| journal.state.record());
        if let Some(gone) =
            held.map(|record| any.with_plan(record.mark.plan.clone())).filter(|plan| !plan.file().exists())
        {
            views.push(show(&Desk::new(&gone, ""), journals)?);
        }
    }
    Ok(views)
}

/// `items.map(work)`, on as many threads as there are cores.
fn in_parallel<A: Sync, B: Send>(items: &[A], work: &(dyn Fn(&A) -> B + Sync)) -> Vec<B> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let mut shares = items.chunks(items.len().div_ceil(threads).max(4));
    let run = |share: &[A]| share.iter().map(work).collect::<Vec<_>>();
    std::thread::scope(|scope| {
        let first = shares.next().unwrap_or_default();
        let others: Vec<_> =
            shares.map(|share| (share, std::thread::Builder::new().spawn_scoped(scope, move || run(share)))).collect();
        let mut results = run(first);
        for (share, thread) in others {
            results.extend(thread.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(|| run(share)));
        }
        results
    })
}
