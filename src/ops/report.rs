//! `report`: what the last run did and what needs a person, or every try at one row.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use snafu::Snafu;

use crate::base::context::Context;
use crate::base::error::{Advice, Advise, Code, Result};
use crate::base::hint::{Command, Hint, hint};
use crate::base::id::RowId;
use crate::base::text;
use crate::plan::Row;
use crate::project::{Project, branch_for};
use crate::run_log::{Action, Cause, Records, RunHistory, Step, Troubles};
use crate::status::{RowStatus, Snapshot};

/// How much of a proof's output is shown unless transcripts are asked for.
const OUTPUT_LINES: usize = 20;

#[derive(Debug, Snafu)]
enum Error {
    #[snafu(display("no run of this plan is on record in this clone"))]
    NoRun,
    #[snafu(display("no run on record in this clone has taken {row}"))]
    NotTaken { row: RowId },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        Code::NoReport.advise(match self {
            Self::NoRun => hint![Command::new("run").flag("dry-run"), " lists what a run would take"],
            Self::NotTaken { row } => hint![Command::new("log").row(*row), " shows who has held it"],
        })
    }
}

/// The last run.
#[derive(Debug, Serialize, JsonSchema)]
pub struct RunReport {
    /// What waits for a person now, from this run or an earlier one.
    pub needs_person: Vec<Need>,
    #[serde(flatten)]
    pub run: RunHistory,
    /// What each engine used.
    pub by_engine: BTreeMap<String, Spending>,
    /// What all engines used.
    pub total: Spending,
}

/// A row that a person should look at.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Need {
    /// Its id.
    pub row: RowId,
    /// Its text.
    pub text: String,
    /// Why it is listed.
    pub kind: NeedKind,
    /// The question, the doubts or the cause.
    pub why: String,
    /// The branch that keeps its work.
    pub branch: Option<String>,
    /// What to do.
    pub next: Hint,
}

/// The reasons for which a row needs a person, the most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum NeedKind {
    /// It landed, and its proof failed when the run ended.
    Broken,
    /// An engine asked a question.
    Question,
    /// Its work was refused for a doubt.
    Refused,
    /// Its work did not pass, or could not be made or landed.
    Failed,
    /// It landed, and its receipt names a doubt.
    Marked,
}

/// What some calls of engines used.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct Spending {
    /// How many there were.
    pub calls: usize,
    /// How many of them reported no cost.
    pub unpriced_calls: usize,
    /// How long they took together.
    pub seconds: f64,
    /// Read and written by the models.
    pub tokens: u64,
    /// The sum of the costs that were reported.
    pub cost_usd: f64,
}

impl Spending {
    /// Proofs among the steps count for nothing.
    pub fn of<'a>(steps: impl IntoIterator<Item = &'a Step>) -> Self {
        let mut spending = Self::default();
        steps.into_iter().for_each(|step| spending.add(step));
        spending
    }

    fn add(&mut self, step: &Step) {
        if step.action.engine().is_none() {
            return;
        }
        self.calls += 1;
        self.unpriced_calls += usize::from(step.cost_usd().is_none());
        self.cost_usd += step.cost_usd().unwrap_or_default();
        if let Some(result) = &step.result {
            self.seconds += result.seconds;
            self.tokens = self.tokens.saturating_add(result.tokens);
        }
    }
}

pub fn report_run(context: &Context) -> Result<RunReport> {
    let project = Project::open(context)?;
    let records = Records::of(&project.repo, &project.plan);
    let text = project.read()?;
    let snapshot = Snapshot::new(&project, &text);
    let mut run = records.last_run()?.ok_or(Error::NoRun)?;
    run.add_unrecorded_landings(&snapshot.plan);
    let mut by_engine = BTreeMap::<_, Spending>::new();
    for step in run.steps() {
        if let Some(engine) = step.action.engine() {
            by_engine.entry(engine.to_owned()).or_default().add(step);
        }
    }
    Ok(RunReport {
        needs_person: needs(&snapshot, &records.troubles()?, &run)?,
        total: Spending::of(run.steps()),
        by_engine,
        run,
    })
}

fn needs(snapshot: &Snapshot<'_>, troubles: &Troubles, run: &RunHistory) -> Result<Vec<Need>> {
    snapshot.journals()?;
    let mut needs = Vec::new();
    for row in snapshot.plan.rows() {
        if let Some((kind, why, next)) = open_need(snapshot, troubles, row) {
            let branch = branch_for(&snapshot.project.plan, row.id);
            needs.push(Need {
                row: row.id,
                text: text::bounded(&row.text(), 200),
                kind,
                why,
                branch: snapshot.project.repo.branch_tip(&branch)?.map(|_| branch),
                next,
            });
        }
    }
    let broken = run.end.as_ref().map_or(&[][..], |end| &end.broken);
    for history in &run.rows {
        let Some(end) = history.end.as_ref().filter(|end| end.outcome.is_success()) else {
            continue;
        };
        let need = |kind, why, next| Need {
            row: history.row,
            text: history.text.clone(),
            kind,
            why,
            branch: None,
            next,
        };
        if broken.contains(&history.row) {
            let blame = Command::new("verify").row(history.row).flag("blame");
            let why = "its proof failed when the run ended".to_owned();
            needs.push(need(NeedKind::Broken, why, hint![blame, " finds what broke it"]));
        } else if !end.doubts.is_empty() {
            let show = hint![Command::new("show").row(history.row), " has its work and its receipt"];
            needs.push(need(NeedKind::Marked, text::list(&end.doubts, 7), show));
        }
    }
    needs.sort_by_key(|need| need.kind);
    Ok(needs)
}

/// Why an open row needs a person, and what to do. A row that someone has since taken up needs nobody.
fn open_need(snapshot: &Snapshot<'_>, troubles: &Troubles, row: &Row<'_>) -> Option<(NeedKind, String, Hint)> {
    match snapshot.status(row) {
        RowStatus::Completed | RowStatus::Held | RowStatus::Blocked => None,
        RowStatus::NeedsPerson => {
            let question = text::clean(snapshot.question(row.id)?).into_owned();
            Some((NeedKind::Question, question, snapshot.next_for_row(row, None)?))
        }
        _ => {
            let trouble = troubles.of(&snapshot.plan, row)?;
            let kind = match trouble.cause {
                Cause::Refused => NeedKind::Refused,
                Cause::Failed => NeedKind::Failed,
            };
            Some((kind, trouble.why.clone(), trouble.next(row.id)))
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct RowRequest {
    pub row: RowId,
    /// Whether to give each call's transcript, and all that was kept of each proof's output.
    pub transcript: bool,
}

/// Every try at one row.
#[derive(Debug, Serialize, JsonSchema)]
pub struct RowReport {
    /// Its id.
    pub row: RowId,
    /// The runs that took it, the oldest first.
    pub runs: Vec<RunOfRow>,
    /// What all its calls used.
    pub total: Spending,
}

/// One run, with only one of its rows.
#[derive(Debug, Serialize, JsonSchema)]
pub struct RunOfRow {
    #[serde(flatten)]
    pub run: RunHistory,
    /// By the number of the step: the end of a proof's output, and with `--transcript` what an engine said and did.
    pub texts: BTreeMap<u32, String>,
}

pub fn report_row(context: &Context, request: RowRequest) -> Result<RowReport> {
    let RowRequest { row, transcript } = request;
    let project = Project::open(context)?;
    let histories = Records::of(&project.repo, &project.plan).runs_of(row)?;
    let text = project.read()?;
    let snapshot = Snapshot::new(&project, &text);
    if histories.is_empty() {
        snapshot.row(row)?;
        return Err(Error::NotTaken { row }.into());
    }
    let total = Spending::of(histories.iter().flat_map(RunHistory::steps));
    let mut runs = Vec::new();
    for mut run in histories {
        run.add_unrecorded_landings(&snapshot.plan);
        let mut texts = BTreeMap::new();
        for step in run.steps() {
            if transcript {
                texts.insert(step.step, run.text_of(step)?);
            } else if matches!(step.action, Action::Proof { .. }) {
                texts.insert(step.step, crate::run_log::last_lines(&run.text_of(step)?, OUTPUT_LINES));
            }
        }
        // How the run ended concerns its other rows.
        run.end = None;
        runs.push(RunOfRow { run, texts });
    }
    Ok(RowReport { row, runs, total })
}
