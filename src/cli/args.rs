//! Arguments that several commands share.

use std::path::PathBuf;

use clap::Args;

use super::ui::Ui;
use crate::base::context::{Context, Locator};
use crate::base::error::Code;
use crate::base::hint::{Command, hint};
use crate::base::id::{RowId, Seat};
use crate::base::time::Span;
use crate::board::Mode;
use crate::ops::archive::Extent;
use crate::packet::DEFAULT_BUDGET;
use crate::workspace::seats::{self, Acting};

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

impl crate::base::error::Advise for NoRow {
    fn advice(&self) -> crate::base::error::Advice {
        Code::Usage.advise(hint![Command::new("status"), " lists the ids"])
    }
}

#[derive(Debug, Args)]
pub struct By {
    /// Who is acting: one name for each agent or person
    #[arg(long = "by", value_name = "SEAT", env = "SHADOW_SEAT", hide_env_values = true)]
    pub seat: Seat,
}

// `--by` for a command that a row's own worktree can name the seat for.
#[derive(Debug, Args)]
pub struct ByOrBound {
    /// Who is acting: one name for each agent or person [default: the seat of a row's own worktree]
    #[arg(long = "by", value_name = "SEAT", env = "SHADOW_SEAT", hide_env_values = true)]
    seat: Option<Seat>,
}

impl ByOrBound {
    pub fn seat(&self, context: &Context) -> crate::base::error::Result<Seat> {
        seats::seat(context, self.seat.clone())
    }

    pub fn acting(&self, context: &Context, row: &Row) -> crate::base::error::Result<Acting> {
        Acting::find(context, self.seat.clone(), row.given())
    }
}

#[derive(Debug, Args)]
pub struct Offline {
    /// Do not ask the remote; what is written stays unconfirmed until the next sync
    #[arg(long)]
    pub offline: bool,
}

impl Offline {
    pub fn mode(&self) -> Mode {
        if self.offline { Mode::Offline } else { Mode::Online }
    }
}

/// What follows a result that the remote has yet to confirm.
pub fn unconfirmed(confirmed: bool, ui: &Ui) -> String {
    if confirmed {
        String::new()
    } else {
        ui.word(&hint![" (unconfirmed until ", Command::new("sync"), ")"])
    }
}

#[derive(Debug, Args)]
pub struct Finish {
    /// Push the branch afterwards
    #[arg(long, overrides_with = "no_push")]
    pub push: bool,
    /// Do not push, whatever shadow.yaml says
    #[arg(long)]
    pub no_push: bool,
    /// How long the proof may run [default: 900, or as shadow.yaml says]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub timeout_seconds: Option<u32>,
    #[command(flatten)]
    pub offline: Offline,
}

impl Finish {
    pub fn push(&self) -> Option<bool> {
        (self.push || self.no_push).then_some(self.push)
    }

    pub fn timeout(&self) -> Option<Span> {
        self.timeout_seconds.map(Span::seconds)
    }
}

#[derive(Debug, Args)]
pub struct MaxChars {
    /// The most characters that the packet may have
    #[arg(long, value_name = "N", default_value_t = DEFAULT_BUDGET, value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    pub max_chars: usize,
}

#[derive(Debug, Args)]
pub struct Commit {
    /// Commit this change, and nothing else
    #[arg(long)]
    pub commit: bool,
}

#[derive(Debug, Args)]
pub struct DryRunOrCommit {
    /// Show what would change, and write nothing
    #[arg(long, conflicts_with = "commit")]
    pub dry_run: bool,
    #[command(flatten)]
    pub commit: Commit,
}

impl DryRunOrCommit {
    pub fn extent(&self) -> Extent {
        match (self.dry_run, self.commit.commit) {
            (true, _) => Extent::DryRun,
            (_, true) => Extent::Commit,
            _ => Extent::Write,
        }
    }
}

/// What ends a report's line.
pub fn committed(is_committed: bool) -> &'static str {
    if is_committed { " (committed)" } else { "" }
}
