//! Where a row is worked on: its branch, its folder and its holder.
//!
//! The branch is what lasts, and the folder can be made again from it. Folders lie outside the user's tree, where the
//! user's own test runners and linters do not find them.
//!
//! | File | Job |
//! |---|---|
//! | `mod` | Opens, saves and clears a [`Workspace`] |
//! | `set_up` | Readies one for work |
//! | `leftovers` | Tells the files that work left outside its commits from those that can be made again |
//! | `for_seat`, `merged` | A seat's folder, from `throw --worktree` until its work is merged |
//! | `for_job` | A job's folder, which goes from row to row |
//! | `earlier` | Which branch has a row's work |
//! | `trunk`, `branch` | Which of its commits are the row's own, and which of those a run made |
//! | `seats` | What this clone remembers about its seats |

mod branch;
mod earlier;
mod for_job;
mod for_seat;
mod leftovers;
mod merged;
pub mod seats;
mod set_up;
mod trunk;

pub use branch::{Branch, Progress, landing_message};
pub use earlier::{EarlierWork, branch_with_work};
pub use for_job::{JobFolder, job_folder_with, row_lock, sweep};
pub use for_seat::{Target, seats_folder};
pub use merged::clear_merged;
pub use trunk::Trunk;

use std::path::{Path, PathBuf};

use snafu::Snafu;

use crate::base::error::{Advice, Advise, Code, Failure, Result};
use crate::base::hint::then_again;
use crate::base::id::{PlanPath, RowId};
use crate::base::{fault, fs};
use crate::config::Settings;
use crate::engine;
use crate::git::{Oid, RowWorktree};
use crate::project::{self, Project};

#[derive(Debug, Snafu)]
enum Error {
    #[snafu(display("a worktree starts from a commit, and {plan} is not committed"))]
    Uncommitted { plan: PlanPath },
    #[snafu(display("{} is in the way", path.display()))]
    InTheWay { path: PathBuf },
    #[snafu(display("cannot write to {}, which has the rows' worktrees", folder.display()))]
    Unwritable { folder: PathBuf, source: std::io::Error },
    #[snafu(display("the work in {} could not be committed, and stays there: {why}", folder.display()))]
    Unsaved { folder: PathBuf, why: String },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::Uncommitted { plan } => Code::PlanUncommitted.advise(project::commit_hint(plan)),
            Self::InTheWay { .. } => Code::InTheWay.advise(then_again("move it elsewhere")),
            Self::Unwritable { .. } => Code::WriteFailed.advise(
                "in an agent's sandbox, ask the user to allow that folder with `--add-dir`; else fix its permissions",
            ),
            Self::Unsaved { .. } => {
                Code::UnsavedWork.advise(then_again("commit it there yourself, or delete that folder"))
            }
        }
    }
}

/// Who works in a workspace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    /// A person or an interactive agent, who commits for themselves. Their files are never reset.
    Seat,
    /// A run's job, which commits all that its engines leave.
    Run,
}

impl Holder {
    /// The folder of refs that has this holder's branches.
    pub const fn branches(self) -> &'static str {
        match self {
            Self::Seat => "shadow-work",
            Self::Run => "shadow-run",
        }
    }

    /// The branch that has a row's work until it lands.
    pub fn branch(self, plan: &PlanPath, row: RowId) -> String {
        if *plan == PlanPath::root() {
            return format!("{}/{}", self.branches(), row.bare());
        }
        format!("{}/{}-{}", self.branches(), plan.key(), row.bare())
    }

    /// Whether the branch is one that we make for a row.
    fn names(branch: &str) -> bool {
        let folder = branch.split_once('/').map(|(folder, _)| folder);
        [Self::Seat, Self::Run]
            .iter()
            .any(|holder| folder == Some(holder.branches()))
    }

    /// The row of this plan whose [`Holder::branch`] that is.
    pub fn row_of(self, plan: &PlanPath, branch: &str) -> Option<RowId> {
        let row = RowId::from_bare(branch.rsplit(['-', '/']).next()?.as_bytes())?;
        (branch == self.branch(plan, row)).then_some(row)
    }

    /// Names the files that we keep for a row.
    fn file_name(self, plan: &PlanPath, row: RowId) -> String {
        format!("{}-{}-{}", self.branches(), plan.key(), row.bare())
    }
}

pub struct Workspace<'a> {
    /// The user's worktree.
    home: &'a Project,
    settings: &'a Settings,
    row: RowId,
    holder: Holder,
    pub worktree: RowWorktree<'a>,
}

impl<'a> Workspace<'a> {
    /// Names a workspace; nothing is made yet.
    fn at(home: &'a Project, settings: &'a Settings, row: RowId, holder: Holder, root: PathBuf) -> Self {
        Self {
            home,
            settings,
            row,
            holder,
            worktree: home.repo.worktree(root, holder.branch(&home.plan, row)),
        }
    }

    pub fn root(&self) -> &Path {
        self.worktree.root()
    }

    /// Checks the row's branch out, and brings it up to the `earlier` owner's work. With no work at all it begins at
    /// `target`. Gives the earlier branch if the two have parted, so that someone must merge them.
    pub fn open(&self, target: Oid, earlier: Option<EarlierWork>) -> Result<Option<String>> {
        let (repo, worktree) = (&self.home.repo, &self.worktree);
        let earlier_tip = earlier.as_ref().and_then(|earlier| earlier.tip);
        let start = earlier_tip.unwrap_or(target);
        // A job's folder still has its last row's files.
        if self.holder == Holder::Run && !(worktree.exists() && worktree.switch(start).is_ok()) {
            worktree.remove()?;
        }
        if !worktree.exists() {
            if fs::entries(self.root()).next().is_some() {
                return Err(Error::InTheWay {
                    path: self.root().to_owned(),
                }
                .into());
            }
            worktree.add(start)?;
        }
        worktree.fill()?;
        if let Err(failure) = self.catch_up(target, start) {
            repo.context().warn(format!("the worktree is behind: {failure}"));
        }
        let tip = worktree.tip()?;
        let is_taken_in = earlier_tip.is_some_and(|earlier| repo.contains(tip, earlier));
        Ok(earlier.filter(|_| !is_taken_in).map(|earlier| earlier.branch))
    }

    /// Moves the branch to `start`, unless that would leave a commit of its own behind.
    fn catch_up(&self, target: Oid, start: Oid) -> Result<()> {
        let (repo, tip) = (&self.home.repo, self.worktree.tip()?);
        match self.holder {
            _ if tip == start => {}
            Holder::Run if repo.contains(start, tip) || repo.contains(target, tip) => self.worktree.move_to(start)?,
            Holder::Seat if repo.contains(start, tip) => {
                let here = self.home.in_worktree(self.root())?;
                // The seat may have switched to another branch.
                if here.repo.head()?.branch.as_deref() == Some(self.worktree.branch()) {
                    here.lock()?.fast_forward(start)?;
                }
            }
            Holder::Run | Holder::Seat => {}
        }
        Ok(())
    }

    pub fn has_unsaved_work(&self) -> bool {
        unsaved_mark(self.root()).exists() && self.root().is_dir()
    }

    /// From now until [`Workspace::save`], the folder is not cleared, even by a later process. Gives the tip.
    pub fn begin_work(&self) -> Result<Oid> {
        fs::replace(&unsaved_mark(self.root()), b"")?;
        Ok(self.worktree.tip()?)
    }

    /// Makes what an engine has left one commit on `parent`, unless that has it already. Gives the branch's new tip.
    pub fn save(&self, parent: Oid, message: &str) -> Result<Oid> {
        let unsaved = |why: String| Error::Unsaved {
            folder: self.root().to_owned(),
            why,
        };
        engine::clear_placeholders(self.root());
        self.worktree.mend()?;
        if let Some(path) = self.change_in_a_submodule()? {
            return Err(unsaved(format!("the work changes a submodule, at {}", path.display())).into());
        }
        let private: Vec<_> = self.settings.accept_copy().into_iter().map(str::to_owned).collect();
        let saved = self.worktree.commit_all(parent, message, &private);
        let saved = saved.map_err(|error| unsaved(Failure::from(error).message))?;
        self.note_work()?;
        fault::point("work-saved");
        fs::remove(&unsaved_mark(self.root()))?;
        Ok(saved)
    }

    /// Takes the work's ignored files out, to [`Workspace::ignored_folder`]. After that all in the folder is committed
    /// or can be made again. False, with nothing done, if that cannot be shown.
    fn vacate(&self) -> Result<bool> {
        let has_work = match self.holder {
            Holder::Run => self.has_unsaved_work(),
            Holder::Seat => self.worktree.may_hide_work()? || self.has_uncommitted_work()?,
        };
        if has_work || self.worktree.nested_worktree().is_some() {
            return Ok(false);
        }
        self.set_ignored_aside()?;
        Ok(true)
    }

    /// Removes the folder, if [`Workspace::vacate`] allows it. The branch stays.
    fn clear(&self) -> Result<bool> {
        let is_vacant = self.vacate()?;
        if is_vacant {
            self.worktree.remove()?;
        }
        Ok(is_vacant)
    }
}

/// Exists while the job's folder at `root` may hold work that its branch does not.
fn unsaved_mark(root: &Path) -> PathBuf {
    root.with_added_extension("unsaved")
}

/// Makes a folder under the user's state folder, and gives its real path.
fn state_subfolder(folder: PathBuf) -> Result<PathBuf, Error> {
    let made = std::fs::create_dir_all(&folder).and_then(|()| folder.canonicalize());
    let is_writable = |real: PathBuf| {
        rustix::fs::access(&real, rustix::fs::Access::WRITE_OK)?;
        Ok(real)
    };
    made.and_then(is_writable)
        .map_err(|source| Error::Unwritable { folder, source })
}
