//! What a conversation is told when it starts, and again after compaction.

use super::protocol::Input;
use crate::base::error::Result;
use crate::base::hint::{Command, hint};
use crate::base::id::Seat;
use crate::base::text;
use crate::ops::amp::{self, Amp};
use crate::project::Project;
use crate::status::{RowStatus, Snapshot};
use crate::workspace::seats::{Agent, Binding, Conversation, Origin};

const MOST_LISTED: usize = 3;

/// The packet of the row that it holds; else what is ready, and a seat name.
///
/// It holds what it claimed itself, what `SHADOW_SEAT` claimed in this clone, and the row of the worktree that it is in.
pub fn greeting(project: &Project, agent: Agent, conversation: &Conversation, input: &Input) -> Result<Option<String>> {
    let given: Option<Seat> = project.context().var("SHADOW_SEAT").and_then(|name| name.parse().ok());
    let binding = Binding::of(&project.repo)?;
    let is_bound = |origin: &Origin| {
        binding
            .as_ref()
            .is_some_and(|bound| bound.is_for(&origin.plan, origin.row))
    };
    let mut held = Origin::held(&project.repo, |origin| {
        origin.belongs_to(conversation) || given.as_ref() == Some(&origin.seat) || is_bound(origin)
    })?;
    held.sort_by_key(|origin| !origin.belongs_to(conversation));
    if let [first, others @ ..] = &held[..] {
        return packet(project, first, others).map(Some);
    }
    let seat = match given {
        Some(seat) => seat,
        None => conversation.seat_name(agent).parse()?,
    };
    let Some(mut text) = what_is_ready(project, &seat)? else {
        return Ok(None);
    };
    if input.was_cleared() {
        for origin in Origin::held(&project.repo, |origin| origin.is_in(&project.repo))?
            .iter()
            .take(MOST_LISTED)
        {
            text += &offer_to_resume(origin);
        }
    }
    Ok(Some(text))
}

fn packet(project: &Project, first: &Origin, others: &[Origin]) -> Result<String> {
    let request = Amp {
        row: Some(first.row),
        ..Amp::by(first.seat.clone())
    };
    let body = match amp::resume(&project.with_plan(first.plan.clone()), request) {
        Ok(resume) => resume.packet,
        Err(failure) if failure.cause::<amp::Error>().is_some() => format!("{failure}; {}\n", failure.hint),
        Err(failure) => return Err(failure),
    };
    let mut text = format!(
        "git shadow: your seat (your name for its commands) is {}, and you hold the task {}.\n{body}",
        first.seat, first.row
    );
    for other in others.iter().take(MOST_LISTED) {
        let amp = other.command("amp");
        text += &hint![format!("You also hold {}: ", other.row), amp, " prints its packet.\n"].to_string();
    }
    Ok(text)
}

/// Two lines. `None` for a plan that is not ours or does not read clean.
fn what_is_ready(project: &Project, seat: &Seat) -> Result<Option<String>> {
    let text = project.read()?;
    let snapshot = Snapshot::new(project, &text);
    if snapshot.plan.is_foreign() || !snapshot.health().is_clean() {
        return Ok(None);
    }
    let tally = snapshot.tally()?;
    let first = snapshot
        .plan
        .rows()
        .iter()
        .find(|row| snapshot.status(row) == RowStatus::Ready);
    let (state, next) = match first {
        Some(row) => (
            format!(
                "has {} ready, such as {} \"{}\"",
                text::count(tally.count(RowStatus::Ready), "task"),
                row.id,
                text::bounded(&row.text(), 100)
            ),
            Command::throw_next(seat).flag("worktree"),
        ),
        None => (format!("has no task ready: {tally}"), Command::new("status").by(seat)),
    };
    let lines = hint![
        format!("git shadow: {} {state}.\n", project.plan),
        format!("Your seat (your name for its commands) is {seat}. If asked to work on the plan, start with "),
        next,
        ".\n"
    ];
    Ok(Some(lines.to_string()))
}

/// Only the user knows whether the cleared conversation made this claim.
fn offer_to_resume(origin: &Origin) -> String {
    let line = hint![
        format!(
            "{} claimed {} from this folder. Only if asked to go on with it, run ",
            origin.seat, origin.row
        ),
        origin.command("renew"),
        " and ",
        origin.command("amp"),
        ".\n"
    ];
    line.to_string()
}
