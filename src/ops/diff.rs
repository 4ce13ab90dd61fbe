//! `diff`: finds a row's work, for git to show.

use serde::Serialize;
use snafu::Snafu;

use crate::base::context::Context;
use crate::base::error::{Advice, Advise, Code, Failure, Result};
use crate::base::hint::{Command, hint};
use crate::base::id::RowId;
use crate::git::Oid;
use crate::project::Project;
use crate::status::Snapshot;

#[derive(Debug, Snafu)]
#[snafu(display("this clone has no work on {row}"))]
struct NoWork {
    row: RowId,
}

impl Advise for NoWork {
    fn advice(&self) -> Advice {
        let show = Command::new("show").row(self.row);
        Code::NoChanges.advise(hint![
            show,
            " says where it stands; `git fetch` brings work from elsewhere"
        ])
    }
}

/// A row's work is what changed from `base` to `shown`, but for the plan.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Difference {
    /// Its id.
    pub row: RowId,
    /// The commit that the work starts from.
    pub base: Oid,
    /// Its last commit.
    pub tip: Oid,
    /// `tip`, or while the row is worked on a tree that also has what is not committed yet.
    pub shown: Oid,
    /// The branch that keeps it, until it lands.
    pub branch: Option<String>,
    /// Whether the row is completed.
    pub landed: bool,
    #[serde(skip)]
    project: Project,
}

pub fn diff(context: &Context, row: RowId) -> Result<Difference> {
    let project = Project::open(context)?;
    let text = project.read()?;
    let snapshot = Snapshot::new(&project, &text);
    let work = snapshot.work_of(snapshot.row(row)?)?.ok_or(NoWork { row })?;
    Ok(Difference {
        row,
        base: work.base,
        tip: work.tip,
        shown: project.repo.with_uncommitted(work.tip, work.folder.as_deref())?,
        branch: work.branch,
        landed: work.landed,
        project,
    })
}

impl Difference {
    /// Becomes `git diff`, with the user's options and paths, and so returns only if that cannot start.
    pub fn show_in_git(&self, options: &[String], paths: &[String]) -> Failure {
        let Project { repo, plan } = &self.project;
        repo.become_diff([self.base, self.shown], options, paths, plan.as_str())
            .into()
    }
}
