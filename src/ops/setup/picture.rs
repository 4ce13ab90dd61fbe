//! What `graph` and `browse` draw, from the same survey that `status` reads.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::claim::{self, Event};
use crate::error::Result;
use crate::id::{PlanPath, RowId};
use crate::ops::board::{self, Desk, Standing, Survey};
use crate::plan::{Proof, Row};
use crate::project::Project;
use crate::{secret, text, view};

const MOST_HISTORY: usize = 100;
const MOST_FINDINGS: usize = 200;
/// A page is for looking. The plan has the rest of a longer text.
const MOST_CHARS: usize = 2000;

/// What brings each blocked row back.
type Wakes<'a> = HashMap<RowId, Cow<'a, str>>;

/// One entity, with no history.
pub fn of_project(project: &Project) -> Result<view::Entity> {
    let text = project.read()?;
    of_survey(&Survey::of(&Desk::new(project, &text))?)
}

pub fn of_survey(survey: &Survey<'_>) -> Result<view::Entity> {
    let Desk { project, plan, health, .. } = survey.desk;
    let finding = |found: &crate::plan::Finding| view::Finding {
        line: found.line,
        code: found.code.as_str(),
        message: found.message.to_string(),
    };
    let wakes = plan.wakes();
    let orphans = survey.journals.keys().filter(|&&id| plan.row(id).is_none());
    Ok(view::Entity {
        id: project.entity(),
        project: project.name(Some(plan)),
        plan: project.plan.clone(),
        place: place(survey.desk)?,
        flags: if project.plan == PlanPath::root() {
            String::new()
        } else {
            format!(" --plan {}", text::shell_word(project.plan.as_str()))
        },
        priority: survey.desk.priority()?,
        clean: health.is_clean(),
        health: health.summary(),
        findings: health.findings.iter().take(MOST_FINDINGS).map(finding).collect(),
        milestones: plan.milestones().iter().map(|milestone| shown(&milestone.heading())).collect(),
        rows: plan.rows().iter().map(|row| row_view(survey, row, &wakes)).collect(),
        orphans: orphans.filter_map(|&id| claim_on(survey, id)).collect(),
        history: Vec::new(),
    })
}

/// Pages and graphs get passed around, so a text that holds a secret is withheld.
fn shown(words: &str) -> String {
    if secret::find(words).is_some() {
        "(withheld: it holds a secret)".to_owned()
    } else {
        text::bounded(words, MOST_CHARS)
    }
}

fn place(Desk { project, board, .. }: &Desk<'_>) -> Result<String> {
    let head = project.repo.head()?;
    let branch = text::bounded(head.branch.as_deref().unwrap_or("HEAD"), 200);
    let commit = head.commit.map(|commit| format!("@{}", commit.short())).unwrap_or_default();
    let board = board.remote().map_or("local board".to_owned(), |remote| format!("board at {remote}"));
    Ok(format!("{} on {branch}{commit} · {board}", project.plan))
}

fn claim_on(survey: &Survey<'_>, row: RowId) -> Option<view::Claim> {
    let journal = survey.journals.get(&row)?;
    let claim = journal.state.held()?;
    Some(view::Claim {
        row,
        seat: claim.seat.clone(),
        since: claim.since,
        expires: claim.expires()?,
        confirmed: journal.is_confirmed(),
    })
}

fn row_view(survey: &Survey<'_>, row: &Row<'_>, wakes: &Wakes<'_>) -> view::Row {
    let plan = &survey.desk.plan;
    let (standing, why) = standing(survey, row, wakes);
    let place = |line: usize| plan.milestones().partition_point(|earlier| earlier.line < line);
    view::Row {
        id: row.id,
        text: shown(&row.text()),
        standing,
        line: row.line,
        milestone: plan.milestone_of(row).map(|milestone| place(milestone.line)),
        dod: row.is_dod,
        proof: shown(&row.proof_text()),
        needs: row.needs().collect(),
        paths: row.paths().iter().map(|glob| shown(&glob.to_string())).collect(),
        claim: claim_on(survey, row.id),
        why: why.map(|why| shown(&why)),
    }
}

fn standing(survey: &Survey<'_>, row: &Row<'_>, wakes: &Wakes<'_>) -> (view::Standing, Option<String>) {
    let Desk { plan, health, .. } = survey.desk;
    let state = survey.journals.get(&row.id).map(|journal| &journal.state);
    match survey.standing(row) {
        Standing::Ready => (view::Standing::Ready, None),
        Standing::Held => (view::Standing::Held, None),
        Standing::Completed => (view::Standing::Completed, None),
        Standing::Blocked => (view::Standing::Blocked, wakes.get(&row.id).map(|wake| format!("until {wake}"))),
        Standing::Waiting => (view::Standing::Waiting, Some(format!("for {}", text::list(&plan.waits_for(row), 3)))),
        Standing::Crowded => (view::Standing::Waiting, Some("for paths that a held row has".to_owned())),
        Standing::Broken => (view::Standing::Blocked, health.stops(row).map(|finding| format!("by {finding}"))),
        Standing::Gated => {
            let person =
                if let Some(Proof::Gate { person }) = row.proof() { Some(format!("for {person}")) } else { None };
            (view::Standing::Gated, person)
        }
        Standing::NotLanded => {
            let proven = state.and_then(claim::State::claim).and_then(|claim| Some((claim, claim.proven()?)));
            let words = |(claim, proven): (&claim::Claim, &claim::Proven)| {
                format!("by {} on {}@{}", claim.seat, proven.branch.as_deref().unwrap_or("HEAD"), proven.commit.short())
            };
            (view::Standing::Proven, proven.map(words))
        }
        Standing::Unknown => (
            view::Standing::Unknown,
            if let Some(claim::State::Unknown(why)) = state { Some(format!("since {why}")) } else { None },
        ),
    }
}

/// The board's newest events. Renewals would crowd out the rest, so they are left to `log`.
pub fn history(project: &Project) -> Vec<view::Happening> {
    // A plan that is gone has no log, and its page is still wanted.
    let events = board::log(project, None, None).map(|log| log.events).unwrap_or_default();
    let happenings = events.into_iter().filter_map(|logged| {
        let what = match logged.event? {
            Event::Throw => "claimed".to_owned(),
            Event::Adopt => "adopted".to_owned(),
            Event::Return => "returned".to_owned(),
            Event::Accept => "proved".to_owned(),
            Event::Priority => format!("Priority set to {}", logged.priority?),
            Event::Renew | Event::Lanes => return None,
        };
        let note = logged.note.map(|note| text::bounded(&note, 300));
        Some(view::Happening { time: logged.time?, seat: logged.by.or(logged.seat), what, row: logged.row, note })
    });
    happenings.take(MOST_HISTORY).collect()
}
