//! Takes one row through every step, on the caller's thread.

use std::sync::Arc;
use std::time::Instant;

use super::entry::Entry;
use super::error::Error;
use super::outcome::{Outcome, Reached, Refusal};
use super::passed::Passed;
use super::publish::{Publisher, check_ready};
use super::queue::{Queue, Race, SharedLine, Task};
use super::request::{Request, Step};
use super::resume::resume;
use super::screen::screen;
use crate::base::error::Result;
use crate::git::Oid;
use crate::project::Project;

impl Queue {
    /// Returns when the row has got as far as its target goes, or is refused. The work's own branch is not moved.
    pub fn finish(&self, project: &Project, request: Request, on_step: &dyn Fn(Step)) -> Result<Outcome> {
        let target = &self.target;
        on_step(Step::Waiting);
        target.fetch(project)?;
        let shares_line = target.has_line() && !request.dry_run;
        let _turn = shares_line.then(|| self.turns.take(project)).transpose()?;
        let served = target.served(project)?;
        if let Some(done) = resume(project, target, self.provers(), &served, &request)? {
            return Ok(done.into());
        }
        let entry = Arc::new(Entry::find(project, target, &served, request)?);
        if let Some(objections) = screen(project, &entry.request, &entry.checked, &entry.changes)? {
            return Ok(Outcome::Refused(Refusal::Screened(objections)));
        }
        check_ready(project, target, &entry)?;
        if !shares_line {
            let own_line = SharedLine::new(served.tip(project)?, 1);
            return self.prove_and_publish(project, &entry, &own_line, None, on_step);
        }
        self.line.observe(|| self.tip(project))?;
        let outcome = self.prove_and_publish(project, &entry, &self.line, Some(Race::default()), on_step)?;
        if matches!(&outcome, Outcome::Done(done) if matches!(done.reached, Reached::Target(_))) {
            self.retire_branch(project, &entry.changes.branch);
        }
        Ok(outcome)
    }

    /// Does what the line asks until the row leaves it. A row that is alone in its line is in no `race`.
    fn prove_and_publish<'a>(
        &'a self,
        project: &'a Project,
        entry: &Arc<Entry>,
        line: &SharedLine,
        mut race: Option<Race<'a>>,
        on_step: &dyn Fn(Step),
    ) -> Result<Outcome> {
        let mut member = line.join();
        let mut setback = None;
        loop {
            match member.next(project.context())? {
                Task::Try { on, cancel, is_first } => {
                    if is_first && let Some(race) = &mut race {
                        race.enter(project, &self.target, line)?;
                    }
                    // The wait for a turn may have shown that the target has moved.
                    if cancel.is_cancelled() {
                        member.failed();
                        continue;
                    }
                    on_step(Step::Proving);
                    let began = Instant::now();
                    let built = |commit| {
                        let guess = if race.is_some() {
                            entry.guess(project, commit)?
                        } else {
                            commit
                        };
                        member.built(guess);
                        Ok(())
                    };
                    match entry.try_on(project, self.provers(), on, cancel, built) {
                        Ok(Ok(verdict)) => member.passed(Passed {
                            entry: Arc::clone(entry),
                            on,
                            verdict,
                        }),
                        Ok(Err(refusal)) => {
                            setback = Some((on, Ok(refusal)));
                            member.failed();
                        }
                        // An error too, such as a checkout that fails, may come from a row ahead.
                        Err(failure) if race.is_some() => {
                            setback = Some((on, Err(failure)));
                            member.failed();
                        }
                        Err(failure) => return Err(failure),
                    }
                    if let Some(race) = &mut race {
                        race.tried_for(began.elapsed());
                        on_step(Step::Waiting);
                    }
                }
                Task::Land { on, first, behind } => {
                    let publisher = Publisher {
                        project,
                        target: &self.target,
                        provers: self.provers(),
                        on,
                    };
                    let batch = publisher.publish(&first, &behind)?;
                    let has_moved = batch.is_none();
                    member.landed(batch);
                    if has_moved {
                        line.observe(|| self.tip(project))?;
                    }
                }
                Task::Blame { on } => {
                    drop(member);
                    let (tried_on, refusal) = setback.ok_or(Error::NotAsProven { row: entry.request.row })?;
                    if tried_on == on {
                        return Ok(Outcome::Refused(refusal?));
                    }
                    return Ok(Outcome::Refused(rebuilt_on(project, entry, refusal?, on)?));
                }
                Task::Done(done) => return Ok(Outcome::Done(done)),
            }
        }
    }
}

/// The row was tried on top of rows that had yet to land. `on` is where those landed, so its work is rebuilt there.
fn rebuilt_on(project: &Project, entry: &Entry, mut refusal: Refusal, on: Oid) -> Result<Refusal> {
    let commit = match entry.changes.build(project, on)? {
        Ok(commit) => commit,
        Err(conflict) => return Ok(Refusal::Conflict(conflict)),
    };
    match &mut refusal {
        Refusal::Screened(_) => {}
        Refusal::Conflict(conflict) => conflict.marked = Some(commit),
        Refusal::Verdict(verdict) => verdict.commit = commit,
    }
    Ok(refusal)
}
