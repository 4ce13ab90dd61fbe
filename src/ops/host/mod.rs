//! `host list` and `host probe`: what each engine can do, and whether it is ready.

mod call;

use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::{Advise, Result};
use crate::base::hint::Hint;
use crate::base::parallel::side_by_side;
use crate::engine::{Capabilities, Engine, Purpose, Runner};
pub use call::{Call, Called, DryRun, call, dry_run};

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(rename = "{T}Engines"))]
pub struct Engines<T> {
    /// In the order in which they are tried.
    pub engines: Vec<T>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Listed {
    /// The engine's name.
    #[cfg_attr(test, schemars(with = "String"))]
    pub engine: Engine,
    /// The contracts that it can meet.
    pub purposes: Vec<Purpose>,
    #[serde(flatten)]
    pub can: Capabilities,
}

pub fn list() -> Engines<Listed> {
    let entry = |&engine: &Engine| {
        let purposes = Purpose::ALL
            .iter()
            .copied()
            .filter(|&purpose| engine.supports(purpose))
            .collect();
        Listed {
            engine,
            purposes,
            can: engine.capabilities(),
        }
    };
    Engines {
        engines: Engine::ALL.iter().map(entry).collect(),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Readiness {
    Ready,
    LoggedOut,
    Missing,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Probed {
    /// The engine's name.
    #[cfg_attr(test, schemars(with = "String"))]
    pub engine: Engine,
    /// Whether it is installed and logged in.
    pub state: Readiness,
    /// Where its program is.
    pub program: Option<String>,
    /// The first line of its `--version`.
    pub version: Option<String>,
    /// Which login pays for a call, and where the call goes.
    pub login: Option<String>,
    /// What would make it ready.
    pub hint: Option<Hint>,
}

/// Probes one engine, or all that have a runner.
pub fn probe(context: &Context, engine: Option<Engine>) -> Result<Engines<Probed>> {
    if let Some(engine) = engine.filter(|engine| !engine.capabilities().runner) {
        Runner::find(context, engine)?;
    }
    let is_wanted = |each: &Engine| engine.map_or(each.capabilities().runner, |engine| engine == *each);
    let engines: Vec<_> = Engine::ALL.iter().copied().filter(is_wanted).collect();
    Ok(Engines {
        engines: side_by_side(&engines, engines.len(), |&engine| probe_one(context, engine)),
    })
}

fn probe_one(context: &Context, engine: Engine) -> Probed {
    let mut probed = Probed {
        engine,
        state: Readiness::Missing,
        program: None,
        version: None,
        login: None,
        hint: None,
    };
    let login = Runner::find(context, engine).and_then(|runner| {
        probed.state = Readiness::LoggedOut;
        probed.program = Some(runner.program().display().to_string());
        probed.version = runner.version();
        runner.login()
    });
    match login {
        Ok(login) => {
            probed.state = Readiness::Ready;
            probed.login = Some(login);
        }
        Err(error) if error.is_about_settings() => probed.hint = Some(error.to_string().into()),
        Err(error) => probed.hint = Some(error.advice().hint),
    }
    probed
}
