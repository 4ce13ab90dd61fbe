//! Hands finished work to the pipeline, and reads what comes back.

use super::setback::{Kind, Setback};
use super::{Finish, Job, OpenStep};
use crate::base::error::{Code, Failure, Result};
use crate::base::event::JobStep;
use crate::base::hint::{Command, hint};
use crate::base::text;
use crate::engine;
use crate::evidence::proof::{self, Conditions, Output, Site};
use crate::install::hooks::confined::{self, HookRefusal};
use crate::land::target::PullRequest;
use crate::land::{self, BranchWork, Done, Reached, Refusal, Request, Shape, Verdict, Work};
use crate::project::commit_message::CommitMessage;
use crate::run::Error;
use crate::run_log::{Action, Entry, Judgement, Outcome, RowEnd, Size, StepResult};
use crate::workspace::{Branch, Progress, landing_message};

impl Job<'_> {
    /// Work that passes a `dry_run` waits.
    pub(super) fn submit(&mut self, dry_run: bool) -> Result<Finish> {
        let author = format!(
            "{} as {}",
            self.story.engine.as_deref().unwrap_or("an engine"),
            self.claim.seat
        );
        let message = landing_message(self.row, self.story.summary.as_deref(), &author);
        let command = engine::sanitized_line(&self.row.check(), 300);
        let step = self.begin_step(Action::Proof { command });
        let submitted = self.check_and_queue(&step, message, dry_run);
        let problem = match &submitted {
            Ok(Finish::Done(_) | Finish::Asked(_) | Finish::Waits(..)) => None,
            Ok(Finish::Back(setback)) => Some(&setback.failure),
            Err(failure) => Some(failure),
        };
        let result = StepResult {
            problem: problem.and_then(|failure| failure.message.lines().next().map(str::to_owned)),
            ..StepResult::default()
        };
        self.end_step(&step, result);
        submitted
    }

    fn check_and_queue(&mut self, step: &OpenStep, message: CommitMessage, dry_run: bool) -> Result<Finish> {
        let run = self.run;
        let mut branch = self.branch()?;
        let has_hooks = run.settings.commit_hooks() && confined::has_commit_hooks(&self.project.repo);
        if has_hooks && !branch.engines_files(self.project)?.is_empty() {
            if let Some(setback) = self.run_hooks(step, &branch, &message)? {
                return Ok(Finish::Back(Box::new(setback)));
            }
            branch = self.branch()?;
        }
        self.lease.check()?;
        let work = Work::Branch(Box::new(BranchWork {
            name: self.workspace.worktree.branch().to_owned(),
            tip: branch.tip,
            shape: match branch.persons_tip {
                None => Shape::Squash(message),
                Some(_) => Shape::Merge,
            },
            base: Some(branch.base),
            engines_base: Some(branch.engines_base()),
            summary: self.story.summary.clone().unwrap_or_default(),
        }));
        let shown = run.request.shown(self.row.id);
        let request = Request {
            claim: Some(self.claim.id),
            allow: shown.map_or(&run.request.allow, |shown| &shown.doubts).clone(),
            approved_by: run.request.approval.as_ref().map(|approval| approval.person.clone()),
            examined: match (&self.story.exam, self.story.not_examined) {
                (_, Some(why)) => Some(format!("not examined, as {why}")),
                (Some(file), None) if file.passed.is_none() && file.examined.tests == 0 => {
                    Some(format!("{} failed to examine it", file.examined.by))
                }
                (file, None) => file.as_ref().map(|file| file.examined.to_string()),
            },
            examiners_files: self.examiners_files().iter().map(|file| file.path.clone()).collect(),
            passes_screen: shown.is_some_and(|shown| shown.was_screened),
            dry_run,
            ..Request::new(self.row.id, self.claim.seat.clone(), work)
        };
        let on_step = |queue_step| match queue_step {
            land::Step::Waiting => self.say(JobStep::Waiting),
            land::Step::Proving => {
                let (row, step) = (self.row.id, step.number);
                self.recorder.write(Entry::ProofBegan { row, step });
                self.say(JobStep::Proving);
            }
        };
        match run.queue.finish(self.project, request, &on_step)? {
            land::Outcome::Done(done) => {
                let end = Box::new(self.end_of(step, &branch, *done));
                Ok(match end.outcome {
                    Outcome::Held => Finish::Waits(end, Error::Held { row: self.row.id }.into()),
                    _ => Finish::Done(end),
                })
            }
            land::Outcome::Refused(refusal) => {
                self.story.was_screened |= matches!(refusal, Refusal::Screened(_));
                Ok(Finish::Back(Box::new(self.setback_of(step, &refusal)?)))
            }
        }
    }

    fn end_of(&self, step: &OpenStep, branch: &Branch, done: Done) -> RowEnd {
        let proven = done.completion.proven;
        let mut end = RowEnd {
            commit: Some(proven.commit),
            evidence: Some(engine::sanitized_line(&proven.receipt, 500)),
            size: self.size(branch),
            ..RowEnd::new(Outcome::Landed)
        };
        if let Some(verdict) = &done.verdict {
            self.record_output(step, verdict);
            end.doubts = verdict.weighed.evidence.doubts_raised();
        }
        match done.reached {
            Reached::Target(tip) => end.commit = Some(tip),
            Reached::Request(request) => {
                end.outcome = Outcome::Requested;
                end.why = Some(request_words(&request));
                end.branch = Some(request.branch);
            }
            Reached::Nowhere | Reached::Board => end.outcome = Outcome::Held,
        }
        end
    }

    fn record_output(&self, step: &OpenStep, verdict: &Verdict) {
        self.recorder
            .write_judgement(step.number, &Judgement::of(&verdict.weighed.evidence));
        let mut file = self.recorder.text_file(step.number);
        for ran in verdict.weighed.ran.iter().chain(&verdict.weighed.failed_suite) {
            file.add(&ran.output);
        }
    }

    /// Moves the branch to the work as it was refused. It is an error if no engine could mend that.
    fn setback_of(&self, step: &OpenStep, refusal: &Refusal) -> Result<Setback> {
        let failure = refusal.failure();
        let Some(complaint) = refusal.complaint() else {
            return Err(failure);
        };
        if let Some(rebased) = refusal.rebased() {
            self.workspace.worktree.move_to(rebased)?;
        }
        Ok(match refusal {
            Refusal::Screened(_) => Setback::new(Kind::Forbidden, complaint, failure),
            Refusal::Conflict(_) => Setback::new(Kind::Conflict, complaint, failure),
            Refusal::Verdict(verdict) => {
                self.record_output(step, verdict);
                self.setback_of_verdict(verdict, failure)
            }
        })
    }

    /// A set-up that fails on the work goes back like a proof: it passed on the row's worktree before the work.
    fn setback_of_verdict(&self, verdict: &Verdict, mut failure: Failure) -> Setback {
        let row = self.row.id;
        if verdict.is_doubted() {
            let next = hint![
                "a person looks at the kept work; ",
                Command::new("report").row(row),
                " shows each try"
            ];
            return Setback {
                // Those that a person has allowed stay on the list, for the next approval to allow too.
                doubts: verdict.weighed.evidence.doubts_raised(),
                ..Setback::new(Kind::Doubt, verdict.complaint(), failure.with_hint(next))
            };
        }
        let output = verdict
            .weighed
            .failed_run()
            .map(|ran| ran.last_lines(5))
            .unwrap_or_default();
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
        Setback::new(Kind::Proof, verdict.complaint(), failure)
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
        let (settings, repo) = (&self.run.settings, &self.project.repo);
        let root = self.workspace.root();
        let site = Site {
            context: &repo.trusting(self.run.context, root),
            root,
            git_dir: repo.common_dir(),
            conditions: &Conditions::of(self.run.context, settings).at(repo, branch.base)?,
            row: self.row.id,
            job: self.folder.number.get(),
            output: Output::Hidden,
        };
        let parent = self.workspace.begin_work()?;
        let (worktree, base) = (&self.workspace.worktree, branch.engines_base());
        let refusal = confined::judge_work(repo, worktree, &site, base, &message.worded(settings));
        self.save(parent, Progress::Finished)?;
        let said = |ran: &proof::Ran, lines| ran.last_lines(lines) + &ran.obstacle_line();
        match refusal? {
            None => Ok(None),
            Some(HookRefusal::Message(ran)) => Err(Error::MessageRefused { said: said(&ran, 10) }.into()),
            Some(HookRefusal::Work(ran)) => {
                self.recorder.text_file(step.number).add(&ran.output);
                let complaint = format!(
                    "The project's pre-commit hook refused it. The end of its output:\n{}",
                    ran.last_lines(100)
                );
                let refused = Error::HookRefused { said: said(&ran, 5) };
                Ok(Some(Setback::new(Kind::Hook, complaint, refused)))
            }
        }
    }

    fn size(&self, branch: &Branch) -> Option<Size> {
        let files = self.workspace.worktree.changed_lines(branch.base, branch.tip).ok()?;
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
