use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::{PLAN, Plan, at};
use crate::base::id::RowId;
use crate::plan::edit::{self, NewRow};
use crate::plan::laws;

const PIECES: &[&str] = &[
    "\n",
    "\n",
    "\n",
    "\r\n",
    "\r",
    " ",
    "  ",
    "\t",
    "\u{a0}",
    "\u{feff}",
    "é",
    "- ",
    "\n- ",
    "\n  - ",
    "* ",
    "[",
    "]",
    "(",
    "[pending] ",
    "[x] ",
    "[ ] ",
    "\n- [ ] ",
    "[completed] ",
    " ~aa11",
    " ~bb22",
    " ~zz99",
    " (DoD)",
    " | ",
    "|",
    "proof: ",
    " | proof: cmd a",
    " | needs: ",
    " | wake: b",
    "read ",
    "gate ",
    " -> ",
    "'",
    "\"",
    "\\",
    "```",
    "<!--",
    "-->",
    "\n## Tasks",
    "\n## Progress",
    "\n## Deferred",
    "\n### M2 - b",
    "\n### Task 1",
    "\n# ",
    "\n- 2026-12-01T09:00:00Z",
    " PROOF ",
    " SPIKE",
    "=======",
    "T001 ",
    "1. ",
    "1.1 ",
    "depends on T001",
    "word",
];

pub fn words(most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(PIECES), 0..most).prop_map(|pieces| pieces.concat())
}

/// The sample plan with pieces of the grammar dropped into it and stretches cut out.
fn damaged() -> impl Strategy<Value = String> {
    prop::collection::vec((0..=PLAN.len(), select(&[0, 0, 3, 60][..]), words(4)), 0..4).prop_map(|mut changes| {
        changes.sort();
        changes
            .into_iter()
            .rev()
            .fold(PLAN.to_owned(), |mut text, (at, cut, with)| {
                text.replace_range(text.floor_char_boundary(at)..text.floor_char_boundary(at + cut), &with);
                text
            })
    })
}

pub fn row_id(n: usize) -> RowId {
    format!("r{n:03}").parse().unwrap()
}

/// Three milestones of four rows and a DoD row; the first is finished.
fn base() -> String {
    let row = |n: usize| {
        format!(
            "- [pending] task {n} {}{} | proof: cmd make\n",
            row_id(n),
            if n % 5 == 4 { " (DoD)" } else { "" }
        )
    };
    let milestone = |m: usize| {
        format!(
            "\n### M{m} - part {m}\n{}",
            (m * 5..m * 5 + 5).map(row).collect::<String>()
        )
    };
    let text = format!(
        "## Brief\n- Mode: ship\n\n## Tasks\n{}",
        (0..3).map(milestone).collect::<String>()
    );
    (0..5).fold(text, |text, n| {
        edit::complete(&text, row_id(n), at(0), "make -> pass").unwrap()
    })
}

/// Applies one of a side's edits. The sides never touch the same open row.
fn apply(text: &str, side: usize, step: usize, (kind, pick, hour): (u8, usize, u8)) -> String {
    let id = row_id([[5, 7, 10, 12], [6, 8, 11, 13]][side][pick]);
    let line = Plan::parse(text).row(id).map(|row| row.whole.to_owned());
    let new = |milestone: String| {
        let row = NewRow {
            text: "new".into(),
            proof: "cmd make".into(),
            milestone: Some(milestone),
            ..NewRow::default()
        };
        edit::add(text, row_id(100 + side * 100 + step), &row)
            .ok()
            .map(|added| added.text)
    };
    let edited = match kind {
        0 | 1 => edit::complete(text, id, at(hour), "make -> pass").ok(),
        2 => edit::block(text, id, None, "later").ok(),
        3 => edit::unblock(text, id).ok(),
        4 => edit::note(text, at(hour), false, &format!("note {side} {step}")).ok(),
        5 => new(format!("M{}", 1 + pick % 2)),
        6 => new(format!("N{side}{step} - more")),
        7 => edit::archive(text, Some("M0"), |_, _| true)
            .ok()
            .map(|archive| archive.text),
        8 => line.map(|line| text.replace(&line, &line.replace("task", "reworded task"))),
        9 => line.map(|line| text.replace(&line, "")),
        _ => line.map(|line| {
            text.replace(&line, "")
                .replace("### M2 - part 2\n", &format!("### M2 - part 2\n{line}"))
        }),
    };
    edited.unwrap_or_else(|| text.to_owned())
}

/// Each row with its milestone, and how often every other line stands, in no order.
fn content(text: &str) -> BTreeMap<String, usize> {
    let plan = Plan::parse(text);
    let placed = plan
        .rows()
        .iter()
        .map(|row| format!("{} {:?}", row.id, plan.milestone_of(row).map(|each| each.title)));
    let lines = text.lines().filter(|line| !line.is_empty()).map(str::to_owned);
    placed.chain(lines).fold(BTreeMap::new(), |mut counts, line| {
        *counts.entry(line).or_default() += 1;
        counts
    })
}

fn edits() -> impl Strategy<Value = Vec<(u8, usize, u8)>> {
    prop::collection::vec((0..11_u8, 0..4_usize, 1..4_u8), 1..6)
}

pub fn config() -> ProptestConfig {
    let cases = if std::env::var_os("SHADOW_TEST_LONG").is_some() {
        20_000
    } else {
        300
    };
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn reading_then_printing_gives_the_same_bytes(text in prop_oneof![damaged(), words(40), any::<String>()]) {
        laws::reading(&text);
    }

    #[test]
    fn given_text_never_adds_changes_or_hides_a_row(text in damaged(), words in words(8)) {
        laws::editing(&text, &words);
    }

    #[test]
    fn edits_to_different_rows_merge_as_if_made_in_turn(ours in edits(), theirs in edits()) {
        let run = |text: &str, side, edits: &[_]| {
            edits.iter().enumerate().fold(text.to_owned(), |text, (step, edit)| apply(&text, side, step, *edit))
        };
        let base = base();
        let (our_text, their_text) = (run(&base, 0, &ours), run(&base, 1, &theirs));
        let in_turn = content(&run(&our_text, 1, &theirs));
        for sides in [[&*base, &our_text, &their_text], [&base, &their_text, &our_text]] {
            let merged = laws::merging(sides).expect("a conflict");
            prop_assert_eq!(content(&merged), in_turn.clone(), "{}", merged);
            prop_assert!(Plan::parse(&merged).health(at(9)).is_clean(), "{}", merged);
        }
    }

    #[test]
    fn no_merge_drops_or_doubles_a_row(base in damaged(), ours in damaged(), theirs in damaged()) {
        laws::merging([&base, &ours, &theirs]);
    }

    #[test]
    fn globs_that_match_one_path_overlap(
        a in r"(a|b|/|\*|/\*\*/|\?|\[ab\]|\{a,b/\}){1,5}",
        b in r"(a|b|/|\*|/\*\*/|\?|\[!a\]){1,5}",
        path in "[ab]{1,2}(/[ab]{1,2}){0,2}",
    ) {
        laws::globbing(&a, &b, &path);
    }
}
