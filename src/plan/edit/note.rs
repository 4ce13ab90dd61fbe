//! Appends a stamped line to Progress.

use snafu::ensure;

use super::draft::Draft;
use super::{ReceiptSnafu, Result, one_line};
use crate::base::time::Stamp;
use crate::plan::grammar::Section;
use crate::plan::progress::{Entry, Meaning};
use crate::plan::{Plan, words};

/// Adds `- <stamp> <words>`, unless that very line is there. It may be a SPIKE or a DECISION, never a receipt.
pub fn note(text: &str, stamp: Stamp, is_lesson: bool, note: &str) -> Result<String> {
    let plan = Plan::parse(text);
    let mut draft = Draft::at(&plan, stamp)?;
    let item = format!("{stamp} {}", said(is_lesson, note)?);
    let Some(entry) = Entry::read(0, &item) else {
        return draft.finish();
    };
    ensure!(
        !matches!(entry.meaning, Meaning::Receipt(_) | Meaning::BrokenReceipt(_)),
        ReceiptSnafu
    );
    if !plan
        .progress
        .iter()
        .any(|old| (old.stamp, old.meaning, old.text) == (stamp, entry.meaning, entry.text))
    {
        draft.append(Section::Progress, &format!("- {item}\n"));
    }
    draft.finish()
}

/// When this note was last made.
pub fn last_noted(text: &str, is_lesson: bool, note: &str) -> Option<Stamp> {
    let item = format!("{} {}", Stamp::from_unix(0), said(is_lesson, note).ok()?);
    let entry = Entry::read(0, &item)?;
    let is_same = |old: &&Entry<'_>| old.meaning == entry.meaning && words::spaced(old.text) == entry.text;
    Plan::parse(text).progress.iter().rfind(is_same).map(|old| old.stamp)
}

fn said(is_lesson: bool, note: &str) -> Result<String> {
    Ok(format!(
        "{}{}",
        if is_lesson { "LESSON " } else { "" },
        one_line(note, "note")?
    ))
}
