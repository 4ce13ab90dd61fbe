//! `report`: what a run did and what needs a person, the runs on record, or every try at one row.

use std::collections::BTreeMap;

use serde::Serialize;
use snafu::Snafu;

use crate::base::context::Context;
use crate::base::error::{Advice, Advise, Code, Result};
use crate::base::hint::{Command, Hint, hint};
use crate::base::id::{RowId, Seat};
use crate::base::text;
use crate::base::time::Stamp;
use crate::project::Project;
use crate::run_log::{Action, Liveness, Night, Records, RunHistory, Step};
use crate::status::{Attention, Concern, Snapshot, shareable};

/// How much of a proof's output is shown unless transcripts are asked for.
const OUTPUT_LINES: usize = 20;

#[derive(Debug, Snafu)]
enum Error {
    #[snafu(display("no run of this plan is on record in this clone"))]
    NoRun,
    #[snafu(display("no run numbered {number} is on record in this clone"))]
    NoSuchRun { number: u32 },
    #[snafu(display("no run on record in this clone has taken {row}"))]
    NotTaken { row: RowId },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        Code::NoReport.advise(match self {
            Self::NoRun => hint![Command::new("run").flag("dry-run"), " lists what a run would take"],
            Self::NoSuchRun { .. } => hint![Command::new("report").flag("list"), " lists the runs"],
            Self::NotTaken { row } => hint![Command::new("log").row(*row), " shows who has held it"],
        })
    }
}

/// One run.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RunReport {
    /// What waits for a person now, from this run or an earlier one.
    pub needs_person: Vec<Need>,
    #[serde(flatten)]
    pub run: RunHistory,
    /// The runs since then that only tried some of its rows again. Empty under `--run`.
    pub retries: Vec<RunHistory>,
    /// What each engine used.
    pub by_engine: BTreeMap<String, Spending>,
    /// What all engines used.
    pub total: Spending,
}

/// An item of the list that `status` gives as `attention`.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Need {
    /// Its row; null for what concerns the plan as a whole.
    pub row: Option<RowId>,
    /// The row's text, or the plan's path.
    pub text: String,
    /// Why it is listed: as `status` has it, but `broken` for `regressed` and `marked` for `doubted`.
    #[serde(serialize_with = "name_of_kind")]
    #[cfg_attr(test, schemars(with = "String"))]
    pub kind: Concern,
    /// The question, the doubts or the cause.
    pub why: String,
    /// The branch that keeps its work.
    pub branch: Option<String>,
    /// What to do.
    pub next: Hint,
    /// The commands that `next` names.
    pub commands: Vec<Command>,
}

fn name_of_kind<S: serde::Serializer>(kind: &Concern, to: S) -> Result<S::Ok, S::Error> {
    match kind {
        Concern::Regressed => to.serialize_str("broken"),
        Concern::Doubted => to.serialize_str("marked"),
        other => other.serialize(to),
    }
}

impl Need {
    fn of(item: Attention, snapshot: &Snapshot<'_>) -> Self {
        let text = match item.row.and_then(|row| snapshot.plan.row(row)) {
            Some(row) => text::bounded(&shareable(&row.text()), 200),
            None => snapshot.project.plan.to_string(),
        };
        Self {
            row: item.row,
            text,
            kind: item.kind,
            why: item.reason,
            branch: item.branch,
            next: item.next.unwrap_or_default(),
            commands: item.commands,
        }
    }
}

/// What some calls of engines used.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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

/// With no number, the last run that did more than try some rows again.
pub fn report_run(context: &Context, number: Option<u32>) -> Result<RunReport> {
    let project = Project::open(context)?;
    let records = Records::of(&project.repo, &project.plan);
    let text = project.read()?;
    let snapshot = Snapshot::new(&project, &text);
    let Night { mut run, retries } = match number {
        None => records.last_night()?.ok_or(Error::NoRun)?,
        Some(number) => Night {
            run: records.run_numbered(number)?.ok_or(Error::NoSuchRun { number })?,
            retries: Vec::new(),
        },
    };
    run.add_unrecorded_landings(&snapshot.plan);
    // The snapshot would only warn of a damaged file, and leave its rows out.
    records.troubles()?;
    let needs = snapshot.attention()?.into_iter();
    let mut by_engine = BTreeMap::<_, Spending>::new();
    for step in run.steps() {
        if let Some(engine) = step.action.engine() {
            by_engine.entry(engine.to_owned()).or_default().add(step);
        }
    }
    Ok(RunReport {
        needs_person: needs.map(|item| Need::of(item, &snapshot)).collect(),
        retries,
        total: Spending::of(run.steps()),
        by_engine,
        run,
    })
}

/// The runs on record in this clone.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RunList {
    /// The newest first.
    pub runs: Vec<ListedRun>,
}

/// One run, in brief.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ListedRun {
    /// What `report --run` takes.
    pub number: u32,
    /// Its name.
    pub name: Seat,
    /// When it began.
    pub started: Stamp,
    /// Whether it is still going.
    pub state: Liveness,
    /// How many rows it took.
    pub taken: usize,
    /// How many of them landed, or are in pull requests.
    pub finished: usize,
    /// The sum of the costs that engines reported, if any did.
    pub cost_usd: Option<f64>,
    /// Why it stopped, in words.
    pub stopped: Option<String>,
}

pub fn list_runs(context: &Context) -> Result<RunList> {
    let project = Project::open(context)?;
    let text = project.read()?;
    let snapshot = Snapshot::new(&project, &text);
    let listed = |mut run: RunHistory| {
        run.add_unrecorded_landings(&snapshot.plan);
        let ends = run.rows.iter().filter_map(|row| row.end.as_ref());
        ListedRun {
            number: run.number,
            started: run.started,
            state: run.state,
            taken: run.rows.len(),
            finished: ends.filter(|end| end.outcome.is_success()).count(),
            cost_usd: run.cost_usd(),
            stopped: run.end.map(|end| end.stopped),
            name: run.setup.name,
        }
    };
    let runs = snapshot.records().runs()?.into_iter().rev().map(listed).collect();
    Ok(RunList { runs })
}

#[derive(Clone, Copy, Debug)]
pub struct RowRequest {
    pub row: RowId,
    /// Whether to give each call's transcript, and all that was kept of each proof's output.
    pub transcript: bool,
}

/// Every try at one row.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RowReport {
    /// Its id.
    pub row: RowId,
    /// The runs that took it, the oldest first.
    pub runs: Vec<RunOfRow>,
    /// What all its calls used.
    pub total: Spending,
}

/// One run, with only one of its rows.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
                texts.insert(
                    step.step,
                    text::last_lines(&run.text_of(step)?, OUTPUT_LINES, text::OUTPUT_WIDTH),
                );
            }
        }
        // How the run ended concerns its other rows.
        run.end = None;
        runs.push(RunOfRow { run, texts });
    }
    Ok(RowReport { row, runs, total })
}
