//! The standing instruction that teaches an agent the loop, as a marked block of AGENTS.md or CLAUDE.md.

use std::path::{Path, PathBuf};

use super::files::{inside, read};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::hint::{Command, hint};
use crate::base::{fs, text};
use crate::install::StepState;
use crate::install::hooks::block::Markers;
use crate::workspace::seats::Agent;

pub const TEXT: &str = include_str!("goal.md");
pub const MARKERS: Markers = Markers {
    begin: "<!-- git shadow goal: begin -->",
    end: "<!-- git shadow goal: end -->",
};

const AGENTS: &str = "AGENTS.md";
const CLAUDE: &str = "CLAUDE.md";

/// The text of an AGENTS.md or CLAUDE.md without the goal. With broken markers it is all kept.
pub fn without_our_block(text: &str) -> String {
    let mut rest = text.to_owned();
    if let Ok(Some(block)) = MARKERS.find(text.as_bytes(), Path::new("")) {
        rest.replace_range(block, "");
    }
    rest
}

/// The file in which the program finds the goal. Claude Code reads AGENTS.md where CLAUDE.md is missing or imports it.
pub fn file_for(agent: Agent, root: &Path) -> &'static str {
    let [agents, claude] = [AGENTS, CLAUDE].map(|name| root.join(name));
    if agent != Agent::Claude || !claude.exists() || claude.canonicalize().ok() == agents.canonicalize().ok() {
        return AGENTS;
    }
    let bytes = read(&claude).ok().flatten().unwrap_or_default();
    let text = text::from_bytes(&bytes);
    let imports_agents = text.contains("@AGENTS.md") || text.contains("@./AGENTS.md");
    if imports_agents && !text.contains(MARKERS.begin) {
        AGENTS
    } else {
        CLAUDE
    }
}

/// Those of AGENTS.md and CLAUDE.md that have the block.
pub fn files_with_block(root: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in [AGENTS, CLAUDE].map(|name| root.join(name)) {
        if MARKERS.find(&read(&path)?.unwrap_or_default(), &path)?.is_some() {
            files.push(inside(root, path)?);
        }
    }
    files.dedup();
    Ok(files)
}

/// AGENTS.md, unless there is only a CLAUDE.md.
pub fn usual_file(context: &Context, root: &Path) -> Result<PathBuf> {
    let [agents, claude] = [AGENTS, CLAUDE].map(|name| root.join(name));
    if claude.exists() && !agents.exists() {
        return Ok(inside(root, claude)?);
    }
    if file_for(Agent::Claude, root) == CLAUDE {
        let install = Command::new("goal").flag("install").word(CLAUDE);
        context.note(hint![
            "CLAUDE.md does not import AGENTS.md; ",
            install,
            " teaches Claude too"
        ]);
    }
    Ok(inside(root, agents)?)
}

pub fn put(path: &Path) -> Result<StepState> {
    let old = read(path)?;
    let new = MARKERS.put(old.as_deref(), TEXT, path)?;
    if old.as_ref() == Some(&new) {
        return Ok(StepState::Present);
    }
    fs::replace(path, &new)?;
    Ok(StepState::Added)
}

/// Says whether the file had the block.
pub fn remove(path: &Path) -> Result<bool> {
    MARKERS.remove_from_file(&read(path)?.unwrap_or_default(), path)
}
