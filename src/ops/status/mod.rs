//! Who holds what, what is ready, what needs a person, and what to run next.

mod entity;
pub mod overview;

use parking_lot::Mutex;
use serde::Serialize;

use super::sync::Direction;
use crate::base::context::Context;
use crate::base::error::{Advise, Exit, Result};
use crate::base::hint::{Command, Hint, hint};
use crate::base::id::Seat;
use crate::board::Board;
use crate::project::{Lost, Project};
use crate::status::{Reach, Snapshot, each_entity};
use crate::workspace::seats::Binding;
pub use entity::EntityStatus;

#[derive(Clone, Debug, Default)]
pub struct Status {
    pub reach: Reach,
    /// Whose claims and next step to give. `None` means the seat that this worktree is bound to, or else everybody.
    pub seat: Option<Seat>,
    /// Whether to ask the remote first.
    pub fetch: bool,
    /// Whether to leave out the other entities that have no claim.
    pub in_flight: bool,
    /// Whether a person may be reading. Only then, and with no seat, are they told what to do about `attention`.
    pub is_for_person: bool,
}

/// Where the work stands.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct StatusReport {
    /// One for each plan, by priority.
    pub entities: Vec<EntityStatus>,
    /// The projects that cannot be read.
    pub unreadable: Vec<Lost>,
    /// What to run next.
    pub next: Hint,
    /// Whether commands must name their entity.
    #[serde(skip)]
    pub is_wide: bool,
    #[serde(skip)]
    pub exit: Exit,
}

pub fn status(context: &Context, request: Status) -> Result<StatusReport> {
    let exit = Mutex::new(Exit::Done);
    let prepare = |project: &Project| {
        let ended = prepare_board(project, &request);
        let mut exit = exit.lock();
        *exit = ended.max(*exit);
    };
    let view = |snapshot: &Snapshot<'_>| {
        let seat = request.seat.clone().or_else(|| match request.reach {
            Reach::Here | Reach::Repository => Some(snapshot.or_warn(Binding::of(&snapshot.project.repo))?.seat),
            Reach::Computer | Reach::Below(_) => None,
        });
        let mut entity = EntityStatus::of(snapshot, seat.as_ref())?;
        if seat.is_some() || !request.is_for_person {
            entity.attention.iter_mut().for_each(|item| item.advise(None));
        }
        Ok(entity)
    };
    let found = each_entity(context, &request.reach, &prepare, &view)?;
    let mut entities = found.entities;
    entities.sort_by_key(|entity| (!entity.location.present, entity.priority));
    for entity in &mut entities {
        for at in 0..entity.attention.len() {
            let next = entity.attention[at].next.take();
            let aimed = next.map(|next| entity.aimed(next, found.is_wide));
            entity.attention[at].advise(aimed);
        }
    }
    let next = match entities.iter().min_by_key(|entity| entity.next.step) {
        Some(best) => best.aimed(best.next.hint.clone(), found.is_wide),
        None => hint![
            Command::new("init"),
            " in a repository, or ",
            Command::new("status").flag("root").blank("DIR")
        ],
    };
    if request.in_flight && found.is_wide {
        entities.retain(|entity| !entity.claims.is_empty());
    }
    Ok(StatusReport {
        entities,
        unreadable: found.unreadable,
        next,
        is_wide: found.is_wide,
        exit: exit.into_inner(),
    })
}

/// Fetches a repository's board if that was asked for, and says when what is shown may be out of date.
fn prepare_board(project: &Project, request: &Status) -> Exit {
    let context = project.context();
    let board = Board::of(&project.repo);
    if let Err(error) = board.check_choice() {
        context.warn(hint![format!("{error}; "), error.advice().hint]);
    } else if request.fetch {
        return match super::sync::sync(project, Direction::Fetch) {
            Ok(report) => report.warn(context),
            Err(failure) => {
                context.warn(format!("showing what was last seen, since {failure}"));
                failure.code.exit()
            }
        };
    } else if matches!(request.reach, Reach::Here | Reach::Repository) && board.is_unheard() {
        let fetch = Command::new("status").flag("fetch");
        context.note(hint!["other clones' claims have not been fetched here; run ", fetch]);
    }
    Exit::Done
}
