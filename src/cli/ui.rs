//! The only printer. Results go to stdout, and everything else to stderr.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::base::context::{Context, Locator};
use crate::base::error::{Code, Exit, Failure, Result};
use crate::base::event::{Event, Sink};
use crate::base::hint::{Argument, Command, Hint, Piece};
use crate::base::text;

const GIT_SHADOW: &str = "git shadow";
/// A command with one of these already says which plans it is about.
const LOCATOR_FLAGS: [&str; 5] = ["repo", "entity", "plan", "all", "root"];

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const ID: Style = AnsiColor::Cyan.on_default();

/// What a command has to say. `--json` prints its fields; otherwise it renders itself.
pub trait Report: Serialize {
    /// Appends whole lines. Text from a plan, a remote or a model goes through [`text::clean`].
    fn render(&self, out: &mut Vec<String>, ui: &Ui);

    fn exit(&self) -> Exit {
        Exit::Done
    }
}

#[derive(Clone)]
pub struct Ui {
    /// Whether the user's settings let a terminal have colour.
    allows_colour: bool,
    program: &'static str,
    json: bool,
    /// The `--repo`, `--entity` and `--plan` that were given, as a hint must repeat them.
    locator_flags: Arc<OnceLock<String>>,
    broken_stdout: Arc<OnceLock<io::Error>>,
}

impl Ui {
    /// Looks at the raw words, so that even a usage error can be JSON.
    pub fn new(context: &Context, words: &[OsString]) -> Self {
        let name = words.first().and_then(|word| Path::new(word).file_stem());
        Self {
            allows_colour: context.var_os("NO_COLOR").is_none() && context.var("TERM").as_deref() != Some("dumb"),
            program: if name.is_some_and(|name| name == "shadow") {
                "shadow"
            } else {
                GIT_SHADOW
            },
            json: words
                .iter()
                .skip(1)
                .take_while(|word| *word != "--")
                .any(|word| word == "--json"),
            locator_flags: Arc::default(),
            broken_stdout: Arc::default(),
        }
    }

    /// `git shadow` or `shadow`, whichever the user typed.
    pub fn program(&self) -> &'static str {
        self.program
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    /// Whether a person is reading stdout.
    pub fn is_terminal(&self) -> bool {
        !self.json && io::stdout().is_terminal()
    }

    /// Whether stdout takes colour.
    pub fn has_colour(&self) -> bool {
        self.allows_colour && self.is_terminal()
    }

    /// Text for stdout, styled if it takes colour.
    pub fn paint(&self, style: Style, text: impl Display) -> String {
        painted(self.has_colour(), style, text)
    }

    pub fn set_locator(&self, locator: &Locator) {
        let _ = self.locator_flags.set(locator.flags());
    }

    /// A sentence with commands in backticks, as this program's user would type them, from where they are.
    pub fn spell(&self, hint: &str) -> String {
        let has_locator = |command: &str| {
            let mut flags = command.split([' ', '=']).filter_map(|word| word.strip_prefix("--"));
            flags.any(|flag| LOCATOR_FLAGS.contains(&flag))
        };
        let spans = hint.split('`').map(|span| match span.strip_prefix(GIT_SHADOW) {
            Some(command) if span.len() < hint.len() && !has_locator(command) => {
                format!("{span}{}", self.locator_flags())
            }
            _ => span.to_owned(),
        });
        spans.collect::<Vec<_>>().join("`").replace(GIT_SHADOW, self.program)
    }

    /// A command as this program's user would type it, from where they are. Its arguments may hold any text.
    pub fn command(&self, command: &Command) -> String {
        let is_locator = |argument: &Argument| matches!(argument, Argument::Flag(flag) if LOCATOR_FLAGS.contains(flag));
        let flags = if command.arguments.iter().any(is_locator) {
            ""
        } else {
            self.locator_flags()
        };
        command.to_string().replacen(GIT_SHADOW, self.program, 1) + flags
    }

    fn locator_flags(&self) -> &str {
        self.locator_flags.get().map_or("", String::as_str)
    }

    pub fn show(&self, report: &impl Report) -> Result<Exit> {
        if self.json {
            self.print_json(report);
        } else {
            let mut lines = Vec::new();
            report.render(&mut lines, self);
            lines.iter_mut().for_each(|line| line.push('\n'));
            self.print(lines.concat());
        }
        Ok(report.exit())
    }

    /// Writes to stdout exactly these bytes.
    pub fn print(&self, bytes: impl AsRef<[u8]>) {
        let mut stdout = io::stdout().lock();
        if let Err(error) = stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
            let _ = self.broken_stdout.set(error);
        }
    }

    fn print_json(&self, fields: &impl Serialize) {
        #[derive(Serialize)]
        struct Versioned<T> {
            schema: u8,
            #[serde(flatten)]
            fields: T,
        }
        match serde_json::to_string(&Versioned { schema: 1, fields }) {
            Ok(json) => self.print(json + "\n"),
            Err(error) => drop(self.broken_stdout.set(error.into())),
        }
    }

    pub fn fail(&self, failure: &Failure) -> Exit {
        self.complain(&failure.message, &failure.hint);
        self.print_json_error(failure.code, &failure.message, &self.word(&failure.hint));
        failure.code.exit()
    }

    /// Says on stderr what went wrong, and what to do next.
    pub fn complain(&self, message: &str, hint: &Hint) {
        self.label(BAD, "error", message);
        self.label(BOLD, "next", &self.word(hint));
    }

    /// A hint, with its commands as this program's user would type them.
    pub fn word(&self, hint: &Hint) -> String {
        let piece = |piece: &Piece| match piece {
            Piece::Words(words) => self.spell(words),
            Piece::Command(command) => format!("`{}`", self.command(command)),
        };
        hint.pieces().iter().map(piece).collect()
    }

    /// Writes to stderr exactly these bytes.
    pub fn relay(&self, bytes: &[u8]) {
        let _ = io::stderr().write_all(bytes);
    }

    /// Prints what clap has to say, which may be the help or the version.
    pub fn usage(&self, error: &clap::Error) -> Exit {
        let styled = error.render();
        let on_terminal = if error.use_stderr() {
            io::stderr().is_terminal()
        } else {
            io::stdout().is_terminal()
        };
        let shown = if self.allows_colour && on_terminal {
            styled.ansi().to_string()
        } else {
            styled.to_string()
        };
        if !error.use_stderr() {
            self.print(shown);
            return Exit::Done;
        }
        self.relay(shown.as_bytes());
        let plain = styled.to_string();
        let message = plain
            .split("\n\n")
            .next()
            .unwrap_or_default()
            .trim_start_matches("error: ");
        self.print_json_error(
            Code::Usage,
            &text::clean(message),
            &format!("run `{} -h`", self.program),
        );
        Exit::Usage
    }

    fn print_json_error(&self, code: Code, message: &str, hint: &str) {
        if self.json {
            self.print_json(&serde_json::json!({ "error": { "code": code, "message": message, "hint": hint } }));
        }
    }

    /// A reader that closed the pipe has all it wants. Any other lost output is a failure.
    pub fn finish(&self, exit: Exit) -> Exit {
        match self.broken_stdout.get() {
            Some(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                self.label(BAD, "error", &format!("cannot write the result to stdout: {error}"));
                self.label(
                    BOLD,
                    "next",
                    &self.spell("the command itself ran; `git shadow status` shows where things stand"),
                );
                if exit == Exit::Done { Exit::Refused } else { exit }
            }
            _ => exit,
        }
    }

    /// Later lines are indented, so that no quoted text can pass for a line of ours.
    fn label(&self, style: Style, label: &str, message: &str) {
        let label = painted(
            self.allows_colour && io::stderr().is_terminal(),
            style,
            format_args!("{label}:"),
        );
        let lines: Vec<_> = message.lines().map(text::clean).collect();
        self.relay(format!("{label} {}\n", lines.join("\n  ")).as_bytes());
    }
}

impl Sink for Ui {
    fn receive(&self, event: &Event) {
        match event {
            Event::Note(text) => self.label(BOLD, "note", &self.word(text)),
            Event::Warning(text) => self.label(WARN, "warning", &self.word(text)),
            Event::Debug(text) => self.label(DIM, "debug", text),
            Event::Output(bytes) => self.relay(bytes),
            Event::Proof(step) => self.label(BOLD, "note", &step.to_string()),
            // `run` shows these itself, in `cli::progress`.
            Event::Run(_) => {}
        }
    }
}

fn painted(colour: bool, style: Style, text: impl Display) -> String {
    if colour {
        format!("{style}{text}{style:#}")
    } else {
        text.to_string()
    }
}
