//! What the page shows of one plan. Every status, reason and next step in it is the snapshot's.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer, ser};
use serde_json::Value;

use super::timeline::Timeline;
use super::{Aim, Decision, Next};
use crate::base::error::Result;
use crate::base::hint::Command;
use crate::base::id::{EntityId, PlanPath, Priority, RowId};
use crate::base::text;
use crate::base::time::Stamp;
use crate::plan;
use crate::run_log::{Liveness, RunHistory};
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
    pub location: Location,
    #[serde(skip)]
    pub aim: Aim,
    plan: PlanPath,
    /// The plan, branch, commit and remote, in words.
    place: String,
    has_remote: bool,
    /// When this clone last fetched the board.
    fetched: Option<Stamp>,
    /// Why there is no plan to show.
    missing: Option<&'static str>,
    clean: bool,
    health: String,
    findings: Vec<Finding>,
    counts: Tally,
    attention: Vec<Need>,
    /// What can be decided about the rows that need a person, and those that a run is working on.
    decisions: BTreeMap<RowId, Vec<Decision>>,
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
    fix: String,
}

/// Something that needs a person, and what they do about it.
#[derive(Debug, Serialize)]
struct Need {
    kind: Concern,
    row: Option<RowId>,
    reason: String,
    next: Option<Next>,
}

/// A row as `show --json` gives it, with `next` in pieces and without the fields that are null, false or empty.
/// Those would be most of a large page.
#[derive(Debug)]
struct Row {
    detail: RowDetail,
    next: Option<Next>,
}

impl Entity {
    pub fn of(snapshot: &Snapshot<'_>, aim: Aim) -> Result<Self> {
        let location = Location::of(snapshot);
        // Reading the settings tells which values are secret. A file that does not parse is `doctor`'s to report.
        let _ = snapshot.project.settings();
        let rows: Vec<_> = snapshot.plan.rows().iter().collect();
        let details = snapshot.details(&rows, None, Depth::Past)?;
        let attention = snapshot.attention()?;
        let mut orphans = snapshot.claims()?.to_vec();
        orphans.retain(|claim| claim.orphan);
        let findings = snapshot.health().findings.iter().take(MOST_FINDINGS);
        let records = snapshot.records();
        let night = snapshot.or_warn(records.last_night());
        let timeline = |run| Timeline::of(run, &aim);
        let need = |item: Attention| Need {
            kind: item.kind,
            row: item.row,
            reason: item.reason,
            next: item.next.map(|next| aim.next(next)),
        };
        Ok(Self {
            id: location.id,
            project: shareable(&snapshot.project.name(Some(&snapshot.plan))),
            priority: snapshot.priority()?,
            plan: location.plan.clone(),
            place: place(snapshot)?,
            has_remote: snapshot.board.remote_of(snapshot.project.plan.key()).is_some(),
            fetched: snapshot.project.repo.last_fetch(),
            missing: if location.present {
                snapshot.plan.is_foreign().then_some("this file has no row of ours")
            } else {
                Some("this branch has no such plan")
            },
            clean: snapshot.health().is_clean(),
            health: shareable(&snapshot.health().summary()),
            findings: findings.map(|finding| Finding::of(finding, &aim)).collect(),
            counts: snapshot.tally()?,
            decisions: decisions(&attention, &snapshot.or_warn(records.running())),
            attention: attention.into_iter().map(need).collect(),
            rows: details.into_iter().map(|detail| Row::of(detail, &aim)).collect(),
            orphans,
            history: snapshot.recent_history()?,
            run: night.as_ref().map(|night| timeline(&night.run)),
            retries: night.iter().flat_map(|night| &night.retries).map(timeline).collect(),
            location,
            aim,
        })
    }

    pub fn row(&self, id: RowId) -> Option<&RowDetail> {
        self.rows.iter().map(|row| &row.detail).find(|detail| detail.row == id)
    }

    pub fn offers(&self, row: RowId, decision: Decision) -> bool {
        self.decisions
            .get(&row)
            .is_some_and(|offered| offered.contains(&decision))
    }

    /// The rows whose work a person is likely to want: those that need one, and then those that the last run took.
    pub fn rows_of_interest(&self) -> impl Iterator<Item = RowId> {
        let taken = self.run.iter().chain(&self.retries).flat_map(Timeline::rows);
        self.attention.iter().filter_map(|need| need.row).chain(taken)
    }
}

fn decisions(attention: &[Attention], running: &[RunHistory]) -> BTreeMap<RowId, Vec<Decision>> {
    let mut decisions = BTreeMap::<_, Vec<_>>::new();
    for item in attention {
        // A blocked row's `unblock` answers nothing.
        let is_offered = |decision: &Decision| *decision != Decision::Answer || item.kind == Concern::Question;
        let decision = |command: &Command| Decision::of(command).filter(is_offered);
        for (row, decision) in item
            .commands
            .iter()
            .filter_map(|command| item.row.zip(decision(command)))
        {
            decisions.entry(row).or_default().push(decision);
        }
    }
    let going = running.iter().filter(|run| run.state == Liveness::Running);
    for job in going.flat_map(|run| &run.rows).filter(|job| job.end.is_none()) {
        decisions.entry(job.row).or_default().push(Decision::Stop);
    }
    decisions
}

fn place(Snapshot { project, board, .. }: &Snapshot<'_>) -> Result<String> {
    let head = project.repo.head()?;
    let branch = text::bounded(head.branch.as_deref().unwrap_or("HEAD"), 200);
    let commit = head.commit.map(|commit| format!("@{}", commit.short()));
    let board = match board.remote_of(project.plan.key()) {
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
    fn of(finding: &plan::Finding, aim: &Aim) -> Self {
        Self {
            line: finding.line,
            code: finding.code.as_str(),
            message: shareable(finding.message.as_ref()),
            fix: aim.words(finding.code.fix()),
        }
    }
}

impl Row {
    fn of(mut detail: RowDetail, aim: &Aim) -> Self {
        if let Some(end) = &mut detail.past.last_run {
            // A folder of this computer's has no place on a page that may be shared.
            end.ignored_kept_in = None;
        }
        let next = detail.next.take().map(|next| aim.next(next));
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
