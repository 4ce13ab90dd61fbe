//! One file of an agent's set-up, and our part of it.

use std::path::{Path, PathBuf};

use super::json::Entries;
use super::{files, goal, toml};
use crate::base::error::{Code, Failure, Result};
use crate::base::{fault, fs, text};
use crate::install::hooks::block::HASH;
use crate::install::{Addition, Step, StepState};

const SKILL: &str = include_str!("skill.md");
/// A skill without these words is the user's own.
const SKILL_MARK: &str = "<!-- git shadow skill:";

#[derive(Clone, Debug)]
pub struct Piece {
    pub name: &'static str,
    /// From the repository's root.
    pub path: &'static str,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    Goal,
    Skill,
    Json(Entries),
    /// The text of a table.
    Toml(String),
}

/// A file as it is and as it should be.
struct Compared {
    file: PathBuf,
    state: StepState,
    wanted: Vec<u8>,
}

impl Piece {
    pub fn inspect(&self, root: &Path) -> Step {
        match self.compare(root) {
            Ok(compared) => self.step(compared.state),
            Err(failure) => self.to_add_by_hand(&failure),
        }
    }

    pub fn install(&self, root: &Path) -> Result<Step> {
        match self.compare(root) {
            Ok(Compared {
                state: StepState::Present,
                ..
            }) => Ok(self.step(StepState::Present)),
            Ok(Compared { file, wanted, .. }) => {
                fs::replace(&file, &wanted)?;
                fault::point("agent-file-written");
                Ok(self.step(StepState::Added))
            }
            Err(failure) => Ok(self.to_add_by_hand(&failure)),
        }
    }

    pub fn uninstall(&self, root: &Path) -> Result<Step> {
        let file = match files::inside(root, root.join(self.path)) {
            Ok(file) => file,
            Err(error) => return Ok(self.left_alone(&error.into())),
        };
        Ok(match self.remove(root, &file) {
            Ok(true) => self.step(StepState::Removed),
            Ok(false) => self.step(StepState::Absent),
            Err(failure) if failure.code == Code::WriteFailed => return Err(failure),
            Err(failure) => self.left_alone(&failure),
        })
    }

    fn compare(&self, root: &Path) -> Result<Compared> {
        let file = files::inside(root, root.join(self.path))?;
        let old = files::read(&file)?;
        let wanted = self.with_ours(old.as_deref(), &file)?;
        let state = match &old {
            Some(old) if *old == wanted => StepState::Present,
            Some(old) if self.is_in(old, &file)? => StepState::Outdated,
            _ => StepState::Absent,
        };
        Ok(Compared { file, state, wanted })
    }

    /// Whether the file has some version of our part.
    fn is_in(&self, bytes: &[u8], file: &Path) -> Result<bool> {
        Ok(match &self.content {
            Content::Goal => goal::MARKERS.find(bytes, file)?.is_some(),
            Content::Skill => is_our_skill(bytes),
            Content::Json(entries) => entries.remove(bytes)?.as_deref() != Some(bytes),
            Content::Toml(_) => toml::has_block(bytes, file)?,
        })
    }

    fn with_ours(&self, old: Option<&[u8]>, file: &Path) -> Result<Vec<u8>> {
        Ok(match &self.content {
            Content::Goal => goal::MARKERS.put(old, goal::TEXT, file)?,
            Content::Skill => skill_in_place_of(old),
            Content::Json(entries) => {
                let new = entries.put(old.unwrap_or_default())?;
                // Only Cursor reads its settings as an editor does.
                let is_plain = serde_json::from_str::<serde_json::Value>(&text::from_bytes(&new)).is_ok();
                if !is_plain && !self.path.starts_with(".cursor/") {
                    return Err(files::Error::NotPlainJson.into());
                }
                new
            }
            Content::Toml(table) => toml::put(old, table, file)?,
        })
    }

    /// Says whether the file had anything of ours.
    fn remove(&self, root: &Path, file: &Path) -> Result<bool> {
        let Some(old) = files::read(file)? else {
            return Ok(false);
        };
        let rest = match &self.content {
            Content::Goal => return goal::remove(file),
            Content::Skill if is_our_skill(&old) => None,
            Content::Json(entries) => entries.remove(&old)?,
            Content::Toml(_) if toml::has_block(&old, file)? => {
                HASH.remove_from_file(&old, file)?;
                files::read(file)?
            }
            Content::Skill | Content::Toml(_) => return Ok(false),
        };
        match rest {
            Some(rest) if rest == old => return Ok(false),
            Some(rest) => fs::replace(file, &rest)?,
            None => files::remove(root, file)?,
        }
        Ok(true)
    }

    fn step(&self, state: StepState) -> Step {
        Step::new(self.name, state, self.path)
    }

    fn left_alone(&self, failure: &Failure) -> Step {
        Step::new(
            self.name,
            StepState::Manual,
            format!("{} is left alone: {failure}", self.path),
        )
    }

    fn to_add_by_hand(&self, failure: &Failure) -> Step {
        let lines = match &self.content {
            Content::Goal | Content::Skill => None,
            Content::Json(entries) => entries.put(b"").ok().map(|bytes| text::from_bytes(&bytes).into_owned()),
            Content::Toml(table) => Some(table.clone()),
        };
        Step {
            add: lines.map(|lines| Addition {
                file: self.path.to_owned(),
                lines,
            }),
            ..self.left_alone(failure)
        }
    }
}

/// The user's own skill stays, and so does ours in a checkout with CRLF line ends.
fn skill_in_place_of(old: Option<&[u8]>) -> Vec<u8> {
    let skill = SKILL.replace("{goal}", goal::TEXT);
    match old {
        Some(old) if !is_our_skill(old) || text::from_bytes(old).lines().eq(skill.lines()) => old.to_vec(),
        _ => skill.into_bytes(),
    }
}

fn is_our_skill(bytes: &[u8]) -> bool {
    text::from_bytes(bytes).contains(SKILL_MARK)
}
