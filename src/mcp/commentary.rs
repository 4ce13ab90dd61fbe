//! What an operation says while it works, kept for the model to read beside the result.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Map, Value};

use super::stdio;
use super::tools::TOOLS;
use crate::base::event::{Event, Sink};
use crate::base::hint::{Argument, Command, Hint};
use crate::base::text;
use crate::engine;

const MOST_LINES: usize = 40;
const LINE_CHARS: usize = 1000;
/// How much is kept of the end of a proof's output.
const OUTPUT_BYTES: usize = 8 << 10;

/// Clones share what has been said.
#[derive(Clone, Default)]
pub struct Commentary(Arc<Mutex<Said>>);

#[derive(Default)]
struct Said {
    lines: Vec<String>,
    /// The last step of a proof.
    step: Option<String>,
    output: Vec<u8>,
}

impl Commentary {
    /// What the operation is doing now, for a progress notification.
    pub fn step(&self) -> String {
        self.0.lock().step.clone().unwrap_or_else(|| "working".to_owned())
    }

    /// The notes and warnings, one a line.
    pub fn remarks(&self) -> Option<String> {
        let said = self.0.lock();
        (!said.lines.is_empty()).then(|| said.lines.join("\n"))
    }

    /// The end of what the proof printed.
    pub fn output(&self) -> Option<String> {
        let output = engine::redact(&text::from_bytes(&self.0.lock().output));
        let lines: Vec<_> = output
            .trim()
            .lines()
            .map(|line| format!("  {}", text::clean(line)))
            .collect();
        (!lines.is_empty()).then(|| format!("The end of the proof's output:\n{}", lines.join("\n")))
    }

    fn remark(&self, label: &str, words: &Hint) {
        let mut said = self.0.lock();
        if said.lines.len() < MOST_LINES {
            said.lines
                .push(format!("{label}: {}", text::bounded(&word(words), LINE_CHARS)));
        }
    }
}

impl Sink for Commentary {
    fn receive(&self, event: &Event) {
        match event {
            Event::Note(words) => self.remark("note", words),
            Event::Warning(words) => self.remark("warning", words),
            Event::Debug(line) => stdio::log(&format!("debug: {}", text::clean(line))),
            Event::Output(bytes) => {
                let output = &mut self.0.lock().output;
                output.extend_from_slice(bytes);
                output.drain(..output.len().saturating_sub(OUTPUT_BYTES));
            }
            Event::Proof(step) => self.0.lock().step = Some(text::bounded(&step.to_string(), LINE_CHARS)),
            Event::Run(_) => {}
        }
    }
}

/// A hint for a model that has our tools. A command that no tool can do stays a line for the shell.
pub fn word(hint: &Hint) -> String {
    hint.worded(|command| match tool_arguments(command) {
        Some(arguments) => format!("the `{}` tool with {}", command.verb, Value::Object(arguments)),
        None => format!("`{command}`"),
    })
}

fn tool_arguments(command: &Command) -> Option<Map<String, Value>> {
    TOOLS.iter().find(|tool| tool.name == command.verb)?;
    let mut arguments = Map::new();
    for argument in &command.arguments {
        let (name, value) = match argument {
            Argument::Row(row) => ("row", row.bare().into()),
            Argument::Seat(seat) => ("seat", seat.as_str().into()),
            // With no row, the tool takes the next.
            Argument::Flag("next") => continue,
            Argument::Flag(flag @ ("worktree" | "merge")) => (*flag, true.into()),
            Argument::Flag(_) | Argument::Word(_) | Argument::Blank(_) => return None,
        };
        arguments.insert(name.to_owned(), value);
    }
    Some(arguments)
}
