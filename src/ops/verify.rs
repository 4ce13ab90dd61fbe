//! Checks that completed rows are still done.

use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::id::RowId;
use crate::base::text;
use crate::base::time::{Span, Stamp};
use crate::board::claim::{Event, GRACE};
use crate::board::{Journal, Mode, Writer};
use crate::evidence::proof::{Conditions, Provers, Ran};
use crate::evidence::{self, Receipt, ReceiptKind, ReceiptNote};
use crate::git::Oid;
use crate::land::{self, Broken, Error, ServedPlan, VerifyRows};
use crate::plan::{self, Proof, Row};
use crate::project::Project;
use crate::project::commit_message::CommitMessage;
use crate::status::{Snapshot, checked_words};

#[derive(Clone, Debug, Default)]
pub struct Verify {
    /// None means every completed row that is not retired.
    pub rows: Vec<RowId>,
    /// Finds the commit that broke each row.
    pub blame: bool,
    /// Sets the rows that fail back to pending.
    pub reopen: bool,
    /// Takes the rows out of later checks, for this reason, and runs nothing.
    pub retire: Option<String>,
    /// `None` leaves it to the settings.
    pub timeout: Option<Span>,
    pub mode: Mode,
}

/// Which completed rows still pass their proofs.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Verified {
    /// The commit that the proofs ran on.
    pub commit: Oid,
    /// The rows whose proof passed, flaky ones included.
    pub passed: Vec<RowId>,
    /// The rows whose proof failed twice.
    pub failed: Vec<FailedRow>,
    /// The rows whose proof needs a program that this computer lacks. Nothing is known of them.
    pub not_started: Vec<RowId>,
    /// The rows whose proof failed, and then passed.
    pub flaky: Vec<RowId>,
    /// Completed rows that have no command to run.
    pub observed: Vec<RowId>,
    /// The rows that were left out, or with `--retire` the rows that now will be.
    pub retired: Vec<RowId>,
    /// The rows that got a new receipt, because their proof had changed or had never run.
    pub recorded: Vec<RowId>,
    /// The rows that passed with another proof than the one in their receipt, and got no new receipt.
    pub changed: Vec<RowId>,
    /// The rows that were set back to pending.
    pub reopened: Vec<RowId>,
    /// The rows whose receipt claims an `accept` of which the board knows nothing.
    pub unknown_to_board: Vec<RowId>,
}

/// A completed row whose proof no longer passes.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FailedRow {
    /// The row's id.
    pub row: RowId,
    /// The row's text.
    pub text: String,
    /// What its proof did.
    pub proof: Ran,
    /// With `--blame`, where it broke, if that can be told.
    pub broken_by: Option<Blame>,
}

/// The first commit at which a proof fails.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Blame {
    /// The commit's id.
    pub commit: Oid,
    /// The first line of its message.
    pub subject: String,
    /// The row whose work it is, if any.
    pub row: Option<RowId>,
}

pub fn verify(context: &Context, request: Verify) -> Result<Verified> {
    let project = &Project::open(context)?;
    let served = ServedPlan::read(project)?;
    let head = match served.head {
        Some(head) if request.rows.is_empty() => head,
        _ => served.clean_head(project)?,
    };
    if !served.is_committed {
        context.warn(format!(
            "{} has changes that are not committed; HEAD's is used",
            project.plan
        ));
    }
    let snapshot = Snapshot::new(project, &served.text);
    snapshot.warn_if_unclean(context);
    let rows = chosen_rows(&snapshot, &request.rows)?;
    let mut report = Verified::at(head);
    if let Some(why) = &request.retire {
        let result = Receipt::of_retirement(&checked_words(why, "reason")?);
        let results: Vec<_> = rows.iter().map(|row| (*row, result.clone())).collect();
        report.retired = add_receipts(&snapshot, "Retire the proof of", &results)?;
        return Ok(report);
    }
    if request.reopen {
        project.repo.check_can_commit()?;
    }

    let has_command = |row: &&Row<'_>| matches!(row.proof(), Some(Proof::Cmd(_)));
    let (with_command, observed): (Vec<_>, Vec<_>) = rows.iter().copied().partition(has_command);
    report.observed = ids(observed);
    report.passed = ids(with_command);
    if request.rows.is_empty() {
        let is_retired = |row: &&Row<'_>| row.is_completed() && evidence::is_retired(&snapshot.plan, row.id);
        report.retired = ids(snapshot.plan.rows().iter().filter(is_retired));
    }
    run_proofs(&snapshot, &request, &mut report)?;
    snapshot.or_warn(snapshot.records().forget_broken(context, &report.passed));
    report.unknown_to_board = unknown_to_board(&snapshot, &rows, request.mode)?;
    if request.rows.is_empty() {
        let passed = report.passed.iter().filter_map(|&row| snapshot.plan.row(row));
        report.changed = ids(passed.filter(|row| has_changed_proof(&snapshot, row)));
    } else {
        report.recorded = record_passes(&snapshot, &report)?;
    }
    if request.reopen {
        report.reopened = reopen(project, &report)?;
    }
    Ok(report)
}

impl Verified {
    fn at(commit: Oid) -> Self {
        Self {
            commit,
            passed: Vec::new(),
            failed: Vec::new(),
            not_started: Vec::new(),
            flaky: Vec::new(),
            observed: Vec::new(),
            retired: Vec::new(),
            recorded: Vec::new(),
            changed: Vec::new(),
            reopened: Vec::new(),
            unknown_to_board: Vec::new(),
        }
    }
}

fn ids<'r, 'a: 'r>(rows: impl IntoIterator<Item = &'r Row<'a>>) -> Vec<RowId> {
    rows.into_iter().map(|row| row.id).collect()
}

fn chosen_rows<'s, 'a>(snapshot: &'s Snapshot<'a>, named: &[RowId]) -> Result<Vec<&'s Row<'a>>> {
    if named.is_empty() {
        return Ok(evidence::standing_rows(&snapshot.plan).collect());
    }
    for &id in named {
        if !snapshot.row(id)?.is_completed() {
            return Err(Error::NotCompleted { row: id }.into());
        }
    }
    Ok(snapshot
        .plan
        .rows()
        .iter()
        .filter(|row| named.contains(&row.id))
        .collect())
}

/// Runs the proofs of `report.passed`, and moves the rows that fail to `report.failed`.
fn run_proofs(snapshot: &Snapshot<'_>, request: &Verify, report: &mut Verified) -> Result<()> {
    let project = snapshot.project;
    let settings = project.settings()?;
    if evidence::is_setup_uncommitted(&project.repo, report.commit, &settings)? {
        project
            .context()
            .warn("the proofs run after an accept.setup that is not committed");
    }
    let provers = Provers::new(project, settings.run_provers())?;
    let rows = VerifyRows {
        plan: &snapshot.plan,
        rows: &report.passed.clone(),
        commit: report.commit,
        conditions: &Conditions::of(project.context(), &settings).with_timeout(request.timeout),
    };
    let all_broken =
        land::verify(project, &provers, &rows).map_err(|failure| land::with_missing_files(failure, project))?;
    for broken in all_broken {
        if broken.flaky {
            report.flaky.extend(broken.rows);
            continue;
        }
        report.passed.retain(|row| !broken.rows.contains(row));
        if broken.could_not_start() {
            let command = &broken.ran.command;
            let warning = format!("a program is missing; install it, or add `accept.setup`: {command}");
            project.context().warn(warning);
            report.not_started.extend(broken.rows);
            continue;
        }
        let broken_by = if request.blame {
            blame(project, &provers, &rows, &broken)?
        } else {
            None
        };
        for &row in &broken.rows {
            report.failed.push(FailedRow {
                row,
                text: snapshot.row(row)?.text().into_owned(),
                proof: broken.ran.clone(),
                broken_by: broken_by.clone(),
            });
        }
    }
    Ok(())
}

fn blame(project: &Project, provers: &Provers, rows: &VerifyRows<'_>, broken: &Broken) -> Result<Option<Blame>> {
    let Some(commit) = land::first_broken_commit(project, provers, rows, broken)? else {
        return Ok(None);
    };
    Ok(Some(Blame {
        commit: commit.id,
        subject: text::bounded(commit.subject(), 200),
        row: evidence::row_of_commit(project, rows.plan, rows.commit, &commit)?,
    }))
}

/// The remote is asked only if this clone's board leaves a receipt unexplained.
fn unknown_to_board(snapshot: &Snapshot<'_>, rows: &[&Row<'_>], mode: Mode) -> Result<Vec<RowId>> {
    let claimed_accept = |row: &&Row<'_>| {
        let accepts = snapshot
            .plan
            .receipts(row.id)
            .filter(|entry| Receipt::read(entry.text).kind == ReceiptKind::Accept);
        Some((row.id, accepts.map(|entry| entry.stamp).max()?))
    };
    let mut claimed: Vec<_> = rows.iter().filter_map(claimed_accept).collect();
    drop_known(snapshot, &mut claimed)?;
    if !claimed.is_empty() {
        let writer = Writer::new(&snapshot.board, &snapshot.project.settings()?, mode)?;
        if let Err(error) = writer.refresh(snapshot.key) {
            snapshot.project.context().warn(error.to_string());
        }
        drop_known(snapshot, &mut claimed)?;
    }
    Ok(claimed.into_iter().map(|(row, _)| row).collect())
}

fn drop_known(snapshot: &Snapshot<'_>, receipts: &mut Vec<(RowId, Stamp)>) -> Result<()> {
    let rows: Vec<_> = receipts.iter().map(|(row, _)| *row).collect();
    let journals = snapshot.board.rows(snapshot.key, &rows)?;
    let has_accept_since = |journal: &Journal, stamp: Stamp| {
        let is_accept = |record: &crate::board::claim::Record| {
            record.event == Event::Accept && record.mark.time.plus(GRACE) >= stamp
        };
        journal.state.record().is_some_and(is_accept)
            || journal
                .history(&snapshot.board)
                .any(|(state, _)| state.record().is_some_and(is_accept))
    };
    receipts.retain(|(row, stamp)| {
        !journals
            .get(row)
            .is_some_and(|journal| has_accept_since(journal, *stamp))
    });
    Ok(())
}

/// Gives a new receipt to each row that passed, and whose newest receipt is not of a pass of that same proof.
fn record_passes(snapshot: &Snapshot<'_>, report: &Verified) -> Result<Vec<RowId>> {
    let project = snapshot.project;
    let is_setup_uncommitted = evidence::is_setup_uncommitted(&project.repo, report.commit, &project.settings()?)?;
    let mut results = Vec::new();
    for &id in &report.passed {
        let row = snapshot.row(id)?;
        let newest = Receipt::newest(&snapshot.plan, id);
        let is_changed = has_changed_proof(snapshot, row);
        let is_of_a_pass = |newest: &Receipt<'_>| newest.is_proven && newest.kind != ReceiptKind::Retired;
        if !is_changed && newest.as_ref().is_some_and(is_of_a_pass) {
            continue;
        }
        let mut notes = Vec::new();
        notes.extend(is_changed.then_some(ReceiptNote::ProofChanged));
        notes.extend(is_setup_uncommitted.then_some(ReceiptNote::UncommittedSetup));
        results.push((row, Receipt::of_verify(report.commit, &notes, newest.as_ref())));
    }
    add_receipts(snapshot, "Verify", &results)
}

fn has_changed_proof(snapshot: &Snapshot<'_>, row: &Row<'_>) -> bool {
    let newest = Receipt::newest(&snapshot.plan, row.id);
    newest.is_some_and(|newest| newest.is_proven && newest.check != text::clean(&row.check()).trim())
}

/// Commits one receipt for each row, with the result that is given for it.
fn add_receipts(snapshot: &Snapshot<'_>, verb: &str, results: &[(&Row<'_>, String)]) -> Result<Vec<RowId>> {
    let rows = ids(results.iter().map(|(row, _)| *row));
    let Some(time) = rows.iter().map(|&row| land::receipt_time(snapshot, row)).max() else {
        return Ok(rows);
    };
    snapshot.project.edit(Some(&message(verb, &rows)), |text| {
        let mut text = text.to_owned();
        for (row, result) in results {
            text = plan::edit::add_receipt(&text, row.id, time, &format!("{} -> {result}", row.check()))?;
        }
        Ok(text)
    })?;
    Ok(rows)
}

fn reopen(project: &Project, report: &Verified) -> Result<Vec<RowId>> {
    let rows: Vec<_> = report.failed.iter().map(|failed| failed.row).collect();
    if rows.is_empty() {
        return Ok(rows);
    }
    let now = project.context().now();
    let message = message("Reopen", &rows).paragraph(format!("The proof fails on {}.", report.commit.short()));
    project.edit(Some(&message), |text| {
        let mut text = text.to_owned();
        for &row in &rows {
            text = plan::edit::reopen(&text, row, now)?;
        }
        Ok(text)
    })?;
    Ok(rows)
}

fn message(verb: &str, rows: &[RowId]) -> CommitMessage {
    let message = CommitMessage::plan(format!("{verb} {}", text::list(rows, 4)));
    match rows.first() {
        Some(&first) => message.row(first),
        None => message,
    }
}
