//! An engine to work with: a built-in one, perhaps with a model, or one that the user configured.

use super::configured::Configured;
use super::monitor::OnProgress;
use super::{Answer, Engine, EngineChoice, Error, Metering, Request, Runner};
use crate::base::context::Context;
use crate::git::Repo;

#[derive(Debug)]
pub struct Worker {
    kind: Kind,
    model: Option<String>,
}

#[derive(Debug)]
enum Kind {
    BuiltIn(Runner),
    Configured(Configured),
}

impl Worker {
    /// The named engine, known to be installed and fit for the request. Its login is not checked.
    /// A name that has a runner always means that runner.
    pub fn find(repo: &Repo, choice: &EngineChoice, request: &Request) -> Result<Self, Error> {
        let request = with_model(request, choice.model.as_deref());
        let built_in = choice.name.parse::<Engine>().ok();
        let kind = match built_in.filter(|engine| engine.capabilities().runner) {
            Some(engine) => {
                request.check_for(engine)?;
                let runner = Runner::find(repo.context(), engine)?;
                runner.check(&request)?;
                Kind::BuiltIn(runner)
            }
            None => {
                let configured = Configured::read(repo, &choice.name)?;
                let configured = configured.ok_or_else(|| Configured::unknown(&choice.name))?;
                configured.check(&request)?;
                Kind::Configured(configured)
            }
        };
        Ok(Self {
            kind,
            model: choice.model.clone(),
        })
    }

    /// The first built-in engine that is fit, installed and logged in.
    pub fn first_ready(context: &Context, request: &Request) -> Result<Self, Error> {
        let runner = Runner::first_ready(context, request)?;
        runner.check(request)?;
        Ok(Self {
            kind: Kind::BuiltIn(runner),
            model: request.named_model().map(str::to_owned),
        })
    }

    /// With its model, as in `claude:haiku`.
    pub fn name(&self) -> String {
        match &self.model {
            Some(model) => format!("{}:{model}", self.engine_name()),
            None => self.engine_name().to_owned(),
        }
    }

    pub fn engine_name(&self) -> &str {
        match &self.kind {
            Kind::BuiltIn(runner) => runner.engine().name(),
            Kind::Configured(configured) => &configured.name,
        }
    }

    /// For calls other than work, which a configured engine cannot make.
    pub fn runner(&self) -> Option<&Runner> {
        match &self.kind {
            Kind::BuiltIn(runner) => Some(runner),
            Kind::Configured(_) => None,
        }
    }

    pub fn metering(&self) -> Metering {
        self.runner().map_or(Metering::Reported, Runner::metering)
    }

    pub fn has_dollar_limit(&self) -> bool {
        self.metering() == Metering::Limited
    }

    /// Which login pays and where requests go, in words. It spends nothing.
    pub fn login(&self) -> Result<String, Error> {
        match &self.kind {
            Kind::BuiltIn(runner) => runner.login(),
            Kind::Configured(configured) => Ok(configured.login()),
        }
    }

    /// Makes one call and waits for it. The engine's own keys are masked in all that comes back.
    pub fn work(&self, request: &Request, on_progress: &mut OnProgress<'_>) -> Result<Answer, Error> {
        let request = with_model(request, self.model.as_deref());
        match &self.kind {
            Kind::BuiltIn(runner) => runner.call(&request, Some(on_progress)),
            Kind::Configured(configured) => configured.work(&request, on_progress),
        }
    }
}

fn with_model(request: &Request, model: Option<&str>) -> Request {
    match model {
        Some(model) => request.clone().model(model),
        None => request.clone(),
    }
}
