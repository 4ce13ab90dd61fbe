//! What the fuzzers under `tests/fuzz` call. Each panics when a rule does not hold for its input.

use crate::base::text::from_bytes;
use crate::base::time::Stamp;
use crate::board::claim::Record;
use crate::engine::calls::Ending;
use crate::engine::{self, Answer, Engine, Fault};
use crate::plan::{self, laws};
use crate::run_log::{Liveness, RunHistory};

/// The input's texts, which NUL bytes separate.
fn texts<const N: usize>(bytes: &[u8]) -> [String; N] {
    let mut parts = bytes.split(|byte| *byte == 0).map(|part| from_bytes(part).into_owned());
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}

/// A plan; then words to edit it with, which also serve as a glob; then a glob and a path.
pub fn plan(bytes: &[u8]) {
    let _ = plan::decode(bytes.to_vec());
    let [text, words, glob, path] = texts(bytes);
    laws::reading(&text);
    laws::editing(&text, &words);
    laws::globbing(&words, &glob, &path);
}

/// The base, ours and theirs.
pub fn merge(bytes: &[u8]) {
    laws::merging(texts(bytes).each_ref().map(String::as_str));
}

/// A Markdown list, a Backlog.md task, or the JSON of Beads, Task Master or GitHub.
pub fn import(bytes: &[u8]) {
    crate::import::laws::importing(&from_bytes(bytes));
}

/// A record that is read can be written, and reads back the same.
pub fn record(bytes: &[u8]) {
    let Ok(record) = Record::decode(&from_bytes(bytes)) else {
        return;
    };
    if let Ok(message) = record.encode() {
        assert_eq!(Record::decode(&message).ok(), Some(record));
    }
}

/// An engine's output, which also serves as its last words and as its complaint.
pub fn streams(bytes: &[u8]) {
    for &engine in Engine::ALL {
        match engine::parse(engine, bytes) {
            Ok(answer) => check_ending(&answer),
            Err(error) => drop(error.to_string()),
        }
    }
    let text = from_bytes(bytes).into_owned();
    let now = Stamp::from_unix(1_800_000_000);
    Fault::from_complaint(None, &text).resets_at(now, &jiff::tz::TimeZone::UTC);
    check_ending(&Answer {
        text,
        ..Answer::default()
    });
}

/// No text of an ending can start a line of its own.
fn check_ending(answer: &Answer) {
    let ending = Ending::of(answer);
    for text in ending
        .follow_ups
        .iter()
        .chain(&ending.question)
        .chain([&ending.summary])
    {
        assert!(!text.contains(['\n', '\r', '\u{1b}']), "{text:?}");
    }
}

/// A run's events. Each row comes once, however often it was taken.
pub fn events(bytes: &[u8]) {
    if let Ok(Some(run)) = RunHistory::parse(bytes, "".as_ref(), Liveness::Killed) {
        let rows: std::collections::HashSet<_> = run.rows.iter().map(|row| row.row).collect();
        assert_eq!(rows.len(), run.rows.len());
        assert!(run.last_event >= run.started);
    }
}

/// Two texts, each read as a runner's output, a manifest, a receipt, a proof and a commit message.
pub fn evidence(bytes: &[u8]) {
    let [one, other] = texts(bytes);
    crate::evidence::laws::reading(&one, &other);
}
