//! Checks plans in the worktree, and mends their style.

mod by_hand;
mod report;
mod staged;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::fs;
use crate::base::id::PlanPath;
use crate::git::Repo;
use crate::plan::{self, Code, Finding, Plan, Wanted};
use crate::project::Project;
use crate::project::files::{folder_of, read, read_as};
pub use report::{Checked, Linted};

#[derive(Debug, Default)]
pub struct Lint {
    /// Files that need no repository; by default, the repository's plans.
    pub paths: Vec<PathBuf>,
    pub mode: Mode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Checks the files as they are.
    #[default]
    Check,
    /// Mends what can be mended first.
    Fix,
    /// Checks the plans that the next commit changes, as it would commit them.
    Staged,
}

pub fn lint(context: &Context, Lint { paths, mode }: Lint) -> Result<Linted> {
    if mode == Mode::Staged {
        return staged::lint(context, &paths);
    }
    let check_file = |name: String, file: &Path| {
        let text = read_as(&name, file)?;
        if paths.is_empty() && Plan::parse(&text).is_foreign() {
            let message = "this file has no row, so it is not checked as a plan";
            return Ok(Checked::new(
                name,
                text,
                vec![Finding::new(0, Code::PlanForeign, message)],
            ));
        }
        let fixed = if mode == Mode::Fix { mend(context, file)? } else { 0 };
        let text = if fixed > 0 { read(file)? } else { text };
        Ok(Checked {
            fixed,
            ..check(context, name, text, folder_of(file))
        })
    };
    let files = if paths.is_empty() {
        plans(context)?
    } else {
        named(context, &paths)?
    };
    let mut linted = Linted::default();
    for (name, file) in files {
        linted.push(check_file(name, &file));
    }
    Ok(linted)
}

/// Each path as it is shown, and its file. A folder stands for its `PLAN.md`.
pub(super) fn named(context: &Context, paths: &[PathBuf]) -> Result<Vec<(String, PathBuf)>> {
    let base = match (&context.locator.repo, &context.locator.entity) {
        (_, Some(_)) => Project::open(context)?.repo.root().to_owned(),
        (Some(repo), None) => context.absolute(repo),
        (None, None) => context.folder().to_owned(),
    };
    let file = |path: &PathBuf| {
        let path = if base.join(path).is_dir() {
            path.join(PlanPath::FILE_NAME)
        } else {
            path.clone()
        };
        (path.to_string_lossy().into_owned(), base.join(path))
    };
    Ok(paths.iter().map(file).collect())
}

fn plans(context: &Context) -> Result<Vec<(String, PathBuf)>> {
    let nearest = match Project::open(context) {
        Err(_)
            if context.locator.repo.is_none() && context.locator.entity.is_none() && context.locator.plan.is_some() =>
        {
            return named(context, context.locator.plan.as_slice());
        }
        opened => opened?,
    };
    let mut plans = if context.locator.plan.is_some() || context.locator.entity.is_some() {
        Vec::new()
    } else {
        Project::plans(&nearest.repo)?
    };
    if !plans.contains(&nearest.plan) && (plans.is_empty() || nearest.file().is_file()) {
        nearest.read()?;
        plans.push(nearest.plan.clone());
    }
    Ok(plans
        .iter()
        .map(|plan| (plan.as_str().to_owned(), nearest.repo.root().join(plan.as_str())))
        .collect())
}

fn mend(context: &Context, file: &Path) -> Result<usize> {
    if plan::mend(&read(file)?).1 == 0 {
        return Ok(0);
    }
    let project = Repo::at(context, folder_of(file)).ok().map(|repo| Project {
        repo,
        plan: PlanPath::root(),
    });
    let _lock = project.as_ref().map(Project::lock).transpose()?;
    let (text, fixed) = plan::mend(&read(file)?);
    fs::replace(file, text.as_bytes())?;
    Ok(fixed)
}

/// Every finding of a plan whose proofs run in `folder`.
pub(super) fn check(context: &Context, path: String, text: String, folder: &Path) -> Checked {
    let plan = Plan::parse(&text);
    let mut programs: HashMap<String, bool> = HashMap::new();
    let mut findings = plan.health(context.now()).findings;
    findings.extend(plan.warnings(|wanted, name| match (wanted, programs.get(name)) {
        (Wanted::Script, _) => folder.join(name).exists(),
        (Wanted::Program, Some(is_there)) => *is_there,
        (Wanted::Program, None) => {
            let is_there = if name.contains('/') {
                folder.join(name).is_file()
            } else {
                crate::base::process::find(context, name).is_some()
            };
            *programs.entry(name.to_owned()).or_insert(is_there)
        }
    }));
    Checked::new(path, text, findings)
}
