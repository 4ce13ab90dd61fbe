//! A row's work as the page shows it: its diff by file, with what the verdict said of each.

use serde::Serialize;

use super::{Aim, Decision, Next};
use crate::base::error::Result;
use crate::base::text;
use crate::engine::redact;
use crate::evidence::{self, Finding};
use crate::git::Oid;
use crate::git::history::{Body, FilePatch};
use crate::plan::{Doubt, Row};
use crate::run_log::{JudgedDoubt, Judgement, RunHistory};
use crate::status::{self, Snapshot};

const MOST_FILES: usize = 1000;
/// The most text that is shown of one file's changes, and of all of them.
const MOST_FILE_BYTES: usize = 256 << 10;
const MOST_BYTES: usize = 2 << 20;

#[derive(Debug, Serialize)]
pub struct Work {
    /// What a decision about it names.
    pub commit: Oid,
    files: Vec<FileDiff>,
    /// How many more there are.
    more_files: usize,
    turned_green: Vec<String>,
    /// Those that are about no file in the diff.
    remarks: Vec<Remark>,
    /// What can be decided about landed work, though nothing asks for that.
    pub decisions: Vec<Decision>,
    next: Option<Next>,
}

#[derive(Debug, Serialize)]
struct FileDiff {
    path: String,
    old_path: Option<String>,
    /// What happened to the file itself.
    change: Option<String>,
    is_test: bool,
    added: usize,
    removed: usize,
    /// In the unified format.
    hunks: String,
    left_out: Option<LeftOut>,
    /// Whether something that looks like a secret was taken out of the hunks.
    masked: bool,
    remarks: Vec<Remark>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
enum LeftOut {
    Binary,
    TooLarge,
}

/// A doubt, at one of the places that show it.
#[derive(Debug, Serialize)]
struct Remark {
    doubt: Doubt,
    why: String,
    allowed: bool,
    /// What a test printed there.
    output: String,
    line: Option<Line>,
}

/// A line's number in one version of a file.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(tag = "side", content = "number", rename_all = "lowercase")]
enum Line {
    Old(u32),
    New(u32),
}

impl Work {
    /// `None` if the row has none. `runs` are all that are on record, the oldest first.
    pub fn of(snapshot: &Snapshot<'_>, row: &Row<'_>, runs: &[RunHistory], aim: &Aim) -> Result<Option<Self>> {
        let project = snapshot.project;
        let Some(found) = snapshot.work_of(row)? else {
            return Ok(None);
        };
        let shown = project.repo.with_uncommitted(found.tip, found.folder.as_deref())?;
        let mut patches = project.repo.file_patches(found.base, shown)?;
        patches.retain(|patch| patch.path != project.plan.as_str());
        if patches.is_empty() && found.branch.is_none() {
            return Ok(None);
        }
        let more_files = patches.len().saturating_sub(MOST_FILES);
        patches.truncate(MOST_FILES);
        let is_test = evidence::test_finder(project, row)?;
        let mut room = MOST_BYTES;
        let file = |patch: FilePatch| FileDiff::of(is_test(&patch.path), patch, &mut room);
        let judgement = snapshot.or_warn(Judgement::last(runs, row.id)).unwrap_or_default();
        let is_unasked = row.is_completed() && snapshot.next_for_row(row, None).is_none();
        let mut work = Self {
            commit: found.tip,
            files: patches.into_iter().map(file).collect(),
            more_files,
            turned_green: judgement.red_to_green,
            remarks: Vec::new(),
            decisions: Vec::new(),
            next: is_unasked.then(|| aim.next(status::next_for_landed(row.id))),
        };
        if row.is_completed() {
            work.decisions = vec![Decision::Redo, Decision::Reject];
        }
        judgement.doubts.iter().for_each(|doubt| work.remark_on(doubt));
        Ok(Some(work))
    }

    /// Puts a doubt beside each of its places. A file has the doubt's own words only the first time.
    fn remark_on(&mut self, doubt: &JudgedDoubt) {
        let nowhere = [Finding::default()];
        let places = if doubt.places.is_empty() {
            &nowhere[..]
        } else {
            &doubt.places
        };
        for place in places {
            let is_there = |file: &&mut FileDiff| {
                place.file.is_some() && (place.file.as_ref() == Some(&file.path) || place.file == file.old_path)
            };
            let file = self.files.iter_mut().find(is_there);
            let heading = match (&file, &place.file, place.line) {
                (None, Some(path), Some(line)) => Some(format!("{path}:{line}")),
                (None, path, _) => path.clone(),
                (Some(_), ..) => None,
            };
            let remarks = file.map_or(&mut self.remarks, |file| &mut file.remarks);
            let is_first = remarks.iter().all(|remark| remark.doubt != doubt.doubt);
            let heading = Vec::from_iter(heading.into_iter().chain(place.test.clone())).join(": ");
            let output = format!("{heading}\n{}", place.output).trim().to_owned();
            // These two are about a test as it was before the work.
            let is_old = matches!(doubt.doubt, Doubt::TestGamed | Doubt::TestsChanged);
            remarks.push(Remark {
                doubt: doubt.doubt,
                why: if is_first { doubt.why.clone() } else { String::new() },
                allowed: doubt.allowed,
                output,
                line: place.line.map(if is_old { Line::Old } else { Line::New }),
            });
        }
    }
}

impl FileDiff {
    /// `room` is how much text the diff may still show.
    fn of(is_test: bool, patch: FilePatch, room: &mut usize) -> Self {
        let whole = match &patch.body {
            Body::Hunks(hunks) => hunks.as_str(),
            Body::Binary | Body::TooLarge => "",
        };
        let count = |sign| whole.split('\n').filter(|line| line.starts_with(sign)).count();
        let left_out = match patch.body {
            Body::Binary => Some(LeftOut::Binary),
            Body::Hunks(_) if whole.len() <= MOST_FILE_BYTES.min(*room) => None,
            Body::Hunks(_) | Body::TooLarge => Some(LeftOut::TooLarge),
        };
        let shown = if left_out.is_some() { "" } else { whole };
        *room -= shown.len();
        let redacted = redact(shown);
        Self {
            path: visible(&patch.path).replace('\n', "␊"),
            old_path: patch.old_path.as_deref().map(visible),
            change: match &patch.modes {
                [None, _] => Some("new".to_owned()),
                [_, None] => Some("deleted".to_owned()),
                [Some(old), Some(new)] => (old != new).then(|| format!("mode {old} → {new}")),
            },
            is_test,
            added: count('+'),
            removed: count('-'),
            hunks: visible(&redacted),
            left_out,
            masked: redacted != shown,
            remarks: Vec::new(),
        }
    }
}

/// Spells out the characters that would hide or reorder code.
fn visible(code: &str) -> String {
    let mut shown = String::with_capacity(code.len());
    for c in code.chars() {
        match c {
            '\n' | '\t' => shown.push(c),
            '\r' => shown.push('␍'),
            _ if text::is_control(c) => shown += &format!("⟦U+{:04X}⟧", u32::from(c)),
            _ => shown.push(c),
        }
    }
    shown
}
