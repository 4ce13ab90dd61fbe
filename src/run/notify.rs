//! Runs the user's `shadow.notify` command, with an event as JSON on its stdin.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;

use super::choice::title;
use super::{Error, Run};
use crate::base::context::{CancelToken, Context};
use crate::base::error::{Result, with_causes};
use crate::base::hint::Command;
use crate::base::id::{PlanPath, RowId, Seat};
use crate::base::process::Child;
use crate::base::text;
use crate::base::time::Stamp;
use crate::project::Project;
use crate::run_log::{Recorder, RowEnd};
use crate::status::{Attention, Concern, Snapshot};

const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Notice<'a> {
    NeedsPerson {
        kind: Concern,
        row: Option<RowId>,
        text: &'a str,
        commands: &'a [Command],
        #[serde(flatten)]
        about: About<'a>,
    },
    Ended {
        stopped: super::Stop,
        landed: usize,
        not_landed: usize,
        cost_usd: Option<f64>,
    },
}

/// Both forms have `why`, `next` and `branch`.
#[derive(Serialize)]
#[serde(untagged)]
pub enum About<'a> {
    RowOfThisRun(Box<RowEnd>),
    Other {
        why: &'a str,
        next: Option<String>,
        branch: Option<&'a str>,
    },
}

/// An item of the list, with the time at which this run finished with its row. So a row that fails anew is news again.
type Known = (Concern, Option<RowId>, Option<Stamp>);

#[derive(Serialize)]
struct Envelope<'a> {
    #[serde(flatten)]
    notice: Notice<'a>,
    /// The event on one line, for a person.
    message: &'a str,
    run: &'a Seat,
    root: String,
    plan: &'a PlanPath,
}

pub struct Notifier {
    context: Context,
    /// Empty if the user has set none.
    command: Vec<String>,
    run: Seat,
    root: PathBuf,
    plan: PlanPath,
    /// What needed a person when the run began, and what has been told since.
    known: Mutex<HashSet<Known>>,
}

impl Run<'_> {
    /// What needs a person before the run does anything is no news.
    pub(super) fn note_known_needs(&self, project: &Project) {
        self.each_new_need(project, &|_, _, _| {});
    }

    /// Sends an event for each item that has joined the list of what needs a person.
    pub(super) fn tell_new_needs(&self, project: &Project) {
        self.each_new_need(project, &|item, text, end| {
            let next = item.next.as_ref().map(ToString::to_string);
            let about = match end {
                Some(end) => About::RowOfThisRun(Box::new(RowEnd {
                    why: end.why.clone().or_else(|| Some(item.reason.clone())),
                    next,
                    ..end.clone()
                })),
                None => About::Other {
                    why: &item.reason,
                    next,
                    branch: item.branch.as_deref(),
                },
            };
            let subject = item.row.map_or_else(|| self.plan.to_string(), |row| row.to_string());
            let message = format!("{subject} needs a person: {}", text::clean(&item.reason));
            let notice = Notice::NeedsPerson {
                kind: item.kind,
                row: item.row,
                text,
                commands: &item.commands,
                about,
            };
            self.notifier.send(notice, &message);
        });
    }

    /// Gives each item that is not yet known, with its row's text and what this run made of that row.
    fn each_new_need(&self, project: &Project, tell: &dyn Fn(&Attention, &str, Option<&RowEnd>)) {
        if self.notifier.command.is_empty() {
            return;
        }
        let read = || -> Result<()> {
            let mut known = self.notifier.known.lock();
            let (_, plan) = self.queue.plan(project)?;
            let snapshot = Snapshot::new(project, &plan);
            let list = snapshot.attention()?;
            let history = self.recorder.get().map(Recorder::history).transpose()?.flatten();
            for item in &list {
                let mut rows = history.iter().flat_map(|history| &history.rows);
                let taken = rows.find(|taken| Some(taken.row) == item.row);
                let is_under_way = taken.is_some_and(|taken| taken.end.is_none());
                if !is_under_way && known.insert((item.kind, item.row, taken.and_then(|taken| taken.ended))) {
                    let text = item.row.and_then(|row| snapshot.plan.row(row)).map(title);
                    tell(
                        item,
                        &text.unwrap_or_default(),
                        taken.and_then(|taken| taken.end.as_ref()),
                    );
                }
            }
            Ok(())
        };
        if let Err(failure) = read() {
            self.context
                .warn(format!("shadow.notify was not told what needs a person: {failure}"));
        }
    }
}

impl Notifier {
    pub fn of(project: &Project, run: &Seat) -> Result<Self, Error> {
        let line = project.repo.config("shadow.notify").unwrap_or_default();
        Ok(Self {
            // An interrupted run tells of its end too.
            context: project.context().with_cancel(CancelToken::default()),
            command: shell_words::split(&line).map_err(|why| Error::BadNotify { why: why.to_string() })?,
            run: run.clone(),
            root: project.repo.root().to_owned(),
            plan: project.plan.clone(),
            known: Mutex::default(),
        })
    }

    /// A command that fails gets a warning, and the run goes on.
    pub fn send(&self, notice: Notice<'_>, message: &str) {
        let [program, arguments @ ..] = self.command.as_slice() else {
            return;
        };
        let envelope = Envelope {
            notice,
            message,
            run: &self.run,
            root: self.root.to_string_lossy().into_owned(),
            plan: &self.plan,
        };
        let mut line = serde_json::to_vec(&envelope).unwrap_or_default();
        line.push(b'\n');
        let child = Child::new(&self.context, program).args(arguments).dir(&self.root);
        match child
            .stdin(line)
            .timeout(TIMEOUT)
            .stream(|_, _| ControlFlow::Continue(()))
        {
            Ok(ended) if ended.is_success() => {}
            Ok(_) => self.context.warn("the command in shadow.notify failed"),
            Err(error) => self.context.warn(format!("shadow.notify: {}", with_causes(&error))),
        }
    }
}
