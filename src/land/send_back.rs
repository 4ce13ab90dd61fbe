//! Sends a row's work back, to be mended or dropped, whether it waits or has landed.
//!
//! The row is claimed while this is done, so no run takes it meanwhile, and the same command goes on after a kill. The
//! person's words are the note with which it is given back, so every machine's next engine gets them.

use std::path::PathBuf;

use snafu::Snafu;

use super::amend::Amendment;
use super::outcome::Reached;
use super::queue::Queue;
use crate::base::error::{Advice, Advise, Code, Result};
use crate::base::hint::{Command, hint, then_again};
use crate::base::id::{RowId, Seat};
use crate::base::time::Span;
use crate::base::{fault, text};
use crate::board::claim::action::{Return, Throw};
use crate::board::claim::{Claim, MAX_NOTE, Reopen};
use crate::board::{Mode, Writer};
use crate::evidence::{self, Work};
use crate::git::Oid;
use crate::plan::{self, Row};
use crate::project::Project;
use crate::project::commit_message::CommitMessage;
use crate::run_log::{self, Records};
use crate::status::{RowWork, Snapshot, checked_words};
use crate::workspace::Holder;

/// Keeps rejected work reachable.
const REJECTED_REFS: &str = "refs/shadow-rejected";
const LEASE: Span = Span::seconds(600);

#[derive(Debug, Snafu)]
pub enum Error {
    #[snafu(display("{row} has no work that waits or has landed"))]
    NoWork { row: RowId },
    #[snafu(display("the history does not show which commits are the work on {row}"))]
    NotFound { row: RowId },
    #[snafu(display("{row} cannot be reverted, since later work has changed {}", text::list(files, 8)))]
    Conflict { row: RowId, files: Vec<String> },
    #[snafu(display("the work on {row} is open in {}", folder.display()))]
    Open { row: RowId, folder: PathBuf },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        let redo = |row: &RowId| Command::new("redo").row(*row).flag("note").blank("NOTE");
        match self {
            Self::NoWork { row } => {
                Code::WrongState.advise(hint![Command::new("show").row(*row), " says where it stands"])
            }
            Self::NotFound { row } => Code::NoChanges.advise(hint![
                "revert them with `git revert`, then run ",
                Command::new("reopen").row(*row)
            ]),
            Self::Conflict { row, .. } => Code::Conflict.advise(hint![
                "nothing was changed; reject the later rows first, or have an engine take it out with ",
                redo(row)
            ]),
            Self::Open { folder, .. } => Code::InTheWay.advise(then_again(&format!(
                "run `git worktree remove {}`",
                text::shell_word(&folder.to_string_lossy())
            ))),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// The work stays, and the next engine goes on from it.
    Redo,
    /// The work goes, and the next engine starts afresh.
    Reject,
}

#[derive(Clone, Debug)]
pub struct SendBack {
    pub row: RowId,
    pub decision: Decision,
    /// What the next engine is told.
    pub words: String,
    /// The last commit of the work that the person saw, if they name it.
    pub seen: Option<Oid>,
}

#[derive(Debug, Default)]
pub struct SentBack {
    /// False if it had been sent back with these words already.
    pub changed: bool,
    /// What became of the target, if the work had landed.
    pub reached: Option<Reached>,
    /// The ref that keeps rejected work which had not landed.
    pub kept_as: Option<String>,
}

/// Where the work is.
enum Found {
    /// Newest first: work that was sent back has landed twice. Empty where the history does not show it.
    Landed(Vec<Work>),
    Waiting(RowWork),
    /// It has been sent back before, or a kill cut that short.
    Gone,
}

impl Decision {
    fn name(self) -> &'static str {
        match self {
            Self::Redo => "redo",
            Self::Reject => "reject",
        }
    }

    fn note_start(self) -> &'static str {
        match self {
            Self::Redo => run_log::REDO_START,
            Self::Reject => run_log::REJECT_START,
        }
    }
}

impl Queue {
    pub fn send_back(&self, project: &Project, request: &SendBack) -> Result<SentBack> {
        let SendBack { row: id, decision, .. } = *request;
        let words = checked_words(&request.words, "note")?;
        let note = text::bounded(&format!("{}{words}", decision.note_start()), MAX_NOTE);
        let seat: Seat = decision.name().parse()?;
        let branch = Holder::Run.branch(&project.plan, id);
        self.take_up_branch(project, &branch)?;
        let (tip, text) = self.plan(project)?;
        let snapshot = Snapshot::new(project, &text);
        let row = snapshot.row(id)?;
        let writer = Writer::new(&snapshot.board, &project.settings()?, Mode::Online)?;
        writer.settle_for(snapshot.journal_id(id), &seat)?;
        let journal = snapshot.board.journal(snapshot.journal_id(id))?;
        let last = journal.state.claim();
        let is_ours = journal.state.held().is_some_and(|held| held.seat == seat);
        let is_waiting_with_note =
            journal.state.held().is_none() && last.is_some_and(|last| last.note.as_ref() == Some(&note));
        if is_waiting_with_note && !row.is_completed() {
            return Ok(SentBack::default());
        }
        let found = find(&snapshot, row, tip, is_ours || last.is_some_and(was_sent_back))?;
        self.check(project, request, &found, tip)?;

        if !is_ours {
            let throw = Throw {
                reopen: Reopen::Always,
                // The next verdict asks whether the row's test was red before any of its work.
                base: match (&found, decision) {
                    (Found::Landed(work), Decision::Redo) => work.last().map(|first| first.base),
                    _ => None,
                },
                branch: match (&found, decision) {
                    (Found::Waiting(kept), Decision::Redo) => kept.branch.clone(),
                    _ => Some(branch),
                },
                ..Throw::new(id, seat.clone(), LEASE, row.proof_hash())
            };
            writer.write(&project.plan, throw, project.context().now())?;
        }
        fault::point("sent-back-claimed");
        let sent = self.carry_out(project, request, row, &found)?;
        let records = Records::of(&project.repo, &project.plan);
        records.forget_trouble(project.context(), id)?;
        if decision == Decision::Reject {
            records.forget_exam(id)?;
        }
        fault::point("sent-back-moved");
        let back = Return {
            note: Some(note),
            ..Return::new(id, seat)
        };
        writer.write(&project.plan, back, project.context().now())?;
        Ok(sent)
    }

    /// Refuses, before anything has changed, what could not be carried out.
    fn check(&self, project: &Project, request: &SendBack, found: &Found, tip: Oid) -> Result<()> {
        let row = request.row;
        let shown = match found {
            Found::Landed(work) => work.first().map(|work| work.tip),
            Found::Waiting(kept) => Some(kept.tip),
            Found::Gone => None,
        };
        if request.seen.zip(shown).is_some_and(|(seen, shown)| seen != shown) {
            return Err(super::Error::Changed { row }.into());
        }
        match (found, request.decision) {
            (Found::Landed(work), Decision::Reject) if work.is_empty() => Err(Error::NotFound { row }.into()),
            (Found::Landed(work), _) => {
                let tree = self.reopened_tree(project, request, work, tip)?;
                project.repo.check_message(&message(project, request, "", work)?)?;
                self.target
                    .check_room(project, tip, project.repo.scratch_commit(tree, tip)?)
            }
            (Found::Waiting(kept), Decision::Reject) => {
                let ours = [Holder::Run, Holder::Seat].map(|holder| holder.branch(&project.plan, row));
                let Some(branch) = kept.branch.as_ref().filter(|branch| ours.contains(branch)) else {
                    return Ok(());
                };
                match project.repo.worktree_with(branch)? {
                    Some(folder) => Err(Error::Open { row, folder }.into()),
                    None => Ok(()),
                }
            }
            (Found::Waiting(_) | Found::Gone, _) => Ok(()),
        }
    }

    fn carry_out(&self, project: &Project, request: &SendBack, row: &Row<'_>, found: &Found) -> Result<SentBack> {
        let mut sent = SentBack {
            changed: true,
            ..SentBack::default()
        };
        match (found, request.decision) {
            (Found::Landed(work), decision) => {
                let name = Holder::Run.branch(&project.plan, row.id);
                let name = name.rsplit('/').next().unwrap_or_default();
                let amendment = Amendment {
                    message: message(project, request, &row.text(), work)?,
                    branch: format!("shadow-land/{}-{name}", decision.name()),
                    tree_on: &|tip| self.reopened_tree(project, request, work, tip),
                };
                // A forge may have kept the merged branch, and nobody is to go on from that.
                self.drop_branches(project, row.id)?;
                sent.reached = Some(self.amend(project, &amendment)?);
            }
            (Found::Waiting(kept), Decision::Reject) => {
                sent.kept_as = Some(keep(project, row.id, kept.tip)?);
                self.drop_branches(project, row.id)?;
            }
            (Found::Waiting(_), Decision::Redo) | (Found::Gone, _) => {}
        }
        Ok(sent)
    }

    /// Deletes the branches that we made for the row, here and at the remote, once another ref keeps each.
    fn drop_branches(&self, project: &Project, row: RowId) -> Result<()> {
        let repo = &project.repo;

        for branch in [Holder::Run, Holder::Seat].map(|holder| holder.branch(&project.plan, row)) {
            let Some(tip) = repo.branch_tip(&branch)? else { continue };
            if repo.worktree_with(&branch)?.is_some() {
                continue;
            }
            keep(project, row, tip)?;
            fault::point("rejected-kept");
            self.retire_branch(project, &branch);
            repo.delete_branch(&branch)?;
        }
        Ok(())
    }

    /// The tree of `tip` with the row open again and, if it is rejected, with its work undone.
    fn reopened_tree(&self, project: &Project, request: &SendBack, work: &[Work], tip: Oid) -> Result<Oid> {
        let Project { repo, plan } = project;
        let mut tree = repo.tree_of(tip)?;
        for piece in work.iter().filter(|_| request.decision == Decision::Reject) {
            let mut undone = repo.undo(piece.base, piece.tip, repo.scratch_commit(tree, tip)?)?;
            undone.conflicts.retain(|file| file != plan.as_str());
            if !undone.conflicts.is_empty() {
                let (row, files) = (request.row, undone.conflicts);
                return Err(Error::Conflict { row, files }.into());
            }
            tree = undone.tree;
        }
        let text = self.target.plan_at(project, tip)?;
        let reopened = plan::edit::reopen(&text, request.row, project.context().now())?;
        Ok(repo.tree_with(tree, plan.as_str(), reopened.as_bytes())?)
    }
}

fn find(snapshot: &Snapshot<'_>, row: &Row<'_>, tip: Oid, was_sent_back: bool) -> Result<Found> {
    if row.is_completed() {
        return Ok(Found::Landed(landed_work(snapshot, row, tip)?));
    }
    match snapshot.work_of(row)? {
        Some(kept) => Ok(Found::Waiting(kept)),
        None if was_sent_back => Ok(Found::Gone),
        None => Err(Error::NoWork { row: row.id }.into()),
    }
}

/// The commits that have closed the row since its first claim. A seat's work has none, and is found as `diff` finds it.
fn landed_work(snapshot: &Snapshot<'_>, row: &Row<'_>, tip: Oid) -> Result<Vec<Work>> {
    let repo = &snapshot.project.repo;
    let journal = snapshot.board.journal(snapshot.journal_id(row.id))?;
    let first_base = journal.state.claim().and_then(|claim| claim.work.base);
    let mut found = Vec::new();
    for commit in repo.commits_saying_below(tip, &row.id.to_string(), 100)? {
        let is_rejection = commit.subject().to_lowercase().contains(&format!("reject {}", row.id));
        if is_rejection || first_base.is_some_and(|first| repo.contains(first, commit.id)) {
            break;
        }
        if let Some(base) = commit
            .parent
            .filter(|_| evidence::closed_by(&commit.message).contains(&row.id))
        {
            found.push(Work { base, tip: commit.id });
        }
    }
    if found.is_empty() {
        let work = snapshot.work_of(row)?;
        found.extend(work.map(|work| Work {
            base: work.base,
            tip: work.tip,
        }));
    }
    Ok(found)
}

fn was_sent_back(claim: &Claim) -> bool {
    claim.note.as_deref().is_some_and(run_log::is_sent_back)
}

fn keep(project: &Project, row: RowId, tip: Oid) -> Result<String> {
    let name = format!("{REJECTED_REFS}/{}-{}", row.bare(), tip.short());
    project.repo.lock_refs()?.set(&name, tip)?;
    Ok(name)
}

fn message(project: &Project, request: &SendBack, text: &str, work: &[Work]) -> Result<String> {
    let verb = match request.decision {
        Decision::Redo => "Reopen",
        Decision::Reject => "Reject",
    };
    let subject = format!("{verb} {}: {}", request.row, text::bounded(text, 56));
    let mut message = CommitMessage::plan(subject.trim_end_matches([':', ' '])).row(request.row);
    message = message.paragraph(&request.words);
    for piece in work.iter().filter(|_| request.decision == Decision::Reject) {
        message = message.paragraph(format!("This reverts {}..{}.", piece.base.short(), piece.tip.short()));
    }
    project.word(&message)
}
