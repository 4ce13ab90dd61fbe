//! `eval`.

use std::path::PathBuf;

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::time::Span;
use crate::cli::args::{By, Row};
use crate::cli::calls::{cost, dollars, show, table};
use crate::cli::ui::{Report, Ui};
use crate::engine;
use crate::engine::calls::Choices;
use crate::ops::eval::{self, Evaluated, Outcome, Trial};

#[derive(Debug, Args)]
pub struct Eval {
    #[command(flatten)]
    row: Row,
    #[command(flatten)]
    by: By,
    /// An engine to try, with a model if you like, as in claude:haiku; repeat it for each
    #[arg(long, required = true, value_name = "ENGINE[:MODEL]", value_parser = entrant)]
    engine: Vec<Choices>,
    /// Hide this file or folder from the engines; may be repeated
    #[arg(long, value_name = "PATH")]
    hide: Vec<PathBuf>,
    /// End each engine's call after this long [default: 30m]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Span>,
    /// A dollar limit for each engine that has one
    #[arg(long, value_name = "N", value_parser = dollars)]
    max_usd: Option<f64>,
}

fn entrant(given: &str) -> Result<Choices, engine::Error> {
    let engine::EngineChoice { name, model } = given.parse()?;
    Ok(Choices {
        engine: Some(name.parse()?),
        model,
        ..Choices::default()
    })
}

impl Eval {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let (timeout, max_usd) = (self.timeout.map(Span::duration), self.max_usd);
        let entrants: Vec<_> = self
            .engine
            .into_iter()
            .map(|entrant| Choices {
                timeout,
                max_usd,
                ..entrant
            })
            .collect();
        crate::cli::signals::cancel_on_signal(context);
        let request = eval::Eval {
            row: self.row.required()?,
            seat: self.by.seat,
            entrants,
            hidden: self.hide,
        };
        let evaluated = eval::eval(context, &request)?;
        show(ui, &evaluated, evaluated.error.as_ref())
    }
}

impl Report for Evaluated {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let row = |trial: &Trial| {
            let result = match trial.result {
                Outcome::Pass => "pass",
                Outcome::Fail => "fail",
                Outcome::Error => "error",
            };
            [
                trial
                    .model
                    .as_ref()
                    .map_or_else(|| trial.engine.to_string(), |model| format!("{}:{model}", trial.engine)),
                result.to_owned(),
                format!("{:.1}s", trial.seconds),
                trial.usage.tokens.input.to_string(),
                trial.usage.tokens.output.to_string(),
                cost(&trial.usage).unwrap_or_else(|| "-".to_owned()),
                trial.files_changed.to_string(),
                trial.detail.clone().unwrap_or_default(),
            ]
        };
        table(
            out,
            ui,
            ["ENGINE", "RESULT", "TIME", "TOKENS IN", "OUT", "COST", "FILES", ""],
            self.results.iter().map(row),
        );
    }
}
