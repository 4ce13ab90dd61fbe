//! A branch of this clone that work lands on. Moving it overwrites nothing that is not committed.

use serde::{Deserialize, Serialize};

use super::Error;
use crate::base::error::Result;
use crate::base::{fault, fs};
use crate::git::{Oid, WorktreeLock};
use crate::land::plans::merge_plans;
use crate::plan;
use crate::project::Project;
use crate::workspace::seats::Binding;

#[derive(Clone, Debug)]
pub struct Branch {
    pub name: String,
    /// In the worktree of the project that is given to each method. If not, it is in none.
    pub is_checked_out: bool,
}

/// Kept in a file while a landing passes under uncommitted edits of the plan, so that a kill loses none.
#[derive(Debug, Serialize, Deserialize)]
struct Passage {
    from: Oid,
    to: Oid,
    /// The blob and the mode that the index had.
    staged: (Oid, u32),
}

impl Branch {
    /// The branch that is checked out. This waits for a landing that outlived its process, and finishes it.
    pub fn checked_out(project: &Project) -> Result<Self> {
        finish_passage(project, &project.lock()?)?;
        Ok(Self {
            name: project.repo.branch_to("land on")?,
            is_checked_out: true,
        })
    }

    /// The branch that `branch` merges into, and the project in the worktree that has it, or else in this one.
    ///
    /// That is the branch that `throw --worktree` started from, else that of the clone's first worktree, else the
    /// default branch.
    pub fn above(project: &Project, branch: &str) -> Result<(Project, Self)> {
        let repo = &project.repo;
        let checked_out = repo.checked_out_branches()?;
        let under_way = repo
            .branches_under_way()
            .into_iter()
            .map(|busy| (busy.root, busy.branch));
        let mut in_use = checked_out.iter().cloned().chain(under_way);
        let first = in_use.find(|(root, name)| root == repo.main_root() && name != branch);
        let name = match (Binding::of(repo)?, first) {
            (Some(binding), _) => binding.target,
            (None, Some((_, name))) => name,
            (None, None) => default_branch(project)?.ok_or_else(|| Error::NoTarget {
                branch: branch.to_owned(),
            })?,
        };
        let Some((root, _)) = checked_out.iter().find(|(_, other)| *other == name) else {
            let is_checked_out = false;
            return Ok((project.clone(), Self { name, is_checked_out }));
        };
        let home = project.in_worktree(root)?;
        let target = Self::checked_out(&home)?;
        Ok((home, target))
    }

    /// Its tip, if work can land on it now.
    pub fn tip(&self, project: &Project) -> Result<Oid> {
        let repo = &project.repo;
        repo.check_can_commit()?;
        if let Some(busy) = repo
            .branches_under_way()
            .into_iter()
            .find(|busy| busy.branch == self.name)
        {
            return Err(Error::Busy { busy }.into());
        }
        if self.is_checked_out && repo.head()?.branch.as_ref() != Some(&self.name) {
            let target = self.name.clone();
            return Err(Error::LeftTarget { target }.into());
        }
        Ok(repo.branch_tip(&self.name)?.ok_or_else(|| Error::NoPlan {
            plan: project.plan.clone(),
            target: self.name.clone(),
        })?)
    }

    /// Fails if [`Branch::advance`] would meet uncommitted files.
    pub fn check_room(&self, project: &Project, from: Oid, to: Oid) -> Result<()> {
        if !self.is_checked_out {
            return Ok(());
        }
        let mut files = project.repo.changed_files(from, to)?;
        files.retain(|file| file != project.plan.as_str());
        let _lock = project.lock()?;
        let files = project.repo.endangered(from, &files)?;
        if !files.is_empty() {
            return Err(Error::InTheWay { files }.into());
        }
        Passage::needed(project, from, to).map(drop)
    }

    /// Fast-forwards it. False, with nothing done, if it is no longer at `from`.
    pub fn advance(&self, project: &Project, from: Oid, to: Oid) -> Result<bool> {
        let lock = project.lock()?;
        if self.tip(project)? != from {
            return Ok(false);
        }
        if !self.is_checked_out {
            if project.repo.worktree_with(&self.name)?.is_some() {
                return Err(Error::TargetMoving {
                    target: self.name.clone(),
                }
                .into());
            }
            project.repo.move_branch(&self.name, Some(from), to)?;
            return Ok(true);
        }
        let Some(passage) = Passage::needed(project, from, to)? else {
            return fast_forward(project, &lock, from, to);
        };
        // Git leaves a file alone when the index already has what the new commit has.
        fs::replace_json(&Passage::file(project), &passage)?;
        let landed = project.plan_at(to)?.unwrap_or_default();
        let moved = lock.stage_bytes(project.plan.as_str(), passage.staged.1, landed.as_bytes());
        fault::point("plan-set-aside");
        let moved = moved
            .map_err(Into::into)
            .and_then(|()| fast_forward(project, &lock, from, to));
        fault::point("plan-passed");
        finish_passage(project, &lock)?;
        moved
    }
}

/// Git writes the files first, and then moves the branch. If someone's commit ends in between, the files are put
/// back, and this gives false.
fn fast_forward(project: &Project, lock: &WorktreeLock<'_>, from: Oid, to: Oid) -> Result<bool> {
    let Err(error) = lock.fast_forward(to) else {
        return Ok(true);
    };
    match project.repo.head()?.commit {
        Some(head) if head != from => {
            lock.take_back_files(from, to, head)?;
            Ok(false)
        }
        _ => Err(error.into()),
    }
}

/// The local branch that is named like the remote's default, else `main` or `master`.
fn default_branch(project: &Project) -> Result<Option<String>> {
    let repo = &project.repo;
    for name in repo.trunk_names()? {
        if repo.branch_tip(&name)?.is_some() {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

impl Passage {
    fn file(project: &Project) -> std::path::PathBuf {
        project
            .repo
            .git_dir()
            .join(format!("shadow-passage-{}", project.plan.key()))
    }

    /// `None` if the plan has no uncommitted edits. An error if they cannot be kept.
    fn needed(project: &Project, from: Oid, to: Oid) -> Result<Option<Self>> {
        let path = project.plan.as_str();
        let in_the_way = || Error::PlanInTheWay {
            plan: project.plan.clone(),
        };
        let working = project.try_read()?.ok_or_else(in_the_way)?;
        if project.is_committed(Some(from), &working)? {
            return Ok(None);
        }
        let staged = project.repo.staged(path)?.ok_or_else(in_the_way)?;
        let passage = Self { from, to, staged };
        for text in [working, passage.staged_text(project)?] {
            passage.carry(project, &text)?.ok_or_else(in_the_way)?;
        }
        Ok(Some(passage))
    }

    fn staged_text(&self, project: &Project) -> Result<String> {
        project.decode(project.repo.blob(self.staged.0, plan::MAX_BYTES)?.unwrap_or_default())
    }

    /// The user's text with the landing's changes.
    fn carry(&self, project: &Project, text: &str) -> Result<Option<String>> {
        let texts = project.plan_at(self.from)?.zip(project.plan_at(self.to)?);
        Ok(texts.and_then(|(before, after)| merge_plans([&before, text, &after])))
    }
}

/// Puts the user's edits back in the index and the file, on top of the landing if it took place.
fn finish_passage(project: &Project, lock: &WorktreeLock<'_>) -> Result<()> {
    let file = Passage::file(project);
    let Some(passage) = fs::read(&file, 1024)?.and_then(|bytes| serde_json::from_slice::<Passage>(&bytes).ok()) else {
        return Ok(());
    };
    let head = project.repo.head()?.commit;
    let staged = passage.staged_text(project)?;
    let stage = |text: &str| lock.stage_bytes(project.plan.as_str(), passage.staged.1, text.as_bytes());
    let has_landed = head.is_some_and(|head| project.repo.contains(head, passage.to));
    let has_same_plan = |head| {
        project
            .repo
            .is_unchanged_since(passage.from, head, project.plan.as_str())
    };
    if !has_landed && head.is_some_and(has_same_plan) {
        stage(&staged)?;
    } else if head == Some(passage.to) {
        passage.carry(project, &staged)?.as_deref().map(stage).transpose()?;
        match passage.carry(project, &project.read()?)? {
            Some(text) => fs::replace(&project.file(), text.as_bytes())?,
            None => project.context().warn(format!(
                "{} was edited during a landing, and lacks its receipt; see `git diff` before you commit it",
                project.plan
            )),
        }
    }
    Ok(fs::remove(&file)?)
}
