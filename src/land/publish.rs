//! The last two steps: records rows that have passed, and moves the target onto them.

use super::completion::Completion;
use super::entry::Entry;
use super::error::Error;
use super::outcome::{Done, Reached};
use super::passed::Passed;
use super::record::Completions;
use super::target::{Branch, Sent, Synced, Target, head};
use crate::base::error::{Exit, Result};
use crate::base::fault;
use crate::board::Board;
use crate::evidence::proof::Provers;
use crate::git::Oid;
use crate::project::Project;

/// Rows that are done, in order, and the commit that later rows are built on.
#[derive(Debug)]
pub struct Batch {
    pub rows: Vec<Done>,
    pub tip: Oid,
}

/// How one try at publishing ended.
enum Published {
    Done(Batch),
    /// Someone else moved the target first.
    Overtaken,
    /// The board cannot take these rows as one.
    OneAtATime,
}

pub struct Publisher<'a> {
    pub project: &'a Project,
    pub target: &'a Target,
    pub provers: &'a Provers,
    /// The target's tip, on which the first row was built.
    pub on: Oid,
}

/// Fails, before any proof is paid for, if the commit that completes the row could not be made.
pub fn check_ready(project: &Project, target: &Target, entry: &Entry) -> Result<()> {
    if matches!(target, Target::Head) {
        project.repo.check_can_commit()?;
    } else if target.has_line() {
        // No hook runs when the queue makes a commit, so the user's commit-msg hook is asked first.
        let message = entry.trial_completion(project, entry.changes.tip).message(&entry.text);
        project.repo.check_message(&message.worded(&entry.settings))?;
    }
    Ok(())
}

impl Publisher<'_> {
    /// Publishes the first row, with those behind it if all can go together. `None` if the target has moved.
    pub fn publish(&self, first: &Passed, behind: &[Passed]) -> Result<Option<Batch>> {
        let is_worth_batching = || self.target.remote().is_some() || Board::of(&self.project.repo).remote().is_some();
        if !behind.is_empty() && is_worth_batching() {
            // An error may be any row's. It comes again when that row is first.
            match self.try_once(first, behind) {
                Ok(Published::Done(batch)) => return Ok(Some(batch)),
                Ok(Published::Overtaken) => return Ok(None),
                Err(failure) if failure.code.exit() == Exit::Unknown => return Err(failure),
                Ok(Published::OneAtATime) | Err(_) => {}
            }
        }
        Ok(match self.try_once(first, &[])? {
            Published::Done(batch) => Some(batch),
            Published::Overtaken | Published::OneAtATime => None,
        })
    }

    fn try_once(&self, first: &Passed, behind: &[Passed]) -> Result<Published> {
        let project = self.project;
        let rows = std::iter::once(first).chain(behind);
        let commit = first.verdict.commit;
        let done = match self.target {
            _ if first.entry.request.dry_run => {
                let (completion, _) = self.completion(first, commit)?;
                first.done(completion, Reached::Nowhere, false)
            }
            Target::Local(branch) => return self.move_here(branch, rows),
            Target::Upstream(synced) => return self.move_upstream(synced, rows),
            Target::Board => {
                let (completion, owed) = self.completion(first, commit)?;
                first.done(self.record(&owed, completion)?, Reached::Board, !owed.is_empty())
            }
            Target::Head => {
                let (completion, owed) = self.completion(first, commit)?;
                head::check_takes(project, &completion, commit)?;
                let completion = self.record(&owed, completion)?;
                let is_committed = head::commit(project, &completion, commit, &first.flip_message(&completion))?;
                let reached = Reached::Target(self.target.tip(project)?);
                first.done(completion, reached, is_committed || !owed.is_empty())
            }
            Target::Request(requested) => {
                let tip = first.commit_for_request(project)?;
                let (completion, owed) = self.completion(first, tip)?;
                let request = first.propose(project, &requested.remote, tip, &owed)?;
                first.done(completion, Reached::Request(request), true)
            }
            Target::Receipts(receipts) => {
                let (completion, _) = self.completion(first, commit)?;
                receipts.add(&completion)?;
                first.done(completion, Reached::Board, true)
            }
        };
        Ok(Published::Done(Batch {
            rows: vec![done],
            tip: self.on,
        }))
    }

    /// The completion of a row whose work is `commit`, provided that the plan there can take it. Also gives what the
    /// board has yet to be told.
    fn completion(&self, passed: &Passed, commit: Oid) -> Result<(Completion, Completions)> {
        let text = self.target.plan_at(self.project, commit)?;
        let mut owed = Completions::default();
        let completion = passed.complete(self.project, &text, &passed.entry.checked, commit, &mut owed)?;
        completion.apply(&text)?;
        Ok((completion, owed))
    }

    /// The same command, run twice at once, may have got there first. Both then write the receipt that the board has.
    fn record(&self, owed: &Completions, completion: Completion) -> Result<Completion> {
        if owed.is_empty() {
            return Ok(completion);
        }

        owed.record_each(self.project)?;
        fault::point("fenced");
        let row = completion.row;
        let journal = self.project.journal(row)?;
        let recorded = journal.state.record().and_then(Completion::of);
        Ok(recorded.ok_or(Error::NotProven { row })?)
    }

    /// The board goes first, so that a seat which has lost its claim lands nothing.
    fn move_here<'r>(&self, branch: &Branch, rows: impl Iterator<Item = &'r Passed>) -> Result<Published> {
        let Self { project, on, .. } = *self;
        if branch.tip(project)? != on {
            return Ok(Published::Overtaken);
        }
        let (batch, owed) = self.stack(rows)?;
        branch.check_room(project, on, batch.tip)?;
        if !owed.record_together(project)? {
            return Ok(Published::OneAtATime);
        }
        fault::point("run-proven");
        if !branch.advance(project, on, batch.tip)? {
            return Ok(Published::Overtaken);
        }
        fault::point("run-landed");
        Ok(Published::Done(batch))
    }

    fn move_upstream<'r>(&self, synced: &Synced, rows: impl Iterator<Item = &'r Passed>) -> Result<Published> {
        let Self { project, on, .. } = *self;
        let remote = &synced.remote;
        synced.turns.wait(project, remote)?;
        if remote.tip() != on {
            return Ok(Published::Overtaken);
        }
        let (batch, owed) = self.stack(rows)?;
        let turn = synced.turns.held(project);
        if remote.send(project, &remote.upstream, Some(on), batch.tip, &owed, turn)? == Sent::Overtaken {
            return Ok(Published::Overtaken);
        }
        synced.follow(project);
        fault::point("run-landed");
        Ok(Published::Done(batch))
    }

    /// Each row's work, and after it the commit that completes the row in the plan. No ref points at them yet.
    /// Also gives what the board has yet to be told.
    fn stack<'r>(&self, rows: impl Iterator<Item = &'r Passed>) -> Result<(Batch, Completions)> {
        let Self { project, target, .. } = *self;
        let repo = &project.repo;
        let mut tip = self.on;
        let mut owed = Completions::default();
        let mut completions = Vec::new();
        for passed in rows {
            let (commit, checked) = passed.commit_on(project, target, self.provers, tip)?;
            let text = target.plan_at(project, commit)?;
            let completion = passed.complete(project, &text, &checked, commit, &mut owed)?;
            let completed = completion.apply(&text)?;
            tip = commit;
            if completed != text {
                let tree = repo.tree_with(repo.tree_of(commit)?, project.plan.as_str(), completed.as_bytes())?;
                let message = passed.flip_message(&completion).worded(&passed.entry.settings);
                tip = repo.commit_tree(tree, commit, &message)?;
            }
            completions.push((passed, completion));
        }
        let done = |(passed, completion): (&Passed, _)| passed.done(completion, Reached::Target(tip), true);
        let rows = completions.into_iter().map(done).collect();
        Ok((Batch { rows, tip }, owed))
    }
}
