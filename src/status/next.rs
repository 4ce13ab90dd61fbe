//! What comes next, for a row and for a seat. Every view takes its advice from here.
//!
//! Agents do what hints say. So a hint for a seat never offers what only a person may do, and no hint offers
//! `land ID` or the end of a live claim. A command that edits the plan has `--commit`, since `accept` refuses a plan
//! with changes, and a run does not see them.

use super::decisions::next_for_trouble;
use super::{ClaimKind, Expired, HeldClaim, RowStatus, Snapshot, shareable};
use crate::base::error::Result;
use crate::base::hint::{Command, Hint, hint};
use crate::base::id::{RowId, Seat};
use crate::base::text;
use crate::board::claim::{self, Record, Unreadable};
use crate::plan::{Proof, Row};
use crate::project::files::foreign_hint;

/// What a seat should do in one plan.
#[derive(Clone, Debug)]
pub struct Next {
    pub step: Step,
    pub hint: Hint,
}

/// The kinds of next step, best first. Among several plans, the best step is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    ResumeOwn,
    ResumeHere,
    Throw,
    Import,
    Lint,
    Land,
    Return,
    Adopt,
    AskPerson,
    ResumeAny,
    Add,
    Wait,
}

impl Snapshot<'_> {
    /// The best thing for a seat to do in this plan. With no seat, commands have a blank for its name.
    pub fn next_for_seat(&self, seat: Option<&Seat>) -> Result<Next> {
        let mut claims = self.claims()?.to_vec();
        claims.retain(|claim| seat.is_none_or(|seat| claim.seat == *seat));
        let mut work = claims.iter().filter(|claim| claim.is_workable());
        if seat.is_some() && work.clone().next().is_some() {
            return Ok(Next {
                step: Step::ResumeOwn,
                hint: hint![Command::new("amp").by_or_blank(seat)],
            });
        }
        let otherwise = self.next_without_work(seat, &claims)?;
        // An agent that has lost its context no longer knows its seat's name, and must not be sent to a second row.
        let Some(first) = work.find(|claim| claim.here) else {
            return Ok(otherwise);
        };
        let resume = if work.any(|claim| claim.here && claim.seat != first.seat) {
            hint!["if a claim is yours, ", Command::new("amp").by_or_blank(None)]
        } else {
            hint![
                format!("if {} is yours, ", first.row),
                Command::new("amp").by(&first.seat)
            ]
        };
        Ok(Next {
            step: Step::ResumeHere,
            hint: match otherwise.step {
                Step::ResumeAny => resume,
                _ => hint![resume, "; else ", otherwise.hint],
            },
        })
    }

    /// `claims` are the seat's, or all of them when there is no seat.
    fn next_without_work(&self, seat: Option<&Seat>, claims: &[HeldClaim]) -> Result<Next> {
        let next = |step, hint| Ok(Next { step, hint });
        let first = |wanted| Some(self.rows().ok()?.find(|&(_, status)| status == wanted)?.0);
        let throw_next = Command::new("throw").flag("next");

        if first(RowStatus::Ready).is_some() {
            return next(Step::Throw, hint![throw_next.by_or_blank(seat)]);
        }
        if self.plan.is_foreign() {
            return next(Step::Import, foreign_hint(&self.project.plan));
        }
        if !self.health().is_clean() {
            return next(Step::Lint, hint![Command::new("lint")]);
        }
        if let Some(row) = first(RowStatus::NotLanded) {
            return next(Step::Land, self.next_for_unlanded(row, seat));
        }
        if let Some(leftover) = claims.iter().find(|claim| claim.kind == ClaimKind::Leftover) {
            return next(Step::Return, hint![return_command(leftover)]);
        }
        if !self.claimable(Expired::Adopt)?.is_empty() {
            return next(Step::Adopt, hint![throw_next.flag("adopt-expired").by_or_blank(seat)]);
        }
        let for_person = first(RowStatus::NeedsPerson).or_else(|| first(RowStatus::Gated));
        if let Some(hint) = for_person.and_then(|row| self.next_for_row(row, seat)) {
            return next(Step::AskPerson, hint);
        }
        if claims.iter().any(HeldClaim::is_workable) {
            return next(Step::ResumeAny, hint![Command::new("amp").by_or_blank(seat)]);
        }
        if !self.text.is_empty() && self.open_rows().next().is_none() {
            let add = Command::new("add").blank("TEXT").flag("proof").blank("cmd ...");
            return next(Step::Add, hint![add]);
        }
        next(
            Step::Wait,
            hint![
                "nothing is ready; ",
                Command::new("list"),
                " shows what each row waits for"
            ],
        )
    }

    /// What moves a row on, as advice to `seat`, or to a person when there is none. Sound, finished work has none.
    pub fn next_for_row(&self, row: &Row<'_>, seat: Option<&Seat>) -> Option<Hint> {
        let on_row = |verb| Command::new(verb).row(row.id);
        if let Some(claim) = self.claim_on(row.id).filter(|claim| claim.kind == ClaimKind::Leftover) {
            return self.next_for_claim(&claim, seat);
        }
        Some(match self.status(row) {
            RowStatus::Completed if self.troubles().is_broken(&self.plan, row.id) => hint![
                on_row("verify").flag("blame"),
                " finds what broke it, and ",
                on_row("verify").flag("reopen"),
                " opens it again if it still fails"
            ],
            RowStatus::Completed if self.unexpected_doubts(row).is_empty() => return None,
            RowStatus::Completed if seat.is_none() => self.next_for_doubted(row),
            RowStatus::Completed => hint![
                "if the work is not done, ",
                on_row("reopen").flag("commit"),
                "; ",
                on_row("review"),
                " has an engine read it"
            ],
            RowStatus::Ready => match self.troubles().of(&self.plan, row).filter(|_| seat.is_none()) {
                Some(trouble) => next_for_trouble(row.id, trouble),
                None => hint![on_row("throw").by_or_blank(seat)],
            },
            RowStatus::Held => self.next_for_claim(&self.claim_on(row.id)?, seat)?,
            RowStatus::NotLanded => self.next_for_unlanded(row, seat),
            RowStatus::NeedsPerson if seat.is_some() => {
                hint![
                    format!("a person must answer the question on {}; ", row.id),
                    on_row("show"),
                    " has it"
                ]
            }
            RowStatus::NeedsPerson => hint![on_row("unblock").flag("note").blank("ANSWER")],
            RowStatus::Waiting => self.next_after(*self.plan.waits_for(row).first()?, seat),
            RowStatus::Crowded => self.next_after(self.lane_in_the_way(row)?.row, seat),
            RowStatus::Gated => next_for_gate(row, seat)?,
            RowStatus::Blocked => hint!["once its wake has come, run ", on_row("unblock").flag("commit")],
            RowStatus::Broken => self.next_for_finding(row)?,
            RowStatus::Unknown => self.next_for_unknown(row.id, seat),
        })
    }

    /// What moves a held claim on. A claim that is live on another branch is left to its seat.
    pub fn next_for_claim(&self, claim: &HeldClaim, seat: Option<&Seat>) -> Option<Hint> {
        let row = match claim.kind {
            ClaimKind::Work => self.plan.row(claim.row)?,
            ClaimKind::Elsewhere => return None,
            ClaimKind::Leftover if seat.is_some_and(|seat| *seat != claim.seat) => return None,
            ClaimKind::Leftover => return Some(hint![return_command(claim)]),
        };
        let on_row = |verb| Command::new(verb).row(row.id);
        if let Some(run) = self.killed_holder(claim).filter(|_| seat.is_none()) {
            let again = match run.end {
                None => run.setup.command(),
                Some(_) => run.setup.flags.added_to(on_row("run")),
            };
            return Some(hint![again, " goes on from where it was"]);
        }
        let is_holder = seat == Some(&claim.seat);
        if !is_holder && self.is_adoptable(row) {
            return Some(hint![on_row("throw").flag("adopt-expired").by_or_blank(seat)]);
        }
        if let Some(other) = seat.filter(|_| !is_holder) {
            return Some(hint!["take another row with ", Command::throw_next(other)]);
        }
        if claim.expired {
            return Some(hint![
                format!("if {} is still at work, run ", quoted(claim.seat.as_str())),
                on_row("renew").by(&claim.seat)
            ]);
        }
        if let Some(mend) = self.next_for_finding(row) {
            return Some(mend);
        }
        if let Some((_, contradiction)) = self.plan.contradiction_for(row) {
            return Some(self.next_for_contradiction(contradiction.line));
        }
        let accept = match row.proof() {
            Some(Proof::Cmd { .. }) => on_row("accept").by(&claim.seat),
            _ => observed(on_row("accept").by(&claim.seat)),
        };
        let when = match claim.branch.as_deref().filter(|branch| !self.is_on(branch)) {
            Some(branch) => format!("once the work is committed on {}, run there ", quoted(branch)),
            None => "once the work is committed, run ".to_owned(),
        };
        Some(hint![when, accept])
    }

    pub(super) fn next_for_contradiction(&self, line: usize) -> Hint {
        let place = self.place_of(line);
        hint![format!(
            "settle the contradiction at {place}, start its line with RESOLVED, and commit"
        )]
    }

    fn place_of(&self, line: usize) -> String {
        format!("{}:{line}", quoted(self.project.plan.as_str()))
    }

    /// The next step of a row that another waits for. It looks one row deep, so that a long chain costs no more.
    fn next_after(&self, first: RowId, seat: Option<&Seat>) -> Hint {
        let moving = self
            .plan
            .row(first)
            .filter(|row| !matches!(self.status(row), RowStatus::Waiting | RowStatus::Crowded));
        let step = moving.and_then(|row| self.next_for_row(row, seat));
        hint![
            format!("{first} comes first: "),
            step.unwrap_or_else(|| hint![Command::new("show").row(first)])
        ]
    }

    fn next_for_finding(&self, row: &Row<'_>) -> Option<Hint> {
        let finding = self.health().stops(row)?;
        let mend = format!("in {}, {}; then run ", self.place_of(finding.line), finding.code.fix());
        Some(hint![mend, Command::new("lint")])
    }

    fn next_for_unlanded(&self, row: &Row<'_>, seat: Option<&Seat>) -> Hint {
        let land = Command::new("land");
        let record = self.journal(row.id).and_then(|journal| self.unlanded(row, journal));
        let Some((record, proven)) = record.zip(record.and_then(Record::claim).and_then(claim::Claim::proven)) else {
            return hint![land];
        };
        let repo = &self.project.repo;
        let head = repo.head().ok().and_then(|head| head.commit);
        if head.is_some_and(|head| repo.contains(head, proven.commit)) {
            return hint![land];
        }
        let branch = proven.branch.as_deref().filter(|branch| !self.is_on(branch));
        let is_local = |branch: &&str| !matches!(repo.resolve(&format!("refs/heads/{branch}")), Ok(None));
        // A name that needs quotes, or that reads as a flag, is not put in a command.
        let is_plain = |branch: &&str| text::shell_word(branch) == **branch && !branch.starts_with('-');
        if let Some(branch) = branch.filter(is_local).filter(is_plain) {
            return hint![format!("bring in the work with `git merge {branch}`, then run "), land];
        }
        if record.mark.clone != self.board.clone_id() {
            return hint!["bring in the proven work with `git pull`, or merge it and run ", land];
        }
        let reopen = Command::new("throw").row(row.id).flag("reopen").by_or_blank(seat);
        hint![
            format!("merge {} and run ", proven.commit.short()),
            land,
            "; if that work is gone, start again with ",
            reopen
        ]
    }

    fn next_for_unknown(&self, row: RowId, seat: Option<&Seat>) -> Hint {
        let state = self.journal(row).map(|journal| &journal.state);
        if matches!(state, Some(claim::State::Unknown(Unreadable::Newer(_)))) {
            return hint!["upgrade this program"];
        }
        let sync = hint!["run ", Command::new("sync"), "; if that does not mend it, "];
        let first = if self.board.remote().is_some() {
            sync
        } else {
            Hint::default()
        };
        if seat.is_some() {
            return first.then("ask a person to look at it");
        }
        let free = Command::new("return").row(row).flag("force");
        let free = free.flag("note").word("unreadable record").by_or_blank(None);
        hint![
            first,
            "make sure that nobody is working on it, then free it with ",
            free
        ]
    }
}

fn next_for_gate(row: &Row<'_>, seat: Option<&Seat>) -> Option<Hint> {
    let Proof::Gate { person } = row.proof()? else {
        return None;
    };
    let name = quoted(&shareable(&person));
    let is_that_person = |seat: &Seat| seat.as_str().to_lowercase() == person.to_lowercase();
    if !seat.is_none_or(is_that_person) {
        return Some(hint![format!("ask {name} to close the gate {}", row.id)]);
    }
    let accept = Command::new("accept")
        .row(row.id)
        .by_or_blank(person.parse().ok().as_ref());
    Some(hint![
        format!("only {name} closes the gate {}, with ", row.id),
        observed(accept)
    ])
}

fn observed(accept: Command) -> Command {
    accept.flag("observed").blank("WHAT YOU SAW")
}

fn return_command(claim: &HeldClaim) -> Command {
    Command::new("return").row(claim.row).by(&claim.seat)
}

/// A name from the plan or the board, as a hint's words may hold it. Backticks there would mark a command.
fn quoted(name: &str) -> String {
    text::bounded(name, 100).replace('`', "'")
}
