//! `throw` and `amp`.

use clap::{ArgGroup, Args};

use super::Offline;
use crate::cli::args::{By, Row};
use crate::cli::ui::{Report, Ui};
use crate::error::{Exit, Result};
use crate::notify::Notify;
use crate::ops::board::{self as ops, Resume};
use crate::packet::DEFAULT_BUDGET;
use crate::project::{Known, Locator, Project};
use crate::text;
use crate::time::Span;

#[derive(Debug, Args)]
struct Budget {
    /// The most characters that the packet may have
    #[arg(long, value_name = "N", default_value_t = DEFAULT_BUDGET, value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    max_chars: usize,
}

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("which").args(["id", "task", "next"]).required(true))]
pub struct Throw {
    #[command(flatten)]
    row: Row,
    /// Take the best free row
    #[arg(long)]
    next: bool,
    /// With --next, look across every project on this computer
    #[arg(long, conflicts_with_all = ["id", "task", "repo", "entity", "plan"])]
    all: bool,
    #[command(flatten)]
    by: By,
    /// How long until another seat may adopt the claim [default: 8h, or as shadow.yaml says]
    #[arg(long, value_name = "TIME")]
    lease: Option<Span>,
    /// Take over a claim whose lease has ended
    #[arg(long)]
    adopt_expired: bool,
    /// Claim a row that was proven but never landed
    #[arg(long, conflicts_with = "next")]
    reopen: bool,
    #[command(flatten)]
    offline: Offline,
    #[command(flatten)]
    budget: Budget,
}

impl Throw {
    pub fn run(self, at: &Locator, ui: &Ui) -> Result<Exit> {
        let Self { lease, adopt_expired: adopt, reopen, .. } = self;
        let (mode, budget) = (self.offline.mode(), self.budget.max_chars);
        let throw = ops::Throw { lease, adopt, reopen, mode, budget, ..ops::Throw::by(self.by.seat) };
        let resume = match self.row.given() {
            Some(row) => ops::throw(&Project::open(at)?, row, &throw, ui)?,
            None if self.all => {
                let resume = ops::throw_next(&Known::projects(), &|_| true, &throw, ui)?;
                ui.note(&format!("the work is in {}", text::shell_word(&resume.root)));
                resume
            }
            None => ops::throw_next(&[Project::open(at)?], &|_| true, &throw, ui)?,
        };
        show(&resume, ui)
    }
}

#[derive(Debug, Args)]
pub struct Amp {
    #[command(flatten)]
    row: Row,
    #[command(flatten)]
    by: By,
    #[command(flatten)]
    budget: Budget,
}

impl Amp {
    pub fn run(self, at: &Locator, ui: &Ui) -> Result<Exit> {
        show(
            &ops::amp(&ops::open_for(at, &self.by.seat)?, &self.by.seat, self.row.given(), self.budget.max_chars, ui)?,
            ui,
        )
    }
}

fn show(resume: &Resume, ui: &Ui) -> Result<Exit> {
    let exit = ui.show(resume);
    ui.relay(format!("{}\n", resume.summary).as_bytes());
    exit
}

impl Report for Resume {
    fn render(&self, out: &mut Vec<String>, _: &Ui) {
        out.extend(self.packet.lines().map(str::to_owned));
    }
}
