//! Sets up interactive agent programs, in the project's own files.
//!
//! | File | Job |
//! |---|---|
//! | `programs` | Which files each program reads, what goes into them, and what the user must still allow |
//! | `piece` | Inspects, writes and cleans one such file |
//! | `json`, `toml`, `goal` | Put our part into a file's text, and take it out, keeping the rest |
//! | `files` | Reads and writes only inside the repository |

mod files;
pub mod goal;
mod json;
mod piece;
mod programs;
mod toml;

pub use goal::without_our_block;
pub use programs::{found, has_cursor_hooks};

use std::path::Path;

use crate::base::error::Result;
use crate::config::Settings;
use crate::install::{Step, StepState};
use crate::project::Project;
use crate::workspace::seats::Agent;
use piece::Piece;

/// Writes what is missing or out of date. A file that cannot be understood is left alone, and its step says why.
pub fn install(project: &Project, agents: &[Agent]) -> Result<Vec<Step>> {
    let root = project.repo.root();
    pieces(root, agents, &project.settings()?)
        .iter()
        .map(|piece| piece.install(root))
        .collect()
}

/// Names the files of the set-up that git ignores, since no other clone or worktree would get them.
pub fn ignored(project: &Project, agents: &[Agent]) -> Result<Option<Step>> {
    let repo = &project.repo;
    let mut ignored = Vec::new();
    for piece in pieces(repo.root(), agents, &Settings::default()) {
        let check = repo.git(["check-ignore", "--quiet", "--", piece.path]);
        if repo.root().join(piece.path).exists() && check.ask()?.is_some() {
            ignored.push(piece.path);
        }
    }
    if ignored.is_empty() {
        return Ok(None);
    }
    let paths: Vec<_> = ignored.iter().map(|path| format!(":/{path}")).collect();
    let detail = format!(
        "git ignores {}, which other clones and worktrees will lack; to share, run `git add --force {}`",
        ignored.join(", "),
        paths.join(" ")
    );
    Ok(Some(Step::new("ignored", StepState::Manual, detail)))
}

/// For each program, what only its user can allow.
pub fn left_to_user(project: &Project, agents: &[Agent]) -> Vec<Step> {
    let steps_of = |&agent: &Agent| {
        let wishes = programs::left_to_user(agent, &project.repo).into_iter();
        wishes.map(move |wish| Step::new(agent.name(), StepState::Manual, wish))
    };
    agents.iter().flat_map(steps_of).collect()
}

/// Takes our parts out, but for those that a program which stays also reads.
pub fn uninstall(project: &Project, agents: &[Agent]) -> Result<Vec<Step>> {
    let mut staying = installed(project);
    staying.retain(|agent| !agents.contains(agent));
    let root = project.repo.root();
    // Settings decide only what is written, so broken ones do not stand in the way.
    let kept = pieces(root, &staying, &Settings::default());
    let mut leaving = pieces(root, agents, &Settings::default());
    // The goal may have gone into AGENTS.md before there was a CLAUDE.md.
    let [usual_goal, ..] = programs::pieces(Agent::Codex, root, &Settings::default());
    let has_usual_goal = usual_goal.inspect(root).state != StepState::Absent;
    if has_usual_goal && leaving.iter().all(|piece| piece.path != usual_goal.path) {
        leaving.push(usual_goal);
    }
    // Two programs may reach one file through a link.
    let file = |piece: &Piece| files::inside(root, root.join(piece.path)).unwrap_or_else(|_| root.join(piece.path));
    leaving.retain(|piece| kept.iter().all(|other| file(other) != file(piece)));
    leaving.iter().map(|piece| piece.uninstall(root)).collect()
}

/// How the files of the programs that are set up stand. It only reads, and is empty if none is set up.
pub fn inspect(project: &Project) -> Result<Vec<Step>> {
    let root = project.repo.root();
    let pieces = pieces(root, &installed(project), &project.settings()?);
    Ok(pieces.iter().map(|piece| piece.inspect(root)).collect())
}

/// The programs whose settings name our hooks or our server.
pub fn installed(project: &Project) -> Vec<Agent> {
    let root = project.repo.root();
    let is_set_up = |&agent: &Agent| {
        programs::settings_files(agent)
            .iter()
            .any(|path| files::names_us(root, path))
    };
    Agent::ALL.into_iter().filter(is_set_up).collect()
}

/// A file that two programs read is listed once.
fn pieces(root: &Path, agents: &[Agent], settings: &Settings) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    for &agent in agents {
        for piece in programs::pieces(agent, root, settings) {
            if pieces.iter().all(|other| other.path != piece.path) {
                pieces.push(piece);
            }
        }
    }
    pieces
}
