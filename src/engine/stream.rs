//! Reads an engine's JSON lines in bounded memory. Pure: bytes in, one result out.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;

use super::adapter::{self, Adapter};
use super::fault::{Fault, Verdict};
use super::reading::Reading;
use super::{Answer, Engine, Error, ErrorKind};

/// A longer line is skipped. No model writes this much in one message, so it is a tool's output.
const LINE_BYTES: usize = 2 << 20;
const ANSWER_BYTES: usize = 1 << 20;

/// Reads a whole recorded stream. Success is read from the stream: one that is cut short is an error.
pub fn parse(engine: Engine, stream: &[u8]) -> Result<Answer, Error> {
    let mut parser = Parser::new(engine)?;
    parser.feed(stream);
    match parser.finish() {
        (answer, Some(Ok(()))) => Ok(answer),
        (answer, Some(Err(fault))) => Err(Error::of(engine, fault.kind, &fault.detail).after(answer)),
        (answer, None) => Err(Error::of(engine, ErrorKind::Incomplete, "").after(answer)),
    }
}

#[derive(Clone)]
pub struct Parser {
    adapter: &'static dyn Adapter,
    line: Vec<u8>,
    is_skipping: bool,
    pub reading: Reading,
}

impl Parser {
    pub fn new(engine: Engine) -> Result<Self, Error> {
        Ok(Self {
            adapter: adapter::of(engine)?,
            line: Vec::new(),
            is_skipping: false,
            reading: Reading::default(),
        })
    }

    pub fn feed(&mut self, mut bytes: &[u8]) {
        while let Some(end) = memchr::memchr(b'\n', bytes) {
            self.keep(&bytes[..end]);
            self.end_line();
            bytes = &bytes[end + 1..];
        }
        self.keep(bytes);
    }

    fn keep(&mut self, part: &[u8]) {
        self.is_skipping |= self.line.len() + part.len() > LINE_BYTES;
        if !self.is_skipping {
            self.line.extend_from_slice(part);
        }
    }

    fn end_line(&mut self) {
        #[derive(Deserialize)]
        struct Head<'a> {
            #[serde(borrow)]
            r#type: Cow<'a, str>,
        }
        let line = self.line.trim_ascii();
        // Anything else is a wrapper script's or a runtime's chatter.
        if self.is_skipping || line.starts_with(b"{") {
            let is_whole = !self.is_skipping && line.ends_with(b"}");
            let head = is_whole
                .then(|| serde_json::from_slice::<Head<'_>>(line).ok())
                .flatten();
            // Most of a stream is of no interest, and is never built into a value.
            let is_wanted = |kind: &str| {
                self.adapter.events().contains(&kind)
                    || (self.reading.keeps_notes() && self.adapter.result_events().contains(&kind))
            };
            if head.as_ref().is_none_or(|head| is_wanted(&head.r#type)) {
                match head.and_then(|head| Some((head, serde_json::from_slice::<Value>(line).ok()?))) {
                    Some((head, event)) => self.adapter.read(&head.r#type, &event, &mut self.reading),
                    None => self.reading.is_answer_stale = true,
                }
            }
        }
        self.line.clear();
        self.is_skipping = false;
    }

    pub fn finish(mut self) -> (Answer, Option<Verdict>) {
        self.end_line();
        let Reading {
            mut answer,
            mut verdict,
            ..
        } = self.reading;
        if answer.text.len() > ANSWER_BYTES {
            answer.text.truncate(answer.text.floor_char_boundary(ANSWER_BYTES));
            verdict = Some(Err(Fault::new(ErrorKind::Flooded, "its answer is larger than 1 MiB")));
        }
        answer.cost_usd = answer.cost_usd.filter(|cost| cost.is_finite() && *cost >= 0.0);
        (answer, verdict)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The suite checks what each whole recording parses to.
    #[test]
    fn a_recording_cut_at_any_byte_has_no_result_until_its_last_event_is_whole() {
        let recordings: Vec<_> =
            crate::base::fs::entries(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/agents/streams").as_ref())
                .collect();
        assert!(!recordings.is_empty());
        for recording in recordings {
            let (name, bytes) = (
                recording.file_name().into_string().unwrap(),
                std::fs::read(recording.path()).unwrap(),
            );
            let engine = name.split('-').next().unwrap().parse().unwrap();
            let whole = parse(engine, &bytes).err().map(|error| error.kind());
            let lines: Vec<_> = bytes.split_inclusive(|&byte| byte == b'\n').collect();
            let end_of = |count: usize| lines[..count].concat().trim_ascii_end().len();
            let early = match name.as_str() {
                // Three refusals are an answer already, until claude goes on to give its own.
                "claude-401.jsonl" => end_of(5)..end_of(lines.len() - 1),
                "claude-subagent.jsonl" => end_of(lines.len() - 1)..bytes.len(),
                _ => 0..0,
            };
            let (mut parser, end) = (Parser::new(engine).unwrap(), end_of(lines.len()));
            for (cut, byte) in (1..).zip(&bytes) {
                parser.feed(&[*byte]);
                let verdict = parser.clone().finish().1;
                let kind = verdict.map_or(Some(ErrorKind::Incomplete), |verdict| {
                    verdict.err().map(|fault| fault.kind)
                });
                let expected = if cut >= end || early.contains(&cut) {
                    whole
                } else {
                    Some(ErrorKind::Incomplete)
                };
                assert_eq!(kind, expected, "{name} cut at {cut}");
            }
        }
    }
}
