//! Runs a row's proof on one commit, and weighs the evidence.

use super::check::Checked;
use super::verdict::Verdict;
use crate::base::error::Result;
use crate::base::time::Span;
use crate::config::{Settings, Strictness};
use crate::evidence::proof::Provers;
use crate::evidence::{self, Inquiry, Policy, ReceiptNote, Rules, WorkBase};
use crate::git::Oid;
use crate::plan::Doubt;
use crate::project::Project;

/// Where a row's work starts.
#[derive(Clone, Copy, Debug)]
pub enum Base {
    /// The caller made the work on top of this commit.
    Exact(Oid),
    /// A person says that it starts here, and the receipt says so.
    Given(Oid),
    /// It is what this worktree has committed since the row's first claim. The commit to prove must be HEAD.
    OfClaim,
    /// The work was judged where it was accepted. It is only proven again, which must run a test.
    Arrived,
}

#[derive(Clone, Debug)]
pub struct Prove<'a> {
    pub row: &'a Checked,
    pub base: Base,
    pub commit: Oid,
    pub settings: &'a Settings,
    /// The least strictness. The settings can ask for more, here or at the base.
    pub strictness: Strictness,
    /// Doubts to allow beside the row's own.
    pub allow: Vec<Doubt>,
    /// Makes the extra runs even where no doubt would refuse.
    pub weighs_all: bool,
    /// For each command. `None` leaves it to the settings.
    pub timeout: Option<Span>,
}

impl<'a> Prove<'a> {
    pub fn new(row: &'a Checked, base: Base, commit: Oid, settings: &'a Settings) -> Self {
        Self {
            row,
            base,
            commit,
            settings,
            strictness: Strictness::Off,
            allow: Vec::new(),
            weighs_all: false,
            timeout: None,
        }
    }
}

/// A proof that fails is a verdict, not an error. The project's context gets the events, and can cancel.
pub fn prove(project: &Project, provers: &Provers, request: &Prove<'_>) -> Result<Verdict> {
    let Prove { row, commit, .. } = *request;
    let repo = &project.repo;
    let mut notes = row.notes.clone();
    let base = match request.base {
        Base::Exact(base) => Some(WorkBase::at(base)),
        Base::Given(base) => {
            notes.push(ReceiptNote::BaseGiven(base));
            Some(WorkBase::at(base))
        }
        Base::Arrived => None,
        Base::OfClaim if row.claim.is_none() => Some(WorkBase::at(commit)),
        Base::OfClaim => evidence::base_of_work(repo, row.row, &row.origin, commit, &|file| provers.is_plan(file))?,
    };
    let base = match base {
        Some(base) if base.is_shared && !row.may_share_work() => Some(WorkBase::at(commit)),
        base => base,
    };
    let first_base = row.origin.base.filter(|&first| repo.is_commit(first));
    let before = base.map(|base| base.commit).or(first_base);
    let judged_by = before.filter(|_| !matches!(request.base, Base::Arrived));
    let rules = Rules::new(repo, request.settings, judged_by.into_iter().chain([commit]))?;
    let conditions = rules.conditions(project.context()).with_timeout(request.timeout);
    let policy = Policy {
        strictness: request.strictness.max(rules.strictness()),
        allowed: [row.allow.as_slice(), &request.allow].concat(),
        is_chore: row.allow.contains(&Doubt::AlreadyGreen),
    };
    let inquiry = Inquiry {
        project,
        provers,
        subject: &row.subject,
        rules: &rules,
        conditions: &conditions,
        timeout: request.timeout,
        base,
        before,
        work: provers.tree(project, commit)?,
        weighs: request.weighs_all || policy.strictness > Strictness::Off,
    };
    let weighed = inquiry.conduct(&policy)?;
    if weighed.suite_failed_before {
        notes.push(ReceiptNote::SuiteFailedBefore);
    }
    if weighed.is_empty && weighed.ran.is_none() && row.claim.is_some() {
        notes.push(ReceiptNote::NothingChanged);
    }
    if weighed.ran.is_some() && evidence::is_setup_uncommitted(repo, commit, request.settings)? {
        notes.push(ReceiptNote::UncommittedSetup);
    }
    // Nobody can allow a row's own proof to fail in a new way.
    let fails_anew = weighed.breaks_suite && weighed.ran.as_ref().is_some_and(|ran| !ran.passed());
    Ok(Verdict {
        row: row.row,
        seat: row.seat.clone(),
        commit,
        content: inquiry.work.content,
        ran: weighed.ran,
        is_proven: weighed.is_proven && !fails_anew,
        failed_suite: weighed.failed_suite,
        evidence: weighed.evidence,
        notes,
        observed: row.observed.clone(),
    })
}
