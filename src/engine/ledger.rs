//! What calls have used, and one dollar limit for calls that run side by side.

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use snafu::Snafu;

use super::{Answer, Error, Tokens};
use crate::base::error::{Advice, Advise, Code};

/// Less than this is rounding error, not money.
const DUST: f64 = 1e-9;
/// With less than this part of a job's budget free, no call of a run could do anything.
const LEAST_USEFUL_PART: f64 = 0.01;

/// What some calls used, failed ones included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Usage {
    /// How many times an engine was started.
    pub calls: usize,
    /// What the model read and wrote.
    pub tokens: Tokens,
    /// The sum of the costs that were reported, in dollars; null if none was.
    pub cost_usd: Option<f64>,
}

impl Usage {
    pub fn of_answer(answer: &Answer) -> Self {
        Self {
            calls: 1,
            tokens: answer.tokens,
            cost_usd: answer.cost_usd,
        }
    }

    /// A call that never started used nothing.
    pub fn of(result: &Result<Answer, Error>) -> Self {
        let answer = result.as_ref().map_or_else(Error::partial, Some);
        answer.map_or_else(Self::default, Self::of_answer)
    }

    pub fn add(&mut self, more: Self) {
        self.calls += more.calls;
        self.tokens.add(more.tokens);
        if let Some(cost) = more.cost_usd {
            *self.cost_usd.get_or_insert_default() += cost;
        }
    }
}

/// How far an engine can be held to a budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metering {
    /// It stops a call at a dollar limit.
    Limited,
    /// At best it says afterwards what a call cost.
    Reported,
}

#[derive(Debug, Snafu)]
#[snafu(display("the budget of ${most} is spent"))]
pub struct Spent {
    most: f64,
}

impl Advise for Spent {
    fn advice(&self) -> Advice {
        Code::OverBudget.advise("run the same command again to spend as much once more")
    }
}

/// What one call has reserved. It goes back to the ledger when the call is settled.
#[derive(Debug)]
#[must_use]
pub struct Share(Option<f64>);

impl Share {
    /// The call's dollar limit.
    pub fn limit(&self) -> Option<f64> {
        self.0
    }
}

/// Each call reserves an equal share of what is free, so the limits that are out never add up to more than is left.
#[derive(Debug)]
pub struct Ledger {
    most: Option<f64>,
    jobs: usize,
    /// With no more than this free, the budget is spent.
    least: f64,
    account: Mutex<Account>,
}

#[derive(Debug, Default)]
struct Account {
    usage: Usage,
    /// Spent, forfeited or reserved.
    taken: f64,
    calls_out: usize,
}

impl Ledger {
    /// For at most `jobs` calls at once.
    pub fn new(most: Option<f64>, jobs: usize) -> Self {
        Self {
            most,
            jobs,
            least: most.unwrap_or_default() * LEAST_USEFUL_PART / jobs.max(1) as f64,
            account: Mutex::default(),
        }
    }

    /// The same ledger, with this much of its limit gone before its first call.
    pub fn having_spent(self, dollars: f64) -> Self {
        self.account.lock().taken += dollars;
        self
    }

    /// For small calls that take turns, and may use the last cent.
    pub(super) fn exact(most: Option<f64>) -> Self {
        Self {
            least: DUST,
            ..Self::new(most, 1)
        }
    }

    pub fn usage(&self) -> Usage {
        self.account.lock().usage
    }

    /// Fails once the budget is spent.
    pub fn check(&self) -> Result<(), Spent> {
        self.free(&self.account.lock()).map(drop)
    }

    pub(super) fn is_overspent(&self) -> bool {
        self.most.is_some_and(|most| self.account.lock().taken > most + DUST)
    }

    pub fn reserve(&self, metering: Metering) -> Result<Share, Spent> {
        let mut account = self.account.lock();
        let idle_jobs = self.jobs.saturating_sub(account.calls_out).max(1);
        let free = self.free(&account)?.filter(|_| metering == Metering::Limited);
        let limit = free.map(|free| free / idle_jobs as f64);
        account.taken += limit.unwrap_or_default();
        account.calls_out += 1;
        Ok(Share(limit))
    }

    /// Books a call, and gives the new total. One that started and reported no cost forfeits its share.
    pub fn settle(&self, share: Share, used: Usage) -> Usage {
        match used.cost_usd {
            None if used.calls > 0 => self.settle_exhausted(share, used),
            cost => self.book(share, used, cost.unwrap_or_default()),
        }
    }

    /// Books a call that ran into its limit, and so has spent at least its share.
    pub fn settle_exhausted(&self, share: Share, used: Usage) -> Usage {
        let charge = used.cost_usd.unwrap_or_default().max(share.0.unwrap_or_default());
        self.book(share, used, charge)
    }

    fn book(&self, share: Share, used: Usage, charge: f64) -> Usage {
        let mut account = self.account.lock();
        account.taken += charge - share.0.unwrap_or_default();
        account.calls_out = account.calls_out.saturating_sub(1);
        account.usage.add(used);
        account.usage
    }

    fn free(&self, account: &Account) -> Result<Option<f64>, Spent> {
        match self.most {
            None => Ok(None),
            Some(most) if most - account.taken > self.least => Ok(Some(most - account.taken)),
            Some(most) => Err(Spent { most }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_never_add_up_to_more_than_is_left() {
        let ledger = Ledger::new(Some(8.0), 2);
        let reserve = || ledger.reserve(Metering::Limited).unwrap();
        let costing = |cost_usd| Usage {
            calls: 1,
            cost_usd,
            ..Usage::default()
        };
        let first = reserve();
        let second = reserve();
        assert_eq!([first.limit(), second.limit()], [Some(4.0); 2]);
        ledger.settle(first, costing(Some(1.0)));
        let third = reserve();
        assert_eq!(third.limit(), Some(3.0));
        ledger.settle(second, costing(None));
        ledger.settle_exhausted(third, costing(Some(0.5)));
        assert!(ledger.check().is_err());
        assert_eq!(ledger.usage().cost_usd, Some(1.5));
    }
}
