//! What is on a row's branch: which commits are a run's own.
//!
//! A run's own commits are squashed when the row lands. Once anyone else has committed to the branch, all of it
//! lands as it is.

use super::Run;
use crate::base::error::Result;
use crate::base::id::RowId;
use crate::base::text;
use crate::engine::calls::claim_on;
use crate::git::Oid;
use crate::git::history::Commit;
use crate::land::target;
use crate::plan::Row;
use crate::project::commit_message::CommitMessage;
use crate::project::{Project, branch_for, closing_line};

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

    /// `None` for a commit that no run made.
    fn of(commit: &Commit, row: RowId) -> Option<Self> {
        let has_line = |wanted: &str| commit.message.lines().any(|line| line == wanted);
        let is_draft = |progress: &Self| {
            has_line(&progress.trailer()) || commit.subject().starts_with(&format!("{} {row}: ", progress.subject()))
        };
        let is_squashed = has_line(&closing_line(row)) && commit.message.lines().any(|line| line.starts_with(CREDIT));
        // Older releases also completed the row on its branch, and took that back if the target had moved.
        let is_flip = [&format!("Accept {row}"), &format!("Land {row}"), "Take back the flip"]
            .iter()
            .any(|start| commit.subject().starts_with(start));
        let draft = [Self::Unfinished, Self::Finished].into_iter().find(is_draft);
        draft.or((is_squashed || is_flip).then_some(Self::Finished))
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
    pub fn read(run: &Run<'_>, project: &Project, row: RowId, tip: Oid) -> Result<Self> {
        let target = run.queue.tip(project)?;
        let repo = &project.repo;
        let unrelated = || target::Error::Unrelated {
            target: run.queue.target().to_owned(),
        };
        let mut base = repo.merge_base(tip, target)?.ok_or_else(unrelated)?;
        let mut commits = if base == tip {
            Vec::new()
        } else {
            repo.line(tip, Some(target), MOST_COMMITS)?
        };
        let is_persons = |commit: &Commit| Progress::of(commit, row).is_none();
        if commits.iter().any(is_persons) {
            let claimed_at = claim_on(project, row)?.and_then(|claim| claim.work.base);
            let name = branch_for(&project.plan, row);
            base = run
                .queue
                .trunk(project)?
                .start_of(repo, &name, tip, claimed_at)?
                .unwrap_or(base);
            commits.retain(|commit| !repo.contains(base, commit.id));
        }
        let persons = commits.iter().find(|commit| is_persons(commit));
        Ok(Self {
            tip,
            base,
            persons_tip: persons.map(|commit| commit.id),
            progress: commits
                .first()
                .map(|last| Progress::of(last, row).unwrap_or(Progress::Finished)),
        })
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
