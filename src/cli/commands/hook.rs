//! `hook`. To an agent program exit 2 means "block", so nothing here ends with it.

use std::io::{IsTerminal, Read};

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::cli::ui::Ui;
use crate::ops::hook::{self as ops, Input, Moment};
use crate::workspace::seats::Agent;

const MOST_INPUT_BYTES: u64 = 16 << 20;

#[derive(Debug, Args)]
pub struct Hook {
    /// When it is called; the program's JSON is read from stdin
    #[arg(value_name = "EVENT", ignore_case = true)]
    moment: Moment,
    /// The program whose settings have this hook
    #[arg(long, value_name = "NAME", ignore_case = true)]
    agent: Option<Agent>,
}

impl Hook {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let request = ops::Hook {
            moment: self.moment,
            agent: self.agent,
            input: read_input(),
        };
        match ops::hook(context, request) {
            Ok(reply) => {
                if let Some(json) = reply.and_then(|reply| serde_json::to_string(&reply).ok()) {
                    ui.print(json + "\n");
                }
            }
            Err(failure) => context.trace(|| format!("the hook says nothing: {failure}")),
        }
        Ok(Exit::Done)
    }
}

/// Input that cannot be read names no conversation, and so gets no answer.
fn read_input() -> Input {
    let stdin = std::io::stdin();
    let mut bytes = Vec::new();
    if stdin.is_terminal() || stdin.take(MOST_INPUT_BYTES).read_to_end(&mut bytes).is_err() {
        return Input::default();
    }
    serde_json::from_str(&crate::base::text::from_bytes(&bytes)).unwrap_or_default()
}
