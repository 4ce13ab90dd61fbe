//! `init`: sets up a clone and its agents, or takes the set-up back out. The plan and the board always stay.

mod strict;

use serde::Serialize;
use snafu::Snafu;

use crate::base::context::Context;
use crate::base::error::{Advice, Advise, Code, Result};
use crate::base::hint::{Command, Hint, hint};
use crate::base::{fault, fs, text};
use crate::config::edit::Wish;
use crate::install::agents;
use crate::install::{self, Piece, Step, StepState};
use crate::plan::{self, Plan};
use crate::project::computer;
use crate::project::stack::Stack;
use crate::project::{Project, files};
use crate::workspace::seats::Agent;

#[derive(Debug, Snafu)]
#[snafu(display("found no claude, codex or cursor on PATH, and no settings of theirs in this project"))]
struct NoAgent;

impl Advise for NoAgent {
    fn advice(&self) -> Advice {
        let init = Command::new("init").flag("agents").word("claude,codex");
        Code::Usage.advise(hint!["name them, as in ", init])
    }
}

#[derive(Clone, Debug, Default)]
pub struct Init {
    /// The agent programs to set up as well. An empty list means those that are found.
    pub agents: Option<Vec<Agent>>,
    /// Whether `accept` is to refuse on any doubt.
    pub strict: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Uninstall {
    /// Takes out only these programs' set-up. An empty list means every program's.
    pub agents: Option<Vec<Agent>>,
}

/// How each piece of the set-up stands.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Setup {
    /// One for each piece, and for each thing that is left to the user.
    pub steps: Vec<Step>,
    /// What to do now.
    pub next: Option<String>,
}

pub fn init(context: &Context, request: Init) -> Result<Setup> {
    let project = project_to_set_up(context)?;
    project.settings()?;
    let agents = match request.agents {
        Some(named) if named.is_empty() => Some(agents::found(&project))
            .filter(|found| !found.is_empty())
            .ok_or(NoAgent)?,
        Some(named) => Agent::ALL.into_iter().filter(|agent| named.contains(agent)).collect(),
        None => Vec::new(),
    };
    let existing = if is_missing(&project) {
        None
    } else {
        Some(project.read()?)
    };

    let mut steps = install::install(&project, &Piece::ALL)?;
    let (plan_step, mut next) = match existing {
        Some(text) => inspect_plan(&project, &text),
        None => write_empty_plan(&project)?,
    };
    steps.insert(0, plan_step);
    steps.push(remember(&project));
    steps.push(detected(&project)?);
    steps.extend(agents::install(&project, &agents)?);
    if request.strict {
        steps.push(strict::set(&project, Wish::Strict)?);
    } else if !agents.is_empty() {
        steps.push(strict::set(&project, Wish::Agents)?);
    }
    steps.extend(install::commit_style::suggestion(&project)?);
    if !agents.is_empty() {
        steps.extend(agents::ignored(&project, &agents)?);
        steps.extend(agents::left_to_user(&project, &agents));
        next = next.or_else(|| Some("commit these files, and tell your agent to work through the plan".into()));
    }
    let next = next.unwrap_or_else(|| {
        let agents = Command::new("init").flag("agents");
        hint![
            Command::new("status"),
            " shows what is ready, and ",
            agents,
            " teaches your agents the loop"
        ]
    });
    Ok(Setup {
        steps,
        next: Some(next.to_string()),
    })
}

/// Unless a plan is named, one elsewhere in the repository is enough, and none is written.
fn project_to_set_up(context: &Context) -> Result<Project> {
    let project = Project::open(context)?;
    if context.locator.plan.is_some() || !is_missing(&project) {
        return Ok(project);
    }
    Ok(match Project::plans(&project.repo)?.into_iter().next() {
        Some(other) => project.with_plan(other),
        None => project,
    })
}

fn is_missing(project: &Project) -> bool {
    project.file().symlink_metadata().is_err()
}

/// The plan's step, and what to do if the plan is not ready for work.
fn inspect_plan(project: &Project, text: &str) -> (Step, Option<Hint>) {
    let plan = Plan::parse(text);
    if plan.is_foreign() {
        let detail = format!("{} has no row of ours, and is left as it is", project.plan);
        return (
            Step::new("plan", StepState::Manual, detail),
            Some(files::foreign_hint(&project.plan)),
        );
    }
    let health = plan.health(project.context().now());
    let rows = format!("{}, with {}", project.plan, text::count(plan.rows().len(), "row"));
    if health.is_clean() {
        return (Step::new("plan", StepState::Present, rows), None);
    }
    let step = Step::new("plan", StepState::Present, format!("{rows}; it {}", health.summary()));
    (step, Some(hint![Command::new("lint"), " shows what to mend"]))
}

fn write_empty_plan(project: &Project) -> Result<(Step, Option<Hint>)> {
    fs::replace(&project.file(), plan::empty(&project.name(None)).as_bytes())?;
    fault::point("starter-written");
    let next = hint![
        "add tasks with ",
        Command::new("add").blank("TEXT"),
        " or ",
        Command::new("import").blank("FILE"),
        ", and commit the plan"
    ];
    let step = Step::new("plan", StepState::Added, format!("{}, with no rows yet", project.plan));
    Ok((step, Some(next)))
}

/// Says how the project is set up and tested. Nothing is written for that.
fn detected(project: &Project) -> Result<Step> {
    let settings = project.settings()?;
    let stack = Stack::at_head(&project.repo)?;
    let state = match stack.suite_under(&settings) {
        Some(_) => StepState::Present,
        None => StepState::Absent,
    };
    Ok(Step::new("project", state, stack.describe(&settings)))
}

/// Adds the plan to this computer's list.
fn remember(project: &Project) -> Step {
    let roots = [project.repo.root(), project.repo.main_root()];
    let is_known = || {
        let pointers = computer::pointers(project.context());
        pointers
            .iter()
            .any(|to| to.plan == project.plan && roots.contains(&&*to.root))
    };
    let state = if is_known() {
        StepState::Present
    } else {
        StepState::Added
    };
    computer::remember(&project.repo, &project.plan);
    if !is_known() {
        let detail = "the state folder cannot be written, so only this clone lists this plan";
        return Step::new("pointer", StepState::Skipped, detail);
    }
    let detail = hint![Command::new("status").flag("all"), " lists this plan"];
    Step::new("pointer", state, detail.to_string())
}

pub fn uninstall(context: &Context, request: Uninstall) -> Result<Setup> {
    let project = &Project::open(context)?;
    let mut steps = Vec::new();
    if request.agents.is_none() {
        steps = install::uninstall(&project.repo, &Piece::ALL)?;
        steps.push(Step::removed("pointer", computer::forget(&project.repo)));
    }
    let leaving = match request.agents {
        Some(named) if named.is_empty() => Agent::ALL.to_vec(),
        Some(named) => named,
        None => agents::installed(project),
    };
    steps.extend(agents::uninstall(project, &leaving)?);
    if agents::installed(project).is_empty() {
        steps.extend(strict::unset(project)?);
    }
    steps.push(Step::new(
        "plan",
        StepState::Skipped,
        "the plan and the board's refs are your work, so they stay",
    ));
    Ok(Setup { steps, next: None })
}
