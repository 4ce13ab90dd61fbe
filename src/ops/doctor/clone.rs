//! The clone's plan, settings and set-up, and whether work could land in it.

use std::time::Duration;

use super::check::{Check, MOST_LISTED};
use crate::base::error::{Failure, Result};
use crate::base::fs::shown;
use crate::base::hint::{Command, Hint, hint};
use crate::base::text;
use crate::git::Repo;
use crate::install::agents;
use crate::install::hooks::HookStatus;
use crate::install::{self, Addition, Piece, Step, StepState, commit_style, preflight};
use crate::plan::Plan;
use crate::project::Project;

/// Git holds a lock for an instant.
const STALE_AFTER: Duration = Duration::from_secs(60);

pub(super) fn plan(name: &'static str, project: &Project) -> Result<Check> {
    let text = project.read()?;
    let plan = Plan::parse(&text);
    let health = plan.health(project.context().now());
    Ok(match health.is_clean() {
        true => Check::ok(
            name,
            format!(
                "{} reads clean, with {}",
                project.plan,
                text::count(plan.rows().len(), "row")
            ),
        ),
        false => Check::problem(
            name,
            format!("{} {}", project.plan, health.summary()),
            hint![Command::new("lint"), " shows each line and its fix"],
        ),
    })
}

pub(super) fn settings(name: &'static str, project: &Project) -> Result<Check> {
    let set = project
        .settings()?
        .entries()
        .iter()
        .filter(|entry| entry.is_set)
        .count();
    Ok(Check::ok(
        name,
        if set == 0 {
            "the defaults".to_owned()
        } else {
            format!("shadow.yaml gives {}", text::count(set, "setting"))
        },
    ))
}

/// Git's identity, then, if it has one, whether a commit worded as ours would be taken.
pub(super) fn commits(project: &Project) -> Vec<Check> {
    if let Err(error) = project.repo.check_can_commit() {
        let Failure { message, hint, .. } = error.into();
        return vec![Check::warning(
            "identity",
            format!("accept cannot commit: {message}"),
            hint,
        )];
    }
    let commit = Check::made("commit", |name| {
        preflight::can_commit(project)?;
        Ok(
            match commit_style::suggestion(project)?.and_then(|step| Some((step.add?, step.detail))) {
                Some((add, detail)) => Check::warning(name, detail, addition(&add)),
                None => Check::ok(name, "nothing refuses our commit messages"),
            },
        )
    });
    vec![Check::ok("identity", "git can commit here"), commit]
}

pub(super) fn branch(name: &'static str, project: &Project) -> Result<Check> {
    preflight::can_move_branch(project)?;
    Ok(Check::ok(name, "nothing keeps it from moving"))
}

pub(super) fn worktree(name: &'static str, project: &Project) -> Result<Check> {
    preflight::can_make_worktree(project)?;
    for path in project.settings()?.accept_copy() {
        if project.repo.source_to_copy(path)?.is_none() {
            let detail = format!("accept.copy names {path}, which this clone lacks, so proofs run without it");
            let fix = "create it, or list each file or folder by its own name; wildcards are not expanded";
            return Ok(Check::warning(name, detail, fix));
        }
    }
    Ok(Check::ok(name, "proofs and engines can have a checkout of their own"))
}

/// Whether a piece is as `init` would leave it.
pub(super) fn piece(piece: Piece, project: &Project) -> Result<Check> {
    let name = piece.name();
    if let Piece::Hook(hook) = piece
        && let HookStatus::Dormant { file, fix } = install::hooks(&project.repo)?.status(hook)?
    {
        let file = shown(project.repo.root(), &file);
        let detail = format!("{file} has our line, but git does not run it as the {name} hook here");
        return Ok(Check::problem(name, detail, format!("run `{fix}`")));
    }
    let (thing, command) = match piece {
        Piece::Hook(_) => (format!("the {name} hook"), Command::new("hooks").word("install")),
        Piece::Refspec | Piece::MergeDriver => (format!("the {}", name.replace('-', " ")), Command::new("init")),
    };
    let fix = hint!["run ", command];
    let step = piece.inspect(project)?;
    Ok(match (step.state, &step.add) {
        (_, Some(add)) => Check::warning(
            name,
            format!("{}, and {thing} lacks our line", step.detail),
            addition(add),
        ),
        (StepState::Absent, _) => Check::problem(name, format!("{thing} is not installed"), fix),
        (StepState::Outdated, _) => Check::problem(name, format!("{thing} is out of date"), fix),
        (StepState::Manual, _) => Check::warning(name, "there is no remote to fetch claims from", step.detail),
        _ => Check::ok(name, step.detail),
    })
}

/// The files that `init --agents` wrote, if it was run.
pub(super) fn agent_files(name: &'static str, project: &Project) -> Result<Vec<Check>> {
    let steps = agents::inspect(project)?;
    let set_up = hint!["run ", Command::new("init").flag("agents")];
    let finding = |step: &Step| {
        let (detail, fix) = match (step.state, &step.add) {
            (_, Some(add)) => (step.detail.clone(), addition(add)),
            (StepState::Absent, _) => (format!("{} lacks our {}", step.detail, step.name), set_up.clone()),
            (StepState::Outdated, _) => (format!("our part of {} is out of date", step.detail), set_up.clone()),
            (StepState::Manual, _) => (step.detail.clone(), hint!["mend that file, then ", set_up.clone()]),
            _ => return None,
        };
        Some(Check::warning(name, detail, fix))
    };
    let mut checks: Vec<_> = steps.iter().filter_map(finding).collect();
    if checks.is_empty() && !steps.is_empty() {
        let files = text::count(steps.len(), "file");
        checks.push(Check::ok(name, format!("our parts of {files} are in place")));
    }
    Ok(checks)
}

fn addition(add: &Addition) -> Hint {
    format!("add this to {}:\n  {}", add.file, add.lines.replace('\n', "\n  ")).into()
}

pub(super) fn locks(repo: &Repo) -> Check {
    let mut locks = repo.ref_locks("refs/shadow");
    locks.extend(
        ["packed-refs.lock", "config.lock", "reftable/tables.list.lock"].map(|name| repo.common_dir().join(name)),
    );
    locks.extend(["index.lock", "HEAD.lock"].map(|name| repo.git_dir().join(name)));
    locks.retain(|path| repo.is_older(path, STALE_AFTER));
    if locks.is_empty() {
        return Check::ok("locks", "none is stale");
    }
    locks.sort();
    let names: Vec<_> = locks.iter().map(|path| shown(repo.root(), path)).collect();
    let words: Vec<_> = locks
        .iter()
        .take(MOST_LISTED)
        .map(|path| text::shell_word(&path.to_string_lossy()))
        .collect();
    let fix = format!("once no git command is running here, run `rm {}`", words.join(" "));
    Check::problem("locks", format!("stale: {}", text::list(&names, MOST_LISTED)), fix)
}
