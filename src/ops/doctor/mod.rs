//! `doctor`: checks this computer and this clone, and gives each problem its fix. It mends nothing itself.

mod board;
mod check;
mod clone;
mod computer;
mod project;

use std::collections::HashSet;

use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::Result;
use crate::board::Mode;
use crate::engine::Engine;
use crate::install::Piece;
use crate::project::Project;
pub use check::{Check, Verdict};

/// All that was looked at.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Diagnosis {
    /// Whether no check found a problem. Warnings do not count.
    pub ok: bool,
    /// The computer's, the clone's, then the engines'.
    pub checks: Vec<Check>,
}

/// Outside a repository it still checks the computer. [`Mode::Offline`] leaves the remote unasked.
/// `tries_project` also sets the project up and runs its suite.
pub fn examine(context: &Context, mode: Mode, tries_project: bool) -> Result<Diagnosis> {
    let project = match Project::open(context) {
        Err(failure) if !context.locator.flags().is_empty() => return Err(failure),
        opened => opened,
    };
    let checks = std::thread::scope(|scope| {
        // Each engine takes a second or so to start.
        let runnable = Engine::ALL.iter().filter(|engine| engine.capabilities().runner);
        let probes: Vec<_> = runnable
            .map(|&engine| scope.spawn(move || computer::engine(context, engine)))
            .collect();
        let mut checks = vec![
            Check::made("git", |name| computer::git_version(context, name)),
            computer::program(context),
            computer::sandbox(context),
        ];
        match project {
            Ok(project) => {
                checks.extend(clone_checks(&project, mode));
                if tries_project {
                    checks.extend(Check::all("trial", |name| project::rehearsed(name, &project)));
                }
            }
            Err(failure) => checks.push(Check::failed("repository", failure)),
        }
        let engines: Vec<_> = probes.into_iter().filter_map(|probe| probe.join().ok()?).collect();
        if engines.is_empty() {
            checks.push(Check::ok(
                "engine",
                "none is installed; only the commands that call a model need one",
            ));
        }
        checks.extend(engines);
        checks
    });
    Ok(Diagnosis {
        ok: checks.iter().all(|check| check.result != Verdict::Problem),
        checks,
    })
}

fn clone_checks(project: &Project, mode: Mode) -> Vec<Check> {
    let mut checks = vec![
        Check::made("plan", |name| clone::plan(name, project)),
        Check::made("settings", |name| clone::settings(name, project)),
        Check::made("project", |name| project::detected(name, project)),
    ];
    checks.extend(clone::commits(project));
    let locks = clone::locks(&project.repo);
    // A stale lock would only be waited for, and then reported again.
    if locks.result == Verdict::Ok {
        project.repo.leaving_no_lock_files(|| {
            checks.push(Check::made("branch", |name| clone::branch(name, project)));
            checks.push(Check::made("worktree", |name| clone::worktree(name, project)));
        });
    }
    checks.extend(Piece::ALL.map(|piece| Check::made(piece.name(), |_| clone::piece(piece, project))));
    checks.extend(Check::all("agents", |name| clone::agent_files(name, project)));
    checks.push(Check::made("remote", |name| board::remote(name, project, mode)));
    checks.push(locks);
    checks.extend(Check::all("board", |name| board::journals(name, project)));
    // One cause, such as a broken shadow.yaml, is reported once.
    let mut seen = HashSet::new();
    checks.retain(|check| check.result == Verdict::Ok || seen.insert(check.detail.clone()));
    checks
}
