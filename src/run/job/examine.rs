//! Has work that passed examined, and holds the worker to the tests that caught something.
//!
//! It happens between a rehearsal of the pipeline and the real thing, so it holds up no other row.

use super::call::{Faults, Retry};
use super::setback::{Kind, Setback};
use super::{Finish, Job};
use crate::base::error::{Failure, Interrupted, Result};
use crate::base::event::JobStep;
use crate::base::{fault, text};
use crate::engine::calls::Ending;
use crate::engine::{self, Answer};
use crate::evidence::exam::{CannotTell, Catch, Desk, Exam, NewFile};
use crate::git::Oid;
use crate::plan::{Doubt, Proof};
use crate::run::Error;
use crate::run_log::{Action, ExamFile, Outcome, RowEnd};
use crate::workspace::Progress;

/// How often the work of one engine is examined.
const MOST_EXAMS: usize = 2;

impl<'a> Job<'a> {
    /// `worker` is `None` for work that an earlier run left.
    pub(super) fn wants_exam(&self, worker: Option<usize>) -> Result<bool> {
        let made = self.story.exams.iter().filter(|engine| **engine == worker).count();
        let passed = self.story.exam.as_ref().and_then(|exam| exam.passed);
        Ok(
            self.run.engines.examiner().is_some()
                && made < MOST_EXAMS
                && passed != Some(self.workspace.worktree.tip()?),
        )
    }

    /// Examines `work`, which is what the branch would land as. `None` if it may go on.
    pub(super) fn examine(&mut self, worker: Option<usize>, work: Oid) -> Result<Option<Finish>> {
        let Some(examiner) = self.run.engines.examiner() else {
            return Ok(None);
        };
        let target = self.run.queue.tip(self.project)?;
        let base = self.project.repo.merge_base(work, target)?.unwrap_or(target);
        let exam = self.exam_of(base, work)?;
        self.story.not_examined = exam.exemption(self.row.allow().contains(&Doubt::AlreadyGreen))?;
        if self.story.not_examined.is_some() {
            return Ok(None);
        }
        let desk = match exam.open_desk() {
            Err(failure) if failure.cause::<CannotTell>().is_some() => {
                return Ok(Some(self.unexamined(&failure.message)));
            }
            desk => desk?,
        };
        let answer = match self.ask_examiner(examiner, &desk)? {
            Ok(answer) => answer,
            Err(failure) => return Ok(Some(self.unexamined(&failure.message))),
        };
        let findings = exam.try_files(&desk.new_tests()?)?;
        self.story.exams.push(worker);
        let mut file = self.story.exam.take().unwrap_or_default();
        file.examined.tests += findings.ran;
        file.examined.caught.extend(findings.caught.iter().cloned());
        file.files.extend(findings.files);
        if findings.caught.is_empty() {
            file.passed = Some(self.workspace.worktree.tip()?);
        } else {
            file.examined.said = Ending::of(&answer).summary;
        }
        self.keep_exam(file)?;
        fault::point("examined");
        if findings.caught.is_empty() {
            return Ok(None);
        }
        // The tests were run on the work as it would land.
        self.workspace.worktree.move_to(work)?;
        self.put_tests_back()?;
        Ok(Some(self.setback_of_catches(findings.caught)))
    }

    /// Undoes whatever has been done to the examiner's tests, and runs them. `None` if all pass, or if a person has
    /// approved the work in spite of them: those that fail are then taken out.
    pub(super) fn check_catches(&mut self) -> Result<Option<Finish>> {
        let Some(mut file) = self.story.exam.clone().filter(|file| !file.files.is_empty()) else {
            return Ok(None);
        };
        self.put_tests_back()?;
        let branch = self.branch()?;
        let failing = self
            .exam_of(branch.base, branch.tip)?
            .still_failing(&file.examined.caught)?;
        if failing.is_empty() {
            self.story.failing.clear();
            return Ok(None);
        }
        if self.run.request.approval.is_none() {
            return Ok(Some(self.setback_of_catches(failing)));
        }
        let is_failing = |path: &str| failing.iter().any(|catch| catch.file == path);
        file.examined.overruled += failing.len();
        file.examined.caught.retain(|catch| !is_failing(&catch.file));
        let is_all = file.examined.caught.is_empty();
        let dropped: Vec<_> = file
            .files
            .extract_if(.., |kept| is_all || is_failing(&kept.path))
            .collect();
        let gone: Vec<_> = dropped.iter().map(|file| (file.path.as_str().into(), None)).collect();
        self.commit_on_branch(self.project.repo.commit_with(branch.tip, &gone)?)?;
        self.keep_exam(file)?;
        Ok(None)
    }

    /// A worker that is blocked while an examiner's test fails disputes that test.
    pub(super) fn dispute(&self, worker_says: &str) -> Option<Finish> {
        let objection = self.objection(self.story.failing.first()?, Some(worker_says));
        Some(Finish::Waits(Box::new(RowEnd::new(Outcome::Refused)), objection.into()))
    }

    fn unexamined(&self, why: &str) -> Finish {
        let why = engine::sanitized_line(why, 400);
        let failure = Error::NotExamined { row: self.row.id, why };
        Finish::Waits(Box::new(RowEnd::new(Outcome::Held)), failure.into())
    }

    fn exam_of(&self, base: Oid, work: Oid) -> Result<Exam<'a>> {
        let proof = match self.row.proof() {
            Some(Proof::Cmd(argv)) => Some(argv),
            _ => None,
        };
        Exam::new(self.project, self.run.queue.provers(), self.row.id, proof, [base, work])
    }

    /// Its limits and faults are handled as a worker's are. The inner error is a call that failed for good.
    fn ask_examiner(&mut self, examiner: usize, desk: &Desk<'_>) -> Result<Result<Answer, Failure>> {
        let run = self.run;
        let worker = run.engines.get(examiner);
        let task = format!("{}\n{}", self.row.text(), self.plan.notes(self.row));
        let request = self.request_in(desk.root(), desk.prompt(&task)?);
        let request = request.for_commands(desk.variables());
        let mut faults = Faults::default();
        loop {
            self.require_engine(examiner)?;
            self.say(JobStep::Examining);
            let cost_before = self.story.usage.cost_usd;
            let result = self.metered_call(worker, request.clone(), Action::Examine { engine: worker.name() })?;
            let mut file = self.story.exam.take().unwrap_or_default();
            file.examined.by = worker.name();
            if let Some(cost) = self.story.usage.cost_usd.filter(|cost| Some(*cost) != cost_before) {
                *file.examined.cost_usd.get_or_insert_default() += cost - cost_before.unwrap_or_default();
            }
            self.keep_exam(file)?;
            self.lease.check()?;
            match result {
                Some(Ok(answer)) => return Ok(Ok(answer)),
                Some(Err(error)) if matches!(self.after_fault(examiner, &error, &mut faults)?, Retry::Never) => {
                    return Ok(Err(error.into()));
                }
                Some(Err(_)) | None => {}
            }
        }
    }

    fn keep_exam(&mut self, file: ExamFile) -> Result<()> {
        self.run.records.set_exam(self.row.id, &file)?;
        self.story.exam = Some(file);
        Ok(())
    }

    pub(super) fn examiners_files(&self) -> &[NewFile] {
        self.story.exam.as_ref().map_or(&[], |file| &file.files)
    }

    fn put_tests_back(&self) -> Result<()> {
        let branch = self.branch()?;
        self.commit_on_branch(self.exam_of(branch.base, branch.tip)?.with(self.examiners_files())?)
    }

    /// Gives the branch the files of `scratch`.
    fn commit_on_branch(&self, scratch: Oid) -> Result<()> {
        let repo = &self.project.repo;
        let (tip, tree) = (self.workspace.worktree.tip()?, repo.tree_of(scratch)?);
        if tree == repo.tree_of(tip)? {
            return Ok(());
        }
        let message = Progress::Finished.message(self.row).worded(&self.run.settings);
        Ok(self
            .workspace
            .worktree
            .move_to(repo.commit_tree(tree, tip, &message)?)?)
    }

    fn setback_of_catches(&mut self, failing: Vec<Catch>) -> Finish {
        let mut complaint =
            "An examiner wrote tests from the task's words, and these fail on the work. They are in the \
             folder now. Mend the code so that they pass; any change to them is undone. If one asks for what the task \
             does not say, end as blocked and say why, and a person will decide."
                .to_owned();
        for catch in failing.iter().take(5) {
            let output = text::last_lines(&catch.output, 30, text::OUTPUT_WIDTH);
            complaint += &format!("\n\n{}:\n{output}", catch.title());
        }
        let objection = failing
            .first()
            .map(|catch| self.objection(catch, self.story.summary.as_deref()));
        self.story.failing = failing;
        let failure = objection.map_or_else(|| Interrupted.into(), Failure::from);
        Finish::Back(Box::new(Setback::new(Kind::Exam, complaint, failure)))
    }

    /// The test, its output and both sides.
    fn objection(&self, catch: &Catch, worker_says: Option<&str>) -> Error {
        let line = |words: &str| engine::sanitized_line(words, 280);
        let examiner_says = self.story.exam.as_ref().map_or("", |file| &file.examined.said);
        let lines = [
            format!("the examiner's test fails: {}", line(&catch.title())),
            format!("the examiner: {}", line(examiner_says)),
            format!("the worker: {}", line(worker_says.unwrap_or("nothing"))),
            text::last_lines(&catch.output, 12, text::OUTPUT_WIDTH),
        ];
        Error::Caught {
            row: self.row.id,
            shown: lines.join("\n"),
        }
    }
}
