//! What the user asks of a run.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::base::id::{RowId, Seat};
use crate::base::time::{Span, Stamp};
use crate::engine::EngineChoice;
use crate::engine::calls::Choices;
use crate::git::Oid;
use crate::plan::Doubt;
use crate::run_log::Flags;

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
    /// Proves each row and lands none.
    pub hold: bool,
    /// `None` leaves it to the settings.
    pub examiner: Option<EngineChoice>,
    /// With one, no engine is called either.
    pub approval: Option<Approval>,
}

/// A person's word that the work which they were shown is to land.
#[derive(Debug)]
pub struct Approval {
    pub person: String,
    pub rows: BTreeMap<RowId, Shown>,
    /// The [`Request::flags`] of the run that made the work.
    pub flags: Flags,
}

/// What a person was shown of a row's work.
#[derive(Debug)]
pub struct Shown {
    pub commit: Oid,
    pub doubts: Vec<Doubt>,
    /// Whether they were shown what the screen has against it, such as a secret.
    pub was_screened: bool,
}

impl Request {
    /// Lands approved work where the run that made it would have.
    pub fn approving(name: Seat, approval: Approval) -> Self {
        Self {
            name,
            rows: approval.rows.keys().copied().collect(),
            milestone: None,
            allow: Vec::new(),
            engines: Vec::new(),
            choices: Choices {
                unconfined: approval.flags.is_unconfined(),
                ..Choices::default()
            },
            stall: Duration::from_secs(1200),
            jobs: 1,
            max_tasks: None,
            review: false,
            wait: false,
            deadline: None,
            lease: None,
            provers: None,
            sync: approval.flags.syncs(),
            pr: approval.flags.opens_requests(),
            hold: false,
            examiner: None,
            approval: Some(approval),
        }
    }

    pub fn calls_engines(&self) -> bool {
        self.allow.is_empty() && self.approval.is_none()
    }

    /// What a person has approved of a row's work.
    pub fn shown(&self, row: RowId) -> Option<&Shown> {
        self.approval.as_ref()?.rows.get(&row)
    }

    /// The words of its command line that say how a row is worked on.
    pub fn flags(&self) -> Flags {
        if let Some(approval) = &self.approval {
            return approval.flags.clone();
        }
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
        words.value("examiner", self.examiner.as_ref());
        words.switch("hold", self.hold);
        words.switch("sync", self.sync);
        words.switch("pr", self.pr);
        Flags(words.0)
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
