//! Carries out what a person decides on a served page, with the operation that the same command calls.
//!
//! Each decision has a thread, so it goes on if the page is closed, and the page learns how it is going as it learns
//! all else.

use std::sync::Arc;
use std::thread::JoinHandle;

use parking_lot::{Mutex, MutexGuard};
use serde::Deserialize;

use super::error::Error;
use super::page::Reading;
use crate::base::context::{Context, Locator};
use crate::base::error::Result;
use crate::base::event::{Event, JobStep, RunEvent, Sink};
use crate::base::id::RowId;
use crate::base::text;
use crate::board::Mode;
use crate::engine::redact;
use crate::git::Oid;
use crate::page::{Act, ActState, Aim, Decision, Entity, Work};
use crate::plan::Doubt;
use crate::plan::edit::RowChange;
use crate::project::Project;
use crate::run::Worked;

use crate::status::{Location, Snapshot};
use crate::{land, ops};

/// How many decisions that have ended are remembered.
const MOST_KEPT: usize = 100;

/// What the page sends.
#[derive(Deserialize)]
struct Wish {
    /// The same for each press of one button.
    key: String,
    entity: String,
    /// `None` for the whole run.
    row: Option<RowId>,
    decision: Decision,
    /// The work that was on the screen.
    commit: Option<Oid>,
    /// The question that was.
    question: Option<String>,
    #[serde(default)]
    text: String,
}

/// One of the page's plans.
pub struct Target {
    location: Location,
    aim: Aim,
}

impl Target {
    fn of(entity: &Entity) -> Self {
        Self {
            location: entity.location.clone(),
            aim: entity.aim.clone(),
        }
    }

    /// The plan and the row that `ENTITY~ROW` names.
    pub fn named(reading: &Reading, name: &str) -> Result<(Self, RowId)> {
        let (entity, row) = name.split_once('~').ok_or(Error::BadRequest)?;
        Ok((Self::of(find(reading, entity)?), row.parse()?))
    }

    fn context(&self, context: &Context) -> Context {
        let root = std::path::Path::new(&self.location.root);
        context.with_locator(Locator {
            repo: Some(root.to_owned()),
            entity: None,
            plan: Some(root.join(self.location.plan.as_str())),
        })
    }

    pub fn work_of(&self, context: &Context, row: RowId) -> Result<Option<Work>> {
        let project = Project::open(&self.context(context))?;
        let text = project.read()?;
        let snapshot = Snapshot::new(&project, &text);
        let runs = snapshot.records().runs_of(row)?;
        Work::of(&snapshot, snapshot.row(row)?, &runs, &self.aim)
    }
}

fn find<'r>(reading: &'r Reading, id: &str) -> Result<&'r Entity, Error> {
    let mut entities = reading.entities().iter();
    entities
        .find(|entity| entity.id.to_string() == id)
        .ok_or(Error::NoEntity)
}

#[derive(Default)]
pub struct Acts {
    list: List,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

/// The oldest first.
#[derive(Clone, Default)]
struct List(Arc<Mutex<Vec<Act>>>);

impl List {
    fn lock(&self) -> MutexGuard<'_, Vec<Act>> {
        self.0.lock()
    }

    fn change(&self, key: &str, change: impl FnOnce(&mut Act)) {
        if let Some(act) = self.lock().iter_mut().find(|act| act.key == key) {
            change(act);
        }
    }
}

impl Acts {
    pub fn all(&self) -> Vec<Act> {
        self.list.lock().clone()
    }

    /// Starts on a decision, unless it has been sent before. Holding the reading lets only one in at a time.
    pub fn begin(&self, context: &Context, reading: &mut Reading, body: &[u8]) -> Result<()> {
        let wish: Wish = serde_json::from_slice(body).map_err(|_| Error::BadRequest)?;
        let earlier = self.all();
        if earlier.iter().any(|act| act.key == wish.key) {
            return Ok(());
        }
        reading.refresh(context);
        let entity = find(reading, &wish.entity)?;
        let is_rival = |act: &Act| act.state == ActState::Running && act.entity == entity.id && act.row == wish.row;
        if earlier.iter().any(is_rival) {
            return Err(Error::Busy.into());
        }
        if !wish.is_about_what_is_there(context, entity)? {
            return Err(Error::Changed.into());
        }

        let mut list = self.list.lock();
        if let Some(oldest) = list.iter().position(|act| act.state != ActState::Running)
            && list.len() > MOST_KEPT
        {
            list.remove(oldest);
        }
        list.push(Act {
            key: wish.key.clone(),
            entity: entity.id,
            row: wish.row,
            decision: wish.decision,
            state: ActState::Running,
            changed: context.now(),
            said: String::new(),
            next: None,
        });
        let progress = Progress {
            list: self.list.clone(),
            key: wish.key.clone(),
        };
        let target = Target::of(entity);
        let row = wish.row.and_then(|row| entity.row(row));
        let doubts = row
            .map(|row| [&row.allow[..], &row.doubts].concat())
            .unwrap_or_default();
        // `stop` cancels the token of the run that `approve` is, and must not end the watcher with it.
        let context = target.context(context).with_cancel(context.cancel_token().child());
        let context = context.with_sink(progress.clone());
        let thread = std::thread::spawn(move || progress.end(&context, &target.aim, wish.carry_out(&context, doubts)));
        self.threads.lock().push(thread);
        Ok(())
    }

    /// Lets each operation clean up after the cancel that ended the server.
    pub fn wait(self) {
        for thread in self.threads.into_inner() {
            let _ = thread.join();
        }
    }
}

impl Wish {
    /// Whether the page would offer it now, with the same work or question on the screen.
    fn is_about_what_is_there(&self, context: &Context, entity: &Entity) -> Result<bool> {
        let Some(row) = self.row else {
            return Ok(self.decision == Decision::Stop);
        };
        let is_offered = entity.offers(row, self.decision);
        Ok(match self.decision {
            Decision::Stop => true,
            Decision::Answer => is_offered && entity.row(row).is_some_and(|row| row.question == self.question),
            Decision::Approve | Decision::Keep | Decision::Redo | Decision::Reject => {
                let work = Target::of(entity).work_of(context, row)?;
                let is_for_landed = work.iter().any(|work| work.decisions.contains(&self.decision));
                work.map(|work| work.commit) == self.commit && (is_offered || is_for_landed)
            }
        })
    }

    /// Gives the result in words. `doubts` are those that the row has or allows.
    fn carry_out(self, context: &Context, mut doubts: Vec<Doubt>) -> Result<String> {
        let row = || self.row.ok_or(Error::BadRequest);
        match self.decision {
            Decision::Stop => Ok(ops::stop::stop(context, ops::stop::Stop { row: self.row })?
                .lines()
                .join("\n")),
            Decision::Keep => {
                doubts.sort();
                doubts.dedup();
                let request = ops::edit::Edit {
                    row: row()?,
                    change: RowChange {
                        allow: Some(doubts),
                        ..RowChange::default()
                    },
                    editor: Default::default(),
                    commit: true,
                };
                Ok(format!("Kept {}", ops::edit::edit(context, request)?.row))
            }
            Decision::Answer => {
                let request = ops::unblock::Unblock {
                    row: row()?,
                    note: Some(self.text),
                    seat: None,
                    mode: Mode::Online,
                    commit: false,
                };
                let answered = ops::unblock::unblock(context, request)?;
                Ok(format!("Answered {}; the next run takes it", answered.row))
            }
            Decision::Approve => approve(context, row()?, self.commit),
            Decision::Redo => send_back(context, row()?, land::Decision::Redo, self.text, self.commit),
            Decision::Reject => send_back(context, row()?, land::Decision::Reject, self.text, self.commit),
        }
    }
}

/// Work that does not land is a failure here, though `approve` reports it among its rows.
fn approve(context: &Context, row: RowId, seen: Option<Oid>) -> Result<String> {
    let approved = ops::approve::approve(context, ops::approve::Approve { rows: vec![row], seen })?;
    if approved.merged.contains(&row) {
        return Ok(format!("Landed {row}"));
    }
    let Some(Worked { end, landed, .. }) = approved.rows.into_iter().next() else {
        return Ok(format!("{row} needs no approval any more"));
    };
    let why = end.why.unwrap_or_default();
    match end.outcome.is_success() {
        true if landed => Ok(format!("Landed {row}")),
        true => Ok(format!("{row} is in a pull request: {why}")),
        false => Err(Error::NotLanded { row, why }.into()),
    }
}

fn send_back(
    context: &Context,
    row: RowId,
    decision: land::Decision,
    words: String,
    seen: Option<Oid>,
) -> Result<String> {
    let request = land::SendBack {
        row,
        decision,
        words,
        seen,
    };
    let sent = ops::send_back::send_back(context, request)?;
    let mut lines = vec![sent.headline(row)];
    if let Some(request) = sent.request {
        lines.push(format!(
            "That holds once {} is merged",
            request.url.unwrap_or(request.branch)
        ));
    }
    if sent.rejected && !sent.built_on_it.is_empty() {
        lines.push(format!("Built on it: {}", text::list(&sent.built_on_it, 20)));
    }
    Ok(lines.join("\n"))
}

/// Keeps an operation's last word for the page.
#[derive(Clone)]
struct Progress {
    list: List,
    key: String,
}

impl Progress {
    fn end(&self, context: &Context, aim: &Aim, result: Result<String>) {
        let (state, said, next) = match result {
            Ok(said) => (ActState::Done, said, None),
            Err(failure) => (ActState::Failed, failure.message, Some(aim.next(failure.hint))),
        };
        self.list.change(&self.key, |act| {
            act.state = state;
            act.changed = context.now();
            act.said = text::last_lines(&redact(&said), 30, text::OUTPUT_WIDTH);
            act.next = next;
        });
    }
}

impl Sink for Progress {
    fn receive(&self, event: &Event) {
        let said = match event {
            Event::Note(words) | Event::Warning(words) => words.to_string(),
            Event::Proof(step) => step.to_string(),
            Event::Run(RunEvent::Job { step, .. }) => match step {
                JobStep::Waiting => "waiting for its turn to land".to_owned(),
                JobStep::Proving => "proving it on the target as that is now".to_owned(),
                _ => return,
            },
            Event::Debug(_) | Event::Output(_) | Event::Run(RunEvent::Spent { .. }) => return,
        };
        self.list.change(&self.key, |act| {
            act.said = text::last_lines(&redact(&said), 3, text::OUTPUT_WIDTH)
        });
    }
}
