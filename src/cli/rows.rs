//! How `status`, `list` and `show` print a row.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::ui::{ID, Ui};
use crate::base::id::RowId;
use crate::base::time::Stamp;
use crate::status::HeldClaim;

const COLUMNS: usize = 100;

/// A row's line. Only its text is cut to the screen's width.
pub fn line(row: RowId, facts: &str, text: &str, ui: &Ui) -> String {
    let mut room = COLUMNS.saturating_sub(9 + facts.width()).max(20);
    let fits = text.width() <= room;
    let kept = text.chars().take_while(|c| {
        room = room.saturating_sub(c.width().unwrap_or_default());
        fits || room > 0
    });
    format!(
        "  {}  {facts}{}{}",
        ui.paint(ID, row),
        kept.collect::<String>(),
        if fits { "" } else { "…" }
    )
}

/// The text, with spaces after it up to a width on the screen.
pub fn padded(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// How much of a claim's lease is left, and whatever is unusual about it.
pub fn lease(claim: &HeldClaim, now: Stamp) -> String {
    let left = if claim.expired {
        format!("expired {} ago", now.since(claim.expires).rough())
    } else {
        format!("{} left", claim.expires.since(now).rough())
    };
    left + &warnings(claim)
}

/// Each after a comma.
pub fn warnings(claim: &HeldClaim) -> String {
    let unconfirmed = if claim.confirmed { "" } else { ", UNCONFIRMED" };
    let future = if claim.future { ", stamped in the future" } else { "" };
    format!("{unconfirmed}{future}")
}
