//! `draft`: has an engine propose rows for a goal, or commands for `read` rows, and tests what it proposes.

mod answer;
mod proposal;
mod question;
mod shown;
mod trial;
mod write;

pub use proposal::{DraftedRow, ProofVerdict, Proposal};
use question::{MOST_ROWS, Question};
use serde::Serialize;
use serde_json::Value;
use shown::Shown;
use snafu::{Snafu, ensure};
use trial::Trials;

use super::archive::Extent;
use super::edit::{EditorError, holder};
use crate::base::context::Context;
use crate::base::error::{Advice, Advise, Code, Result};
use crate::base::hint::{Command, hint, then_again};
use crate::base::id::{PlanPath, RowId};
use crate::base::{secret, text};
use crate::engine::calls::{Choices, CleanCheckout, Usage};
use crate::engine::{Purpose, Request, Runner};
use crate::plan::{self, Plan, Proof, Row, edit};
use crate::project::Project;
use crate::project::files::new_ids;

/// In bytes.
pub const LONGEST_GOAL: usize = 100_000;

#[derive(Debug, Snafu)]
pub enum Error {
    #[snafu(display("the goal is empty"))]
    NoGoal,
    #[snafu(display("the goal is longer than 100 kB"))]
    LongGoal,
    #[snafu(display("the goal holds what looks like {kind}"))]
    SecretGoal { kind: &'static str },
    #[snafu(display("{row} is not an open row with a `read` proof"))]
    NotRead { row: RowId },
    #[snafu(display("no open row that nobody holds has a `read` proof"))]
    NoReadRows,
    #[snafu(display("{engine} proposed no row"))]
    NoRows { engine: String },
    #[snafu(display("the budget of ${most} is spent"))]
    Spent { most: f64 },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::NoGoal => Code::Usage.advise("say what should be true when the work is done"),
            Self::LongGoal => Code::InputTooLarge.advise("commit the details, and name their file in the goal"),
            Self::SecretGoal { .. } => Code::Secret.advise(then_again("take it out")),
            Self::NotRead { row } => Code::WrongState.advise(hint![
                Command::new("edit").row(*row).flag("proof").blank("PROOF"),
                " changes any proof"
            ]),
            Self::NoReadRows => Code::NoTasks.advise(hint![Command::new("list"), " shows the rows"]),
            Self::NoRows { .. } => Code::BadDraft.advise("say more in the goal, or try another `--engine`"),
            Self::Spent { .. } => Code::OverBudget.advise("allow more with `--max-usd`"),
        }
    }
}

#[derive(Debug)]
pub enum Subject {
    Goal(String),
    /// Commands for these `read` rows, or with none, for the plan's open ones.
    Proofs(Vec<RowId>),
}

#[derive(Debug)]
pub struct Draft {
    pub subject: Subject,
    /// The dollar limit is for both calls together, and the timeout for each.
    pub choices: Choices,
    pub extent: Extent,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Drafted {
    /// The plan's path.
    pub plan: PlanPath,
    /// The engine that made the draft.
    pub engine: String,
    #[serde(flatten)]
    pub proposal: Proposal,
    /// Whether the draft is in the plan.
    pub written: bool,
    /// Whether the change is in a commit.
    pub committed: bool,
    #[serde(flatten)]
    pub usage: Usage,
}

pub fn draft(context: &Context, request: Draft) -> Result<Drafted> {
    let Draft {
        subject,
        choices,
        extent,
    } = request;
    let project = Project::open(context)?;
    let (written, committed) = (extent != Extent::DryRun, extent == Extent::Commit);
    if committed {
        project.repo.check_can_commit()?;
    }
    let asked = format!("{} {subject:?} {:?} {:?}", project.plan, choices.engine, choices.model);
    let mut usage = Usage::default();
    let shown = match Shown::find(&project, &asked)?.filter(|_| written) {
        Some(shown) => {
            context.note(format!("using the draft that {} made at {}", shown.engine, shown.time));
            shown
        }
        None => {
            let (engine, proposal) = propose(&project, subject, &choices, &mut usage)?;
            let shown = Shown {
                request: asked,
                engine,
                time: context.now().to_string(),
                proposal,
            };
            shown.keep(&project)?;
            shown
        }
    };
    if written {
        write::write(&project, &shown.proposal, committed)?;
        Shown::forget(&project)?;
    }
    Ok(Drafted {
        plan: project.plan.clone(),
        engine: shown.engine,
        proposal: shown.proposal,
        written,
        committed,
        usage,
    })
}

/// Gives the engine's name, and its first answer or its mended one.
fn propose(project: &Project, subject: Subject, choices: &Choices, usage: &mut Usage) -> Result<(String, Proposal)> {
    let context = project.context();
    let text = match subject {
        Subject::Goal(_) => project.try_read()?.unwrap_or_else(|| plan::empty(&project.name(None))),
        Subject::Proofs(_) => project.read()?,
    };
    let plan = Plan::parse(&text);
    edit::ensure_editable(&plan)?;
    let question = question(project, &plan, subject)?;
    let checkout = CleanCheckout::of_worktree(&project.repo)?;
    let request = checkout.read_by(choices.request(Purpose::Review));
    let request = request.schema(question.schema()?);
    let mut rounds = Rounds {
        runner: choices.runner(&request, context)?,
        request,
        max_usd: choices.max_usd,
        usage,
        plan: &plan,
        question: &question,
        new_ids: new_ids(project, &text, MOST_ROWS)?,
        trials: Trials::new(project)?,
    };
    let engine = rounds.runner.engine().to_string();
    context.note(format!("{engine} is reading the repository"));
    let prompt = question.prompt(&plan, &project.plan);
    let (answer, first) = rounds.ask(&prompt)?;
    let Some(again) = question::again(&prompt, &answer, &first) else {
        return Ok((engine, first));
    };
    let lacking = first.rows.iter().filter(|row| row.complaints().next().is_some());
    context.note(format!("{engine} is mending {}", text::count(lacking.count(), "row")));
    match rounds.ask(&again) {
        Ok((_, second)) => Ok((engine, best_of(first, second))),
        Err(failure) if failure.code == Code::Interrupted => Err(failure),
        Err(failure) => {
            context.warn(format!("the first draft stands: {}", failure.message));
            Ok((engine, first))
        }
    }
}

/// The second answer, except that a row of the plan keeps a sound command from the first.
fn best_of(first: Proposal, mut second: Proposal) -> Proposal {
    if second.milestone.is_none() {
        for (old, new) in first.rows.into_iter().zip(&mut second.rows) {
            if new.verdict == ProofVerdict::Weak && (old.verdict != ProofVerdict::Weak || new.command.is_none()) {
                *new = old;
            }
        }
        answer::find_shared_commands(&mut second.rows);
    }
    second
}

fn question(project: &Project, plan: &Plan<'_>, subject: Subject) -> Result<Question> {
    match subject {
        Subject::Goal(goal) => {
            ensure!(goal.contains(char::is_alphanumeric), NoGoalSnafu);
            ensure!(goal.len() <= LONGEST_GOAL, LongGoalSnafu);
            match secret::find(&goal) {
                Some(secret) => Err(Error::SecretGoal { kind: secret.kind }.into()),
                None => Ok(Question::Milestone { goal }),
            }
        }
        Subject::Proofs(named) => Ok(Question::Proofs {
            rows: read_rows(project, plan, &named)?,
        }),
    }
}

/// The named rows, or else the open `read` rows that nobody holds, as many as one draft takes.
fn read_rows(project: &Project, plan: &Plan<'_>, named: &[RowId]) -> Result<Vec<RowId>> {
    let is_open_read = |row: &Row<'_>| !row.is_completed() && row.proof() == Some(Proof::Read);
    for &row in named {
        ensure!(is_open_read(edit::find(plan, row)?), NotReadSnafu { row });
        if let Some(holder) = holder(project, row)? {
            return Err(EditorError::HeldByAnother { row, holder }.into());
        }
    }
    let mut rows = Vec::new();
    for row in plan.rows().iter().filter(|row| is_open_read(row)) {
        if named.contains(&row.id) || named.is_empty() && holder(project, row.id)?.is_none() {
            if rows.len() == MOST_ROWS {
                let note = format!(
                    "one draft takes {MOST_ROWS} rows; those from {} on wait for the next",
                    row.id
                );
                project.context().note(note);
                break;
            }
            rows.push(row.id);
        }
    }
    ensure!(!rows.is_empty(), NoReadRowsSnafu);
    Ok(rows)
}

/// The calls of one draft, which share a budget and the results of their proofs.
struct Rounds<'a> {
    runner: Runner,
    request: Request,
    max_usd: Option<f64>,
    usage: &'a mut Usage,
    plan: &'a Plan<'a>,
    question: &'a Question,
    new_ids: Vec<RowId>,
    trials: Trials<'a>,
}

impl Rounds<'_> {
    /// One call's answer as it came, and as tested rows.
    fn ask(&mut self, prompt: &str) -> Result<(Value, Proposal)> {
        let mut request = self.request.asking(prompt);
        if let Some(most) = self.max_usd {
            let left = most - self.usage.cost_usd.unwrap_or_default();
            ensure!(left > 0.0, SpentSnafu { most });
            request = request.max_usd(left);
        }
        let called = self.runner.run(&request);
        self.usage.add(Usage::of(&called));
        let answer = called?.structured.unwrap_or_default();
        let mut proposal = match self.question {
            Question::Milestone { .. } => answer::milestone(&answer, self.plan, &self.new_ids),
            Question::Proofs { rows } => answer::proofs(&answer, self.plan, rows),
        };
        let engine = self.runner.engine().to_string();
        ensure!(!proposal.rows.is_empty(), NoRowsSnafu { engine });
        for row in &mut proposal.rows {
            self.trials.test(row)?;
        }
        Ok((answer, proposal))
    }
}
