//! One learning execution: it owns the call, time and dollar limits, for any number of threads.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::{Answer, Error, ErrorKind, Ledger, Metering, Purpose, Request, Runner, Share, Usage};
use crate::base::text;

/// The limits of a learning execution: by default 20 calls, 5 minutes and $2.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Limits {
    calls: u32,
    time: Duration,
    usd: f64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            calls: 20,
            time: Duration::from_secs(5 * 60),
            usd: 2.0,
        }
    }
}

impl Limits {
    /// How many calls may start. Failed calls count.
    pub fn calls(self, calls: u32) -> Self {
        Self { calls, ..self }
    }

    pub(crate) fn most_calls(self) -> usize {
        self.calls as usize
    }

    pub(crate) fn most_usd(self) -> f64 {
        self.usd
    }

    /// One deadline for all calls, from the moment the execution is made. Waiting counts.
    pub fn time(self, time: Duration) -> Self {
        Self { time, ..self }
    }

    /// The dollar limit, which applies only to an engine that [has one](super::Capabilities::dollar_limit).
    pub fn usd(self, usd: f64) -> Self {
        Self { usd, ..self }
    }
}

/// Makes learning calls under shared [`Limits`].
///
/// With a dollar limit, calls run one at a time: each is given all that is left, and one that does
/// not report its cost forfeits it. Without one, calls run side by side.
#[derive(Debug)]
pub struct Learning {
    runner: Runner,
    limits: Limits,
    began: Instant,
    ledger: Ledger,
    calls: Mutex<Calls>,
    call_ended: Condvar,
}

#[derive(Debug, Default)]
struct Calls {
    started: u32,
    /// A running call has been given all the dollars that are left.
    is_reserved: bool,
}

impl Learning {
    /// Starts the clock. An engine that cannot meet the learning contract is an error.
    pub fn new(runner: Runner, limits: Limits) -> Result<Self, Error> {
        let began = Instant::now();
        runner.check(&Request::new(Purpose::Learning, "-").max_usd(limits.usd))?;
        let most = (runner.metering() == Metering::Limited).then_some(limits.usd);
        Ok(Self {
            runner,
            limits,
            began,
            ledger: Ledger::exact(most),
            calls: Mutex::default(),
            call_ended: Condvar::new(),
        })
    }

    /// How many calls have started.
    pub fn calls(&self) -> u32 {
        self.calls.lock().started
    }

    /// Makes one call, if the limits allow. The request's own deadline and dollar limit can only tighten them.
    pub fn call(&self, request: &Request) -> Result<Answer, Error> {
        if request.purpose != Purpose::Learning {
            let message = format!("a learning execution cannot make a call for {}", request.purpose);
            return Err(Error::new(ErrorKind::BadRequest, message, "use the purpose `learning`"));
        }
        request.check_for(self.runner.engine())?;
        let share = self.admit()?;
        let mut request = request.clone();
        request.timeout = request.timeout.min(self.time_left());
        request.max_usd = share
            .limit()
            .map(|left| request.max_usd.map_or(left, |own| own.min(left)));
        let result = self.runner.run(&request);

        self.ledger.settle(share, Usage::of(&result));
        let is_overspent = self.ledger.is_overspent();
        self.calls.lock().is_reserved = false;
        self.call_ended.notify_all();
        match result {
            Ok(answer) if is_overspent => Err(self.over_budget().after(answer)),
            other => other,
        }
    }

    /// Waits for this call's turn, counts it, and reserves the dollars that it may spend.
    fn admit(&self) -> Result<Share, Error> {
        let must_wait = |calls: &mut Calls| calls.is_reserved && calls.started < self.limits.calls;
        let mut calls = self.calls.lock();
        let wait = self.call_ended.wait_while_for(&mut calls, must_wait, self.time_left());
        let refuse = |kind, limit: String| Err(Error::of(self.runner.engine(), kind, &format!("the limit is {limit}")));
        if calls.started >= self.limits.calls {
            return refuse(ErrorKind::CallLimit, text::count(self.limits.most_calls(), "call"));
        }
        if wait.timed_out() || self.time_left().is_zero() {
            return refuse(
                ErrorKind::TimedOut,
                humantime::format_duration(self.limits.time).to_string(),
            );
        }
        let share = self
            .ledger
            .reserve(self.runner.metering())
            .map_err(|_| self.over_budget())?;
        calls.started += 1;
        calls.is_reserved = share.limit().is_some();
        Ok(share)
    }

    fn over_budget(&self) -> Error {
        let why = format!(
            "the limit of ${} is spent, or a call did not report its cost",
            self.limits.usd
        );
        Error::of(self.runner.engine(), ErrorKind::OverBudget, &why)
    }

    fn time_left(&self) -> Duration {
        self.limits.time.saturating_sub(self.began.elapsed())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_defaults_are_20_calls_5_minutes_and_2_dollars() {
        assert_eq!(
            Limits::default(),
            Limits {
                calls: 20,
                time: Duration::from_secs(300),
                usd: 2.0
            }
        );
    }
}
