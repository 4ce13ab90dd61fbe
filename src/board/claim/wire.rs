//! A record as a commit message: a readable subject, a blank line, and YAML. Any of it may come from a stranger.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Answered, Body, Claim, Decided, Event, Lane, Mark, Phase, Proven, Record, Work};
use crate::base::id::{CloneId, Nonce, PlanPath, Priority, ProofHash, RowId, Seat};
use crate::base::time::Stamp;
use crate::base::{text, yaml};
use crate::git::Oid;
use crate::plan::Glob;

const FORMAT: u64 = 1;
pub const MAX_BYTES: usize = yaml::MAX_BYTES;
/// In characters, for a note, a question, an answer and an observation.
pub const MAX_NOTE: usize = 2000;
const MAX_BRANCH: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unreadable {
    Newer(u64),
    Corrupt(String),
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Newer(format) => write!(f, "its record has format {format}, from a newer release"),
            Self::Corrupt(why) => write!(f, "its record is unreadable ({why})"),
        }
    }
}

fn corrupt(why: impl fmt::Display) -> Unreadable {
    Unreadable::Corrupt(text::bounded(&why.to_string(), 160))
}

/// Every field of format 1. A key that is not here is ignored, so a later release can add one.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Fields {
    format: u64,
    event: Event,
    plan: PlanPath,
    #[serde(skip_serializing_if = "Option::is_none")]
    row: Option<RowId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seat: Option<Seat>,
    #[serde(skip_serializing_if = "Option::is_none")]
    by: Option<Seat>,
    time: Stamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    since: Option<Stamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expires: Option<Stamp>,
    nonce: Nonce,
    #[serde(skip_serializing_if = "Option::is_none")]
    claim: Option<Nonce>,
    #[serde(skip_serializing_if = "Option::is_none")]
    proof: Option<ProofHash>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    paths: Vec<Glob>,
    /// As text, so that a doubt from a later release is passed over.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    allow: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base: Option<Oid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    work_branch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    first_proof: Option<ProofHash>,
    #[serde(skip_serializing_if = "Option::is_none")]
    first_scope: Option<ProofHash>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    checkpoint: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    question: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    answer: Option<Answered>,
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<Oid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    branch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    receipt: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    priority: Option<Priority>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lanes: Option<Vec<Lane>>,
    clone: CloneId,
    decided: Decided,
}

/// Whether the message plainly says that nobody holds its row. Far cheaper than decoding it.
pub fn is_over(message: &str) -> bool {
    let body = message
        .split_once("\n\nformat: 1\nevent: ")
        .map_or("", |(_, body)| body);
    body.starts_with("accept\n") || body.starts_with("return\n")
}

impl Record {
    pub fn decode(message: &str) -> Result<Self, Unreadable> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u64,
        }
        if message.len() > MAX_BYTES {
            return Err(corrupt("it is too large"));
        }
        let (_, body) = message.split_once("\n\n").ok_or_else(|| corrupt("it has no body"))?;
        // A newer format may have other fields, so its number outranks any complaint about them.
        let fields = yaml::read_typed::<Fields>(body);
        let format = fields
            .as_ref()
            .map(|fields| fields.format)
            .or_else(|_| yaml::read(body).map(|Versioned { format }| format));
        match format.map_err(corrupt)? {
            FORMAT => fields
                .map_err(corrupt)?
                .check()
                .ok_or_else(|| corrupt("a field that its event needs is missing")),
            0 => Err(corrupt("there is no format 0")),
            newer => Err(Unreadable::Newer(newer)),
        }
    }

    /// The message, but only if every clone will be able to read it back.
    pub fn encode(&self) -> Result<String, Unreadable> {
        let message = format!(
            "{}\n\n{}",
            self.subject(),
            yaml::write(&self.fields()).map_err(corrupt)?
        );
        Self::decode(&message).map(|_| message)
    }

    fn subject(&self) -> String {
        match (&self.body, self.actor()) {
            (Body::Claim(claim), _) if self.answer().is_some() => format!("answer {}", claim.row),
            (Body::Claim(claim), Some(actor)) => format!("{} {} by {actor}", self.event, claim.row),
            (Body::Priority(priority), _) => format!("priority {priority}"),
            _ => self.event.to_string(),
        }
    }

    fn fields(&self) -> Fields {
        let Mark {
            plan,
            time,
            nonce,
            clone,
            decided,
        } = self.mark.clone();
        let claim = self.claim();
        let proven = claim.and_then(Claim::proven);
        let work = claim.map(|claim| claim.work.clone()).unwrap_or_default();
        Fields {
            format: FORMAT,
            event: self.event,
            plan,
            row: claim.map(|claim| claim.row),
            seat: claim.map(|claim| claim.seat.clone()),
            by: claim.and_then(|claim| {
                if let Phase::Released { forced_by } = &claim.phase {
                    forced_by.clone()
                } else {
                    None
                }
            }),
            time,
            since: claim.map(|claim| claim.since),
            expires: claim.and_then(Claim::expires),
            nonce,
            claim: claim.map(|claim| claim.id),
            proof: claim.map(|claim| claim.proof),
            paths: claim.map(|claim| claim.paths.clone()).unwrap_or_default(),
            allow: claim
                .iter()
                .flat_map(|claim| &claim.allow)
                .map(ToString::to_string)
                .collect(),
            base: work.base,
            work_branch: work.branch,
            first_proof: work.first_proof,
            first_scope: work.first_scope,
            note: claim.and_then(|claim| claim.note.clone()),
            checkpoint: claim.is_some_and(|claim| claim.is_checkpoint),
            question: claim.and_then(|claim| claim.question.clone()),
            answer: claim.and_then(|claim| claim.answer.clone()),
            commit: proven.map(|proven| proven.commit),
            branch: proven.and_then(|proven| proven.branch.clone()),
            receipt: proven.map(|proven| proven.receipt.clone()),
            priority: if let Body::Priority(priority) = self.body {
                Some(priority)
            } else {
                None
            },
            lanes: if let Body::Lanes(lanes) = &self.body {
                Some(lanes.clone())
            } else {
                None
            },
            clone,
            decided,
        }
    }
}

impl Fields {
    fn check(self) -> Option<Record> {
        let Self {
            event,
            plan,
            time,
            nonce,
            clone,
            decided,
            ..
        } = self;
        let record = |body| {
            Some(Record {
                event,
                mark: Mark {
                    plan,
                    time,
                    nonce,
                    clone,
                    decided,
                },
                body,
            })
        };
        let phase = match event {
            Event::Priority => return record(Body::Priority(self.priority?)),
            Event::Lanes => return record(Body::Lanes(self.lanes?)),
            Event::Throw | Event::Adopt | Event::Renew => Phase::Held { expires: self.expires? },
            Event::Return => Phase::Released { forced_by: self.by },
            Event::Accept => Phase::Completed(Proven {
                commit: self.commit?,
                branch: self.branch.map(|branch| text::bounded(&branch, MAX_BRANCH)),
                receipt: text::bounded(&self.receipt?, MAX_NOTE + 200),
            }),
        };
        record(Body::Claim(Box::new(Claim {
            row: self.row?,
            seat: self.seat?,
            id: self.claim?,
            since: self.since?,
            proof: self.proof?,
            paths: self.paths,
            allow: self.allow.iter().filter_map(|doubt| doubt.parse().ok()).collect(),
            work: Work {
                base: self.base,
                branch: self.work_branch.map(|branch| text::bounded(&branch, MAX_BRANCH)),
                first_proof: self.first_proof,
                first_scope: self.first_scope,
            },
            note: self.note.map(|note| text::bounded(&note, MAX_NOTE)),
            is_checkpoint: self.checkpoint,
            question: self.question.map(|question| text::bounded(&question, MAX_NOTE)),
            answer: self.answer.map(|answer| Answered {
                text: text::bounded(&answer.text, MAX_NOTE),
                ..answer
            }),
            phase,
        })))
    }
}
