//! Any run of edit commands keeps a plan clean and finishable, and touches no other row's bytes.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::properties::{config, row_id};
use super::{PLAN, Plan, at, found};
use crate::base::id::RowId;
use crate::plan::edit::{self, NewRow, RowChange};
use crate::plan::{Row, words};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verb {
    Add,
    AddBlocker,
    Reword,
    Annotate,
    Rewire,
    Move,
    Cancel,
    Block,
    Unblock,
    Complete,
    Reopen,
}

#[derive(Clone, Debug)]
struct Step {
    verb: Verb,
    row: Index,
    other: Index,
    milestone: &'static str,
    words: &'static str,
}

fn step() -> impl Strategy<Value = Step> {
    use Verb::*;
    let verbs = [
        Add, Add, AddBlocker, Reword, Annotate, Rewire, Move, Cancel, Block, Unblock, Complete, Reopen,
    ];
    let milestones = ["M1", "M2 - second", "M3 - third"];
    let words = [
        "plain",
        "a | needs: ~aa11",
        "- [x] b ~bb22",
        "``` c",
        "<!-- d",
        "e\n## Progress",
        "---",
    ];
    let parts = (
        select(verbs.to_vec()),
        any::<[Index; 2]>(),
        select(milestones.to_vec()),
        select(words.to_vec()),
    );
    parts.prop_map(|(verb, [row, other], milestone, words)| Step {
        verb,
        row,
        other,
        milestone,
        words,
    })
}

/// The edited text and the row that was edited. `None` if the edit was refused.
fn apply(text: &str, step: &Step, new_id: RowId) -> Option<(String, RowId)> {
    let plan = Plan::parse(text);
    let pick = |index: Index| (!plan.rows.is_empty()).then(|| index.get(&plan.rows).id);
    let (id, other) = (pick(step.row)?, pick(step.other)?);
    let words = step.words.to_owned();
    let mut new = NewRow {
        text: words.clone(),
        proof: "cmd make".into(),
        needs: vec![id],
        notes: vec![words.clone()],
        ..NewRow::default()
    };
    let mut change = RowChange::default();
    match step.verb {
        Verb::Add => new.milestone = Some(step.milestone.into()),
        Verb::AddBlocker => new.blocks = vec![other],
        Verb::Reword => change.text = Some(words),
        Verb::Annotate => change.notes = vec![words],
        Verb::Rewire => change.needs = Some(vec![other]),
        Verb::Move => change.milestone = Some(step.milestone.into()),
        _ => {}
    }
    let edited = match step.verb {
        Verb::Add | Verb::AddBlocker => return Some((edit::add(text, new_id, &new).ok()?.text, new_id)),
        Verb::Reword | Verb::Annotate | Verb::Rewire | Verb::Move => edit::change(text, id, &change),
        Verb::Cancel => edit::cancel(text, text, id, at(9), step.words),
        Verb::Block => edit::block(text, id, None, step.words),
        Verb::Unblock => edit::unblock(text, id),
        Verb::Complete if plan.is_ready(plan.row(id)?) => edit::complete(text, id, at(9), "make -> pass"),
        Verb::Complete => return None,
        Verb::Reopen => edit::reopen(text, id, at(9)),
    };
    Some((edited.ok()?, id))
}

/// The bytes of a row and its notes, less the parts that this verb may mend in another row.
fn own_bytes(plan: &Plan<'_>, row: &Row<'_>, verb: Verb) -> String {
    let mut bytes = plan.text[words::span(plan.text, row.whole).start..plan.notes_span(row).end].to_owned();
    if matches!(verb, Verb::Cancel | Verb::AddBlocker)
        && let Some(needs) = row.field("needs")
    {
        bytes = bytes.replacen(&format!(" {}", needs.whole), "", 1);
    }
    match verb {
        Verb::Cancel | Verb::AddBlocker | Verb::Move => bytes.replacen(" (DoD)", "", 1),
        Verb::Reopen if row.is_dod => bytes.replacen(row.mark, "", 1),
        _ => bytes,
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn the_plan_stays_clean_and_other_rows_keep_their_bytes(
        steps in prop::collection::vec(step(), 1..25),
        ending in select(&["\n", "\r\n"][..]),
    ) {
        let mut text = PLAN.replace('\n', ending);
        for (number, step) in steps.iter().enumerate() {
            let Some((edited, id)) = apply(&text, step, row_id(number)) else { continue };
            let (before, after) = (Plan::parse(&text), Plan::parse(&edited));
            prop_assert_eq!(found(&edited), [""; 0], "{}\n{}", text, edited);
            prop_assert_eq!(after.stuck(), 0, "{}\n{}", text, edited);
            for old in before.rows.iter().filter(|row| row.id != id) {
                let new = after.row(old.id).map(|new| own_bytes(&after, new, step.verb));
                prop_assert_eq!(new, Some(own_bytes(&before, old, step.verb)), "{}", edited);
            }
            text = edited;
        }
    }
}
