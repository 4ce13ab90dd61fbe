//! Keeps the draft that was last shown, so that `--write` adds what was reviewed and not a new answer.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::proposal::Proposal;
use crate::base::error::Result;
use crate::base::fs;
use crate::project::Project;

const MAX_BYTES: u64 = 4 << 20;

#[derive(Serialize, Deserialize)]
pub struct Shown {
    /// The plan, the subject and the choice of engine, which `--write` must repeat.
    pub request: String,
    pub engine: String,
    pub time: String,
    pub proposal: Proposal,
}

fn file(project: &Project) -> PathBuf {
    project.repo.git_dir().join("shadow-draft.json")
}

impl Shown {
    /// A file that cannot be understood costs only a new draft.
    pub fn find(project: &Project, request: &str) -> Result<Option<Self>> {
        let bytes = fs::read(&file(project), MAX_BYTES)?;
        let shown = bytes.and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        Ok(shown.filter(|shown| shown.request == request))
    }

    pub fn keep(&self, project: &Project) -> Result<()> {
        let json = serde_json::json!(self).to_string();
        Ok(fs::replace(&file(project), json.as_bytes())?)
    }

    pub fn forget(project: &Project) -> Result<()> {
        Ok(fs::remove(&file(project))?)
    }
}
