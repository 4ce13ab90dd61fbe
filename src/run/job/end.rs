//! Clears up after a row, gives its claim back, and records what became of it.

use super::setback::Kind;
use super::{Ending, Finish, Job};
use crate::base::error::{Code, Failure, Interrupted, Result};
use crate::base::event::JobStep;
use crate::base::text;
use crate::engine::calls::ReportedFailure;
use crate::engine::{self, sanitized_line};
use crate::land::Objections;
use crate::run::claims::is_lost;
use crate::run::stops::StoppedJob;
use crate::run::{Error, Worked};
use crate::run_log::{Cause, Entry, NOTE_START, Outcome, RowEnd, Trouble};

/// Faults of the user's worktree, the board or the remote, which the next row would meet too.
const LASTING: [Code; 18] = [
    Code::BadSettings,
    Code::CheckoutFailed,
    Code::CommitFailed,
    Code::Interrupted,
    Code::LeftBranch,
    Code::MessageRefused,
    Code::NoIdentity,
    Code::NoSandbox,
    Code::NoUpstream,
    Code::OverBudget,
    Code::PlanUncommitted,
    Code::RemoteRefused,
    Code::RemoteUnknown,
    Code::RequestFailed,
    Code::SetupFailed,
    Code::TargetRewritten,
    Code::UnderWay,
    Code::WriteFailed,
];

/// A server may refuse one row's push for what is in it, such as a workflow file. A protected branch takes no row's.
fn is_lasting(failure: &Failure) -> bool {
    let is_protected = failure.code == Code::PushRefused && failure.message.to_lowercase().contains("protected");
    is_protected || LASTING.contains(&failure.code)
}

/// In the note with which a run gives a row back, comes before the note that a person had left.
const EARLIER_NOTE: &str = ". Before that: ";

impl Job<'_> {
    /// Leaves the workspace. Gives the branch, if it stays with work that did not land.
    pub(super) fn close(&self, finish: &Result<Finish>) -> Option<String> {
        let closed = self.folder.leave(&self.workspace).and_then(|()| match finish {
            Ok(Finish::Done(_)) => Ok(self.project.repo.delete_branch(self.workspace.worktree.branch())?),
            // The hook may be the user's own scanner, which knows secrets that we do not, so nothing is published.
            Ok(Finish::Back(setback)) if setback.kind == Kind::Hook => Ok(()),
            _ => self.keep_work(),
        });
        if let Err(failure) = closed
            && !self.workspace.has_unsaved_work()
        {
            self.run.context.warn(failure.message);
        }
        self.kept_branch()
    }

    pub(super) fn kept_branch(&self) -> Option<String> {
        let worktree = &self.workspace.worktree;
        worktree.tip().is_ok().then(|| worktree.branch().to_owned())
    }

    /// Deletes the branch if it has no work, and else publishes it where the run does.
    fn keep_work(&self) -> Result<()> {
        let (run, project) = (self.run, self.project);
        let Some(tip) = project.repo.branch_tip(self.workspace.worktree.branch())? else {
            return Ok(());
        };
        // Its branch, even an empty one, is how the next run knows to land a proven row.
        if project
            .claim_on(self.row.id)?
            .is_some_and(|claim| claim.proven().is_some())
        {
            return Ok(());
        }
        // While the target cannot be read, as on another branch, the work is kept whatever it is.
        if run
            .queue
            .tip(project)
            .is_ok_and(|target| project.repo.contains(target, tip))
        {
            return Ok(project.repo.delete_branch(self.workspace.worktree.branch())?);
        }
        if self.lease.check().is_ok() {
            run.queue.publish_branch(project, self.workspace.worktree.branch())?;
        }
        Ok(())
    }

    pub(super) fn end(self, finish: Result<Finish>, kept: Option<String>) -> Ending {
        let did_call_fail = matches!(&finish, Ok(Finish::Back(setback)) if setback.kind == Kind::Call);
        let (mut end, failure) = self.outcome_of(finish);
        end.branch = end.branch.or(kept);
        end.summary.clone_from(&self.story.summary);
        end.examined = self.story.exam.as_ref().map(|file| file.examined.clone());
        end.follow_ups.clone_from(&self.story.follow_ups);
        end.ignored.clone_from(&self.story.ignored);
        let ignored_folder = self.workspace.ignored_folder();
        end.ignored_kept_in = ignored_folder
            .is_dir()
            .then(|| ignored_folder.to_string_lossy().into_owned());

        let warn = |what: &str, failure: Failure| self.run.context.warn(format!("{} {what}: {failure}", self.row.id));
        if let Some(failure) = &failure {
            self.give_back(&end, failure)
                .unwrap_or_else(|kept| warn("is still claimed", kept));
        }
        self.note_trouble(&end)
            .unwrap_or_else(|lost| warn("is not on record", lost));
        self.announce(&end);
        let is_this_job_alone = self.lease.is_stopped(self.run) || failure.as_ref().is_some_and(is_lost);
        let is_lasting = end.outcome == Outcome::Stopped && !is_this_job_alone;
        Ending {
            worked: Worked {
                row: self.row.id,
                seat: self.claim.seat.clone(),
                text: self.row.text().into_owned(),
                landed: end.outcome == Outcome::Landed,
                end,
                denied: self.story.denied,
                findings: self.story.findings.unwrap_or_default(),
                usage: self.story.usage,
                error: failure.clone().map(ReportedFailure::of),
            },
            failure,
            is_lasting,
            did_call_fail,
        }
    }

    fn outcome_of(&self, finish: Result<Finish>) -> (RowEnd, Option<Failure>) {
        let row = self.row.id;
        let (mut end, failure) = match finish {
            Ok(Finish::Done(end)) => return (*end, None),
            Ok(Finish::Asked(question)) => {
                let end = RowEnd {
                    why: Some(question.clone()),
                    ..RowEnd::new(Outcome::Asked)
                };
                (end, Error::Asked { row, question }.into())
            }
            _ if self.run.context.is_cancelled() => (RowEnd::new(Outcome::Stopped), Interrupted.into()),
            Ok(Finish::Waits(end, failure)) => (*end, failure),
            _ if self.lease.is_stopped(self.run) => (RowEnd::new(Outcome::Stopped), StoppedJob { row }.into()),
            Ok(Finish::Back(setback)) => {
                let outcome = if matches!(setback.kind, Kind::Doubt | Kind::Exam) {
                    Outcome::Refused
                } else {
                    Outcome::Failed
                };
                let end = RowEnd {
                    doubts: setback.doubts,
                    ..RowEnd::new(outcome)
                };
                (end, setback.failure)
            }
            Err(failure) => {
                let is_not_the_rows = self.story.is_out_of_engines || is_lasting(&failure) || is_lost(&failure);
                let outcome = if is_not_the_rows {
                    Outcome::Stopped
                } else {
                    Outcome::Failed
                };
                (RowEnd::new(outcome), failure)
            }
        };
        let failure: Failure = failure;
        if failure.cause::<Objections>().is_some_and(Objections::can_be_approved) {
            end.outcome = Outcome::Refused;
        }
        // A refusal names each doubt before its details, so none of it can be cut.
        let most_lines = if end.outcome == Outcome::Refused {
            usize::MAX
        } else {
            20
        };
        end.why
            .get_or_insert_with(|| text::last_lines(&engine::redact(&failure.message), most_lines, text::OUTPUT_WIDTH));
        end.next = Some(sanitized_line(&failure.hint.to_string(), 500));
        (end, Some(failure))
    }

    /// The note is published, so it names the kind of failure and quotes nothing of the machine, the plan or the model.
    fn give_back(&self, end: &RowEnd, failure: &Failure) -> Result<()> {
        let current = self.project.claim_on(self.row.id)?;
        let is_held = current.is_some_and(|claim| claim.id == self.claim.id && claim.expires().is_some());
        if !is_held || self.lease.check().is_err() {
            return Ok(());
        }
        let engine = self.story.engine.as_deref().unwrap_or("no engine");
        let mut note = match end.outcome {
            Outcome::Held => format!("{NOTE_START}{engine} left it for a person to approve"),
            _ => format!("{NOTE_START}{engine} gave up ({})", failure.code),
        };
        if let Some(branch) = &end.branch {
            note += &format!("; its work is on the branch {branch}");
        }
        if let Some(earlier) = self.persons_note() {
            note = format!("{note}{EARLIER_NOTE}{earlier}");
        }
        let question = end.why.clone().filter(|_| end.outcome == Outcome::Asked);
        let note = text::bounded(&note, crate::board::claim::MAX_NOTE);
        self.run.give_back(self.project, self.claim, note, question)
    }

    /// The claim's note, less what a run has written there.
    pub(super) fn persons_note(&self) -> Option<&str> {
        let note = self.claim.note.as_deref()?;
        match note.strip_prefix(NOTE_START) {
            Some(ours) => Some(ours.split_once(EARLIER_NOTE)?.1),
            None => Some(note),
        }
    }

    /// Keeps count of the row's failures. Only a run that paid an engine for it counts.
    fn note_trouble(&self, end: &RowEnd) -> Result<()> {
        let (run, row) = (self.run, self.row.id);
        let cause = match end.outcome {
            Outcome::Stopped if self.lease.is_stopped(run) => Cause::Failed,
            Outcome::Stopped => return Ok(()),
            Outcome::Held => Cause::Held,
            Outcome::Refused => Cause::Refused,
            Outcome::Failed => Cause::Failed,
            Outcome::Asked => return Ok(run.records.forget_trouble(run.context, row)?),
            Outcome::Landed | Outcome::Requested => {
                run.records.forget_exam(row)?;
                return Ok(run.records.forget_trouble(run.context, row)?);
            }
        };
        let troubles = run.records.troubles()?;
        let failed_runs = troubles
            .of(self.plan, self.row)
            .map_or(0, |earlier| earlier.failed_runs);
        let trouble = Trouble {
            cause,
            why: end.cause(),
            doubts: end.doubts.clone(),
            failed_runs: failed_runs + u32::from(self.story.usage.calls > 0),
            at: run.context.now(),
            kept: self.project.repo.branch_tip(self.workspace.worktree.branch())?,
            row_hash: Trouble::hash_of(self.plan, self.row),
            flags: run.request.flags(),
            screened: self.story.was_screened,
        };
        Ok(run.records.set_trouble(run.context, row, trouble)?)
    }

    fn announce(&self, end: &RowEnd) {
        let row = self.row.id;
        self.recorder.write(Entry::RowEnded {
            row,
            end: Box::new(end.clone()),
        });
        self.say(match end.outcome {
            Outcome::Landed => JobStep::Landed,
            Outcome::Requested => JobStep::Requested,
            Outcome::Asked => JobStep::Asked(end.cause()),
            Outcome::Held | Outcome::Refused | Outcome::Failed | Outcome::Stopped => JobStep::NotLanded(end.cause()),
        });
    }
}
