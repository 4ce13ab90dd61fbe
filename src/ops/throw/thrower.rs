//! Claims one row for a person or an interactive agent, and gives them all that they need to start.

use super::{Source, Throw, claim};
use crate::base::context::Context;
use crate::base::error::{Failure, Result};
use crate::base::hint::{Command, hint};
use crate::base::id::RowId;
use crate::base::time::Span;
use crate::board::claim::{Claim, Reopen, action};
use crate::board::{self, Board, Writer};
use crate::ops::amp::{Holding, Resume};
use crate::packet::Standing;
use crate::plan::Row;
use crate::status::Snapshot;
use crate::workspace::EarlierWork;
use crate::workspace::seats::{Conversation, Origin, RowFolder};

/// Why a row was not claimed.
pub(super) enum Miss {
    /// The row itself cannot be claimed, whoever asks.
    Unfit(Failure),
    Board(board::Error),
    Fault(Failure),
}

impl From<Miss> for Failure {
    fn from(miss: Miss) -> Self {
        match miss {
            Miss::Unfit(failure) | Miss::Fault(failure) => failure,
            Miss::Board(error) => error.into(),
        }
    }
}

pub(super) struct Thrower<'a> {
    pub source: &'a Source,
    pub snapshot: Snapshot<'a>,
    pub writer: Writer<'a>,
    pub deleted_upstream: Vec<RowId>,
    throw: &'a Throw,
}

impl<'a> Thrower<'a> {
    pub fn new(source: &'a Source, board: &'a Board<'a>, throw: &'a Throw) -> Result<Self> {
        let snapshot = Snapshot::new(&source.project, &source.text);
        Ok(Self {
            writer: Writer::new(board, &source.settings, throw.mode)?,
            deleted_upstream: source.deleted_upstream(&snapshot.plan)?,
            source,
            snapshot,
            throw,
        })
    }

    fn context(&self) -> &Context {
        self.source.project.context()
    }

    fn lease(&self) -> Span {
        self.throw.lease.unwrap_or(self.source.settings.lease())
    }

    pub fn take_by_id(&self, id: RowId) -> Result<Resume> {
        let row = self.snapshot.row(id);
        let row = row.map_err(|failure| self.source.explain_missing(failure))?;
        if self.deleted_upstream.contains(&id) {
            self.context().warn(format!(
                "this plan is behind its upstream, which has deleted {id}; run `git pull` before you work on it"
            ));
        }
        Ok(self.take(row)?)
    }

    pub fn take(&self, row: &Row<'_>) -> Result<Resume, Miss> {
        let (snapshot, site) = (&self.snapshot, &self.source.site);
        let folder = self
            .source
            .target
            .as_ref()
            .map(|target| target.folder_for(row.id, &self.throw.seat));
        let mut holding = Holding {
            seat: &self.throw.seat,
            standing: Holding::standing(self.writer.remote().is_some(), snapshot, &self.source.settings),
            settings: &self.source.settings,
            folder: folder.transpose().map_err(Miss::Fault)?,
            claim: None,
            branch: None,
        };
        claim::check(snapshot, &self.writer, row, &self.throw.seat).map_err(Miss::Unfit)?;
        let fits = site.check_packet_fits(snapshot, row, &holding, self.throw.budget);
        fits.map_err(Miss::Unfit)?;

        let throw = self.action(row, holding.folder.as_ref());
        let claim = claim::write(snapshot, &self.writer, throw).map_err(Miss::Board)?;
        self.remember(&claim);
        holding.branch = self
            .prepare(row, &claim, holding.folder.as_ref())
            .map_err(Miss::Fault)?;
        holding.claim = Some(&claim);
        snapshot.warn_if_unclean(self.context());
        self.say_who_decided(&claim, holding.standing);
        site.resume(snapshot, row, &holding, self.throw.budget)
            .map_err(Miss::Fault)
    }

    fn action(&self, row: &Row<'_>, folder: Option<&RowFolder>) -> action::Throw {
        let site = &self.source.site;
        action::Throw {
            paths: row.paths(),
            allow: row.allow(),
            scope: Some(row.scope_hash()),
            base: site.commit,
            branch: match folder {
                Some(folder) => Some(folder.binding.branch.clone()),
                None => site.branch.clone(),
            },
            adopt: self.throw.adopt,
            reopen: if self.throw.reopen {
                Reopen::Always
            } else {
                self.snapshot.reopen(row.id)
            },
            ..action::Throw::new(row.id, self.throw.seat.clone(), self.lease(), row.proof_hash())
        }
    }

    /// Makes the row's worktree, if it is to have one. Gives the branch with earlier work that the seat has yet to take in.
    fn prepare(&self, row: &Row<'_>, claim: &Claim, folder: Option<&RowFolder>) -> Result<Option<String>> {
        let Source {
            project,
            settings,
            site,
            ..
        } = self.source;
        let earlier = || EarlierWork::before(project, claim, site.commit);
        let (Some(target), Some(folder)) = (&self.source.target, folder) else {
            return Ok(earlier()?.map(|earlier| self.keep_naming(claim, earlier.branch)));
        };
        let fetched = |work: EarlierWork| work.fetched(&project.repo, self.writer.remote());
        let opened = target.open(folder, settings, row, || earlier()?.map(fetched).transpose());
        if opened.is_err() {
            let back = action::Return {
                claim: Some(claim.id),
                note: claim.note.clone(),
                branch: earlier()?.map(|earlier| earlier.branch),
                ..action::Return::new(claim.row, claim.seat.clone())
            };
            if let Err(error) = self.writer.write(&target.home.plan, back, self.context().now()) {
                self.context()
                    .warn(format!("{} still holds {}: {error}", claim.seat, claim.row));
            }
        }
        opened
    }

    /// The claim has just named this worktree's branch, but the work is still on the last owner's.
    fn keep_naming(&self, claim: &Claim, branch: String) -> String {
        if claim.work.branch.as_ref() != Some(&branch) {
            let renew = action::Renew {
                claim: Some(claim.id),
                branch: Some(branch.clone()),
                ..action::Renew::new(claim.row, claim.seat.clone(), self.lease())
            };
            let plan = &self.source.project.plan;
            if let Err(error) = self.writer.write(plan, renew, self.context().now()) {
                self.context()
                    .warn(format!("the board no longer names {branch}: {error}"));
            }
        }
        branch
    }

    /// The claim stands even if this clone cannot note where it was made.
    fn remember(&self, claim: &Claim) {
        let project = &self.source.project;
        let conversation = self.throw.conversation.clone();
        let conversation = conversation.or_else(|| Conversation::of(self.context(), &claim.seat));
        let is_open = |id| self.snapshot.plan.row(id).is_none_or(|row| !row.is_completed());
        let origin = Origin::new(&project.repo, &project.plan, claim, conversation);
        if let Err(error) = origin.remember(&project.repo, is_open) {
            self.context()
                .warn(format!("hooks will not find this claim: {}", Failure::from(error)));
        }
    }

    fn say_who_decided(&self, claim: &Claim, standing: Standing) {
        let holds = format!("{} holds {} for {}, ", claim.seat, claim.row, self.lease());
        self.context()
            .note(match (self.writer.board.remote_of(self.snapshot.key), standing) {
                (Some(remote), Standing::Confirmed) => hint![holds, format!("confirmed by {remote}")],
                (Some(remote), _) => hint![
                    holds,
                    "unconfirmed until ",
                    Command::new("sync"),
                    format!(" reaches {remote}")
                ],
                (None, Standing::Confirmed | Standing::Offline) => hint![holds, "on this clone's own board"],
                (None, Standing::NoRemote) => hint![
                    holds,
                    "unconfirmed: the board is shared, and this checkout has no remote"
                ],
            });
    }
}
