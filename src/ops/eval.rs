//! The same row given to several engines, each in a confined copy that is then thrown away.

use std::path::PathBuf;
use std::time::Instant;

use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::{Failure, Interrupted, Result};
use crate::base::id::{RowId, Seat};
use crate::base::text;
use crate::config::Settings;
use crate::engine::calls::copy::{ConfinedCopy, confine, hide_named};
use crate::engine::calls::task::Task;
use crate::engine::calls::{Choices, Error, ReportedFailure, Usage};
use crate::engine::{Confinement, Engine, Purpose, Request, Runner};
use crate::evidence::proof::{self, Conditions, TrialCopy};
use crate::plan::Plan;
use crate::project::{PlanFiles, Project};

#[derive(Debug)]
pub struct Eval {
    pub row: RowId,
    /// The seat that holds the row.
    pub seat: Seat,
    /// They differ only in engine and model, and run one after another, so that their times compare.
    pub entrants: Vec<Choices>,
    /// Files and folders that the engines may not see.
    pub hidden: Vec<PathBuf>,
}

/// How each engine did on one row.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Evaluated {
    /// Its id.
    pub row: RowId,
    /// One for each engine, in the order in which they were named.
    pub results: Vec<Trial>,
    /// The first call that failed. A proof that fails is a result, not an error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ReportedFailure>,
}

/// The judgement of one engine's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, schemars(rename = "TrialResult"))]
pub enum Outcome {
    /// The proof passed.
    Pass,
    /// The proof failed, or the work changed what it may not.
    Fail,
    /// The call failed, so nothing was judged.
    Error,
}

/// One engine's try.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Trial {
    /// The engine.
    #[cfg_attr(test, schemars(with = "String"))]
    pub engine: Engine,
    /// Its model, if one was named.
    pub model: Option<String>,
    /// How it did.
    pub result: Outcome,
    /// Why it did not pass.
    pub detail: Option<String>,
    /// The engine's time, without the setup and the proof.
    pub seconds: f64,
    /// How many files it added, changed or deleted.
    pub files_changed: usize,
    #[serde(flatten)]
    pub usage: Usage,
    /// Why the call failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ReportedFailure>,
}

pub fn eval(context: &Context, request: &Eval) -> Result<Evaluated> {
    let Eval {
        seat, entrants, hidden, ..
    } = request;
    let row = request.row;
    let project = &Project::open(context)?;
    let task = Task::find(&Plan::parse(&project.read()?), &project.plan, row)?;
    let command = task.command.as_deref().ok_or(Error::NoCommand { row })?;
    let prompt = task.prompt(&super::amp::packet_for_engine(project, seat, row)?);
    let mut prepared = Vec::new();
    for choices in entrants {
        let request = hide_named(
            context,
            choices
                .request(Purpose::Evaluation)
                .asking(&prompt)
                .dir(project.repo.root()),
            hidden,
        )?;
        let runner = choices.runner(&request, context)?;
        runner.check(&request)?;
        prepared.push((choices, confine(request, project, &runner)?, runner));
    }
    let uncommitted = project.repo.uncommitted_files()?;
    if !uncommitted.is_empty() {
        context.warn(format!(
            "the copies are of HEAD, without {}",
            text::list(&uncommitted, 5)
        ));
    }

    let contest = Contest {
        project,
        task: &task,
        command,
        settings: project.settings()?,
        plans: PlanFiles::of(project)?,
    };
    let mut results = Vec::new();
    for (choices, request, runner) in prepared {
        if context.is_cancelled() {
            break;
        }
        context.note(format!("{} is working on {row}", runner.engine()));
        results.push(contest.trial(&runner, request, choices.model.clone())?);
    }
    let cut_short = (results.len() < entrants.len()).then(|| ReportedFailure::of(Interrupted));
    let error = results.iter().find_map(|trial| trial.error.clone()).or(cut_short);
    Ok(Evaluated { row, results, error })
}

struct Contest<'a> {
    project: &'a Project,
    task: &'a Task,
    command: &'a [String],
    settings: Settings,
    plans: PlanFiles,
}

impl Contest<'_> {
    fn trial(&self, runner: &Runner, request: Request, model: Option<String>) -> Result<Trial> {
        let copy = TrialCopy::new(
            self.project,
            ConfinedCopy::of_head(self.project)?,
            self.conditions(&request),
        )?;
        if let Some(ran) = copy.set_up(self.task.row)? {
            let (how, output) = (how_it_ended(&ran.outcome), ran.last_lines(10) + &ran.obstacle_line());
            return Err(Error::Setup { how, output }.into());
        }
        let request = request.dir(copy.root()).for_commands(copy.variables());
        let started = Instant::now();
        let called = runner.run(&request);
        let seconds = started.elapsed().as_millis() as f64 / 1000.0;
        let usage = Usage::of(&called);
        let files = copy.checkout().changed_files()?;
        let judged = called
            .map_err(Failure::from)
            .and_then(|_| self.objection(&copy, &files));
        let (result, detail, error) = match judged {
            Ok(None) => (Outcome::Pass, None, None),
            Ok(objection) => (Outcome::Fail, objection, None),
            Err(failure) => (
                Outcome::Error,
                Some(failure.message.clone()),
                Some(ReportedFailure::of(failure)),
            ),
        };
        Ok(Trial {
            engine: runner.engine(),
            model,
            result,
            detail,
            seconds,
            files_changed: files.len(),
            usage,
            error,
        })
    }

    /// The proof runs the engine's code, so it is confined as the engine was, whatever the settings say.
    fn conditions(&self, request: &Request) -> Conditions {
        let context = self.project.context();
        let mut confinement = Confinement::opened_by(context, &self.settings);
        confinement.hidden.extend_from_slice(request.hidden_paths());
        Conditions {
            confinement: Some(confinement),
            ..Conditions::of(context, &self.settings)
        }
    }

    fn objection(&self, copy: &TrialCopy<'_>, files: &[String]) -> Result<Option<String>> {
        if let Err(refusal) = self.task.check_changes(files, &self.plans) {
            return Ok(Some(refusal.to_string()));
        }
        let ran = copy.prove(self.task.row, self.command)?;
        if ran.passed() {
            return Ok(ran.ran_no_test.then(|| "the proof ran no test".to_owned()));
        }
        let how = how_it_ended(&ran.outcome);
        Ok(Some(match ran.last_lines(1).as_str() {
            "" => format!("the proof {how}"),
            line => format!("the proof {how}: {line}"),
        }))
    }
}

/// Short enough for a cell of a table.
fn how_it_ended(outcome: &proof::Outcome) -> String {
    match outcome {
        proof::Outcome::Code(code) => format!("exited {code}"),
        other => other.to_string(),
    }
}
