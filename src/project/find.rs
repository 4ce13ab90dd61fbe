//! Finds the plan that the user means, and a repository's other plans.

use std::path::{Component, Path, PathBuf};

use super::{Error, Known, Project};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::id::PlanPath;
use crate::git::Repo;
use crate::plan::Plan;

impl Project {
    /// The plan that the user means. Its file need not exist: [`Project::read`] says so if it does not.
    pub fn open(context: &Context) -> Result<Self> {
        let (repo, from) = match (&context.locator.entity, &context.locator.repo) {
            (Some(entity), _) => match Known::find(context, entity)? {
                project if context.locator.plan.is_none() => return Ok(project),
                Self { repo, .. } => (repo, None),
            },
            (None, Some(folder)) => (Repo::at(context, folder)?, context.absolute(folder).canonicalize().ok()),
            (None, None) => (Repo::here(context)?, Some(context.folder().to_owned())),
        };
        let from = from
            .filter(|from| from.starts_with(repo.root()))
            .unwrap_or_else(|| repo.root().to_owned());
        let file = match &context.locator.plan {
            Some(given) => named(repo.root(), &from, given),
            None => nearest(repo.root(), &from),
        };
        Ok(Self {
            plan: Self::path_in(&repo, &file)?,
            repo,
        })
    }

    /// A plan of the worktree that holds `folder`. Each thread needs its own.
    pub fn at(context: &Context, folder: &Path, plan: PlanPath) -> Result<Self> {
        Ok(Self {
            repo: Repo::at(context, folder)?,
            plan,
        })
    }

    /// The path from the repository's root of the file, or of what it links to.
    pub fn path_in(repo: &Repo, file: &Path) -> Result<PlanPath> {
        let real = file.canonicalize().unwrap_or_else(|_| without_dots(file));
        let outside = || Error::Outside {
            path: real.clone(),
            root: repo.root().to_owned(),
        };
        Ok(real
            .strip_prefix(repo.root())
            .ok()
            .and_then(Path::to_str)
            .ok_or_else(outside)?
            .parse()?)
    }

    /// The repository's plans: the root's, every tracked `PLAN.md`, and those that the root plan names.
    pub fn plans(repo: &Repo) -> Result<Vec<PlanPath>> {
        let root = Self {
            repo: repo.clone(),
            plan: PlanPath::root(),
        };
        let text = root.try_read().unwrap_or_default().unwrap_or_default();
        let globs = Plan::brief_of(&text).plans();
        let is_plan = |path: &str| {
            path.strip_suffix(PlanPath::FILE_NAME)
                .is_some_and(|folder| folder.ends_with('/'))
                || globs.iter().any(|glob| glob.matches(path))
        };
        let files = [PlanPath::FILE_NAME.to_owned()]
            .into_iter()
            .chain(repo.tracked(is_plan)?);
        let files = files.map(|path| repo.root().join(path)).filter(|file| file.is_file());
        let mut plans: Vec<_> = files.filter_map(|file| Self::path_in(repo, &file).ok()).collect();
        plans.sort_by_key(|plan| (*plan != root.plan, plan.clone()));
        plans.dedup();
        Ok(plans)
    }
}

/// A `--plan` is read from the current folder, and from the root, as packets spell it, when it is not there.
fn named(root: &Path, from: &Path, given: &Path) -> PathBuf {
    let [near, far] = [from, root].map(|base| base.join(given));
    let is_dotted = matches!(
        given.components().next(),
        Some(Component::CurDir | Component::ParentDir)
    );
    let path = if near.exists() || is_dotted { near } else { far };
    if path.is_dir() {
        path.join(PlanPath::FILE_NAME)
    } else {
        path
    }
}

fn nearest(root: &Path, from: &Path) -> PathBuf {
    let folders = from.ancestors().take_while(|folder| *folder != root);
    let mut files = folders.map(|folder| folder.join(PlanPath::FILE_NAME));
    files
        .find(|file| file.is_file() && is_named_exactly(file))
        .unwrap_or_else(|| root.join(PlanPath::FILE_NAME))
}

/// A disk that ignores case would also take another tool's `plan.md` for `PLAN.md`.
fn is_named_exactly(file: &Path) -> bool {
    let Some(Ok(entries)) = file.parent().map(std::fs::read_dir) else {
        return true;
    };
    entries.flatten().any(|entry| entry.file_name() == PlanPath::FILE_NAME)
}

fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut path, part| {
        match part {
            Component::ParentDir => drop(path.pop()),
            part => path.push(part),
        }
        path
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Where the disk ignores case, as on macOS, `nearest` rests on `is_named_exactly` alone.
    #[test]
    fn another_tools_plan_md_is_not_taken_for_ours() {
        let root = tempfile::tempdir().unwrap();
        let [theirs, ours] = [("specs", "plan.md"), ("web", "PLAN.md")].map(|(folder, name)| {
            let folder = root.path().join(folder);
            std::fs::create_dir(&folder).unwrap();
            std::fs::write(folder.join(name), "").unwrap();
            folder
        });
        assert!(!is_named_exactly(&theirs.join("PLAN.md")));
        assert_eq!(nearest(root.path(), &theirs), root.path().join("PLAN.md"));
        assert_eq!(nearest(root.path(), &ours), ours.join("PLAN.md"));
    }
}
