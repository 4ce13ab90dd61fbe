//! One row's way through the queue, on its job's thread.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::candidate::{Candidate, Conflict};
use super::entry::{Entry, Outcome, Step, Submission, Tried};
use super::landing;
use super::shared_line::{Passed, Task};
use super::target::{Requested, Target};
use super::turns::RemoteTurn;
use super::{Error, PullRequest, Queue};
use crate::base::error::Result;
use crate::git::Oid;
use crate::land::Verdict;
use crate::project::commit_message::CommitMessage;
use crate::project::{Project, closing_line};

/// How often a row may be overtaken at the front of the line, by the user here or by other machines.
const LOCAL_LOSSES: usize = 5;
const REMOTE_LOSSES: usize = 20;
const LOSSES_BEFORE_A_TURN: usize = 2;

impl Queue {
    /// Returns when the row has landed, has a pull request, or has failed on code that has landed.
    /// The submitted branch and its worktree are not touched.
    pub fn submit(&self, project: &Project, submission: Submission, on_step: &dyn Fn(Step)) -> Result<Outcome> {
        on_step(Step::Waiting);
        if let Some(remote) = self.target.remote() {
            remote.fetch(project)?;
        }
        if let Target::PullRequest(requested) = &self.target {
            return self.request(project, requested, &Entry::check(self, project, submission)?, on_step);
        }
        let _turn = self.turns.take(project)?;
        let entry = Arc::new(Entry::check(self, project, submission)?);
        landing::check_flip_message(project, &entry)?;
        let outcome = self.wait_in_line(project, &entry, on_step)?;
        if let (Outcome::Landed { .. }, Some(published)) = (&outcome, self.published(project, &entry.submission.branch))
            && let Err(failure) = published.retire()
        {
            project.context().warn(failure.message);
        }
        Ok(outcome)
    }

    fn wait_in_line(&self, project: &Project, entry: &Arc<Entry>, on_step: &dyn Fn(Step)) -> Result<Outcome> {
        let mut race = Race::default();
        let mut setback = None;
        self.line.observe(|| self.tip(project))?;
        let mut member = self.line.join();
        loop {
            match member.next(project.context())? {
                Task::Try { on, cancel, is_first } => {
                    if is_first {
                        race.enter(self, project)?;
                    }
                    // The wait for a turn may have shown that the target has moved.
                    if cancel.is_cancelled() {
                        member.failed();
                        continue;
                    }
                    on_step(Step::Proving);
                    let began = Instant::now();
                    let built = |commit| entry.guess(project, commit).map(|guess| member.built(guess));
                    match entry.try_on(self, project, on, cancel, built) {
                        Ok(Tried::Proven(verdict)) if verdict.passes() => member.passed(Passed {
                            entry: Arc::clone(entry),
                            on,
                            verdict: *verdict,
                        }),
                        // An error too, such as a checkout that fails, may come from a row ahead.
                        failed => {
                            setback = Some((on, failed));
                            member.failed();
                        }
                    }
                    race.longest_try = race.longest_try.max(began.elapsed());
                    on_step(Step::Waiting);
                }
                Task::Land { on, rows } => {
                    let batch = self.land(project, on, &rows)?;
                    let has_moved = batch.is_none();
                    member.landed(batch);
                    if has_moved {
                        self.line.observe(|| self.tip(project))?;
                    }
                }
                Task::Blame { on } => {
                    drop(member);
                    let (tried_on, tried) = setback.ok_or(Error::NotAsProven { row: entry.checked.row })?;
                    return blame(project, entry, tried?, (tried_on != on).then_some(on));
                }
                Task::Done {
                    completion,
                    tip,
                    verdict,
                } => {
                    return Ok(Outcome::Landed {
                        tip,
                        completion,
                        verdict: *verdict,
                    });
                }
            }
        }
    }

    /// Rows that go to pull requests do not build on each other, so they wait in no line.
    fn request(
        &self,
        project: &Project,
        requested: &Requested,
        entry: &Entry,
        on_step: &dyn Fn(Step),
    ) -> Result<Outcome> {
        let on = requested.remote.tip();
        on_step(Step::Proving);
        let cancel = project.context().cancel_token().clone();
        let verdict = match entry.try_on(self, project, on, cancel, |_| Ok(()))? {
            Tried::Proven(verdict) if verdict.passes() => *verdict,
            failed => return blame(project, entry, failed, None),
        };
        self.propose(project, &requested.remote, entry, on, &verdict)?;
        let request = describe(entry, &verdict).open(project, &entry.settings)?;
        Ok(Outcome::Requested { request, verdict })
    }
}

/// A row's tries at the front of the line, where only a move of the target makes it try again.
#[derive(Default)]
struct Race<'a> {
    tries: usize,
    longest_try: Duration,
    turn: Option<RemoteTurn<'a>>,
}

impl<'a> Race<'a> {
    fn enter(&mut self, queue: &'a Queue, project: &'a Project) -> Result<()> {
        let losses = self.tries;
        self.tries += 1;
        match &queue.target {
            Target::Sync(synced) if (LOSSES_BEFORE_A_TURN..REMOTE_LOSSES).contains(&losses) => {
                if !self.turn.as_ref().is_some_and(RemoteTurn::lasts) {
                    self.turn = None;
                    self.turn = synced.turns.take(project, &synced.remote, self.longest_try)?;
                }
                queue.line.observe(|| Ok(synced.remote.tip()))
            }
            // That machine will land first, so a proof made now would be wasted.
            Target::Sync(synced) if losses < LOSSES_BEFORE_A_TURN && synced.turns.of_another(project)?.is_some() => {
                synced.turns.wait(project, &synced.remote)?;
                queue.line.observe(|| Ok(synced.remote.tip()))
            }
            _ if losses < LOCAL_LOSSES => Ok(()),
            _ => Err(Error::TargetMoving {
                target: queue.name.clone(),
            }
            .into()),
        }
    }
}

/// What a failed try means for its job. `landed_as` is the commit that a guess which it was built on has become.
fn blame(project: &Project, entry: &Entry, tried: Tried, landed_as: Option<Oid>) -> Result<Outcome> {
    let rebuilt = landed_as.map(|on| entry.work.build(project, on)).transpose()?;
    Ok(match (tried, rebuilt) {
        (_, Some(Candidate::Conflict(Conflict { files, marked })))
        | (Tried::Conflict(Conflict { files, marked }), None) => Outcome::Conflict { files, marked },
        (Tried::Conflict(Conflict { files, .. }), Some(Candidate::Clean(commit))) => Outcome::Conflict {
            files,
            marked: Some(commit),
        },
        (Tried::Proven(mut verdict), rebuilt) => {
            if let Some(Candidate::Clean(commit)) = rebuilt {
                verdict.commit = commit;
            }
            Outcome::Failed {
                rebased: verdict.commit,
                verdict: *verdict,
            }
        }
    })
}

/// All text from the engine or the proof is indented, so that a server shows it as it is and acts on none of it.
fn describe(entry: &Entry, verdict: &Verdict) -> PullRequest {
    let mut words = CommitMessage::work("").paragraph(&entry.submission.summary);
    for line in verdict.summary() {
        words = words.paragraph(line);
    }
    let words = words.worded(&Default::default());
    let lines: Vec<_> = words
        .trim()
        .lines()
        .map(|line| format!("    {line}").trim_end().to_owned())
        .collect();
    let body = format!("{}\n\n{}\n", lines.join("\n"), closing_line(entry.checked.row));
    let title = entry.work.message.lines().next().unwrap_or_default();
    PullRequest::new(entry.submission.branch.clone(), title.to_owned(), body)
}
