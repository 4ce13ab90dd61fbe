//! Turns rows that have passed into the commits that land, and moves the target onto them.

use super::branch::Branch;
use super::completions::Completions;
use super::entry::{Entry, check_row};
use super::published::Published;
use super::remote::{RemoteBranch, Sent};
use super::shared_line::{Batch, Passed};
use super::target::{Synced, Target};
use super::{Error, Queue};
use crate::base::error::Result;
use crate::base::fault;
use crate::board::Board;
use crate::board::claim::Proven;
use crate::git::Oid;
use crate::land::{self, Checked, Completion, Verdict};
use crate::project::Project;
use crate::status::Snapshot;

/// Each row's work, and after it the commit that completes the row in the plan. No ref points at it yet.
struct Stack {
    batch: Batch,
    /// What the board has yet to be told.
    owed: Completions,
}

/// How one try at moving the target ended.
enum Landing {
    Done(Batch),
    TargetMoved,
    /// The board cannot take these rows as one.
    OneAtATime,
}

impl Queue {
    /// Lands the first row, with the others if all can go together. `None` if the target is no longer at `on`.
    pub(super) fn land(&self, project: &Project, on: Oid, rows: &[Passed]) -> Result<Option<Batch>> {
        let is_worth_batching = self.target.remote().is_some() || Board::of(&project.repo).remote().is_some();
        if rows.len() > 1 && is_worth_batching {
            // An error may be any row's. It comes again when that row is first.
            match self.land_all(project, on, rows) {
                Ok(Landing::Done(batch)) => return Ok(Some(batch)),
                Ok(Landing::TargetMoved) => return Ok(None),
                Err(failure) if failure.code.exit() == crate::base::error::Exit::Unknown => return Err(failure),
                Ok(Landing::OneAtATime) | Err(_) => {}
            }
        }
        Ok(match self.land_all(project, on, &rows[..1])? {
            Landing::Done(batch) => Some(batch),
            Landing::TargetMoved | Landing::OneAtATime => None,
        })
    }

    fn land_all(&self, project: &Project, on: Oid, rows: &[Passed]) -> Result<Landing> {
        if let Target::Sync(synced) = &self.target {
            synced.turns.wait(project, &synced.remote)?;
        }
        if self.tip(project)? != on {
            return Ok(Landing::TargetMoved);
        }
        let stack = self.stack(project, on, rows)?;
        let landing = match &self.target {
            Target::Local(branch) => land_here(project, branch, on, stack)?,
            Target::Sync(synced) => land_upstream(project, synced, on, stack)?,
            Target::PullRequest(_) => Landing::TargetMoved,
        };
        fault::point("run-landed");
        Ok(landing)
    }

    fn stack(&self, project: &Project, on: Oid, rows: &[Passed]) -> Result<Stack> {
        let repo = &project.repo;
        let mut batch = Batch {
            completions: Vec::new(),
            tip: on,
        };
        let mut owed = Completions::default();
        for passed in rows {
            let Passed { entry, verdict, .. } = passed;
            let (commit, checked) = self.commit_of_work(project, passed, batch.tip)?;
            let text = self.target.plan_at(project, commit)?;
            let proven = verdict.proven(commit, Some(&entry.submission.branch));
            let completion = complete(project, &text, &checked, proven, &mut owed);
            owed.mode = entry.submission.check.mode;
            let completed = completion.apply(&text)?;
            batch.tip = commit;
            if completed != text {
                let tree = repo.tree_with(repo.tree_of(commit)?, project.plan.as_str(), completed.as_bytes())?;
                batch.tip = repo.commit_tree(tree, commit, &completion.message(&entry.text).worded(&entry.settings))?;
            }
            batch.completions.push(completion);
        }
        Ok(Stack { batch, owed })
    }

    /// The row's work on top of `parent`, which has the files that were proven. The row is checked again in its plan.
    fn commit_of_work(&self, project: &Project, passed: &Passed, parent: Oid) -> Result<(Oid, Checked)> {
        let Passed { entry, on, verdict } = passed;
        let not_as_proven = || Error::NotAsProven { row: verdict.row };
        let mut commit = verdict.commit;
        if *on != parent {
            let tree = entry.work.tree_on(project, parent)?.ok_or_else(not_as_proven)?;
            commit = entry.work.commit(project, tree, parent)?;
        }
        let [before, after] = [parent, commit].map(|commit| self.target.plan_at(project, commit));
        let (checked, _) = check_row(project, &entry.submission, &after?, &before?)?;
        let commit = entry
            .recorded_commit(project, &checked, project.repo.tree_of(commit)?, parent)
            .unwrap_or(commit);
        let is_as_proven = self.provers.tree(project, commit)?.content == verdict.content
            && (checked.proof, checked.claim) == (entry.checked.proof, entry.checked.claim)
            && project.repo.contains(commit, parent);
        if !is_as_proven {
            return Err(not_as_proven().into());
        }
        Ok((commit, checked))
    }

    /// Pushes the proven work as the row's branch, and completes the row on the board.
    pub(super) fn propose(
        &self,
        project: &Project,
        remote: &RemoteBranch,
        entry: &Entry,
        on: Oid,
        verdict: &Verdict,
    ) -> Result<()> {
        let repo = &project.repo;
        let tree = repo.tree_of(verdict.commit)?;
        let commit = match entry.recorded_commit(project, &entry.checked, tree, on) {
            Some(recorded) => recorded,
            // No commit was made for it, so none says `Closes` yet.
            None if verdict.commit == on || !entry.work.is_squash() && verdict.commit == entry.work.tip => {
                repo.commit_tree(tree, verdict.commit, &entry.work.message)?
            }
            None => verdict.commit,
        };
        let branch = &entry.submission.branch;
        let mut owed = Completions::default();
        let text = self.target.plan_at(project, on)?;
        complete(
            project,
            &text,
            &entry.checked,
            verdict.proven(commit, Some(branch)),
            &mut owed,
        );
        Published::new(project, remote, branch).replace(commit, &owed)?;
        fault::point("run-proposed");
        Ok(())
    }
}

/// Adds the completion to `owed` unless the board has one. The plan then gets the newer pass, under the board's time.
fn complete(project: &Project, text: &str, checked: &Checked, proven: Proven, owed: &mut Completions) -> Completion {
    if let Some(recorded) = &checked.recorded {
        return Completion::new(checked, proven, recorded.mark.time);
    }
    let time = land::receipt_time(&Snapshot::new(project, text), checked.row);
    owed.rows.push((checked.action(proven.clone()), time));
    Completion::new(checked, proven, time)
}

/// The board goes first, so that a seat which has lost its claim lands nothing.
fn land_here(project: &Project, branch: &Branch, on: Oid, Stack { batch, owed }: Stack) -> Result<Landing> {
    branch.check_room(project, on, batch.tip)?;
    if !owed.record_together(project)? {
        return Ok(Landing::OneAtATime);
    }
    fault::point("run-proven");
    Ok(if branch.advance(project, on, batch.tip)? {
        Landing::Done(batch)
    } else {
        Landing::TargetMoved
    })
}

fn land_upstream(project: &Project, synced: &Synced, on: Oid, Stack { batch, owed }: Stack) -> Result<Landing> {
    let remote = &synced.remote;
    let turn = synced.turns.held(project);
    let sent = remote.send(project, &remote.upstream, Some(on), batch.tip, &owed, turn)?;
    if sent == Sent::Overtaken {
        return Ok(Landing::TargetMoved);
    }
    synced.follow(project);
    Ok(Landing::Done(batch))
}

/// No hook runs when the queue makes a commit, so the user's commit-msg hook is asked first.
pub fn check_flip_message(project: &Project, entry: &Entry) -> Result<()> {
    let completion = entry.trial_completion(project, entry.work.tip);
    Ok(project
        .repo
        .check_message(&completion.message(&entry.text).worded(&entry.settings))?)
}
