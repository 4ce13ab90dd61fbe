//! Tells a row's own commits from those that were pulled or merged in since its first claim.
//!
//! A commit is the row's own if HEAD's reflog shows that it was made in this worktree, or if it is on the branch of
//! an earlier holder. Whatever cannot be told that way gives no answer rather than a guess.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::commits::{closed_by, completed_by, rows_named_by};
use crate::base::error::Result;
use crate::base::id::RowId;
use crate::base::time::Stamp;
use crate::board::claim::{Claim, GRACE};
use crate::board::{Board, Journal};
use crate::git::history::Commit;
use crate::git::trees::{Change, TreePath};
use crate::git::{Oid, Repo};

/// With more commits than this since the first claim, the work is not told.
const MOST_COMMITS: usize = 5000;
const MOST_HEAD_MOVES: usize = 20_000;

/// Where a row's work began, as its journal tells.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// HEAD at the first claim.
    pub base: Option<Oid>,
    /// When the first claim was made.
    pub since: Option<Stamp>,
    /// The branch that the newest claim names.
    branch: Option<String>,
    /// The claims that another seat or another clone held.
    others: Vec<Tenure>,
    counts_shared: bool,
}

#[derive(Clone, Debug)]
struct Tenure {
    branch: Option<String>,
    from: Stamp,
    until: Stamp,
}

impl Origin {
    /// Commits that were weighed as another row's work count as this row's too, even if it has others.
    pub fn with_shared_work(&self) -> Self {
        Self {
            counts_shared: true,
            ..self.clone()
        }
    }

    /// Reads back from `claim`, which is the journal's newest, to the completion before it.
    pub fn of(board: &Board<'_>, journal: &Journal, claim: &Claim) -> Self {
        let mut origin = Self {
            base: claim.work.base,
            branch: claim.work.branch.clone(),
            ..Self::default()
        };
        let clone = board.clone_id();
        let mut later: Option<Claim> = None;
        for (state, _) in journal.history(board) {
            let Some((record, earlier)) = state.record().zip(state.claim()) else {
                break;
            };
            if later.is_some() && earlier.proven().is_some() {
                break;
            }
            if later.as_ref().is_none_or(|later| later.id != earlier.id) {
                if earlier.seat != claim.seat || record.mark.clone != clone {
                    // A claim that was never given back lasted until the next began.
                    let until = match (earlier.expires(), &later) {
                        (Some(_), Some(next)) => next.since,
                        (Some(expires), None) => expires,
                        (None, _) => record.mark.time,
                    };
                    origin.others.push(Tenure {
                        branch: earlier.work.branch.clone(),
                        from: earlier.since,
                        until,
                    });
                }
                origin.since = Some(earlier.since);
            }
            later = Some(earlier.clone());
        }
        origin
    }
}

/// Where the work that is weighed starts.
#[derive(Clone, Copy, Debug)]
pub struct WorkBase {
    /// It has the files of the proven commit, without the work.
    pub commit: Oid,
    /// Whether the same commits were weighed as another row's work, so that either row may have made any change.
    pub is_shared: bool,
}

impl WorkBase {
    pub fn at(commit: Oid) -> Self {
        Self {
            commit,
            is_shared: false,
        }
    }
}

/// The base of the row's work in `head`. `None` if the work cannot be told.
/// `is_plan` names the files whose changes do not count.
pub fn base_of_work(
    repo: &Repo,
    row: RowId,
    origin: &Origin,
    head: Oid,
    is_plan: &dyn Fn(&str) -> bool,
) -> Result<Option<WorkBase>> {
    let Some(first_base) = origin.base.filter(|&base| repo.is_commit(base)) else {
        return Ok(None);
    };
    if first_base == head {
        return Ok(Some(WorkBase::at(head)));
    }
    if let Some(base) = base_by_reflog(repo, row, origin, [first_base, head], is_plan)? {
        return Ok(Some(base));
    }
    // If no file has changed since the claim, it does not matter whose the commits are.
    let changes = repo.changes(first_base, head)?;
    Ok(changes
        .iter()
        .all(|change| is_plan(&change.path.text()))
        .then_some(WorkBase::at(head)))
}

fn base_by_reflog(
    repo: &Repo,
    row: RowId,
    origin: &Origin,
    [first_base, head]: [Oid; 2],
    is_plan: &dyn Fn(&str) -> bool,
) -> Result<Option<WorkBase>> {
    let commits = repo.commits_between(Some(first_base), head, MOST_COMMITS)?;
    let Some(reflog) = Reflog::read(repo)?.filter(|_| commits.len() < MOST_COMMITS) else {
        return Ok(None);
    };
    // The work was amended into the commit that it started from, and nothing else has come since.
    if commits.iter().all(|commit| reflog.made.contains(&commit.id))
        && commits
            .last()
            .is_some_and(|oldest| reflog.amends(oldest.id, first_base))
        && commits
            .iter()
            .rev()
            .skip(1)
            .flat_map(rows_named_by)
            .all(|named| named == row)
    {
        return Ok(Some(WorkBase::at(first_base)));
    }
    let since_claim = SinceClaim {
        repo,
        row,
        origin,
        commits: &commits,
        completions: completions(repo, row, &commits, is_plan)?,
        is_plan,
    };
    let Some(own) = since_claim.own_commits(&reflog, first_base, head)? else {
        return Ok(None);
    };
    if own.is_empty() {
        return Ok(Some(WorkBase::at(head)));
    }
    let unweighed = since_claim.without_accepted_work(&own, &reflog);
    let is_shared = unweighed.is_empty() || (origin.counts_shared && unweighed.len() < own.len());
    let work = if is_shared { own } else { unweighed };
    let commit = match since_claim.newest_without(&work) {
        Some(commit) => Some(commit),
        None => since_claim.undo(&work, head)?,
    };
    Ok(commit.map(|commit| WorkBase { commit, is_shared }))
}

/// The commits that complete a row, each with that row. Words in a subject are not enough: the commit changes a plan,
/// and for `own_row` nothing else.
fn completions(
    repo: &Repo,
    own_row: RowId,
    commits: &[Commit],
    is_plan: &dyn Fn(&str) -> bool,
) -> Result<HashMap<Oid, RowId>> {
    let mut found = HashMap::new();
    for commit in commits {
        let Some(row) = completed_by(commit) else { continue };
        let paths = repo.changed_files(commit.parent.unwrap_or(commit.id), commit.id)?;
        let plans = paths.iter().filter(|path| is_plan(path)).count();
        if plans == paths.len() || (plans > 0 && row != own_row) {
            found.insert(commit.id, row);
        }
    }
    Ok(found)
}

/// What HEAD's reflog says of how commits came to this worktree.
#[derive(Default)]
struct Reflog {
    made: HashSet<Oid>,
    /// The subjects of commits that were amended.
    amended: HashSet<String>,
    /// For each commit that an amend made, the commit that it replaced.
    replaced: HashMap<Oid, Oid>,
    /// HEAD was moved to these by something that we do not know.
    unexplained: HashSet<Oid>,
}

impl Reflog {
    /// `None` if git keeps none, or has missed HEAD's last move.
    fn read(repo: &Repo) -> Result<Option<Self>> {
        let moves = repo.moves_of("HEAD", MOST_HEAD_MOVES)?;
        if moves.first().map(|newest| newest.to) != repo.head()?.commit {
            return Ok(None);
        }
        let mut reflog = Self::default();
        for (at, moved) in moves.iter().enumerate() {
            let (action, rest) = moved.why.split_once(": ").unwrap_or((&moved.why, ""));
            let is_rebase_step = action.ends_with(')')
                && !["(start)", "(finish)", "(abort)", "(reset)"]
                    .iter()
                    .any(|end| action.ends_with(end));
            match action.split(' ').next().unwrap_or_default() {
                "cherry-pick" if rest == "fast-forward" => {}
                "commit" | "cherry-pick" | "revert" | "am" => _ = reflog.made.insert(moved.to),
                "rebase" | "pull" if is_rebase_step => _ = reflog.made.insert(moved.to),
                "rebase" | "pull" | "merge" | "checkout" | "reset" | "clone" | "initial" | "Branch" => {}
                _ => _ = reflog.unexplained.insert(moved.to),
            }
            if action == "commit (amend)" {
                reflog.amended.insert(rest.to_owned());
                reflog
                    .replaced
                    .extend(moves.get(at + 1).map(|before| (moved.to, before.to)));
            }
        }
        Ok(Some(reflog))
    }

    /// Whether `commit` was made from `original` by amends alone.
    fn amends(&self, commit: Oid, original: Oid) -> bool {
        let older = std::iter::successors(Some(commit), |commit| self.replaced.get(commit).copied());
        // An amend that changes nothing within one second gives the same commit again.
        older.take(self.replaced.len() + 1).any(|commit| commit == original)
    }
}

/// The commits since a row's first claim, each before its parents.
struct SinceClaim<'a> {
    repo: &'a Repo,
    row: RowId,
    origin: &'a Origin,
    commits: &'a [Commit],
    completions: HashMap<Oid, RowId>,
    is_plan: &'a dyn Fn(&str) -> bool,
}

impl SinceClaim<'_> {
    fn own_commits(&self, reflog: &Reflog, first_base: Oid, head: Oid) -> Result<Option<HashSet<Oid>>> {
        // A rebase may have copied commits from before the claim. A copy keeps its date and its subject.
        let mut rewritten = Vec::new();
        if !self.repo.contains(head, first_base) {
            rewritten = self.repo.commits_between(Some(head), first_base, MOST_COMMITS)?;
        }
        let rewritten: HashSet<_> = rewritten.iter().map(|old| (old.authored, old.subject())).collect();
        let mut own = HashSet::new();
        let mut arrived = Vec::new();
        for commit in self.commits.iter().filter(|commit| self.may_be_work(commit)) {
            if rewritten.contains(&(commit.authored, commit.subject())) {
                if reflog.amended.contains(commit.subject()) {
                    return Ok(None);
                }
            } else if reflog.made.contains(&commit.id) || closed_by(&commit.message).contains(&self.row) {
                own.insert(commit.id);
            } else if reflog.unexplained.contains(&commit.id) && !self.changes(commit)?.is_empty() {
                return Ok(None);
            } else {
                arrived.push(commit);
            }
        }
        for tenure in &self.origin.others {
            match self.commits_of_branch(tenure.branch.as_deref())? {
                Some(theirs) => own.extend(arrived.iter().map(|commit| commit.id).filter(|id| theirs.contains(id))),
                None if self.has_work_from(tenure, &arrived)? => return Ok(None),
                None => {}
            }
        }
        // The holder may have worked in one worktree, and merged the branch in another.
        if own.is_empty() && self.origin.branch != self.repo.head()?.branch {
            let theirs = self.commits_of_branch(self.origin.branch.as_deref())?;
            match theirs {
                Some(theirs) => own.extend(arrived.iter().map(|commit| commit.id).filter(|id| theirs.contains(id))),
                None if !arrived.is_empty() && !self.is_trunk(self.origin.branch.as_deref())? => return Ok(None),
                None => {}
            }
        }
        Ok(Some(own))
    }

    fn may_be_work(&self, commit: &Commit) -> bool {
        let closed = closed_by(&commit.message);
        let is_anothers = !closed.is_empty() && !closed.contains(&self.row);
        commit.merged.is_empty() && !is_anothers && !self.completions.contains_key(&commit.id)
    }

    /// What was committed before another row was accepted here has been weighed as that row's work.
    fn without_accepted_work(&self, own: &HashSet<Oid>, reflog: &Reflog) -> HashSet<Oid> {
        let mut weighed = HashSet::new();
        for commit in self.commits {
            let accepts_another = self.completions.get(&commit.id).is_some_and(|row| *row != self.row);
            if weighed.contains(&commit.id) || (accepts_another && reflog.made.contains(&commit.id)) {
                weighed.extend(commit.parents());
            }
        }
        own.difference(&weighed).copied().collect()
    }

    /// Whether any of these commits was written while that holder had the row.
    fn has_work_from(&self, tenure: &Tenure, arrived: &[&Commit]) -> Result<bool> {
        for commit in arrived {
            let is_within = commit.authored.plus(GRACE) >= tenure.from && commit.authored <= tenure.until.plus(GRACE);
            if is_within && !self.changes(commit)?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The commits that a branch has and the default branch lacks. `None` if the branch is gone or has none.
    fn commits_of_branch(&self, branch: Option<&str>) -> Result<Option<HashSet<Oid>>> {
        let Some(branch) = branch else { return Ok(None) };
        if self.is_trunk(Some(branch))? {
            return Ok(None);
        }
        let mut found = HashSet::new();
        for tip in self.tips(branch)? {
            let commits = self.repo.commits_between(self.origin.base, tip, MOST_COMMITS)?;
            found.extend(commits.iter().map(|commit| commit.id));
        }
        for trunk in self.repo.trunk_names()? {
            for tip in self.tips(&trunk)? {
                for commit in self.repo.commits_between(self.origin.base, tip, MOST_COMMITS)? {
                    found.remove(&commit.id);
                }
            }
        }
        Ok(Some(found).filter(|found| !found.is_empty()))
    }

    fn is_trunk(&self, branch: Option<&str>) -> Result<bool> {
        Ok(self
            .repo
            .trunk_names()?
            .iter()
            .any(|trunk| Some(trunk.as_str()) == branch))
    }

    /// The branch here, and as each remote was last seen to have it.
    fn tips(&self, branch: &str) -> Result<Vec<Oid>> {
        let remotes = self.repo.remotes();
        let tracking = remotes
            .iter()
            .map(|remote| format!("refs/remotes/{}/{branch}", remote.as_str()));
        let mut tips = Vec::new();
        for name in tracking.chain([format!("refs/heads/{branch}")]) {
            tips.extend(self.repo.find_commit(&name)?);
        }
        Ok(tips)
    }

    /// The one commit that has all the other commits and none of `own`, as after a rebase or a merge of the
    /// default branch.
    fn newest_without(&self, own: &HashSet<Oid>) -> Option<Oid> {
        let mut with_work = own.clone();
        let mut below = Vec::new();
        for commit in self.commits.iter().rev() {
            if !own.contains(&commit.id) && !commit.parents().any(|parent| with_work.contains(&parent)) {
                continue;
            }
            if !own.contains(&commit.id) && commit.merged.is_empty() {
                return None;
            }
            with_work.insert(commit.id);
            below.extend(commit.parents().filter(|parent| !with_work.contains(parent)));
        }
        let has_all = |newest: &Oid| below.iter().all(|&other| self.repo.contains(*newest, other));
        below.iter().rev().copied().find(has_all)
    }

    /// `head` with each file put back as it was before `own` changed it. `None` if another commit changed it too.
    fn undo(&self, own: &HashSet<Oid>, head: Oid) -> Result<Option<Oid>> {
        let mut files: BTreeMap<TreePath, Change> = BTreeMap::new();
        for commit in self.commits.iter().rev().filter(|commit| own.contains(&commit.id)) {
            for change in self.changes(commit)? {
                match files.get_mut(&change.path) {
                    Some(so_far) if so_far.new == change.old => so_far.new = change.new,
                    Some(_) => return Ok(None),
                    None => _ = files.insert(change.path.clone(), change),
                }
            }
        }
        let mut undone = Vec::new();
        for (path, change) in files {
            if self.repo.version_at(head, &path)? != change.new {
                return Ok(None);
            }
            undone.push((path, change.old));
        }
        Ok(Some(self.repo.commit_with(head, &undone)?))
    }

    /// What a commit changes, plans aside.
    fn changes(&self, commit: &Commit) -> Result<Vec<Change>> {
        let mut changes = self.repo.changes(commit.parent.unwrap_or(commit.id), commit.id)?;
        changes.retain(|change| !(self.is_plan)(&change.path.text()));
        Ok(changes)
    }
}
