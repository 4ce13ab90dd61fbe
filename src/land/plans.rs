//! The versions of a plan that a landing reads.

use super::error::Error;
use crate::base::error::Result;
use crate::git::Oid;
use crate::plan;
use crate::project::Project;

/// `[base, ours, theirs]` merged, or `None` if they conflict.
pub fn merge_plans(texts: [&str; 3]) -> Option<String> {
    // The length of a conflict marker, which is never written: a merge that needs one is refused.
    const MARKER: usize = 7;
    let merged = plan::merge(texts, MARKER);
    (merged.conflicts == 0).then_some(merged.text)
}

/// The plan as HEAD has it, or as the file has it if HEAD has none.
#[derive(Clone, Debug)]
pub struct ServedPlan {
    pub text: String,
    pub head: Option<Oid>,
    /// Whether the worktree and the index agree with HEAD.
    pub is_committed: bool,
}

impl ServedPlan {
    /// Another accept is never seen half done.
    pub fn read(project: &Project) -> Result<Self> {
        let _lock = project.lock()?;
        let text = project.read()?;
        let head = project.repo.head()?.commit;
        let is_committed = project.is_committed(head, &text)?;
        let served = if is_committed { None } else { project.served()? };
        let (head, text) = served.map_or((head, text), |(head, served)| (Some(head), served));
        Ok(Self {
            text,
            head,
            is_committed,
        })
    }

    /// A plan that a commit has.
    pub fn at(commit: Oid, text: String) -> Self {
        Self {
            text,
            head: Some(commit),
            is_committed: true,
        }
    }

    /// HEAD, whatever uncommitted changes the plan has.
    pub fn tip(&self, project: &Project) -> Result<Oid, Error> {
        self.head.ok_or_else(|| Error::Uncommitted {
            plan: project.plan.clone(),
        })
    }

    /// HEAD, provided that the plan has no uncommitted change.
    pub fn clean_head(&self, project: &Project) -> Result<Oid, Error> {
        self.head
            .filter(|_| self.is_committed)
            .ok_or_else(|| Error::Uncommitted {
                plan: project.plan.clone(),
            })
    }
}

/// A commit that is killed after it has moved the branch leaves the old plan in the index, where the next commit
/// would undo the row. Any edit of the plan mends that first, even one that changes nothing.
pub fn restage_plan(project: &Project) -> Result<()> {
    project.edit(None, |text| Ok(text.to_owned())).map(drop)
}
