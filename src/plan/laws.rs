//! What must hold for any text at all. The property tests and the fuzzers both check these, by panicking.

use std::collections::{BTreeSet, HashSet};

use super::edit::{self, NewRow};
use super::markdown::{self, Lines};
use super::style::Spelling;
use super::{Code, Glob, Plan, State};
use crate::base::id::RowId;
use crate::base::text;
use crate::base::time::Stamp;

/// The time at which every law is checked.
pub fn now() -> Stamp {
    Stamp::from_unix(1_796_202_000)
}

fn rows<'a>(plan: &Plan<'a>) -> Vec<Spelling<'a>> {
    plan.rows.iter().map(Spelling::of).collect()
}

fn blocking(plan: &Plan<'_>) -> Vec<(usize, Code)> {
    let findings = plan.health(now()).findings;
    findings
        .iter()
        .map(super::Finding::place)
        .filter(|(_, code)| *code != Code::PlanSecret)
        .collect()
}

/// Reading loses no byte, findings are safe to print, and mending changes no meaning.
pub fn reading(text: &str) {
    let printed: String = [markdown::split_bom(text).0]
        .into_iter()
        .chain(Lines::new(text).map(|line| line.whole))
        .collect();
    assert_eq!(printed, text);

    let plan = Plan::parse(text);
    let health = plan.health(now());
    for finding in health.findings.iter().chain(&plan.warnings(|_, _| false)) {
        assert!(text::is_clean(&finding.message), "{finding}");
    }
    assert!(health.rejected == 0 || !health.is_clean());
    for row in plan.rows.iter().take(16) {
        assert!(
            row.proof().is_some() || health.stops(row).is_some(),
            "{row:?} could be claimed with no proof"
        );
        assert!(!plan.is_ready(row) || plan.waits_for(row).is_empty());
        plan.contradiction_for(row);
        assert!(
            row.paths()
                .iter()
                .take(4)
                .all(|glob| !glob.matches("a") || glob.overlaps(glob))
        );
    }

    let (mended, _) = super::mend(text);
    let after = Plan::parse(&mended);
    assert_eq!(after.progress.len(), plan.progress.len());
    // A wrapped row gains the fields that were not read.
    if !plan.wraps.iter().any(|wrap| wrap.has_field) {
        assert_eq!(rows(&after), rows(&plan));
        assert_eq!(after.rejected.len(), plan.rejected.len());
    }
}

/// An edit that is not refused does what it says to its own row, whatever `words` are, and nothing to another.
pub fn editing(text: &str, words: &str) {
    let plan = Plan::parse(text);
    let (before, findings) = (rows(&plan), blocking(&plan).len());
    let check = |edited: &str, expected: &[Spelling<'_>]| {
        let after = Plan::parse(edited);
        assert_eq!(rows(&after), expected, "{edited:?}");
        assert!(blocking(&after).len() <= findings, "{edited:?}");
    };
    if let Ok(noted) = edit::note(text, now(), false, words) {
        check(&noted, &before);
        assert_eq!(Plan::parse(&noted).receipts.len(), plan.receipts.len());
    }
    if let Some(row) = plan
        .rows
        .last()
        .and_then(|row| plan.row(row.id))
        .filter(|_| plan.duplicates.is_empty())
    {
        let with = |state| {
            before.iter().map(move |old| Spelling {
                state: if old.id == row.id { state } else { old.state },
                ..old.clone()
            })
        };
        if let Ok(done) = edit::complete(text, row.id, now(), &format!("check -> pass ({words})")) {
            check(&done, &with(State::Completed).collect::<Vec<_>>());
            assert_eq!(edit::complete(&done, row.id, now(), "again -> pass").unwrap(), done);
        }
        if let Ok(blocked) = edit::block(text, row.id, Some(words), words) {
            check(&blocked, &with(State::Blocked).collect::<Vec<_>>());
            check(
                &edit::unblock(&blocked, row.id).unwrap(),
                &with(State::Pending).collect::<Vec<_>>(),
            );
        }
    }
    let id = RowId::from_bare(b"new0").unwrap();
    let new = NewRow {
        text: words.to_owned(),
        proof: "cmd false".to_owned(),
        ..NewRow::default()
    };
    if let Ok(added) = edit::add(text, id, &new) {
        let mut after = rows(&Plan::parse(&added.text));
        after.remove(after.iter().position(|row| row.id == id).unwrap());
        assert_eq!(after, before);
    }
    if let Ok(archive) = edit::archive(text, None, |_, _| true) {
        let texts = archive.pages.iter().map(|page| &page.text).chain([&archive.text]);
        let mut after: Vec<_> = texts
            .flat_map(|text| Plan::parse(text).rows)
            .map(|row| (row.id, row.text()))
            .collect();
        let mut before: Vec<_> = plan.rows.iter().map(|row| (row.id, row.text())).collect();
        [&mut after, &mut before].into_iter().for_each(|rows| rows.sort());
        assert_eq!(after, before);
    }
}

/// A clean merge has exactly the rows that neither side deleted, and every receipt that either added.
pub fn merging(texts: [&str; 3]) -> Option<String> {
    let merged = super::merge(texts, 7);
    let plans = texts.map(Plan::parse);
    let result = Plan::parse(&merged.text);
    let is_plain = |plan: &Plan<'_>| plan.unclosed.is_none() && plan.duplicates.is_empty();
    if merged.conflicts == 0 && plans.iter().all(is_plain) {
        let [base, ours, theirs] = plans
            .each_ref()
            .map(|plan| plan.rows.iter().map(|row| row.id).collect::<BTreeSet<_>>());
        let stays = |id: &&RowId| !base.contains(id) || ours.contains(id) && theirs.contains(id);
        let mut ids: Vec<_> = result.rows.iter().map(|row| row.id).collect();
        ids.sort();
        assert_eq!(
            ids,
            ours.union(&theirs).filter(stays).copied().collect::<Vec<_>>(),
            "{:?}",
            merged.text
        );

        let receipts = |plan: &Plan<'_>| {
            let entries = plan.receipts.iter().map(|(id, at)| (*id, plan.progress[*at]));
            entries
                .map(|(id, entry)| (id, entry.stamp, super::words::spaced(entry.text).into_owned()))
                .collect::<HashSet<_>>()
        };
        let ([base, ours, theirs], result) = (plans.each_ref().map(receipts), receipts(&result));
        assert!(
            ours.union(&theirs)
                .all(|receipt| base.contains(receipt) || result.contains(receipt)),
            "{:?}",
            merged.text
        );
    }
    (merged.conflicts == 0).then_some(merged.text)
}

/// Two globs that both match a path overlap.
pub fn globbing(a: &str, b: &str, path: &str) {
    let (Ok(a), Ok(b)) = (a.parse::<Glob>(), b.parse::<Glob>()) else {
        return;
    };
    assert_eq!(a.overlaps(&b), b.overlaps(&a));
    assert!(!(a.matches(path) && b.matches(path)) || a.overlaps(&b));
}
