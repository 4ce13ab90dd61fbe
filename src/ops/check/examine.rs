//! `check --examiner`: an engine tries to break a branch that has passed.

use std::ops::ControlFlow;

use super::{CheckBranch, CheckedBranch, NO_ROW};
use crate::base::error::Result;
use crate::engine::calls::{Choices, Ending};
use crate::engine::{Backend, Confinement, EngineChoice, Purpose, Worker};
use crate::evidence::exam::Exam;
use crate::evidence::proof::Provers;
use crate::project::Project;
use crate::run_log::Examined;

/// How many commits' messages stand for the task.
const MOST_COMMITS: usize = 50;

/// The examiner and all that it writes run confined, whoever typed the command.
pub struct Examiner {
    project: Project,
    worker: Worker,
    request: crate::engine::Request,
}

impl Examiner {
    /// Fails, before anything is run, unless the engine could work.
    pub fn find(project: &Project, choice: &EngineChoice) -> Result<Self> {
        let context = &project.context().confining();
        let project = project.within(context);
        let settings = project.settings()?;
        if Confinement::of(context, &settings, []).is_some() {
            Backend::require(context)?;
        }
        let request = Choices::default().request(Purpose::Work).dir(project.repo.root());
        let request = Ending::ask(request.reaching(Confinement::opened_by(context, &settings)))?;
        let worker = Worker::find(&project.repo, choice, &request)?;
        worker.login()?;
        Ok(Self {
            project,
            worker,
            request,
        })
    }

    /// A call that fails is an error, so that work which was not examined never reads as having passed.
    pub fn examine(&self, request: &CheckBranch, proof: Vec<String>, checked: &mut CheckedBranch) -> Result<()> {
        let project = &self.project;
        let provers = Provers::new(project, 1)?;
        let ends = [checked.base, checked.commit];
        let exam = Exam::new(project, &provers, NO_ROW.parse()?, Some(proof), ends)?;
        if let Some(why) = exam.exemption(request.chore)? {
            project.context().note(format!("not examined, as {why}"));
            return Ok(());
        }
        let task = match &request.about {
            Some(task) => task.clone(),
            None => {
                let commits = project
                    .repo
                    .commits_between(Some(checked.base), checked.commit, MOST_COMMITS)?;
                let messages: Vec<_> = commits.into_iter().rev().map(|commit| commit.message).collect();
                messages.join("\n\n")
            }
        };
        let desk = exam.open_desk()?;
        project
            .context()
            .note(format!("{} is examining the work", self.worker.name()));
        let call = self.request.asking(desk.prompt(&task)?).dir(desk.root());
        let call = call.for_commands(desk.variables());
        let answer = self.worker.work(&call, &mut |_| ControlFlow::Continue(()))?;
        let findings = exam.try_files(&desk.new_tests()?)?;
        if !findings.caught.is_empty() {
            let tests = exam.with(&findings.files)?;
            let patch = project
                .repo
                .diff(checked.commit, Some(tests), project.plan.as_str())?
                .patch;
            checked.patch = Some(format!("{patch}\n"));
            checked.passes = false;
        }
        checked.examined = Some(Examined {
            by: self.worker.name(),
            tests: findings.ran,
            caught: findings.caught,
            overruled: 0,
            said: Ending::of(&answer).summary,
            cost_usd: answer.cost_usd,
        });
        Ok(())
    }
}
