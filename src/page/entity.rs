//! What the page shows of one plan. Every status, reason and next step in it is the snapshot's.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer, ser};
use serde_json::Value;

use super::timeline::Timeline;
use crate::base::error::Result;
use crate::base::hint::{self, Argument, Command, Hint};
use crate::base::id::{EntityId, PlanPath, Priority, RowId};
use crate::base::text;
use crate::plan;
use crate::status::{Attention, Concern, Depth, Happening, HeldClaim, Location, RowDetail, Snapshot, Tally, shareable};

const MOST_FINDINGS: usize = 200;

/// One plan and its board.
#[derive(Debug, Serialize)]
pub struct Entity {
    pub id: EntityId,
    pub project: String,
    pub priority: Priority,
    /// Not on the page, which may be shared, unless a command needs it.
    #[serde(skip)]
    location: Location,
    plan: PlanPath,
    /// The plan, branch, commit and remote, in words.
    place: String,
    clean: bool,
    health: String,
    findings: Vec<Finding>,
    counts: Tally,
    attention: Vec<Need>,
    rows: Vec<Row>,
    /// The claims whose rows are not in this plan.
    orphans: Vec<HeldClaim>,
    /// Newest first.
    history: Vec<Happening>,
    /// The run that `report` shows.
    run: Option<Timeline>,
    /// The runs that have tried some of its rows again.
    retries: Vec<Timeline>,
}

#[derive(Debug, Serialize)]
struct Finding {
    line: usize,
    code: &'static str,
    message: String,
    fix: &'static str,
}

/// Something that needs a person, and what they do about it.
#[derive(Debug, Serialize)]
struct Need {
    kind: Concern,
    row: Option<RowId>,
    reason: String,
    next: Option<Next>,
}

impl Need {
    fn of(item: Attention) -> Self {
        Self {
            kind: item.kind,
            row: item.row,
            reason: item.reason,
            next: item.next.map(Next),
        }
    }
}

/// A row as `show --json` gives it, with `next` in pieces and without the fields that are null, false or empty.
/// Those would be most of a large page.
#[derive(Debug)]
struct Row {
    detail: RowDetail,
    next: Option<Next>,
}

/// A hint, in pieces that the page can mark up.
#[derive(Debug)]
struct Next(Hint);

/// A hint is a list of words and commands, and a command is a list of words and blanks.
#[derive(Serialize)]
#[serde(untagged)]
enum Piece {
    Words(String),
    Blank { blank: String },
    Command(Vec<Piece>),
}

impl Entity {
    pub fn of(snapshot: &Snapshot<'_>) -> Result<Self> {
        let location = Location::of(snapshot);
        let rows: Vec<_> = snapshot.plan.rows().iter().collect();
        let details = snapshot.details(&rows, None, Depth::Past)?;
        let mut orphans = snapshot.claims()?.to_vec();
        orphans.retain(|claim| claim.orphan);
        let findings = snapshot.health.findings.iter().take(MOST_FINDINGS);
        let night = snapshot.or_warn(snapshot.records().last_night());
        Ok(Self {
            id: location.id,
            project: shareable(&snapshot.project.name(Some(&snapshot.plan))),
            priority: snapshot.priority()?,
            plan: location.plan.clone(),
            location,
            place: place(snapshot)?,
            clean: snapshot.health.is_clean(),
            health: shareable(&snapshot.health.summary()),
            findings: findings.map(Finding::of).collect(),
            counts: snapshot.tally()?,
            attention: snapshot.attention()?.into_iter().map(Need::of).collect(),
            rows: details.into_iter().map(Row::of).collect(),
            orphans,
            history: snapshot.recent_history()?,
            run: night.as_ref().map(|night| Timeline::of(&night.run)),
            retries: night
                .iter()
                .flat_map(|night| &night.retries)
                .map(Timeline::of)
                .collect(),
        })
    }

    /// Changes each command that the page offers, so that it finds this plan.
    pub fn aim_commands(&mut self, aim: impl Fn(&Location, Command) -> Command) {
        let of_needs = self.attention.iter_mut().map(|need| &mut need.next);
        let of_rows = self.rows.iter_mut().map(|row| &mut row.next);
        for Next(hint) in of_needs.chain(of_rows).flatten() {
            *hint = std::mem::take(hint).map_commands(|command| aim(&self.location, command));
        }
    }
}

fn place(Snapshot { project, board, .. }: &Snapshot<'_>) -> Result<String> {
    let head = project.repo.head()?;
    let branch = text::bounded(head.branch.as_deref().unwrap_or("HEAD"), 200);
    let commit = head.commit.map(|commit| format!("@{}", commit.short()));
    let board = match board.remote() {
        Some(remote) => format!("board at {remote}"),
        None => "local board".to_owned(),
    };
    Ok(format!(
        "{} on {branch}{} · {board}",
        project.plan,
        commit.unwrap_or_default()
    ))
}

impl Finding {
    fn of(finding: &plan::Finding) -> Self {
        Self {
            line: finding.line,
            code: finding.code.as_str(),
            message: shareable(finding.message.as_ref()),
            fix: finding.code.fix(),
        }
    }
}

impl Row {
    fn of(mut detail: RowDetail) -> Self {
        if let Some(end) = &mut detail.past.last_run {
            // A folder of this computer's has no place on a page that may be shared.
            end.ignored_kept_in = None;
        }
        let next = detail.next.take().map(Next);
        Self { detail, next }
    }
}

impl Serialize for Row {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields<'a> {
            #[serde(flatten)]
            detail: BTreeMap<&'a String, &'a Value>,
            #[serde(skip_serializing_if = "Option::is_none")]
            next: &'a Option<Next>,
        }
        let detail = serde_json::to_value(&self.detail).map_err(ser::Error::custom)?;
        let fields = detail.as_object().into_iter().flatten();
        let said = Fields {
            detail: fields.filter(|(_, value)| !says_nothing(value)).collect(),
            next: &self.next,
        };
        said.serialize(serializer)
    }
}

fn says_nothing(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Bool(true) | Value::Number(_) | Value::Object(_) => false,
    }
}

impl Serialize for Next {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.pieces().iter().map(|piece| match piece {
            hint::Piece::Words(words) => Piece::Words(words.clone()),
            hint::Piece::Command(command) => Piece::Command(pieces_of(command)),
        }))
    }
}

/// Put together, the pieces are the command as `status` prints it.
fn pieces_of(command: &Command) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut words = Command::new(command.verb).to_string();
    for argument in &command.arguments {
        words.push(' ');
        let spelled = argument.to_string();
        if matches!(argument, Argument::Blank(_)) {
            pieces.push(Piece::Words(std::mem::take(&mut words)));
            pieces.push(Piece::Blank { blank: spelled });
        } else {
            words += &spelled;
        }
    }
    pieces.push(Piece::Words(words));
    pieces
}
