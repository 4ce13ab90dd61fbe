//! Writes a run's record. Each event is one append of one line, so a kill leaves all that came before it whole.

use std::collections::VecDeque;
use std::fs::{DirBuilder, File, OpenOptions};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};

use parking_lot::Mutex;
use snafu::ResultExt;

use super::entry::{FILE_NAME, Line};
use super::history::{is_running, number_and_start, text_file};
use super::{Entry, Judgement, Records, Result, RunHistory, Setup, VERSION};
use crate::base::context::Context;
use crate::base::fs::{self, WriteSnafu};
use crate::base::text;
use crate::base::time::{Span, Stamp};
use crate::engine::redact;

/// A run's record is deleted this long after the run began.
const KEPT_FOR: Span = Span::seconds(30 * 86_400);
/// How much of a text's start is kept.
const START_BYTES: usize = 512 << 10;
/// How much of a text's end is kept, after its start.
const END_BYTES: usize = 32 << 10;
/// Once a run's texts have this size, only the end of each further one is kept.
const RUN_BYTES: usize = 64 << 20;
const LINE_CHARS: usize = 2000;

/// Shared by a run's jobs. A record that cannot be written gets one warning, and the run goes on.
pub struct Recorder {
    context: Context,
    folder: PathBuf,
    events: Mutex<File>,
    last_step: AtomicU32,
    text_bytes: AtomicUsize,
    has_warned: AtomicBool,
}

impl Records {
    /// Starts a record, or goes on with that of the last run of this name if it was killed.
    /// `began` is when the command did, since a first set-up may have taken minutes by now.
    pub fn begin(&self, context: &Context, began: Stamp, setup: Setup) -> Result<Recorder> {
        make_private_folder(&self.folder)?;
        let _lock = fs::Lock::wait(context, &self.folder.join("begin.lock"))?;
        let now = context.now();
        self.prune(now)?;
        let killed = self.killed_run(&setup.name, now);
        let folder = match &killed {
            Some(killed) => killed.folder.clone(),
            None => self.new_folder(now)?,
        };
        let path = folder.join(FILE_NAME);
        let mut events = open_private(&path)?;
        events.lock().context(WriteSnafu { path: &path })?;
        if killed.is_some() {
            // The kill may have cut the last line short.
            events.write_all(b"\n").context(WriteSnafu { path })?;
        }
        let last_step = killed.iter().flat_map(RunHistory::steps).map(|step| step.step).max();
        let recorder = Recorder {
            context: context.clone(),
            folder,
            events: Mutex::new(events),
            last_step: last_step.unwrap_or_default().into(),
            text_bytes: AtomicUsize::default(),
            has_warned: AtomicBool::default(),
        };
        recorder.write_at(
            began,
            Entry::Started {
                version: VERSION,
                setup,
            },
        );
        Ok(recorder)
    }

    fn new_folder(&self, now: Stamp) -> Result<PathBuf> {
        let last = self
            .run_folders()
            .iter()
            .filter_map(|folder| number_and_start(folder))
            .max();
        let number = last.map_or(1, |(number, _)| number.saturating_add(1));
        let folder = self.folder.join(format!("{number:06}-{}", now.unix()));
        make_private_folder(&folder)?;
        Ok(folder)
    }

    fn prune(&self, now: Stamp) -> Result<()> {
        for folder in self.run_folders() {
            let is_old = number_and_start(&folder).is_some_and(|(_, start)| now.since(start) > KEPT_FOR);
            if is_old && !is_running(&folder) {
                fs::remove(&folder)?;
            }
        }
        Ok(())
    }
}

pub(super) fn make_private_folder(path: &Path) -> Result<(), fs::Error> {
    let made = DirBuilder::new().recursive(true).mode(0o700).create(path);
    made.context(WriteSnafu { path })
}

fn open_private(path: &Path) -> Result<File, fs::Error> {
    let opened = OpenOptions::new().append(true).create(true).mode(0o600).open(path);
    opened.context(WriteSnafu { path })
}

impl Recorder {
    pub fn write(&self, entry: Entry) {
        self.write_at(self.context.now(), entry);
    }

    fn write_at(&self, at: Stamp, entry: Entry) {
        let mut line = serde_json::to_vec(&Line { at, entry }).unwrap_or_default();
        line.push(b'\n');
        let written = self.events.lock().write_all(&line);
        self.warn_once(written);
    }

    /// All that has been written, by this process and by the killed one that it goes on from.
    pub fn history(&self) -> Result<Option<RunHistory>> {
        RunHistory::read(&self.folder)
    }

    /// The number of a new call or proof.
    pub fn next_step(&self) -> u32 {
        self.last_step.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// The file for a step's transcript or output.
    pub fn text_file(&self, step: u32) -> TextFile<'_> {
        TextFile {
            recorder: self,
            path: text_file(&self.folder, step),
            file: None,
            start_bytes: 0,
            end: VecDeque::new(),
            end_bytes: 0,
            left_out: 0,
        }
    }

    pub fn write_judgement(&self, step: u32, judgement: &Judgement) {
        let path = text_file(&self.folder, step).with_extension("json");
        self.warn_once(fs::replace_json(&path, judgement));
    }

    fn warn_once(&self, written: Result<(), impl std::error::Error>) {
        if let Err(error) = written
            && !self.has_warned.swap(true, Ordering::Relaxed)
        {
            let folder = self.folder.display();
            let why = crate::base::error::with_causes(&error);
            self.context
                .warn(format!("the record in {folder} is incomplete: {why}"));
        }
    }
}

/// Keeps the start of a text as it comes, and its end once this is dropped.
pub struct TextFile<'a> {
    recorder: &'a Recorder,
    path: PathBuf,
    file: Option<File>,
    start_bytes: usize,
    end: VecDeque<String>,
    end_bytes: usize,
    left_out: usize,
}

impl TextFile<'_> {
    /// Adds whole lines.
    pub fn add(&mut self, lines: &str) {
        for line in redact(lines).lines() {
            let line = text::bounded(line, LINE_CHARS) + "\n";
            let has_room =
                self.start_bytes < START_BYTES && self.recorder.text_bytes.load(Ordering::Relaxed) < RUN_BYTES;
            if has_room {
                self.start_bytes += line.len();
                self.append(&line);
                continue;
            }
            self.end_bytes += line.len();
            self.end.push_back(line);
            while self.end_bytes > END_BYTES {
                self.end_bytes -= self.end.pop_front().map_or(self.end_bytes, |line| line.len());
                self.left_out += 1;
            }
        }
    }

    fn append(&mut self, lines: &str) {
        if self.file.is_none() {
            let opened = open_private(&self.path).map(|file| self.file = Some(file));
            self.recorder.warn_once(opened);
        }
        if let Some(file) = &mut self.file {
            self.recorder.text_bytes.fetch_add(lines.len(), Ordering::Relaxed);
            self.recorder.warn_once(file.write_all(lines.as_bytes()));
        }
    }
}

impl Drop for TextFile<'_> {
    fn drop(&mut self) {
        if self.left_out > 0 {
            self.append(&format!("[{} left out]\n", text::count(self.left_out, "line")));
        }
        let end: String = self.end.drain(..).collect();
        if !end.is_empty() {
            self.append(&end);
        }
    }
}
