//! The blocking findings, and which rows they stop. Every command reads these.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::finding::{MOST_FINDINGS, quote};
use super::grammar::{Section, Setting};
use super::markdown::Lines;
use super::progress::Meaning;
use super::proof::{self, Flaw};
use super::row::{self, Reason};
use super::{Code, Finding, Mode, Plan, Row, words};
use crate::base::hint::Command;
use crate::base::id::RowId;
use crate::base::time::Stamp;
use crate::base::{secret, text};

#[derive(Debug, Default)]
pub struct Health {
    /// All blocking, sorted by line.
    pub findings: Vec<Finding>,
    /// How many row-shaped lines are not rows.
    pub rejected: usize,
    /// The finding that stops every row.
    stops_all: Option<(usize, Code)>,
    /// Findings that concern a row from another line.
    stops_row: HashMap<RowId, (usize, Code)>,
}

impl Health {
    pub fn is_clean(&self) -> bool {
        self.findings.is_empty()
    }

    /// The finding, if any, that keeps this row from being claimed or accepted.
    pub fn stops(&self, row: &Row<'_>) -> Option<&Finding> {
        self.stops_all()
            .or_else(|| {
                self.findings
                    .get(self.findings.binary_search_by_key(&row.line, |found| found.line).ok()?)
            })
            .or_else(|| self.first_from(*self.stops_row.get(&row.id)?))
    }

    /// A conflict marker, an unclosed fence or too many findings: with one, nothing that was read can be trusted.
    pub fn stops_all(&self) -> Option<&Finding> {
        self.first_from(self.stops_all?)
    }

    /// `clean`, or `does not read clean: ...` with the counts and the first finding's place.
    pub fn summary(&self) -> String {
        let Some(first) = self.stops_all().or(self.findings.first()) else {
            return "clean".to_owned();
        };
        let findings = text::count(self.findings.len(), "blocking finding");
        let rejected = match self.rejected {
            0 => String::new(),
            lines => format!(", {}", text::count(lines, "rejected row")),
        };
        format!(
            "does not read clean: {findings}{rejected} (first: {} at line {})",
            first.code, first.line
        )
    }

    fn first_from(&self, place: (usize, Code)) -> Option<&Finding> {
        self.findings
            .get(self.findings.partition_point(|finding| finding.place() < place))
    }

    fn add(&mut self, line: usize, code: Code, message: impl Into<Cow<'static, str>>) {
        if self.findings.len() < MOST_FINDINGS {
            self.findings.push(Finding::new(line, code, message));
        } else if self.findings.len() == MOST_FINDINGS {
            // A row whose finding is not kept must still be stopped.
            let message = "there are more than 50,000 findings, and the rest are not shown";
            self.findings.push(Finding::new(0, Code::TooManyFindings, message));
            self.stops_all = Some((0, Code::TooManyFindings));
        }
    }

    /// Says that the finding just added concerns these rows too.
    fn concerns(&mut self, rows: impl IntoIterator<Item = RowId>) {
        let Some(place) = self.findings.last().map(Finding::place) else {
            return;
        };
        for row in rows {
            self.stops_row.entry(row).or_insert(place);
        }
    }
}

impl Plan<'_> {
    pub fn health(&self, now: Stamp) -> Health {
        let mut health = Health {
            rejected: self.rejected.len(),
            ..Health::default()
        };
        self.check_file(&mut health);
        self.check_rejected(&mut health);
        self.check_rows(&mut health);
        self.check_needs(&mut health);
        self.check_milestones(&mut health);
        self.check_progress(now, &mut health);
        self.check_secrets(&mut health);
        health.findings.sort_by_key(Finding::place);
        health
    }

    fn check_file(&self, health: &mut Health) {
        for &line in &self.conflict_markers {
            health.add(line, Code::ConflictMarker, "a merge left a conflict marker here");
        }
        if let Some(line) = self.unclosed {
            health.add(
                line,
                Code::FenceUnclosed,
                "this fence or comment never closes, so it hides the rest of the file",
            );
        }
        health.stops_all = health.stops_all.or(health.findings.first().map(Finding::place));

        let first_lines = self
            .rows
            .first()
            .map(|row| row.line)
            .into_iter()
            .chain(self.rejected.first().map(|r| r.line));
        if let Some(line) = first_lines.min().filter(|_| self.part(Section::Tasks).is_none()) {
            health.add(
                line,
                Code::RowsWithoutTasks,
                "there are rows, but no `## Tasks` section",
            );
        }
        if let Some((mode, line)) = self
            .brief
            .written(Setting::Mode)
            .filter(|_| self.brief.mode().is_none())
        {
            health.add(
                line,
                Code::ModeIllegal,
                format!("Mode is {}, not explore or ship", quote(mode)),
            );
        }
        for item in self.deferred.iter().filter(|item| item.wake().is_none()) {
            health.add(
                item.line,
                Code::DeferNoWake,
                "this Deferred item does not say what wakes it",
            );
        }
    }

    fn check_rejected(&self, health: &mut Health) {
        let mut milestones = HashSet::new();
        for rejected in &self.rejected {
            let (code, message) = match rejected.why.reason {
                Reason::NoProof => (Code::ProofMissing, "this line is shaped like a row, but has no proof"),
                Reason::Start => (
                    Code::RowShape,
                    "this line ends like a row, but does not start with `- [STATE]`",
                ),
                Reason::State => (
                    Code::RowShape,
                    "the state is not pending, in_progress, blocked or completed",
                ),
                Reason::Cancelled => (Code::RowShape, "cancelled is not a state"),
                Reason::NoId => (
                    Code::RowShape,
                    "the text does not end with an id: `~` and four of 0-9 and a-z",
                ),
                Reason::NoText => (Code::RowShape, "there is no text before the id"),
                Reason::RepeatedKey => (Code::RowShape, "a key is given twice"),
            };
            match (rejected.why.reason, rejected.why.id) {
                (Reason::Cancelled, Some(id)) => {
                    let cancel = Command::new("cancel").row(id).flag("why").blank("TEXT");
                    health.add(rejected.line, code, format!("{message}: `{cancel}` takes the row out"));
                }
                _ => health.add(rejected.line, code, message),
            }
            // The line may be open work, so its milestone cannot be called done.
            let milestone = rejected.milestone.filter(|at| milestones.insert(*at));
            let dod = milestone.and_then(|at| self.dod_of(&self.milestones[at]));
            health.concerns(rejected.why.id.into_iter().chain(dod.map(|dod| dod.id)));
        }
    }

    fn check_rows(&self, health: &mut Health) {
        for &(at, first) in &self.duplicates {
            let (row, first) = (&self.rows[at], self.rows[first].line);
            health.add(
                row.line,
                Code::IdDup,
                format!("{} is already the id of the row at line {first}", row.id),
            );
            health.concerns([row.id]);
        }
        for wrap in self.wraps.iter().filter(|wrap| wrap.has_field) {
            let id = self.rows[wrap.row].id;
            health.add(
                wrap.line,
                Code::RowWrapped,
                format!("{id} goes on here, where its fields are not read"),
            );
            health.concerns([id]);
        }
        for row in &self.rows {
            let id = row.id;
            if let Some(flaw) = proof::flaw(row.proof) {
                let (code, message) = match flaw {
                    Flaw::Missing => (Code::ProofMissing, format!("{id} has no proof")),
                    Flaw::Class => {
                        let word = quote(words::first(row.proof).0);
                        (
                            Code::ProofClass,
                            format!("the proof of {id} starts with {word}, not cmd, read or gate"),
                        )
                    }
                    Flaw::Empty => (Code::ProofUnparseable, format!("the command of {id} is empty")),
                    Flaw::Unbalanced => (
                        Code::ProofUnparseable,
                        format!("the command of {id} leaves a quote open"),
                    ),
                    Flaw::Operator(operator) => (
                        Code::ProofShellOperator,
                        format!("the command of {id} has an unquoted `{operator}`, but no shell will read it"),
                    ),
                };
                health.add(row.line, code, message);
            }
            if row.is_completed() && self.receipts(id).next().is_none() {
                health.add(
                    row.line,
                    Code::CompletedNoProof,
                    format!("{id} is completed, but has no receipt in Progress"),
                );
            }
        }
    }

    fn check_needs(&self, health: &mut Health) {
        // Every cycle has a need that does not point up the file, and most plans have no such need.
        let mut may_cycle = false;
        for (at, row) in self.rows.iter().enumerate() {
            let (mut stray, mut dangling) = (None, Vec::new());
            for word in row::list_words(row.needs) {
                match words::id(word).map(|id| self.by_id.get(&id).ok_or(id)) {
                    Some(Ok(need)) => may_cycle |= *need >= at,
                    Some(Err(id)) => dangling.push(id),
                    None => stray = stray.or(Some(word)),
                }
            }
            if let Some(word) = stray {
                health.add(
                    row.line,
                    Code::NeedsShape,
                    format!("{} needs {}, which is not an id", row.id, quote(word)),
                );
            }
            if !dangling.is_empty() {
                let ids = text::list(&dangling, 20);
                health.add(
                    row.line,
                    Code::NeedsDangle,
                    format!("{} needs {ids}, which no row has", row.id),
                );
            }
        }
        for cycle in if may_cycle { self.cycles() } else { Vec::new() } {
            let ids: Vec<_> = cycle.iter().map(|at| self.rows[*at].id).collect();
            let how = if ids.len() == 1 {
                "needs itself"
            } else {
                "need each other"
            };
            health.add(
                self.rows[cycle[0]].line,
                Code::NeedsCycle,
                format!("{} {how}", text::list(&ids, 20)),
            );
            health.concerns(ids);
        }
    }

    fn check_milestones(&self, health: &mut Health) {
        for milestone in &self.milestones {
            let rows = self.rows_of(milestone);
            let dods = || rows.iter().filter(|row| row.is_dod);
            if dods().count() > 1 {
                let (name, dods) = (quote(milestone.title), text::count(dods().count(), "(DoD) row"));
                health.add(
                    rows[0].line,
                    Code::DodCount,
                    format!("milestone {name} has {dods}, not one"),
                );
            }
            let Some(open) = rows.iter().find(|row| !row.is_completed()) else {
                continue;
            };
            for dod in dods().filter(|dod| dod.is_completed()) {
                health.add(
                    dod.line,
                    Code::DodEarly,
                    format!("the DoD row {} is completed before {}", dod.id, open.id),
                );
            }
        }
    }

    fn check_progress(&self, now: Stamp, health: &mut Health) {
        let decisions = self
            .progress
            .iter()
            .filter(|entry| matches!(entry.meaning, Meaning::Decision(_)));
        let decided: HashSet<_> = decisions.filter_map(|entry| entry.row()).collect();
        let (mut spiked, mut expired) = (HashMap::new(), Vec::new());
        for entry in &self.progress {
            let mut add = |code, message| {
                health.add(entry.line, code, message);
                health.concerns(entry.row());
            };
            match entry.meaning {
                Meaning::BrokenReceipt(id) => {
                    add(
                        Code::ProofReceiptShape,
                        format!("the receipt for {id} has no `CHECK -> RESULT`"),
                    );
                }
                Meaning::Spike(id) => {
                    let first = *spiked.entry(id).or_insert(entry.line);
                    if first != entry.line {
                        add(Code::SpikeDup, format!("{id} was already spiked at line {first}"));
                    }
                    match entry.ends() {
                        None => add(Code::SpikeNoEnd, format!("the spike of {id} has no valid end date")),
                        Some(ends) if ends < now && !decided.contains(&id) => {
                            add(
                                Code::SpikeExpiredNoDecision,
                                format!("the spike of {id} has ended with no DECISION"),
                            );
                            expired.push(id);
                        }
                        Some(_) => {}
                    }
                }
                _ => {}
            }
        }
        if !expired.is_empty() && self.brief.mode() == Some(Mode::Ship) {
            let ids = text::list(&expired, 20);
            health.add(
                0,
                Code::ShipOverOpenSpike,
                format!("Mode is ship, but a spike has ended undecided: {ids}"),
            );
        }
    }

    fn check_secrets(&self, health: &mut Health) {
        let mut secrets = secret::find_all(self.text).into_iter().peekable();
        let mut lines = Lines::new(self.text);
        while let Some(line) = secrets.peek().and_then(|_| lines.next()) {
            let end = words::span(self.text, line.whole).end;
            if let Some(secret) = std::iter::from_fn(|| secrets.next_if(|secret| secret.offset < end)).last() {
                health.add(
                    line.number,
                    Code::PlanSecret,
                    format!("this line holds what looks like {}", secret.kind),
                );
            }
        }
    }
}
