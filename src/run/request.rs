//! What the user asks of a run.

use std::time::Duration;

use crate::base::id::{RowId, Seat};
use crate::base::time::{Span, Stamp};
use crate::engine::EngineChoice;
use crate::engine::calls::Choices;
use crate::plan::Doubt;

#[derive(Debug)]
pub struct Request {
    pub name: Seat,
    /// With none, and no milestone, every row is wanted.
    pub rows: Vec<RowId>,
    pub milestone: Option<String>,
    /// With any, no engine is called: the work that the rows have is proven as it is.
    pub allow: Vec<Doubt>,
    /// In the order in which a row goes to them. With none, the first that is ready is used.
    pub engines: Vec<EngineChoice>,
    /// What every call gets. Its engine is not read.
    pub choices: Choices,
    pub stall: Duration,
    pub jobs: usize,
    pub max_tasks: Option<usize>,
    pub review: bool,
    /// Whether a usage limit is waited out.
    pub wait: bool,
    /// No row starts after this.
    pub deadline: Option<Stamp>,
    /// `None` leaves it to the settings, as it does for `provers`.
    pub lease: Option<Span>,
    pub provers: Option<usize>,
    pub sync: bool,
    pub pr: bool,
}

impl Request {
    pub fn calls_engines(&self) -> bool {
        self.allow.is_empty()
    }

    /// The words of its command line that say how a row is worked on.
    pub fn flags(&self) -> Vec<String> {
        let mut words = Words::default();
        words.value("by", Some(&self.name).filter(|name| name.as_str() != "run"));
        for engine in &self.engines {
            words.value("engine", Some(engine));
        }
        let choices = &self.choices;
        words.value("model", choices.model.as_ref().filter(|_| self.engines.is_empty()));
        words.value("max-usd", choices.max_usd);
        words.value("timeout", choices.timeout.map(|time| format!("{}s", time.as_secs())));
        words.switch("network", choices.network);
        words.switch("unconfined", choices.unconfined);
        words.switch("review", self.review);
        words.switch("sync", self.sync);
        words.switch("pr", self.pr);
        words.0
    }

    /// The words of its command line that say how much it takes on, but for its rows and its deadline.
    pub fn extent(&self) -> Vec<String> {
        let mut words = Words::default();
        words.value("milestone", self.milestone.as_ref());
        for doubt in &self.allow {
            words.value("allow", Some(doubt));
        }
        words.value("jobs", Some(self.jobs).filter(|jobs| *jobs > 1));
        words.value("max-tasks", self.max_tasks);
        words.switch("wait", self.wait);
        words.0
    }

    pub fn is_past_deadline(&self, time: Stamp) -> bool {
        self.deadline.is_some_and(|deadline| time >= deadline)
    }
}

#[derive(Default)]
struct Words(Vec<String>);

impl Words {
    fn switch(&mut self, flag: &str, is_given: bool) {
        if is_given {
            self.0.push(format!("--{flag}"));
        }
    }

    fn value(&mut self, flag: &str, value: Option<impl ToString>) {
        match value.map(|value| value.to_string()) {
            // As a word of its own it would be read as a flag.
            Some(value) if value.starts_with('-') => self.0.push(format!("--{flag}={value}")),
            Some(value) => self.0.extend([format!("--{flag}"), value]),
            None => {}
        }
    }
}
