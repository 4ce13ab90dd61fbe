//! Goes on from the seat's own completion on the board, so that the same command can be run again after a kill.

use super::check::recorded_by;
use super::completion::Completion;
use super::error::Error;
use super::outcome::{Done, Reached};
use super::plans::ServedPlan;
use super::request::{Request, Work};
use super::target::{Target, head};
use crate::base::error::Result;
use crate::board::Writer;
use crate::config::Strictness;
use crate::evidence::Receipt;
use crate::evidence::proof::Provers;
use crate::plan::Plan;
use crate::project::Project;
use crate::status::Snapshot;

/// `None` if the row has to be proven: there is no earlier pass, or it does not hold for the work as it is now.
pub fn resume(
    project: &Project,
    target: &Target,
    provers: &Provers,
    served: &ServedPlan,
    request: &Request,
) -> Result<Option<Done>> {
    let snapshot = Snapshot::new(project, &served.text);
    let writer = Writer::new(&snapshot.board, &project.settings()?, request.mode)?;
    let row = request.row;
    let is_here = matches!(request.work, Work::Head);
    if is_here {
        check_row_is_known(&snapshot, served, request)?;
    }
    if !request.dry_run {
        writer.settle_for(snapshot.journal_id(row), &request.seat)?;
    }
    // A row that the plan lacks has been archived, unless a branch is about to bring it.
    let has_landed = snapshot.plan.row(row).map_or(is_here, |row| row.is_completed());
    if !has_landed && !is_here {
        return Ok(None);
    }
    let Some(record) = recorded_by(&snapshot, &writer, row, &request.seat)? else {
        return Ok(None);
    };
    let mut done = Done {
        completion: Completion::of(&record).ok_or(Error::NotProven { row })?,
        reached: Reached::Board,
        verdict: None,
        changed: false,
    };
    let tip = served.tip(project)?;
    if has_landed {
        done.reached = Reached::Target(tip);
        return Ok(Some(done));
    }
    let proven = &done.completion.proven;
    if project.repo.contains(tip, proven.commit) {
        let is_same_tree = provers.tree(project, tip)?.content == provers.tree(project, proven.commit)?.content;
        let is_weighed_enough =
            request.strictness == Strictness::Off || Receipt::evidence_in(&proven.receipt).is_beyond_doubt();
        if !is_same_tree || !is_weighed_enough || request.dry_run {
            return Ok(None);
        }
    }
    if matches!(target, Target::Head) {
        let message = done.completion.message(&snapshot.row(row)?.text());
        done.changed = head::commit(project, &done.completion, done.completion.proven.commit, &message)?;
        done.reached = Reached::Target(target.tip(project)?);
    }
    Ok(Some(done))
}

/// Fails for a row that neither the committed plan nor the board knows, and says if it only needs committing.
fn check_row_is_known(snapshot: &Snapshot<'_>, served: &ServedPlan, request: &Request) -> Result<()> {
    let project = snapshot.project;
    if snapshot.plan.row(request.row).is_some() {
        return Ok(());
    }
    if Plan::parse(&project.read()?).row(request.row).is_some() {
        served.clean_head(project)?;
    }
    let journal = snapshot.board.journal(snapshot.journal_id(request.row))?;
    if journal.state.record().is_none() {
        snapshot.row(request.row)?;
    }
    Ok(())
}
