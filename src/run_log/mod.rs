//! What runs did, kept under the user's state folder. docs/morning.md describes the format.
//!
//! | File | Holds |
//! |---|---|
//! | `troubles.json` | The rows that runs could not land, and why |
//! | `live/*` | A file for each run that is going, to which `stop` adds a line |
//! | `exam-ID.json` | What examiners have found in work that has yet to land |
//! | `RUN/events.jsonl` | One run's [`Entry`]s, a line each |
//! | `RUN/N.txt` | The transcript of a call, or the output of a proof |
//! | `RUN/N.json` | The [`Judgement`] that a proof came to |

mod entry;
mod examined;
mod history;
mod judgement;
mod lookup;
mod presence;
mod troubles;
mod writer;

use std::path::PathBuf;

use snafu::Snafu;

use crate::base::error::{Advice, Advise, Code};
use crate::base::fs;
use crate::base::id::{EntityId, PlanPath};
use crate::git::Repo;
pub use entry::*;
pub use examined::{ExamFile, Examined};
pub use history::{Liveness, Pause, RowHistory, RunHistory, Step};
pub use judgement::{JudgedDoubt, Judgement};
pub use lookup::Night;
pub use presence::{LiveRun, Presence, StopRequest};
pub use troubles::{Cause, Trouble, Troubles};
pub use writer::Recorder;

/// The version of the format. A reader skips the fields and events that it does not know.
const VERSION: u32 = 1;

#[derive(Debug, Snafu)]
pub enum Error {
    #[snafu(transparent)]
    File { source: fs::Error },
    #[snafu(display("{} is damaged: {why}", path.display()))]
    Damaged { path: PathBuf, why: String },
    #[snafu(display("{} has version {version} of the format, and this program reads {VERSION}", path.display()))]
    Newer { path: PathBuf, version: u32 },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::File { source } => source.advice(),
            Self::Damaged { .. } => Code::BadRecord.advise("delete that file; it only tells what earlier runs did"),
            Self::Newer { .. } => Code::UnknownFormat.advise("upgrade git shadow"),
        }
    }
}

type Result<T, E = Error> = std::result::Result<T, E>;

/// The records of one plan in one clone.
#[derive(Clone, Debug)]
pub struct Records {
    folder: PathBuf,
}

impl Records {
    /// Reads nothing yet.
    pub fn of(repo: &Repo, plan: &PlanPath) -> Self {
        let name = EntityId::of(&[
            repo.common_dir().as_os_str().as_encoded_bytes(),
            plan.as_str().as_bytes(),
        ]);
        Self {
            folder: state_folder(repo).join("runs").join(name.to_string()),
        }
    }

    /// Each run's folder, the oldest first.
    fn run_folders(&self) -> Vec<PathBuf> {
        let mut folders: Vec<_> = fs::entries(&self.folder)
            .map(|entry| entry.path())
            .filter(|folder| folder.join(entry::FILE_NAME).is_file())
            .collect();
        folders.sort();
        folders
    }
}

/// Where runs keep their records and worktrees: outside the user's tree, and not where a restart clears it.
pub fn state_folder(repo: &Repo) -> PathBuf {
    let context = repo.context();
    context.state_dir().unwrap_or_else(|| context.temp_dir().join("shadow"))
}
