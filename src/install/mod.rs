//! The pieces that tie a clone's git to the board. Each can be inspected, installed and removed.

pub mod agents;
pub mod commit_style;
pub mod hooks;
pub mod preflight;

use std::collections::BTreeSet;

use serde::Serialize;

use crate::base::error::Result;
use crate::base::fs::shown;
use crate::base::id::PlanPath;
use crate::base::{fault, fs, text};
use crate::board::Board;
use crate::git::install::attribute_line;
use crate::git::{RemoteChoice, Repo};
use crate::install::hooks::block::HASH;
use crate::install::hooks::{Hook, HookStatus, Hooks};
use crate::project::Project;

const MOST_ATTRIBUTES_BYTES: u64 = 16 << 20;

/// Whether a piece of the set-up is in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum StepState {
    /// Put in place just now.
    Added,
    /// In place already.
    Present,
    /// Taken out just now.
    Removed,
    /// Not in place.
    Absent,
    /// In place, but not as this release or these settings would have it.
    Outdated,
    /// Left to the user.
    Manual,
    /// This clone has no use for it.
    Skipped,
}

impl From<StepState> for &'static str {
    fn from(state: StepState) -> Self {
        match state {
            StepState::Added => "added",
            StepState::Present => "present",
            StepState::Removed => "removed",
            StepState::Absent => "absent",
            StepState::Outdated => "outdated",
            StepState::Manual => "manual",
            StepState::Skipped => "skipped",
        }
    }
}

/// How one piece of the set-up stands.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(rename = "SetupStep"))]
pub struct Step {
    /// Which piece it is.
    pub name: &'static str,
    /// How it stands now.
    pub state: StepState,
    /// What it is for, or what is left to do.
    pub detail: String,
    /// What the user is to add by hand.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub add: Option<Addition>,
}

/// Lines for a file that is not ours to write.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Addition {
    /// Where they go.
    pub file: String,
    /// What to add.
    pub lines: String,
}

impl Step {
    pub fn new(name: &'static str, state: StepState, detail: impl Into<String>) -> Self {
        Self {
            name,
            state,
            detail: detail.into(),
            add: None,
        }
    }

    pub fn removed(name: &'static str, was_there: bool) -> Self {
        Self::new(
            name,
            if was_there {
                StepState::Removed
            } else {
                StepState::Absent
            },
            "",
        )
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Piece {
    Hook(Hook),
    Refspec,
    MergeDriver,
}

impl Piece {
    pub const HOOKS: [Self; 2] = [Self::Hook(Hook::PreCommit), Self::Hook(Hook::PrePush)];
    pub const ALL: [Self; 4] = [Self::HOOKS[0], Self::HOOKS[1], Self::Refspec, Self::MergeDriver];

    pub fn name(self) -> &'static str {
        match self {
            Self::Hook(hook) => hook.name(),
            Self::Refspec => "refspec",
            Self::MergeDriver => "merge-driver",
        }
    }

    /// Only reads.
    pub fn inspect(self, project: &Project) -> Result<Step> {
        let repo = &project.repo;
        let step = |state, detail: String| Step::new(self.name(), state, detail);
        let judge = |is_right, has_any| match (is_right, has_any) {
            (true, _) => StepState::Present,
            (false, true) => StepState::Outdated,
            (false, false) => StepState::Absent,
        };
        Ok(match self {
            Self::Hook(hook) => hook_step(repo, hook)?,
            Self::Refspec => match repo.board_remote() {
                RemoteChoice::Remote(remote) => {
                    let found = repo.board_refspecs(&remote);
                    let state = judge(found == [refspec(project)?], !found.is_empty());
                    step(state, format!("git fetch and git pull bring claims from {remote}"))
                }
                RemoteChoice::Local => step(StepState::Skipped, "the board stays in this clone".to_owned()),
                RemoteChoice::Missing(_) | RemoteChoice::Unclear(_) => step(
                    StepState::Manual,
                    "choose the board's remote with `git config shadow.remote NAME`, then run `git shadow init`"
                        .to_owned(),
                ),
            },
            Self::MergeDriver => {
                let (old, new) = attributes(project)?;
                let has_driver = repo.has_merge_driver();
                step(
                    judge(has_driver && old == Some(new), has_driver),
                    "plans merge row by row".to_owned(),
                )
            }
        })
    }

    fn install(self, project: &Project, held: &fs::Lock) -> Result<()> {
        let repo = &project.repo;
        match self {
            Self::Hook(hook) => hooks(repo)?.install(hook)?,
            Self::Refspec => {
                if let Some(remote) = repo.board_remote().remote() {
                    repo.set_board_refspec(held, remote, &refspec(project)?)?;
                }
            }
            Self::MergeDriver => {
                repo.set_merge_driver(held)?;
                fault::point("driver-configured");
                fs::replace(&repo.attributes_file(), &attributes(project)?.1)?;
            }
        }
        fault::point("piece-installed");
        Ok(())
    }

    fn uninstall(self, repo: &Repo, held: &fs::Lock) -> Result<Step> {
        let was_there = match self {
            Self::Hook(hook) => hooks(repo)?.uninstall(hook)?,
            Self::Refspec => {
                let mut had_any = false;
                for remote in repo.remotes() {
                    had_any |= repo.unset_board_refspecs(held, &remote)?;
                }
                had_any
            }
            Self::MergeDriver => {
                let had_attributes = remove_attributes(repo)?;
                fault::point("attributes-removed");
                repo.unset_merge_driver(held)? | had_attributes
            }
        };
        fault::point("piece-removed");
        let left = if let Self::Hook(hook) = self {
            left_behind(repo, hook)?
        } else {
            None
        };
        Ok(left.map_or_else(
            || Step::removed(self.name(), was_there),
            |left| Step::new(self.name(), StepState::Manual, left),
        ))
    }
}

/// Inspects every piece before it writes any, so that bad input changes nothing.
pub fn install(project: &Project, pieces: &[Piece]) -> Result<Vec<Step>> {
    with_lock(&project.repo, |held| {
        let mut steps = inspect(project, pieces)?;
        for (piece, step) in pieces.iter().zip(&mut steps) {
            if matches!(step.state, StepState::Absent | StepState::Outdated) {
                piece.install(project, held)?;
                if let Piece::Hook(hook) = piece {
                    *step = hook_step(&project.repo, *hook)?;
                }
                step.state = StepState::Added;
            }
        }
        Ok(steps)
    })
}

pub fn uninstall(repo: &Repo, pieces: &[Piece]) -> Result<Vec<Step>> {
    with_lock(repo, |held| {
        pieces.iter().map(|piece| piece.uninstall(repo, held)).collect()
    })
}

pub fn inspect(project: &Project, pieces: &[Piece]) -> Result<Vec<Step>> {
    pieces.iter().map(|piece| piece.inspect(project)).collect()
}

/// Agents in several worktrees may all run `init`, and git refuses a second writer of its config.
fn with_lock<T>(repo: &Repo, work: impl FnOnce(&fs::Lock) -> Result<T>) -> Result<T> {
    let lock = fs::Lock::wait(repo.context(), &repo.common_dir().join("shadow-setup.lock"))?;
    let done = work(&lock);
    lock.remove()?;
    done
}

pub fn hooks(repo: &Repo) -> Result<Hooks> {
    Hooks::of(repo.root(), repo.common_dir(), repo.hooks_path().as_deref())
}

fn hook_step(repo: &Repo, hook: Hook) -> Result<Step> {
    let step = |state, detail: String| Step::new(hook.name(), state, detail);
    let purpose = hook.purpose();
    Ok(match hooks(repo)?.status(hook)? {
        HookStatus::Absent => step(StepState::Absent, purpose.to_owned()),
        HookStatus::Outdated => step(StepState::Outdated, purpose.to_owned()),
        HookStatus::Installed { beside_own: false } => step(StepState::Present, purpose.to_owned()),
        HookStatus::Installed { beside_own: true } => {
            step(StepState::Present, format!("{purpose}; your own hook runs after it"))
        }
        HookStatus::Added { file } => step(
            StepState::Present,
            format!("{purpose}, by your line in {}", shown(repo.root(), &file)),
        ),
        HookStatus::Dormant { file, fix } => step(
            StepState::Manual,
            format!(
                "your line in {} does not run here until you run `{fix}`",
                shown(repo.root(), &file)
            ),
        ),
        HookStatus::Manual { reason, file, lines } => Step {
            add: Some(Addition {
                file: shown(repo.root(), &file),
                lines,
            }),
            ..step(StepState::Manual, reason)
        },
    })
}

/// What only the user can undo.
fn left_behind(repo: &Repo, hook: Hook) -> Result<Option<String>> {
    let hooks = hooks(repo)?;
    Ok(match (hooks.waiting(hook), hooks.status(hook)?) {
        (Some(path), _) => Some(format!(
            "the hook has changed since; your earlier one is kept at {}",
            shown(repo.root(), &path)
        )),
        (None, HookStatus::Added { file } | HookStatus::Dormant { file, .. }) => {
            Some(format!("take your line out of {}", shown(repo.root(), &file)))
        }
        (None, _) => None,
    })
}

fn refspec(project: &Project) -> Result<String> {
    let board = Board::of(&project.repo);
    Ok(board.refspec(&board.prefix(&project.settings()?)?).unwrap_or_default())
}

/// The attributes file as it is, and as it should be. Lines for other branches' plans stay.
fn attributes(project: &Project) -> Result<(Option<Vec<u8>>, Vec<u8>)> {
    let path = project.repo.attributes_file();
    let old = fs::read(&path, MOST_ATTRIBUTES_BYTES)?;
    let bytes = old.as_deref().unwrap_or_default();
    let block = text::from_bytes(HASH.find(bytes, &path)?.map_or(&[][..], |span| &bytes[span])).into_owned();
    let plans = Project::plans(&project.repo)?
        .into_iter()
        .chain([PlanPath::root(), project.plan.clone()]);
    let kept = block.lines().filter(|line| !line.starts_with('#')).map(str::to_owned);
    let lines: BTreeSet<_> = kept
        .chain(plans.map(|plan| attribute_line(&plan)))
        .map(|line| line + "\n")
        .collect();
    let new = HASH.put(old.as_deref(), &lines.into_iter().collect::<String>(), &path)?;
    Ok((old, new))
}

fn remove_attributes(repo: &Repo) -> Result<bool> {
    let path = repo.attributes_file();
    let Some(old) = fs::read(&path, MOST_ATTRIBUTES_BYTES)? else {
        return Ok(false);
    };
    HASH.remove_from_file(&old, &path)
}
