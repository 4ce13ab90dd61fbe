//! The tools. Each is a struct of arguments that calls the operation of the command with the same name.
//!
//! The comment on a struct is the tool's description, and those on its fields go into its input schema. No struct
//! has a field that allows a doubt, sets a base or forces anything, and an unknown field is refused.

use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::error::Error;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::id::{RowId, Seat};
use crate::base::text;
use crate::board::Mode;
use crate::config::Strictness;
use crate::ops::throw::Which;
use crate::plan::edit::NewRow;
use crate::project::Project;
use crate::status::{Depth, RowStatus};
use crate::workspace::seats::{self, Acting, Conversation};
use crate::{ops, packet};

pub const TOOLS: [Tool; 10] = [
    Tool::new::<Status>("status", Effect::Reads),
    Tool::new::<List>("list", Effect::Reads),
    Tool::new::<Show>("show", Effect::Reads),
    Tool::new::<Throw>("throw", Effect::RunsCommands),
    Tool::new::<Amp>("amp", Effect::Reads),
    Tool::new::<Renew>("renew", Effect::WritesBoard),
    Tool::new::<Accept>("accept", Effect::RunsCommands),
    Tool::new::<Return>("return", Effect::WritesBoard),
    Tool::new::<Add>("add", Effect::AddsToPlan),
    Tool::new::<Note>("note", Effect::AddsToPlan),
];

/// What one call has beside its arguments.
pub struct Call {
    pub context: Context,
    pub conversation: Option<Conversation>,
}

pub struct Tool {
    pub name: &'static str,
    effect: Effect,
    schema: fn() -> JsonObject,
    call: fn(&Call, JsonObject) -> Result<Value>,
}

/// The most that a tool can do.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    Reads,
    AddsToPlan,
    /// Adds to the board, which may mean a push.
    WritesBoard,
    /// Also runs the project's set-up or proof, which can do anything.
    RunsCommands,
}

trait Arguments: DeserializeOwned + JsonSchema {
    fn run(self, call: &Call) -> Result<impl Serialize>;
}

impl Tool {
    const fn new<A: Arguments>(name: &'static str, effect: Effect) -> Self {
        Self {
            name,
            effect,
            schema: schema_of::<A>,
            call: call_with::<A>,
        }
    }

    pub fn describe(&self) -> rmcp::model::Tool {
        let mut schema = (self.schema)();
        let description = schema.remove("description").unwrap_or_default();
        let annotations = ToolAnnotations::new()
            .read_only(self.effect == Effect::Reads)
            .destructive(self.effect == Effect::RunsCommands)
            .open_world(matches!(self.effect, Effect::WritesBoard | Effect::RunsCommands));
        let description = description.as_str().unwrap_or_default().replace('\n', " ");
        rmcp::model::Tool::new(self.name, description, schema).with_annotations(annotations)
    }

    /// Gives the object that the command prints with `--json`.
    pub fn call(&self, call: &Call, arguments: JsonObject) -> Result<Value> {
        (self.call)(call, arguments)
    }
}

fn schema_of<A: JsonSchema>() -> JsonObject {
    let settings = SchemaSettings::default().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<A>();
    schema.remove("title");
    let mut schema = std::mem::take(schema.ensure_object());
    schema["properties"]["folder"] =
        json!({ "type": "string", "description": "A worktree of this repository to act in." });
    schema
}

fn call_with<A: Arguments>(call: &Call, arguments: JsonObject) -> Result<Value> {
    let misfit = |error: serde_json::Error| Error::Arguments {
        why: text::bounded(&error.to_string(), 400),
    };
    let arguments: A = serde_json::from_value(Value::Object(arguments)).map_err(misfit)?;
    let mut report = serde_json::to_value(arguments.run(call)?).map_err(|source| Error::Report { source })?;
    report["schema"] = 1.into();
    Ok(report)
}

/// Shows who holds which row, which rows are ready, what needs a person, and what to do next.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Status {
    /// Your name, to see only your claims and your next step.
    seat: Option<Seat>,
}

impl Arguments for Status {
    fn run(self, Call { context, .. }: &Call) -> Result<impl Serialize> {
        // Outside a repository the operation would show every plan on the computer.
        Project::open(context)?;
        ops::status::status(
            context,
            ops::status::Status {
                seat: self.seat,
                ..Default::default()
            },
        )
    }
}

/// Lists the plan's rows, each as `show` gives it. On a large plan, use a filter.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    /// Only rows with this status: ready, held, waiting, blocked, completed and so on.
    #[schemars(with = "Option<String>")]
    state: Option<RowStatus>,
    /// Only rows of the milestone whose heading starts so.
    milestone: Option<String>,
    /// Only rows that this seat holds or has proven.
    seat: Option<Seat>,
    /// Only rows that have all of these words.
    text: Option<String>,
}

impl Arguments for List {
    fn run(self, call: &Call) -> Result<impl Serialize> {
        let Self {
            state,
            milestone,
            seat,
            text,
        } = self;
        let statuses = state.into_iter().collect();
        ops::list::list(
            &call.context,
            ops::list::List {
                statuses,
                milestone,
                seat,
                text,
                depth: Depth::Past,
            },
        )
    }
}

/// Shows everything about one row: its notes, proof, needs, status, owner, receipt and next step.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Show {
    /// The row's id, as ab12.
    row: RowId,
    /// Your name, so that the next step is yours.
    seat: Option<Seat>,
}

impl Arguments for Show {
    fn run(self, call: &Call) -> Result<impl Serialize> {
        ops::show::show(
            &call.context,
            ops::show::Show {
                row: self.row,
                seat: self.seat,
            },
        )
    }
}

/// Claims a row, so that no other agent takes it, and gives its `packet`: your instructions for that row.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Throw {
    /// Your name: one that no other agent uses. Keep it for the whole conversation.
    seat: Option<Seat>,
    /// The row's id. Leave it out to take the best free row.
    row: Option<RowId>,
    /// Also make a branch and a worktree for the row, and run the project's set-up there. Work in the `worktree`
    /// that the result names.
    #[serde(default)]
    worktree: bool,
}

impl Arguments for Throw {
    fn run(self, Call { context, conversation }: &Call) -> Result<impl Serialize> {
        let request = ops::throw::Throw {
            which: self.row.map_or(Which::Next, Which::Row),
            worktree: self.worktree,
            conversation: conversation.clone(),
            ..ops::throw::Throw::by(seats::seat(context, self.seat)?)
        };
        ops::throw::throw(context, request)?.claimed()
    }
}

/// Gives again the packet of a row that you hold, with your last checkpoint. Call it after losing your context.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Amp {
    /// Your name.
    seat: Option<Seat>,
    /// The row's id, if you hold more than one.
    row: Option<RowId>,
}

impl Arguments for Amp {
    fn run(self, Call { context, .. }: &Call) -> Result<impl Serialize> {
        let seat = seats::seat(context, self.seat)?;
        ops::amp::amp(
            context,
            ops::amp::Amp {
                seat,
                row: self.row,
                budget: packet::DEFAULT_BUDGET,
            },
        )
    }
}

/// Extends your claim, and saves a checkpoint that the next packet carries.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Renew {
    /// Your name.
    seat: Option<Seat>,
    /// The row's id. Leave it out for all that you hold.
    row: Option<RowId>,
    /// The checkpoint: what is done, and what is left.
    note: Option<String>,
}

impl Arguments for Renew {
    fn run(self, Call { context, conversation }: &Call) -> Result<impl Serialize> {
        let request = ops::renew::Renew {
            seat: seats::seat(context, self.seat)?,
            row: self.row,
            lease: None,
            note: self.note,
            conversation: conversation.clone(),
            mode: Mode::Online,
        };
        ops::renew::renew(context, request)
    }
}

/// Runs the row's proof on a clean checkout of your commits, and completes the row if it passes. Commit first. It
/// refuses work that changes nothing, games a test, breaks an earlier row or leaves the row's paths. The proof runs
/// in a sandbox of its own, and may take minutes.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Accept {
    /// Your name.
    seat: Option<Seat>,
    /// The row's id.
    row: Option<RowId>,
    /// Also merge the row's branch into the branch that it started from. Set it for work in a row's own worktree.
    #[serde(default)]
    merge: bool,
    /// What you saw, for a row whose proof starts with `read`.
    observed: Option<String>,
}

impl Arguments for Accept {
    fn run(self, Call { context, .. }: &Call) -> Result<impl Serialize> {
        let acting = Acting::find(context, self.seat, self.row)?;
        let context = &acting.where_the_work_is(context)?;
        let mut accept = ops::accept::Accept::new(acting.row, acting.seat);
        accept.merge = self.merge;
        accept.request.observed = self.observed;
        accept.request.strictness = Strictness::Cheats;
        ops::accept::accept(context, accept)
    }
}

/// Gives back a row that you hold and cannot finish. Commit first, so that the next owner gets your work.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Return {
    /// Your name.
    seat: Option<Seat>,
    /// The row's id.
    row: Option<RowId>,
    /// What the next owner should know.
    note: Option<String>,
    /// What only a person can decide. The row then waits for the answer.
    question: Option<String>,
}

impl Arguments for Return {
    fn run(self, Call { context, .. }: &Call) -> Result<impl Serialize> {
        let Acting { seat, row } = Acting::find(context, self.seat, self.row)?;
        let request = ops::r#return::Release {
            row,
            seat,
            note: self.note,
            question: self.question,
            force: false,
            block: None,
            mode: Mode::Online,
        };
        ops::r#return::release(context, request)
    }
}

/// Adds a row to the plan, and gives its id.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Add {
    /// What will be true when the task is done.
    text: String,
    /// `cmd COMMAND`, with a command that fails now and passes once the work is done. No shell runs it. For what no
    /// command can check, `read WHAT -> EXPECTED`. Leave it out for the project's test suite.
    #[serde(default)]
    proof: String,
    /// A milestone's label or heading. A new heading starts a new milestone.
    milestone: Option<String>,
    /// The ids of the rows that must be completed first.
    #[serde(default)]
    needs: Vec<RowId>,
    /// Globs of the files that the work may change.
    #[serde(default)]
    paths: Vec<String>,
    /// What whoever takes the row should know.
    note: Option<String>,
    /// Commit this change, and nothing else. A row must be committed to be accepted, or claimed with a worktree.
    #[serde(default)]
    commit: bool,
}

impl Arguments for Add {
    fn run(self, call: &Call) -> Result<impl Serialize> {
        let row = NewRow {
            text: self.text,
            proof: self.proof,
            milestone: self.milestone,
            needs: self.needs,
            paths: self.paths.iter().map(|glob| glob.parse()).collect::<Result<_, _>>()?,
            notes: self.note.into_iter().collect(),
            ..NewRow::default()
        };
        ops::add::add(
            &call.context,
            ops::add::Add {
                row,
                editor: Default::default(),
                commit: self.commit,
            },
        )
    }
}

/// Adds a dated line to the plan's Progress section.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Note {
    /// What happened, or what was decided.
    text: String,
    /// Record it as a lesson, which later packets show.
    #[serde(default)]
    lesson: bool,
    /// Commit this change, and nothing else.
    #[serde(default)]
    commit: bool,
}

impl Arguments for Note {
    fn run(self, call: &Call) -> Result<impl Serialize> {
        ops::note::note(
            &call.context,
            ops::note::Note {
                text: self.text,
                is_lesson: self.lesson,
                commit: self.commit,
            },
        )
    }
}
