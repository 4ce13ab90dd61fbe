//! The state machine. A first write and a replay both go through [`decide`].

use super::action::{Accept, Action, Answer, Renew, Return, Throw};
use super::{Answered, Body, Claim, Event, Mark, Phase, Record, Refusal, Slot, State, Unreadable, Work};
use crate::base::id::{Nonce, ProofHash, RowId, Seat};

/// The record that follows `state`, or why there is none. `mark.time` is the only clock.
pub fn decide(state: &State, action: &Action, mark: Mark) -> Result<Record, Refusal> {
    let (event, claim) = match action {
        Action::Priority(priority) => {
            if let State::Unknown(why @ Unreadable::Newer(_)) = state {
                return Err(Refusal::Unknown {
                    slot: Slot::Priority,
                    why: why.clone(),
                });
            }
            return Ok(Record {
                event: Event::Priority,
                mark,
                body: Body::Priority(*priority),
            });
        }
        Action::Throw(throw) => (way_in(state, throw, &mark)?, thrown(state, throw, &mark)),
        Action::Renew(renew) => (Event::Renew, renewed(state, renew, &mark)?),
        Action::Return(back) => (Event::Return, returned(state, back, &mark)?),
        // Older releases know no event for an answer, and read this one as a free row.
        Action::Answer(answer) => (Event::Return, answered(state, answer, &mark)?),
        Action::Accept(accept) => (Event::Accept, accepted(state, accept, &mark)?),
    };
    Ok(Record {
        event,
        mark,
        body: Body::Claim(Box::new(claim)),
    })
}

/// Whether the row is free to claim (`Throw`) or can be taken over (`Adopt`).
fn way_in(state: &State, throw: &Throw, mark: &Mark) -> Result<Event, Refusal> {
    let row = throw.row;
    let (Some(record), Some(last)) = (known(state, row)?, state.claim()) else {
        return Ok(Event::Throw);
    };
    let asker = throw.seat.clone();
    match &last.phase {
        Phase::Released { .. } => match last.open_question() {
            Some(question) => Err(Refusal::NeedsPerson {
                row,
                question: question.to_owned(),
                asker,
            }),
            None => Ok(Event::Throw),
        },
        Phase::Completed(_) if throw.reopen.allows(record.mark.time) => Ok(Event::Throw),
        Phase::Completed(proven) => Err(Refusal::NotLanded {
            row,
            by: last.seat.clone(),
            proven: Box::new(proven.clone()),
            asker,
        }),
        Phase::Held { expires } => {
            let is_adoptable = record.adoptable_from(mark.clone).is_some_and(|from| from <= mark.time);
            if throw.adopt && is_adoptable {
                return Ok(Event::Adopt);
            }
            Err(Refusal::Held {
                row,
                owner: last.seat.clone(),
                asker,
                expires: *expires,
                is_adoptable,
            })
        }
    }
}

fn thrown(state: &State, throw: &Throw, mark: &Mark) -> Claim {
    let phase = Phase::Held {
        expires: mark.time.plus(throw.lease),
    };
    let mut claim = Claim {
        paths: throw.paths.clone(),
        allow: throw.allow.clone(),
        work: Work {
            base: throw.base,
            branch: throw.branch.clone(),
            first_proof: Some(throw.proof),
            first_scope: throw.scope,
        },
        ..fresh(throw.row, &throw.seat, throw.proof, phase, mark)
    };
    if let Some(last) = state.claim().filter(|last| last.proven().is_none()) {
        // An older release stores no `first_proof`, but its claim pinned the proof all the same.
        let pinned = (last.proof != no_proof()).then_some(last.proof);
        claim.work = Work {
            base: last.work.base.or(throw.base),
            branch: throw.branch.clone().or_else(|| last.work.branch.clone()),
            first_proof: last.work.first_proof.or(pinned).or(Some(throw.proof)),
            first_scope: last.work.first_scope.or(throw.scope),
        };
        claim.note.clone_from(&last.note);
        claim.question.clone_from(&last.question);
        claim.answer.clone_from(&last.answer);
    }
    claim
}

fn renewed(state: &State, renew: &Renew, mark: &Mark) -> Result<Claim, Refusal> {
    let mut claim = owned(state, renew.row, &renew.seat, renew.claim)?.clone();
    claim.phase = Phase::Held {
        expires: mark.time.plus(renew.lease),
    };
    claim.work.branch = renew.branch.clone().or(claim.work.branch);
    if renew.note.is_some() {
        claim.note.clone_from(&renew.note);
        claim.is_checkpoint = true;
    }
    Ok(claim)
}

fn returned(state: &State, back: &Return, mark: &Mark) -> Result<Claim, Refusal> {
    let Return { row, seat, force, .. } = back;
    let forced = Phase::Released {
        forced_by: Some(seat.clone()),
    };
    let is_anothers = |held: &Claim| held.seat != *seat && back.claim.is_none_or(|id| id == held.id);
    let mut claim = match (state, state.held()) {
        (State::Unknown(_), _) if *force && back.claim.is_none() => fresh(*row, seat, no_proof(), forced, mark),
        (_, Some(held)) if *force && is_anothers(held) => Claim {
            phase: forced,
            ..held.clone()
        },
        _ => Claim {
            phase: Phase::Released { forced_by: None },
            ..owned(state, *row, seat, back.claim)?.clone()
        },
    };
    claim.note = back.note.clone().or_else(|| claim.checkpoint().map(str::to_owned));
    claim.is_checkpoint = false;
    claim.paths.clear();
    claim.work.branch = back.branch.clone().or(claim.work.branch);
    if back.question.is_some() {
        claim.question.clone_from(&back.question);
        claim.answer = None;
    }
    Ok(claim)
}

fn answered(state: &State, answer: &Answer, mark: &Mark) -> Result<Claim, Refusal> {
    let row = answer.row;
    let is_waiting = |claim: &&Claim| claim.open_question().is_some() && answer.claim.is_none_or(|id| id == claim.id);
    let asking = known(state, row)?.and_then(Record::claim).filter(is_waiting);
    Ok(Claim {
        answer: Some(Answered {
            text: answer.text.clone(),
            by: answer.seat.clone(),
            nonce: mark.nonce,
        }),
        ..asking.ok_or(Refusal::NoQuestion { row })?.clone()
    })
}

fn accepted(state: &State, accept: &Accept, mark: &Mark) -> Result<Claim, Refusal> {
    let Accept { row, seat, proof, .. } = accept;
    let completed = fresh(*row, seat, *proof, Phase::Completed(accept.proven.clone()), mark);
    if accept.claim.is_none() {
        return known(state, *row).map(|_| completed);
    }
    let held = owned(state, *row, seat, accept.claim)?;
    Ok(Claim {
        id: held.id,
        since: held.since,
        allow: held.allow.clone(),
        work: held.work.clone(),
        ..completed
    })
}

/// Stands for the proof in the record that frees an unreadable row.
fn no_proof() -> ProofHash {
    ProofHash::of(&[])
}

fn fresh(row: RowId, seat: &Seat, proof: ProofHash, phase: Phase, mark: &Mark) -> Claim {
    Claim {
        row,
        seat: seat.clone(),
        id: mark.nonce,
        since: mark.time,
        proof,
        paths: Vec::new(),
        allow: Vec::new(),
        work: Work::default(),
        note: None,
        is_checkpoint: false,
        question: None,
        answer: None,
        phase,
    }
}

fn known(state: &State, row: RowId) -> Result<Option<&Record>, Refusal> {
    match state {
        State::Unknown(why) => Err(Refusal::Unknown {
            slot: Slot::Row(row),
            why: why.clone(),
        }),
        _ => Ok(state.record()),
    }
}

impl State {
    /// The claim, if `seat` holds it.
    pub fn owned_by(&self, row: RowId, seat: &Seat) -> Result<&Claim, Refusal> {
        owned(self, row, seat, None)
    }
}

fn owned<'a>(state: &'a State, row: RowId, seat: &Seat, id: Option<Nonce>) -> Result<&'a Claim, Refusal> {
    let asker = seat.clone();
    let Some(claim) = known(state, row)?.and_then(Record::claim) else {
        return Err(Refusal::NotHeld { row, asker });
    };
    match &claim.phase {
        Phase::Released { forced_by: Some(by) } if claim.seat == *seat && by != seat => Err(Refusal::TakenBack {
            row,
            by: by.clone(),
            note: claim.note.clone().unwrap_or_default(),
            asker,
        }),
        Phase::Released { .. } => Err(Refusal::NotHeld { row, asker }),
        Phase::Completed(proven) => Err(Refusal::Completed {
            row,
            by: claim.seat.clone(),
            proven: Box::new(proven.clone()),
            asker,
        }),
        Phase::Held { .. } if claim.seat != *seat => Err(Refusal::NotYours {
            row,
            owner: claim.seat.clone(),
            asker,
        }),
        Phase::Held { .. } if id.is_some_and(|id| id != claim.id) => Err(Refusal::Retaken { row, asker }),
        Phase::Held { .. } => Ok(claim),
    }
}
