//! What is on a row's branch: which commits are a run's own.
//!
//! A run's own commits are squashed when the row lands. Once anyone else has committed to the branch, all of it
//! lands as it is.

use std::collections::HashSet;

use super::{Holder, Trunk};
use crate::base::error::Result;
use crate::base::id::RowId;
use crate::base::text;
use crate::git::Oid;
use crate::git::history::Commit;
use crate::plan::Row;
use crate::project::commit_message::CommitMessage;
use crate::project::{Project, closing_line};

const TRAILER: &str = "Shadow-Run: ";
/// More commits than any run makes for one row.
const MOST_COMMITS: usize = 1000;

/// Whether an engine said that it was done. Unfinished work goes back to an engine, if the run calls any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Finished,
    Unfinished,
}

impl Progress {
    /// Starts the subject. Older releases tell the two apart by it.
    fn subject(self) -> &'static str {
        match self {
            Self::Finished => "Work on",
            Self::Unfinished => "Unfinished work on",
        }
    }

    fn trailer(self) -> String {
        let word = match self {
            Self::Finished => "finished",
            Self::Unfinished => "unfinished",
        };
        format!("{TRAILER}{word}")
    }

    /// The message of a commit that only keeps work on the row's branch.
    pub fn message(self, row: &Row<'_>) -> CommitMessage {
        let subject = format!("{} {}: {}", self.subject(), row.id, text::bounded(&row.text(), 48));
        CommitMessage::draft(subject).row(row.id).trailer(self.trailer())
    }

    /// What a commit's message says. `None` if no run words its commits so.
    fn told_by(commit: &Commit, row: RowId) -> Option<Self> {
        let has_line = |wanted: &str| commit.message.lines().any(|line| line == wanted);
        let is_draft = |progress: &Self| {
            has_line(&progress.trailer()) || commit.subject().starts_with(&format!("{} {row}: ", progress.subject()))
        };
        let is_squashed = has_line(&closing_line(row)) && commit.message.lines().any(|line| line.starts_with(CREDIT));
        let draft = [Self::Unfinished, Self::Finished].into_iter().find(is_draft);
        draft.or(is_squashed.then_some(Self::Finished))
    }
}

/// Starts the line that says who wrote a row's work.
const CREDIT: &str = "Written by ";

/// The message of the one commit in which a row's work lands.
pub fn landing_message(row: &Row<'_>, summary: Option<&str>, author: &str) -> CommitMessage {
    let whole = text::bounded(&row.text(), 2000);
    let is_cut_short = whole.chars().count() > 56;
    CommitMessage::work(&whole)
        .row(row.id)
        .paragraph(if is_cut_short { whole.as_str() } else { "" })
        .paragraph(summary.map(|summary| format!("Summary: {summary}")).unwrap_or_default())
        .trailer(format!("{CREDIT}{author}."))
        .trailer(closing_line(row.id))
}

/// A row's branch, seen from the target.
pub struct Branch {
    pub tip: Oid,
    /// Where it left the target.
    pub base: Oid,
    /// The newest commit on it that no run made.
    pub persons_tip: Option<Oid>,
    /// `None` if it has no commit of its own. What a person committed last counts as finished.
    pub progress: Option<Progress>,
}

impl Branch {
    /// `None` if it has no history in common with the target.
    pub fn read(project: &Project, trunk: &Trunk, row: RowId, tip: Oid) -> Result<Option<Self>> {
        let repo = &project.repo;
        let Some(mut base) = repo.merge_base(tip, trunk.tip)? else {
            return Ok(None);
        };
        let mut commits = if base == tip {
            Vec::new()
        } else {
            authors(project, row, repo.line(tip, Some(trunk.tip), MOST_COMMITS)?)?
        };
        if commits.iter().any(|(_, progress)| progress.is_none()) {
            let claimed_at = project.claim_on(row)?.and_then(|claim| claim.work.base);
            let name = Holder::Run.branch(&project.plan, row);
            base = trunk.start_of(repo, &name, tip, claimed_at)?.unwrap_or(base);
            commits.retain(|(commit, _)| !repo.contains(base, *commit));
        }
        let persons = commits.iter().find(|(_, progress)| progress.is_none());
        Ok(Some(Self {
            tip,
            base,
            persons_tip: persons.map(|(commit, _)| *commit),
            progress: commits
                .first()
                .map(|(_, progress)| progress.unwrap_or(Progress::Finished)),
        }))
    }

    /// Where the engines' part of the work begins.
    pub fn engines_base(&self) -> Oid {
        self.persons_tip.unwrap_or(self.base)
    }

    /// The files that engines have changed.
    pub fn engines_files(&self, project: &Project) -> Result<Vec<String>> {
        if self.engines_base() == self.tip {
            return Ok(Vec::new());
        }
        Ok(project.repo.changed_files(self.engines_base(), self.tip)?)
    }
}

/// Each commit, with its progress if a run made it.
///
/// A run never uses `git commit`. So what the reflog has from that command is a person's, whatever its message says.
fn authors(project: &Project, row: RowId, commits: Vec<Commit>) -> Result<Vec<(Oid, Option<Progress>)>> {
    let mut by_hand = HashSet::new();
    for branch in [Holder::Run, Holder::Seat].map(|holder| holder.branch(&project.plan, row)) {
        if project.repo.branch_tip(&branch)?.is_some() {
            let moves = project.repo.moves_of(&format!("refs/heads/{branch}"), MOST_COMMITS)?;
            by_hand.extend(
                moves
                    .iter()
                    .filter(|one| one.why.starts_with("commit"))
                    .map(|one| one.to),
            );
        }
    }
    let progress_of = |commit: &Commit| {
        let told = Progress::told_by(commit, row).filter(|_| !by_hand.contains(&commit.id));
        let is_ours = told.is_none() && is_flip(project, commit, row)?;
        Ok((commit.id, if is_ours { Some(Progress::Finished) } else { told }))
    };
    commits.iter().map(progress_of).collect()
}

/// The first release completed a row on its branch, and took that back if the target had moved.
fn is_flip(project: &Project, commit: &Commit, row: RowId) -> Result<bool> {
    let starts = [
        &format!("Accept {row}: "),
        &format!("Land {row}: "),
        "Take back the flip, ",
    ];
    match commit.parent {
        Some(parent) if starts.iter().any(|start| commit.subject().starts_with(start)) => {
            Ok(project.repo.changed_files(parent, commit.id)? == [project.plan.as_str()])
        }
        _ => Ok(false),
    }
}
