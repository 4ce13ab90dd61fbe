//! Hands rows to jobs, and decides when the run is over. Its lock is never held across the network.

mod outage;

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use super::choice::Way;
use super::job::{Assignment, Ending, Job};
use super::shared_push::SharedPush;
use super::{Error, Run, Stop, Worked};
use crate::base::context::CancelToken;
use crate::base::error::{Code, Failure, Interrupted, Result};
use crate::base::id::{self, RowId, Seat};
use crate::base::{fault, text};
use crate::board;
use crate::board::claim::Claim;
use crate::board::claim::action::Throw;
use crate::board::{Board, Mode, Writer};
use crate::land::queue::Destination;
use crate::plan::{Glob, Row};
use crate::project::Project;
use crate::status::{RowStatus, Snapshot};
use crate::workspace::Holder;
use outage::Outage;
use parking_lot::{Condvar, Mutex, MutexGuard};

/// After this many failed calls or refused pushes in a row, the fault is the engine's or the server's, not the rows'.
const MOST_ALIKE: usize = 3;
const FIRST_DELAY: Duration = Duration::from_secs(1);
const LONGEST_DELAY: Duration = Duration::from_secs(60);
/// Machines that have lost a race would all meet again on the next row, so each picks one of this many.
const SPREAD: usize = 16;

/// Why a run stopped before it ran out of rows.
pub struct Halt {
    pub stop: Stop,
    pub failure: Option<Failure>,
}

pub struct Scheduler<'a> {
    run: &'a Run<'a>,
    state: Mutex<State>,
    /// Notified when a job has ended or the remote has been asked, since either may make rows ready.
    changed: Condvar,
    shared_push: SharedPush,
    outage: Outage,
}

#[derive(Default)]
struct State {
    /// The rows that this run is claiming, is working on or has finished with.
    taken: HashSet<RowId>,
    /// The paths of the rows that are being claimed or worked on.
    active: HashMap<RowId, Vec<Glob>>,
    /// Rows whose claim was refused. They are not asked for again until something has changed.
    refused: HashSet<RowId>,
    has_lost_a_race: bool,
    /// What idle jobs do, once one of them has found no row. Any change clears it.
    idle: Option<Idle>,
    /// Set while one job asks the remote, or waits to. Cancelling it ends the wait.
    asking: Option<CancelToken>,
    /// Whether the remote has been asked since a job last ended.
    is_fresh: bool,
    /// How long the last wait for other machines was.
    delay: Duration,
    failed_calls: usize,
    refused_pushes: usize,
    worked: Vec<Worked>,
    halt: Option<Halt>,
}

/// What to do when no row can be taken.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Idle {
    /// One of this run's jobs may yet free a row. With none at work, the run is over.
    WaitForJobs,
    /// What this clone knows of other seats may be out of date.
    AskOnce,
    /// Other machines hold rows.
    KeepAsking,
}

/// A row that a job is about to claim.
struct Pick {
    row: RowId,
    how: How,
    /// The plan that it was picked from.
    plan: String,
}

enum How {
    Resume(Box<Claim>),
    Throw(Box<Throw>),
}

impl<'a> Scheduler<'a> {
    pub fn new(run: &'a Run<'a>) -> Self {
        Self {
            run,
            state: Mutex::default(),
            changed: Condvar::new(),
            shared_push: SharedPush::default(),
            outage: Outage::default(),
        }
    }

    /// One job's whole life. A panic stops the run, and leaves the row for the next one to resume.
    pub fn serve(&self, job: usize, seat: &Seat) {
        let served = catch_unwind(AssertUnwindSafe(|| {
            let project = self.run.project()?;
            while let Some(pick) = self.next(&project, seat) {
                let row = pick.row;
                let claimed = self.claim(&project, pick);
                let work = |assignment| Job::work(self.run, &project, job, &assignment);
                let ending = claimed.and_then(|assignment| assignment.map(work).transpose());
                let failure = match &ending {
                    Ok(ending) => ending.as_ref().and_then(|ending| ending.failure.as_ref()),
                    Err(failure) => Some(failure),
                };
                if failure.is_some_and(|failure| self.outage.wait_out(self.run, failure)) {
                    self.change(|state| state.put_back(row));
                    continue;
                }
                self.outage.end();
                self.change(|state| state.note_end(row, ending));
                self.run.tell_new_needs(&project);
            }
            Ok(())
        }));
        let failure = match served {
            Ok(Ok(())) => return,
            Ok(Err(failure)) => failure,
            Err(panic) => {
                let said = panic.downcast_ref::<String>().map(String::as_str);
                let said = said.or_else(|| panic.downcast_ref::<&str>().copied());
                let said = text::bounded(said.unwrap_or("no message"), 200);
                Error::Panicked { said }.into()
            }
        };
        self.change(|state| state.stop_for(failure));
    }

    pub fn finish(self) -> (Vec<Worked>, Option<Halt>) {
        let state = self.state.into_inner();
        (state.worked, state.halt)
    }

    /// Changes the state, and has every idle job look again.
    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.lock();
        change(&mut state);
        state.idle = None;
        if let Some(waiting) = &state.asking {
            waiting.cancel();
        }
        self.changed.notify_all();
    }

    /// Waits for a row as long as a job, or another machine, might yet make one ready.
    fn next(&self, project: &Project, seat: &Seat) -> Option<Pick> {
        let mut state = self.state.lock();
        loop {
            if self.run.context.is_cancelled() {
                state.stop_for(Interrupted.into());
            }
            if state.halt.is_none() && state.idle.is_none() {
                match self.pick(project, seat, &mut state) {
                    Ok(Some(pick)) => return Some(pick),
                    Ok(None) => {}
                    Err(_) if self.run.context.is_cancelled() => continue,
                    Err(failure) => state.stop_for(failure),
                }
            }
            let waits_for_jobs = state.idle == Some(Idle::WaitForJobs);
            if state.halt.is_some() || (waits_for_jobs && state.active.is_empty()) {
                state.asking.iter().for_each(CancelToken::cancel);
                self.changed.notify_all();
                return None;
            }
            if waits_for_jobs || state.asking.is_some() {
                self.changed.wait(&mut state);
            } else {
                self.ask_remote(project, &mut state);
            }
        }
    }

    /// Takes the best row. With none to take, it sets what idle jobs do, or stops the run.
    fn pick(&self, project: &Project, seat: &Seat, state: &mut State) -> Result<Option<Pick>> {
        let run = self.run;
        let (tip, text) = run.queue.plan(project)?;
        let snapshot = Snapshot::new(project, &text);
        let troubles = run.records.troubles()?;
        let chooser = run.chooser(&snapshot, &troubles)?;
        let candidates = chooser.candidates(&state.taken)?;
        let is_sync = run.queue.destination() == Destination::Sync;
        let waits_for_others = is_sync && chooser.waits_for_others(&state.taken)?;
        state.idle = Some(Idle::WaitForJobs);

        if let Some(halt) = self.limit(state).filter(|_| waits_for_others || !candidates.is_empty()) {
            // A job that is under way may lose its claim, or spend less than its share.
            if state.active.is_empty() {
                state.halt = Some(halt);
            }
            return Ok(None);
        }
        let Some((row, way)) = state.best_of(candidates) else {
            let may_be_stale = match run.queue.destination() {
                Destination::Local => state.active.is_empty() && chooser.has_any(&OTHERS_DOING, &state.taken),
                _ if state.active.is_empty() => snapshot.open_rows().next().is_some(),
                _ => is_sync && chooser.has_any(&[RowStatus::NotLanded], &state.taken),
            };
            if waits_for_others {
                state.idle = Some(Idle::KeepAsking);
            } else if may_be_stale && !state.is_fresh {
                state.idle = Some(Idle::AskOnce);
            }
            return Ok(None);
        };
        run.prepare(project)?;
        let how = match way {
            Way::Resume(claim) => How::Resume(claim),
            Way::Throw | Way::Adopt => How::Throw(Box::new(Throw {
                paths: row.paths(),
                allow: row.allow(),
                scope: Some(row.scope_hash()),
                base: Some(tip),
                branch: Some(Holder::Run.branch(&project.plan, row.id)),
                adopt: matches!(way, Way::Adopt),
                reopen: snapshot.reopen(row.id),
                ..Throw::new(row.id, seat.clone(), run.lease, row.proof_hash())
            })),
        };
        state.taken.insert(row.id);
        state.active.insert(row.id, row.paths());
        state.idle = None;
        state.delay = Duration::ZERO;
        Ok(Some(Pick {
            row: row.id,
            how,
            plan: text.clone(),
        }))
    }

    /// The user's limit that keeps another row from starting.
    fn limit(&self, state: &State) -> Option<Halt> {
        let Run { request, ledger, .. } = self.run;
        let halt = |stop, failure| Some(Halt { stop, failure });
        if request.max_tasks.is_some_and(|most| state.taken.len() >= most) {
            halt(Stop::MaxTasks, None)
        } else if request.is_past_deadline(self.run.context.now()) {
            halt(Stop::Deadline, None)
        } else {
            halt(Stop::Budget, Some(ledger.check().err()?.into()))
        }
    }

    /// `None` if another seat was first.
    fn claim(&self, project: &Project, pick: Pick) -> Result<Option<Assignment>> {
        let is_resumed = matches!(pick.how, How::Resume(_));
        let claimed = match pick.how {
            How::Resume(claim) if claim.proven().is_some() => Ok(Some(*claim)),
            // An old claim may have been adopted since, which only the remote can say.
            How::Resume(claim) => self.run.renew(project, &claim),
            How::Throw(throw) => self.shared_push.throw(self.run, project, *throw),
        };
        let claim = match claimed {
            Err(failure)
                if failure
                    .cause::<board::Error>()
                    .is_some_and(|error| error.refusal().is_some()) =>
            {
                None
            }
            claimed => claimed?,
        };
        fault::point("run-claimed");
        Ok(claim.map(|claim| Assignment {
            claim,
            plan: pick.plan,
            is_resumed,
        }))
    }

    /// Fetches what other seats have done, after a wait if that was done just now. Only one job does so at a time.
    fn ask_remote(&self, project: &Project, state: &mut MutexGuard<'_, State>) {
        let waiting = self.run.context.cancel_token().child();
        let is_repeat = state.is_fresh;
        if is_repeat {
            state.delay = (state.delay * 3 / 2).clamp(FIRST_DELAY, LONGEST_DELAY);
        }
        let delay = state.delay;
        state.asking = Some(waiting.clone());
        let asked = MutexGuard::unlocked(state, || {
            if is_repeat {
                self.wait_for_others(&waiting, delay);
            }
            let asked = (!waiting.is_cancelled()).then(|| self.refresh(project))?;
            let is_outage = asked
                .as_ref()
                .is_err_and(|failure| self.outage.wait_out(self.run, failure));
            (!is_outage).then_some(asked)
        });
        match asked {
            None => {}
            Some(Err(failure)) if failure.code == Code::RemoteUnknown && state.idle == Some(Idle::KeepAsking) => {
                self.run.context.warn(failure.message);
                state.is_fresh = true;
            }
            Some(Err(failure)) => state.stop_for(failure),
            Some(Ok(())) => {
                state.is_fresh = true;
                state.refused.clear();
            }
        }
        state.asking = None;
        state.idle = None;
        self.changed.notify_all();
    }

    fn wait_for_others(&self, waiting: &CancelToken, delay: Duration) {
        let context = self.run.context.with_cancel(waiting.clone());
        if delay == FIRST_DELAY {
            context.trace(|| "waiting for rows that others hold".to_owned());
        }
        context.sleep(delay);
    }

    fn refresh(&self, project: &Project) -> Result<()> {
        if self.run.queue.destination() != Destination::Local {
            return self.run.queue.refresh(project);
        }
        let board = Board::of(&project.repo);
        Writer::new(&board, &self.run.settings, Mode::Online)?.refresh(project.plan.key())?;
        Ok(())
    }
}

/// The statuses that another seat can end without a commit to this branch.
const OTHERS_DOING: [RowStatus; 4] = [
    RowStatus::Held,
    RowStatus::Crowded,
    RowStatus::NeedsPerson,
    RowStatus::NotLanded,
];

impl State {
    /// The board does not yet show the claims that are on their way, so their paths are looked at here.
    fn best_of<'r>(&self, candidates: Vec<(&'r Row<'r>, Way)>) -> Option<(&'r Row<'r>, Way)> {
        let is_free = |row: &Row<'_>| {
            let overlaps = |path: &Glob| self.active.values().flatten().any(|held| held.overlaps(path));
            !self.refused.contains(&row.id) && !row.paths().iter().any(overlaps)
        };
        let is_own = |way: &Way| matches!(way, Way::Resume(_));
        let free = candidates.into_iter().filter(|(row, way)| is_own(way) || is_free(row));
        let mut best: Vec<_> = free.take(if self.has_lost_a_race { SPREAD } else { 1 }).collect();
        let at = if is_own(&best.first()?.1) {
            0
        } else {
            id::random_below(best.len())
        };
        Some(best.swap_remove(at))
    }

    /// Lets the row be taken again. Its claim and its work are where the job left them.
    fn put_back(&mut self, row: RowId) {
        self.active.remove(&row);
        self.taken.remove(&row);
    }

    fn note_end(&mut self, row: RowId, ending: Result<Option<Ending>>) {
        self.active.remove(&row);
        match ending {
            Err(failure) => self.stop_for(failure),
            Ok(None) => {
                self.has_lost_a_race = true;
                // A second refusal with nothing changed would be followed by a third.
                if self.refused.insert(row) {
                    self.taken.remove(&row);
                }
            }
            Ok(Some(ending)) => {
                self.is_fresh = false;
                self.refused.clear();
                self.failed_calls = if ending.did_call_fail { self.failed_calls + 1 } else { 0 };
                // Kept work is pushed again for nothing, so only refusals that were paid for count.
                if ending
                    .failure
                    .as_ref()
                    .is_some_and(|failure| failure.code == Code::PushRefused)
                {
                    self.refused_pushes += usize::from(ending.worked.usage.calls > 0);
                } else if ending.worked.end.outcome.is_success() {
                    self.refused_pushes = 0;
                }
                self.worked.push(ending.worked);
                let is_lasting = ending.is_lasting || self.failed_calls.max(self.refused_pushes) >= MOST_ALIKE;
                if let Some(failure) = ending.failure.filter(|_| is_lasting) {
                    self.stop_for(failure);
                }
            }
        }
    }

    /// Jobs that are under way go on to their end. The first fault is the one that is reported.
    fn stop_for(&mut self, failure: Failure) {
        if self.halt.as_ref().is_some_and(|halt| halt.failure.is_some()) {
            return;
        }
        let (stop, failure) = match failure.code {
            Code::Interrupted => (Stop::Interrupted, Interrupted.into()),
            Code::OverBudget => (Stop::Budget, failure),
            _ => (Stop::Error, failure),
        };
        self.halt = Some(Halt {
            stop,
            failure: Some(failure),
        });
    }
}
