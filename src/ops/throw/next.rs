//! Chooses the best free row among one plan or several, and goes on to the next best when it loses a race.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::thrower::{Miss, Thrower};
use super::{NothingReady, Source, Throw, Thrown};
use crate::base::context::Context;
use crate::base::error::{Failure, Result};
use crate::base::hint::{Command, Hint, hint};
use crate::base::id::{self, Priority, RowId};
use crate::base::text;
use crate::board::Board;
use crate::plan::State;
use crate::project::{self, Project};
use crate::status::Expired;
use crate::workspace;

/// A row that could be claimed. The fields are in the order in which they decide, and the least is best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// False for a row that this seat was claiming when the remote gave no answer.
    is_untried: bool,
    priority: Priority,
    /// The least for the row that was last put first.
    rank: Reverse<u32>,
    is_unstarted: bool,
    /// The index of its plan.
    plan: usize,
    /// Its place among that plan's claimable rows.
    place: usize,
    row: RowId,
}

pub(super) fn best_of(context: &Context, projects: Vec<Project>, throw: &Throw) -> Result<Thrown> {
    let is_only_plan = projects.len() == 1;
    // Among several plans, one that cannot be used hides no other.
    let excuse = |project: &Project, failure: Failure| {
        if is_only_plan {
            return Err(failure);
        }
        context.warn(format!("passing over {}: {failure}", project.file().display()));
        Ok(())
    };
    let mut sources = Vec::new();
    for project in projects {
        match Source::read(project.clone(), throw) {
            Ok(source) => sources.push(source),
            Err(failure) => excuse(&project, failure)?,
        }
    }
    let boards: Vec<_> = sources.iter().map(|source| Board::of(&source.project.repo)).collect();
    let mut throwers = Vec::new();
    for (source, board) in sources.iter().zip(&boards) {
        match Thrower::new(source, board, throw) {
            Ok(thrower) => throwers.push(thrower),
            Err(failure) => excuse(&source.project, failure)?,
        }
    }

    let mut tried = HashSet::new();
    let mut has_raced = false;
    let mut first_unfit = None;
    loop {
        let mut free = candidates(&mut throwers, throw)?;
        free.retain(|candidate| !tried.contains(&(candidate.plan, candidate.row)));
        let Some(Candidate { plan, row, .. }) = choose(free, has_raced) else {
            let mut has_news = false;
            for thrower in &throwers {
                match thrower.writer.refresh(thrower.snapshot.key) {
                    Ok(fetched) => has_news |= fetched,
                    Err(error) => excuse(&thrower.source.project, error.into())?,
                }
            }
            match first_unfit {
                _ if has_news => continue,
                Some(failure) => return Err(failure),
                None => {}
            }
            // No later throw of this seat's may come to clear its last worktree away.
            for target in sources.iter().filter_map(|source| source.target.as_ref()) {
                workspace::clear_merged(&target.home, &throw.seat);
            }
            return Ok(Thrown::NothingReady(nothing_ready(&throwers, throw)?));
        };
        tried.insert((plan, row));
        let thrower = &throwers[plan];
        match thrower.take(thrower.snapshot.row(row)?) {
            Ok(resume) => return Ok(Thrown::Claimed(Box::new(resume))),
            Err(Miss::Board(error)) if error.refusal().is_some() => has_raced = true,
            Err(Miss::Unfit(failure)) if first_unfit.is_none() => {
                context.warn(format!("passing over {row}: {failure}"));
                first_unfit = Some(failure);
            }
            Err(Miss::Unfit(_)) => {}
            Err(miss) => return Err(miss.into()),
        }
    }
}

/// What the boards offer now.
fn candidates(throwers: &mut [Thrower<'_>], throw: &Throw) -> Result<Vec<Candidate>> {
    let expired = if throw.adopt { Expired::Adopt } else { Expired::Leave };
    let mut free = Vec::new();
    for (plan, thrower) in throwers.iter_mut().enumerate() {
        thrower.snapshot.reread_board();
        let snapshot = &thrower.snapshot;
        let priority = snapshot.priority()?;
        let ranks = snapshot.plan.ranks();
        let unsettled = thrower.writer.unsettled_throws(snapshot.key, &throw.seat)?;
        let rows = unsettled.iter().filter_map(|&id| snapshot.plan.row(id));
        let rows = rows.chain(snapshot.claimable(expired)?);
        let rows = rows.filter(|row| !thrower.deleted_upstream.contains(&row.id));
        free.extend(rows.enumerate().map(|(place, row)| Candidate {
            is_untried: !unsettled.contains(&row.id),
            priority,
            rank: ranks.sort_key(row.id),
            is_unstarted: row.state != State::InProgress,
            plan,
            place,
            row: row.id,
        }));
    }
    Ok(free)
}

/// The best. After a lost race it is any of equal priority, or the losers would all meet again on the next row.
fn choose(mut free: Vec<Candidate>, has_raced: bool) -> Option<Candidate> {
    let best = free.iter().min().copied()?;
    if !has_raced {
        return Some(best);
    }
    free.retain(|other| other.is_untried == best.is_untried && other.priority == best.priority);
    free.get(id::random_below(free.len())).copied()
}

fn nothing_ready(throwers: &[Thrower<'_>], throw: &Throw) -> Result<NothingReady> {
    let [thrower] = throwers else {
        return Ok(NothingReady {
            why: format!("{} looked at", text::count(throwers.len(), "plan")),
            hint: hint!["run ", Command::new("status").flag("all")],
        });
    };
    let snapshot = &thrower.snapshot;
    let mut why = snapshot.tally()?.to_string();
    if !snapshot.health().is_clean() {
        why = format!("the plan {}; {why}", snapshot.health().summary());
    }
    let hint = if !thrower.deleted_upstream.is_empty() {
        why += &format!(
            "; the upstream has deleted {}",
            text::list(&thrower.deleted_upstream, 6)
        );
        Hint::from("run `git pull`, then the same command again")
    } else if thrower.source.has_unseen_rows() {
        why += "; a worktree starts from the committed plan, which lacks some rows";
        project::commit_hint(&snapshot.project.plan).into()
    } else {
        snapshot.next_for_seat(Some(&throw.seat))?.hint
    };
    Ok(NothingReady { why, hint })
}
