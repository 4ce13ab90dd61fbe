//! `land --pr`: brings the receipts of merged rows to the remote's default branch, in one pull request.

use schemars::JsonSchema;
use serde::Serialize;

use super::land::{Land, Landed, Left};
use crate::base::context::Context;
use crate::base::error::{Failure, Result};
use crate::base::id::RowId;
use crate::base::text;
use crate::board::{Board, Mode, Writer};
use crate::config::AcceptMode;
use crate::evidence::proof::Provers;
use crate::git::Oid;
use crate::land::queue::{self, PullRequest, RemoteBranch, plan_at};
use crate::land::{self, Arrival, ProvenRow};
use crate::project::Project;
use crate::project::commit_message::CommitMessage;
use crate::status::Snapshot;

/// The rows under `landed` are completed by the request, once it is merged.
#[derive(Debug, Serialize, JsonSchema)]
pub struct LandRequested {
    #[serde(flatten)]
    pub rows: Landed,
    /// The request, if any row has a receipt to bring.
    pub request: Option<PullRequest>,
}

/// Whether the settings ask for a pull request. A request that says how to push, or to stay offline, overrules them.
pub fn is_default(context: &Context, request: &Land) -> Result<bool> {
    if request.push.is_some() || request.mode != Mode::Online {
        return Ok(false);
    }
    Ok(Project::open(context)?.settings()?.accept_mode() == AcceptMode::PullRequest)
}

pub fn land_request(context: &Context, request: Land) -> Result<LandRequested> {
    let project = &Project::open(context)?;
    let settings = project.settings()?;
    project.repo.check_can_commit()?;
    let board = Board::of(&project.repo);
    let writer = Writer::new(&board, &settings, Mode::Online)?;
    let remote = RemoteBranch::open_default(project)?;
    let mut receipts = Receipts {
        project,
        request: &request,
        writer: &writer,
        provers: Provers::new(project, 1)?,
        tip: remote.tip(),
        text: plan_at(project, remote.tip())?.ok_or_else(|| queue::Error::NoPlan {
            plan: project.plan.clone(),
            target: remote.upstream.to_string(),
        })?,
    };
    let mut rows = receipts.gather()?;
    if rows.landed.is_empty() {
        return Ok(LandRequested { rows, request: None });
    }
    let ids = text::list(&rows.landed, usize::MAX);
    let message = CommitMessage::plan("Land the receipts of merged rows")
        .paragraph(format!("The proofs of {ids} passed again on {}.", remote.tip().short()))
        .worded(&settings);
    project.repo.check_message(&message)?;
    let branch = receipts.push(&remote, &message)?;
    rows.pushed = true;
    let (title, body) = message.split_once("\n\n").unwrap_or((&message, ""));
    let request = PullRequest::new(branch, title.to_owned(), format!("{body}\n")).open(project, &settings)?;
    Ok(LandRequested {
        rows,
        request: Some(request),
    })
}

struct Receipts<'a> {
    project: &'a Project,
    request: &'a Land,
    writer: &'a Writer<'a>,
    provers: Provers,
    /// Of the default branch.
    tip: Oid,
    /// Its plan, with the receipts so far.
    text: String,
}

impl Receipts<'_> {
    fn gather(&mut self) -> Result<Landed> {
        let mut report = Landed::default();
        let named = self.request.row;
        let snapshot = Snapshot::new(self.project, &self.text);
        let rows = land::proven_rows(&snapshot, self.tip)?;
        let is_open = |id: &RowId| !snapshot.plan.row(*id).is_some_and(|row| row.is_completed());
        if let Some(row) = named
            .filter(is_open)
            .filter(|&id| rows.iter().all(|proven| proven.row != id))
        {
            return Err(land::Error::NotProven { row }.into());
        }
        for proven in rows {
            let row = proven.row;
            match proven.arrival {
                Arrival::TakenBack if named == Some(row) => return Err(land::Error::TakenBack { row }.into()),
                Arrival::TakenBack => {}
                Arrival::Unknown if named != Some(row) => return Err(land::Error::Shallow { row }.into()),
                Arrival::NotHere if named != Some(row) => report.waiting.push(left(row, "its work is not merged")),
                _ => match self.with_receipt(&proven) {
                    Ok(text) => {
                        self.text = text;
                        report.landed.push(row);
                    }
                    Err(failure) if self.project.context().is_cancelled() => return Err(failure),
                    Err(Failure { message, .. }) => report.failed.push(left(row, &message)),
                },
            }
        }
        Ok(report)
    }

    /// Proves the row again on the default branch, and gives the plan with the row completed.
    fn with_receipt(&self, proven: &ProvenRow) -> Result<String> {
        let snapshot = Snapshot::new(self.project, &self.text);
        let timeout = self.request.timeout;
        let done = land::complete_arrived(&snapshot, &self.provers, self.writer, proven, self.tip, timeout)?;
        done.apply(&self.text)
    }

    /// Gives the branch. One that is there already only moves ahead, so an open request grows and no commit is lost.
    fn push(&self, remote: &RemoteBranch, message: &str) -> Result<String> {
        let Project { repo, plan } = self.project;
        let upstream = remote.receipts_branch(plan);
        let tree = repo.tree_with(repo.tree_of(self.tip)?, plan.as_str(), self.text.as_bytes())?;
        let old = repo.resolve(&upstream.tracking())?;
        let new = match old.filter(|&old| !repo.contains(self.tip, old)) {
            Some(old) if repo.tree_of(old)? == tree => return Ok(upstream.branch),
            Some(old) if repo.contains(old, self.tip) => repo.commit_tree(tree, old, message)?,
            Some(old) => repo.commit_merge(tree, [old, self.tip], message)?,
            None => repo.commit_tree(tree, self.tip, message)?,
        };
        if !remote.send_branch(self.project, &upstream, old, new)? {
            return Err(queue::Error::TargetMoving {
                target: upstream.to_string(),
            }
            .into());
        }
        Ok(upstream.branch)
    }
}

fn left(row: RowId, reason: &str) -> Left {
    Left {
        row,
        reason: reason.to_owned(),
    }
}
