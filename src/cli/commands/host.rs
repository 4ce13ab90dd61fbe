//! `host list`, `host probe` and `host run`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::id::Seat;
use crate::base::text;
use crate::base::time::Span;
use crate::cli::args::Row;
use crate::cli::calls::{Which, dollars, read_stdin, show, table, used};
use crate::cli::ui::{Report, Ui};
use crate::engine::calls::Choices;
use crate::engine::{Engine, Purpose, Request, StructuredOutput, Usage};
use crate::ops::host::{self, Called, DryRun, Engines, Listed, Probed, Readiness};

// As a struct, its arguments are defined only when it is the command given.
#[derive(Debug, Args)]
pub struct Host {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Show what each engine can do
    List,
    /// Show each engine's version and login state, without spending anything
    Probe {
        /// Only this one
        engine: Option<Engine>,
    },
    /// Make one call, with the prompt on stdin
    Run(Box<Call>),
}

#[derive(Debug, Args)]
pub struct Call {
    /// What the call is for, which fixes what the model may do
    #[arg(long, value_parser = purposes())]
    purpose: Purpose,
    #[command(flatten)]
    which: Which,
    /// Use the engine's small model, with low effort
    #[arg(long)]
    fast: bool,
    /// Ask for JSON that fits the JSON Schema in this file
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Allow the engine's web tools
    #[arg(long)]
    network: bool,
    /// End the call after this long [default: 5m for learning, 15m for review, else 30m]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Span>,
    /// A dollar limit, for an engine that has one
    #[arg(long, value_name = "N", value_parser = dollars)]
    max_usd: Option<f64>,
    /// Hide this file or folder from an evaluation; may be repeated
    #[arg(long, value_name = "PATH")]
    hide: Vec<PathBuf>,
    /// Let pi, which has no sandbox, do work
    #[arg(long)]
    unconfined: bool,
    /// For work: the seat that holds the claim
    #[arg(long, value_name = "SEAT", env = "SHADOW_SEAT", hide_env_values = true)]
    by: Option<Seat>,
    #[command(flatten)]
    row: Row,
    /// Print the command instead of running it
    #[arg(long)]
    dry_run: bool,
}

fn purposes() -> impl TypedValueParser<Value = Purpose> {
    let named = |name: String| {
        Purpose::ALL
            .iter()
            .copied()
            .find(|purpose| purpose.name() == name)
            .ok_or("not a purpose")
    };
    PossibleValuesParser::new(Purpose::ALL.iter().map(|purpose| purpose.name())).try_map(named)
}

impl Host {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        match self.action {
            Action::List => ui.show(&host::list()),
            Action::Probe { engine } => ui.show(&host::probe(context, engine)?),
            Action::Run(call) => call.run(context, ui),
        }
    }
}

impl Call {
    fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let mut call = host::Call {
            purpose: self.purpose,
            prompt: String::new(),
            choices: Choices {
                network: self.network,
                unconfined: self.unconfined,
                ..self.which.choices(self.timeout, self.max_usd)
            },
            fast: self.fast,
            schema: self.schema,
            hidden: self.hide,
            seat: self.by,
            row: self.row.given(),
        };
        if self.dry_run {
            return ui.show(&host::dry_run(context, call)?);
        }
        call.prompt = read_stdin(context, "prompt", Request::MAX_PROMPT_BYTES)?;
        // Only now, since a read of the terminal would go on after Ctrl-C.
        crate::cli::signals::cancel_on_signal(context);
        let called = host::call(context, call)?;
        if !ui.is_json() && called.error.is_none() {
            context.note(format!(
                "{}: {}",
                called.engine,
                used(&Usage::of_answer(&called.answer))
            ));
        }
        show(ui, &called, called.error.as_ref())
    }
}

impl Report for Engines<Listed> {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let row = |Listed { engine, purposes, can }: &Listed| {
            let mut purposes: Vec<_> = purposes.iter().map(|purpose| purpose.name()).collect();
            purposes.extend(if can.runner {
                (!can.sandbox).then_some("work with --unconfined")
            } else {
                Some("none: no runner")
            });
            let schema = can.structured_output.map_or("-", |how| {
                if how == StructuredOutput::Native {
                    "native"
                } else {
                    "prompted"
                }
            });
            let limit = if can.dollar_limit { "yes" } else { "-" };
            [
                engine.name(),
                schema,
                limit,
                can.fast_model.unwrap_or("-"),
                &purposes.join(", "),
            ]
            .map(str::to_owned)
        };
        table(
            out,
            ui,
            ["ENGINE", "SCHEMA", "$ LIMIT", "FAST MODEL", "PURPOSES"],
            self.engines.iter().map(row),
        );
    }
}

impl Report for Engines<Probed> {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let row = |probed: &Probed| {
            let state = match probed.state {
                Readiness::Ready => "ready",
                Readiness::LoggedOut => "not logged in",
                Readiness::Missing => "not installed",
            };
            let detail = match (&probed.hint, &probed.program, &probed.login) {
                (Some(hint), ..) => ui.word(hint),
                (None, Some(program), Some(login)) => format!("{program}, with {login}"),
                _ => String::new(),
            };
            let version = probed.version.as_deref().unwrap_or("-");
            [probed.engine.name(), state, version, &detail].map(str::to_owned)
        };
        table(
            out,
            ui,
            ["ENGINE", "STATE", "VERSION", ""],
            self.engines.iter().map(row),
        );
    }

    fn exit(&self) -> Exit {
        Exit::done_if(self.engines.iter().any(|engine| engine.state == Readiness::Ready))
    }
}

impl Report for DryRun {
    fn render(&self, out: &mut Vec<String>, _: &Ui) {
        out.push(
            self.argv
                .iter()
                .map(|word| text::shell_word(word))
                .collect::<Vec<_>>()
                .join(" "),
        );
    }
}

impl Report for Called {
    fn render(&self, out: &mut Vec<String>, _: &Ui) {
        let shown = self
            .answer
            .structured
            .as_ref()
            .map_or_else(|| self.answer.text.clone(), ToString::to_string);
        out.extend(shown.lines().map(text::without_controls));
    }
}
