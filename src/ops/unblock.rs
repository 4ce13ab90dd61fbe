//! `unblock`: makes a blocked row pending again, and answers the question that a row waits on.

use serde::Serialize;
use snafu::Snafu;

use super::board_write::with_writer;
use crate::base::context::Context;
use crate::base::error::{Advice, Advise, Code, Result};
use crate::base::hint::{Command, hint};
use crate::base::id::{PlanPath, RowId, Seat};
use crate::base::text;
use crate::board::claim::{Refusal, action};
use crate::board::{Board, Mode};
use crate::plan::edit::{self, RowChange};
use crate::plan::{Plan, State};
use crate::project::Project;
use crate::project::commit_message::CommitMessage;
use crate::project::files::committed_text;
use crate::status::checked_words;

#[derive(Debug, Snafu)]
#[snafu(display("{row} waits for an answer: {}", text::bounded(question, 400)))]
pub struct Unanswered {
    row: RowId,
    question: String,
}

impl Advise for Unanswered {
    fn advice(&self) -> Advice {
        let answer = Command::new("unblock").row(self.row).flag("note").blank("ANSWER");
        Code::NeedsPerson.advise(hint!["a person answers with ", answer])
    }
}

#[derive(Debug)]
pub struct Unblock {
    pub row: RowId,
    /// The answer to the row's question. A row that is blocked in the plan also keeps it as a note.
    pub note: Option<String>,
    /// Who answers.
    pub seat: Option<Seat>,
    pub mode: Mode,
    pub commit: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Unblocked {
    /// The row that can be claimed again.
    pub row: RowId,
    /// The plan's path.
    pub plan: PlanPath,
    /// Whether the note answered a question on the board.
    pub answered: bool,
    /// False while the remote has yet to confirm the answer.
    pub confirmed: bool,
    /// Whether a change to the plan is in a commit.
    pub committed: bool,
}

pub fn unblock(context: &Context, request: Unblock) -> Result<Unblocked> {
    let Unblock {
        row,
        note,
        seat,
        mode,
        commit,
    } = request;
    let project = Project::open(context)?;
    let state = edit::find(&Plan::parse(&project.read()?), row)?.state;
    // A command that was killed before its commit has left the row pending here and blocked in HEAD.
    let is_unfinished =
        commit && state == State::Pending && state_in(&committed_text(&project)?, row) == Some(State::Blocked);
    let is_blocked = state == State::Blocked || is_unfinished;

    // The answer goes first, since a blocked row is still there for a second try if the board cannot be written.
    let answered = match (&note, open_question(&project, row)?) {
        (None, Some(question)) => return Err(Unanswered { row, question }.into()),
        // A question that this clone has not fetched yet is the only reason left to unblock a row that is not blocked.
        (Some(text), question) if question.is_some() || !is_blocked => answer(&project, row, seat, text, mode)?,
        _ => None,
    };
    if is_blocked {
        make_pending(&project, row, note, commit)?;
    } else if answered.is_none() {
        return Err(edit::Error::WrongState {
            id: row,
            state,
            wanted: "blocked",
        }
        .into());
    }
    Ok(Unblocked {
        row,
        plan: project.plan.clone(),
        answered: answered.is_some(),
        confirmed: answered.is_none_or(|answered| answered.confirmed),
        committed: commit && is_blocked,
    })
}

/// An answer that is on the board.
struct StoredAnswer {
    confirmed: bool,
}

/// Stores the answer on the board, which frees the row. Anyone may. `None` if the row waits on no question.
fn answer(project: &Project, row: RowId, seat: Option<Seat>, text: &str, mode: Mode) -> Result<Option<StoredAnswer>> {
    let answer = action::Answer::new(row, seat, checked_words(text, "answer")?);
    let (was_waiting, confirmed) = with_writer(project, mode, |_, writer| {
        match writer.write(&project.plan, answer, project.context().now()) {
            Ok(_) => Ok(true),
            Err(error) if matches!(error.refusal(), Some(Refusal::NoQuestion { .. })) => Ok(false),
            Err(error) => Err(error.into()),
        }
    })?;
    Ok(was_waiting.then_some(StoredAnswer { confirmed }))
}

fn state_in(text: &str, row: RowId) -> Option<State> {
    Plan::parse(text).row(row).map(|row| row.state)
}

fn open_question(project: &Project, row: RowId) -> Result<Option<String>> {
    let journals = Board::of(&project.repo).rows(project.plan.key(), &[row])?;
    let claim = journals.get(&row).and_then(|journal| journal.state.claim());
    Ok(claim.and_then(|claim| claim.open_question()).map(str::to_owned))
}

fn make_pending(project: &Project, row: RowId, note: Option<String>, commit: bool) -> Result<()> {
    let message = CommitMessage::plan(format!("Unblock {row}")).row(row);
    let add_note = RowChange {
        notes: note.into_iter().collect(),
        ..RowChange::default()
    };
    project.edit(commit.then_some(&message), |text| {
        let pending = match state_in(text, row) {
            Some(State::Pending) if commit => text.to_owned(),
            _ => edit::unblock(text, row)?,
        };
        Ok(edit::change(&pending, row, &add_note)?)
    })?;
    Ok(())
}
