mod edits;
mod findings;
mod fuzzed;
mod merges;
pub mod properties;
mod random_edits;
mod reading;

use super::Plan;
use crate::base::id::RowId;
use crate::base::time::Stamp;

const PLAN: &str = "\
## Brief
- Project: lantern
- Mode: ship

## Tasks
### M1 - search works
- [completed] the index builds ~aa11 | proof: cmd make index
- [pending] queries rank ~bb22 | proof: cmd make rank | needs: ~aa11
- [pending] results page ~cc33 | proof: cmd make page
- [pending] search answers ~dd44 (DoD) | proof: cmd make all | needs: ~bb22

## Progress
- 2026-12-01T10:00:00Z ~aa11 PROOF make index -> pass (accept)
";

fn id(text: &str) -> RowId {
    text.parse().unwrap()
}

/// On the day after the receipt in [`PLAN`].
fn at(hour: u8) -> Stamp {
    format!("2026-12-02T{hour:02}:00:00Z").parse().unwrap()
}

/// [`PLAN`] with one piece replaced.
#[track_caller]
fn with(old: &str, new: &str) -> String {
    assert!(PLAN.contains(old), "{old}");
    PLAN.replacen(old, new, 1)
}

/// Every finding, as `LINE CODE`.
fn found(text: &str) -> Vec<String> {
    let plan = Plan::parse(text);
    let mut findings = plan.health(at(9)).findings;
    findings.extend(plan.warnings(|_, name| !name.contains("absent")));
    findings.sort_by_key(super::Finding::place);
    findings
        .iter()
        .map(|finding| format!("{} {}", finding.line, finding.code))
        .collect()
}
