//! Puts a proposal into the plan.

use super::proposal::{DraftedRow, Proposal};
use crate::base::error::Result;
use crate::base::{person, text};
use crate::import::{AS_DESCRIBED, read_proof};
use crate::ops::edit::{edit_or_create, holder, suite_as_proof};
use crate::plan::edit::{self, NewRow, RowChange};
use crate::plan::{Doubt, Plan, Proof};
use crate::project::Project;
use crate::project::commit_message::CommitMessage;

/// Doing it again changes nothing.
pub fn write(project: &Project, proposal: &Proposal, commit: bool) -> Result<()> {
    if proposal.rows.iter().any(|row| row.chore) {
        person::require(project.context(), "keep a draft that marks a chore")?;
    }
    let suite = suite_as_proof(project)?;
    let suite = suite.as_deref();
    let Some(heading) = &proposal.milestone else {
        return write_proofs(project, &proposal.rows, suite, commit);
    };
    let rows: Vec<_> = proposal.rows.iter().map(|row| (row.row, new_row(row, suite))).collect();
    let message = CommitMessage::plan(format!("Draft {heading}"));
    edit_or_create(project, commit.then_some(&message), |text| {
        let plan = Plan::parse(text);
        if rows.iter().all(|(id, _)| plan.row(*id).is_some()) {
            return Ok(text.to_owned());
        }
        Ok(edit::add_milestone(text, heading, &rows)?)
    })?;
    Ok(())
}

fn new_row(row: &DraftedRow, suite: Option<&str>) -> NewRow {
    let mut notes = row.notes.clone();
    if let (None, Some(command), Some(why)) = (row.proof(), &row.command, &row.why) {
        notes.push(format!("A weak proof was proposed ({why}): {command}"));
    }
    NewRow {
        text: row.text.clone(),
        proof: row.proof().or(suite.map(str::to_owned)).unwrap_or_else(read_proof),
        allow: Doubt::expected(row.chore, row.proof().is_none() && suite.is_some()),
        needs: row.needs.clone(),
        paths: row.paths.clone(),
        notes,
        ..NewRow::default()
    }
}

/// A row that has been claimed, completed or changed while the engine worked is left as it is.
fn write_proofs(project: &Project, rows: &[DraftedRow], suite: Option<&str>, commit: bool) -> Result<()> {
    let text = project.read()?;
    let plan = Plan::parse(&text);
    let mut proofs = Vec::new();
    for drafted in rows {
        let chores_proof = suite.filter(|_| drafted.chore).map(str::to_owned);
        let Some(proof) = drafted.proof().or(chores_proof) else {
            continue;
        };
        let is_written = plan
            .row(drafted.row)
            .is_some_and(|row| row.proof() == crate::plan::parse_proof(&proof));
        if is_written || is_as_asked(&plan, drafted) && holder(project, drafted.row)?.is_none() {
            proofs.push((drafted, proof));
        } else {
            let warning = format!("{} has changed or been claimed, and keeps its proof", drafted.row);
            project.context().warn(warning);
        }
    }
    let message = CommitMessage::plan(format!("Draft {}", text::count(proofs.len(), "proof")));
    project.edit(commit.then_some(&message), |text| {
        let plan = Plan::parse(text);
        let mut changed = text.to_owned();
        for (drafted, proof) in &proofs {
            // A row that only the worktree has cannot be a part of this commit.
            edit::find(&plan, drafted.row)?;
            if is_as_asked(&plan, drafted) {
                let change = RowChange {
                    proof: Some(proof.clone()),
                    is_chore: drafted.chore,
                    is_default_proof: drafted.proof().is_none(),
                    notes: expectation(&plan, drafted).into_iter().collect(),
                    ..RowChange::default()
                };
                changed = edit::change(&changed, drafted.row, &change)?;
            }
        }
        Ok(changed)
    })?;
    Ok(())
}

fn is_as_asked(plan: &Plan<'_>, drafted: &DraftedRow) -> bool {
    plan.row(drafted.row)
        .is_some_and(|row| !row.is_completed() && row.proof() == Some(Proof::Read) && row.text() == drafted.text)
}

/// What someone wrote in the `read` proof is kept as a note.
fn expectation(plan: &Plan<'_>, drafted: &DraftedRow) -> Option<String> {
    let proof = plan.row(drafted.row)?.proof_text();
    (!proof.ends_with(AS_DESCRIBED)).then(|| format!("Its proof was: {proof}"))
}
