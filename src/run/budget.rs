//! A run that was killed or interrupted, and is started again with the same `--max-usd`, goes on from what it spent.

use super::Request;
use crate::base::context::Context;
use crate::engine::Ledger;
use crate::run_log::{Liveness, Records};

/// In dollars, as engines reported them. A call that was cut short reported nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpentBefore {
    total: f64,
    /// The part that this run's record will not show. After a kill it goes on in the same record, which has the rest.
    pub in_other_records: f64,
}

impl SpentBefore {
    pub fn of(records: &Records, request: &Request, context: &Context) -> Self {
        let Some(most) = request.choices.max_usd else {
            return Self::default();
        };
        let earlier = records.cut_short(&request.name, context.now());
        let Some(earlier) = earlier.filter(|earlier| earlier.setup.max_usd == Some(most)) else {
            return Self::default();
        };
        let total = earlier.setup.spent_before + earlier.cost_usd().unwrap_or_default();
        if total > 0.0 {
            context.note(format!("going on from a run that had spent ${total:.2} of ${most}"));
        }
        let in_other_records = match earlier.state {
            Liveness::Killed => earlier.setup.spent_before,
            Liveness::Ended | Liveness::Running => total,
        };
        Self {
            total,
            in_other_records,
        }
    }

    pub fn ledger(self, request: &Request) -> Ledger {
        Ledger::new(request.choices.max_usd, request.jobs).having_spent(self.total)
    }

    pub fn is_any(self) -> bool {
        self.total > 0.0
    }
}
