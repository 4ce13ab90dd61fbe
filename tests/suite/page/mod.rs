//! The page's file and its server, and that every view says the same. The second suite draws the page in Chromium.

mod agreement;
mod file;
mod server;
mod work;

use std::io::{BufRead, BufReader};
use std::process::Child;

use rustix::process::Signal;
use serde_json::Value;

use crate::agents::stand_in::signal;
use crate::support::{Dir, Run};

/// The JSON in the page's element of this id.
fn embedded(html: &str, id: &str) -> Value {
    let opening = format!(r#"<div id="{id}" hidden>"#);
    let after = html.split_once(&opening).unwrap().1;
    serde_json::from_str(after.split_once("</div>").unwrap().0).unwrap()
}

/// What the page will draw.
pub fn data(html: &str) -> Value {
    embedded(html, "data")
}

/// A `browse --watch` that is ended even if its test fails.
struct Watcher {
    process: Option<Child>,
    /// The file or the address that it printed.
    place: String,
}

impl Watcher {
    fn start(repo: &Dir, flags: &str) -> Self {
        let mut process = repo.shadow_command(&format!("browse --watch {flags}")).spawn().unwrap();
        let mut line = String::new();
        let mut stdout = BufReader::new(process.stdout.as_mut().unwrap());
        stdout.read_line(&mut line).unwrap();
        Self {
            process: Some(process),
            place: line.split_whitespace().last().unwrap_or_default().to_owned(),
        }
    }

    fn interrupt(mut self) -> Run {
        let process = self.process.take().unwrap();
        signal(&process, Signal::INT);
        Run::wait(process)
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}
