//! Finds the entities to look at, in one repository or on the whole computer, and takes a snapshot of each.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::{Journals, Snapshot};
use crate::base::context::Context;
use crate::base::error::{Code, Failure, Result};
use crate::base::hint::Command;
use crate::base::id::{EntityId, PlanKey, PlanPath, RowId, Seat};
use crate::base::parallel;
use crate::board::{Board, Journal, JournalId};
use crate::git;
use crate::plan::Plan;
use crate::project::computer;
use crate::project::{Known, Lost, Project};

/// How far to look.
#[derive(Clone, Debug, Default)]
pub enum Reach {
    /// The plan that the locator means. Outside a repository, the computer.
    #[default]
    Here,
    /// The plan that the locator means, and never another repository's.
    Repository,
    Computer,
    /// The repositories below a folder, whose pointers are rebuilt on the way.
    Below(PathBuf),
}

pub struct Found<T> {
    pub entities: Vec<T>,
    pub unreadable: Vec<Lost>,
    /// Whether any is not the one that a command run here would use.
    pub is_wide: bool,
}

/// Where an entity is, for commands that are run from somewhere else.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Location {
    /// The entity's id, as `--entity` takes it.
    pub id: EntityId,
    /// The worktree's folder.
    pub root: String,
    /// The plan's path in it.
    pub plan: PlanPath,
    /// False when this branch has no such plan, and only its claims are left.
    pub present: bool,
}

impl Location {
    pub fn of(snapshot: &Snapshot<'_>) -> Self {
        let project = snapshot.project;
        Self {
            id: project.entity(),
            root: project.repo.root().to_string_lossy().into_owned(),
            plan: project.plan.clone(),
            present: !snapshot.text.is_empty() || project.file().exists(),
        }
    }

    /// The command, with the flags that lead it here from any folder.
    pub fn aim(&self, command: Command) -> Command {
        if self.present {
            command.flag("entity").word(self.id)
        } else {
            command.flag("repo").word(&self.root).flag("plan").word(&self.plan)
        }
    }
}

type Prepare<'a> = &'a (dyn Fn(&Project) + Sync);
type View<'a, T> = &'a (dyn Fn(&Snapshot<'_>) -> Result<T> + Sync);

/// One entity as one clone has it.
struct Seen<T> {
    id: EntityId,
    root: PathBuf,
    plan: PlanPath,
    /// The rows whose journals it had to read. It passes over finished ones, which another clone may show as held.
    live: Vec<RowId>,
    view: T,
}

/// Calls `prepare` once for each repository, then `view` for each of its entities.
pub fn each_entity<T: Send>(
    context: &Context,
    reach: &Reach,
    prepare: Prepare<'_>,
    view: View<'_, T>,
) -> Result<Found<T>> {
    let clones = match reach {
        Reach::Here => match Project::open(context) {
            Err(failure) if failure.code == Code::NoRepository && context.locator.flags().is_empty() => {
                Known::all(context)
            }
            opened => return here(&opened?, context, prepare, view),
        },
        Reach::Repository => return here(&Project::open(context)?, context, prepare, view),
        Reach::Computer => Known::all(context),
        Reach::Below(root) => {
            let root = root
                .canonicalize()
                .map_err(|_| git::Error::NoRepository { path: root.clone() })?;
            computer::forget_moved(context, &root);
            computer::search(&root).iter().map(|root| Known::at(root)).collect()
        }
    };
    let visit = |known: &Known| {
        let projects = known.open(context)?;
        let Some(any) = projects.first() else {
            return Ok((Vec::new(), Vec::new()));
        };
        prepare(any);
        if matches!(reach, Reach::Below(_)) {
            projects
                .iter()
                .for_each(|project| computer::remember(&project.repo, &project.plan));
        }
        let (read, mut unreadable) = read_all(&projects);
        let seen = view_all(any, &read, view).map_err(|failure| known.lost(failure.message))?;
        if seen.is_empty() && unreadable.is_empty() {
            unreadable.push(known.lost(format!("this branch has no {}", any.plan)));
        }
        Ok((seen, unreadable))
    };
    let mut groups: Vec<Vec<Seen<T>>> = Vec::new();
    let mut unreadable = Vec::new();
    for visited in parallel::map(&clones, 4, &visit) {
        let (entities, lost) = visited.unwrap_or_else(|lost| (Vec::new(), vec![lost]));
        unreadable.extend(lost);
        for seen in entities {
            match groups.iter_mut().find(|group| group[0].id == seen.id) {
                Some(group) => group.push(seen),
                None => groups.push(vec![seen]),
            }
        }
    }
    Ok(Found {
        entities: groups
            .into_iter()
            .filter_map(|group| newest_view(context, group, view))
            .collect(),
        unreadable,
        is_wide: true,
    })
}

/// The first clone's view of an entity, with whatever newer the computer's other clones have seen.
fn newest_view<T>(context: &Context, clones: Vec<Seen<T>>, view: View<'_, T>) -> Option<T> {
    if let [first, rest @ ..] = &clones[..]
        && !rest.is_empty()
        && let Ok(merged) = view_merged(context, first, rest, view)
    {
        return Some(merged);
    }
    clones.into_iter().next().map(|first| first.view)
}

fn view_merged<T>(context: &Context, first: &Seen<T>, rest: &[Seen<T>], view: View<'_, T>) -> Result<T> {
    let open = |seen: &Seen<T>| Project::at(context, &seen.root, seen.plan.clone());
    let project = open(first)?;
    let others: Vec<_> = rest.iter().filter_map(|seen| open(seen).ok()).collect();
    let text = project.try_read()?.unwrap_or_default();
    let others = others.iter().map(|other| Board::of(&other.repo)).collect();
    let live = std::iter::once(first)
        .chain(rest)
        .flat_map(|seen| seen.live.iter().copied());
    let mut snapshot = Snapshot::new(&project, &text);
    snapshot.use_other_clones(others, live)?;
    view(&snapshot)
}

/// The chosen plan and those that it names; with none chosen or near, all that the repository has.
fn here<T>(project: &Project, context: &Context, prepare: Prepare<'_>, view: View<'_, T>) -> Result<Found<T>> {
    prepare(project);
    let text = project.try_read()?;
    let is_chosen = context.locator.plan.is_some() || context.locator.entity.is_some();
    let names_others = |text: &str| project.plan == PlanPath::root() && !Plan::brief_of(text).plans().is_empty();
    let mut others = Vec::new();
    if !is_chosen && text.as_deref().is_none_or(names_others) {
        let plans = Project::plans(&project.repo)?
            .into_iter()
            .filter(|plan| *plan != project.plan);
        others.extend(plans.map(|plan| project.with_plan(plan)));
    }
    let (mut read, unreadable) = read_all(&others);
    read.splice(..0, text.map(|text| (project, text)));
    let mut seen = view_all(project, &read, view)?;
    seen.retain(|seen| !is_chosen || seen.plan == project.plan);
    if seen.is_empty() {
        project.read()?;
    }
    let is_wide = seen.iter().any(|seen| seen.plan != project.plan);
    Ok(Found {
        entities: seen.into_iter().map(|seen| seen.view).collect(),
        unreadable,
        is_wide,
    })
}

/// The texts of the plans that are on this branch, and the plans that cannot be read.
fn read_all(projects: &[Project]) -> (Vec<(&Project, String)>, Vec<Lost>) {
    let mut read = Vec::new();
    let mut unreadable = Vec::new();
    for project in projects {
        match project.try_read() {
            Ok(text) => read.extend(text.map(|text| (project, text))),
            Err(failure) => unreadable.push(Known::at(project.repo.root()).lost(failure.message)),
        }
    }
    (read, unreadable)
}

/// Views these plans of one repository with one pass over its board, then the plans that only claims still name.
fn view_all<T>(any: &Project, read: &[(&Project, String)], view: View<'_, T>) -> Result<Vec<Seen<T>>> {
    let snapshots: Vec<_> = read
        .iter()
        .map(|(project, text)| Snapshot::new(project, text))
        .collect();
    let is_open = |journal_id: JournalId| {
        let snapshot = snapshots.iter().find(|snapshot| snapshot.key == journal_id.key);
        snapshot
            .zip(journal_id.row())
            .and_then(|(snapshot, id)| snapshot.plan.row(id))
            .is_some_and(|row| !row.is_completed())
    };
    let mut by_plan: BTreeMap<PlanKey, Journals> = BTreeMap::new();
    for journal in Board::of(&any.repo).live(None, is_open)? {
        if let Some(row) = journal.journal_id.row() {
            by_plan.entry(journal.journal_id.key).or_default().insert(row, journal);
        }
    }
    let show = |snapshot: &Snapshot<'_>, journals| {
        snapshot.use_journals(journals);
        let Project { repo, plan } = snapshot.project;
        Ok::<_, Failure>(Seen {
            id: snapshot.project.entity(),
            root: repo.root().to_owned(),
            plan: plan.clone(),
            live: snapshot.journals()?.keys().copied().collect(),
            view: view(snapshot)?,
        })
    };
    let mut seen = Vec::new();
    for snapshot in &snapshots {
        seen.push(show(snapshot, by_plan.remove(&snapshot.key).unwrap_or_default())?);
    }
    for journals in by_plan.into_values() {
        let held = journals.values().find(|journal| journal.state.held().is_some());
        let plan = held
            .and_then(|journal| journal.state.record())
            .map(|record| any.with_plan(record.mark.plan.clone()));
        if let Some(gone) = plan.filter(|plan| !plan.file().exists()) {
            seen.push(show(&Snapshot::new(&gone, ""), journals)?);
        }
    }
    Ok(seen)
}

/// [`Project::open`] for a seat that holds a claim. Of an entity's clones, it is the one where that claim was written.
pub fn open_for(context: &Context, seat: &Seat) -> Result<Project> {
    let project = Project::open(context)?;
    let holds = |project: &Project| {
        let board = Board::of(&project.repo);
        let is_ours = |journal: &Journal| {
            journal.state.held().is_some_and(|claim| claim.seat == *seat)
                && journal
                    .state
                    .record()
                    .is_some_and(|record| record.mark.clone == board.clone_id())
        };
        board
            .live(Some(project.plan.key()), |_| false)
            .is_ok_and(|journals| journals.iter().any(is_ours))
    };
    if context.locator.entity.is_none() || holds(&project) {
        return Ok(project);
    }
    Ok(Known::every_clone(context)
        .find(|other| other.entity() == project.entity() && holds(other))
        .unwrap_or(project))
}
