//! Has finished work reviewed. Grave findings go back to the engine once. If any is left, the row waits for a person.

use super::call::{Faults, Retry};
use super::setback::{Kind, Setback};
use super::{Finish, Job};
use crate::base::error::Result;
use crate::base::event::JobStep;
use crate::engine::Purpose;
use crate::engine::calls::CleanCheckout;
use crate::engine::calls::review::{Reading, Severity};
use crate::engine::calls::task::Task;
use crate::run::Error;
use crate::run_log::{Action, Outcome, RowEnd, StepResult};

impl Job<'_> {
    pub(super) fn wants_review(&self) -> bool {
        let is_clear = self.story.findings.is_some() && self.grave_findings().is_empty();
        self.run.request.review && !is_clear
    }

    /// `None` if the work may go on.
    pub(super) fn review(&mut self, engine: usize) -> Result<Option<Finish>> {
        let run = self.run;
        let branch = self.branch()?;
        let diff = self
            .project
            .repo
            .diff(branch.base, Some(branch.tip), run.plan.as_str())?;
        if diff.files.is_empty() {
            return Ok(None);
        }
        let checkout = CleanCheckout::of_commit(&self.project.repo, branch.tip)?;
        let reading = Reading {
            task: &Task::of(self.row, &run.plan),
            diff: &diff,
            root: checkout.root(),
            lenses: &run.settings.lenses(),
        };
        let (reviewer, runner) = run.engines.reviewer(engine).ok_or(Error::NoReviewer)?;
        let mut faults = Faults::default();
        loop {
            self.require_engine(reviewer)?;
            let share = run.ledger.reserve(runner.metering())?;
            self.say(JobStep::Reviewing);
            let engine = run.engines.get(reviewer).engine_name().to_owned();
            let step = self.begin_step(Action::Review { engine });
            let review = reading.make(
                &runner.within(self.project.context()),
                checkout.read_by(run.request.choices.request(Purpose::Review)),
                share.limit(),
            );
            let used = review.as_ref().map(|review| review.usage).unwrap_or_default();
            let total = run.ledger.settle(share, used);
            let review = review?;
            let findings: Vec<_> = review.findings.iter().map(ToString::to_string).collect();
            self.recorder.text_file(step.number).add(&findings.join("\n"));
            let said = StepResult {
                problem: review.failure.as_ref().map(ToString::to_string),
                summary: Some(crate::base::text::count(findings.len(), "finding")),
                ..StepResult::default()
            };
            self.book(&step, used, total, said);
            match review.failure {
                None => {
                    self.story.findings = Some(review.findings);
                    return Ok(self.after_review());
                }
                Some(error) if matches!(self.after_fault(reviewer, &error, &mut faults)?, Retry::Never) => {
                    return Ok(Some(Finish::Back(Box::new(Setback::of_call(error.into())))));
                }
                Some(_) => {}
            }
        }
    }

    fn grave_findings(&self) -> Vec<String> {
        let findings = self.story.findings.iter().flatten();
        let grave = findings.filter(|finding| finding.severity == Severity::High);
        grave.map(ToString::to_string).collect()
    }

    fn after_review(&mut self) -> Option<Finish> {
        let found = self.grave_findings();
        if found.is_empty() {
            return None;
        }
        let complaint = format!(
            "A review reported these faults. Mend those that are real:\n- {}",
            found.join("\n- ")
        );
        let failure = Error::Findings {
            row: self.row.id,
            found,
        };
        self.story.grave_reviews += 1;
        Some(match self.story.grave_reviews {
            1 => Finish::Back(Box::new(Setback::new(Kind::Review, complaint, failure))),
            _ => Finish::Waits(Box::new(RowEnd::new(Outcome::Held)), failure.into()),
        })
    }
}
