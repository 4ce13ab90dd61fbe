//! Runs the user's `shadow.notify` command, with an event as JSON on its stdin.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use super::Error;
use crate::base::context::{CancelToken, Context};
use crate::base::error::with_causes;
use crate::base::id::{PlanPath, RowId, Seat};
use crate::base::process::Child;
use crate::project::Project;
use crate::run_log::RowEnd;

const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Notice<'a> {
    NeedsPerson {
        row: RowId,
        text: &'a str,
        #[serde(flatten)]
        end: &'a RowEnd,
    },
    Ended {
        stopped: super::Stop,
        landed: usize,
        not_landed: usize,
        cost_usd: Option<f64>,
    },
}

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
