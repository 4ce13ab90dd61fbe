//! Arguments that several commands share.

use std::path::PathBuf;

use clap::Args;

use crate::id::{RowId, Seat};
use crate::project::Locator;

#[derive(Debug, Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// Work in the repository at this path
    #[arg(long, global = true, value_name = "PATH", conflicts_with = "entity")]
    repo: Option<PathBuf>,
    /// Work in this entity: an id, a unique prefix of one, or a project's name
    #[arg(long, global = true, value_name = "ID")]
    entity: Option<String>,
    /// Use this plan instead of the nearest PLAN.md above
    #[arg(long, global = true, value_name = "PATH")]
    plan: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long, global = true)]
    pub json: bool,
}

impl From<Global> for Locator {
    fn from(Global { repo, entity, plan, .. }: Global) -> Self {
        Self { repo, entity, plan }
    }
}

// A doc comment on a struct that is flattened would replace its command's description.
#[derive(Debug, Args)]
#[group(id = "the-row", multiple = false)]
pub struct Row {
    /// The row's id, as ab12 or '~ab12'
    id: Option<RowId>,
    /// The same as ID
    #[arg(long, visible_alias = "row", value_name = "ID")]
    task: Option<RowId>,
}

impl Row {
    pub fn given(&self) -> Option<RowId> {
        self.id.or(self.task)
    }

    pub fn required(&self) -> Result<RowId, NoRow> {
        self.given().ok_or(NoRow)
    }
}

#[derive(Debug, snafu::Snafu)]
#[snafu(display("this command needs a row's id"))]
pub struct NoRow;

impl crate::error::Advise for NoRow {
    fn advice(&self) -> crate::error::Advice {
        crate::error::Exit::Usage.advise("usage", "`git shadow status` lists the ids")
    }
}

#[derive(Debug, Args)]
pub struct By {
    /// Who is acting: one name for each agent or person
    #[arg(long = "by", value_name = "SEAT", env = "SHADOW_SEAT", hide_env_values = true)]
    pub seat: Seat,
}
