//! Makes a row's worktree, ready for work.

use std::path::{Path, PathBuf};

use snafu::Snafu;

use super::{EarlierWork, clear};
use crate::base::error::{Advice, Advise, Code, Failure, Result};
use crate::base::hint::then_again;
use crate::base::id::{PlanPath, RowId, Seat};
use crate::base::{fault, fs};
use crate::evidence::proof::{self, Conditions, Output};
use crate::git::{Oid, Remote};
use crate::project::{self, Project};
use crate::workspace::seats::{Binding, RowFolder};

const FOLDER: &str = ".shadow/worktrees";
const BRANCHES: &str = "shadow-work";

#[derive(Debug, Snafu)]
enum Error {
    #[snafu(display("no branch is checked out in {}, so the work would have nothing to be merged into", root.display()))]
    Detached { root: PathBuf },
    #[snafu(display("a worktree starts from a commit, and {plan} is not committed"))]
    Uncommitted { plan: PlanPath },
    #[snafu(display("{} is in the way of the row's worktree", path.display()))]
    InTheWay { path: PathBuf },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::Detached { .. } => {
                Code::Detached.advise("run `git switch BRANCH` there, then the same command again")
            }
            Self::Uncommitted { plan } => Code::PlanUncommitted.advise(project::commit_hint(plan)),
            Self::InTheWay { .. } => Code::InTheWay.advise(then_again("move it elsewhere")),
        }
    }
}

/// The branch that a row's worktree starts from, and that its work is merged into.
#[derive(Clone, Debug)]
pub struct Target {
    /// The worktree that has the branch checked out.
    pub home: Project,
    pub branch: String,
    pub tip: Oid,
}

impl Target {
    /// The branch that is checked out here, or from a row's worktree, in the one that it was made from.
    /// The plan's text comes from the same commit, so the worktree has the work of every row that it shows as done.
    pub fn with_plan(project: &Project) -> Result<(Self, String)> {
        let home = match Binding::of(&project.repo)? {
            Some(binding) => Project::at(project.context(), &binding.home, project.plan.clone())?,
            None => project.clone(),
        };
        let Some(branch) = home.repo.head()?.branch else {
            let root = home.repo.root().to_owned();
            return Err(Error::Detached { root }.into());
        };
        let Some((tip, text)) = home.served()? else {
            home.read()?;
            return Err(Error::Uncommitted { plan: home.plan }.into());
        };
        Ok((Self { home, branch, tip }, text))
    }

    /// Where the row's worktree is or will be, bound to `seat`. Nothing is made yet.
    pub fn folder_for(&self, row: RowId, seat: &Seat) -> Result<RowFolder> {
        let Project { repo, plan } = &self.home;
        let name = if *plan == PlanPath::root() {
            row.bare().to_owned()
        } else {
            format!("{}-{}", plan.key(), row.bare())
        };
        let root = match RowFolder::of_row(repo, plan, row)? {
            Some(existing) => existing.root,
            None => repo.root().join(FOLDER).join(format!("row-{name}")),
        };
        let binding = Binding {
            seat: seat.clone(),
            plan: plan.clone(),
            row,
            branch: format!("{BRANCHES}/{name}"),
            target: self.branch.clone(),
            home: repo.root().to_owned(),
        };
        Ok(RowFolder { root, binding })
    }
}

/// Makes the worktree, or takes over the one that an earlier owner left in this clone.
/// Gives the branch with earlier work, if the worktree could not start from it.
pub fn open(
    target: &Target,
    folder: &RowFolder,
    earlier: Option<EarlierWork>,
    remote: Option<&Remote>,
) -> Result<Option<String>> {
    let (home, binding) = (&target.home, &folder.binding);
    clear::clear_merged(home, &binding.seat);
    let earlier = earlier
        .map(|earlier| with_newest_tip(home, earlier, remote))
        .transpose()?;
    let start = earlier.as_ref().and_then(|earlier| earlier.tip).unwrap_or(target.tip);
    if !is_worktree_of(home, &folder.root) {
        make(home, folder, start)?;
    }
    let project = Project::at(home.context(), &folder.root, home.plan.clone())?;
    fault::point("seat-worktree-added");
    home.repo.fill_seat_worktree(&project.repo)?;
    binding.save(&project.repo)?;
    let mut head = project.repo.head()?.commit.unwrap_or(start);
    if head != start && project.repo.contains(start, head) {
        match project.lock()?.fast_forward(start) {
            Ok(()) => head = start,
            Err(error) => home.context().warn(format!("the worktree is behind: {error}")),
        }
    }
    if let Err(failure) = furnish(home, folder, head) {
        home.context()
            .warn(format!("the worktree is made, but not set up: {failure}"));
    }
    let is_missing = |earlier: &EarlierWork| earlier.tip.is_none_or(|tip| !project.repo.contains(head, tip));
    Ok(earlier.filter(is_missing).map(|earlier| earlier.branch))
}

/// The last owner may have pushed the branch from another machine.
fn with_newest_tip(home: &Project, earlier: EarlierWork, remote: Option<&Remote>) -> Result<EarlierWork> {
    if let Some(remote) = remote {
        home.repo.try_fetch_work(remote, &earlier.branch)?;
    }
    Ok(EarlierWork {
        tip: home.repo.known_tip(&earlier.branch)?,
        ..earlier
    })
}

fn is_worktree_of(home: &Project, root: &Path) -> bool {
    Project::at(home.context(), root, home.plan.clone())
        .is_ok_and(|found| found.repo.root() == root && found.repo.common_dir() == home.repo.common_dir())
}

fn make(home: &Project, folder: &RowFolder, start: Oid) -> Result<()> {
    let parent = home.repo.root().join(FOLDER);
    // A repository must not choose, with a link, where outside it we write.
    let is_link = |path: &&Path| path.is_symlink();
    let link = folder.root.ancestors().take(3).find(is_link);
    let is_taken = fs::entries(&folder.root).next().is_some();
    if let Some(path) = link.or(is_taken.then_some(&folder.root)) {
        return Err(Error::InTheWay { path: path.to_owned() }.into());
    }
    let ignore = parent.join(".gitignore");
    if ignore.symlink_metadata().is_err() {
        fs::replace(&ignore, b"*\n")?;
    }
    let added = home.repo.add_seat_worktree(&folder.root, &folder.binding.branch, start);
    added.map_err(Failure::from)
}

/// Copies `accept.copy` in, and runs `accept.setup`.
fn furnish(home: &Project, folder: &RowFolder, commit: Oid) -> Result<()> {
    let context = home.context();
    let settings = home.settings()?;
    home.repo.copy_ignored(&settings.accept_copy(), &folder.root)?;
    if settings.accept_setup().is_none() {
        return Ok(());
    }
    context.note("running accept.setup in the row's worktree");
    let job = home.repo.take_job_number()?;
    let site = proof::Site {
        context,
        root: &folder.root,
        git_dir: home.repo.common_dir(),
        conditions: &Conditions::of(context, &settings),
        row: folder.binding.row,
        job: job.get(),
        output: Output::Shown,
    };
    match proof::set_up(&site)? {
        Some(ran) if !ran.passed() => Err(ran.failure(commit).into()),
        _ => Ok(()),
    }
}
