//! Completes a row on this branch, by the four steps of [`crate::land`].

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::id::{RowId, Seat};
use crate::base::text;
use crate::base::time::Span;
use crate::board::claim::{Proven, Record};
use crate::board::{Mode, Writer};
use crate::config::{AcceptMode, Settings, Strictness};
use crate::evidence::proof::Provers;
use crate::evidence::{Evidence, Receipt};
use crate::git::Oid;
use crate::land::{self, Base, Check, Checked, Completion, Error, Prove, ServedPlan, Verdict};
use crate::plan::{Doubt, Plan};
use crate::project::Project;
use crate::project::computer;
use crate::status::{self, Snapshot};

#[derive(Clone, Debug)]
pub struct Accept {
    pub row: RowId,
    pub seat: Seat,
    pub observed: Option<String>,
    pub proof_changed: bool,
    /// Leaves the plan to `land`, as `accept.mode: pull-request` also does.
    pub board_only: bool,
    /// The commit that the work starts from, as a person typed it.
    pub base: Option<String>,
    /// The least strictness, such as `Cheats` for a caller that is an agent. The settings can ask for more.
    pub strictness: Strictness,
    /// Doubts to allow beside the row's own.
    pub allow: Vec<Doubt>,
    /// Weighs every doubt, and changes nothing.
    pub dry_run: bool,
    /// `None` leaves these two to the settings.
    pub push: Option<bool>,
    pub timeout: Option<Span>,
    pub mode: Mode,
}

impl Accept {
    /// The commit that `base` names.
    pub(super) fn given_base(&self, project: &Project) -> Result<Option<Oid>> {
        let Some(given) = &self.base else { return Ok(None) };
        let found = project.repo.find_commit(given)?;
        let given = text::bounded(given, 80);
        Ok(Some(found.ok_or(Error::NoSuchBase { given })?))
    }

    pub fn new(row: RowId, seat: Seat) -> Self {
        Self {
            row,
            seat,
            observed: None,
            proof_changed: false,
            board_only: false,
            base: None,
            strictness: Strictness::Off,
            allow: Vec::new(),
            dry_run: false,
            push: None,
            timeout: None,
            mode: Mode::Online,
        }
    }

    /// What the first step is asked.
    pub fn check(&self) -> Check {
        Check {
            observed: self.observed.clone(),
            proof_changed: self.proof_changed,
            mode: self.mode,
            ..Check::new(self.row, self.seat.clone())
        }
    }
}

/// A row that is completed, or that a dry run would complete.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Accepted {
    /// The row's id.
    pub row: RowId,
    /// The seat that completed it.
    pub seat: Seat,
    #[serde(flatten)]
    pub proven: Proven,
    #[serde(flatten)]
    pub evidence: Evidence,
    /// Whether the plan shows it.
    pub landed: bool,
    /// False when there was nothing left to do, and in a dry run.
    pub changed: bool,
    /// Whether the branch was pushed.
    pub pushed: bool,
    /// False while the remote has yet to confirm the completion.
    pub confirmed: bool,
    /// Whether this was a dry run.
    pub dry_run: bool,
    /// Whether the work was merged from the row's own worktree. The next row then needs one too.
    #[serde(skip)]
    pub had_worktree: bool,
}

impl Accepted {
    /// A completion for which nothing has been done yet. Its evidence is what the receipt says.
    pub fn of(done: &Completion) -> Self {
        Self {
            row: done.row,
            seat: done.seat.clone(),
            proven: done.proven.clone(),
            evidence: Receipt::evidence_in(&done.proven.receipt),
            landed: false,
            changed: false,
            pushed: false,
            confirmed: true,
            dry_run: false,
            had_worktree: false,
        }
    }
}

pub fn accept(context: &Context, mut request: Accept) -> Result<Accepted> {
    let project = &status::open_for(context, &request.seat)?;
    let settings = project.settings()?;
    request.board_only |= settings.accept_mode() == AcceptMode::PullRequest;
    let pushes = !request.dry_run && request.push.unwrap_or(settings.accept_push());
    if pushes {
        check_can_push(project)?;
    }
    project.repo.sweep_checkouts();
    if !request.dry_run {
        land::restage_plan(project)?;
    }
    let served = ServedPlan::read(project)?;
    let snapshot = Snapshot::new(project, &served.text);
    let accepting = Accepting {
        request: &request,
        settings: &settings,
        served: &served,
        snapshot: &snapshot,
        provers: Provers::new(project, 1)?,
    };
    let mut accepted = accepting.complete()?;
    accepted.dry_run = request.dry_run;
    if !request.dry_run {
        computer::remember(&project.repo, &project.plan);
    }
    accepted.pushed = pushes && push(project)?;
    accepted.confirmed = snapshot.board.journal(snapshot.journal_id(request.row))?.is_confirmed();
    Ok(accepted)
}

struct Accepting<'a> {
    request: &'a Accept,
    settings: &'a Settings,
    served: &'a ServedPlan,
    snapshot: &'a Snapshot<'a>,
    provers: Provers,
}

impl Accepting<'_> {
    fn complete(&self) -> Result<Accepted> {
        let Accept { row, seat, .. } = self.request;
        let snapshot = self.snapshot;
        let project = snapshot.project;
        let writer = Writer::new(&snapshot.board, self.settings, self.request.mode)?;
        let journal_id = snapshot.journal_id(*row);
        if snapshot.plan.row(*row).is_none() && Plan::parse(&project.read()?).row(*row).is_some() {
            self.served.clean_head(project)?;
        }
        if snapshot.board.journal(journal_id)?.state.record().is_none() {
            snapshot.row(*row)?;
        }
        if !self.request.dry_run {
            writer.settle_for(journal_id, seat)?;
        }
        if let Some(record) = land::recorded_by(snapshot, &writer, *row, seat)?
            && let Some(accepted) = self.finish_recorded(&record)?
        {
            return Ok(accepted);
        }
        self.prove_and_complete()
    }

    /// Goes on from the seat's own completion on the board. `None` if that pass does not hold for HEAD.
    fn finish_recorded(&self, record: &Record) -> Result<Option<Accepted>> {
        let Accept { row, .. } = *self.request;
        let project = self.snapshot.project;
        let done = Completion::of(record).ok_or(Error::NotProven { row })?;
        let mut accepted = Accepted::of(&done);
        accepted.landed = self.snapshot.plan.row(row).is_none_or(|row| row.is_completed());
        if accepted.landed {
            return Ok(Some(accepted));
        }
        let proven = done.proven.commit;
        let Some(head) = self.served.head.filter(|&head| project.repo.contains(head, proven)) else {
            if self.request.board_only {
                return Ok(Some(accepted));
            }
            let Completion { proven, seat, .. } = done;
            return Err(Error::Elsewhere { row, proven, seat }.into());
        };
        let is_same_tree = self.provers.tree(project, head)?.content == self.provers.tree(project, proven)?.content;
        let is_weighed_enough = self.request.strictness == Strictness::Off || accepted.evidence.is_beyond_doubt();
        if !is_same_tree || !is_weighed_enough || self.request.dry_run {
            return Ok(None);
        }
        self.commit(&done, &mut accepted)?;
        Ok(Some(accepted))
    }

    fn prove_and_complete(&self) -> Result<Accepted> {
        let Self { request, snapshot, .. } = *self;
        let project = snapshot.project;
        let head = self.served.clean_head(project)?;
        let checked = land::check(snapshot, &request.check())?;
        if !request.board_only {
            project.repo.check_can_commit()?;
        }
        snapshot.warn_if_unclean(project.context());

        let branch = project.repo.head()?.branch;
        let verdict = self.prove(&checked, head)?;
        let proven = verdict.proven(head, branch.as_deref());
        let mut done = Completion::new(&checked, proven, land::receipt_time(snapshot, request.row));
        self.check_plan_takes(&done)?;
        match &checked.recorded {
            // The plan gets the receipt of the newer pass, under the time that the board has.
            Some(recorded) => done.time = recorded.mark.time,
            None if request.dry_run => {}
            None => {
                let record = land::record(snapshot, &checked, done.proven, request.mode)?;
                done = Completion::of(&record).ok_or(Error::NotProven { row: request.row })?;
            }
        }
        let mut accepted = Accepted {
            evidence: verdict.evidence,
            changed: !request.dry_run && checked.recorded.is_none(),
            ..Accepted::of(&done)
        };
        self.commit(&done, &mut accepted)?;
        Ok(accepted)
    }

    /// Gives a verdict only if it lets the row complete.
    fn prove(&self, checked: &Checked, head: Oid) -> Result<Verdict> {
        let request = self.request;
        let project = self.snapshot.project;
        let base = request.given_base(project)?.map_or(Base::OfClaim, Base::Given);
        let prove = Prove {
            strictness: request.strictness,
            allow: request.allow.clone(),
            weighs_all: request.dry_run,
            timeout: request.timeout,
            ..Prove::new(checked, base, head, self.settings)
        };
        let verdict = land::prove(project, &self.provers, &prove)?;
        if let Some(failure) = verdict.failure() {
            return Err(land::with_missing_files(failure, project));
        }
        for warning in verdict.warnings() {
            project.context().warn(warning);
        }
        Ok(verdict)
    }

    /// The plan and HEAD may have changed while the proof ran. The board is not told of a pass that they cannot take.
    fn check_plan_takes(&self, done: &Completion) -> Result<()> {
        let project = self.snapshot.project;
        if self.request.board_only {
            return done.apply(self.snapshot.text).map(drop);
        }
        let now = ServedPlan::read(project)?;
        if !now
            .head
            .is_some_and(|head| project.repo.contains(head, done.proven.commit))
        {
            return Err(Error::HeadMoved { row: done.row }.into());
        }
        if !now.is_committed {
            done.apply(&project.read()?)?;
        }
        done.apply(&now.text).map(drop)
    }

    fn commit(&self, done: &Completion, accepted: &mut Accepted) -> Result<()> {
        if self.request.board_only || self.request.dry_run {
            return Ok(());
        }
        let project = self.snapshot.project;
        if !project.repo.head_contains(done.proven.commit)? {
            let Completion { row, proven, seat, .. } = done.clone();
            return Err(Error::Elsewhere { row, proven, seat }.into());
        }
        let message = done.message(&self.snapshot.row(done.row)?.text());
        accepted.changed |= done.commit(project, &message)?;
        accepted.landed = true;
        Ok(())
    }
}

/// Refuses, before anything is done, a push that could never be made.
pub(super) fn check_can_push(project: &Project) -> Result<()> {
    if project.repo.origin().is_some() && project.repo.head()?.branch.is_none() {
        return Err(Error::Detached.into());
    }
    Ok(())
}

/// Pushes the checked-out branch. False if there is nowhere to push it.
pub(super) fn push(project: &Project) -> Result<bool> {
    let branch = project.repo.head()?.branch;
    if branch.is_none() && project.repo.origin().is_some() {
        let why = "HEAD is detached".to_owned();
        return Err(Error::NotPushed { why }.into());
    }
    push_branch(project, &branch.unwrap_or_default())
}

/// False if there is nowhere to push it.
pub(super) fn push_branch(project: &Project, branch: &str) -> Result<bool> {
    let Some(remote) = project.repo.origin() else {
        project.context().warn("there is no remote to push to");
        return Ok(false);
    };
    match project.repo.push_branch(branch, &remote)? {
        Ok(()) => Ok(true),
        Err(why) => Err(Error::NotPushed { why }.into()),
    }
}

#[cfg(test)]
mod tests;
