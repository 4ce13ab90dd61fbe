//! How a row's work is named in git.

use crate::base::id::{PlanPath, RowId};

/// The branch that has a row's work until it lands.
pub fn branch_for(plan: &PlanPath, row: RowId) -> String {
    let key = if *plan == PlanPath::root() {
        String::new()
    } else {
        format!("{}-", plan.key())
    };
    format!("{BRANCHES}/{key}{}", row.bare())
}

pub const BRANCHES: &str = "shadow-run";

/// Ends the message of the one commit in which a row's work lands.
pub fn closing_line(row: RowId) -> String {
    format!("Closes {row}")
}
