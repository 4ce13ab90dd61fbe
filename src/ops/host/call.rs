//! `host run`: one call, made by hand.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::id::{RowId, Seat};
use crate::base::{fs, text};
use crate::engine::calls::copy::{self, ConfinedCopy};
use crate::engine::calls::task::Task;
use crate::engine::calls::{Choices, CleanCheckout, Error, PACKET_BUDGET, ReportedFailure};
use crate::engine::{Answer, Confinement, Engine, Learning, Purpose, Request, Runner, Schema, Scratch};
use crate::git::Oid;
use crate::ops::amp::{Amp, amp};
use crate::plan::Plan;
use crate::project::{PlanFiles, Project};

#[derive(Debug)]
pub struct Call {
    pub purpose: Purpose,
    pub prompt: String,
    pub choices: Choices,
    pub fast: bool,
    pub schema: Option<PathBuf>,
    pub hidden: Vec<PathBuf>,
    pub seat: Option<Seat>,
    pub row: Option<RowId>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Called {
    /// The engine that was called.
    #[cfg_attr(test, schemars(with = "String"))]
    pub engine: Engine,
    /// What it was called for.
    pub purpose: Purpose,
    #[serde(flatten)]
    pub answer: Answer,
    /// With an error, the answer is what had been read by then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ReportedFailure>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DryRun {
    /// The engine that would be called.
    #[cfg_attr(test, schemars(with = "String"))]
    pub engine: Engine,
    /// What it would be called for.
    pub purpose: Purpose,
    /// The program and its arguments.
    pub argv: Vec<String>,
}

/// The command that [`call`] would start. A named engine need not be installed for this.
pub fn dry_run(context: &Context, call: Call) -> Result<DryRun> {
    let (mut request, project) = call.prepare(context)?;
    let runner = match (call.choices.runner(&request, context), call.choices.engine) {
        (Err(_), Some(engine)) => {
            request.check_for(engine)?;
            Runner::with_program(context, engine, engine.name().into())?
        }
        (found, _) => found?,
    };
    match (call.purpose, &project) {
        (Purpose::Work, Some(project)) => drop(Before::work(project, &call)?),
        (Purpose::Evaluation, Some(project)) => {
            request = copy::confine(request, project, &runner)?.dir(Scratch::example(context));
        }
        _ => request = call.with_learning_limit(request),
    }
    let argv = runner.argv(&request)?;
    Ok(DryRun {
        engine: runner.engine(),
        purpose: call.purpose,
        argv: argv.iter().map(|word| word.to_string_lossy().into_owned()).collect(),
    })
}

pub fn call(context: &Context, call: Call) -> Result<Called> {
    let (request, project) = call.prepare(context)?;
    let working = project.as_ref().filter(|_| call.purpose == Purpose::Work);
    let before = working.map(|project| Before::work(project, &call)).transpose()?;
    let request = request.asking(&call.prompt);
    let runner = call.choices.runner(&request, context)?;
    let engine = runner.engine();
    let result = match (call.purpose, &project) {
        (Purpose::Learning, _) => Learning::new(runner, call.choices.learning_limits())?.call(&request),
        (Purpose::Evaluation, Some(project)) => {
            let copy = ConfinedCopy::of_head(project)?;
            runner.run(&copy::confine(request, project, &runner)?.dir(copy.root()))
        }
        (Purpose::Review, Some(project)) => runner.run(&CleanCheckout::of_worktree(&project.repo)?.read_by(request)),
        _ => runner.run(&request),
    };
    let (answer, error) = match result {
        // No proof follows to say whether the engine managed without the tool.
        Ok(answer) if !answer.denied.is_empty() => {
            let tools = answer.denied.clone();
            (answer, Some(ReportedFailure::of(Error::Denied { engine, tools })))
        }
        Ok(answer) => (answer, None),
        Err(error) => match error.partial().cloned() {
            Some(partial) => (partial, Some(ReportedFailure::of(error))),
            None => return Err(error.into()),
        },
    };
    let trespass = match before {
        Some(before) => before.trespass()?,
        None => None,
    };
    Ok(Called {
        engine,
        purpose: call.purpose,
        answer,
        error: error.or(trespass),
    })
}

impl Call {
    /// The request without its prompt, and the project unless the purpose needs none.
    fn prepare(&self, context: &Context) -> Result<(Request, Option<Project>)> {
        let mut request = self.choices.request(self.purpose);
        let mut project = None;
        if self.purpose != Purpose::Learning {
            let opened = project.insert(Project::open(context)?);
            request = request.dir(opened.repo.root());
            if self.purpose == Purpose::Work {
                let settings = opened.settings()?;
                request = request
                    .hosts(&settings.run_hosts())
                    .reaching(Confinement::of_engine(context, &settings));
            }
        }
        if let Some(file) = &self.schema {
            request = request.schema(read_schema(&context.absolute(file))?);
        }
        if self.fast {
            request = request.fast();
        }
        Ok((copy::hide_named(context, request, &self.hidden)?, project))
    }

    /// Adds the dollar limit that a learning execution would give this call.
    fn with_learning_limit(&self, request: Request) -> Request {
        match self.purpose {
            Purpose::Learning => request.max_usd(self.choices.learning_limits().most_usd()),
            _ => request,
        }
    }
}

/// The user's worktree, as it was before an engine worked in it.
struct Before<'a> {
    project: &'a Project,
    task: Task,
    plan: String,
    head: Option<Oid>,
    uncommitted: Vec<String>,
}

impl<'a> Before<'a> {
    /// Work needs a held claim.
    fn work(project: &'a Project, call: &Call) -> Result<Self> {
        let held = Amp {
            row: call.row,
            budget: PACKET_BUDGET,
            ..Amp::by(call.seat.clone().ok_or(Error::NoSeat)?)
        };
        let row = amp(&project.own_context(), held)?.row;
        let plan = project.read()?;
        Ok(Self {
            project,
            task: Task::find(&Plan::parse(&plan), &project.plan, row)?,
            plan,
            head: project.repo.head()?.commit,
            uncommitted: project.repo.uncommitted_files()?,
        })
    }

    /// What was changed that the row may not change. It is not undone: the user may have done it meanwhile.
    fn trespass(&self) -> Result<Option<ReportedFailure>> {
        let Project { repo, plan } = self.project;
        let mut files = repo.uncommitted_files()?;
        files.retain(|file| !self.uncommitted.contains(file));
        if let Some((before, now)) = self.head.zip(repo.head()?.commit) {
            files.extend(repo.changed_files(before, now)?);
        }
        files.extend((!self.project.read().is_ok_and(|now| now == self.plan)).then(|| plan.as_str().to_owned()));
        let hint = "look at `git status` and `git diff`, and undo what the row may not change".into();
        Ok(self
            .task
            .check_changes(&files, &PlanFiles::of(self.project)?)
            .err()
            .map(|refusal| ReportedFailure {
                hint,
                ..ReportedFailure::of(refusal)
            }))
    }
}

fn read_schema(path: &Path) -> Result<Schema> {
    let unusable = |why: String| Error::SchemaFile {
        path: path.to_owned(),
        why,
    };
    let bytes = fs::read(path, 1 << 20)?.ok_or_else(|| unusable("there is no such file".into()))?;
    let json = serde_json::from_str(&text::from_bytes(&bytes));
    Ok(Schema::new(json.map_err(|error| unusable(error.to_string()))?)?)
}
