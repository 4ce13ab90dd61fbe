//! What every running engine is watched for: silence, a flood, and the caller's wish to stop.

use std::ffi::OsString;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::fault::{Fault, Verdict};
use super::transcript::{Transcript, after_cut};
use super::{Answer, Error, ErrorKind, Request, sanitized_line};
use crate::base::context::Context;
use crate::base::error::Code;
use crate::base::process::{Ended, Stream};
use crate::base::secret::{self, Values};
use crate::base::text;

/// The most that is read of both streams together. Little of it is kept.
const OUTPUT_BYTES: u64 = 2 << 30;
const STDERR_BYTES: usize = 4 << 10;

/// What the caller is told during a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress<'a> {
    /// Comes many times a second, so that the caller can end the call.
    Tick,
    /// The model has turned to another tool.
    Tool(&'a str),
    /// Whole lines of what the engine said and did. They are redacted, and add up to about 1 MiB at most.
    Transcript(&'a str),
}

/// `Break` ends the call.
pub type OnProgress<'a> = dyn FnMut(Progress<'_>) -> ControlFlow<()> + 'a;

/// Why we ended an engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stop {
    Cancelled,
    Flooded,
    Stalled(Duration),
}

/// The last bytes of a stream.
pub struct StreamEnd {
    bytes: Vec<u8>,
    most: usize,
    is_cut: bool,
}

impl StreamEnd {
    pub fn new(most: usize) -> Self {
        Self {
            bytes: Vec::new(),
            most,
            is_cut: false,
        }
    }

    pub fn push(&mut self, more: &[u8]) {
        self.bytes.extend_from_slice(more);
        let excess = self.bytes.len().saturating_sub(self.most);
        self.bytes.drain(..excess);
        self.is_cut |= excess > 0;
    }

    /// Its whole lines.
    pub fn text(&self) -> String {
        let whole = if self.is_cut {
            after_cut(&self.bytes)
        } else {
            &self.bytes
        };
        text::from_bytes(whole).into_owned()
    }

    /// The last five lines as one, where a program says why it gave up.
    pub fn last_lines(&self) -> String {
        let text = super::redact(&self.text());
        let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        text::clean(&lines[lines.len().saturating_sub(5)..].join(" ")).into_owned()
    }
}

/// One call, from its start to its result.
pub struct CallMonitor<'a, 'w> {
    request: &'a Request,
    /// Without one, no transcript is made.
    on_progress: Option<&'a mut OnProgress<'w>>,
    said: Transcript,
    complained: Transcript,
    pub stderr: StreamEnd,
    tool: String,
    total: u64,
    last_output: Instant,
    stop: Option<Stop>,
}

impl<'a, 'w> CallMonitor<'a, 'w> {
    /// The secrets among the engine's `vars`, such as its own key, are masked from here on.
    pub fn new(
        request: &'a Request,
        vars: &[(OsString, OsString)],
        on_progress: Option<&'a mut OnProgress<'w>>,
    ) -> Self {
        secret::remember(Values::of_variables(vars.iter().cloned()));
        Self {
            request,
            on_progress,
            said: Transcript::default(),
            complained: Transcript::default(),
            stderr: StreamEnd::new(STDERR_BYTES),
            tool: String::new(),
            total: 0,
            last_output: Instant::now(),
            stop: None,
        }
    }

    pub fn keeps_transcript(&self) -> bool {
        self.on_progress.is_some()
    }

    /// Takes note of a chunk, which is empty while the engine is silent, and says whether the call goes on.
    pub fn saw(&mut self, stream: Stream, bytes: &[u8]) -> ControlFlow<()> {
        self.total += bytes.len() as u64;
        if stream == Stream::Stderr {
            self.stderr.push(bytes);
            if self.keeps_transcript()
                && let Some(lines) = self.complained.push(bytes)
            {
                self.tell(Progress::Transcript(&lines));
            }
        }
        self.tell(Progress::Tick);
        if !bytes.is_empty() {
            self.last_output = Instant::now();
        }
        if self.total > OUTPUT_BYTES {
            self.stop.get_or_insert(Stop::Flooded);
        }
        if let Some(stall) = self.request.stall.filter(|&stall| self.last_output.elapsed() > stall) {
            self.stop.get_or_insert(Stop::Stalled(stall));
        }
        match self.stop {
            Some(_) => ControlFlow::Break(()),
            None => ControlFlow::Continue(()),
        }
    }

    /// Adds to the transcript.
    pub fn transcribe(&mut self, bytes: &[u8]) {
        if let Some(lines) = self.said.push(bytes) {
            self.tell(Progress::Transcript(&lines));
        }
    }

    pub fn uses(&mut self, tool: &str) {
        if self.keeps_transcript() && tool != self.tool {
            tool.clone_into(&mut self.tool);
            self.tell(Progress::Tool(&sanitized_line(tool, 64)));
        }
    }

    fn tell(&mut self, progress: Progress<'_>) {
        if self
            .on_progress
            .as_mut()
            .is_some_and(|on_progress| on_progress(progress).is_break())
        {
            self.stop.get_or_insert(Stop::Cancelled);
        }
    }

    /// Why the engine did not get to its own end, if it did not.
    pub fn cut_short(&self, ended: Ended) -> Option<Fault> {
        let rounded =
            |length: Duration| humantime::format_duration(Duration::from_secs(length.as_secs_f64().ceil() as u64));
        Some(match (ended, self.stop) {
            (Ended::Interrupted, _) | (_, Some(Stop::Cancelled)) => Fault::new(ErrorKind::Interrupted, ""),
            (_, Some(Stop::Flooded)) => Fault::new(ErrorKind::Flooded, "it wrote more than 2 GiB"),
            (Ended::Stopped, Some(Stop::Stalled(silence))) => Fault::new(
                ErrorKind::TimedOut,
                format!("it printed nothing for {}", rounded(silence)),
            ),
            (Ended::TimedOut, _) => Fault::new(
                ErrorKind::TimedOut,
                format!("no result after {}", rounded(self.request.timeout)),
            ),
            (Ended::Signal(signal), _) => Fault::new(ErrorKind::Failed, format!("it was ended by signal {signal}")),
            (Ended::Code(_) | Ended::Stopped, _) => return None,
        })
    }

    /// Ends the transcript, checks the answer against the schema, and makes the call's result.
    /// `error_of` words a failure from its kind and detail.
    pub fn finish(
        self,
        context: &Context,
        mut answer: Answer,
        verdict: Verdict,
        error_of: impl FnOnce(ErrorKind, &str) -> Error,
    ) -> Result<Answer, Error> {
        if let Some(on_progress) = self.on_progress {
            for lines in [self.said.finish(), self.complained.finish()].into_iter().flatten() {
                let _ = on_progress(Progress::Transcript(&lines));
            }
            answer.text = secret::mask(&answer.text);
            if let Some(structured) = &mut answer.structured {
                mask_json(structured);
            }
        }
        let Err(mut fault) = check_schema(self.request, &mut answer, verdict) else {
            return Ok(answer);
        };
        fault.detail = secret::mask(&fault.detail);
        let error = error_of(fault.kind, &fault.detail).after(answer);
        Err(match (fault.kind, self.stop) {
            (ErrorKind::RateLimited, _) => error.resetting(fault.resets_at(context.now(), &time_zone(context))),
            (ErrorKind::TimedOut, Some(Stop::Stalled(_))) => error
                .coded(Code::Stalled)
                .hinting("allow a longer silence with --stall"),
            _ => error,
        })
    }
}

fn mask_json(value: &mut serde_json::Value) {
    match value {
        serde_json::Value::String(text) => *text = secret::mask(text),
        serde_json::Value::Array(items) => items.iter_mut().for_each(mask_json),
        serde_json::Value::Object(fields) => fields.values_mut().for_each(mask_json),
        _ => {}
    }
}

/// Leaves in `structured` only what fits the request's schema.
fn check_schema(request: &Request, answer: &mut Answer, verdict: Verdict) -> Verdict {
    let Some(schema) = &request.schema else { return verdict };
    let checked = match schema.read(answer.structured.take(), &answer.text) {
        Ok(value) => {
            answer.structured = Some(value);
            verdict
        }
        Err(why) => verdict.and(Err(Fault::new(ErrorKind::Schema, why))),
    };
    match checked {
        Err(fault) if fault.kind == ErrorKind::Schema && request.allows_prose => Ok(()),
        other => other,
    }
}

/// The zone in which an engine tells the time. It gets our `TZ`.
fn time_zone(context: &Context) -> jiff::tz::TimeZone {
    use jiff::tz::TimeZone;
    let named = |name: String| TimeZone::get(&name).or_else(|_| TimeZone::posix(&name)).ok();
    context.var("TZ").and_then(named).unwrap_or_else(TimeZone::system)
}
