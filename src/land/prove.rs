//! Builds the commit that would land, runs the row's proof on it, and weighs the evidence.

use super::entry::Entry;
use super::outcome::Refusal;
use super::{Verdict, Work};
use crate::base::context::CancelToken;
use crate::base::error::Result;
use crate::base::fault;
use crate::config::Strictness;
use crate::evidence::proof::Provers;
use crate::evidence::{self, Doubted, Inquiry, Origin, Policy, Receipt, ReceiptNote, Rules, Weighed, WorkBase};
use crate::git::Oid;
use crate::plan::{Doubt, Plan};
use crate::project::Project;

impl Entry {
    /// Builds the work on `on`, tells `built` the result, and proves that. Gives a verdict only if it passes.
    pub fn try_on(
        &self,
        project: &Project,
        provers: &Provers,
        on: Oid,
        cancel: CancelToken,
        built: impl FnOnce(Oid) -> Result<()>,
    ) -> Result<Result<Verdict, Refusal>> {
        let commit = match self.changes.build(project, on)? {
            Ok(commit) => commit,
            Err(conflict) => return Ok(Err(Refusal::Conflict(conflict))),
        };
        built(commit)?;
        fault::point("run-rebased");
        let project = &project.within(&project.context().with_cancel(cancel));
        let verdict = Attempt {
            project,
            provers,
            entry: self,
            commit,
        }
        .prove(on)?;
        if !verdict.weighed.passes() {
            return Ok(Err(Refusal::Verdict(Box::new(verdict))));
        }
        Ok(Ok(verdict))
    }
}

/// One try at proving a row. The project's context gets the events, and can cancel.
struct Attempt<'a> {
    project: &'a Project,
    provers: &'a Provers,
    entry: &'a Entry,
    /// What would land.
    commit: Oid,
}

impl Attempt<'_> {
    /// `on` is what the commit was built on. A proof that fails is a verdict, not an error.
    fn prove(&self, on: Oid) -> Result<Verdict> {
        let Entry {
            request,
            checked,
            given_base,
            ..
        } = self.entry;
        let base = match (&request.work, given_base) {
            // It was judged where it was accepted. It is only proven again, which must run a test.
            (Work::Arrived { .. }, _) => None,
            (_, Some(given)) => Some(WorkBase::at(*given)),
            (Work::Branch(_), None) => Some(WorkBase::at(on)),
            (Work::Head, None) if checked.claim.is_none() => Some(WorkBase::at(self.commit)),
            (Work::Head, None) => self.base_of_work(&checked.origin)?,
        };
        let mut verdict = self.weigh_from(base)?;
        self.weigh_from_first_base(&mut verdict)?;
        Ok(verdict)
    }

    fn base_of_work(&self, origin: &Origin) -> Result<Option<WorkBase>> {
        let is_plan = |file: &str| self.provers.is_plan(file);
        evidence::base_of_work(
            &self.project.repo,
            self.entry.checked.row,
            origin,
            self.commit,
            &is_plan,
        )
    }

    /// `base` is `None` where the work cannot be told from other commits.
    fn weigh_from(&self, base: Option<WorkBase>) -> Result<Verdict> {
        let Self {
            project,
            provers,
            commit,
            ..
        } = *self;
        let Entry {
            request,
            checked,
            settings,
            ..
        } = self.entry;
        let repo = &project.repo;
        let first_base = checked.origin.base.filter(|&first| repo.is_commit(first));
        let before = base.map(|base| base.commit).or(first_base);
        let judged_by = before.filter(|_| !matches!(request.work, Work::Arrived { .. }));
        let rules = Rules::new(repo, settings, judged_by.into_iter().chain([commit]))?;
        let policy = self.policy(&rules);
        let inquiry = Inquiry {
            project,
            provers,
            subject: &checked.subject,
            rules: &rules,
            conditions: &rules.conditions(project.context()).with_timeout(request.timeout),
            timeout: request.timeout,
            base,
            before,
            work: provers.tree(project, commit)?,
            weighs: request.dry_run || policy.strictness > Strictness::Off,
        };
        let weighed = inquiry.conduct(&policy)?;
        Ok(Verdict {
            row: checked.row,
            seat: checked.seat.clone(),
            commit,
            content: inquiry.work.content,
            notes: self.notes(&weighed)?,
            weighed,
            observed: checked.observed.clone(),
        })
    }

    fn policy(&self, rules: &Rules) -> Policy {
        let Entry { request, checked, .. } = self.entry;
        let mut strictness = request.strictness;
        let mut allowed = [checked.allow.as_slice(), &request.allow].concat();
        if let (Work::Arrived { .. }, Some(recorded)) = (&request.work, self.entry.recorded()) {
            // No doubt may be new since the work was judged.
            let earlier = Receipt::evidence_in(&recorded.proven.receipt).doubts;
            allowed.extend(earlier.iter().map(|doubted| doubted.doubt));
            strictness = Strictness::Cheats;
        }
        Policy {
            strictness: strictness.max(rules.strictness()),
            allowed,
            is_chore: checked.allow.contains(&Doubt::AlreadyGreen),
        }
    }

    fn notes(&self, weighed: &Weighed) -> Result<Vec<ReceiptNote>> {
        let Entry {
            checked,
            settings,
            given_base,
            ..
        } = self.entry;
        let mut notes = checked.notes.clone();
        notes.extend(given_base.map(ReceiptNote::BaseGiven));
        if weighed.suite_failed_before {
            notes.push(ReceiptNote::SuiteFailedBefore);
        }
        if weighed.is_empty && weighed.ran.is_none() && checked.claim.is_some() {
            notes.push(ReceiptNote::NothingChanged);
        }
        if weighed.ran.is_some() && evidence::is_setup_uncommitted(&self.project.repo, self.commit, settings)? {
            notes.push(ReceiptNote::UncommittedSetup);
        }
        Ok(notes)
    }

    /// The row's test may be green already through its own earlier work, which has landed or went with another row's.
    /// The base of that work still shows it going from red to green. Every other doubt is about the new work alone.
    fn weigh_from_first_base(&self, verdict: &mut Verdict) -> Result<()> {
        let Weighed {
            evidence,
            may_share_work,
            ..
        } = &mut verdict.weighed;
        let is_green = |doubted: &Doubted| doubted.doubt == Doubt::AlreadyGreen && !doubted.allowed;
        if !evidence.doubts.iter().any(is_green) {
            return Ok(());
        }
        let first_base = match self.base_before_landing()? {
            None if *may_share_work => self.base_of_shared_work()?,
            found => found,
        };
        let Some(first_base) = first_base else { return Ok(()) };
        let shown = self.weigh_from(Some(WorkBase::at(first_base)))?.weighed.evidence;
        if shown.failed_without_work {
            evidence.doubts.retain(|doubted| !is_green(doubted));
            evidence.failed_without_work = true;
            evidence.red_to_green = shown.red_to_green;
        }
        Ok(())
    }

    /// The row's first base, if it has landed since and was sent back.
    fn base_before_landing(&self) -> Result<Option<Oid>> {
        let (repo, checked) = (&self.project.repo, &self.entry.checked);
        let text = self.project.plan_at(self.commit)?.unwrap_or_default();
        let receipt = Receipt::newest(&Plan::parse(&text), checked.row).and_then(|receipt| receipt.commit);
        let landed = receipt.map(|digits| repo.find_commit(digits)).transpose()?;
        let has_landed_since = |base| landed.is_some_and(|landed| landed.is_none_or(|it| !repo.contains(base, it)));
        Ok(checked
            .origin
            .base
            .filter(|&base| repo.is_commit(base) && has_landed_since(base)))
    }

    /// Where the work at HEAD starts, if some of its commits were weighed as another row's.
    fn base_of_shared_work(&self) -> Result<Option<Oid>> {
        if !matches!(self.entry.request.work, Work::Head) || self.entry.given_base.is_some() {
            return Ok(None);
        }
        let base = self.base_of_work(&self.entry.checked.origin.with_shared_work())?;
        Ok(base.filter(|base| base.is_shared).map(|base| base.commit))
    }
}
