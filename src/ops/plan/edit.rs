//! `add`, `note` and `unblock`. With `commit`, each first looks for its own uncommitted change, so that
//! running it again after a kill finishes the job and does not do it twice.

use std::cell::OnceCell;
use std::collections::HashSet;

use serde::Serialize;
use snafu::OptionExt;

use super::{NoIdSnafu, subject};
use crate::board::Board;
use crate::env;
use crate::error::Result;
use crate::id::{PlanPath, RowId};
use crate::plan::edit::{self, NewRow};
use crate::plan::{self, Plan, State};
use crate::project::Project;
use crate::time::Stamp;

#[derive(Debug, Serialize)]
pub struct Added {
    pub row: RowId,
    pub plan: PlanPath,
    pub milestone: Option<String>,
    pub new_milestone: bool,
    pub dod: bool,
    pub former_dod: Option<RowId>,
    pub committed: bool,
}

#[derive(Debug, Serialize)]
pub struct Noted {
    pub plan: PlanPath,
    pub stamp: Stamp,
    pub committed: bool,
}

#[derive(Debug, Serialize)]
pub struct Unblocked {
    pub row: RowId,
    pub plan: PlanPath,
    pub committed: bool,
}

/// The plan as HEAD has it, when a commit is asked for.
fn served(project: &Project, commit: bool) -> Result<Option<String>> {
    Ok(if commit { Some(project.served()?.map(|(_, text)| text).unwrap_or_default()) } else { None })
}

pub fn add(project: &Project, row: &NewRow, commit: bool) -> Result<Added> {
    let text = project.read()?;
    let twin = served(project, commit)?.and_then(|served| {
        let served = Plan::parse(&served);
        row.twins(&Plan::parse(&text)).find(|id| served.row(*id).is_none())
    });
    let id = twin.map_or_else(|| mint(project, &text), Ok)?;
    let first = OnceCell::new();
    let message = subject(&format!("Add {id}: {}", row.text));
    project.edit(commit.then_some(&message), |text| {
        if twin.is_some() && Plan::parse(text).row(id).is_some() {
            return Ok(text.to_owned());
        }
        let mut added = edit::add(text, id, row)?;
        let text = std::mem::take(&mut added.text);
        first.get_or_init(|| added);
        Ok(text)
    })?;
    let edit::Added { milestone, is_new_milestone, is_dod, former_dod, .. } = first.into_inner().unwrap_or_default();
    let plan = project.plan.clone();
    Ok(Added { row: id, plan, milestone, new_milestone: is_new_milestone, dod: is_dod, former_dod, committed: commit })
}

/// A random id that neither the plan, its archives nor any journal has.
fn mint(project: &Project, text: &str) -> Result<RowId> {
    let mut taken: HashSet<_> = Board::of(&project.repo).row_ids(project.plan.key())?.into_iter().collect();
    taken.extend(plan::mentions(text));
    super::archive::pages(project).iter().for_each(|page| taken.extend(plan::mentions(page)));
    Ok(std::iter::repeat_with(RowId::random).take(10_000).find(|id| !taken.contains(id)).context(NoIdSnafu)?)
}

pub fn note(project: &Project, note: &str, is_lesson: bool, commit: bool) -> Result<Noted> {
    let last = |text: &str| edit::last_noted(text, is_lesson, note);
    let uncommitted = match served(project, commit)? {
        Some(served) => last(&project.read()?).filter(|stamp| last(&served) != Some(*stamp)),
        None => None,
    };
    // Read under the lock, so that stamps are in order however many writers wait.
    let stamp = uncommitted.map_or_else(OnceCell::new, OnceCell::from);
    let message = subject(&format!("{}: {note}", if is_lesson { "Note a lesson" } else { "Note" }));
    project.edit(commit.then_some(&message), |text| {
        Ok(edit::note(text, *stamp.get_or_init(env::now), is_lesson, note)?)
    })?;
    Ok(Noted { plan: project.plan.clone(), stamp: *stamp.get_or_init(env::now), committed: commit })
}

pub fn unblock(project: &Project, id: RowId, commit: bool) -> Result<Unblocked> {
    let state = |text: &str| Plan::parse(text).row(id).map(|row| row.state);
    let is_blocked_in_head = served(project, commit)?.is_some_and(|served| state(&served) == Some(State::Blocked));
    let is_blocked_here = state(&project.read()?) == Some(State::Blocked);
    let message = format!("Unblock {id}");
    project.edit(commit.then_some(&message), |text| match state(text) {
        Some(State::Pending) if commit && (is_blocked_in_head || is_blocked_here) => Ok(text.to_owned()),
        _ => Ok(edit::unblock(text, id)?),
    })?;
    Ok(Unblocked { row: id, plan: project.plan.clone(), committed: commit })
}
