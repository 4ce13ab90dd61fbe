//! `return`: gives a claim back, with a note for the next owner or a question for a person.

use serde::Serialize;

use super::board_write::{explain_refusal, with_writer};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::id::{RowId, Seat};
use crate::base::{fault, text};
use crate::board::Mode;
use crate::board::claim::{Action, Record, action};
use crate::plan;
use crate::project::Project;
use crate::project::commit_message::CommitMessage;
use crate::status::checked_words;
use crate::workspace::branch_with_work;
use crate::workspace::seats::RowFolder;

#[derive(Clone, Debug)]
pub struct Release {
    pub row: RowId,
    pub seat: Seat,
    /// For the next owner. `None` hands on the last checkpoint.
    pub note: Option<String>,
    /// Makes the row wait, on every machine, until a person answers.
    pub question: Option<String>,
    /// Whether another seat's claim may be ended.
    pub force: bool,
    pub block: Option<Block>,
    pub mode: Mode,
}

/// Also blocks the row in the plan.
#[derive(Clone, Debug)]
pub struct Block {
    pub wake: String,
    pub commit: bool,
}

/// A claim that has ended.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Released {
    /// The row that is free again.
    pub row: RowId,
    /// Who returned it.
    pub seat: Seat,
    /// Who held it.
    pub owner: Seat,
    /// The branch that has the work so far.
    pub branch: Option<String>,
    /// The question that the row now waits on.
    pub question: Option<String>,
    /// Whether the row was also blocked in the plan.
    pub blocked: bool,
    /// False until the remote has confirmed it.
    pub confirmed: bool,
}

pub fn release(context: &Context, request: Release) -> Result<Released> {
    let row = request.row;
    let project = &crate::status::open_for(context, &request.seat)?;
    let note = request.note.as_deref();
    let note = note.filter(|note| request.force || !note.trim().is_empty());
    let note = note.map(|note| checked_words(note, "note")).transpose()?;
    let question = request.question.as_deref();
    let question = question.map(|text| checked_words(text, "question")).transpose()?;
    let blocked = |text: &str, block: &Block| Ok(plan::edit::block(text, row, note.as_deref(), &block.wake)?);
    if let Some(block) = &request.block {
        blocked(&project.read()?, block)?;
        if block.commit {
            project.repo.check_can_commit()?;
        }
    }
    let (record, confirmed) = with_writer(project, request.mode, |board, writer| {
        // Whoever forces a return is not on the owner's branch.
        let branch = if request.force {
            None
        } else {
            branch_with_work(project, board, row)?
        };
        let back = Action::from(action::Return {
            note: note.clone(),
            question,
            branch,
            force: request.force,
            ..action::Return::new(row, request.seat.clone())
        });
        let error = match writer.write(&project.plan, &back, context.now()) {
            Ok(record) => return Ok(record),
            Err(error) => error,
        };
        // A command that was killed after the board's write has only the plan left to do.
        let journal = project.journal(row)?;
        let is_half_done =
            |last: &&Record| request.block.is_some() && error.refusal().is_some() && back.is_met_by(last);
        let last = journal.state.record().filter(is_half_done).cloned();
        last.ok_or_else(|| explain_refusal(project, error))
    })?;
    if let Some(block) = &request.block {
        fault::point("returned");
        let message = CommitMessage::plan(format!("Block {row}")).row(row);
        project.edit(block.commit.then_some(&message), |text| blocked(text, block))?;
    }
    if let Err(failure) = say_what_stays_here(project, row) {
        context.warn(failure.message);
    }
    let claim = record.claim();
    Ok(Released {
        row,
        owner: claim.map_or(&request.seat, |claim| &claim.seat).clone(),
        branch: claim.and_then(|claim| claim.work.branch.clone()),
        question: claim.and_then(|claim| claim.open_question()).map(str::to_owned),
        blocked: request.block.is_some(),
        seat: request.seat,
        confirmed,
    })
}

/// The next owner may be on another machine, and gets only what was committed and pushed.
fn say_what_stays_here(project: &Project, row: RowId) -> Result<()> {
    let context = project.context();
    let Some(RowFolder { root, binding }) = RowFolder::of_row(&project.repo, &project.plan, row)? else {
        return Ok(());
    };
    let repo = project.in_worktree(&root)?.repo;
    if !repo.uncommitted_files()?.is_empty() {
        context.note(format!("changes that are not committed stay in {}", root.display()));
    }
    let choice = repo.board_remote();
    let (Some(remote), Some(tip)) = (choice.remote(), repo.branch_tip(&binding.branch)?) else {
        return Ok(());
    };
    let pushed = repo.resolve(&format!("refs/remotes/{}/{}", remote.as_str(), binding.branch))?;
    let mut copies = [pushed, repo.branch_tip(&binding.target)?].into_iter().flatten();
    if !copies.any(|copy| repo.contains(copy, tip)) {
        context.note(format!(
            "for another machine to go on from this work, run `git push {} {}`",
            text::shell_word(remote.as_str()),
            text::shell_word(&binding.branch)
        ));
    }
    Ok(())
}
