//! Hands finished work to the queue, and reads what comes back.

use super::setback::{Kind, Setback};
use super::{Job, OpenStep};
use crate::base::error::{Code, Failure, Result};
use crate::base::event::JobStep;
use crate::base::hint::{Command, hint};
use crate::base::text;
use crate::config::Strictness;
use crate::engine;
use crate::evidence::proof;
use crate::git::checkout::row_worktree::HookRefusal;
use crate::land::queue::{self, PullRequest, Shape, Submission};
use crate::land::{self, Check, Verdict};
use crate::project::commit_message::CommitMessage;
use crate::run::Error;
use crate::run::branch::{Branch, Progress, landing_message};
use crate::run_log::{self, Action, Entry, Outcome, RowEnd, Size, StepResult};

pub enum Submitted {
    /// The work landed, or is in a pull request.
    Done(Box<RowEnd>),
    Back(Box<Setback>),
}

impl Job<'_> {
    pub(super) fn submit(&mut self) -> Result<Submitted> {
        let author = format!(
            "{} as {}",
            self.story.engine.as_deref().unwrap_or("an engine"),
            self.claim.seat
        );
        let message = landing_message(self.row, self.story.summary.as_deref(), &author);
        let command = engine::sanitized_line(&self.row.check(), 300);
        let step = self.begin_step(Action::Proof { command });
        let submitted = self.check_and_queue(&step, message);
        let problem = match &submitted {
            Ok(Submitted::Done(_)) => None,
            Ok(Submitted::Back(setback)) => Some(&setback.failure),
            Err(failure) => Some(failure),
        };
        let result = StepResult {
            problem: problem.and_then(|failure| failure.message.lines().next().map(str::to_owned)),
            ..StepResult::default()
        };
        self.end_step(&step, result);
        submitted
    }

    fn check_and_queue(&self, step: &OpenStep, message: CommitMessage) -> Result<Submitted> {
        let run = self.run;
        let mut branch = self.branch()?;
        let files = branch.engines_files(self.project)?;
        if run.settings.commit_hooks() && !files.is_empty() {
            if let Some(setback) = self.run_hooks(step, &branch, &message)? {
                return Ok(Submitted::Back(Box::new(setback)));
            }
            branch = self.branch()?;
        }
        let files = if run.settings.commit_hooks() {
            branch.engines_files(self.project)?
        } else {
            files
        };
        if let Some(why) = run.forbidden_change(self.row, &files) {
            return Ok(Submitted::Back(Box::new(Setback::forbidden(why))));
        }
        let shape = match branch.persons_tip {
            None => Shape::Squash(message),
            Some(_) => match branch.completed_row(self.project)? {
                None => Shape::Merge,
                Some(row) => {
                    let branch = self.worktree.branch().to_owned();
                    return Err(Error::CompletedByHand { branch, row }.into());
                }
            },
        };
        self.lease.check()?;
        let check = Check::new(self.row.id, self.claim.seat.clone());
        let submission = Submission {
            claim: Some(self.claim.id),
            base: Some(branch.base),
            summary: self.story.summary.clone().unwrap_or_default(),
            strictness: Strictness::Cheats,
            allow: run.request.allow.clone(),
            ..Submission::new(check, branch.tip, self.worktree.branch().to_owned(), shape)
        };
        let outcome = run
            .queue
            .submit(self.project, submission, &|queue_step| match queue_step {
                queue::Step::Waiting => self.say(JobStep::Waiting),
                queue::Step::Proving => {
                    let (row, step) = (self.row.id, step.number);
                    self.recorder.write(Entry::ProofBegan { row, step });
                    self.say(JobStep::Proving);
                }
            })?;
        self.read_outcome(step, &branch, outcome)
    }

    fn read_outcome(&self, step: &OpenStep, branch: &Branch, outcome: queue::Outcome) -> Result<Submitted> {
        let setback = match outcome {
            queue::Outcome::Landed {
                tip,
                completion,
                verdict,
            } => {
                return Ok(Submitted::Done(Box::new(RowEnd {
                    commit: Some(tip),
                    evidence: Some(engine::sanitized_line(&completion.proven.receipt, 500)),
                    ..self.end_of_pass(Outcome::Landed, step, branch, &verdict)
                })));
            }
            queue::Outcome::Requested { request, verdict } => {
                return Ok(Submitted::Done(Box::new(RowEnd {
                    commit: Some(verdict.commit),
                    why: Some(request_words(&request)),
                    branch: Some(request.branch),
                    evidence: Some(engine::sanitized_line(&verdict.summary().join("; "), 500)),
                    ..self.end_of_pass(Outcome::Requested, step, branch, &verdict)
                })));
            }
            queue::Outcome::Failed { verdict, rebased } => {
                self.record_output(step, &verdict);
                self.worktree.move_to(rebased)?;
                self.setback_of(&verdict)?
            }
            queue::Outcome::Conflict { files, marked } => {
                let target = self.run.queue.target().to_owned();
                let conflict = Error::Conflict { target, files };
                // A binary or deleted file has no markers to hold both sides, so the branch stays as it is.
                let Some(marked) = marked else {
                    return Err(conflict.into());
                };
                self.worktree.move_to(marked)?;
                Setback::conflict(conflict)
            }
        };
        Ok(Submitted::Back(Box::new(setback)))
    }

    fn end_of_pass(&self, outcome: Outcome, step: &OpenStep, branch: &Branch, verdict: &Verdict) -> RowEnd {
        self.record_output(step, verdict);
        RowEnd {
            doubts: verdict.evidence.doubts.iter().map(|doubted| doubted.doubt).collect(),
            size: self.size(branch),
            ..RowEnd::new(outcome)
        }
    }

    fn record_output(&self, step: &OpenStep, verdict: &Verdict) {
        let mut file = self.recorder.text_file(step.number);
        for ran in verdict.ran.iter().chain(&verdict.failed_suite) {
            file.add(&ran.output);
        }
    }

    /// A set-up that fails on the work goes back like a proof: it passed on the row's worktree before the work.
    fn setback_of(&self, verdict: &Verdict) -> Result<Setback> {
        let row = self.row.id;
        let failure = verdict.failure().ok_or(queue::Error::NotAsProven { row })?;
        if verdict.is_doubted() {
            let next = hint![
                "a person looks at the kept work; ",
                Command::new("report").row(row),
                " shows each try"
            ];
            return Ok(Setback {
                doubts: verdict.evidence.refusals().map(|doubted| doubted.doubt).collect(),
                ..Setback::new(Kind::Doubt, verdict.complaint(), failure.with_hint(next))
            });
        }
        let mut failure = failure;
        let output = verdict.failed_run().map(|ran| ran.last_lines(5)).unwrap_or_default();
        failure.message = format!("{}\n{output}", failure.message).trim_end().to_owned();
        let lacking = self.files_that_proofs_lack(&failure);
        if self.claim.proven().is_some() {
            let reopen = Command::new("throw").row(row).flag("reopen").by(&self.claim.seat);
            let moved = format!("it passed before {} moved; run ", self.run.queue.target());
            failure.hint = hint![moved, reopen, ", then the same command again"];
        } else if failure.code != Code::SetupFailed {
            failure.hint =
                format!("run the same command again for another try, or claim the row yourself{lacking}").into();
        }
        Ok(Setback::new(Kind::Proof, verdict.complaint(), failure))
    }

    /// The end of a hint, if the user's worktree has ignored files that a proof's checkout does not get.
    fn files_that_proofs_lack(&self, failure: &Failure) -> String {
        let failure = land::with_missing_files(failure.clone(), self.project);
        match failure.cause::<proof::Failed>() {
            Some(failed) if !failed.ignored.is_empty() => format!(
                ". The checkout lacks these ignored files: {}; see `accept.copy` and `accept.setup`",
                text::bounded(&text::list(&failed.ignored, 10), 300)
            ),
            _ => String::new(),
        }
    }

    /// What the user's hooks have against the engines' part of the work.
    fn run_hooks(&self, step: &OpenStep, branch: &Branch, message: &CommitMessage) -> Result<Option<Setback>> {
        let settings = &self.run.settings;
        let parent = self.worktree.begin_work()?;
        let timeout = settings.accept_timeout().duration();
        let refusal = self
            .worktree
            .run_commit_hooks(branch.engines_base(), &message.worded(settings), timeout);
        self.save(parent, Progress::Finished)?;
        let end = |output: &str, lines| run_log::last_lines(&engine::redact(output), lines);
        match refusal? {
            None => Ok(None),
            Some(HookRefusal::Message(output)) => Err(Error::MessageRefused { said: end(&output, 10) }.into()),
            Some(HookRefusal::Work(output)) => {
                self.recorder.text_file(step.number).add(&output);
                let complaint = format!(
                    "The project's pre-commit hook refused it. The end of its output:\n{}",
                    end(&output, 100)
                );
                let refused = Error::HookRefused { said: end(&output, 5) };
                Ok(Some(Setback::new(Kind::Hook, complaint, refused)))
            }
        }
    }

    fn size(&self, branch: &Branch) -> Option<Size> {
        let files = self.worktree.changed_lines(branch.base, branch.tip).ok()?;
        Some(Size {
            files: files.len(),
            added: files.iter().map(|(added, _)| added).sum(),
            removed: files.iter().map(|(_, removed)| removed).sum(),
        })
    }
}

/// Where the request is, or all that it takes to open it.
fn request_words(request: &PullRequest) -> String {
    let PullRequest {
        branch, title, body, ..
    } = request;
    match &request.url {
        Some(url) => url.clone(),
        None if request.opened => format!("opened from {branch}"),
        None => format!("{branch} is pushed; open a pull request for it, or set `run.pr-command`:\n{title}\n\n{body}"),
    }
}
