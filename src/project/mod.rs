//! One plan in one repository: an entity.

pub mod commit_message;
pub mod computer;
mod edit;
pub mod files;
mod find;
mod known;
mod plan_files;
mod secrets;
pub mod stack;

use std::path::{Path, PathBuf};

use snafu::Snafu;

use crate::base::context::{Context, Locator};
use crate::base::error::{Advice, Advise, Code, Result};
use crate::base::hint::{Command, hint};
use crate::base::id::{EntityId, PlanPath, RowId};
use crate::base::{fs, secret, text};
use crate::board::claim::Claim;
use crate::board::{Board, Journal, JournalId};
use crate::config::Settings;
use crate::git::{Oid, Repo};
use crate::plan::{self, Plan};
pub use commit_message::closing_line;
pub use known::{Known, Lost};
pub use plan_files::PlanFiles;

#[derive(Debug, Snafu)]
pub enum Error {
    #[snafu(display("there is no {plan} in {}", root.display()))]
    NoPlan {
        root: PathBuf,
        plan: PlanPath,
        others: Vec<PlanPath>,
    },
    #[snafu(display("{} is outside the repository at {}", path.display(), root.display()))]
    Outside { path: PathBuf, root: PathBuf },
    #[snafu(display("no entity on this computer is called {given:?}"))]
    NoEntity { given: String, nearest: Option<String> },
    #[snafu(display("{given:?} could mean several entities: {}", text::list(ids, 8)))]
    SeveralEntities { given: String, ids: Vec<EntityId> },
    #[snafu(display("this change to {plan} builds on edits that are not committed: {why}"))]
    OnUncommitted { plan: PlanPath, why: String },
    #[snafu(display("HEAD kept moving while {plan} was being committed"))]
    Contended { plan: PlanPath },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::NoPlan { others, .. } => Code::NoPlan.advise(match others.first() {
                Some(other) => hint![format!(
                    "name another plan, as in `--plan {}`",
                    text::shell_word(other.as_str())
                )],
                None => hint![
                    Command::new("init"),
                    " starts one, and ",
                    Command::new("import").blank("FILE"),
                    " makes one from a list"
                ],
            }),
            Self::Outside { .. } => Code::NoPlan.advise("name its repository with `--repo PATH`"),
            Self::NoEntity { nearest, .. } => Code::NoEntity.advise(match nearest {
                Some(name) => hint![format!("did you mean `--entity {}`?", text::shell_word(name))],
                None => hint![
                    Command::new("status").flag("all"),
                    " lists them, and ",
                    Command::new("status").flag("root").blank("DIR"),
                    " finds more"
                ],
            }),
            Self::SeveralEntities { .. } => Code::NoEntity.advise(hint![
                "pass one whole id; ",
                Command::new("status").flag("all"),
                " says which is which"
            ]),
            Self::OnUncommitted { plan, .. } => Code::PlanUncommitted.advise(commit_hint(plan)),
            Self::Contended { .. } => Code::Contended.advise("run the same command again"),
        }
    }
}

/// How to commit a plan, from any folder.
pub fn commit_hint(plan: &PlanPath) -> String {
    let path = text::shell_word(&format!(":/{}", plan.as_str()));
    format!("run `git add {path} && git commit -m 'Update the plan' {path}`, then the same command again")
}

#[derive(Clone, Debug)]
pub struct Project {
    pub repo: Repo,
    pub plan: PlanPath,
}

impl Project {
    /// The context that it was opened with.
    pub fn context(&self) -> &Context {
        self.repo.context()
    }

    /// A context in which an operation works on this very plan and worktree.
    pub fn own_context(&self) -> Context {
        let plan = Some(self.file());
        self.context().with_locator(Locator {
            repo: Some(self.repo.root().to_owned()),
            entity: None,
            plan,
        })
    }

    /// The plan's file in this worktree.
    pub fn file(&self) -> PathBuf {
        self.repo.root().join(self.plan.as_str())
    }

    /// The plan's text, byte for byte.
    pub fn read(&self) -> Result<String> {
        self.try_read()?.ok_or_else(|| self.no_plan().into())
    }

    /// `None` if this branch has no such plan.
    pub fn try_read(&self) -> Result<Option<String>> {
        fs::read(&self.file(), plan::MAX_BYTES)?
            .map(|bytes| self.decode(bytes))
            .transpose()
    }

    /// A version of this plan, as text.
    pub fn decode(&self, bytes: Vec<u8>) -> Result<String> {
        plan::decode(bytes).map_err(|error| crate::base::error::Failure::from(error).about(&self.plan))
    }

    fn no_plan(&self) -> Error {
        let others = Self::plans(&self.repo).unwrap_or_default();
        Error::NoPlan {
            root: self.repo.root().to_owned(),
            plan: self.plan.clone(),
            others,
        }
    }

    /// From here on, the secrets in the files that the settings name are masked in all that is redacted.
    pub fn settings(&self) -> Result<Settings> {
        let settings = Settings::load(self.repo.root())?;
        if !settings.accept_copy().is_empty() {
            secret::remember(self.secrets(&settings));
        }
        Ok(settings)
    }

    pub fn entity(&self) -> EntityId {
        EntityId::of(&[self.repo.identity().as_bytes(), self.plan.as_str().as_bytes()])
    }

    /// The Brief's project, else the name of the clone's folder.
    pub fn name(&self, plan: Option<&Plan<'_>>) -> String {
        let folder = self.repo.main_root().file_name().unwrap_or_default().to_string_lossy();
        text::bounded(
            plan.and_then(|plan| plan.brief().project())
                .as_deref()
                .unwrap_or(&folder),
            64,
        )
    }

    /// The plan as a commit has it.
    pub fn plan_at(&self, commit: Oid) -> Result<Option<String>> {
        let bytes = self.repo.file_at(commit, self.plan.as_str(), plan::MAX_BYTES)?;
        bytes.map(|bytes| self.decode(bytes)).transpose()
    }

    /// Whether committing `text` as the plan would change nothing in `commit`, which is `None` before the first one.
    pub fn is_committed(&self, commit: Option<Oid>, text: &str) -> Result<bool> {
        Ok(self.repo.is_committed(commit, self.plan.as_str(), text.as_bytes())?)
    }

    /// A row's journal, as far as this clone has heard.
    pub fn journal(&self, row: RowId) -> Result<Journal> {
        Ok(Board::of(&self.repo).journal(JournalId::of_row(self.plan.key(), row))?)
    }

    /// The newest claim on a row, even one that has ended.
    pub fn claim_on(&self, row: RowId) -> Result<Option<Claim>> {
        Ok(self.journal(row)?.state.claim().cloned())
    }

    /// The same plan and worktree, for an operation that has other rights or another cancel token.
    pub fn within(&self, context: &Context) -> Self {
        Self {
            repo: self.repo.within(context),
            plan: self.plan.clone(),
        }
    }

    /// The same plan in another worktree.
    pub fn in_worktree(&self, root: &Path) -> Result<Self> {
        Self::at(self.context(), root, self.plan.clone())
    }

    /// Another plan of the same worktree.
    pub fn with_plan(&self, plan: PlanPath) -> Self {
        Self {
            repo: self.repo.clone(),
            plan,
        }
    }
}
