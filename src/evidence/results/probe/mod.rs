//! Has pytest, unittest, jest, vitest and mocha report each test, whatever script starts them.
//!
//! Python and node load our scripts because `PYTHONPATH` and `NODE_OPTIONS` name them. Each process that turns out to
//! be a test runner writes a file of [`Line`]s beside them. A script that resets those variables runs as it would
//! without us, unless its Python has [`PYTHON_HOOK`].

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::time::SystemTime;

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, utimensat};
use serde::Deserialize;
use tempfile::TempDir;

use super::{Test, TestResults, without_root};
use crate::base::context::Context;
use crate::base::process::Child;

const FILES: [(&str, &str); 5] = [
    ("probe.cjs", include_str!("probe.cjs")),
    ("sitecustomize.py", include_str!("sitecustomize.py")),
    ("shadow_probe.py", include_str!("shadow_probe.py")),
    (
        "shadow_probe-1.dist-info/METADATA",
        "Metadata-Version: 2.1\nName: shadow-probe\nVersion: 1\n",
    ),
    (
        "shadow_probe-1.dist-info/entry_points.txt",
        "[pytest11]\nshadow_probe = shadow_probe\n",
    ),
];
/// The name and text of a file for the Python environments that we make. It leads to our scripts whatever
/// `PYTHONPATH` has become, as after `PYTHONPATH=src pytest`.
pub const PYTHON_HOOK: (&str, &str) = (
    "shadow-probe.pth",
    "import os, sys; p = os.environ.get('SHADOW_PROBE'); p and p not in sys.path and sys.path.insert(0, p)\n",
);
/// A runner sets this, so that the runners which its tests start report nothing.
const INSIDE_RUNNER: &str = "SHADOW_INSIDE_RUNNER";
const REPORT_BYTES: u64 = 256 << 20;

/// One line of a report. A report exists from the moment that its runner starts.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Line {
    Test(Test),
    /// The runner reached its end.
    End,
    /// The runner is sure to report its end.
    Start,
}

pub struct Probe {
    folder: TempDir,
    /// When its last command began, by the file system's own clock.
    pub attached: SystemTime,
}

impl Probe {
    /// Its folder is named after the checkout at `root`, so that after a kill it is swept away with that.
    pub fn new(temp: &Path, root: &Path) -> io::Result<Self> {
        let mut prefix = root.file_name().unwrap_or_default().to_owned();
        prefix.push(".tests-");
        let folder = tempfile::Builder::new().prefix(&prefix).tempdir_in(temp)?;
        fs::create_dir(folder.path().join("shadow_probe-1.dist-info"))?;
        for (name, text) in FILES {
            fs::write(folder.path().join(name), text)?;
        }
        let attached = folder.path().metadata()?.modified()?;
        Ok(Self { folder, attached })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn attach(&mut self, context: &Context, child: Child) -> Child {
        self.attached = touch(self.folder()).unwrap_or(self.attached);
        let script = self.folder().join("probe.cjs");
        let require = format!("--require {}", serde_json::Value::from(script.to_string_lossy()));
        let var = |name: &str| {
            let own = child.variables().find(|(own, _)| *own == name);
            own.map(|(_, value)| value.to_owned()).or_else(|| context.var_os(name))
        };
        let python = joined(self.folder().as_os_str(), ":", var("PYTHONPATH"));
        let node = joined(require.as_ref(), " ", var("NODE_OPTIONS"));
        // A Go project's commands have this variable. A new one would hide what `go env -w` has stored.
        let go = var("GOFLAGS").map(|flags| joined(&flags, " ", Some("-v".into())));
        let child = go.into_iter().fold(child, |child, flags| child.env("GOFLAGS", flags));
        child
            .env("PYTHONPATH", python)
            .env("SHADOW_PROBE", self.folder())
            .env("NODE_OPTIONS", node)
            .env("NEXTEST_STATUS_LEVEL", "skip")
            // bun names no passing test when it thinks that an agent is reading.
            .without_env([INSIDE_RUNNER, "CLAUDECODE"])
    }

    pub fn take_reports(&self, root: &Path, results: &mut TestResults) {
        let has_summary = results.counted.is_some();
        let entries = fs::read_dir(self.folder()).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file())) {
            if entry.path().extension() == Some("jsonl".as_ref())
                && let Ok(report) = File::open(entry.path())
            {
                // A runner whose settings sent its report elsewhere leaves ours empty, but prints its summary.
                let went_elsewhere = has_summary && report.metadata().is_ok_and(|file| file.len() == 0);
                if !went_elsewhere {
                    add_report(report, root, results);
                }
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

/// Gives the time that the file system takes it to be.
fn touch(folder: &Path) -> io::Result<SystemTime> {
    let now = Timespec {
        tv_sec: 0,
        tv_nsec: UTIME_NOW,
    };
    let times = Timestamps {
        last_access: now,
        last_modification: now,
    };
    utimensat(CWD, folder, &times, AtFlags::empty())?;
    folder.metadata()?.modified()
}

fn add_report(report: File, root: &Path, results: &mut TestResults) {
    let mut has_ended = false;
    for line in BufReader::new(report.take(REPORT_BYTES)).lines().map_while(Result::ok) {
        match serde_json::from_str(&line) {
            Ok(Line::Test(test)) => results.add(Test {
                name: without_root(&test.name, root),
                file: test.file.map(|file| without_root(&file, root)),
                output: without_root(&test.output, root),
                ..test
            }),
            Ok(Line::End) => has_ended = true,
            Ok(Line::Start) | Err(_) => {}
        }
    }
    results.count(0);
    results.is_unfinished |= !has_ended;
}

fn joined(first: &OsStr, separator: &str, rest: Option<OsString>) -> OsString {
    let mut all = first.to_owned();
    if let Some(rest) = rest.filter(|rest| !rest.is_empty()) {
        all.push(separator);
        all.push(rest);
    }
    all
}
